// Lets Python handle its signals during a long run, so that Ctrl-C ends it.
#include <pthread.h>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

unsigned long main_thread = 0;

}  // namespace

void find_main_thread() {
  const nb::object thread = nb::module_::import_("threading").attr("main_thread")();
  main_thread = nb::cast<unsigned long>(thread.attr("ident"));
  ::pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
}

bool run_signal_handlers() {
  // No other thread has handlers to run, and a daemon that took the GIL at exit would be killed.
  if (PyThread_get_thread_ident() != main_thread) return false;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  return false;
}

}  // namespace scanjit::python
