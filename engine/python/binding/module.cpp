// The extension module, and how the library's errors leave it.
#include <exception>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

const char* class_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::Operator: return "OperatorError";
    case Error::Kind::Argument: return "ArgumentError";
    case Error::Kind::System: return "DeviceError";
    case Error::Kind::Internal: break;
  }
  return "Error";
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    try {
      std::rethrow_if_nested(error);
    } catch (nb::python_error& raised) {  // By a signal's handler, which so cancelled the run.
      return raised.restore();
    }
    const nb::object kind = nb::module_::import_("scanjit._errors").attr(class_of(error.kind()));
    const nb::object raised = kind.attr("_from_library")(to_python(error.diagnostics()));
    PyErr_SetObject(kind.ptr(), raised.ptr());
  }
}

}  // namespace
}  // namespace scanjit::python

NB_MODULE(_core, module) {
  using namespace scanjit::python;
  // Scans live in caches until the interpreter ends, and the library prints nothing.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  find_main_thread();
  bind_tensor(module);
  bind_keys(module);
  bind_arrow(module);
  bind_request(module);
  bind_engine(module);
  bind_staged(module);
  bind_xla(module);
  bind_summariser(module);
  bind_stream(module);
  bind_config(module);
}
