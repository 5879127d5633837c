// The Markdown table, and the verdict.
#include "tests/benchmarks/report.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace scanjit::bench {
namespace {

std::string header(const Case& example) {
  std::string names = "| Operator | Mean length | Segments | scanjit, ms | Of the limit | Error |";
  std::string rule = "|---|--:|--:|--:|--:|--:|";
  for (const Measurement& peer : example.peers) {
    names += fmt::format(" {}, ms |", peer.route);
    rule += "--:|";
  }
  if (!example.peers.empty()) {
    names += " Speed-up |";
    rule += "--:|";
  }
  return fmt::format("{}\n{}\n", names, rule);
}

std::string line(const Case& row) {
  const Measurement& ours = row.scanjit;
  std::string text =
      fmt::format("| {} | {} | {} | {:.3f} | {:.1f}% | {:.0e} |", row.workload, row.shape,
                  row.segments, ours.ms, 100 * row.limit_ms / ours.ms, ours.error);
  for (const Measurement& peer : row.peers) text += fmt::format(" {:.3f} |", peer.ms);
  if (!row.peers.empty()) {
    text +=
        fmt::format(" {:.2f}x |", std::ranges::min(row.peers, {}, &Measurement::ms).ms / ours.ms);
  }
  return text + '\n';
}

}  // namespace

std::string to_markdown(const Report& report) {
  std::string text = fmt::format("{}\n{} float rows; a device copy takes {:.3f} ms.\n\n",
                                 report.machine, report.rows, report.copy_ms);
  text += header(report.cases.front());
  for (const Case& row : report.cases) text += line(row);
  if (report.compilations.empty()) return text;

  text += "\nCold compile, from the string to a loaded module:";
  for (const auto& [workload, ms] : report.compilations) {
    text += fmt::format(" {} {:.0f} ms;", workload, ms);
  }
  return text + fmt::format(" the first in the process, which loads NVRTC, {:.0f} ms.\n",
                            report.first_compile_ms);
}

std::vector<std::string> failures(const Report& report) {
  std::vector<std::string> lines;
  for (const Case& row : report.cases) {
    const auto judge = [&](const Measurement& result) {
      if (result.error <= row.tolerance && result.repaired == 0) return;
      lines.push_back(fmt::format("{}, {}, shape {}: error {:.1e} (at most {:.0e}), {} repaired",
                                  result.route, row.workload, row.shape, result.error,
                                  row.tolerance, result.repaired));
    };
    judge(row.scanjit);
    std::ranges::for_each(row.peers, judge);
  }
  return lines;
}

}  // namespace scanjit::bench
