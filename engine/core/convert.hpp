// Between the public vocabulary and that of the layers below.
#pragma once

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "analysis/ir/diagnostic.hpp"
#include "analysis/ir/value.hpp"
#include "analysis/transforms/signature.hpp"
#include "runtime/fork_barrier.hpp"
#include "runtime/host/arithmetic.hpp"
#include "scanjit/error.hpp"
#include "scanjit/types.hpp"

namespace scanjit::engine {

static_assert(static_cast<int>(Type::Float64) == static_cast<int>(ir::Type::F64) &&
              static_cast<int>(Type::UInt8) == static_cast<int>(ir::Type::U8));

inline Type to_public(ir::Type type) { return static_cast<Type>(type); }
inline Scalar to_public(ir::Value value) { return {to_public(value.type), &value.bits}; }

/// The type in which an operator sees a column.
inline ir::Type computed_as(Type type) {
  return type == Type::Float16 || type == Type::BFloat16 ? ir::Type::F32
                                                         : static_cast<ir::Type>(type);
}

inline analysis::Slot::Encoding encoding_of(Type type) {
  using enum analysis::Slot::Encoding;
  return type == Type::Float16 ? Float16 : type == Type::BFloat16 ? BFloat16 : Plain;
}

inline ir::Value to_ir(Scalar scalar) {
  ir::Value value{computed_as(scalar.type())};
  const Scalar computed = scalar.to(to_public(value.type)).value_or(scalar);
  std::memcpy(&value.bits, computed.data(), size_of(computed.type()));
  return value;
}

Diagnostic to_public(const analysis::Diagnostic& diagnostic);

/// Throws the `Error` for a bad argument.
template <class... Arguments>
[[noreturn]] void refuse(const char* code, fmt::format_string<Arguments...> message,
                         Arguments&&... arguments) {
  throw Error(Error::Kind::Argument, code,
              fmt::format(message, std::forward<Arguments>(arguments)...));
}

/// Throws the exception being handled as an `Error`.
[[noreturn]] void rethrow_as_error();

/// Calls `work`, and lets nothing but `Error` out. Every public function goes through this.
template <class Work>
decltype(auto) guarded(Work work) {
  const runtime::ForkBarrier barrier;
  const runtime::host::DefaultArithmetic arithmetic;
  try {
    return work();
  } catch (const std::exception&) {
    rethrow_as_error();
  }
}

}  // namespace scanjit::engine
