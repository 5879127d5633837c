// The benchmark's command line. It exits with 1 if a result is wrong, and 3 if it cannot run.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <limits>

#include "tests/benchmarks/measure.hpp"

namespace {

/// Adds an option that narrows `items` down to those it names.
template <class Item>
void add_filter(CLI::App& app, const std::string& option, std::vector<Item>& items) {
  std::vector<std::string> names;
  for (const Item& item : items) names.push_back(item.name);
  const auto keep = [&items](const std::vector<std::string>& wanted) {
    std::erase_if(items, [&](const Item& item) { return !std::ranges::count(wanted, item.name); });
  };
  app.add_option_function<std::vector<std::string>>(option, keep, "Run only these")
      ->delimiter(',')
      ->check(CLI::IsMember(names));
}

void write(const std::string& path, const std::string& text) {
  if (!(std::ofstream(path) << text << std::flush))
    throw std::runtime_error("cannot write " + path);
}

}  // namespace

int main(int argc, char** argv) try {
  scanjit::bench::Selection selection;
  CLI::App app("Times scanjit beside a device copy and CUB, and checks what it times.");
  app.add_option("--rows", selection.rows, "The number of rows")
      ->capture_default_str()
      ->check(CLI::Range(1, std::numeric_limits<std::int32_t>::max()));
  add_filter(app, "--suites", selection.suites);
  add_filter(app, "--operators", selection.operators);
  add_filter(app, "--shapes", selection.shapes);
  app.add_flag("!--no-peers", selection.peers, "Time scanjit alone");
  std::string json;
  std::string svg;
  app.add_option("--json", json, "Also write every figure to this file");
  app.add_option("--svg", svg, "Also write the chart of the EMA in the suite shapes to this file");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const scanjit::bench::Report report = scanjit::bench::Session(selection).run();
  std::cout << to_markdown(report) << std::flush;
  if (!json.empty()) write(json, to_json(report));
  if (!svg.empty()) write(svg, to_svg(report, "ema"));
  const std::vector<std::string> wrong = failures(report);
  for (const std::string& line : wrong) std::cerr << "FAILED: " << line << '\n';
  return wrong.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "scanjit_bench: " << error.what() << '\n';
  return 3;
}
