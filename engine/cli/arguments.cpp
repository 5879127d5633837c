// Declares each command's options. This is the only file that sees CLI11.
#include "engine/cli/arguments.hpp"

#include <functional>
#include <memory>

#include <CLI/CLI.hpp>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/failure.hpp"
#include "engine/cli/io/file.hpp"

namespace scanjit::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  scanjit explain ema.cpp
  scanjit run ema.cpp prices.csv --bind i=Close --runs Ticker --set k=0.05 -o smooth.csv
  scanjit run -e 'long step(long s, long x) { return s + x; }' columns --offsets offsets.npy -o sums

Exit status: 0 done, 1 a bad operator or bad data, 2 bad usage, 3 a device or system failure.)";

/// An option whose text `parse` turns into `target`.
template <class T, class Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, T& target, Parse parse,
                        const std::string& help) {
  return app.add_option_function<std::string>(
      name, [&target, parse](const std::string& text) { target = parse(text); }, help);
}

CLI::Option* add_text(CLI::App& app, const std::string& name, std::optional<std::string>& target,
                      const std::string& help) {
  return add_parsed(app, name, target, std::identity{}, help);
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
  add_text(app, "OPERATOR", options.file, "The operator's source file")->type_name("FILE");
  add_text(app, "-e", options.text, "The operator's source, in place of OPERATOR");
  add_assignments(app, "--set", options.parameters, "Give a parameter a value")
      ->type_name("NAME=VALUE");
  add_assignments(app, "--bind", options.bindings, "Read an input from a column of another name")
      ->type_name("NAME=COLUMN");
  add_parsed(app, "--start", options.start, parse_start, "How each segment starts")
      ->type_name("first|VALUE");
  add_parsed(app, "--strategy", options.strategy, parse_strategy, "Insist on a strategy")
      ->type_name("auto|scan|serial");
}

void require_one_operator(const OperatorOptions& options) {
  if (options.file && options.text) throw BadUsage("give an OPERATOR file or -e TEXT, not both");
  if (!options.file && !options.text) throw BadUsage("give an OPERATOR file or -e TEXT");
}

void add_stats_flag(CLI::App& app, bool& stats) {
  app.add_flag("--stats", stats, "End standard error with a line of JSON on the work done");
}

void add_segment_options(CLI::App& app, SegmentOptions& options) {
  CLI::Option* offsets = add_text(app, "--offsets", options.offsets,
                                  "Segments: the row at which each begins, then the row count");
  CLI::Option* runs = add_text(app, "--runs", options.runs, "Segments: runs of equal keys");
  offsets->type_name("FILE.npy")->excludes(runs->type_name("COLUMN"));
}

void define_run(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  add_operator_options(app, options->op);
  const CLI::Option* input =
      app.add_option("INPUT", options->input, "A CSV file, - or a folder of COLUMN.npy files")
          ->type_name("PATH");
  app.add_option("-o,--output", options->output,
                 "A .csv file or a folder for .npy files; by default, CSV on standard output")
      ->type_name("PATH");
  add_segment_options(app, options->segments);
  add_parsed(app, "--device", options->device, parse_device, "Where to run; auto prefers a GPU")
      ->type_name("auto|cpu|cuda[:N]");
  add_parsed(app, "--threads", options->threads, parse_threads, "CPU threads; by default, all")
      ->type_name("N");
  add_stats_flag(app, options->stats);
  app.callback([options, input] {
    OperatorOptions& op = options->op;
    if (input->count() == 0) {
      // With -e there is no OPERATOR, and the one path given is the INPUT.
      if (!op.text || !op.file) throw BadUsage("give an operator and an INPUT");
      options->input = *op.file;
      op.file.reset();
    }
    require_one_operator(op);
    if (options->output.empty()) throw BadUsage("the OUTPUT path is empty");
    run(*options);
  });
}

void define_explain(CLI::App& app) {
  const auto options = std::make_shared<ExplainOptions>();
  add_operator_options(app, options->op);
  app.add_flag("--json", options->json, "Print JSON");
  app.callback([options] {
    require_one_operator(options->op);
    explain(*options);
  });
}

void define_compile(CLI::App& app) {
  const auto options = std::make_shared<CompileOptions>();
  add_operator_options(app, options->op);
  add_text(app, "--arch", options->architecture,
           "cpu, or such as sm_90; by default, that of the device which run would take")
      ->type_name("ARCH");
  app.add_option("--show", options->show, "Print the generated code")
      ->check(CLI::IsMember({"source", "ptx"}));
  add_stats_flag(app, options->stats);
  app.callback([options] {
    require_one_operator(options->op);
    compile(*options);
  });
}

void define_cache(CLI::App& app) {
  app.add_subcommand("info", "Show its folder, size and budget")->callback(describe_cache);
  app.add_subcommand("clear", "Delete its entries, and no other file")->callback(clear_cache);
  app.require_subcommand(1);
}

}  // namespace

void execute_arguments(int argc, const char* const* argv) {
  CLI::App app("Turns the sequential step of a loop into a parallel segmented scan.", "scanjit");
  const auto add = [&app](const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help);
  };
  define_run(add("run", "Scan data with an operator"));
  define_explain(add("explain", "Show the monoid derived from an operator, or why there is none"));
  define_compile(add("compile", "Compile an operator into the cache"));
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
    throw BadUsage(error.what());
  }
  if (app.get_subcommands().empty()) {
    throw BadUsage("give a command: run, explain, compile, cache or devices");
  }
}

}  // namespace scanjit::cli
