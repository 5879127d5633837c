// Putting work on a caller's CUDA stream, and finding out when it has finished.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "runtime/cuda/module.hpp"

namespace scanjit::runtime::cuda {

inline constexpr int kFirstArchitectureToOverlap = 90;

struct Launch {
  Kernel kernel{};
  unsigned blocks = 1;
  unsigned threads = 1;
  int shared_bytes = 0;
  std::span<const void* const> arguments{};  ///< The address of each of the kernel's arguments.
  /// For sm_90 on: the kernel may start before the one before it ends. It must then execute
  /// `griddepcontrol.wait` before it touches anything that earlier work touches.
  bool overlaps_previous = false;
};

/// The end of some work on a stream. It may be dropped while that work is in flight.
class Completion {
 public:
  static constexpr std::size_t kMailboxBytes = 64;

  virtual ~Completion() = default;

  /// Zeroed, pinned memory that kernels write through this same address and the host reads after
  /// `wait`. It stays valid for the work even if the completion is dropped.
  [[nodiscard]] virtual void* mailbox() const = 0;
  /// Blocks until the work has finished. Throws `Failure` if it failed or was captured.
  virtual void wait() const = 0;
};

/// One batch of asynchronous work. While it lives, a context is current on this thread: the
/// stream's own, else the caller's if that is on `device`, else the device's primary context.
/// Nothing here synchronises. If the stream is being captured, the resources, the mailbox and the
/// copied bytes last as long as the graph, and scratch is the graph's own memory.
class Submission {
 public:
  /// `stream` is a `CUstream`. `resources` is kept alive until the work has finished, also when an
  /// exception cuts the batch short.
  Submission(int device, void* stream, std::shared_ptr<const void> resources);
  /// Frees the scratch in stream order and marks the end of the work.
  ~Submission();

  /// Memory aligned to 256 bytes, from a stream-ordered pool that keeps what is freed. On a GPU
  /// with no pools it is a plain allocation, and the driver may wait as it makes or frees one.
  void* scratch(std::size_t bytes);
  /// From host or device memory to device memory. Host bytes are read before this returns.
  void copy(void* to, const void* from, std::size_t bytes);
  void launch(const Launch& launch);
  /// The same as launching each in turn, but quicker if the stream has had these kernels before.
  /// For that the driver allocates a graph, which keeps the resources until it falls out of use.
  void launch_all(std::span<const Launch> launches);

  /// To be waited for only once this submission is destroyed.
  [[nodiscard]] std::shared_ptr<const Completion> completion() const;

 private:
  struct Batch;
  std::unique_ptr<Batch> batch_;
};

}  // namespace scanjit::runtime::cuda
