// The operator of a CUB-shaped call. Part of scanjit/cub.hpp.
#pragma once

#include <concepts>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "scanjit/engine.hpp"

// NOLINTBEGIN: CUDA's names.
struct __half;
struct __nv_bfloat16;
// NOLINTEND

namespace scanjit::detail {

template <class T>
constexpr Type stored_as() {
  if constexpr (std::is_same_v<T, __half>) {
    return Type::Float16;
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    return Type::BFloat16;
  } else {
    return type_of<T>;
  }
}

/// What an operator calls a column of `T`.
template <class T>
std::string spelling() {
  constexpr Type kType = stored_as<T>();
  if (kType == Type::Bool) return "bool";
  if (kType == Type::Float64) return "double";
  return std::is_integral_v<T> ? std::string(to_string(kType)) + "_t" : "float";
}

/// Source text or a compiled scan, for the length of one call.
class ScanOperator {
 public:
  template <std::convertible_to<std::string_view> Text>
  ScanOperator(const Text& source) : source_(source) {}
  ScanOperator(const Scan& scan) : compiled_(&scan) {}

  static ScanOperator with_own_start(std::string_view source) {
    ScanOperator op(source);
    op.has_own_start_ = true;
    return op;
  }

  /// Text is compiled once a process. A compiled scan keeps the start that it was given.
  [[nodiscard]] Scan compile(bool has_init, bool exact) const {
    if (compiled_ != nullptr) {
      if (!exact) return *compiled_;
      throw Error(Error::Kind::Argument, "determinism",
                  "gpu_to_gpu determinism needs the operator as source text; or compile it with "
                  "Options::exact and leave the requirement out");
    }
    struct Cache {
      Engine engine;
      std::mutex mutex;
      std::map<std::tuple<bool, bool, std::string>, Scan, std::less<>> scans;
    };
    static auto& cache = *new Cache;  // Outlives static destructors.
    const bool from_first_row = !has_init && !has_own_start_;
    const std::tuple key(from_first_row, exact, source_);
    std::unique_lock lock(cache.mutex);
    if (const auto found = cache.scans.find(key); found != cache.scans.end()) return found->second;
    lock.unlock();

    Options options{.exact = exact};
    if (from_first_row) options.start = FirstRow{};
    const Scan scan = cache.engine.compile(source_, options);
    lock.lock();
    return cache.scans.emplace(key, scan).first->second;
  }

 private:
  std::string_view source_;
  const Scan* compiled_ = nullptr;
  bool has_own_start_ = false;
};

/// As in CUB, it accumulates in the type of the sum of two inputs.
template <class In, class Out>
ScanOperator sum_of() {
  static const std::string source =
      "using In = " + spelling<In>() + "; using Out = " + spelling<Out>() + R"(;
    using Sum = decltype(In{} + In{});
    Sum init() { return 0; }
    Sum step(Sum sum, In x) { return sum + x; }
    Out emit(Sum sum) { return static_cast<Out>(sum); })";
  return ScanOperator::with_own_start(source);
}

}  // namespace scanjit::detail
