// The timetable says where each row stores and reads, so the cursor's spelling does not matter.
#include "analysis/transforms/rings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_set>

#include "analysis/facts/stores.hpp"
#include "analysis/facts/timetable.hpp"
#include "analysis/ir/build.hpp"
#include "analysis/ir/traverse.hpp"
#include "analysis/transforms/edit.hpp"
#include "analysis/transforms/lags.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

// Shifting so many costs no more than to choose among them, or to reach them in memory.
constexpr int kShortRegister = 16;
// Up to this many, it is still worth saving a map for each.
constexpr int kLongestDelay = 64;
constexpr std::size_t kMaxFixedSlots = 2;

// A read of the value that was stored `age` rows before the state that it sees.
struct Read {
  Expr node{};
  int age = 0;
  // While a ring fills, a read may be of one slot that has no such value, which nothing then uses.
  std::int64_t early_rows = 0;
  std::size_t early_slot = 0;
};

class Ring {
 public:
  Ring(const Operator& op, const StateArray& array)
      : op_(op),
        array_(array),
        size_(std::ssize(array.variables)),
        old_(array.in_role(op, Role::State)) {
    Tuple stepped;
    for (const int variable : array.variables) stepped.push_back(op.step[variable]);
    new_ = op.graph->make(Op::Array, old_->type, stepped);
    value_ = substitute(Tuple{array.stores[0].value}, Role::After, op.step).front();
  }

  // Whether rows store to each slot in turn, and all reads but a few have an age.
  bool understand(Timetable& timetable) {
    const Series* cursor = timetable.of(array_.stores[0].index);
    return cursor != nullptr && find_order(*cursor) && find_reads(timetable);
  }

  [[nodiscard]] bool is_worth_unrolling(Timetable& timetable, bool lags) const {
    std::set<int> ages;
    for (const Read& read : reads_) ages.insert(read.age);
    if (oldest() <= kShortRegister || !is_sparse(ages.size(), oldest())) return true;
    return (lags || oldest() <= kLongestDelay) && follows_from_rows(op_, timetable, value_);
  }

  // Adds the shift register to `edited`, and what replaces each read to `replacements`.
  void unroll(Operator& edited, std::unordered_map<Expr, Expr>& replacements) const {
    const std::string& first_name = op_.state[array_.variables[0]].name;
    const std::string name = first_name.substr(0, first_name.rfind('_'));
    Tuple by_age{value_};
    for (int age = 1; age <= oldest(); ++age) {
      const auto stored_by = [&](std::int64_t row) { return array_.variables[slot_of(row)]; };
      by_age.push_back(add_variable(edited, fmt::format("{}_back_{}", name, age),
                                    op_.init[stored_by(-age)],
                                    op_.first ? (*op_.first)[stored_by(1 - age)] : Expr()));
      edited.step.back() = by_age[age - 1];
    }
    for (const auto& [node, age, early_rows, early_slot] : reads_) {
      Expr value = by_age[node[0] == new_ ? age - 1 : age];
      if (early_rows > 0) {
        const Expr rows = row_counter(edited);
        value = select(lt(rows, constant_like(rows, early_rows)), node[0][early_slot], value);
      }
      replacements[node] = value;
    }
  }

 private:
  [[nodiscard]] std::int64_t wrapped(std::int64_t row) const {
    return (row % size_ + size_) % size_;
  }
  // As if the segment had always been running.
  [[nodiscard]] std::size_t slot_of(std::int64_t row) const { return slots_[wrapped(row)]; }
  [[nodiscard]] int oldest() const { return std::ranges::max(reads_, {}, &Read::age).age; }
  // The rows after which a series and the ring have been through all their combinations.
  [[nodiscard]] std::int64_t horizon(const Series& series) const {
    const std::int64_t period = std::lcm(series.period(), size_);
    return series.gain == 0 && period <= 4 * std::int64_t{kMaxElements} ? series.tail + 1 + period
                                                                        : 0;
  }

  bool find_order(const Series& cursor) {
    const std::int64_t begin = op_.first ? 1 : 0;
    slots_.resize(size_);
    phases_.assign(size_, -1);
    for (std::int64_t row = begin; row < begin + size_; ++row) {
      slots_[wrapped(row)] = clamp_index(cursor.at(row), size_);
      phases_[slot_of(row)] = wrapped(row);
    }
    for (std::int64_t row = begin; row < horizon(cursor); ++row) {
      if (clamp_index(cursor.at(row), size_) != slot_of(row)) return false;
    }
    return horizon(cursor) > 0 && std::ranges::count(phases_, -1) == 0;
  }

  bool find_reads(Timetable& timetable) {
    Tuple roots = shown_by(op_);
    roots.push_back(value_);
    for (int variable = 0; variable < std::ssize(op_.step); ++variable) {
      if (!std::ranges::binary_search(array_.variables, variable))
        roots.push_back(op_.step[variable]);
    }
    std::unordered_set<Expr> slots(old_->operands.begin(), old_->operands.end());
    slots.insert(new_->operands.begin(), new_->operands.end());
    std::unordered_set<Expr> fixed;
    const Tuple nodes = post_order(roots, [&](Expr node) {
      if (slots.contains(node)) fixed.insert(node);
      return node == old_ || node == new_ || slots.contains(node);
    });
    for (const Expr node : nodes) {
      if (node->op != Op::Index || (node[0] != old_ && node[0] != new_)) continue;
      const Series* index = timetable.of(node[1]);
      if (index == nullptr || !add_read(node, *index)) return false;
    }
    return !reads_.empty() && fixed.size() <= kMaxFixedSlots;
  }

  bool add_read(Expr node, const Series& index) {
    const auto slot = [&](std::int64_t row) { return clamp_index(index.at(row), size_); };
    const auto age = [&](std::int64_t row) {
      return static_cast<int>(1 + wrapped(row - (node[0] == new_ ? 0 : 1) - phases_[slot(row)]));
    };
    std::int64_t regular = horizon(index);
    if (regular == 0) return false;
    const int usual = age(regular);
    while (regular > 0 && age(regular - 1) == usual) --regular;
    for (std::int64_t row = 0; row < regular; ++row) {
      if (row > index.tail || slot(row) != slot(0)) return false;
    }
    reads_.push_back({node, usual, regular, slot(0)});
    return true;
  }

  const Operator& op_;
  const StateArray& array_;
  std::int64_t size_;
  Expr old_;  // The Arrays of its elements before a row and after it.
  Expr new_;
  Expr value_;
  std::vector<std::size_t> slots_;    // For each row's number modulo the size,
  std::vector<std::int64_t> phases_;  // and the other way round.
  std::vector<Read> reads_;
};

}  // namespace

bool unroll_rings(Operator& op, bool lags) {
  const Operator written = op;
  Timetable timetable(written);
  std::unordered_map<Expr, Expr> replacements;
  for (const StateArray& array : step_in_place(written, written.step).arrays) {
    if (array.stores.size() != 1 || array.fills) continue;
    Ring ring(written, array);
    if (ring.understand(timetable) && ring.is_worth_unrolling(timetable, lags))
      ring.unroll(op, replacements);
  }
  // A value that one ring stores may be read from another.
  while (!replacements.empty() && substitute_in(op, [&](Expr node) {
    const auto found = replacements.find(node);
    return found == replacements.end() ? Expr() : found->second;
  })) {
  }
  return !replacements.empty();
}

}  // namespace scanjit::analysis
