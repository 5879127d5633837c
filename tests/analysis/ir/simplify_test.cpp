// Every rule of the simplifier keeps every bit: random expressions are evaluated as they were
// asked for, one operation at a time, and as the graph rewrote them.
#include <array>
#include <vector>

#include "analysis/ir/build.hpp"
#include "tests/analysis/support/reference.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using namespace ir;

constexpr std::size_t kTrials = 12;
constexpr int kTypes = static_cast<int>(Type::F64) + 1;

// An expression, and the value that it should have in each trial.
struct Term {
  Expr expr;
  Values expected;
};

// Few leaves and few types, so that the coincidences that the rules look for do happen.
class Generator {
 public:
  explicit Generator(Random& random) : random_(random), inputs_(kTrials) {
    for (Type& type : types_) type = static_cast<Type>(random() % kTypes);
    types_.front() = Type::Bool;
    for (const Type type : types_) {
      for (int copy = 0; copy < 2; ++copy) add_variable(type);
      for (const Value value :
           {Value::of(static_cast<int>(random() % 3) - 1).to(type), awkward_value(random, type)}) {
        terms_.push_back({graph_.constant(value), Values(kTrials, value)});
      }
    }
  }

  [[nodiscard]] const Rows& inputs() const { return inputs_; }

  Term next() {
    const Type type = any(types_);
    switch (random_() % 6) {
      case 0:
      case 1: return make(Op::Cast, type, {term(any(types_))});
      case 2: return make(Op::Select, type, {term(Type::Bool), term(type), term(type)});
      case 3:
        return make(any(std::array{Op::Eq, Op::Lt, Op::Le}), Type::Bool, {term(type), term(type)});
      default: break;
    }
    const Op op =
        type == Type::Bool ? any(std::array{Op::Not, Op::And, Op::Or, Op::Xor})
        : is_float(type)
            ? any(std::array{Op::Neg, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Fmin, Op::Fmax})
            : any(std::array{Op::Neg, Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Rem, Op::Not, Op::And,
                             Op::Or, Op::Xor, Op::Shl, Op::Shr});
    if (op == Op::Neg || op == Op::Not) return make(op, type, {term(type)});
    return make(op, type, {term(type), term(type)});
  }

 private:
  template <class Options>
  typename Options::value_type any(const Options& options) {
    return options[random_() % options.size()];
  }

  void add_variable(Type type) {
    const int index = static_cast<int>(inputs_.front().size());
    Term& added = terms_.emplace_back(Term{graph_.variable(Role::Column, index, type), {}});
    for (Values& trial : inputs_) {
      added.expected.push_back(trial.emplace_back(awkward_value(random_, type)));
    }
  }

  Term term(Type type) {
    for (;;) {
      if (Term candidate = any(terms_); candidate.expr->type == type) return candidate;
    }
  }

  Term make(Op op, Type type, const std::vector<Term>& operands) {
    Tuple exprs;
    for (const Term& operand : operands) exprs.push_back(operand.expr);
    Term made{graph_.make(op, type, exprs), {}};
    for (std::size_t trial = 0; trial < kTrials; ++trial) {
      Values values;
      for (const Term& operand : operands) values.push_back(operand.expected[trial]);
      made.expected.push_back(apply(op, type, values));
    }
    return terms_.emplace_back(made);
  }

  Random& random_;
  Graph graph_;
  std::array<Type, 3> types_{};
  Rows inputs_;
  std::vector<Term> terms_;
};

TEST_CASE("simplification keeps the value of random expressions") {
  Random random(1);
  for (int graph = 0; graph < 1500; ++graph) {
    Generator generator(random);
    Tuple roots;
    Rows expected(kTrials);
    for (int i = 0; i < 60; ++i) {
      const Term term = generator.next();
      roots.push_back(term.expr);
      for (std::size_t t = 0; t < kTrials; ++t) expected[t].push_back(term.expected[t]);
    }
    const Interpreter evaluate(roots);
    CAPTURE(graph);
    for (std::size_t t = 0; t < kTrials; ++t) {
      REQUIRE(same(evaluate({{Role::Column, generator.inputs()[t]}}), expected[t]));
    }
  }
}

TEST_CASE("promotions are undone only where they changed nothing") {
  Graph graph;
  const auto column = [&](int index, Type type) {
    return graph.variable(Role::Column, index, type);
  };
  const auto promoted = [](Expr narrow) { return cast(Type::I32, narrow); };
  const Expr a = column(0, Type::U8);
  const Expr b = column(1, Type::U8);
  const Expr p = column(2, Type::Bool);
  const Expr q = column(3, Type::Bool);
  const Expr x = column(4, Type::F32);
  const Expr y = column(5, Type::F32);

  CHECK(lt(promoted(a), promoted(b)) == lt(a, b));
  CHECK(lt(promoted(a), graph.constant(Type::I32, 7)) == lt(a, graph.constant(Type::U8, 7)));
  CHECK(lt(promoted(a), graph.constant(Type::I32, 256))[0] == promoted(a));
  CHECK(cast(Type::U8, select(p, promoted(a), promoted(b))) == select(p, a, b));
  CHECK(cast(Type::Bool, promoted(p) ^ promoted(q)) == (p ^ q));
  CHECK(eq(promoted(p), promoted(q)) == ~(p ^ q));
  CHECK(cast(Type::F32, call(Op::Fmax, cast(Type::F64, x), cast(Type::F64, y))) ==
        call(Op::Fmax, x, y));
}

TEST_CASE("an array is read directly where the element is known") {
  Graph graph;
  const Expr x = graph.variable(Role::Column, 0, Type::I32);
  const Expr y = graph.variable(Role::Column, 1, Type::I32);
  CHECK(lookup({x, y}, graph.constant(Type::I32, -3)) == x);
  CHECK(lookup({x, y}, graph.constant(Type::I32, 9)) == y);
  CHECK(lookup({x, x}, y) == x);
}

}  // namespace
}  // namespace scanjit::test
