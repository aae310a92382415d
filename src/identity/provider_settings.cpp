#include "identity/provider_settings.hpp"

#include <fmt/format.h>

#include "files/files.hpp"
#include "identity/site.hpp"
#include "settings/settings.hpp"

namespace sayso::identity {
namespace {

namespace fs = std::filesystem;

void require(const yaml::Node& node, const Result<>& check) {
  if (!check) node.refuse(check.error().cause, check.error().remedy);
}

ProviderSettings read_settings(const yaml::Node& root, const fs::path& folder, const RoleCheck& check_role) {
  root.expect_keys(
      {"issuer", "client_id", "client_secret", "label", "scopes", "name_claim", "groups_claim", "groups", "ca_file"});
  ProviderSettings settings{.issuer = root.require("issuer").string(), .client_id = root.require("client_id").string()};
  require(root.require("issuer"), check_provider_url(settings.issuer));
  if (const auto* node = root.find("client_secret")) settings.client_secret = sayso::settings::secret(*node, folder);
  if (const auto* node = root.find("label")) settings.label = node->string();
  if (const auto* node = root.find("scopes")) settings.scopes = node->strings();
  if (const auto* node = root.find("name_claim")) settings.name_claim = node->string();
  if (const auto* node = root.find("groups_claim")) settings.groups_claim = node->string();
  if (const auto* node = root.find("ca_file")) {
    settings.ca_file = folder / node->string();
    std::ignore = node->checked(read_file(*settings.ca_file));
  }
  const yaml::Node& groups = root.require("groups");
  for (const yaml::Node& group : groups.entries()) {
    for (const yaml::Node& role : group.one_or_many()) require(role, check_role(role.string()));
    settings.roles_by_group.emplace(group.key, group.strings());
  }
  if (settings.roles_by_group.empty()) groups.refuse("with no groups, nobody could sign in", "add `GROUP: [ROLE]`");
  return settings;
}

}  // namespace

Result<ProviderSettings> load_provider_settings(const fs::path& file, const RoleCheck& check_role) {
  return settings::load(file,
                        [&](const yaml::Node& root) { return read_settings(root, file.parent_path(), check_role); });
}

Result<> check_provider_url(const std::string& url) {
  if (SAYSO_TRY(Site::at(url)).is_private_channel()) return {};
  return invalid(fmt::format("{} is not encrypted", in_quotes(url)), "use https");
}

}  // namespace sayso::identity
