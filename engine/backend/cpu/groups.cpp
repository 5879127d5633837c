// Keys are numbered as their slab comes. Ids are checked first, and then only narrowed.
#include "engine/backend/cpu/groups.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>
#include <vector>

#include "engine/segments/faults.hpp"
#include "engine/segments/row_numbering.hpp"

namespace scanjit::engine {
namespace {

// Processors fetch them in pairs.
struct alignas(128) CacheLines {
  std::array<char, 128> bytes;
};

class SlabIds {
 public:
  SlabIds(const Job& job, runtime::host::Workers& workers)
      : job_(job), arrangement_(job.arrangement.value()), column_(arrangement_.columns[0]) {
    if (arrangement_.form == Segments::Form::Groups) {
      numbering_.emplace(column_, workers, job.cancellation);
    } else {
      check_ids();
    }
  }

  [[nodiscard]] std::int64_t groups() const {
    return numbering_ ? numbering_->size() : arrangement_.count;
  }

  /// The ids of so many rows from `first`, to be indexed by the row itself.
  const std::uint32_t* of(std::int64_t first, std::int64_t rows) {
    if (!numbering_ && size_of(column_.type()) == 4 && column_.stride() == 1 &&
        !job_.overwrites_keys)
      return static_cast<const std::uint32_t*>(column_.data());
    ids_.resize(rows);
    if (numbering_) {
      numbering_->number(first, ids_);
    } else {
      const Keys given(column_);
      for (std::int64_t row = first; std::uint32_t& id : ids_)
        id = static_cast<std::uint32_t>(given.integer(row++));
    }
    return ids_.data() - first;
  }

 private:
  [[gnu::flatten]] void check_ids() const {
    const auto greatest = [&](auto id_of) {
      decltype(id_of(0)) most = 0;
      for_each_index(job_.rows, job_.cancellation,
                     [&](std::int64_t row) { most = std::max(most, id_of(row)); });
      return std::uint64_t{most};
    };
    // A stream's ids are of this kind, for which the loop vectorises.
    const auto* dense = static_cast<const std::uint32_t*>(column_.data());
    const std::uint64_t most =
        column_.type() == Type::UInt32 && column_.stride() == 1
            ? greatest([dense](std::int64_t row) { return dense[row]; })
            : greatest([ids = Keys(column_)](std::int64_t row) { return ids.integer(row); });
    if (job_.rows > 0 && std::cmp_greater_equal(most, arrangement_.count))
      check_verdict({arrangement_.count, kernel::Fault::IdOutside});
  }

  const Job& job_;
  const Arrangement& arrangement_;
  Column column_;
  std::optional<RowNumbering> numbering_;
  std::vector<std::uint32_t> ids_;
};

}  // namespace

void run_groups(const Job& job, kernel::Problem problem, std::size_t group_bytes, int threads,
                runtime::host::Workers& workers, const SlabRunner& run) {
  SlabIds ids(job, workers);
  const std::int64_t slab = job.overwrites_keys ? job.rows : threads * RowNumbering::kRowsPerThread;
  const bool reverse = job.request.direction == Direction::Reverse;
  std::vector<CacheLines> states;
  std::vector<std::uint32_t> progress;
  const auto run_rows = [&](std::int64_t begin, std::int64_t end) {
    const std::int64_t groups = ids.groups();
    resize(states, groups * group_bytes / sizeof states[0] + 1, job.cancellation);
    progress.assign((end - begin) / kernel::kGroupBlockRows + 1, 0);
    problem.report->segments = problem.segments.count = groups;
    problem.strand_tickets = progress.data();
    problem.slab_begin = begin;
    problem.slab_end = end;
    const auto sets = std::min<std::uint64_t>(
        {std::bit_ceil(std::uint64_t(threads)), kernel::kMostGroupSets, std::uint64_t(groups)});
    problem.group_sets = threads > 1 && sets > 1 ? static_cast<int>(std::bit_floor(sets)) : 1;
    run(problem, std::min(threads, problem.group_sets), states.data());
  };
  for (std::int64_t begin = 0; begin < job.rows; begin += slab) {
    const std::int64_t end = std::min(begin + slab, job.rows);
    problem.placement.ids = ids.of(reverse ? job.rows - end : begin, end - begin);
    run_rows(begin, end);
  }
  if (job.rows == 0 || job.signature().has_segment_outputs()) run_rows(0, 0);
}

}  // namespace scanjit::engine
