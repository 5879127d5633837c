// From a schedule's steps to calls.
#include "engine/backend/executor.hpp"

#include <cstring>
#include <vector>

#include "engine/backend/arguments.hpp"
#include "engine/backend/schedule.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {

std::vector<kernel::View> without_outputs(const Generated& code, const kernel::View* views) {
  std::vector<kernel::View> inputs;
  for (const Slot& slot : code.variant.access.signature.columns) {
    inputs.push_back(*views++);
    if (slot.is_written()) inputs.back().data = nullptr;
  }
  return inputs;
}

void Executor::execute(const Generated& code, const Job& job, const Terms& terms,
                       kernel::Report* report) {
  auto [problem, views] = make_arguments(code, job, *this);
  problem.report = report;
  problem.loop_limit = terms.loop_limit;
  adapt(problem, terms);
  const std::vector<std::uint64_t> uniforms = code.uniforms(job.scalars);

  const std::vector<Step> steps = schedule(code, job, problem);
  std::vector<kernel::View> only_inputs;
  std::vector<Call> calls;
  calls.reserve(steps.size());
  for (const auto& [entry, writes, rehearsed] : steps) {
    if (!writes && only_inputs.empty()) only_inputs = without_outputs(code, views.data());
    problem.rehearsed = rehearsed;
    calls.push_back(
        {entry, writes, problem, (writes ? views : only_inputs).data(), uniforms.data()});
  }
  run(calls);
}

void* HostExecutor::allocate(std::size_t bytes) {
  memory_ = std::make_unique_for_overwrite<char[]>(bytes);
  runtime::host::prefer_huge_pages(memory_.get(), bytes);
  return memory_.get();
}

void HostExecutor::copy(void* to, const void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

void HostExecutor::arrange(const Arrangement& arrangement, const Arranged& result, void* /*work*/) {
  arrange_on_host(arrangement, result);
}

}  // namespace scanjit::engine
