// A test can only refute a claim. What keeps the answers right on other data is the seam check.
#include "analysis/families/declared.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/ir/interpreter.hpp"
#include "analysis/ir/traverse.hpp"

namespace scanjit::analysis {
namespace {

using namespace ir;

constexpr std::size_t kMaxTrials = 240;
constexpr std::size_t kMaxTestedNodes = 200'000;  // Over all trials, which bounds their time.

// Rows that act on a state, once through `step` and once through one composed map.
struct Trial {
  Values state{};
  std::vector<Values> rows{};
  bool leans_right = false;  ///< Whether the later maps are composed first.
};

double number(Value value) { return value.as<double>(); }

bool is_finite(const Values& values) {
  return std::ranges::all_of(values, [](Value value) { return std::isfinite(number(value)); });
}

template <class Fields>
std::string text_of(const Values& values, const Fields& fields, bool named) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string text =
        dispatch(values[i].type, [&]<class T>(T) { return fmt::to_string(+values[i].get<T>()); });
    parts.push_back(named || values.size() > 1 ? fields[i].name + " = " + text : text);
  }
  return named || values.size() > 1 ? fmt::format("{{{}}}", fmt::join(parts, ", ")) : parts.front();
}

class Tester {
 public:
  explicit Tester(const Operator& op)
      : op_(&op),
        claim_(&op.declared.value()),
        step_(op.step),
        encode_(claim_->encode),
        compose_(claim_->compose),
        decode_(claim_->decode) {
    for (const Parameter& parameter : op.parameters) {
      const Value typical = Value::of(is_float(parameter.type) ? 0.5 : 3.0).to(parameter.type);
      parameters_.push_back(parameter.default_value.value_or(typical));
    }
    for (const Tuple* function : {&op.step, &claim_->encode, &claim_->compose, &claim_->decode}) {
      for (const Expr node : post_order(*function)) {
        ++nodes_;
        if (node->type == Type::F32) tolerance_ = 0x1p-12;
      }
    }
  }

  void run() {
    const Interpreter head(state_at_head(*op_));
    const std::size_t trials = std::clamp<std::size_t>(kMaxTestedNodes / nodes_, 4, kMaxTrials);
    for (std::size_t i = 0; i < trials; ++i) {
      const bool whole = i % 8 < 4;
      Trial trial{.leans_right = i % 4 == 3};
      if (claim_->is_step) {
        trial = {sample(op_->state, whole), {sample(op_->state, whole), sample(op_->state, whole)}};
      } else {
        // The maps need only be right for states that the loop reaches.
        trial.state =
            head({{Role::Column, sample(op_->columns, whole)}, {Role::Parameter, parameters_}});
        for (auto more = random_() % 3; more > 0; --more) {
          trial.state = stepped({trial.state, {sample(op_->columns, whole)}});
        }
        trial.rows.resize(std::min<std::size_t>(i % 4 + 1, 3));
        for (Values& row : trial.rows) row = sample(op_->columns, whole);
      }
      if (refutes(trial)) refuse(trial);
    }
  }

 private:
  // Small whole numbers find ties and zeros. A struct that merges with another is given positive
  // fields, since its counts and weights would mean nothing otherwise.
  Values sample(const std::vector<Field>& fields, bool whole) {
    const bool positive = claim_->is_step && fields.size() > 1;
    Values values;
    for (const Field& field : fields) {
      const bool has_sign = !positive && (is_float(field.type) || is_signed_integer(field.type));
      const bool hundredths = !whole && is_float(field.type);
      const int most = field.type == Type::Bool ? 1 : whole ? 3 : hundredths ? 400 : 20;
      const int least = has_sign ? -most : positive && field.type != Type::Bool ? 1 : 0;
      const int drawn = least + static_cast<int>(random_() % (most - least + 1));
      values.push_back(Value::of(hundredths ? drawn / 100.0 : drawn).to(field.type));
    }
    return values;
  }

  [[nodiscard]] Values stepped(const Trial& trial) const {
    Values state = trial.state;
    for (const Values& row : trial.rows) {
      state = step_({{Role::State, state}, {Role::Column, row}, {Role::Parameter, parameters_}});
    }
    return state;
  }

  [[nodiscard]] Values decoded(const Trial& trial) const {
    std::vector<Values> maps;
    for (const Values& row : trial.rows) {
      maps.push_back(encode_({{Role::Column, row}, {Role::Parameter, parameters_}}));
    }
    while (maps.size() > 1) {
      const auto first = trial.leans_right ? maps.end() - 2 : maps.begin();
      *first =
          compose_({{Role::Map, first[0]}, {Role::Then, first[1]}, {Role::Parameter, parameters_}});
      maps.erase(first + 1);
    }
    return decode_(
        {{Role::Map, maps.front()}, {Role::State, trial.state}, {Role::Parameter, parameters_}});
  }

  // Every float moved by a small part of the tolerance, and not all in proportion.
  [[nodiscard]] Trial nudged(Trial trial) const {
    int count = 0;
    const auto nudge = [&](Values& values) {
      for (Value& value : values) {
        const double factor = 1 + tolerance_ / 256 * (1 + count++ % 3);
        if (is_float(value.type)) value = Value::of(number(value) * factor).to(value.type);
      }
    };
    nudge(trial.state);
    std::ranges::for_each(trial.rows, nudge);
    return trial;
  }

  // Values outside the step's domain prove nothing, and nor do those near a pole or a threshold,
  // where the least change to them moves the results as far as they are apart.
  [[nodiscard]] bool refutes(const Trial& trial) const {
    const Values loop = stepped(trial);
    const Values map = decoded(trial);
    if (loop == map || !is_finite(trial.state) || !is_finite(loop) || !is_finite(map)) return false;

    double scale = 1;
    for (const Value value : loop) {
      if (is_float(value.type)) scale = std::max(scale, std::abs(number(value)));
    }
    const Values near_loop = stepped(nudged(trial));
    const Values near_map = decoded(nudged(trial));
    for (std::size_t i = 0; i < loop.size(); ++i) {
      const auto distance = [&](const Values& a, const Values& b) {
        return std::abs(number(a[i]) - number(b[i]));
      };
      const double noise = distance(loop, near_loop) + distance(map, near_map);
      if (is_float(loop[i].type) ? distance(loop, map) > tolerance_ * scale + 4 * noise
                                 : loop[i] != map[i] && noise == 0) {
        return true;
      }
    }
    return false;
  }

  [[noreturn]] void refuse(const Trial& trial) const {
    const auto state = [&](const Values& values) { return text_of(values, op_->state, false); };
    std::string message;
    if (claim_->is_step) {
      message = fmt::format(
          "'step' is not associative: for a = {}, b = {} and c = {}, step(step(a, b), c) is {} but "
          "step(a, step(b, c)) is {}",
          state(trial.state), state(trial.rows[0]), state(trial.rows[1]), state(stepped(trial)),
          state(decoded(trial)));
    } else {
      std::vector<std::string> rows;
      for (const Values& row : trial.rows) rows.push_back(text_of(row, op_->columns, true));
      message = fmt::format(
          "'encode', 'compose' and 'decode' disagree with 'step': from the state {}, over the "
          "row{} {}, 'step' gives {} but 'decode' gives {}",
          state(trial.state), rows.size() > 1 ? "s" : "", fmt::join(rows, ", "),
          state(stepped(trial)), state(decoded(trial)));
    }
    if (!parameters_.empty()) {
      message += ", with the parameters " + text_of(parameters_, op_->parameters, true);
    }
    throw Refusal({{.code = "counterexample",
                    .message = message + "; remove the claim, and analysis will look for a monoid",
                    .location = op_->source->locate(claim_->span)}});
  }

  const Operator* op_;
  const Declared* claim_;
  Interpreter step_;
  Interpreter encode_;
  Interpreter compose_;
  Interpreter decode_;
  Values parameters_;
  std::size_t nodes_ = 0;
  double tolerance_ = 0x1p-30;
  std::minstd_rand random_;
};

}  // namespace

Monoid declared_monoid(const Component& whole) {
  const Operator& op = whole.op();
  Tester(op).run();
  const Declared& claim = op.declared.value();
  const bool rounds = std::ranges::any_of(op.state, is_float, &Field::type);
  Monoid monoid{.family = "declared",
                .algebra = claim.is_step ? "the step itself, said to be associative"
                                         : "the operator's own maps",
                .fields = claim.fields,
                .encode = claim.encode,
                .extend = substitute(claim.compose, Role::Then, claim.encode),
                .compose = claim.compose,
                .decode = claim.decode,
                .fidelity = rounds ? Monoid::Fidelity::Rounded : Monoid::Fidelity::Checked,
                .domain = Monoid::Domain::Ordinary};
  monoid.tolerance.errors = Tolerance::Errors::Declared;
  return monoid;
}

}  // namespace scanjit::analysis
