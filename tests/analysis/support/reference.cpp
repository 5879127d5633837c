// The reference scan takes one stage at a time, so each finds the earlier ones at every row.
#include "tests/analysis/support/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "analysis/frontend/frontend.hpp"
#include "analysis/plan/closeness.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

class ReferenceScan {
 public:
  ReferenceScan(const Plan& plan, const Rows& rows, std::size_t chunk_rows, std::size_t tile_chunks)
      : plan_(plan),
        rows_(rows),
        chunk_rows_(chunk_rows),
        tile_chunks_(tile_chunks),
        parameters_(default_parameters(plan.op)),
        after_(rows.size(), run_loop(plan.op, {rows.front()}).front()),
        before_(rows.size() + 1, after_.front()) {}

  Scanned run() {
    for (const Stage& stage : plan_.stages) {
      const auto* monoid = std::get_if<Monoid>(&stage.method);
      if (monoid != nullptr) predict(stage, *monoid);
      replay(stage, monoid != nullptr);
    }
    return {after_, plan_.seam.agrees ? count_alarms() : 0};
  }

 private:
  // Row 0 is the segment's head, whose state is known. The chunks start after it.
  [[nodiscard]] std::size_t start(std::size_t chunk) const {
    return std::min(1 + chunk * chunk_rows_, rows_.size());
  }
  [[nodiscard]] std::size_t chunks() const {
    return (rows_.size() - 1 + chunk_rows_ - 1) / chunk_rows_;
  }

  [[nodiscard]] Values at_row(const Interpreter& function, std::size_t row,
                              const Values& carried = {}) const {
    return function({{Role::State, before_[row]},
                     {Role::Column, rows_[row]},
                     {Role::Parameter, parameters_},
                     {Role::Map, carried},
                     {Role::Magnitude, carried}});
  }

  static void store(const Stage& stage, const Values& values, Values& state) {
    for (std::size_t i = 0; i < values.size(); ++i) state[stage.variables[i]] = values[i];
  }

  void predict(const Stage& stage, const Monoid& monoid) {
    const Interpreter encode(monoid.encode);
    const Interpreter extend(monoid.extend);
    const Interpreter compose(monoid.compose);
    const Interpreter decode(decode_at_rest(plan_.op, stage));
    for (std::size_t tile = 0; tile < chunks(); tile += tile_chunks_) {
      Rows maps;
      for (std::size_t chunk = tile; chunk < std::min(tile + tile_chunks_, chunks()); ++chunk) {
        Values& map = maps.emplace_back(at_row(encode, start(chunk)));
        for (std::size_t row = start(chunk) + 1; row < start(chunk + 1); ++row) {
          map = at_row(extend, row, map);
        }
      }
      for (std::size_t gap = 1; gap < maps.size(); gap *= 2) {
        for (std::size_t i = maps.size() - 1; i >= gap; --i) {
          maps[i] = compose(
              {{Role::Map, maps[i - gap]}, {Role::Then, maps[i]}, {Role::Parameter, parameters_}});
        }
      }
      for (std::size_t i = 0; i < maps.size(); ++i) {
        store(stage,
              decode({{Role::Map, maps[i]},
                      {Role::State, before_[start(tile)]},
                      {Role::Parameter, parameters_}}),
              before_[start(tile + i + 1)]);
      }
    }
  }

  void replay(const Stage& stage, bool predicted) {
    Tuple values;
    for (const int variable : stage.variables) values.push_back(plan_.op.step[variable]);
    const Interpreter step(values);
    for (std::size_t row = 1; row < rows_.size(); ++row) {
      const Values next = at_row(step, row);
      store(stage, next, after_[row]);
      const bool seam = row % chunk_rows_ == 0 || row + 1 == rows_.size();
      if (!seam || !predicted) store(stage, next, before_[row + 1]);
    }
  }

  [[nodiscard]] int count_alarms() const {
    const Interpreter track(plan_.seam.track);
    const Interpreter agrees(Tuple{plan_.seam.agrees});
    int alarms = 0;
    for (std::size_t chunk = 0; chunk < chunks(); ++chunk) {
      Values magnitudes;
      for (const Type type : plan_.seam.magnitudes) magnitudes.push_back({type, 0});
      const std::size_t end = start(chunk + 1);
      for (std::size_t row = start(chunk); row < end; ++row) {
        magnitudes = at_row(track, row, magnitudes);
      }
      const Values verdict = agrees({{Role::State, after_[end - 1]},
                                     {Role::Predicted, before_[end]},
                                     {Role::Magnitude, magnitudes},
                                     {Role::Parameter, parameters_}});
      alarms += verdict.front().get<bool>() ? 0 : 1;
    }
    return alarms;
  }

  const Plan& plan_;
  const Rows& rows_;
  std::size_t chunk_rows_;
  std::size_t tile_chunks_;
  Values parameters_;
  Rows after_;   // As replayed.
  Rows before_;  // As predicted, at the start of a chunk.
};

}  // namespace

Plan plan_of(std::string_view source) { return make_plan(lower(source)); }

Values default_parameters(const Operator& op) {
  Values values;
  for (const Parameter& parameter : op.parameters)
    values.push_back(parameter.default_value.value());
  return values;
}

double uniform(Random& random, double low, double high) {
  return low + (high - low) * static_cast<double>(random() >> 11) * 0x1p-53;
}

Value awkward_value(Random& random, Type type) {
  if (type == Type::Bool) return Value::of(random() % 4 == 0);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr std::array kAwkward = {0.0, -0.0, 0.0,       -0.0,       1.0, -1.0,
                                   2.0, 3.0,  kInfinity, -kInfinity, kNan};
  if (random() % 4 != 0) return Value::of(kAwkward[random() % kAwkward.size()]).to(type);
  return is_float(type) ? Value::of(uniform(random, -4, 4)).to(type) : Value::of(random()).to(type);
}

Rows make_rows(const Operator& op, std::size_t count,
               const std::function<double(std::size_t, std::size_t)>& cell) {
  Rows rows(count);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < op.columns.size(); ++column) {
      rows[row].push_back(Value::of(cell(row, column)).to(op.columns[column].type));
    }
  }
  return rows;
}

Rows awkward_rows(const Operator& op, std::size_t count, Random& random) {
  Rows rows(count);
  for (Values& row : rows) {
    for (const Field& column : op.columns) row.push_back(awkward_value(random, column.type));
  }
  return rows;
}

bool same(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](Value x, Value y) {
    return x == y || (std::isnan(x.as<double>()) && std::isnan(y.as<double>()));
  });
}

std::string show(const Values& values) {
  std::string text;
  for (const Value value : values) {
    dispatch(value.type, [&]<class T>(T) { text += fmt::format("{} ", value.get<T>()); });
  }
  return text;
}

Rows run_loop(const Operator& op, const Rows& rows) {
  const Values parameters = default_parameters(op);
  const Interpreter step(op.step);
  Rows states = {Interpreter(state_at_head(op))(
      {{Role::Column, rows.front()}, {Role::Parameter, parameters}})};
  for (std::size_t row = 1; row < rows.size(); ++row) {
    states.push_back(step(
        {{Role::State, states.back()}, {Role::Column, rows[row]}, {Role::Parameter, parameters}}));
  }
  return states;
}

Scanned run_scan(const Plan& plan, const Rows& rows, std::size_t chunk_rows,
                 std::size_t tile_chunks) {
  return ReferenceScan(plan, rows, chunk_rows, tile_chunks).run();
}

}  // namespace scanjit::test
