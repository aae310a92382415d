#include "notify/config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "approval/request.hpp"
#include "base/ascii.hpp"
#include "base/crypto.hpp"
#include "files/files.hpp"
#include "net/fetch.hpp"
#include "notify/webhook.hpp"
#include "settings/settings.hpp"

namespace sayso::notify {
namespace {

namespace fs = std::filesystem;
using settings::checked_url;
using settings::period;
using settings::whole_number;
using yaml::Node;

constexpr std::size_t min_signing_key_bytes = 24;

// A filter that lets nothing through is a slip.
std::span<const Node> some_of(const Node& list) {
  if (list.one_or_many().empty()) list.refuse("this list is empty", "name at least one, or leave the key out");
  return list.one_or_many();
}

std::vector<std::string> names_in(const Node& list) {
  some_of(list);
  return list.strings();
}

std::vector<std::string> words_among(const Node& list, std::span<const std::string_view> known) {
  for (const Node& word : some_of(list)) {
    if (std::ranges::count(known, word.string()) == 0) {
      word.refuse(fmt::format("{} is not one of the {}", in_quotes(word.text), list.key), suggest(word.text, known));
    }
  }
  return list.strings();
}

std::string slack_id(const Node& node, std::string_view initials, std::string_view what) {
  const std::string& id = node.string();
  if (!is_word(id, "") || !initials.contains(id.front())) {
    node.refuse(fmt::format("this is not the id of a Slack {}", what),
                fmt::format("give its id, such as {}0123456789, and not its name", initials.front()));
  }
  return id;
}

std::string mail_address(const Node& node) {
  const std::string_view address = node.string();
  const std::size_t at = address.find('@');
  if (at == std::string_view::npos || !is_word(address.substr(0, at), ".!#$%&'*+/=?^_`{|}~-") ||
      !is_word(address.substr(at + 1), ".-")) {
    node.refuse(fmt::format("{} is not a mail address", in_quotes(address)),
                "write one bare address in ASCII, such as ann@example.com");
  }
  return std::string(address);
}

class Loader {
 public:
  explicit Loader(fs::path folder) : folder_(std::move(folder)) {}

  Config load(const Node& root) && {
    root.expect_keys({"version", "ca_file", "slack", "smtp", "people", "channels"});
    settings::expect_version(root);
    if (const Node* file = root.find("ca_file")) {
      config_.ca_file = (folder_ / file->string()).string();
      std::ignore = file->checked(read_file(*config_.ca_file));
    }
    if (const Node* slack = root.find("slack")) config_.slack = slack_app(*slack);
    if (const Node* smtp = root.find("smtp")) config_.mailer = mailer(*smtp);
    if (const Node* people = root.find("people")) {
      for (const Node& entry : people->entries()) config_.people.push_back(contact(entry));
    }
    for (const Node& entry : root.require("channels").entries()) config_.channels.push_back(channel(entry));
    return std::move(config_);
  }

 private:
  [[nodiscard]] std::string secret(const Node& node) const { return settings::secret(node, folder_); }

  [[nodiscard]] std::string signing_key(const Node& node) const {
    return node.checked(parse_signing_secret(secret(node)));
  }

  [[nodiscard]] SlackApp slack_app(const Node& node) const {
    node.expect_keys({"bot_token", "signing_secret", "app_token", "team", "app", "api_url"});
    SlackApp slack{.bot_token = secret(node.require("bot_token"))};
    if (const Node* given = node.find("signing_secret")) slack.signing_secret = secret(*given);
    if (const Node* given = node.find("app_token")) slack.app_token = secret(*given);
    if (const Node* given = node.find("api_url")) slack.api_url = checked_url(*given, given->string());
    slack.api_url.erase(slack.api_url.find_last_not_of('/') + 1);
    if (slack.takes_clicks()) {
      slack.team = slack_id(node.require("team"), "T", "workspace");
      slack.app = slack_id(node.require("app"), "A", "app");
    }
    return slack;
  }

  [[nodiscard]] Mailer mailer(const Node& node) const {
    node.expect_keys({"host", "port", "tls", "username", "password", "from"});
    const Node& host = node.require("host");
    if (!is_word(host.string(), ".-") && host.text != "[::1]") {
      host.refuse("this is not a host's name", "write it like smtp.example.com, with any port under `port`");
    }
    net::SmtpServer server{.host = host.text, .ca_file = config_.ca_file};
    if (const Node* tls = node.find("tls")) {
      server.tls = tls->choice(net::smtp_tls_modes, "a way to use TLS");
      if (server.tls == net::SmtpTls::none && !net::is_loopback_host(server.host)) {
        tls->refuse("only a server on this machine may do without TLS", "write starttls or implicit");
      }
    }
    constexpr std::array<std::uint16_t, 3> usual_ports{587, 465, 25};
    const Node* port = node.find("port");
    server.port = port != nullptr ? static_cast<std::uint16_t>(whole_number(*port, 65'535))
                                  : usual_ports.at(static_cast<std::size_t>(server.tls));
    if (node.find("username") != nullptr || node.find("password") != nullptr) {
      server.username = node.require("username").string();
      server.password = secret(node.require("password"));
    }
    return {std::move(server), mail_address(node.require("from"))};
  }

  [[nodiscard]] Contact contact(const Node& node) const {
    node.expect_keys({"slack", "email"});
    Contact contact{.person = node.key};
    if (node.key.empty()) node.refuse_key("this name is empty", "give the person's name in Sayso");
    if (const Node* email = node.find("email")) contact.email = mail_address(*email);
    if (const Node* slack = node.find("slack")) {
      contact.slack = slack_id(*slack, "UW", "member");
      const auto twin = std::ranges::find(config_.people, contact.slack, &Contact::slack);
      if (twin != config_.people.end()) {
        slack->refuse(fmt::format("this Slack member is already {}", in_quotes(twin->person)),
                      "give each member to one person, or they could vote twice");
      }
    }
    return contact;
  }

  void read_addresses(const Node& node, Channel& channel) const {
    const bool is_slack = channel.type == ChannelType::slack;
    if (is_slack ? !config_.slack : !config_.mailer) {
      node.refuse_key("this channel has nothing to send with",
                      fmt::format("add the key \"{}\" at the top of the file", is_slack ? "slack" : "smtp"));
    }
    const Node* personal = node.find("personal");
    channel.personal = personal != nullptr && personal->boolean();
    if (channel.personal == (node.find("to") != nullptr)) {
      node.refuse_key("this channel needs one way to address its messages", "give either `to` or `personal: true`");
    }
    if (channel.personal) {
      if (config_.recipients_of(channel).empty()) {
        personal->refuse("nobody has an address for this channel", "add some under `people`");
      }
    } else if (is_slack) {
      channel.to = {slack_id(node.require("to"), "CG", "channel")};
    } else {
      for (const Node& address : some_of(node.require("to"))) {
        channel.to.push_back(mail_address(address));
      }
    }
  }

  static void read_routing(const Node& node, Channel& channel) {
    if (const Node* roles = node.find("roles")) channel.roles = names_in(*roles);
    if (const Node* approvals = node.find("approvals")) channel.approvals = names_in(*approvals);
    if (const Node* wanted = node.find("alerts")) {
      channel.alerts.clear();
      for (const std::string& word : words_among(*wanted, alerts.all)) channel.alerts.push_back(*alerts.parse(word));
    }
    if (const Node* every = node.find("remind_every")) channel.remind_every = period(*every);
    if (const Node* flood = node.find("flood")) {
      flood->expect_keys({"limit", "window"});
      if (const Node* limit = flood->find("limit")) channel.flood.limit = whole_number(*limit, 10'000);
      if (const Node* window = flood->find("window")) channel.flood.window = period(*window);
    }
  }

  void read_webhook(const Node& node, Channel& channel) const {
    node.expect_keys({"type", "url", "secret", "previous_secret", "events", "states", "max_backlog"});
    const Node& url = node.require("url");
    channel.url = checked_url(url, url.kind == Node::Kind::map ? secret(url) : url.string());
    channel.signing_keys = {signing_key(node.require("secret"))};
    if (const Node* previous = node.find("previous_secret")) channel.signing_keys.push_back(signing_key(*previous));
    if (const Node* events = node.find("events")) channel.events = words_among(*events, webhook_events);
    if (const Node* states = node.find("states")) channel.states = words_among(*states, approval::states.all);
    if (const Node* most = node.find("max_backlog")) channel.max_backlog = whole_number(*most, 1'000'000);
  }

  [[nodiscard]] Channel channel(const Node& node) const {
    if (!is_word(node.key, "-_.")) {
      node.refuse_key(fmt::format("{} cannot name a channel", in_quotes(node.key)), "use letters, digits, - _ and .");
    }
    std::ignore = node.entries();
    Channel channel{.name = node.key, .type = node.require("type").choice(channel_types, "a type of channel")};
    switch (channel.type) {
      case ChannelType::webhook:
        read_webhook(node, channel);
        return channel;
      case ChannelType::teams:
        node.expect_keys({"type", "url", "roles", "approvals", "alerts", "remind_every", "flood"});
        channel.url = checked_url(node.require("url"), secret(node.require("url")));
        break;
      case ChannelType::slack:
        node.expect_keys(
            {"type", "to", "personal", "show_input", "roles", "approvals", "alerts", "remind_every", "flood"});
        read_addresses(node, channel);
        if (const Node* shows = node.find("show_input")) channel.shows_input = shows->boolean();
        break;
      case ChannelType::email:
        node.expect_keys({"type", "to", "personal", "roles", "approvals", "alerts", "remind_every", "flood"});
        read_addresses(node, channel);
        break;
    }
    read_routing(node, channel);
    return channel;
  }

  fs::path folder_;
  Config config_;
};

const std::optional<std::string>& address_on(const Channel& channel, const Contact& contact) {
  return channel.type == ChannelType::slack ? contact.slack : contact.email;
}

}  // namespace

std::vector<std::string> Config::recipients_of(const Channel& channel) const {
  if (!channel.personal) return {""};
  std::vector<std::string> reachable;
  for (const Contact& contact : people) {
    if (address_on(channel, contact)) reachable.push_back(contact.person);
  }
  return reachable;
}

std::vector<std::string> Config::addresses_of(const Channel& channel, std::string_view recipient) const {
  if (channel.personal == recipient.empty()) return {};
  if (!channel.personal) return channel.url.empty() ? channel.to : std::vector{channel.url};
  const auto contact = std::ranges::find(people, recipient, &Contact::person);
  if (contact == people.end() || !address_on(channel, *contact)) return {};
  return {*address_on(channel, *contact)};
}

Result<std::string> parse_signing_secret(std::string_view text) {
  constexpr std::string_view prefix = "whsec_";
  auto key = from_base64(text.substr(text.starts_with(prefix) ? prefix.size() : 0), Base64::padded);
  if (key && key->size() >= min_signing_key_bytes) return *std::move(key);
  return invalid("this secret is not whsec_ and the base64 of at least 24 bytes",
                 "make one with: echo whsec_$(openssl rand -base64 32)");
}

Result<Config> load_config(const fs::path& file) {
  return settings::load(file, [&](const Node& root) { return Loader(file.parent_path()).load(root); });
}

}  // namespace sayso::notify
