// The public `Array`.
#include "scanjit/array.hpp"

#include <cstring>
#include <limits>
#include <new>

#include "engine/launch/convert.hpp"
#include "engine/launch/memory.hpp"
#include "runtime/cuda/memory.hpp"

namespace scanjit {
namespace {

void copy(MutableColumn to, Column from) {
  if (to.type() != from.type() || to.size() != from.size()) {
    engine::refuse(to.type() != from.type() ? "column-type" : "column-length",
                   "cannot copy {} {} values to a column of {} {} values", from.size(),
                   to_string(from.type()), to.size(), to_string(to.type()));
  }
  engine::check_address(from, "column", "source");
  engine::check_address(to, "column", "destination");
  const Device device = engine::home_of(to).is_cuda() ? engine::home_of(to) : engine::home_of(from);
  if (device.is_cuda()) {
    runtime::cuda::copy(device.ordinal(), to.data(), from.data(), engine::bytes_of(from));
  } else if (from.size() > 0) {
    std::memmove(to.data(), from.data(), engine::bytes_of(from));
  }
}

}  // namespace

Array::Array(Type type, std::size_t size, Device device)
    : type_(type), size_(size), device_(device) {
  engine::guarded([&] {
    if (size > std::numeric_limits<std::size_t>::max() / size_of(type)) throw std::bad_alloc();
    const std::size_t bytes = size * size_of(type);
    memory_ = device.is_cuda() ? runtime::cuda::allocate(device.ordinal(), bytes)
                               : std::shared_ptr<void>(::operator new(bytes), [](void* memory) {
                                   ::operator delete(memory);
                                 });
  });
}

Array::Array(Column values, Device device) : Array(values.type(), values.size(), device) {
  engine::guarded([&] { copy(*this, values); });
}

void Array::copy_to(MutableColumn destination) const {
  engine::guarded([&] { copy(destination, *this); });
}

}  // namespace scanjit
