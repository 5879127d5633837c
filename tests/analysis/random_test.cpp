// Random operators, built as IR from the shapes of every family and then mixed into near misses.
// Whatever plan one gets has to give the loop's states, or else fail a seam.
#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <string>

#include "analysis/ir/build.hpp"
#include "analysis/ir/print.hpp"
#include "analysis/plan/describe.hpp"
#include "tests/analysis/support/laws.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace analysis;
using namespace ir;

// Each draw is a statement of its own, so that a seed means the same to every compiler.
// NOLINTBEGIN(misc-no-recursion)
class OperatorMaker {
 public:
  explicit OperatorMaker(Random& random) : random_(random) {}

  Operator make() {
    op_.graph = std::make_shared<Graph>();
    op_.source = std::make_shared<Source>();
    type_ = any(std::array{Type::I8, Type::U8, Type::I16, Type::I32, Type::I32, Type::U32,
                           Type::I64, Type::U64, Type::F32, Type::F64});
    op_.columns = {{"x", type_}, {"y", type_}, {"byte", Type::U8}, {"p", Type::Bool}};
    op_.parameters = {{"k", type_, Value::of(3 + below(40)).to(type_)}};
    const int variables = any(std::array{1, 1, 1, 2, 2, 3});
    for (int i = 0; i < variables; ++i) {
      op_.state.push_back({"s" + std::to_string(i), type_});
      op_.init.push_back(number(below(3)));
    }
    for (own_ = 0; own_ < variables; ++own_) {
      shape_ = below(kShapes);
      modulus_ = below(4) == 0 ? variable(Role::Parameter, 0)
                               : number(any(std::array{2, 3, 7, 16, 32, 97}));
      op_.step.push_back(update(1 + below(3)));
    }
    return op_;
  }

 private:
  static constexpr int kShapes = 6;

  int below(int end) { return static_cast<int>(random_() % end); }
  template <class Options>
  typename Options::value_type any(const Options& options) {
    return options[random_() % options.size()];
  }
  [[nodiscard]] Expr number(double value) const { return op_.graph->constant(type_, value); }
  [[nodiscard]] Expr variable(Role role, int index) const {
    return op_.graph->variable(role, index, role == Role::Column ? op_.columns[index].type : type_);
  }

  Expr coefficient() {
    return any(std::array{variable(Role::Column, 0), variable(Role::Column, 1),
                          cast(type_, variable(Role::Column, 2)), variable(Role::Parameter, 0),
                          number(1), number(1 + below(5))});
  }
  Expr condition() {
    return any(std::array{variable(Role::Column, 3), lt(variable(Role::Column, 0), number(2)),
                          eq(cast(type_, variable(Role::Column, 2)), number(below(4)))});
  }

  // Mostly in one shape, which is some family's. A stray one makes a near miss.
  Expr update(int depth) {
    if (depth == 0) {
      return variable(Role::State,
                      below(4) == 0 ? below(static_cast<int>(op_.state.size())) : own_);
    }
    const Expr a = update(depth - 1);
    const Expr b = update(below(depth));
    const Expr c = coefficient();
    const Expr test = condition();
    if (below(6) == 0) return select(test, a, below(2) == 0 ? b : c);
    const int shape = below(10) == 0 ? below(kShapes) : shape_;
    if (is_float(type_)) return real(shape, a, b, c);
    switch (shape) {
      case 0: return any(std::array{a + c, a * c, a - b, a + b - b, ~a, a << number(2)});
      case 1: return order(a, b, c);
      case 2: return bits(a, b, c);
      case 3: return residue(a, b, c);
      case 4: return machine(a, b, test);
      default:
        return any(std::array{select(eq(a, c), a, c), select(lt(b, c), a + c, c + a), a / c,
                              indexed(a, b, c)});
    }
  }

  // As the front end lowers a store to one element.
  Expr indexed(Expr a, Expr b, Expr c) {
    const Expr index = variable(Role::Column, 1);
    const Expr place = number(below(3));
    return select(any(std::array{eq(index, place), le(index, place), le(place, index)}),
                  lookup({a, b, variable(Role::State, 0)}, index) + c, a);
  }

  Expr order(Expr a, Expr b, Expr c) {
    return any(std::array{select(lt(a, c), c, a), select(lt(a, c), a, c), select(le(a, b), b, a),
                          select(lt(a + c, number(0)), number(0), a + c)});
  }

  Expr bits(Expr a, Expr b, Expr c) {
    const Expr mask = op_.graph->constant(type_, random_());
    const Expr by = number(1 + below(7));
    const Expr low = a & number(1);
    const Tuple table = {number(0), mask, ~mask, below(4) == 0 ? number(9) : ~number(0)};
    const Type narrow = any(std::array{Type::I8, Type::U8, Type::Bool});
    return any(std::array{
        a ^ c, a ^ b >> by, a ^ b << by, a & mask, a & c, a | b, a << by | (c & number(1)),
        select(cast(Type::Bool, low), b ^ mask, b), b ^ (-low & mask), b ^ low * mask,
        select(lt(a, number(0)), b ^ mask, b), select(le(mask, a), b ^ by, b), a + (b & mask),
        b ^ lookup(table, a & number(3)), b ^ lookup(table, a), b ^ a % number(4), a / number(2),
        b ^ cast(type_, cast(narrow, a)), b ^ (call(Op::Popcount, a & mask) & number(1))});
  }

  Expr residue(Expr a, Expr b, Expr c) {
    const Expr m = modulus_;
    const Expr next = a + number(1);
    return any(std::array{(a + c) % m, a * c % m, (a + b) % m, (a + m - c) % m,
                          (a + c) & (m - number(1)), select(lt(a + c, m), a + c, a + c - m),
                          select(eq(next, m), number(0), next),
                          select(lt(a + c, m), a + c, number(0))});
  }

  Expr machine(Expr a, Expr b, Expr test) {
    const Expr from = number(below(4));
    const Expr to = number(below(5) - 1);
    return any(std::array{select(eq(a, from) & test, to, b), select(lt(from, a), to, b + number(1)),
                          lookup({to, from, number(2)}, a), cast(type_, eq(a, from) ^ test)});
  }

  // On positive rows these keep the state positive, so no step amplifies its rounding.
  Expr real(int shape, Expr a, Expr b, Expr c) {
    if (shape == 0) return any(std::array{(a + c) * number(0.25), (a + b) * number(0.125)});
    if (shape == 1) return any(std::array{call(Op::Fmin, a, c), select(lt(a, c), c, a)});
    const Expr gain = a / (a + c);
    return any(std::array{c / (a + c), gain * c + number(1), (a + number(1)) / (b + c),
                          number(1) + gain * gain * c + c / (a + c) * (gain * c)});
  }

  Random& random_;
  Operator op_;
  Type type_ = Type::I32;
  int own_ = 0;
  int shape_ = 0;
  Expr modulus_;
};
// NOLINTEND(misc-no-recursion)

std::string text_of(const Operator& op) {
  const Printed printed = print(op.step, Dialect::Readable, [&](Variable variable) {
    return variable.role == Role::State    ? op.state[variable.index].name
           : variable.role == Role::Column ? op.columns[variable.index].name
                                           : "k";
  });
  std::string text(spelling(op.state.front().type));
  for (const std::string& line : printed.statements) text += "\n" + line;
  for (const std::string& line : printed.results) text += "\n" + line;
  return text;
}

TEST_CASE("the plan of a random operator follows its loop") {
  std::map<std::string, int> found;
  for (int seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Operator op = OperatorMaker(random).make();
    CAPTURE(seed, text_of(op));
    Plan plan = make_plan(op);
    const bool real = is_float(op.state.front().type);

    const Rows ordinary = make_rows(op, 100, [&](std::size_t, std::size_t column) {
      return column == 3 ? static_cast<int>(random() % 2) : uniform(random, real ? 1 : 0, 5);
    });
    const Rows awkward = awkward_rows(op, 100, random);
    REQUIRE(std::ranges::equal(run_loop(plan.op, awkward), run_loop(op, awkward), same));
    if (plan.obstacle() != nullptr) {
      ++found["none"];
      continue;
    }
    if (check_against_loop(plan, ordinary) == 0) {
      for (const Stage& stage : plan.stages) ++found[describe(plan, stage).family];
    }
    if (real) continue;
    check_against_loop(plan, awkward);
    // A run may bring any initial state.
    for (Expr& value : plan.op.init) value = op.graph->constant(value->type, random());
    check_against_loop(plan, awkward);
  }
  for (const char* family : {"none", "delay", "affine", "extremum", "finite", "moebius"}) {
    CAPTURE(family);
    CHECK(found[family] >= 5);
  }
}

}  // namespace
}  // namespace scanjit::test
