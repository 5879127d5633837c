// Sorts every exception into a bad operator, a bad argument, a system failure or our own bug.
#include "engine/core/convert.hpp"

#include <new>
#include <system_error>

#include "runtime/failure.hpp"

namespace scanjit::engine {
namespace {

Error to_error(const runtime::Failure& failure) {
  using enum runtime::Failure::Cause;
  switch (failure.cause()) {
    case Unavailable: return {Error::Kind::System, "unavailable", failure.what()};
    case BadTarget: return {Error::Kind::Argument, "architecture", failure.what()};
    case OutOfMemory: return {Error::Kind::System, "out-of-memory", failure.what()};
    case Device: return {Error::Kind::System, "device", failure.what()};
    case Compiler: break;
  }
  return {Error::Kind::Internal, "internal", failure.what()};
}

}  // namespace

Diagnostic to_public(const analysis::Diagnostic& diagnostic) {
  const auto& [file, line, column, excerpt] = diagnostic.location;
  return {static_cast<Severity>(diagnostic.severity),
          diagnostic.code,
          diagnostic.message,
          file,
          line,
          column,
          excerpt};
}

void rethrow_as_error() {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const analysis::Refusal& refusal) {
    std::vector<Diagnostic> diagnostics;
    for (const auto& diagnostic : refusal.diagnostics())
      diagnostics.push_back(to_public(diagnostic));
    throw Error(Error::Kind::Operator, std::move(diagnostics));
  } catch (const runtime::Failure& failure) {
    throw to_error(failure);
  } catch (const std::bad_alloc&) {
    throw Error(Error::Kind::System, "out-of-memory", "out of host memory");
  } catch (const std::system_error& error) {
    throw Error(Error::Kind::System, "system", error.what());
  } catch (const std::exception& error) {
    throw Error(Error::Kind::Internal, "internal",
                fmt::format("a bug in scanjit: {}", error.what()));
  }
}

}  // namespace scanjit::engine
