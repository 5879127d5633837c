// A snapshot is a struct with its widest variables first, and each of those is a strided column.
#include "engine/dispatch/snapshots.hpp"

#include <algorithm>

#include "analysis/ir/traverse.hpp"
#include "analysis/plan/levels.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/passes.hpp"

namespace scanjit::engine {
namespace {

// Those that a row reads of the state before it.
std::vector<int> saved_variables(const analysis::Plan& plan, const Job& job) {
  const analysis::Operator& op = plan.op;
  ir::Tuple roots = op.step;
  roots.insert(roots.end(), plan.written_step.begin(), plan.written_step.end());
  if (job.signature().exclusive) roots.insert(roots.end(), op.emit.begin(), op.emit.end());
  std::vector<int> variables = ir::variables_read(roots, ir::Role::State);
  std::ranges::sort(variables, {},
                    [&](int at) { return std::pair(-ir::size_of(op.state[at].type), at); });
  return variables;
}

int bytes_of_one(const analysis::Plan& plan, const std::vector<int>& variables) {
  std::vector<int> sizes;
  sizes.reserve(variables.size());
  for (const int index : variables) sizes.push_back(ir::size_of(plan.op.state[index].type));
  return sizes.empty() ? 0 : analysis::struct_bytes(sizes);
}

}  // namespace

std::size_t snapshot_bytes(const analysis::Plan& plan, const Job& job) {
  return bytes_of_one(plan, saved_variables(plan, job)) * job.lines() * job.chunks();
}

void add_snapshots(const analysis::Plan& plan, void* memory, Job& job) {
  const auto role = job.signature().backward ? Slot::Role::Snapshot : Slot::Role::NewSnapshot;
  const auto count = static_cast<std::size_t>(job.lines() * job.chunks());
  const std::vector<int> variables = saved_variables(plan, job);
  const int bytes = bytes_of_one(plan, variables);
  for (const int index : variables) {
    const ir::Type type = plan.op.state[index].type;
    const int pitch = bytes / ir::size_of(type);
    Job::View view{{memory, job.snapshots.stride * pitch}, {}};
    for (int axis = 0; axis < job.form.access.axes; ++axis)
      view.across[axis] = job.snapshots.across[axis] * pitch;
    job.add({role, index, type, Slot::Source::Chunk}, {to_public(type), memory, count, pitch},
            view);
    memory = const_cast<void*>(moved(memory, 1, to_public(type)));
  }
}

Job taking_snapshots(const Job& backward) {
  const Signature& signature = backward.signature();
  Job job = without_slots(backward);
  job.form.access.signature = {.exclusive = signature.exclusive,
                               .snapshot_rows = signature.snapshot_rows};
  for (std::size_t i = 0; Slot slot : signature.columns) {
    if (slot.role == Slot::Role::Snapshot) slot.role = Slot::Role::NewSnapshot;
    if (!slot.is_seed() && !slot.is_gradient())
      job.add(slot, backward.columns[i], backward.views[i]);
    ++i;
  }
  for (std::size_t i = 0; const Slot& slot : signature.scalars) {
    if (!slot.is_seed()) job.add(slot.role, slot.index, backward.scalars[i]);
    ++i;
  }
  return job;
}

}  // namespace scanjit::engine
