// Declares each command's options. This is the only file that sees CLI11.
#include "engine/cli/arguments.hpp"

#include <functional>
#include <limits>
#include <memory>

#include <CLI/CLI.hpp>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/console.hpp"
#include "engine/cli/failure.hpp"
#include "engine/files/wording.hpp"

namespace scanjit::cli {
namespace {

constexpr std::size_t kLongest = std::numeric_limits<std::int64_t>::max();

constexpr const char* kExamples = R"(Examples:
  scanjit explain ema.cpp
  scanjit check ema.cpp --start first
  scanjit run ema.cpp prices.csv --bind i=Close --by Ticker --set k=0.05 -o smooth.csv
  scanjit run indicators.toml prices.csv

Exit status: 0 done, 1 a bad operator or bad data, 2 bad usage, 3 a device or system failure.)";

constexpr const char* kRunExamples = R"(Examples:
  A moving average of each ticker's prices, in order of date:
    scanjit run -e 'acc + k * (Close - acc)' prices.csv --set k=0.05 --start first \
        --by Ticker --order-by Date
  The highest price of the last 30 minutes, passing over empty cells:
    scanjit run -e 'max(acc, price)' ticks.csv --start first --window 30min --on time --nulls skip
  One total for each account, going on from the last batch:
    scanjit run -e 'acc + amount' monday.csv --by account --final \
        --initial-state totals.csv --final-state totals.csv
  Discounted returns, backwards along the first axis of steps/reward.npy:
    scanjit run -e 'reward + 0.99f * acc' steps --axis 0 --reverse -o returns
  Every entry of a config, or just one:
    scanjit run indicators.toml prices.csv -o result.csv
    scanjit run indicators.toml:smooth prices.csv)";

/// An option whose text `parse` turns into `target`.
template <class T, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, T& target, const Parse& parse,
                        const std::string& help) {
  return app.add_option_function<std::string>(
      name,
      [&target, parse = std::decay_t<Parse>(parse)](const std::string& text) {
        target = parse(text);
      },
      help);
}

/// For a string or a path.
template <class T>
CLI::Option* add_text(CLI::App& app, const std::string& name, std::optional<T>& target,
                      const std::string& help) {
  return add_parsed(app, name, target, std::identity{}, help);
}

template <class T, class Target>
CLI::Option* add_integer(CLI::App& app, const std::string& name, Target& target, T least, T most,
                         const std::string& help) {
  const auto parse = [=](const std::string& text) {
    const std::optional<T> value = parse_number<T>(text);
    if (value && *value >= least && *value <= most) return *value;
    throw BadUsage(fmt::format("{} takes {} to {}, not {}", name, least, most, quote(text)));
  };
  return add_parsed(app, name, target, parse, help)->type_name("N");
}

template <class T>
using Choices = std::vector<std::pair<std::string_view, T>>;

template <class T>
CLI::Option* add_choice(CLI::App& app, const std::string& name, std::optional<T>& target,
                        const Choices<T>& choices, const std::string& help) {
  std::string words;
  for (const auto& choice : choices) (words += words.empty() ? "" : "|") += choice.first;
  const auto parse = [=](const std::string& text) {
    for (const auto& [word, value] : choices) {
      if (word == text) return value;
    }
    throw BadUsage(fmt::format("{} takes {}, not {}", name, words, quote(text)));
  };
  return add_parsed(app, name, target, parse, help)->type_name(words);
}

Choices<Tick> time_units() {
  using enum Tick;
  Choices<Tick> units;
  for (const Tick tick : {Day, Hour, Minute, Second, Milli, Micro, Nano})
    units.emplace_back(name_of(tick), tick);
  return units;
}

/// An option that takes `NAME=VALUE` and may be repeated.
CLI::Option* add_assignments(CLI::App& app, const std::string& name, Assignments& target,
                             const std::string& help) {
  const auto assign = [&target, name](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      const std::size_t equals = text.find('=');
      if (equals == 0 || equals == std::string::npos) {
        throw BadUsage(fmt::format("{} takes NAME=VALUE, not '{}'", name, text));
      }
      target[text.substr(0, equals)] = text.substr(equals + 1);
    }
  };
  return app.add_option_function<std::vector<std::string>>(name, assign, help)
      ->allow_extra_args(false);
}

void add_operator_options(CLI::App& app, OperatorOptions& options) {
  add_text(app, "OPERATOR", options.file, "A source file, a .toml or .json config, or CONFIG:NAME")
      ->type_name("FILE");
  add_text(app, "-e", options.text, "The operator's source, in place of OPERATOR");
  add_assignments(app, "--set", options.parameters, "Give a parameter a value, or an array a list")
      ->type_name("NAME=VALUE");
  add_assignments(app, "--bind", options.bindings, "Read an input from a column of another name")
      ->type_name("NAME=COLUMN");
  add_assignments(app, "--type", options.types, "Give a name in an expression a type")
      ->type_name("NAME=TYPE");
  add_parsed(app, "--start", options.start, parse_start, "How each segment starts")
      ->type_name("first|VALUE|COLUMN");
  add_parsed(app, "--strategy", options.strategy, parse_strategy, "Insist on a strategy")
      ->type_name("auto|scan|speculative|serial");
  app.add_flag("--exact", options.exact, "Allow only plans that give the loop's own bits");
  app.add_flag("--relaxed", options.relaxed, "Let an operator with no monoid differ by rounding");
}

void add_row_options(CLI::App& app, OperatorOptions& options) {
  add_parsed(app, "--nulls", options.nulls, parse_nulls,
             "A null is NaN, or its row is skipped, or repeats the last output")
      ->type_name("nan|skip|hold");
  add_parsed(app, "--window", options.window, parse_window,
             "Run afresh over the last rows: 200, or with --on 30min")
      ->type_name("WIDTH");
  add_text(app, "--on", options.on, "The times or numbers that the window is measured on")
      ->type_name("COLUMN");
  add_integer<std::size_t>(app, "--min-rows", options.min_rows, 1, kLongest,
                           "A window with fewer rows gives a null");
}

void add_dialect_options(CLI::App& app, Dialect& dialect) {
  const std::vector<CLI::Option*> options = {
      add_text(app, "--encoding", dialect.encoding,
               "Of a CSV INPUT, such as utf-16 or windows-1252")
          ->type_name("NAME"),
      add_integer<std::size_t>(app, "--skip", dialect.skip, 0, kLongest, "Lines above the header"),
      add_integer<std::size_t>(app, "--skip-footer", dialect.skip_footer, 0, kLongest,
                               "Lines of totals or notes below the rows"),
      app.add_option("--columns", dialect.columns, "The names, for a file with no header")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->type_name("NAME[,NAME]"),
      app.add_option("--na", dialect.missing, "A cell that stands for none; repeat it for more")
          ->allow_extra_args(false)
          ->type_name("TEXT"),
      add_choice<char>(app, "--decimal", dialect.decimal, {{"point", '.'}, {"comma", ','}},
                       "The mark that does not separate thousands"),
      add_choice<DateOrder>(app, "--dates", dialect.dates,
                            {{"dmy", DateOrder::DayFirst},
                             {"mdy", DateOrder::MonthFirst},
                             {"ymd", DateOrder::YearFirst}},
                            "The order of day, month and year"),
      add_choice(app, "--time-unit", dialect.tick, time_units(),
                 "What an operator counts times in; for text, us")};
  for (CLI::Option* option : options) option->group("What INPUT cannot say");
}

void require_one_operator(const OperatorOptions& options) {
  if (options.file && options.text) throw BadUsage("give an OPERATOR file or -e TEXT, not both");
  if (!options.file && !options.text) throw BadUsage("give an OPERATOR file or -e TEXT");
}

void add_stats_flag(CLI::App& app, bool& stats) {
  app.add_flag("--stats", stats, "End standard error with a line of JSON on the work done");
}

/// Every comma counts, so that the parts can be joined again.
Names split_lists(const Names& lists) {
  Names names;
  for (const std::string& list : lists) {
    names.emplace_back();
    for (const char c : list) c == ',' ? names.emplace_back() : names.back() += c;
  }
  return names;
}

void add_segment_options(CLI::App& app, Segmentation& options) {
  const std::vector<CLI::Option*> forms = {
      app.add_option("--by", options.by, "Groups of equal keys, in any row order")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->type_name("COLUMN[,COLUMN]"),
      add_text(app, "--runs", options.runs, "Runs of equal keys")->type_name("COLUMN"),
      add_text(app, "--heads", options.heads, "One starts at each flag that is not zero")
          ->type_name("COLUMN"),
      add_text(app, "--offsets", options.offsets, "Each one's first row, and then the row count")
          ->type_name("FILE.npy"),
      add_integer<std::size_t>(app, "--length", options.length, 1, kLongest, "Each has N rows")};
  for (CLI::Option* form : forms) form->group("Segments, at most one of");
  app.parse_complete_callback([forms] {
    Names given;
    for (const CLI::Option* form : forms) {
      if (form->count() > 0) given.push_back(form->get_name());
    }
    if (given.size() > 1)
      throw BadUsage(fmt::format("give {} or {}, not both", given[0], given[1]));
  });
  add_integer(app, "--axis", options.axis, -64, 63, "Scan each line along this axis of the arrays");
  app.add_option_function<Names>(
         "--order-by", [&options](const Names& lists) { options.set_order(split_lists(lists)); },
         "Order the rows of each group, or all, by numbers or times")
      ->allow_extra_args(false)
      ->type_name("COLUMN[,COLUMN]");
}

void add_job_options(CLI::App& app, JobOptions& options) {
  add_operator_options(app, options.op);
  add_text(app, "INPUT", options.input, "A CSV file, - or a folder of COLUMN.npy files")
      ->type_name("PATH");
  add_row_options(app, options.op);
  add_dialect_options(app, options.dialect);
  add_segment_options(app, options.segments);
  add_assignments(app, "--as", options.meanings, "Write an output as times, durations or numbers")
      ->type_name("NAME=time|duration|number");
  app.add_flag("--exclusive", options.exclusive, "Each output sees the state before its row");
  app.add_flag("--final", options.final, "One output row for each segment")
      ->excludes("--exclusive");
  app.add_flag("--reverse", options.reverse, "Run each segment from its last row to its first");
  add_text(app, "--initial-state", options.initial_state, "Go on from a saved state")
      ->type_name("PATH");
  add_parsed(app, "--device", options.device, parse_device, "Where to run; auto prefers a GPU")
      ->type_name("auto|cpu|cuda[:N]");
  add_integer(app, "--threads", options.threads, 0, 4096, "CPU threads; by default, all");
}

void add_final_state_option(CLI::App& app, JobOptions& options) {
  add_text(app, "--final-state", options.final_state, "Save the state, to a .csv or a folder")
      ->type_name("PATH");
}

void settle_paths(JobOptions& options) {
  // With -e there is no OPERATOR, and the one path given is the INPUT.
  if (options.op.text && !options.input) std::swap(options.op.file, options.input);
  require_one_operator(options.op);
  if (options.initial_state == "" || options.final_state == "") {
    throw BadUsage("a state's PATH is empty");
  }
}

void define_run(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  add_job_options(app, options->job);
  add_final_state_option(app, options->job);
  app.add_option("-o,--output", options->output,
                 "A .csv file or a folder for .npy files; by default, CSV on standard output")
      ->type_name("PATH");
  add_stats_flag(app, options->job.stats);
  app.footer(kRunExamples);
  app.callback([options] {
    settle_paths(options->job);
    if (!options->job.input) throw BadUsage("give an operator and an INPUT");
    if (options->output.empty()) throw BadUsage("the OUTPUT path is empty");
    run(*options);
  });
}

void define_check(CLI::App& app) {
  const auto options = std::make_shared<JobOptions>();
  add_job_options(app, *options);
  app.footer(
      "Examples:\n  scanjit check ema.cpp\n  scanjit check ema.cpp prices.csv --bind i=Close");
  app.callback([options] {
    settle_paths(*options);
    if (!options->input && (options->segments != Segmentation{} || options->initial_state)) {
      throw BadUsage("segments and an initial state need an INPUT");
    }
    check(*options);
  });
}

void define_explain(CLI::App& app) {
  const auto options = std::make_shared<ExplainOptions>();
  add_operator_options(app, options->op);
  add_row_options(app, options->op);
  app.add_flag("--maps", options->maps, "Print every stage and its map, however long");
  app.add_flag("--json", options->json, "Print JSON, which has every map")
      ->excludes(app.add_flag("--gradient", options->gradient, "Print the adjoint recurrence too"));
  app.callback([options] {
    require_one_operator(options->op);
    explain(*options);
  });
}

void define_compile(CLI::App& app) {
  const auto options = std::make_shared<CompileOptions>();
  add_job_options(app, options->job);
  add_final_state_option(app, options->job);
  add_text(
      app, "--arch", options->architecture,
      "cpu, or such as x86-64-v3 or sm_90; by default, that of the device which run would take")
      ->type_name("ARCH");
  app.add_option("--show", options->show, "Print the generated code")
      ->check(CLI::IsMember({"source", "ptx"}));
  add_stats_flag(app, options->stats);
  app.footer(
      "Give the options of a later run, which then compiles nothing. INPUT is only read for its\n"
      "types and shape, and no state is read or saved. Example:\n"
      "  scanjit compile ema.cpp --by Ticker --final-state ema.csv --arch x86-64-v3");
  app.callback([options] {
    settle_paths(options->job);
    compile(*options);
  });
}

void define_export(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  add_operator_options(app, options->op);
  app.add_option("--name", options->name, "The header's namespace")->capture_default_str();
  app.callback([options] {
    require_one_operator(options->op);
    export_header(*options);
  });
}

void define_cache(CLI::App& app) {
  app.add_subcommand("info", "Show its folder, size and budget")->callback(describe_cache);
  app.add_subcommand("clear", "Delete its entries, and no other file")->callback(clear_cache);
  app.require_subcommand(1);
}

/// For the first argument that was not understood, if it is close to a command or an option.
std::string suggestion(const CLI::App& root) {
  const CLI::App* app = &root;
  while (app->remaining().empty() && !app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
  }
  Names known;
  for (const CLI::App* command : app->get_subcommands({})) known.push_back(command->get_name());
  for (const CLI::Option* option : app->get_options()) known.push_back(option->get_name());
  for (const std::string& argument : app->remaining()) {
    const std::string word = argument.substr(0, argument.find('='));
    const std::string meant = nearest(word, known);
    if (meant.empty() || meant == word) continue;
    return fmt::format("{} is not known; did you mean {}?", quote(word), quote(meant));
  }
  return {};
}

}  // namespace

void execute_arguments(int argc, const char* const* argv) {
  CLI::App app("Turns the sequential step of a loop into a parallel segmented scan.", "scanjit");
  const auto add = [&app](const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help);
  };
  define_run(add("run", "Scan data with an operator"));
  define_explain(add("explain", "Show the monoid derived from an operator, or why there is none"));
  define_check(add("check", "Run an operator beside the plain loop, and report the error"));
  define_compile(add("compile", "Compile an operator into the cache"));
  define_export(add("export", "Print the monoid as a header of functors for Thrust and CUB"));
  define_cache(add("cache", "Inspect or clear the cache of compiled operators"));
  add("devices", "List the devices that can run a scan").callback(list_devices);
  app.set_version_flag("--version", fmt::format("scanjit {}", version()));
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    return print(fmt::format("{}\n", request.what()));
  } catch (const CLI::CallForHelp&) {
    return print(app.help());
  } catch (const CLI::ParseError& error) {
    const std::string advice = suggestion(app);
    throw BadUsage(advice.empty() ? error.what() : advice);
  }
  if (app.get_subcommands().empty()) {
    throw BadUsage("give a command: run, explain, check, compile, export, cache or devices");
  }
}

}  // namespace scanjit::cli
