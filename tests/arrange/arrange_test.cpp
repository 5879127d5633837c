// Arranging segments, against plain definitions. SCANJIT_TEST_DEVICE=cuda runs it on the GPU.
#include "engine/segments/arrange.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <numeric>
#include <random>

#include "runtime/cuda/stream.hpp"
#include "scanjit/array.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::engine {
namespace {

using Form = Segments::Form;
using kernel::Fault;
using Numbers = std::vector<std::int64_t>;

Device device() {
  const char* name = std::getenv("SCANJIT_TEST_DEVICE");
  return name != nullptr && std::string_view(name) == "cuda" ? Device::cuda() : Device::cpu();
}

struct Outcome {
  Numbers offsets;
  Numbers index;
  kernel::Verdict verdict;
};

/// The columns are on the host, and are read with their strides.
Outcome arrange(Arrangement arrangement) {
  std::vector<Array> copies;
  for (Column& column : arrangement.columns) {
    const std::size_t span = column.size() == 0 ? 0 : (column.size() - 1) * column.stride() + 1;
    copies.emplace_back(Column(column.type(), column.data(), span), device());
    column = {column.type(), copies.back().data(), column.size(), column.stride()};
  }
  const bool sorts = arrangement.form == Form::Groups || arrangement.form == Form::Ids;
  const Array offsets(Numbers(arrangement.count + 1, -1), device());
  const Array index(Numbers(sorts ? arrangement.rows : 0, -1), device());
  const Array verdict(Numbers(2, -1), device());
  const Arranged result{static_cast<std::int64_t*>(offsets.data()),
                        static_cast<std::int64_t*>(index.data()),
                        static_cast<kernel::Verdict*>(verdict.data())};
  if (device().is_cuda()) {
    const Array work(std::vector<std::uint8_t>(arrangement_work_bytes(arrangement, 0), 0xff),
                     device());
    const runtime::cuda::Submission submission(0, nullptr, nullptr);
    arrange_on_cuda(arrangement, result, work.data(), 0, nullptr);
    (void)verdict.to_vector<std::int64_t>();  // Waits, while the work's memory still exists.
  } else {
    arrange_on_host(arrangement, result);
  }
  Outcome outcome{offsets.to_vector<std::int64_t>(), index.to_vector<std::int64_t>(), {}};
  std::memcpy(&outcome.verdict, verdict.to_vector<std::int64_t>().data(), sizeof outcome.verdict);
  outcome.offsets.resize(std::min(outcome.verdict.segments, arrangement.count) + 1);
  return outcome;
}

Fault fault_of(const Numbers& begin, const Numbers& end, std::int64_t rows,
               std::int64_t output_rows) {
  return arrange({Form::Ranges, {begin, end}, rows, std::ssize(begin), output_rows}).verdict.fault;
}

TEST_CASE("ranges become the prefix sum of their lengths, and an empty one may hold anything") {
  const std::vector<int> begin{4, -7, 0, 2'000'000'000};
  const std::vector<int> end{9, -7, 6, -2'000'000'000};
  const std::vector<int> output{6, -1, 0, 3};
  const Outcome outcome = arrange({Form::Ranges, {begin, end, output}, 9, 4, 11});
  CHECK(outcome.verdict.fault == Fault::None);
  CHECK(outcome.verdict.segments == 4);
  CHECK(outcome.offsets == Numbers{0, 5, 5, 11, 11});
  CHECK(arrange({Form::Ranges, {begin, end, output}, 9, 4, 10}).verdict.fault ==
        Fault::RangeOutside);
  CHECK(fault_of({}, {}, 0, 0) == Fault::None);
}

TEST_CASE("wild ranges overflow nothing, and ranges may pass 2^32 rows") {
  constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
  CHECK(fault_of({-kMost - 1}, {kMost}, 9, 9) == Fault::RangeOutside);
  CHECK(fault_of({-1, 0}, {3, 3}, 9, 9) == Fault::RangeOutside);
  CHECK(fault_of(Numbers(16, 0), Numbers(16, 1L << 60), kMost, -1) == Fault::RangeOutside);
  constexpr std::int64_t kRows = (1L << 32) + 3;
  CHECK(fault_of({kRows - 2, 0}, {kRows, kRows - 2}, kRows, kRows) == Fault::None);
  CHECK(fault_of({kRows - 2, 9}, {kRows, kRows - 1}, kRows, kRows) == Fault::OverlappingOutputs);
  CHECK(fault_of({kRows - 2, 9}, {kRows, kRows - 1}, kRows, -1) == Fault::None);
}

TEST_CASE("shuffled ranges that tile the rows overlap once any grows by a row") {
  std::mt19937 random;
  const std::int64_t longest = GENERATE(3, 200, 30'000);
  Numbers cuts{0};
  for (int i = 0; i < 5000; ++i) cuts.push_back(cuts.back() + 1 + random() % longest);
  Numbers order(5000);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  Numbers begin;
  Numbers end;
  for (const std::int64_t i : order) {
    begin.push_back(cuts[i]);
    end.push_back(cuts[i + 1]);
  }
  const std::int64_t rows = cuts.back() + 1;
  CHECK(fault_of(begin, end, rows, rows) == Fault::None);
  for (int i = 0; i < 10; ++i) {
    const bool is_last = ++end[i] == rows;
    CHECK(fault_of(begin, end, rows, rows) == (is_last ? Fault::None : Fault::OverlappingOutputs));
    --end[i];
  }
}

TEMPLATE_TEST_CASE("runs and heads are found at any stride", "", std::uint8_t, short, float, long) {
  std::mt19937 random;
  const std::size_t rows = GENERATE(0, 1, 1023, 1024, 1025, 70'001);
  const std::ptrdiff_t stride = GENERATE(1, 3);
  const Form form = GENERATE(Form::Runs, Form::Heads);
  std::vector<TestType> values(rows * stride);
  for (TestType& value : values) value = static_cast<TestType>(random() % 8 < 2 ? -1 : 0);
  Numbers expected;
  for (std::size_t row = 0; row < rows; ++row) {
    if (row == 0 || values[row * stride] != (form == Form::Runs ? values[(row - 1) * stride] : 0)) {
      expected.push_back(static_cast<std::int64_t>(row));
    }
  }
  const std::int64_t found = std::ssize(expected);
  expected.push_back(static_cast<std::int64_t>(rows));
  Arrangement arrangement{form, {{values.data(), rows, stride}}, expected.back(), found + 2};
  const Outcome outcome = arrange(arrangement);
  CHECK(outcome.verdict.fault == Fault::None);
  CHECK(outcome.verdict.segments == found);
  CHECK(std::ranges::equal(outcome.offsets, expected));
  if (found == 0) return;
  arrangement.count = found - 1;
  const kernel::Verdict crowded = arrange(arrangement).verdict;
  CHECK(crowded.fault == Fault::TooManySegments);
  CHECK(crowded.segments == found);
}

TEST_CASE("floats of every width compare by value, with all NaNs equal and last") {
  // -NaN, NaN, 1, -0, 0, -infinity, -1
  const std::vector<std::uint16_t> half{0xfe00, 0x7c01, 0x3c00, 0x8000, 0, 0xfc00, 0xbc00};
  const std::vector<std::uint16_t> brain{0xffc0, 0x7f81, 0x3f80, 0x8000, 0, 0xff80, 0xbf80};
  const std::vector<float> single{-NAN, NAN, 1, -0.f, 0, -INFINITY, -1};
  const std::vector<double> wide(single.begin(), single.end());
  const std::vector<int> zeros(7);
  for (const Column& column :
       {Column(Type::Float16, half.data(), 7), Column(Type::BFloat16, brain.data(), 7),
        Column(single), Column(wide)}) {
    CHECK(arrange({Form::Runs, {column}, 7, 5}).offsets == Numbers{0, 2, 3, 5, 6, 7});
    CHECK(arrange({Form::Heads, {column}, 7, 5}).offsets == Numbers{0, 1, 2, 5, 6, 7});
    CHECK(arrange({Form::Groups, {zeros, column}, 7, 1}).index == Numbers{5, 6, 3, 4, 2, 0, 1});
  }
}

TEST_CASE("groups are stable, and numbered by first appearance or by id") {
  std::mt19937 random;
  const std::int64_t rows = GENERATE(0, 1, 50, 3072, 40'000);
  const bool ordered = GENERATE(false, true);
  const Form form = GENERATE(Form::Groups, Form::Ids);
  constexpr std::int64_t kCount = 300;
  std::vector<short> keys(rows);
  std::vector<int> order(rows);
  std::map<short, std::int64_t> numbers;
  std::vector<Numbers> members(kCount);
  for (std::int64_t row = 0; row < rows; ++row) {
    keys[row] = static_cast<short>(random() % kCount - (form == Form::Ids ? 0 : 99));
    order[row] = ordered ? static_cast<int>(random() % 40) - 20 : 0;
    const std::int64_t number = numbers.try_emplace(keys[row], std::ssize(numbers)).first->second;
    members[form == Form::Ids ? keys[row] : number].push_back(row);
  }
  Outcome expected{{0}, {}, {form == Form::Ids ? kCount : std::ssize(numbers), Fault::None}};
  for (Numbers& group : members) {
    std::ranges::sort(group, {}, [&](std::int64_t row) { return std::pair(order[row], row); });
    expected.index.insert(expected.index.end(), group.begin(), group.end());
    expected.offsets.push_back(std::ssize(expected.index));
  }
  expected.offsets.resize(expected.verdict.segments + 1);
  Arrangement arrangement{form, {keys}, rows, kCount};
  if (ordered) arrangement.columns.emplace_back(order);
  const Outcome outcome = arrange(arrangement);
  CHECK(outcome.verdict.fault == Fault::None);
  CHECK(outcome.verdict.segments == expected.verdict.segments);
  CHECK(outcome.offsets == expected.offsets);
  CHECK(std::ranges::equal(outcome.index, expected.index));
}

TEST_CASE("an id outside the count, or a group too many, is a fault") {
  for (const std::int64_t id : {-1L, 4L, 1L << 32}) {
    const Numbers ids{0, id, 3};
    CHECK(arrange({Form::Ids, {ids}, 3, 4}).verdict.fault == Fault::IdOutside);
    CHECK(arrange({Form::Groups, {ids}, 3, 2}).verdict.fault == Fault::TooManySegments);
  }
}

// It takes a CPU seconds, so it is hidden, and has its own entry in CTest.
TEST_CASE("runs may pass 2^32 rows", "[.][gpu]") {
  const std::string why_no_gpu = inspect_machine().why_no_gpu;
  if (device().is_cuda() && !why_no_gpu.empty()) test::skip_program(why_no_gpu);
  constexpr std::int64_t kRows = (1L << 32) + 3;
  const int key = 7;
  CHECK(arrange({Form::Runs, {{&key, kRows, 0}}, kRows, 2}).offsets == Numbers{0, kRows});
  CHECK(arrange({Form::Heads, {{&key, kRows, 0}}, kRows, 2}).verdict.segments == kRows);
}

}  // namespace
}  // namespace scanjit::engine
