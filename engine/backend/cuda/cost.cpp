// Costs in instructions and bytes for each row. The numbers are a least-squares fit to the times
// that tests/benchmarks/strategies.py took over about 200 operators on an H100. Those for rows that
// are not packed are rougher, and other GPUs are taken to differ only in size and in their rate for
// `double`.
#include "engine/backend/cuda/cost.hpp"

#include <algorithm>
#include <cmath>

#include "engine/backend/cuda/grid.hpp"
#include "engine/backend/profile.hpp"

namespace scanjit::engine {
namespace {

using analysis::Prices;
using analysis::Unit;

// On one multiprocessor, with all its warps busy.
constexpr double kInstructionNs = 0.0069;
constexpr double kByteNs = 0.046;

constexpr double kLaunchNs = 2500;
constexpr double kUnstagedLoadNs = 600;
constexpr double kLookBackNs = 1500;
constexpr double kValuesInSector = 8;
constexpr int kLanes = 32;

constexpr Prices kInstructions{{
    {1.1, 2.2},  // Logic
    {0.5, 0.9},  // Select
    {1.1, 3.8},  // Multiply
    {3, 14},     // DivideConstant
    {10, 28},    // DivideParameter
    {60, 75},    // DivideInteger
    {0.5, 1},    // Arithmetic
    {2, 4.5},    // Convert
    {7.5, 14},   // DivideUniform
    {12, 41},    // Divide
    {8, 70},     // Call
    {5, 5},      // Lookup
    {18, 35},    // Element, which goes through local memory.
}};

Prices prices_for(int architecture) {
  Prices prices = kInstructions;
  if (architecture == 80 || architecture == 90 || architecture == 100) return prices;
  for (const Unit unit :
       {Unit::Arithmetic, Unit::Convert, Unit::DivideUniform, Unit::Divide, Unit::Call})
    prices[static_cast<std::size_t>(unit)].wide *= 16;
  return prices;
}

class Model {
 public:
  Model(const Bound& bound, const Variant& variant, const Form& form,
        const runtime::cuda::Device& gpu)
      : profile_(bound, !variant.is_loop()),
        kernel_(variant.kernel),
        tile_(variant.tile),
        crosswise_(form.neighbours > 0),
        in_bands_(variant.in_bands()),
        mapped_(form.access.is_mapped()),
        multiprocessors_(gpu.multiprocessors) {
    const Prices prices = prices_for(gpu.architecture);
    const bool in_place = variant.is_loop() && !bound.in_place.arrays.empty();
    row_ = (in_place ? profile_.row_in_place : profile_.row.work).at(prices);
    step_ = profile_.step.work.at(prices);
    derive_ = profile_.derive.at(prices);
    // A band's warp has its rows at hand, and unrolls them.
    row_ns_ = (kernel_ == Kernel::BandLoop ? 3 * profile_.columns : 40) + 1.07 * row_ +
              0.66 * longest_chain(bound.plan);
    for (const Profile::ScannedLevel& level : profile_.levels) {
      // Large maps spill.
      extend_ += level.extend.work.at(prices) * (1 + level.map_bytes / 280.0);
      compose_ += 0.85 * level.compose.at(prices);
      carry_ += 200 + 2 * level.decode.at(prices);
    }
    // Keys are read, and offsets are written for as many segments as there could be.
    if (form.key && !bound.signature.has_key()) arranged_bytes_ = form.key->stored_bytes() + 8;
  }

  Cost operator()(const Workload& workload) const {
    const double length = workload.mean_length();
    const bool loops = kernel_ >= Kernel::Loop;
    const Row row = in_bands_         ? bands(workload)
                    : !loops          ? tiled(workload)
                    : tile_.slice > 0 ? staged_loop(workload)
                                      : direct_loop(length);
    // Loads and arithmetic overlap only in part, and less so in the loop.
    const double overlap = loops && !in_bands_ ? 2 : 3;
    double each = std::pow(std::pow(row.traffic * profile_.row_bytes * kByteNs, overlap) +
                               std::pow(row.instructions * kInstructionNs, overlap),
                           1 / overlap);
    each += arranged_bytes_ * kByteNs;
    Cost cost{.fixed = arranged_bytes_ > 0 ? 3 * kLaunchNs : 0};
    if (loops && !workload.longest_is_seen) {
      // The device looks at the offsets, and starts the other kernel's blocks in vain.
      cost.fixed += 3 * kLaunchNs;
      each += 0.1 * profile_.row_bytes * kByteNs;
    }
    cost.work = static_cast<double>(workload.rows) * each / multiprocessors_;
    if (loops) {
      cost.per_row_of_longest =
          row_ns_ + (kernel_ == Kernel::DirectLoop && crosswise_ ? kUnstagedLoadNs : 0);
      // The GPU empties while the last warps finish their segments.
      const double last = cost.per_row_of_longest * static_cast<double>(workload.longest);
      if (tile_.slice > 0) cost.work = std::hypot(cost.work, std::min(last, cost.work));
    } else if (in_bands_) {
      // One look back reaches as many tiles as a block has warps.
      cost.fixed += 3 * kLaunchNs;
      cost.per_row_of_longest = kLookBackNs / (tile_.tile_chunks() * tile_.rows());
    }
    // Whether a guess is forgotten depends on the rows, so it counts for little more than a hope.
    if (profile_.guesses) cost.per_row_of_longest = 0.9 * row_ns_;
    return cost;
  }

 private:
  struct Row {
    double traffic;  // As a multiple of a copy's time.
    double instructions;
  };

  // Following one line of a strided axis fetches a whole sector for each value.
  [[nodiscard]] double waste(const Workload& workload) const {
    return crosswise_ ? std::min(static_cast<double>(workload.neighbours), kValuesInSector) : 1;
  }

  // What is left of the last unit is idle.
  static double padding(double size, double unit) { return std::ceil(size / unit) * unit / size; }

  // Where few lines lie side by side, each access of a warp touches many sectors.
  [[nodiscard]] Row bands(const Workload& workload) const {
    const double traffic = 1.05 + 6 / static_cast<double>(workload.neighbours);
    const double instructions =
        (row_ + 2.5 * profile_.columns) * padding(static_cast<double>(workload.lines), kLanes);
    if (kernel_ == Kernel::BandLoop) return {traffic, instructions + 100 / workload.mean_length()};
    const double chunk = tile_.chunk_rows();
    const double maps =
        6 + derive_ + extend_ + (step_ * profile_.history + compose_ + carry_) / chunk;
    return {traffic + 0.05, (instructions + maps) * padding(workload.mean_length(), tile_.rows())};
  }

  // With few segments most lanes have none.
  [[nodiscard]] Row staged_loop(const Workload& workload) const {
    const int lanes = loop_lanes(workload.rows, workload.segments, multiprocessors_);
    const double idle = lanes > 0 ? static_cast<double>(kLanes) / lanes : 1;
    // Slices of narrow rows are short, which memory is slow to serve.
    const double traffic = mapped_ ? 1.3 : 0.95 + 2.4 / std::max(profile_.row_bytes, 1);
    return {traffic * waste(workload),
            (8 + 0.9 * row_) * idle + (mapped_ ? 26 : 4) * profile_.columns};
  }

  [[nodiscard]] Row direct_loop(double length) const {
    if (profile_.keeps) return {8, 5.4 * (80 + row_)};  // It runs twice, to count and to write.
    if (crosswise_) return {1.4, 15 + row_};
    return {std::min(length, kValuesInSector), 2.7 * (15 + row_)};
  }

  // A warp pays for a pass if any of its chunks needs it: for maps if one has no head, and for the
  // step from a head if one has.
  [[nodiscard]] Row tiled(const Workload& workload) const {
    const double length = workload.mean_length();
    const double chunk = tile_.chunk_rows();
    const double no_head = chance_of_no_head(chunk, length);
    const double any_head = 1 - std::pow(no_head, kLanes);
    const double any_map = 1 - std::pow(1 - no_head, kLanes);
    double instructions = 6 + derive_ + row_ + step_ * (0.7 * any_head + profile_.history / chunk) +
                          any_map * (extend_ + compose_ / chunk) + carry_ / chunk +
                          (profile_.keeps ? 80 : 0);
    if (profile_.guesses) {
      // In long segments, an operator that is slow to forget gives up, which leaves the quick ones.
      const double warm_up = length > 1024 ? 110 : std::min(160.0, 1.5 * length);
      const double rounds = 1 + warm_up / chunk;
      // Narrow blocks leave a multiprocessor too few warps.
      instructions += any_map * rounds * (3 + 1.3 * step_) * std::pow(128.0 / tile_.chunks, 0.6);
    }
    if (kernel_ != Kernel::AxisScan) return {waste(workload), instructions * (crosswise_ ? 2 : 1)};

    // Each line has whole tiles, and each block a whole number of lines.
    const double moving = profile_.row_bytes < 4 * profile_.columns ? 70 : 25;
    return {workload.neighbours < kMostNeighbours ? 1.35 : 1.6,
            (instructions + moving) * padding(length, tile_.rows()) *
                padding(static_cast<double>(workload.segments), tile_.tiles_per_block)};
  }

  Profile profile_;
  Kernel kernel_;
  TileShape tile_;
  bool crosswise_;
  bool in_bands_;
  bool mapped_;
  int multiprocessors_;
  double row_ = 0;
  double step_ = 0;
  double derive_ = 0;
  double row_ns_ = 0;  // What a row takes one thread.
  double extend_ = 0;  // These three over all levels.
  double compose_ = 0;
  double carry_ = 0;
  int arranged_bytes_ = 0;
};

}  // namespace

CostModel cost_on_cuda(const Bound& bound, const Variant& variant, const Form& form,
                       const runtime::cuda::Device& gpu) {
  return Model(bound, variant, form, gpu);
}

}  // namespace scanjit::engine
