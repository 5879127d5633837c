// The Markdown tables, and the verdict.
#include "tests/benchmarks/report.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace scanjit::bench {
namespace {

constexpr const char* kHeader =
    "| Operator | Shape | Rows | Plan | scanjit, ms | Of the limit | Error | Scratch, KiB | Peers, "
    "ms |\n"
    "|---|---|--:|---|--:|--:|--:|--:|---|\n";

std::string line(const Case& row) {
  std::string peers;
  for (const Measurement& peer : row.peers) {
    peers += fmt::format("{}{} {:.4g}", peers.empty() ? "" : "; ", peer.route, peer.ms);
  }
  return fmt::format("| {} | {} | {} | {} | {:.4g} | {:.1f}% | {:.0e} | {} | {} |\n", row.workload,
                     row.shape, row.rows, row.plan, row.scanjit.ms,
                     100 * row.limit_ms / row.scanjit.ms, row.scanjit.error,
                     (row.scratch_bytes + 1023) / 1024, peers);
}

}  // namespace

std::string to_markdown(const Report& report) {
  std::string text = report.machine + '\n';
  std::string suite;
  for (const Case& row : report.cases) {
    if (row.suite != suite) text += fmt::format("\n## {}\n\n{}", row.suite, kHeader);
    suite = row.suite;
    text += line(row);
  }
  if (!report.figures.empty()) text += "\n## host\n\n| What | ms |\n|---|--:|\n";
  for (const auto& [name, ms] : report.figures) text += fmt::format("| {} | {:.4g} |\n", name, ms);
  return text;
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
