// Runs a compiler on a thread of its own. `std::thread` cannot size a stack, and LLVM's thread
// ends the process when it cannot start.
#include "runtime/deep_stack.hpp"

#include <pthread.h>

#include <cstddef>
#include <future>
#include <utility>

#include "runtime/failure.hpp"

namespace scanjit::runtime {

std::string on_deep_stack(std::function<std::string()> compile) {
  constexpr std::size_t kStackBytes = std::size_t{256} << 20;  // Only touched pages cost memory.
  using Task = std::packaged_task<std::string()>;
  Task task(std::move(compile));
  const auto run = [](void* argument) -> void* {
    (*static_cast<Task*>(argument))();
    return nullptr;
  };

  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_t thread{};
  const int error = ::pthread_create(&thread, &attributes, run, &task);
  ::pthread_attr_destroy(&attributes);
  if (error != 0) throw Failure(Failure::Cause::OutOfMemory, "cannot start the compiler's thread");
  ::pthread_join(thread, nullptr);
  return task.get_future().get();
}

}  // namespace scanjit::runtime
