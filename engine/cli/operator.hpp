// The options that name an operator and adapt it, which every command with an operator takes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scanjit/engine.hpp"

namespace scanjit::cli {

using Assignments = std::map<std::string, std::string>;
using Start = decltype(Options::start);

struct OperatorOptions {
  std::optional<std::string> file{};  ///< Exactly one of these two is given.
  std::optional<std::string> text{};
  Assignments parameters{};
  Assignments bindings{};
  Start start{};
  Strategy strategy = Strategy::Auto;
};

/// These two throw `BadUsage`.
Start parse_start(const std::string& text);
Strategy parse_strategy(const std::string& text);

/// An input of the operator, and the column of the data that feeds it.
struct Binding {
  Field input;
  std::string column;
};

struct Operator {
  Scan scan;
  std::vector<Setting> parameters;  ///< Those that were set, each in its own type.
  std::vector<Binding> bindings;    ///< One for every input.
};

/// Reads and analyses the operator, and holds the options to what it declares.
Operator load_operator(const Engine& engine, const OperatorOptions& options);

/// To standard error.
void print_warnings(const Analysis& analysis);

}  // namespace scanjit::cli
