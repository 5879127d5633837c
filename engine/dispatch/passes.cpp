// A column between two passes has a value for each input row, and lies as the caller's lines do.
#include "engine/dispatch/passes.hpp"

#include <algorithm>

#include "engine/core/arena.hpp"
#include "engine/core/convert.hpp"
#include "engine/dispatch/snapshots.hpp"

namespace scanjit::engine {
namespace {

using Role = Slot::Role;

class PassMaker {
 public:
  PassMaker(const analysis::Operator& op, const Job& job, void* memory)
      : op_(op), passes_{.main = job}, main_(passes_.main), memory_(memory) {}

  Passes make(bool repeats) && {
    for (const analysis::Shift& shift : main_.shifts) passes_.shifts.push_back(fill(shift));
    if (repeats) passes_.repeat.emplace(repeat());
    if (!main_.recalled.empty()) passes_.snapshots.emplace(taking_snapshots(main_));
    passes_.bytes = memory_.bytes();
    return std::move(passes_);
  }

 private:
  struct Temporary {
    Column column;
    Job::View view;
  };

  Temporary take(ir::Type type) {
    const auto rows = static_cast<std::size_t>(main_.rows * main_.lines());
    char* const data = memory_.take<char>(rows * ir::size_of(type));
    const bool interleaves = main_.form.neighbours > 0;
    Job::View view{{data, interleaves ? main_.lines() : 1}, {}};
    std::int64_t across = interleaves ? 1 : main_.rows;
    for (int axis = 0; axis < main_.form.access.axes; ++axis)
      view.across[axis] = std::exchange(across, across * main_.placement.lines.sizes[axis]);
    return {{to_public(type), data, rows}, view};
  }

  void copy_slot(std::size_t position, Job& to) const {
    to.add(main_.signature().columns[position], main_.columns[position], main_.views[position]);
  }

  Job fill(const analysis::Shift& shift) {
    Job job = without_slots(main_);
    const Signature& signature = main_.signature();
    const auto is_read = [&](const Slot& slot) {
      const bool is_input = slot.role == Role::Input || slot.role == Role::Validity;
      return is_input ? slot.index == shift.column
                      : slot.role == Role::Parameter && slot.index < std::ssize(op_.parameters);
    };
    for (std::size_t i = 0; i < signature.columns.size(); ++i) {
      if (is_read(signature.columns[i])) copy_slot(i, job);
    }
    for (std::size_t i = 0; i < signature.scalars.size(); ++i) {
      const Slot& slot = signature.scalars[i];
      if (is_read(slot)) job.add(slot.role, slot.index, main_.scalars[i]);
    }
    for (int output = 0; const int column : {shift.value, shift.flag}) {
      const auto [memory, view] = take(op_.columns[column].type);
      job.add({Role::Output, output++, op_.columns[column].type}, memory, view);
      const std::size_t position = main_.find(Role::Input, column).value();
      main_.columns[position] = memory;
      main_.views[position] = view;
    }
    // A null number is handed on as NaN, and any other null needs a flag.
    if (job.find(Role::Validity, shift.column) && !ir::is_float(op_.columns[shift.column].type)) {
      const auto [memory, view] = take(ir::Type::Bool);
      job.add({Role::PresentFlag}, memory, view);
      main_.add({Role::Validity, shift.value}, memory, view);
    }
    return job;
  }

  Job repeat() {
    Job job = without_slots(main_);
    const int count = static_cast<int>(op_.outputs.size());
    for (int index = 0; index < count; ++index) {
      const auto position =
          index + 1 < count ? main_.find(Role::Output, index) : main_.find(Role::NullFlag, 0);
      if (!position || main_.columns[*position].size() == 0) {
        job.add(Role::Input, index, ir::Value{op_.outputs[index].type});
        continue;
      }
      Slot slot = main_.signature().columns[*position];
      slot.index = index;
      job.overlaps.push_back({job.columns.size(), true});
      for (const Role role : {Role::Input, Role::Output}) {
        slot.role = role;
        job.add(slot, main_.columns[*position], main_.views[*position]);
      }
    }
    job.form.in_place = true;
    const auto [memory, view] = take(ir::Type::Bool);
    main_.add({Role::PresentFlag}, memory, view);
    job.add({Role::Input, count}, memory, view);
    return job;
  }

  const analysis::Operator& op_;
  Passes passes_;
  Job& main_;
  Arena memory_;
};

}  // namespace

Job without_slots(Job job) {
  job.form.access.signature = {};
  job.form.in_place = false;
  job.columns.clear();
  job.views.clear();
  job.scalars.clear();
  job.overlaps.clear();
  job.shifts.clear();
  job.window.reset();
  return job;
}

Passes make_passes(const analysis::Operator& op, const Job& job, bool repeats, void* memory) {
  if (repeats && job.overwrites_keys)
    refuse("overlap", "with 'hold', a window's outputs cannot overwrite the keys");
  return PassMaker(op, job, memory).make(repeats);
}

}  // namespace scanjit::engine
