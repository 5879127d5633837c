// Carries out a schedule. A back end supplies only memory, and a way to call an entry.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "engine/backend/candidate.hpp"
#include "engine/codegen/generate.hpp"
#include "engine/request/job.hpp"
#include "engine/segments/arrange.hpp"
#include "engine/segments/repetition.hpp"

namespace scanjit::engine {

/// A kernel's `Columns`, whose layout depends on the variant.
using ViewWords = std::vector<std::int64_t>;

/// A step, with the three arguments of its entry.
struct Call {
  Entry entry;
  bool writes;
  kernel::Problem problem;
  const ViewWords* views;
  const std::uint64_t* uniforms;
};

/// A call's views, as though no output were wanted.
ViewWords without_outputs(const Generated& code, ViewWords views);

/// Serves one run.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Lays out the job's scratch memory, and runs its schedule. The device writes to `report`.
  void execute(const Generated& code, const Job& job, const Terms& terms, kernel::Report* report);

  /// Called once. The memory need not be aligned.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  virtual void arrange(const Arrangement& arrangement, const Arranged& result, void* work) = 0;
  virtual void repeat(const Repetition& repetition, const Arranged& result) = 0;
  /// Only a back end that has `Placement::Sorted` needs this.
  virtual void permute(const Permutation& permutation);

 private:
  /// Fits to the device what a `Problem` leaves to it.
  virtual void adapt(kernel::Problem& problem, const Terms& terms) const = 0;
  /// Each call may start only when the one before it has ended.
  virtual void run(std::span<const Call> calls) = 0;
};

/// For a device that works in host memory.
class HostExecutor : public Executor {
 public:
  void* allocate(std::size_t bytes) override;
  void copy(void* to, const void* from, std::size_t bytes) override;
  void arrange(const Arrangement& arrangement, const Arranged& result, void* work) override;
  void repeat(const Repetition& repetition, const Arranged& result) override;

 private:
  std::unique_ptr<char[]> memory_;
};

}  // namespace scanjit::engine
