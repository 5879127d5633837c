// Finding heads is one threaded pass at the speed of memory, and the rest looks only at the heads.
#include "engine/segments/restate.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <new>
#include <numeric>
#include <utility>

#include "engine/core/cancellation.hpp"
#include "engine/request/segments.hpp"
#include "engine/segments/faults.hpp"
#include "engine/segments/keys.hpp"
#include "engine/segments/numbering.hpp"
#include "engine/segments/row_numbering.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {
namespace {

using Rows = std::vector<std::int64_t>;

constexpr std::int64_t kBlockRows = 32;
constexpr std::int64_t kShareRows = 1 << 16;

/// What one thread finds in `kShareRows` rows.
struct Share {
  std::vector<std::uint16_t> heads{};  ///< From its first row.
  bool rises = false;                  ///< Whether any key is greater than the one before it.
  bool falls = false;
};

struct Runs {
  Rows offsets{0};
  bool sorted = true;  ///< In either direction.
};

/// Row 0 starts a segment whatever it holds, and is left out.
template <class Bits>
Share find_heads(const Column& column, bool are_flags, std::int64_t begin, std::int64_t end) {
  const Keys keys(column);
  const auto key = [&](std::int64_t row) { return keys.key_of(keys.load<Bits>(row)); };
  // Most blocks have no head, which their bits alone can show.
  const auto is_quiet = [&](const Bits* block) {
    const Bits before = are_flags ? Bits{0} : block[-1];
    Bits changed = 0;
    for (std::int64_t i = 0; i < kBlockRows; ++i) changed |= block[i] ^ before;
    return changed == 0;
  };
  Share share;
  std::array<std::uint16_t, kBlockRows> found{};
  for (std::int64_t first = std::max<std::int64_t>(begin, 1); first < end; first += kBlockRows) {
    const std::int64_t last = std::min(first + kBlockRows, end);
    if (column.stride() == 1 && last - first == kBlockRows &&
        is_quiet(static_cast<const Bits*>(column.data()) + first))
      continue;
    std::size_t count = 0;
    Bits previous = key(first - 1);
    for (std::int64_t row = first; row < last; ++row) {
      const Bits current = key(row);
      found[count] = static_cast<std::uint16_t>(row - begin);
      count += current != (are_flags ? static_cast<Bits>(keys.zero()) : previous);
      share.rises |= current > previous;
      share.falls |= current < previous;
      previous = current;
    }
    share.heads.insert(share.heads.end(), found.begin(), found.begin() + count);
  }
  return share;
}

/// Among the first `rows` rows.
Runs find_runs(const Column& column, bool are_flags, std::int64_t rows,
               runtime::host::Workers& workers, Cancellation* cancellation) {
  const std::size_t bytes = size_of(column.type());
  const auto find = bytes == 1   ? find_heads<std::uint8_t>
                    : bytes == 2 ? find_heads<std::uint16_t>
                    : bytes == 4 ? find_heads<std::uint32_t>
                                 : find_heads<std::uint64_t>;
  std::vector<Share> shares(kernel::divide_up(rows, kShareRows));
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> exhausted = false;
  workers.run(static_cast<int>(std::min<std::size_t>(shares.size(), workers.threads())), [&] {
    try {
      for (std::int64_t i = next++; i < std::ssize(shares); i = next++) {
        if (cancellation != nullptr && cancellation->poll()) return;
        shares[i] = find(column, are_flags, i * kShareRows, std::min((i + 1) * kShareRows, rows));
      }
    } catch (const std::bad_alloc&) {
      exhausted = true;
    }
  });
  if (exhausted) throw std::bad_alloc();
  if (cancellation != nullptr) cancellation->check();

  Runs runs{.sorted = std::ranges::none_of(shares, &Share::rises) ||
                      std::ranges::none_of(shares, &Share::falls)};
  std::size_t count = 2;
  for (const Share& share : shares) count += share.heads.size();
  runs.offsets.reserve(count);
  for (std::int64_t i = 0; i < std::ssize(shares); ++i) {
    if (cancellation != nullptr) cancellation->check();
    for (const std::uint16_t head : shares[i].heads) runs.offsets.push_back(i * kShareRows + head);
  }
  runs.offsets.push_back(rows);
  return runs;
}

bool a_key_returns(const Keys& keys, const Runs& runs, Cancellation* cancellation) {
  if (runs.sorted) return false;
  Numbering numbers(cancellation);
  for (std::int64_t run = 0; run + 1 < std::ssize(runs.offsets); ++run) {
    if (cancellation != nullptr && run % kShareRows == 0) cancellation->check();
    if (numbers(keys[runs.offsets[run]]) != run) return true;
  }
  return false;
}

/// Empty unless each group is one run. Shuffled keys nearly always show that in their first rows.
Rows offsets_of_groups(const Column& column, std::int64_t rows, runtime::host::Workers& workers,
                       Cancellation* cancellation) {
  for (std::int64_t some = std::min(rows, kShareRows);; some = rows) {
    Runs runs = find_runs(column, false, some, workers, cancellation);
    if (a_key_returns(Keys(column), runs, cancellation)) return {};
    if (some == rows) return std::move(runs.offsets);
  }
}

/// Gives each row its group's number, and says how many groups there are.
std::int64_t number_rows(const Column& column, std::vector<std::uint32_t>& ids,
                         runtime::host::Workers& workers, Cancellation* cancellation) {
  ids.reserve(column.size());
  runtime::host::prefer_huge_pages(reinterpret_cast<char*>(ids.data()),
                                   column.size() * sizeof(std::uint32_t));
  RowNumbering numbering(column, workers, cancellation);
  const std::size_t slab = workers.threads() * RowNumbering::kRowsPerThread;
  for (std::size_t first = 0; first < column.size(); first += slab) {
    if (cancellation != nullptr && first > 0) cancellation->check();
    ids.resize(std::min(first + slab, column.size()));
    numbering.number(static_cast<std::int64_t>(first), std::span(ids).subspan(first));
  }
  return numbering.size();
}

// The loop over groups can number the rows as it goes, unless the numbers matter.
bool needs_numbers(const Job& job, bool keeps) {
  return !job.form.interleaved || keeps || job.signature().has(&Slot::is_per_segment);
}

bool has_plain_groups(const Job& job) {
  return !job.device.is_cuda() && job.arrangement &&
         job.arrangement->form == Segments::Form::Groups && job.arrangement->columns.size() == 1;
}

void pack(Job& job) {
  job.arrangement.reset();
  job.form.access.placement = Placement::Packed;
  job.form.interleaved = false;
  job.form.key.reset();
}

}  // namespace

RestatedKeys restate_keys(Job& job, bool keeps, runtime::host::Workers& workers) {
  RestatedKeys restated;
  if (job.device.is_cuda() || !job.arrangement || job.rows == 0) return restated;
  Arrangement& arrangement = *job.arrangement;
  const Column column = arrangement.columns[0];
  const auto check_room = [room = arrangement.count](std::int64_t found) {
    if (found > room) check_verdict({found, kernel::Fault::TooManySegments});
  };

  if (arrangement.form == Segments::Form::Heads || arrangement.form == Segments::Form::Runs) {
    restated.offsets = find_runs(column, arrangement.form == Segments::Form::Heads, job.rows,
                                 workers, job.cancellation)
                           .offsets;
  } else if (has_plain_groups(job)) {
    restated.offsets = offsets_of_groups(column, job.rows, workers, job.cancellation);
  }
  if (!restated.offsets.empty()) {
    job.segments = as_offsets(restated.offsets);
    check_room(job.segments.count);
    job.longest = std::transform_reduce(restated.offsets.begin() + 1, restated.offsets.end(),
                                        restated.offsets.begin(), std::int64_t{0}, std::ranges::max,
                                        std::minus());
    pack(job);
  } else if (arrangement.form == Segments::Form::Groups && needs_numbers(job, keeps) &&
             job.rows <= std::numeric_limits<std::uint32_t>::max()) {
    const std::int64_t groups = number_rows(column, restated.ids, workers, job.cancellation);
    check_room(groups);
    arrangement.form = Segments::Form::Ids;
    arrangement.columns[0] = restated.ids;
    job.segments.count = arrangement.count = groups;
  }
  return restated;
}

std::optional<Job> if_groups_lie_together(const Job& job) {
  if (!has_plain_groups(job)) return std::nullopt;
  Job packed = job;
  pack(packed);
  return packed;
}

}  // namespace scanjit::engine
