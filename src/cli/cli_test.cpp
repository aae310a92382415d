#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <set>

#include "base/text.hpp"
#include "cli/error_view.hpp"
#include "cli/event_view.hpp"
#include "cli/line.hpp"
#include "cli/values.hpp"
#include "cli/views.hpp"
#include "json/parse.hpp"

namespace sayso::cli {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

json::Value parsed(std::string_view text) { return json::parse(text).value(); }

std::string text_of(const Lines& lines, std::size_t width = 0) {
  std::string text;
  for (const Line& line : lines) text += line.render({.width = width});
  return text;
}

// Text made of the pieces that could break a layout or pass for a part of it.
std::string awkward_text() {
  static const std::vector<std::string> pieces{
      "a",        " ",  "          ", "\n", "\r", "\t", "\x1B[2J", "\u009B",     "\u202E", "\u200B", "\U000E0041",
      "<U+202E>", "\\", "\"",         "漢", "é",  "↵",  "│ ",      "Digest   x", "- ",     ": ",     "\x7F"};
  std::string text;
  for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces)))
    text += piece;
  return text;
}

bool is_harmless(std::string_view text) {
  return std::ranges::all_of(split_lines(text), [](std::string_view row) { return visible(row) == row; });
}

TEST(Line, SpellsOutWhatATerminalWouldActOn) {
  EXPECT_EQ(Line("a\x1B[2J\n\u202E\xFF é").render({}), "a<U+001B>[2J<U+000A><U+202E><0xFF> é\n");
  EXPECT_EQ((bold("a") + "b").render({.colour = true}), "\x1B[1ma\x1B[0mb\n");
}

TEST(Line, WrapsUnderItsOwnStart) {
  EXPECT_EQ(("Key " + Line("one two three four five").prose()).render({.width = 20}),
            "Key one two three \n    four five\n");
  EXPECT_EQ(("Key " + Line("漢漢漢漢漢漢漢漢漢").exact()).render({.width = 17}), "Key 漢漢漢漢漢漢\n    ↪ 漢漢漢\n");
}

TEST(Line, WrappingLosesNothing) {
  EXPECT_TRUE(rc::check([] {
    const Line line = Line(awkward_text()).prose();
    std::string wrapped = line.render({.width = *rc::gen::inRange<std::size_t>(1, 100)});
    std::erase(wrapped, '\n');
    RC_ASSERT(wrapped + '\n' == line.render({}));
  }));
}

TEST(Table, CutsItsWidestCellsToFit) {
  const std::vector<Lines> rows{{"12345678", "bot", "a long description"}, {"2", "漢字", ""}};
  EXPECT_EQ(text_of(table({"ID", "WHO", "WHAT"}, rows, 24)),
            "ID        WHO   WHAT\n"
            "12345678  bot   a long …\n"
            "2         漢字\n");
}

TEST(Values, AreLaidOutLikeYaml) {
  EXPECT_EQ(text_of(value_lines(parsed(
                R"({"a": 20000, "b": "20000", "c d": [1, {"e": null, "f": []}], "g": "x\n  y\n", "to": "b\u043eb"})"))),
            "a: 20000\n"
            "b: \"20000\"\n"
            "\"c d\":\n"
            "  - 1\n"
            "  - e: null\n"
            "    f: []\n"
            "g:\n"
            "  │ x↵\n"
            "  │   y↵\n"
            "to: \"b\u043Eb\" (not ASCII)\n");
}

TEST(Values, ThatDifferNeverLookAlike) {
  const json::Value values = parsed(R"([
    1, "1", true, "true", null, "null", "", {}, "{}", [], "[]", [[]], [1, 2], [[1, 2]], [[1], 2], [[1], [2]],
    "\u202e", "<U+202E>", "\\<U+202E>", "\\\u202e", "a\n\u202e", "a\n<U+202E>", "a\nb", "a\\nb", "a\nb\n", "a\nb ",
    "a\nb↵", "a\n", "a\n\n", "\n", ["a\n", "b\n"], ["a\nb\n"], {"a": {"b": 1}}, {"a": {}, "b": 1}, {"a: 1": 1},
    {"a": "x\nb: 1"}, {"a": "x\n", "b": 1}, {"a": "x\" b: \"y"}, {"a": "x", "b": "y"}, {"": 1}, {" ": 1}])");
  std::set<std::string> seen;
  for (const json::Value& value : values.as_array()) {
    std::string text = text_of(value_lines(value));
    // A space at the end of a row cannot be seen.
    while (text.contains(" \n")) text.erase(text.find(" \n"), 1);
    EXPECT_TRUE(seen.insert(text).second) << text;
  }
}

TEST(Values, AsJsonAreHarmlessAndReadBack) {
  EXPECT_EQ(json_line("é\u202E\x7F\U000E0041"), R"("é\u202e\u007f\udb40\udc41")");
  EXPECT_EQ(json_line("\xFF"), R"("\ufffd")");
  EXPECT_EQ(json_indented(parsed(R"({"a": [1, {}], "b": 9007199254740993})")),
            "{\n  \"a\": [\n    1,\n    {}\n  ],\n  \"b\": 9007199254740993\n}\n");
  EXPECT_TRUE(rc::check([] {
    const json::Value value = json::Object{{awkward_text(), json::Array{awkward_text(), 1}}};
    for (const std::string& text : {json_line(value), json_indented(value)}) {
      RC_ASSERT(is_harmless(text));
      RC_ASSERT(parsed(text) == value);
    }
  }));
}

TEST(Changes, SayWhatBecameWhat) {
  const struct {
    const char *before, *after, *shown;
  } rows[] = {
      {R"({"a": 1, "b": 2})", R"({"a": 1, "b": 2.0})", ""},
      {R"({"a": 1, "b": 2})", R"({"a": 1, "b": "2"})", "- b: 2\n+ b: \"2\"\n"},
      {R"({"a": null})", R"({"b": null})", "- a: null\n+ b: null\n"},
      {R"({"a": {"b": [1, 2]}})", R"({"a": {"b": [1, 3]}})", "- a.b[1]: 2\n+ a.b[1]: 3\n"},
      {R"({"a.b": 1})", R"({"a.b": 2})", "- \"a.b\": 1\n+ \"a.b\": 2\n"},
      {R"({"a": [1]})", R"({"a": [1, 1]})", "  a:\n    ⋮ 1 unchanged line\n+   - 1\n"},
      {R"({"s": "1\n2\n3\n4\n"})", R"({"s": "1\n2\nx\n4\n"})",
       "  s:\n    ⋮ 2 unchanged lines\n-   │ 3↵\n+   │ x↵\n    ⋮ 1 unchanged line\n"},
  };
  for (const auto& row : rows) EXPECT_EQ(text_of(change_lines(parsed(row.before), parsed(row.after))), row.shown);
}

client::Request request_with(const std::string& text) {
  const Action action = Action::make({.agent = "bot",
                                      .on_behalf_of = "x" + shortened(text, 100),
                                      .session = "x" + shortened(text, 100),
                                      .tool = "x" + shortened(text, 100),
                                      .args = {{text, json::Array{text}}},
                                      .context = {{"c", text}}})
                            .value();
  return client::Request::read(json::Object{{"id", std::string(32, 'a')},
                                            {"state", "pending"},
                                            {"revision", 1},
                                            {"action", action.document()},
                                            {"digest", action.digest().text()},
                                            {"risk", "read"},
                                            {"reason", text},
                                            {"summary", text},
                                            {"note", text},
                                            {"votes", json::Array{json::Object{{"person", text}, {"comment", text}}}}})
      .value();
}

TEST(RequestView, KeepsTheLeftEdgeForItsOwnLabels) {
  EXPECT_TRUE(rc::check([] {
    const auto width = *rc::gen::inRange<std::size_t>(20, 120);
    const std::string page = text_of(request_view(request_with(awkward_text()), Instant()), width);
    RC_ASSERT(is_harmless(page));
    std::string labels;
    for (const std::string_view row : split_lines(page)) {
      RC_ASSERT(Line(row).columns() <= width);
      if (!row.empty() && row.front() != ' ') labels += std::string(row.substr(0, row.find(' '))) + ' ';
    }
    RC_ASSERT(labels == "Request State Risk Reason Votes Summary Note Agent For Session Context Tool Args Digest ");
  }));
}

TEST(EventView, ShowsAnEditAsAChange) {
  const json::Value row = parsed(R"({
    "event": {"at": "2030-01-31T09:30:00.123Z", "type": "edited", "actor": "ann", "request": "0123456789abcdef",
              "tool": "transfer", "state": "pending", "rule": null, "risk": "external", "comment": "Too much."},
    "payload": {"previous_action": {"args": {"amount": 500}}, "action": {"args": {"amount": 300}}}})");
  EXPECT_EQ(text_of(event_view(row, EventPlace::history)),
            "2030-01-31T09:30:00Z ann      edited risk=external\n"
            "         - amount: 500\n"
            "         + amount: 300\n"
            "         │ Too much.\n");
  EXPECT_THAT(text_of(event_view(row, EventPlace::log)), HasSubstr("89abcdef ann      edited transfer"));
}

TEST(EventView, DoesNotShowARefusalAsLeadingToApproval) {
  const json::Value row = parsed(R"({"event": {"at": "2030-01-31T09:30:00.000Z", "type": "refused", "actor": "bot",
                                               "state": "approved", "code": "digest_mismatch"}})");
  EXPECT_EQ(text_of(event_view(row, EventPlace::history)),
            "2030-01-31T09:30:00Z bot      refused code=digest_mismatch\n");
}

TEST(ErrorView, PointsIntoTheSource) {
  const auto shown = [](std::string_view source, const char* column) {
    const Error error{.cause = "p.yaml: bad", .remedy = "mend it", .fields = {{"line", "2"}, {"column", column}}};
    return text_of(error_view(with_source(error, source)));
  };
  EXPECT_EQ(shown("\uFEFFa\r\n漢: x\r\n", "4"), "error: p.yaml: bad\n 2 │ 漢: x\n   │     ^\n hint: mend it\n");
  EXPECT_THAT(
      shown("\n" + std::string(999, 'a') + "X" + std::string(999, 'b'), "1000"),
      HasSubstr("│ …" + std::string(50, 'a') + "X" + std::string(19, 'b') + "…\n   │ " + std::string(51, ' ') + "^"));
  EXPECT_EQ(shown("one line", "1"), "error: p.yaml: bad\n hint: mend it\n");
}

TEST(Durations, AreRough) {
  const std::pair<Duration, const char*> rows[] = {
      {-5s, "0s"}, {89s, "89s"}, {90s, "2m"}, {24h - 1s, "24h"}, {72h, "3d"}};
  for (const auto& [duration, text] : rows) EXPECT_EQ(rough_duration(duration), text);
}

}  // namespace
}  // namespace sayso::cli
