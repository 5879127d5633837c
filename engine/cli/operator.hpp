// The options that name an operator and adapt it, which every command with an operator takes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scanjit/config.hpp"

namespace scanjit::cli {

using Assignments = std::map<std::string, std::string>;

struct Start {
  decltype(Options::start) how{};
  std::string column{};
};

/// What is given here wins over what a config says.
struct OperatorOptions {
  std::optional<std::string> file{};  ///< Exactly one of these two is given.
  std::optional<std::string> text{};
  Assignments parameters{};
  Assignments bindings{};
  Assignments types{};
  std::optional<Start> start{};
  std::optional<Strategy> strategy{};
  bool exact = false;
  bool relaxed = false;
  std::optional<Nulls> nulls{};
  std::optional<ConfigEntry::Width> window{};
  std::optional<std::string> on{};
  std::optional<std::size_t> min_rows{};
};

/// These throw `BadUsage`.
Start parse_start(const std::string& text);
Strategy parse_strategy(const std::string& text);
Nulls parse_nulls(const std::string& text);
ConfigEntry::Width parse_window(const std::string& text);

/// Whether OPERATOR stands for every entry of a config.
bool is_whole_config(const OperatorOptions& options);

/// The entries that OPERATOR names. A source file or `-e` is one entry with no name.
std::vector<ConfigEntry> read_entries(const OperatorOptions& options);

struct Operator {
  ConfigEntry entry;
  Scan scan;
};

/// Analyses each entry. An expression's inputs take the types that their columns are `stored` in.
std::vector<Operator> load_operators(const Engine& engine, std::vector<ConfigEntry> entries,
                                     const OperatorOptions& options,
                                     const std::vector<Field>& stored = {});
/// For a command that takes just one.
Operator load_operator(const Engine& engine, const OperatorOptions& options);

/// With its diagnostics at their places in the config, if the operator is from one.
Analysis located_analysis(const Operator& op);
/// To standard error.
void print_warnings(const Operator& op);

/// Calls `work`. An `Error` from it also says which entry of a config it is about.
template <class Work>
auto within(const ConfigEntry& entry, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    diagnostics.front() = entry.locate(diagnostics.front());
    throw Error(error.kind(), diagnostics);
  }
}

}  // namespace scanjit::cli
