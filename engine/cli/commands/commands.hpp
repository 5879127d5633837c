// The commands, and what each is told. Each has a file of its own.
#pragma once

#include <optional>
#include <string>

#include "engine/cli/execution.hpp"
#include "engine/cli/job.hpp"
#include "engine/cli/operator.hpp"

namespace scanjit::cli {

struct RunOptions {
  JobOptions job{};
  std::string output = "-";
};
void run(const RunOptions& options);

void check(const JobOptions& options);

struct ExplainOptions {
  OperatorOptions op{};
  bool json = false;
  bool maps = false;
  bool gradient = false;
};
void explain(const ExplainOptions& options);

struct CompileOptions {
  JobOptions job{};  ///< Of the run to come.
  std::optional<std::string> architecture{};
  std::string show{};  ///< `source`, `ptx` or empty.
  bool stats = false;
};
void compile(const CompileOptions& options);

struct ExportOptions {
  OperatorOptions op{};
  std::string name = "exported";
};
void export_header(const ExportOptions& options);

void list_devices();

void describe_cache();
void clear_cache();

}  // namespace scanjit::cli
