// From a schedule's steps to calls.
#include "engine/backend/executor.hpp"

#include <cstring>
#include <vector>

#include "engine/backend/arguments.hpp"
#include "engine/backend/schedule.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {
namespace {

std::vector<kernel::View> without_outputs(std::vector<kernel::View> views,
                                          const Signature& signature) {
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (signature.columns[i].is_written()) views[i].data = nullptr;
  }
  return views;
}

}  // namespace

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
  for (const auto& [entry, writes, mended, rehearsed, round] : steps) {
    if (!writes && only_inputs.empty())
      only_inputs = without_outputs(views, code.variant.access.signature);
    problem.mended = mended;
    problem.rehearsed = rehearsed;
    problem.round = round;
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
