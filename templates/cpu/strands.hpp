// How threads share out tiles that may have to run one after another. The rows fall into strands of
// whole segments, and each strand into tiles. A thread takes a strand for its own, and helps with
// others' only when none is left, so many segments run in parallel even if no tile can.
#pragma once

#include "templates/cpu/span.hpp"
#include "templates/cpu/work_queue.hpp"

extern "C" int usleep(unsigned microseconds);

namespace scanjit::kernel {

struct Strand {
  int64_t index;
  Span rows;
};

/// Kept in a word for each strand, which starts as zero.
class StrandTickets {
 public:
  /// What threads other than the owner should do.
  enum class Help : uint32_t { Join = 0, Wait = 1U << 30, Leave = 1U << 31 };

  StrandTickets(const Problem& problem, int64_t strand) : word_(problem.strand_tickets[strand]) {}

  [[nodiscard]] int64_t take() const { return take_ticket(word_) % kWait; }

  [[nodiscard]] Help help() const {
    const uint32_t word = __atomic_load_n(&word_, __ATOMIC_RELAXED);
    return word >= uint32_t(Help::Leave) ? Help::Leave : word >= kWait ? Help::Wait : Help::Join;
  }

  /// `Leave` is final.
  void advise(Help help) const {
    if (help == Help::Join) __atomic_fetch_and(&word_, ~kWait, __ATOMIC_RELAXED);
    __atomic_fetch_or(&word_, uint32_t(help), __ATOMIC_RELAXED);
  }

 private:
  static constexpr auto kWait = uint32_t(Help::Wait);

  uint32_t& word_;
};

/// Calls `visit(strand, span, take_next)` for each tile. It says whether the tile could overlap the
/// one before it, and if so it has called `take_next`, which gives the thread's next span.
template <class Visit>
void for_each_tile(const Problem& problem, Visit visit) {
  using Help = StrandTickets::Help;
  constexpr int64_t kStrands = 256;  // And up to twice as many.
  constexpr int64_t kTilesWorthWaiting = 16;
  constexpr unsigned kNapMicroseconds = 100;
  const int64_t tile_rows = problem.tile_rows;
  const int64_t rows = greater<int64_t>(problem.live_rows() / tile_rows / kStrands, 1) * tile_rows;
  const int64_t strands = divide_up(problem.live_rows(), rows);

  const auto work = [&](int64_t index, bool owns) __attribute__((noinline)) {
    const Strand strand{index, Span::of_segments_in(problem, index * rows, (index + 1) * rows)};
    const StrandTickets tickets(problem, index);
    Span next = strand.rows;
    const auto take_next = [&]() -> const Span& {
      const int64_t begin = strand.rows.begin + tickets.take() * tile_rows;
      return next = next.moved(problem.segments, begin, lesser(begin + tile_rows, strand.rows.end));
    };
    for (take_next(); next.begin < next.end;) {
      const Span span = next;
      if (visit(strand, span, take_next)) {
        tickets.advise(Help::Join);
        continue;
      }
      const bool nearly_done = strand.rows.end - span.end < kTilesWorthWaiting * tile_rows;
      tickets.advise(nearly_done ? Help::Leave : Help::Wait);
      if (!owns) return;
      take_next();
    }
    tickets.advise(Help::Leave);
  };

  WorkQueue(problem).for_each(strands, [&](int64_t index) { work(index, true); }, 1);
  for (;; usleep(kNapMicroseconds)) {
    bool waits = false;
    for (int64_t index = 0; index < strands; ++index) {
      const StrandTickets tickets(problem, index);
      if (tickets.help() == Help::Join) work(index, false);
      waits |= tickets.help() != Help::Leave;
    }
    if (!waits) return;
    checkpoint(problem);
  }
}

}  // namespace scanjit::kernel
