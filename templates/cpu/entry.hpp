// How a generated unit turns one of the templates into a function that every thread of a run calls.
// A template may take a second argument: memory for that thread alone, which need not be cleared.
// The unit then says in `NAME_room` how many bytes that is.
#pragma once

#include "templates/common/columns.hpp"
#include "templates/cpu/checkpoint.hpp"
#include "templates/cpu/lanes.hpp"
#include "templates/placement/cursor.hpp"

namespace scanjit::kernel {

template <class Op, class... Room>
constexpr uint64_t room_of(void (* /*kernel*/)(const Run<Op>&, Room&...)) {
  return (sizeof(Room) + ... + 0);
}

template <class Op, class... Room>
void enter(void (*kernel)(const Run<Op>&, Room&...), const Run<Op>& run,
           [[maybe_unused]] void* room) {
  kernel(run, *static_cast<Room*>(room)...);
}

}  // namespace scanjit::kernel

#define SCANJIT_ENTRY(name, ...)                                                 \
  extern "C" const uint64_t name##_room = room_of(__VA_ARGS__);                  \
  extern "C" void name(const Problem* problem, const Columns<Operator>* columns, \
                       const Operator::Uniforms* uniforms, void* room) {         \
    enter(__VA_ARGS__, {*problem, *columns, *uniforms}, room);                   \
  }
