#include "cli/bound_files.hpp"

#include "cli/values.hpp"
#include "cli/views.hpp"

namespace sayso::cli {
namespace {

Lines file_change_lines(const json::Array& diff) {
  if (diff.empty()) return {dim("The call leaves it as it is.")};
  Lines lines;
  for (const json::Value& entry : diff) {
    const std::string text = plain(entry);
    const Style style = text.starts_with('-') ? Style::bad : text.starts_with('+') ? Style::good : Style::dim;
    lines.push_back(Line(text.substr(0, 1), style) + dim("│") +
                    Line(text.substr(std::min<std::size_t>(1, text.size())), style).exact());
  }
  return lines;
}

}  // namespace

Result<json::Array> fetch_bound_files(const client::Client& client, const client::Request& request) {
  if (request.action().context()["files"].if_object() == nullptr) return {};
  const json::Value reply = SAYSO_TRY(client.get("/v1/requests/" + request.id() + "/files"));
  return elements_of(reply["files"]);
}

Lines bound_file_lines(const json::Array& files) {
  Lines lines;
  for (const json::Value& file : files) {
    Lines shown{name_line(plain(file["path"])).exact()};
    if (file["digest"].is_null()) {
      shown.push_back(dim("There is no such file yet."));
    } else if (file["text"].is_null()) {
      shown.emplace_back("Not attached; only its digest is known.", Style::warning);
    } else {
      append(shown,
             file["diff"].is_null() ? text_block(plain(file["text"])) : file_change_lines(elements_of(file["diff"])));
    }
    add_field(lines, "File", shown);
  }
  return lines;
}

}  // namespace sayso::cli
