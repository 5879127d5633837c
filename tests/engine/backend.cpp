// The public API, on the device that SCANJIT_TEST_DEVICE names: `cpu` (the default) or `cuda`.
#include "tests/engine/backend.hpp"

#include <cstdlib>

#include "tests/support/catch.hpp"

namespace scanjit::test {

Device device() {
  static const Device chosen = [] {
    const char* name = std::getenv("SCANJIT_TEST_DEVICE");
    if (name == nullptr || std::string_view(name) != "cuda") return Device::cpu();
    const Machine machine = inspect_machine();
    if (!machine.why_no_gpu.empty()) skip_program(machine.why_no_gpu);
    return machine.devices[1].device;
  }();
  return chosen;
}

bool has_gpu_kernels() { return device().is_cuda(); }

std::size_t few_rows() { return 100'003; }

std::size_t many_rows() { return device().is_cuda() ? 1'200'007 : 200'003; }

Runners make_runners(std::string_view source, const Options& options) {
  static const Engine engine({.threads = 3});
  const Scan scan = engine.compile(source, options);
  const auto outcome = [](const Result& result) {
    return Outcome{result.stats(), result.rows(), result.segments()};
  };
  return {[=](const Request& request) { return outcome(scan.run(request)); },
          [=](const Request& request, const Gradients& gradients) {
            return outcome(scan.backward(request, gradients));
          },
          [=](const Request& request) { return scan.snapshot_bytes(request); }};
}

}  // namespace scanjit::test
