// Costs in cycles for each row. The numbers are a least-squares fit to the times that
// tests/benchmarks/strategies.py took over 200 operators, on an AMD EPYC with AVX2 and an Intel
// Xeon with AVX-512. Those for rows that are not packed are rougher.
#include "engine/backend/cpu/cost.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/backend/profile.hpp"
#include "engine/codegen/lanes.hpp"
#include "runtime/host/clang.hpp"
#include "templates/common/arguments.hpp"
#include "templates/cpu/lane_shares.hpp"

namespace scanjit::engine {
namespace {

using analysis::Prices;
using analysis::Unit;

constexpr double kCycleNs = 0.3;
constexpr double kNotSkipped = 0.75;  // Of a row's work, by the branches of the plain loop.

constexpr Prices kScalar{{
    {0.33, 0.33},  // Logic
    {0.56, 0.56},  // Select
    {0.66, 0.66},  // Multiply
    {2, 2.8},      // DivideConstant
    {8, 11},       // DivideParameter
    {11, 11},      // DivideInteger
    {0.38, 0.38},  // Arithmetic
    {0.8, 0.8},    // Convert
    {1.5, 1.5},    // DivideUniform
    {1.5, 1.5},    // Divide
    {19, 33},      // Call
    {1, 1},        // Lookup
    {0.5, 0.5},    // Element
}};

// For each lane of a 32-byte vector. What has no vector instruction keeps a pass out of these.
constexpr Prices kVector{{
    {0.05, 0.26},   // Logic
    {0.1, 0.19},    // Select
    {0.12, 0.47},   // Multiply
    {0.38, 5},      // DivideConstant
    {1, 5},         // DivideParameter
    {11, 11},       // DivideInteger
    {0.054, 0.11},  // Arithmetic
    {0.13, 0.25},   // Convert
    {0.58, 1.17},   // DivideUniform
    {0.58, 1.17},   // Divide
    {19, 33},       // Call
    {1.5, 1.5},     // Lookup
    {0.5, 0.5},     // Element
}};

class Model {
 public:
  Model(const Bound& bound, const Variant& variant, const Form& form)
      : profile_(bound, !variant.is_loop()),
        kernel_(variant.kernel),
        placement_(form.access.placement),
        moves_(form.access.moves()),
        interleaved_(form.neighbours > 0),
        tile_(variant.tile),
        only_guesses_(bound.plan.only_guesses()),
        huge_(is_huge(bound)),
        chain_(longest_chain(bound.plan)),
        body_(0.2 + profile_.columns + kNotSkipped * profile_.row_in_place.at(kScalar) +
              (profile_.keeps ? 8 : 0)),
        replay_(in_lanes(profile_.row, profile_.state_bytes)),
        sweep_(in_lanes({profile_.step.work, profile_.row.vectorises}, profile_.state_bytes)) {
    for (const Profile::ScannedLevel& level : profile_.levels) {
      extend_ += in_lanes(level.extend, level.map_bytes);
      decode_ += 0.7 * level.decode.at(kScalar);
    }
  }

  Cost operator()(const Workload& workload) const {
    const auto rows = static_cast<double>(workload.rows);
    const double length = workload.mean_length();
    Cost cost{.most_threads = useful_threads(workload.rows)};
    const bool counts_first = profile_.keeps && workload.segments > 1;
    if (kernel_ == Kernel::GroupLoop) {
      cost.work =
          rows * (body_ + 6) + static_cast<double>(workload.segments) * 2 * profile_.state_bytes;
      cost.most_threads =
          static_cast<int>(std::min<std::int64_t>(workload.segments, cost.most_threads));
      cost.when_shared = 1.5;
    } else if (kernel_ == Kernel::BandLoop) {
      const std::int64_t band =
          std::min(workload.neighbours, kernel::band_width(workload.segments));
      cost.work = rows * (body_ + 12.0 / static_cast<double>(band));
      cost.most_threads = static_cast<int>(
          std::clamp<std::int64_t>(workload.segments / band, 1, cost.most_threads));
    } else {
      const double loop = this->loop(length);
      // Groups are first sorted, on one thread.
      cost.fixed = rows * (misses(workload) + (placement_ == Placement::Indexed ? 20 : 0));
      if (kernel_ == Kernel::LaneLoop) {
        const std::int64_t piece =
            kernel::rows_for_lanes(tile_.chunks, workload.rows, workload.segments);
        cost.work = rows * std::lerp(lane_loop(length), loop, left_to_scalars(workload, piece));
        cost.per_row_of_longest = loop;
        cost.most_threads =
            static_cast<int>(std::clamp<std::int64_t>(workload.rows / piece, 1, cost.most_threads));
      } else if (kernel_ == Kernel::Loop) {
        cost.work = rows * loop;
        cost.per_row_of_longest = loop;
        cost.when_shared = counts_first ? 2 : 1;
      } else {
        // A tile costs as much part empty as full.
        const double padded = std::ceil(rows / tile_.rows()) * tile_.rows();
        cost.work = padded * (profile_.guesses ? speculation(length) : scan(length));
        if (profile_.guesses && counts_first) cost.work *= 2;
        // Whether a guess is forgotten depends on the rows, so it counts for little more than a
        // hope.
        if (profile_.guesses) cost.per_row_of_longest = 0.9 * loop;
      }
    }
    for (double* part : {&cost.fixed, &cost.work, &cost.per_row_of_longest}) *part *= kCycleNs;
    return cost;
  }

 private:
  // Lanes spill what they carry from row to row, once there is much of it.
  [[nodiscard]] double in_lanes(const Profile::Pass& pass, int carried_bytes) const {
    const analysis::ByWidth elements = pass.work.count(Unit::Element);
    const double pressure = carried_bytes / 400.0;
    if (huge_ || !pass.vectorises || elements.narrow + elements.wide > 0)
      return 1.1 * pass.work.at(kScalar) * std::min(1 + pressure * pressure, 4.0);
    const int bytes = runtime::host::vector_bytes();
    const double width = bytes > 32 ? 0.67 : bytes < 32 ? 1.8 : 1;
    return pass.work.at(kVector) * width * (1 + pressure);
  }

  // Following one of several interleaved segments fetches the others' rows too, up to a pair of
  // cache lines for each value. More threads do not help with that.
  [[nodiscard]] double misses(const Workload& workload) const {
    constexpr double kMostBytes = 128;
    constexpr double kByte = 0.16;
    const double most = kMostBytes * profile_.columns;
    if (placement_ == Placement::Indexed) return kByte * most;
    return interleaved_
               ? kByte *
                     std::min(static_cast<double>(workload.neighbours) * profile_.row_bytes, most)
               : 0;
  }

  // The chains of short segments overlap, but each segment's end is a missed branch.
  [[nodiscard]] double loop(double length) const {
    return std::hypot(body_, chain_ * length / (length + 16)) + 36 / length;
  }

  [[nodiscard]] double lane_loop(double length) const {
    const analysis::ByWidth elements = profile_.row.work.count(Unit::Element);
    // The blocks of wide rows outgrow the first-level cache.
    const double transposing =
        0.35 * profile_.row_bytes + 0.2 * std::max(profile_.row_bytes - 28, 0);
    return 0.3 + transposing + (profile_.row.vectorises ? 0.85 : 0.65) * replay_ +
           2 * (elements.narrow + elements.wide) + 40 / length;
  }

  // The share of the rows that lanes do not run: each one's last, and most of a very long segment.
  [[nodiscard]] double left_to_scalars(const Workload& workload, std::int64_t piece) const {
    const double last = tile_.chunks * (workload.mean_length() + kernel::kLaneBlockRows) / 2;
    const auto longest = static_cast<double>(workload.longest);
    return std::min(1.0, last / static_cast<double>(piece) +
                             longest / std::max(1.0, static_cast<double>(workload.rows)));
  }

  // All that a tile does, but for the sweeps of the step that find its edges.
  [[nodiscard]] double tile(double length) const {
    constexpr int kLanesTogether = 8;  // They skip their maps only if each has a head.
    const int chunk = tile_.chunk_rows();
    const double no_head = chance_of_no_head(chunk, length);
    const double transposing =
        0.3 * profile_.row_bytes * (chunk > analysis::kMaxChunkRows ? 1.3 : 1);
    return 0.7 + transposing + profile_.derive.at(kScalar) +
           (moves_ ? 3 + 2 * profile_.columns : 0) + (profile_.keeps ? 6 : 0) + 7 / length +
           replay_ + extend_ * (1 - std::pow(1 - no_head, kLanesTogether)) +
           decode_ * no_head / chunk;
  }

  // A sweep from the last head of each chunk, or over the delays.
  [[nodiscard]] double recall(double length) const {
    const double chunk = tile_.chunk_rows();
    const double any_head = 1 - std::pow(chance_of_no_head(chunk, length), tile_.chunks);
    const double rows = std::min(chunk, 2 * length) * any_head;
    return sweep_ * std::max<double>(rows, only_guesses_ ? 0 : profile_.history) / chunk;
  }

  [[nodiscard]] double scan(double length) const { return tile(length) + recall(length); }

  // Where every chunk has a head, there is nothing to guess. Elsewhere, about half of all operators
  // forget a guess, and the tiles of the others run as the loop.
  [[nodiscard]] double speculation(double length) const {
    constexpr double kUsualWarmUp = 350;
    const double chunk = tile_.chunk_rows();
    const bool worth_sweeping = profile_.row.vectorises || 2 * length <= chunk / 4;
    const double all_heads =
        worth_sweeping ? std::pow(1 - chance_of_no_head(chunk, length), tile_.chunks) : 0;
    const double guessing =
        only_guesses_
            ? tile(length) + sweep_ * kUsualWarmUp / chunk
            : scan(length) +
                  sweep_ * (1 + std::min(1.0, static_cast<double>(profile_.levels.size()) / 2));
    const double expected = std::max(guessing, (guessing + 1.1 * loop(length)) / 2);
    return all_heads * scan(length) + (1 - all_heads) * expected;
  }

  Profile profile_;
  Kernel kernel_;
  Placement placement_;
  bool moves_;
  bool interleaved_;
  TileShape tile_;
  bool only_guesses_;
  bool huge_;
  double chain_;
  double body_;  // Of the plain loop.
  double replay_;
  double sweep_;
  double extend_ = 0;  // These two over all levels.
  double decode_ = 0;
};

}  // namespace

int useful_threads(std::int64_t rows) {
  constexpr std::int64_t kRowsPerThread = 1
                                          << 16;  // Several tiles, so that a short run wakes none.
  return static_cast<int>(std::clamp<std::int64_t>(rows / kRowsPerThread, 1, 1 << 16));
}

std::int64_t rows_between_checkpoints(const Bound& bound) {
  constexpr double kCycles = 1 << 21;
  constexpr double kMostRows = 1 << 15;
  // Any row may start a segment, and so clear a large state.
  const analysis::Operator& op = bound.plan.op;
  const double work = op.is_large() ? Profile(bound, false).row_in_place.at(kScalar) +
                                          static_cast<double>(op.state.size()) / 64
                                    : analysis::Work(bound.row()).at(kScalar);
  const double rows = kCycles / (1 + work);
  return std::bit_floor(static_cast<std::uint32_t>(std::clamp(rows, 1.0, kMostRows)));
}

CostModel cost_on_cpu(const Bound& bound, const Variant& variant, const Form& form) {
  return Model(bound, variant, form);
}

}  // namespace scanjit::engine
