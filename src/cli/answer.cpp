#include "cli/answer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "json/parse.hpp"

namespace sayso::cli {
namespace {

std::string option_label(std::size_t index) { return fmt::format("#{}", index + 1); }

bool takes_text(const json::Value& schema) {
  const json::Array& choices = elements_of(schema["enum"]);
  const auto is_text = [](const json::Value& choice) { return choice.if_string() != nullptr; };
  return schema.is_null() || schema["type"] == "string" || (!choices.empty() && std::ranges::all_of(choices, is_text));
}

std::string_view prompt_for(const json::Value& args) {
  if (!args["options"].is_null()) return "Your choice, such as #1:";
  return takes_text(args["schema"]) ? "Your answer:" : "Your answer, as JSON:";
}

// An option's own words could be another's label, so a label always wins.
json::Value option_in(const std::string& typed, const json::Array& options) {
  for (std::size_t index = 0; index < options.size(); ++index) {
    if (typed == option_label(index)) return options[index];
  }
  return typed;
}

}  // namespace

Lines question_lines(const client::Request& question) {
  const json::Value& args = question.action().args();
  Lines words{Line("The agent's own words, unverified. An answer approves nothing:", Style::warning).prose()};
  append(words, text_block(plain(args["question"])));
  Lines options;
  for (const json::Value& option : elements_of(args["options"])) {
    options.push_back((bold(option_label(options.size())) + " " + value_line(option)).exact());
  }
  Lines lines;
  add_field(lines, "Question", words);
  add_field(lines, "Options", options);
  if (!args["schema"].is_null()) add_field(lines, "Schema", value_lines(args["schema"]));
  if (const json::Value& given = question["answer"]; !given.is_null()) {
    add_field(lines, "Answer", value_lines(given["value"]));
    add_field(lines, "From", {name_line(plain(given["person"])).exact()});
  }
  return lines;
}

std::string answerers(const client::Request& question) {
  std::vector<std::string> needs;
  for (const json::Value& approval : elements_of(question["approvals"])) {
    std::vector<std::string> roles;
    const auto add = [&](const json::Value& stage) {
      for (const json::Value& role : elements_of(stage["require"])) {
        if (std::ranges::count(roles, plain(role)) == 0) roles.push_back(plain(role));
      }
    };
    add(approval);
    std::ranges::for_each(elements_of(approval["escalated_to"]), add);
    needs.push_back(fmt::format("{}", fmt::join(roles, " or ")));
  }
  return fmt::format("{}", fmt::join(needs, ", who is also "));
}

Result<json::Value> answer_in(const std::string& typed, const client::Request& question) {
  if (first_invalid_utf8(typed)) return invalid("the answer is not UTF-8", "check the terminal's encoding");
  const json::Value& args = question.action().args();
  if (const json::Array* options = args["options"].if_array()) return option_in(typed, *options);
  if (takes_text(args["schema"])) return json::Value(typed);
  auto value = json::parse(typed);
  if (value) return value;
  return invalid("this question takes JSON, and " + value.error().cause,
                 R"(write it like 12, true, "text" or {"name": "value"})");
}

Result<client::Request> answer_at_terminal(const Console& console, const Dialogue& dialogue,
                                           const client::Client& client, const client::Request& question) {
  for (;;) {
    const std::string typed = SAYSO_TRY(dialogue.ask(prompt_for(question.action().args())));
    const auto value = answer_in(typed, question);
    Result<client::Request> answered = value ? client.answer(question, *value) : std::unexpected(value.error());
    if (answered || answered.error().code != Code::invalid_request) return answered;
    console.report_error(answered.error());
  }
}

}  // namespace sayso::cli
