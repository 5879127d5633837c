// How the threads of a CPU run share out its work.
#pragma once

#include "templates/cpu/checkpoint.hpp"

namespace scanjit::kernel {

inline uint32_t take_ticket(uint32_t& counter) {
  return __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

/// Every thread makes the same calls. One alone can do all the work, since others may never come.
class WorkQueue {
 public:
  /// Enough parts of a job to keep any number of threads level.
  static constexpr int64_t kShares = 1024;

  explicit WorkQueue(const Problem& problem) : problem_(problem) {}

  /// Takes `grain` indices at a time, in order, so any that one waits for is being worked on.
  /// A visit that runs more than a row has to count them.
  template <class Visit>
  void for_each(int64_t count, Visit visit, int64_t grain = 0) {
    constexpr int64_t kCheckpointVisits = 512;
    if (grain == 0) grain = count / kShares + 1;
    const int64_t tickets = divide_up(count, grain);
    for (; held() < passed_ + tickets; ticket_ = -1) {
      const int64_t begin = (ticket_ - passed_) * grain;
      for (int64_t index = begin; index < lesser(begin + grain, count); ++index) {
        if (++visits_ % kCheckpointVisits == 0) checkpoint(problem_);
        visit(index);
      }
    }
    passed_ += tickets;
  }

 private:
  // A ticket past the end of one loop belongs to the next.
  int64_t held() {
    if (ticket_ < 0) ticket_ = take_ticket(problem_.control->ticket);
    return ticket_;
  }

  const Problem& problem_;
  int64_t ticket_ = -1;
  int64_t passed_ = 0;
  int64_t visits_ = 0;
};

}  // namespace scanjit::kernel
