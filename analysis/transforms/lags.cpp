// A lagged column may reach back into another segment. A counter of rows says when it does, and the
// register's starting value takes its place.
#include "analysis/transforms/lags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "analysis/facts/clock.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/transforms/edit.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// A nearer value is cheaper to keep in a register than to load.
constexpr int kNearestLag = 9;
constexpr std::size_t kMaxLags = 8;
constexpr int kMaxNesting = 3;

// The variable that `variable` takes its value from, if it is part of a shift register.
Expr previous(const Operator& op, int variable) {
  return op.step[variable]->is(Role::State) ? op.step[variable] : Expr();
}

// The variables that a value passes through to reach `variable`, from that one back. Empty if they
// go round in a circle.
std::vector<int> register_of(const Operator& op, int variable) {
  std::vector<int> links{variable};
  while (const Expr link = previous(op, links.back())) {
    if (links.size() == op.state.size()) return {};
    links.push_back(link->variable.index);
  }
  return links;
}

// `first` may fill a register with a value from the row. One variable can hold that for them all.
using Held = std::unordered_map<Expr, Expr>;

Held hold_first_values(Operator& op) {
  constexpr std::size_t kMostHeld = 2;
  Held held;
  for (std::size_t variable = 0, count = op.state.size(); op.first && variable < count;
       ++variable) {
    const Expr value = (*op.first)[variable];
    if (!previous(op, static_cast<int>(variable)) || held.contains(value) ||
        held.size() == kMostHeld || variables_read(Tuple{value}, Role::Column).empty()) {
      continue;
    }
    held[value] =
        add_variable(op, op.state[variable].name + "_first", constant_like(value, 0), value);
  }
  return held;
}

// Writes values as they were on earlier rows. Each function gives null for one that it cannot.
// NOLINTBEGIN(misc-no-recursion): `nesting` bounds it.
class Recall {
 public:
  // `rows` counts those before the current one. Lags are added to `lags`.
  Recall(const Operator& op, Timetable& timetable, Expr rows, std::vector<Lag>& lags,
         Held held = {})
      : op_(op), timetable_(timetable), rows_(rows), lags_(lags), held_(std::move(held)) {}

  // For a segment that has had `back` rows.
  Expr value(Expr expression, int back, int nesting = kMaxNesting) {
    bool failed = false;
    const Tuple recalled = substitute(Tuple{expression}, [&](Expr node) {
      if (node->is(Role::Column)) return column(node, back);
      if (!node->is(Role::State) || failed) return Expr();
      const Expr state = nesting > 0 ? variable(node->variable.index, back, nesting - 1) : Expr();
      failed = !state;
      return state;
    });
    return failed ? Expr() : recalled.front();
  }

  // As it was before that row.
  Expr variable(int index, int back, int nesting = kMaxNesting) {
    const Expr rows = rows_ - constant_like(rows_, back);
    const auto has_had = [&](std::size_t count) { return le(constant_like(rows, count), rows); };
    if (const Expr clock = value_after(op_, timetable_, index, rows))
      return select(has_had(1), clock, op_.init[index]);

    const std::vector<int> links = register_of(op_, index);
    if (links.empty()) return {};
    const int entry = back + static_cast<int>(links.size());
    Expr late = value(op_.step[links.back()], entry, nesting);
    if (!late) return {};
    Tuple early{op_.init[index]};
    for (std::size_t i = 1; i < links.size(); ++i)
      early.push_back(op_.first ? (*op_.first)[links[i - 1]] : op_.init[links[i]]);
    for (Expr& each : early) each = held_.contains(each) ? held_.at(each) : each;
    if (!variables_read(early, Role::Column).empty()) return {};
    if (op_.first)
      late = select(has_had(links.size() + 1), late, value((*op_.first)[links.back()], entry));
    return select(has_had(links.size()), late, lookup(early, rows));
  }

 private:
  Expr column(Expr node, int back) {
    if (back == 0) return node;
    const Lag lag{node->variable.index, back};
    if (std::ranges::count(lags_, lag) == 0) lags_.push_back(lag);
    const auto index = std::ssize(op_.columns) + (std::ranges::find(lags_, lag) - lags_.begin());
    return op_.graph->variable(Role::Column, static_cast<int>(index), node->type);
  }

  const Operator& op_;
  Timetable& timetable_;
  Expr rows_;
  std::vector<Lag>& lags_;
  Held held_;
};
// NOLINTEND(misc-no-recursion)

// The variables that are read, other than to be shifted on, and are far along a sparse register.
std::vector<int> distant_taps(const Operator& op) {
  Tuple roots = shown_by(op);
  std::ranges::copy_if(op.step, std::back_inserter(roots),
                       [](Expr step) { return !step->is(Role::State); });
  const std::vector<int> read = variables_read(roots, Role::State);
  if (read.size() > kMaxScalars) return {};
  std::map<int, std::map<int, int>> by_entry;  // Each register's taps, by age.
  for (const int variable : read) {
    const std::vector<int> links = register_of(op, variable);
    if (!links.empty()) by_entry[links.back()][static_cast<int>(links.size())] = variable;
  }
  std::vector<int> distant;
  for (const auto& [entry, taps] : by_entry) {
    if (!is_sparse(taps.size(), taps.rbegin()->first)) continue;
    for (const auto& [age, variable] : taps) {
      if (age >= kNearestLag) distant.push_back(variable);
    }
  }
  return distant;
}

}  // namespace

bool follows_from_rows(const Operator& op, Timetable& timetable, Expr value) {
  std::vector<Lag> lags;
  const Expr rows = op.graph->variable(Role::Count, 0, Type::I32);
  return Recall(op, timetable, rows, lags).value(value, 1) && lags.size() <= kMaxLags;
}

bool read_lags(Operator& op) {
  const std::vector<int> taps = distant_taps(op);
  if (taps.empty()) return false;
  Operator edited = op;
  const Expr rows = row_counter(edited);
  Held held = hold_first_values(edited);
  const Operator counted = edited;
  Timetable timetable(counted);
  Recall recall(counted, timetable, rows, edited.lags, std::move(held));
  const std::vector<int> shown = variables_read(shown_by(op), Role::State);
  Tuple before(counted.state.size());
  for (const int tap : taps) before[tap] = recall.variable(tap, 0);
  edited.step = substitute(edited.step, Role::State, before);
  // Outputs have no row of their own to count back from, so what they show stays a variable.
  for (const int tap : taps) {
    if (before[tap] && std::ranges::binary_search(shown, tap))
      edited.step[tap] = recall.variable(previous(op, tap)->variable.index, 0);
  }
  if (std::ranges::count(edited.step, Expr()) > 0) return false;
  prune_state(edited);

  std::vector<Lag> lags;
  Tuple columns(op.columns.size() + edited.lags.size());
  for (const int index : variables_read(edited.step, Role::Column)) {
    if (index < std::ssize(op.columns)) continue;
    const Lag lag = lags.emplace_back(edited.lags[index - op.columns.size()]);
    const auto& [name, type] = op.columns[lag.column];
    columns[index] =
        op.graph->variable(Role::Column, static_cast<int>(edited.columns.size()), type);
    edited.columns.push_back({fmt::format("{}_back_{}", name, lag.rows), type});
  }
  if (lags.empty() || lags.size() > kMaxLags) return false;
  edited.step = substitute(edited.step, Role::Column, columns);
  edited.lags = std::move(lags);
  op = std::move(edited);
  return true;
}

}  // namespace scanjit::analysis
