// Runs a compiler on a thread of its own.
#include "runtime/deep_stack.hpp"

#include <future>
#include <optional>
#include <utility>

// After <utility>, which it uses without including.
#include <llvm/Support/thread.h>

namespace scanjit::runtime {

std::string on_deep_stack(std::function<std::string()> compile) {
  constexpr std::optional<unsigned> kStackBytes = 256U << 20;  // Only touched pages cost memory.
  std::packaged_task<std::string()> task(std::move(compile));
  std::future<std::string> result = task.get_future();
  llvm::thread(kStackBytes, [&task] { task(); }).join();
  return result.get();
}

}  // namespace scanjit::runtime
