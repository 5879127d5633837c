// Counters are known by their steps, which may have parameters. The rest come from the timetable.
#include "analysis/facts/clock.hpp"

#include <cmath>

#include "analysis/facts/rewrite.hpp"
#include "analysis/facts/work.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::int64_t kLongestTable = 1024;

// Sums of these are exact in a double, and never wrap in 32 bits if they count by ones.
bool is_small_integer(Expr value) {
  if (!value->is_constant()) return false;
  const auto number = value->value.as<double>();
  return number == std::trunc(number) && std::abs(number) < 0x1p20 &&
         (number != 0 || !std::signbit(number));
}

// `origin` after `steps` steps, which is an I32 that is not negative.
Expr counted(Expr variable, Expr step, Expr origin, Expr steps) {
  const Type type = variable->type;
  if (type == Type::Bool) return {};
  if (step->op == Op::Add && step[0] == variable && is_uniform(step[1])) {
    const bool exact = is_integer(type) ||
                       (type == Type::F64 && is_small_integer(origin) && is_small_integer(step[1]));
    return exact ? origin + step[1] * cast(type, steps) : Expr();
  }
  if (step->op != Op::Select || step[0]->op != Op::Lt || !is_integer(type) || size_of(type) < 4 ||
      !is_small_integer(origin)) {
    return {};
  }
  const Expr next = variable + constant_like(variable, 1);
  const Expr free = origin + cast(type, steps);
  const auto at_most = [&](Expr limit) { return select(lt(limit, free), limit, free); };
  const Expr upper = step[0][1];
  const Expr lower = step[0][0];
  if (lower->type != type) return {};
  if (is_uniform(upper) && step == select(lt(variable, upper), next, variable))
    return select(lt(origin, upper), at_most(upper), origin);
  if (is_uniform(lower) && step == select(lt(lower, next), lower, next))
    return select(eq(steps, constant_like(steps, 0)), origin, at_most(lower));
  return {};
}

Expr repeating(const Series& series, Expr rows) {
  const auto number = [&](std::int64_t value) { return constant_like(rows, value); };
  const Expr tail = number(series.tail);
  const Expr place = select(lt(rows, tail), rows, tail + (rows - tail) % number(series.period()));
  const Type type = series.values[0].type;
  bool counts = true;
  for (std::int64_t at = 0; at < series.length(); ++at)
    counts &= series.values[at] == Value::of(at).to(type);
  if (counts) return cast(type, place);
  if (series.length() > kLongestTable) return {};
  Tuple table;
  for (const Value value : series.values) table.push_back(rows->graph->constant(value));
  return lookup(table, place);
}

}  // namespace

Expr value_after(const Operator& op, Timetable& timetable, int variable, Expr rows) {
  const Expr own = op.graph->variable(Role::State, variable, op.state[variable].type);
  const Expr origin = op.first ? (*op.first)[variable] : op.init[variable];
  if (!is_uniform(origin)) return {};
  if (op.step[variable] == own) return origin;
  const Expr steps = rows - constant_like(rows, op.first ? 1 : 0);
  if (const Expr count = counted(own, op.step[variable], origin, steps)) return count;
  const Series* series = timetable.of(own);
  return series != nullptr && series->gain == 0 ? repeating(*series, rows) : Expr();
}

}  // namespace scanjit::analysis
