// The rows that every route scans, on the host and on the GPU, and what they should become.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "tests/benchmarks/gpu.hpp"
#include "tests/benchmarks/problem.hpp"
#include "tests/benchmarks/workloads.hpp"

namespace scanjit::bench {

class Dataset {
 public:
  /// Seeded values between -1 and 1, as one segment.
  explicit Dataset(std::size_t rows);

  /// Invalidates earlier problems, and what was expected.
  void divide(std::vector<std::int32_t> offsets);
  [[nodiscard]] Problem problem() const;
  [[nodiscard]] std::span<const float> input() const { return {input_.get(), rows_}; }

  /// Runs the workload's loop over every segment.
  void expect(const Workload& workload, Direction direction = Direction::Forward);
  /// Sums along time, of the rows as a `[time, channel]` array.
  void expect_sums_by_channel(std::size_t channels);
  /// The rows that compaction keeps, and anything after them. Gives their number.
  std::size_t expect_kept();
  /// The largest error of any row of the output; infinite if one is NaN.
  [[nodiscard]] float output_error();

 private:
  std::size_t rows_;
  std::size_t expected_rows_ = 0;
  std::unique_ptr<float[]> input_;
  std::unique_ptr<Expected[]> expected_;
  std::vector<std::int32_t> offsets_;
  Buffer<std::byte> staging_;  ///< One column on its way to or from the GPU.

  Buffer<float> device_input_;
  Buffer<float> device_output_;
  Buffer<std::int32_t> device_offsets_;
  Buffer<std::int32_t> device_keys_;
};

}  // namespace scanjit::bench
