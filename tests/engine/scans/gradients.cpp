// Backward passes, against finite differences of the loop in `long double`. Each gradient is tried
// along a random direction, which no wrong element is likely to be square to.
#include <numeric>

#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

using Exact = long double;
using Numbers = std::vector<double>;

/// The product computes in `Type`, and the host in `Exact`. It has an input `x`, a parameter `k`,
/// and a state with `a` among its variables.
#define SCANJIT_SMOOTH_OPERATOR(Name, Type, ...)                                \
  struct Name {                                                                 \
    using Stored = Type;                                                        \
    using T = Exact;                                                            \
    static constexpr const char* kSource = "using T = " #Type ";" #__VA_ARGS__; \
    __VA_ARGS__                                                                 \
  }

// It has no monoid, a long memory, a delay, an integer, and starts that read the parameter.
SCANJIT_SMOOTH_OPERATOR(
    Tangle, double, T k = 0.25; struct S {
      T a, b, previous;
      int n;
    };
    S init() { return {k, k * k, 0, 0}; } S first(T x) {
      return {x * k, x * x, x, 1};
    } S step(S s, T x) {
      return {std::tanh(0.5 * s.a + k * x) + 0.01 * std::sin(s.b) * s.previous,
              0.999 * s.b + 0.01 * s.a, x, s.n + 1};
    } T emit(S s, T x) { return s.a * x + s.b / (1 + s.n % 3); });
SCANJIT_SMOOTH_OPERATOR(
    Gate, float, T k = 0.25; struct S { T a; }; S init() { return {k}; } S step(S s, T x) {
      return {s.a * (1 - x * x / 64) + k * x};
    } T emit(S s, T) { return s.a; });
// Its adjoint's maps are too large.
SCANJIT_SMOOTH_OPERATOR(
    Ring, double, T k = 0.25; struct S { T a, rest[7]; }; S init() { return {}; } S step(S s, T x) {
      S next{0.5 * s.rest[6] * std::cos(x) + k * x, {s.a}};
      for (int i = 1; i < 7; ++i) next.rest[i] = s.rest[i - 1] + 0.05 * s.a;
      return next;
    } T emit(S s, T) { return s.a + s.rest[3]; });

struct Case {
  Mode mode = Mode::Inclusive;
  Direction direction = Direction::Forward;
  bool stateful = false;  // With a parameter and a state for each segment, and not one for all.
  bool saves = false;
};

struct Point {
  std::vector<Exact> x, k, a;
};

// The outputs and the final `a`, each weighted.
template <class Op>
Exact loss(const Shape& shape, Case how, const Point& at, const Numbers& of_outputs,
           const Numbers& of_states) {
  Exact total = 0;
  for (std::size_t segment = 0; segment < shape.reads.size(); ++segment) {
    Op op;
    op.k = at.k[how.stateful ? segment : 0];
    auto state = op.init();
    if (how.stateful) state.a = at.a[segment];
    Exact shown = op.emit(state, 0);
    const std::size_t size = shape.reads[segment].size();
    for (std::size_t i = 0; i < size; ++i) {
      const std::size_t row = how.direction == Direction::Reverse ? size - 1 - i : i;
      const Exact x = at.x[shape.reads[segment][row]];
      const auto before = std::exchange(state, op.step(state, x));
      if constexpr (requires { op.first(x); }) {
        if (i == 0 && !how.stateful) state = op.first(x);
      }
      shown = op.emit(how.mode == Mode::Exclusive ? before : state, x);
      if (how.mode != Mode::Final) total += shown * of_outputs[shape.writes[segment][row]];
    }
    if (how.mode == Mode::Final) total += shown * of_outputs[segment];
    if (how.stateful) total += state.a * of_states[segment];
  }
  return total;
}

template <class T>
Array place(const auto& values) {
  return {std::vector<T>(values.begin(), values.end()), device()};
}

// They are exact in a `float` too.
template <class T>
std::vector<T> draw(std::size_t count, float low, float high) {
  const std::vector<float> values = uniform(count, low, high);
  return {values.begin(), values.end()};
}

// Each of `values` is moved in turn along one direction, and `loss` then called.
template <class T>
void require_gradient(const Array& gradient, std::vector<Exact>& values, const auto& loss) {
  constexpr Exact kStep = 1e-6;
  const std::vector<T> got = gradient.to_vector<T>();
  const std::vector<Exact> start = values;
  const Numbers direction = uniform(values.size(), -1.0, 1.0);
  const auto moved = [&](Exact distance) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = start[i] + distance * direction[i];
    return loss();
  };
  const Exact wanted = (moved(kStep) - moved(-kStep)) / (2 * kStep);
  values = start;
  const double size = std::sqrt(std::inner_product(got.begin(), got.end(), got.begin(), 1.0));
  const double slope = std::inner_product(got.begin(), got.end(), direction.begin(), 0.0);
  CHECK(std::abs(slope - double(wanted)) <= size * (sizeof(T) == 4 ? 1e-4 : 1e-7));
}

template <class Op>
Stats check(const Runners& scan, const Shape& shape, Case how) {
  using T = typename Op::Stored;
  const std::size_t segments = shape.reads.size();
  INFO(shape.name << ", " << shape.input_rows << " rows in " << segments << " segments, mode "
                  << int(how.mode) << ", direction " << int(how.direction));
  Point at{draw<Exact>(shape.input_rows, -1, 1), draw<Exact>(how.stateful ? segments : 1, 0.1, 0.5),
           draw<Exact>(how.stateful ? segments : 0, -2, 2)};
  const Numbers of_outputs =
      draw<double>(how.mode == Mode::Final ? segments : shape.output_rows, -1, 2);
  const Numbers of_states = draw<double>(segments, -3, 2);
  const auto poisoned = [](const auto& like) { return place<T>(Numbers(like.size(), NAN)); };
  const Array x = place<T>(at.x), k = place<T>(at.k), a = place<T>(at.a);
  // An array's padding is not written.
  const Array d_x = shape.segments.has_axis() ? place<T>(Numbers(at.x.size())) : poisoned(at.x);
  const Array d_k = poisoned(at.k), d_a = poisoned(at.a);
  const Array out = poisoned(of_outputs), d_out = place<T>(of_outputs);
  const Array d_final = place<T>(of_states);

  Request request{.inputs = {{"x", x}},
                  .outputs = {{"out", out}},
                  .segments = shape.segments,
                  .parameters = {{"k", T(at.k.empty() ? 0 : at.k[0])}},
                  .mode = how.mode,
                  .direction = how.direction};
  Gradients gradients{
      .outputs = {{"out", d_out}}, .inputs = {{"x", d_x}}, .parameters = {{"k", d_k}}};
  if (how.stateful) {
    request.parameters = {{"k", k}};
    request.initial_state = {{"a", a}};
    gradients.final_state = {{"a", d_final}};
    gradients.initial_state = {{"a", d_a}};
  }
  const Array snapshots(Type::UInt8, how.saves ? scan.snapshot_bytes(request) : 0, device());
  if (how.saves) {
    request.snapshots = snapshots;
    scan.run(request);
  }
  const Stats stats = scan.backward(request, gradients);
  const auto of_point = [&] { return loss<Op>(shape, how, at, of_outputs, of_states); };
  require_gradient<T>(d_x, at.x, of_point);
  require_gradient<T>(d_k, at.k, of_point);
  require_gradient<T>(d_a, at.a, of_point);
  return stats;
}

// On a GPU, ranges that overlap have room only for as many rows as the inputs do.
bool has_room(const Shape& shape, Mode mode) {
  std::size_t rows = 0;
  for (const Offsets& reads : shape.reads) rows += reads.size();
  return mode != Mode::Final || rows <= shape.input_rows || !device().is_cuda();
}

TEST_CASE("gradients are the loop's in every form of segments, mode and direction") {
  const Runners scan = make_runners(Tangle::kSource, {.strategy = Strategy::Serial});
  const Case how = GENERATE(Case{Mode::Exclusive}, Case{Mode::Final, Direction::Reverse, true});
  Random random(1);
  for (const std::size_t longest : {5, 3000}) {
    for (const Shape& shape : shapes(4500, longest, random)) {
      if (has_room(shape, how.mode)) check<Tangle>(scan, shape, how);
    }
  }
}

TEST_CASE("every strategy's snapshots serve the backward pass") {
  const Runners scan = make_runners(Gate::kSource, {.strategy = each_strategy()});
  Random random(2);
  for (const Shape& shape : shapes(2 * few_rows(), 700, random))
    check<Gate>(scan, shape, {.saves = true});
  for (const Shape& shape : shapes(5000, 40, random)) {
    if (shape.segments.columns().size() < 2)
      check<Gate>(scan, shape, {Mode::Exclusive, Direction::Reverse, false, true});
  }
}

Shape whole(std::size_t rows) {
  Offsets all(rows);
  std::iota(all.begin(), all.end(), 0);
  return {"one segment", {}, {}, rows, rows, {all}, {all}};
}

TEST_CASE("a gradient crosses many tiles, with the same bits each time") {
  const Runners scan = make_runners(Gate::kSource, {});
  const Shape shape = whole(3 * many_rows());
  CHECK(check<Gate>(scan, shape, {}).kernel == (has_gpu_kernels() ? "backward" : "backward-loop"));

  const Array x(uniform<float>(shape.input_rows, -1, 1), device());
  const Array d_x(Type::Float32, x.size(), device()), d_k(Type::Float32, 1, device());
  const auto gradients = [&] {
    scan.backward({.inputs = {{"x", x}}, .parameters = {{"k", 0.5F}}},
                  {.outputs = {{"out", 1}}, .inputs = {{"x", d_x}}, .parameters = {{"k", d_k}}});
    return std::pair(d_x.to_vector<float>(), d_k.to_vector<float>());
  };
  const auto first = gradients();
  for (int run = 0; run < (device().is_cuda() ? 100 : 1); ++run) REQUIRE((gradients() == first));
}

TEST_CASE("an adjoint with large maps runs as the loop") {
  const Runners scan = make_runners(Ring::kSource, {.strategy = Strategy::Serial});
  Random random(3);
  const std::vector<Shape> all = shapes(2000, 100, random);
  for (const Shape& shape : std::span(all).first(2))
    CHECK(check<Ring>(scan, shape, {}).kernel == "backward-loop");
}

TEST_CASE("a broadcast value's gradient is summed to its own shape") {
  constexpr std::size_t kB = 2;
  const std::size_t steps = GENERATE(1, 150);
  const std::size_t channels = GENERATE(3, 45);
  const Runners scan = make_runners(
      "double k; double step(double s, double g, double u, double x) {"
      "  return g * s + k * u * x + lag(x, 2); }",
      {.strategy = Strategy::Serial});
  auto g = draw<Exact>(kB * steps, 0.9, 1), u = draw<Exact>(channels, -1, 1);
  auto x = draw<Exact>(steps * channels, -1, 1), k = draw<Exact>(kB, 1, 2);
  const Numbers weights = draw<double>(kB * steps * channels, -1, 1);
  const auto of_point = [&] {
    Exact total = 0;
    for (std::size_t line = 0; line < kB * channels; ++line) {
      const std::size_t b = line / channels, d = line % channels;
      Exact s = 0;
      for (std::size_t t = 0; t < steps; ++t) {
        s = g[b * steps + t] * s + k[b] * u[d] * x[t * channels + d] +
            (t < 2 ? 0 : x[(t - 2) * channels + d]);
        total += s * weights[(b * steps + t) * channels + d];
      }
    }
    return total;
  };
  const std::vector values{&g, &u, &x, &k};
  const std::vector<Dimensions> of{{{kB, steps, 1}}, {{channels}}, {{steps, channels}}, {{kB, 1}}};
  std::vector<Array> given, wanted;
  for (const auto* each : values) {
    given.push_back(place<double>(*each));
    wanted.push_back(place<double>(Numbers(each->size(), NAN)));
  }
  const Array d_out = place<double>(weights);
  scan.backward(
      {.inputs = {{"g", given[0], of[0]}, {"u", given[1], of[1]}, {"x", given[2], of[2]}},
       .segments = Segments::axis({kB, steps, channels}, 1),
       .parameters = {{"k", given[3], of[3]}}},
      {.outputs = {{"out", d_out}},
       .inputs = {{"g", wanted[0], of[0]}, {"u", wanted[1], of[1]}, {"x", wanted[2], of[2]}},
       .parameters = {{"k", wanted[3], of[3]}}});
  for (std::size_t i = 0; i < values.size(); ++i)
    require_gradient<double>(wanted[i], *values[i], of_point);
}

TEST_CASE("no NaN comes from a branch that was not taken, or from another segment") {
  const Runners scan =
      make_runners("double step(double s, double x) { return x > 0 ? s * std::sqrt(x) + 1 : s; }",
                   {.strategy = Strategy::Serial});
  Numbers values(400, 1), seeds(400, 0), wanted(400, 0);
  values[1] = -4, values[2] = NAN, values[250] = 4;
  seeds[4] = 1, seeds[399] = NAN;
  wanted[3] = 0.5, wanted[4] = 1;
  const Array x(values, device()), d_out(seeds, device()), d_x(values, device());
  scan.backward({.inputs = {{"x", x}}, .segments = Segments::length(200)},
                {.outputs = {{"out", d_out}}, .inputs = {{"x", d_x}}});
  std::fill(wanted.begin() + 201, wanted.end(), NAN);
  require_same(d_x.to_vector<double>(), wanted);
}

}  // namespace
}  // namespace scanjit::test
