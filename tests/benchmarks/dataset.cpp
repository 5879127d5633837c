// Generates the rows, and holds outputs against the loop.
#include "tests/benchmarks/dataset.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <utility>

#include "tests/benchmarks/blocks.hpp"

namespace scanjit::bench {
namespace {

/// Calls `work(segment, begin, end)` for every segment, on all the cores.
template <class Work>
void for_each_segment(std::span<const std::int32_t> offsets, const Work& work) {
  for_each_block(offsets.back(), [&](std::size_t begin, std::size_t end) {
    auto head = std::ranges::lower_bound(offsets, static_cast<std::int32_t>(begin));
    for (; std::cmp_less(*head, end); ++head) {
      work(static_cast<std::int32_t>(head - offsets.begin()), head[0], head[1]);
    }
  });
}

float error_of(float value, Expected expected) {
  if (value == expected.value) return 0;
  if (std::isnan(value)) return std::numeric_limits<float>::infinity();
  return std::abs(value - expected.value) / expected.scale;
}

}  // namespace

Dataset::Dataset(std::size_t rows)
    : rows_(rows),
      input_(std::make_unique_for_overwrite<float[]>(rows)),
      expected_(std::make_unique_for_overwrite<Expected[]>(rows)),
      staging_(pinned_buffer<std::byte>(rows * sizeof(float))),
      device_input_(device_buffer<float>(rows)),
      device_output_(device_buffer<float>(rows)),
      device_offsets_(device_buffer<std::int32_t>(rows + 1)),
      device_keys_(device_buffer<std::int32_t>(rows)) {
  for_each_block(rows, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row)
      input_[row] = static_cast<float>(2 * draw(row) - 1);
    // Touching the pages here spares a loop over one segment from faulting them in alone.
    std::fill(expected_.get() + begin, expected_.get() + end, Expected{});
  });
  transfer(device_input_.get(), input_.get(), rows);
  divide({0, static_cast<std::int32_t>(rows)});
}

void Dataset::divide(std::vector<std::int32_t> offsets) {
  offsets_ = std::move(offsets);
  transfer(device_offsets_.get(), offsets_.data(), offsets_.size());

  auto* keys = reinterpret_cast<std::int32_t*>(staging_.get());
  for_each_segment(offsets_, [&](std::int32_t segment, std::int32_t begin, std::int32_t end) {
    std::fill(keys + begin, keys + end, segment);
  });
  transfer(device_keys_.get(), keys, rows_);
}

Problem Dataset::problem() const {
  return {.input = device_input_.get(),
          .output = device_output_.get(),
          .rows = rows_,
          .offsets = device_offsets_.get(),
          .segments = offsets_.size() - 1,
          .keys = device_keys_.get()};
}

void Dataset::expect(const Workload& workload, Direction direction) {
  expected_rows_ = rows_;
  for_each_segment(offsets_, [&](std::int32_t, std::int32_t begin, std::int32_t end) {
    workload.loop({input_.get() + begin, input_.get() + end}, direction, expected_.get() + begin);
  });
}

void Dataset::expect_sums_by_channel(std::size_t channels) {
  expected_rows_ = rows_ / channels * channels;
  std::vector<double> sums(channels);
  std::vector<float> scales(channels);
  for (std::size_t first = 0; first < expected_rows_; first += channels) {
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const auto value = static_cast<float>(sums[channel] += input_[first + channel]);
      scales[channel] = std::max(scales[channel], std::abs(value));
      expected_[first + channel] = {value, scales[channel]};
    }
  }
}

std::size_t Dataset::expect_kept() {
  std::size_t kept = 0;
  for (const float value : input()) {
    expected_[kept] = {value, 1};
    kept += std::bit_cast<std::uint32_t>(value) < kKeptBelow ? 1 : 0;
  }
  return expected_rows_ = kept;
}

float Dataset::output_error() {
  auto* output = reinterpret_cast<float*>(staging_.get());
  transfer(output, device_output_.get(), rows_);

  std::mutex mutex;
  float largest = 0;
  for_each_block(expected_rows_, [&](std::size_t begin, std::size_t end) {
    float error = 0;
    for (std::size_t row = begin; row < end; ++row) {
      error = std::max(error, error_of(output[row], expected_[row]));
    }
    const std::scoped_lock lock(mutex);
    largest = std::max(largest, error);
  });
  return largest;
}

}  // namespace scanjit::bench
