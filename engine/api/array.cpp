// The public `Array`.
#include "scanjit/array.hpp"

#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "engine/core/convert.hpp"
#include "engine/request/columns.hpp"
#include "runtime/cuda/memory.hpp"

namespace scanjit {
namespace {

void copy(MutableColumn to, Column from);

// The strided side has to be in host memory. A side on a GPU goes through a dense copy.
void copy_strided(MutableColumn to, Column from, Device device) {
  if (device.is_cuda()) {
    if (engine::home_of(to.stride() != 1 ? Column(to) : from).is_cuda())
      engine::refuse("column-address", "a strided column on a GPU cannot be copied");
    const Array dense(from.type(), from.size());
    copy(dense, from);
    return copy(to, dense);
  }
  const auto size = static_cast<std::ptrdiff_t>(size_of(from.type()));
  for (std::ptrdiff_t row = 0; std::cmp_less(row, from.size()); ++row) {
    std::memmove(static_cast<char*>(to.data()) + row * to.stride() * size,
                 static_cast<const char*>(from.data()) + row * from.stride() * size, size);
  }
}

void copy(MutableColumn to, Column from) {
  if (to.type() != from.type() || to.size() != from.size()) {
    engine::refuse(to.type() != from.type() ? "column-type" : "column-length",
                   "cannot copy {} {} values to a column of {} {} values", from.size(),
                   to_string(from.type()), to.size(), to_string(to.type()));
  }
  engine::check_address(from, {"the source of a copy", ""});
  engine::check_address(to, {"the destination of a copy", ""});
  const std::size_t size = size_of(from.type());
  const Device device = engine::home_of(to).is_cuda() ? engine::home_of(to) : engine::home_of(from);
  if (from.size() > 1 && (to.stride() != 1 || from.stride() != 1)) {
    copy_strided(to, from, device);
  } else if (device.is_cuda()) {
    runtime::cuda::copy(device.ordinal(), to.data(), from.data(), from.size() * size);
  } else if (from.size() > 0) {
    std::memmove(to.data(), from.data(), from.size() * size);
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
