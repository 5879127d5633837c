// Missing rows, over every form of segments, against a loop that leaves them out.
#include "tests/engine/scans/nullable.hpp"
#include "tests/engine/scans/surface.hpp"

namespace scanjit::test {
namespace {

// It has a `first` and a delay, and its output reads the row.
SCANJIT_OPERATOR(
    Trace, struct S { uint32_t hash, previous; };
    S first(uint32_t x) { return {x ^ 9, x}; } S step(S s, uint32_t x) {
      return {s.hash * 31 + x + 3 * s.previous, x};
    } uint32_t emit(S s, uint32_t x) { return s.hash + 7 * x; });

struct Case {
  Nulls nulls;
  Mode mode = Mode::Inclusive;
  Direction direction = Direction::Forward;
};

Nullable<std::uint32_t> loop(const Shape& shape, const Nullable<std::uint32_t>& x, Case how) {
  Nullable<std::uint32_t> out(how.mode == Mode::Final ? shape.reads.size() : shape.output_rows);
  Trace op;
  for (std::size_t segment = 0; segment < shape.reads.size(); ++segment) {
    const Offsets writes = directed(shape.writes[segment], how.direction);
    Trace::S state{};
    std::optional<std::uint32_t> last;
    for (auto write = writes.begin();
         const auto row : directed(shape.reads[segment], how.direction)) {
      if (const auto value = x[row]) {
        const Trace::S before =
            std::exchange(state, last ? op.step(state, *value) : op.first(*value));
        last = op.emit(how.mode == Mode::Exclusive ? before : state, *value);
      }
      if (how.mode == Mode::Final) {
        out[segment] = last;
      } else {
        out[*write++] = x[row] || how.nulls == Nulls::Hold ? last : std::nullopt;
      }
    }
  }
  return out;
}

void require_loop(const Runner& scan, const Shape& shape, Case how) {
  INFO(shape.name);
  const auto x = with_nulls(uniform<std::uint32_t>(shape.input_rows, 0, 1000), 4);
  const NullableInput input(x);
  const auto wanted = loop(shape, x, how);
  const Request request{
      .inputs = {input}, .segments = shape.segments, .mode = how.mode, .direction = how.direction};
  require_same(run_nullable<std::uint32_t>(scan, request, wanted.size()), wanted);
}

TEST_CASE("missing rows are skipped in every form of segments") {
  const Runner scan = compile(Trace::kSource, {.strategy = each_strategy(), .nulls = Nulls::Skip});
  Random random(1);
  for (const Shape& shape : shapes(few_rows(), 300, random))
    require_loop(scan, shape, {Nulls::Skip});
}

TEST_CASE("missing rows are skipped or held in every mode and direction") {
  const Case how = GENERATE(Case{Nulls::Hold}, Case{Nulls::Hold, Mode::Exclusive},
                            Case{Nulls::Hold, Mode::Inclusive, Direction::Reverse},
                            Case{Nulls::Skip, Mode::Exclusive}, Case{Nulls::Skip, Mode::Final});
  Random random(2);
  require_loop(compile(Trace::kSource, {.strategy = Strategy::Scan, .nulls = how.nulls}),
               shapes(few_rows(), 9, random)[1], how);
}

TEST_CASE("a state that has had only missing rows has not started") {
  const Runner scan = compile(Ema::kSource, {.nulls = Nulls::Skip});
  const Array state(std::vector<float>{9}, device());
  const Array flag(std::vector<std::uint8_t>{0}, device());
  const MutableColumn started(Type::Bool, flag.data(), 1);
  const auto push = [&](const Nullable<float>& x) {
    const NullableInput input(x);
    return run_nullable<float>(
        scan,
        {.inputs = {input},
         .parameters = {{"k", 0.5F}},
         .initial_state = {{"out", Column(state)}, {"started", Column(started)}},
         .final_state = {{"out", state}, {"started", started}}},
        x.size());
  };
  CHECK(push({std::nullopt, NAN}) == Nullable<float>{std::nullopt, std::nullopt});
  CHECK(push({std::nullopt, 8, std::nullopt}) == Nullable<float>{std::nullopt, 8, std::nullopt});
  CHECK(push({std::nullopt, 4}) == Nullable<float>{std::nullopt, 6});
}

TEST_CASE("by default a null is NaN, and an integer cannot be one") {
  const NullableInput reals(Nullable<float>{1, std::nullopt, 2});
  const Array out(Type::Float32, 3, device());
  compile("float step(float s, float x) { return isnan(x) ? -1 : s + x; }",
          {})({.inputs = {reals}, .outputs = {{"out", out}}});
  CHECK(out.to_vector<float>() == std::vector<float>{1, -1, 1});

  const NullableInput integers(Nullable<std::uint32_t>{1, std::nullopt, 2});
  const Array hashes(Type::UInt32, 3, device());
  const Request request{.inputs = {integers}, .outputs = {{"out", hashes}}};
  CHECK_THROWS_WITH(compile(Hash::kSource)(request), contains("'skip' or 'hold'"));
  CHECK_THROWS_WITH(compile(Hash::kSource, {.nulls = Nulls::Skip})(request),
                    contains("null flags"));
}

}  // namespace
}  // namespace scanjit::test
