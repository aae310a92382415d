#include "cli/command.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <map>
#include <set>

#include "base/ascii.hpp"
#include "base/text.hpp"
#include "cli/manual.hpp"
#include "cli/settings.hpp"
#include "files/files.hpp"

namespace sayso::cli {

// What parsing fills in, beside each command's own options.
struct Invocation {
  bool json = false;
  GateChoice gate;
  std::map<const CLI::App*, std::function<Result<>(const Console&, const GateChoice&)>> bodies;
  std::map<const CLI::App*, std::vector<std::string>> one_required;
  std::map<std::string, std::vector<std::string>*> trailing;  // By the command's name.
  std::optional<std::string> config;
  std::map<const CLI::App*, std::vector<Configurable>> options;
  std::map<const CLI::App*, std::vector<Configurable>> settings;  // Those of `options` that are configurable.
  std::set<const CLI::App*> need_store;
};

namespace {

enum ExitStatus { done, failed, bad_usage, not_permitted, no_gate };

ExitStatus status_of(Code code) {
  switch (code) {
    case Code::unauthenticated:
    case Code::forbidden:
    case Code::not_eligible:
    case Code::passkey_required:
      return not_permitted;
    case Code::unavailable:
    case Code::too_many_requests:
      return no_gate;
    default:
      return failed;
  }
}

bool is_positional(const std::string& name) { return !name.starts_with('-'); }

std::string path_of(const CLI::App& app) {
  return app.get_parent() ? path_of(*app.get_parent()) + ' ' + app.get_name() : app.get_name();
}

const CLI::App& chosen_under(const CLI::App& app) {
  const auto chosen = app.get_subcommands();
  return chosen.empty() ? app : chosen_under(*chosen.front());
}

Error usage_error(const CLI::App& command, std::string cause) {
  return invalid(std::move(cause), fmt::format("see `{} --help`", path_of(command))).error();
}

// The first word that no command took. It explains a failure better than whatever is missing because of it.
std::optional<Error> stray_word(const CLI::App& app) {
  std::vector<std::string> strays = app.remaining();
  std::erase(strays, "--");
  if (strays.empty()) {
    const auto chosen = app.get_subcommands();
    return chosen.empty() ? std::nullopt : stray_word(*chosen.front());
  }

  const std::string word = strays.front().substr(0, strays.front().find('='));
  const auto commands = app.get_subcommands(nullptr);
  std::vector<std::string> known;
  Error error;
  if (!is_positional(word)) {
    for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
    error = usage_error(app, fmt::format("`{}` has no option {}", path_of(app), in_quotes(word)));
    if (!commands.empty()) error.remedy = "put options after the command";
  } else if (!commands.empty()) {
    for (const CLI::App* command : commands) known.push_back(command->get_name());
    error = usage_error(app, fmt::format("`{}` has no command {}", path_of(app), in_quotes(word)));
  } else {
    // The word is not quoted back, because it may be a token.
    error = usage_error(app, fmt::format("`{}` was given an argument too many", path_of(app)));
  }
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  if (closest(word, candidates)) error.remedy = suggest(word, candidates);
  return error;
}

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(28);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Arguments");
  }

 private:
  std::string make_option_opts(const CLI::Option* option) const override {
    const bool takes_value = option->get_items_expected_max() > 0 && option->nonpositional();
    return takes_value ? ' ' + option->get_type_name() : "";
  }
  std::string make_usage(const CLI::App* app, std::string /*name*/) const override {
    std::string usage = "\nUsage: " + path_of(*app);
    if (!app->get_subcommands(nullptr).empty()) return usage + " COMMAND\n";
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_positional()) {
        usage += ' ' + make_option_usage(option);
      } else if (option->get_required()) {
        usage += ' ' + option->get_name() + make_option_opts(option);
      }
    }
    return usage + " [OPTIONS]\n";
  }
};

Outline outline_of(const CLI::App& app, const Invocation& invocation) {
  Outline outline{.name = app.get_name(),
                  .summary = app.get_description(),
                  .footer = app.get_footer(),
                  .has_body = invocation.bodies.contains(&app)};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    const std::string short_name = option->get_snames().empty() ? "" : '-' + option->get_snames().front() + ", ";
    const bool takes_value = option->get_items_expected_max() > 0;
    outline.options.push_back(
        {short_name + option->get_name(), takes_value ? option->get_type_name() : "", option->get_description()});
  }
  for (const CLI::App* below : app.get_subcommands(nullptr)) outline.commands.push_back(outline_of(*below, invocation));
  return outline;
}

// A command that could also go through a server is never turned into the operator's by the environment alone.
Result<> take_settings(const CLI::App& command, Invocation& invocation) {
  const bool needs_store = invocation.need_store.contains(&command);
  if (!needs_store && !invocation.gate.data && !invocation.config) {
    if (invocation.gate.database) return std::unexpected(usage_error(command, "--database needs --data, for the keys"));
    return {};
  }
  std::vector<Configurable> unset = invocation.settings[&command];
  std::erase_if(unset, [&](const Configurable& setting) { return command.count(setting.flag) > 0; });
  std::vector<std::string> known;
  for (const auto& [app, settings] : invocation.settings) {
    for (const Configurable& setting : settings) {
      if (std::ranges::count(known, setting.flag) == 0) known.push_back(setting.flag);
    }
  }
  SAYSO_TRY(apply_settings(unset, invocation.config ? invocation.config : environment("SAYSO_CONFIG"), known));
  if (!invocation.gate.data) return std::unexpected(usage_error(command, "--data is required"));
  return {};
}

// A bug or a reply of an unforeseen shape ends the command with a message, like any other failure.
Result<> guarded(const std::function<Result<>()>& body) {
  // Otherwise the next file or socket to be opened would receive the output.
  if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
    return invalid("standard output is closed", "redirect it to /dev/null instead");
  try {
    return body();
  } catch (const std::exception& exception) {
    return invalid(fmt::format("unexpected failure: {}", exception.what()),
                   "check that this program is as new as the gate");
  }
}

}  // namespace

Command Command::add(const std::string& name, const std::string& summary, Texts examples) const {
  CLI::App* command = app_->add_subcommand(name, summary)->group(heading_);
  command->footer(examples.size() == 0 ? "" : fmt::format("Examples:\n  {}", fmt::join(examples, "\n  ")));
  return {command, invocation_};
}

Command Command::under(std::string heading) const {
  Command same = *this;
  same.heading_ = std::move(heading);
  return same;
}

Command& Command::text(const std::string& name, const std::string& placeholder, const std::string& help,
                       std::function<Result<>(const std::string&)> take) {
  invocation_->options[app_].push_back({name, placeholder == "FILE" || placeholder == "DIR", take});
  const auto check_and_take = [name, take = std::move(take)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const Result<> taken = value.empty() ? invalid("the value is empty", "") : take(value);
      if (!taken) throw CLI::ValidationError(name.substr(name.find(',') + 1), taken.error().message());
    }
    return true;
  };
  app_->add_option(name, check_and_take, help)->type_name(placeholder);
  return *this;
}

Command& Command::option(const std::string& name, const std::string& placeholder, const std::string& help,
                         std::optional<std::string>& target) {
  return text(name, placeholder, help, into(target));
}

Command& Command::required(const std::string& name, const std::string& placeholder, const std::string& help,
                           std::string& target) {
  return text(name, placeholder, help, into(target)).mandatory();
}

Command& Command::mandatory() {
  app_->get_options().back()->required();
  return *this;
}

Command& Command::configurable() {
  invocation_->settings[app_] = invocation_->options[app_];
  return *this;
}

Command& Command::repeatable() {
  app_->get_options().back()->take_all();
  return *this;
}

Command& Command::trailing(const std::string& help, std::vector<std::string>& target) {
  app_->footer(fmt::format("After --:\n  {}\n\n{}", help, app_->get_footer()));
  invocation_->trailing[app_->get_name()] = &target;
  return *this;
}

Command& Command::repeated(const std::string& name, const std::string& placeholder, const std::string& help,
                           std::vector<std::string>& target) {
  text(name, placeholder, help, [&target](const std::string& value) -> Result<> {
    target.push_back(value);
    return {};
  });
  CLI::Option* option = app_->get_options().back()->take_all();
  if (is_positional(name)) option->expected(1, -1)->allow_extra_args();
  return *this;
}

Command& Command::number(const std::string& name, const std::string& help, std::uint64_t least,
                         std::function<void(std::uint64_t)> take) {
  return text(name, "N", help, [least, take = std::move(take)](const std::string& value) -> Result<> {
    const auto number = parse_integer<std::uint64_t>(value);
    if (!number || number < least) {
      return invalid(fmt::format("{} is not a whole number of at least {}", in_quotes(value), least), "");
    }
    take(*number);
    return {};
  });
}

Command& Command::duration(const std::string& name, const std::string& help, std::function<void(Duration)> take) {
  return text(name, "TIME", help, [take = std::move(take)](const std::string& value) -> Result<> {
    const Duration duration = SAYSO_TRY(parse_duration(value));
    if (duration == Duration::zero()) return invalid("this time is zero", "give 1s or more");
    take(duration);
    return {};
  });
}

Command& Command::choice(const std::string& name, const std::string& help, std::span<const std::string_view> words,
                         std::function<void(const std::string&)> take) {
  return text(name, "WORD", help, [words, take = std::move(take)](const std::string& value) -> Result<> {
    if (std::ranges::count(words, value) == 0) return invalid(in_quotes(value) + " is unknown", suggest(value, words));
    take(value);
    return {};
  });
}

Command& Command::flag(const std::string& name, const std::string& help, bool& target) {
  app_->add_flag_callback(name, [&target] { target = true; }, help)->disable_flag_override();
  return *this;
}

Command& Command::requires_one_of(Texts names) {
  invocation_->one_required[app_].assign(names.begin(), names.end());
  return *this;
}

Command& Command::excludes(const char* name, Texts others) {
  for (const std::string& other : others) app_->get_option(name)->excludes(app_->get_option(other));
  return *this;
}

Command& Command::needs(const char* name, const char* other) {
  app_->get_option(name)->needs(app_->get_option(other));
  return *this;
}

Command& Command::url_flags(const char* help) {
  return option("--url", "URL", help, invocation_->gate.url)
      .option("--ca-file", "FILE", "Trust this authority for HTTPS", invocation_->gate.ca_file);
}

Command& Command::own_gate_flags() {
  return url_flags()
      .option("--data", "DIR", "Work on this store directly, as an admin", invocation_->gate.data)
      .excludes("--data", {"--url", "--ca-file"});
}

Command& Command::gate_flags() {
  return own_gate_flags().database_flags().excludes("--config", {"--url", "--ca-file"});
}

Command& Command::store_flags() {
  invocation_->need_store.insert(app_);
  return option("--data", "DIR", "The keys, and the store unless it is in PostgreSQL", invocation_->gate.data)
      .database_flags();
}

// The last option must be --data.
Command& Command::database_flags() {
  option("--database", "URL", "The store in PostgreSQL (default: SAYSO_DATABASE)", invocation_->gate.database);
  const std::vector<Configurable>& options = invocation_->options[app_];
  invocation_->settings[app_].insert(invocation_->settings[app_].end(), options.end() - 2, options.end());
  return option("--config", "FILE", "Take the settings from the server's file", invocation_->config);
}

void Command::runs(std::function<Result<>(const Console&, const GateChoice&)> body) {
  flag("--json", "Print JSON", invocation_->json);
  invocation_->bodies[app_] = std::move(body);
}

void Command::calls(std::function<Result<>(const Console&, const client::Client&)> body, MissingStore missing) {
  gate_flags().runs([missing, body = std::move(body)](const Console& console, const GateChoice& gate) -> Result<> {
    std::error_code ignored;
    const bool is_new = gate.data && !gate.database && !std::filesystem::exists(*gate.data, ignored);
    const client::Client client = SAYSO_TRY(connect(gate, missing));
    // A mistyped folder would otherwise give a token that the running server does not know.
    if (is_new) console.remark(dim("Created a new store in ") + std::string(*gate.data));
    return body(console, client);
  });
}

Program::Program(const std::string& summary, const std::string& footer)
    : app_(std::make_unique<CLI::App>(summary, "sayso")), invocation_(std::make_unique<Invocation>()) {
  app_->formatter(std::make_shared<HelpFormatter>());
  app_->require_subcommand(0, 1)->footer(footer);
  app_->set_help_flag("-h,--help", "Show this help");
  app_->set_version_flag("--version", "sayso " SAYSO_VERSION, "Show the version");
}

Program::~Program() = default;

Command Program::root() const { return {app_.get(), invocation_.get()}; }

void Program::add_manual_commands(const Command& parent) const {
  const auto shell = std::make_shared<Shell>();
  parent.add("completion", "Print a script that completes commands and flags", {"source <(sayso completion bash)"})
      .choice("SHELL", "bash, zsh or fish", shells.all,
              [shell](const std::string& name) { *shell = shells.parse(name).value(); })
      .mandatory()
      .runs([shell](const Console&, const GateChoice&) { return Console::print_verbatim(completion_script(*shell)); });
  parent.add("man", "Print the manual page, in roff", {"sayso man | man -l -"})
      .runs([this](const Console&, const GateChoice&) {
        return Console::print_verbatim(man_page(outline_of(*app_, *invocation_), SAYSO_VERSION));
      });
}

int Program::run(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "__complete") {
    const auto found = completions(outline_of(*app_, *invocation_), std::span(words).subspan(1));
    return Console::print(Lines(found.begin(), found.end())) ? done : failed;
  }
  // CLI11 would drop an empty word, and split one in brackets.
  if (const auto dashes = std::ranges::find(words, "--");
      dashes != words.end() && invocation_->trailing.contains(words.front())) {
    invocation_->trailing.at(words.front())->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  // A usage error comes before the flag has been taken.
  const Console early(std::ranges::count(words, "--json") > 0);
  const auto finish = [](const Console& console, const Result<>& outcome) {
    if (!outcome) console.report_error(outcome.error());
    return outcome ? done : status_of(outcome.error().code);
  };
  const auto misused = [&](const Error& error) {
    early.report_error(error);
    return bad_usage;
  };

  if (words.empty() || words.front() == "help") {
    if (!words.empty()) words.erase(words.begin());
    words.emplace_back("--help");
  }
  std::ranges::reverse(words);
  try {
    app_->parse(words);
  } catch (const CLI::CallForVersion& version) {
    return finish(early, Console::print({version.what()}));
  } catch (const CLI::CallForHelp&) {
    if (const auto stray = stray_word(*app_)) return misused(*stray);
    return finish(early, Console::print_verbatim(app_->help()));
  } catch (const CLI::ParseError& error) {
    return misused(stray_word(*app_).value_or(usage_error(chosen_under(*app_), error.what())));
  }

  const CLI::App& command = chosen_under(*app_);
  const auto body = invocation_->bodies.find(&command);
  if (body == invocation_->bodies.end()) {
    std::vector<std::string> names;
    for (const CLI::App* below : command.get_subcommands(nullptr)) names.push_back(below->get_name());
    return misused(
        usage_error(command, fmt::format("`{}` needs one of: {}", path_of(command), fmt::join(names, ", "))));
  }
  const std::vector<std::string>& choices = invocation_->one_required[&command];
  if (!choices.empty() &&
      std::ranges::none_of(choices, [&](const std::string& name) { return command.count(name) > 0; })) {
    return misused(
        usage_error(command, fmt::format("`{}` needs one of: {}", path_of(command), fmt::join(choices, ", "))));
  }
  if (invocation_->settings.contains(&command)) {
    if (const Result<> taken = take_settings(command, *invocation_); !taken) return misused(taken.error());
  }
  const Console console(invocation_->json);
  return finish(console, guarded([&] { return body->second(console, invocation_->gate); }));
}

}  // namespace sayso::cli
