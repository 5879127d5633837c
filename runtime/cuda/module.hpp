// A cubin, which the driver loads when one of its kernels is first asked for.
#pragma once

#include <memory>
#include <string>

namespace scanjit::runtime::cuda {

struct Kernel {
  void* handle = nullptr;
};

/// Serves every context. Its owner keeps it alive until the work that uses it has finished.
class Module {
 public:
  explicit Module(std::string cubin);
  ~Module();

  /// The `extern "C"` kernel of that name, allowed `shared_bytes` of dynamic shared memory on
  /// `device` and already loaded there, so that its first launch is as cheap as any other.
  [[nodiscard]] Kernel kernel(const char* name, int device, int shared_bytes) const;

 private:
  struct Library;
  std::unique_ptr<Library> library_;
};

}  // namespace scanjit::runtime::cuda
