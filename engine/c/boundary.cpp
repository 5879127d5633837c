// Each thread's last error.
#include "engine/c/boundary.hpp"

#include <cxxabi.h>

#include <optional>
#include <vector>

#include "engine/core/convert.hpp"

namespace scanjit::c {
namespace {

struct LastError {
  std::optional<Error> error;
  std::vector<scanjit_diagnostic> diagnostics;
  const char* message = "";
};

thread_local LastError last;

Error current_error() {
  try {
    engine::rethrow_as_error();
  } catch (const Error& error) {
    return error;
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    return {Error::Kind::System, "system", "a callback threw an exception"};
  }
}

}  // namespace

void refuse(std::string_view subject, const std::string& problem) {
  throw Error(Error::Kind::Argument, "c-argument", std::string(subject) + ' ' + problem);
}

scanjit_status record_failure() {
  static_assert(static_cast<int>(Error::Kind::Internal) + 1 == SCANJIT_ERROR_INTERNAL);
  try {
    const Error& error = last.error.emplace(current_error());
    last.message = error.what();
    last.diagnostics.clear();
    for (const Diagnostic& each : error.diagnostics()) last.diagnostics.push_back(to_c(each));
    return static_cast<scanjit_status>(error.kind()) + SCANJIT_ERROR_OPERATOR;
  } catch (const std::bad_alloc&) {
    last = {.error = {}, .diagnostics = {}, .message = "error: out of host memory"};
    return SCANJIT_ERROR_SYSTEM;
  }
}

void check_struct_size(std::size_t size, std::size_t least, std::string_view name) {
  constexpr std::size_t kImplausible = 4096;  // More likely a field that was never set.
  if (size < least || size >= kImplausible) {
    refuse(name, "has the struct_size " + std::to_string(size) + "; set it to the struct's sizeof");
  }
}

scanjit_diagnostic to_c(const Diagnostic& diagnostic) {
  return {.severity = static_cast<std::int32_t>(diagnostic.severity),
          .line = diagnostic.line,
          .column = diagnostic.column,
          .code = diagnostic.code.c_str(),
          .message = diagnostic.message.c_str(),
          .file = diagnostic.file.c_str(),
          .excerpt = diagnostic.excerpt.c_str()};
}

}  // namespace scanjit::c

const char* scanjit_error_message() { return scanjit::c::last.message; }

const scanjit_diagnostic* scanjit_error_diagnostic(size_t index) {
  const auto& diagnostics = scanjit::c::last.diagnostics;
  if (index < diagnostics.size()) return &diagnostics[index];

  // An error that there was no memory to record still has its first diagnostic.
  static constexpr scanjit_diagnostic kOutOfMemory{SCANJIT_SEVERITY_ERROR, 0,  0, "out-of-memory",
                                                   "out of host memory",   "", ""};
  return index == 0 && *scanjit::c::last.message != '\0' ? &kOutOfMemory : nullptr;
}
