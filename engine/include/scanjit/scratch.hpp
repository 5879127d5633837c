// Where a GPU run gets its temporary memory. The CPU always uses the heap.
#pragma once

#include <cstddef>
#include <variant>

struct CUstream_st;

namespace scanjit {

/// Stream-ordered device memory, aligned to 256 bytes. Both calls come before `run` returns.
class MemoryResource {
 public:
  virtual ~MemoryResource() = default;
  virtual void* allocate(std::size_t bytes, CUstream_st* stream) = 0;
  virtual void deallocate(void* memory, std::size_t bytes, CUstream_st* stream) noexcept = 0;
};

/// Device memory of any alignment, of at least `Scan::scratch_bytes`, that is the run's alone
/// until it has finished.
struct ScratchBuffer {
  void* data = nullptr;
  std::size_t bytes = 0;
};

/// By default, a stream-ordered pool of the library's own.
using Scratch = std::variant<std::monostate, MemoryResource*, ScratchBuffer>;

}  // namespace scanjit
