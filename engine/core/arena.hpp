// Lays arrays out in one block. The same code runs twice: first with no block, for its size.
#pragma once

#include <cstddef>
#include <cstdint>

namespace scanjit::engine {

class Arena {
 public:
  static constexpr std::size_t kAlignment = 256;

  /// The block may have any alignment.
  explicit Arena(void* block) : block_(static_cast<char*>(block)) {
    block_ += -reinterpret_cast<std::uintptr_t>(block) % kAlignment;
  }

  /// Null without a block, or for no elements.
  template <class T>
  T* take(std::size_t count) {
    char* const start = block_ != nullptr && count > 0 ? block_ + used_ : nullptr;
    used_ += (count * sizeof(T) + kAlignment - 1) / kAlignment * kAlignment;
    return reinterpret_cast<T*>(start);
  }

  [[nodiscard]] bool is_empty() const { return used_ == 0; }
  /// That the block needs.
  [[nodiscard]] std::size_t bytes() const { return used_ + kAlignment; }

 private:
  char* block_;
  std::size_t used_ = 0;
};

}  // namespace scanjit::engine
