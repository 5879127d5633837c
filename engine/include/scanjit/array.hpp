// A column that owns its memory, for programs that do not manage device memory themselves.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "scanjit/api.hpp"
#include "scanjit/column.hpp"
#include "scanjit/device.hpp"

namespace scanjit {

/// Copies of an array share its memory. Transfers follow the work on the default stream, and are
/// complete when they return.
class SCANJIT_API Array {
 public:
  Array() = default;
  /// Uninitialised.
  Array(Type type, std::size_t size, Device device = Device::cpu());
  /// A copy of `values`, wherever they are.
  Array(Column values, Device device);

  [[nodiscard]] Type type() const { return type_; }
  [[nodiscard]] void* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Device device() const { return device_; }

  operator Column() const { return {type_, data(), size_}; }
  operator MutableColumn() const { return {type_, data(), size_}; }

  /// `destination` must have this array's type and size.
  void copy_to(MutableColumn destination) const;

  template <Element T>
    requires(!std::is_same_v<T, bool>)
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    copy_to(values);
    return values;
  }

 private:
  Type type_ = Type::Bool;
  std::size_t size_ = 0;
  Device device_ = Device::cpu();
  std::shared_ptr<void> memory_;
};

}  // namespace scanjit
