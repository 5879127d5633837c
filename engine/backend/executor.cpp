// From a schedule's steps to calls.
#include "engine/backend/executor.hpp"

#include <cstring>
#include <stdexcept>
#include <vector>

#include "engine/backend/arguments.hpp"
#include "engine/backend/schedule.hpp"
#include "runtime/host/pages.hpp"

namespace scanjit::engine {

ViewWords without_outputs(const Generated& code, ViewWords views) {
  const Access& access = code.variant.access;
  const std::vector<Slot>& slots = access.signature.columns;
  const std::size_t words = view_words(access);
  for (std::size_t i = 0; i < views.size() / words; ++i) {
    if (slots[i % slots.size()].is_written()) views[i * words] = 0;
  }
  return views;
}

void Executor::permute(const Permutation& /*permutation*/) {
  throw std::logic_error("this back end sorts no groups");
}

void Executor::execute(const Generated& code, const Job& job, const Terms& terms,
                       kernel::Report* report) {
  auto [problem, views, returns] = make_arguments(code, job, *this);
  problem.report = report;
  if (problem.control == nullptr) report->segments = job.segments.count * job.lines();
  problem.loop_limit = terms.loop_limit;
  adapt(problem, terms);
  const std::vector<std::uint64_t> uniforms = code.uniforms(job.scalars);

  const std::vector<Step> steps = schedule(code, job, problem);
  ViewWords only_inputs;
  std::vector<Call> calls;
  calls.reserve(steps.size());
  for (const auto& [entry, writes, rehearsed, tree_level] : steps) {
    if (!writes && only_inputs.empty()) only_inputs = without_outputs(code, views);
    problem.rehearsed = rehearsed;
    problem.tree_level = tree_level;
    problem.alone &= !rehearsed;
    problem.rehearses = !writes;
    calls.push_back({entry, writes, problem, writes ? &views : &only_inputs, uniforms.data()});
  }
  run(calls);
  for (const Permutation& output : returns) permute(output);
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

void HostExecutor::repeat(const Repetition& repetition, const Arranged& result) {
  repetition.write(0, 1, result);
}

}  // namespace scanjit::engine
