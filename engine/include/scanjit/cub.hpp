// cub::DeviceSegmentedScan's calls, with an operator where CUB takes a functor. This is the one
// header that needs CUDA: its users link the CUDA runtime themselves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "scanjit/cub/call.hpp"
#include "scanjit/cub/environment.hpp"

namespace scanjit {

/// Each function comes in two styles, each with and without the outputs' own begin offsets.
///
/// - Two-phase: with null `storage` it sets `bytes`, launches nothing and looks at no pointer.
/// - Single-phase: `env` is a stream, or a CCCL environment with any of a stream, a memory resource
///   and a determinism requirement.
///
/// `op` is source text or a compiled `Scan`, with one input and one output. `init` is its state.
// NOLINTBEGIN(readability-identifier-naming): the names are CUB's.
struct DeviceSegmentedScan {
  using Operator = detail::ScanOperator;

  /// Why this thread's latest call failed. Empty if it did not.
  static const std::string& last_error() { return detail::last_error(); }

  template <class In, class Out, class Offset>
  static cudaError_t ExclusiveSegmentedSum(void* storage, std::size_t& bytes, const In* in,
                                           Out* out, const Offset* begin, const Offset* end,
                                           std::int64_t count, cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Exclusive, detail::sum_of<In, Out>())
        .over(count, in, out, begin, end)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset>
  static cudaError_t ExclusiveSegmentedSum(void* storage, std::size_t& bytes, const In* in,
                                           Out* out, const Offset* begin, const Offset* end,
                                           const Offset* out_begin, std::int64_t count,
                                           cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Exclusive, detail::sum_of<In, Out>())
        .over(count, in, out, begin, end, out_begin)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t ExclusiveSegmentedSum(const In* in, Out* out, const Offset* begin,
                                           const Offset* end, std::int64_t count,
                                           const Env& env = {}) {
    return detail::run_in(
        env,
        detail::Call(Mode::Exclusive, detail::sum_of<In, Out>()).over(count, in, out, begin, end));
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t ExclusiveSegmentedSum(const In* in, Out* out, const Offset* begin,
                                           const Offset* end, const Offset* out_begin,
                                           std::int64_t count, const Env& env = {}) {
    return detail::run_in(env, detail::Call(Mode::Exclusive, detail::sum_of<In, Out>())
                                   .over(count, in, out, begin, end, out_begin));
  }

  template <class In, class Out, class Offset, Element Init>
  static cudaError_t ExclusiveSegmentedScan(void* storage, std::size_t& bytes, const In* in,
                                            Out* out, const Offset* begin, const Offset* end,
                                            std::int64_t count, const Operator& op, Init init,
                                            cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Exclusive, op, init)
        .over(count, in, out, begin, end)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, Element Init>
  static cudaError_t ExclusiveSegmentedScan(void* storage, std::size_t& bytes, const In* in,
                                            Out* out, const Offset* begin, const Offset* end,
                                            const Offset* out_begin, std::int64_t count,
                                            const Operator& op, Init init,
                                            cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Exclusive, op, init)
        .over(count, in, out, begin, end, out_begin)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, Element Init, detail::Environment Env = cudaStream_t>
  static cudaError_t ExclusiveSegmentedScan(const In* in, Out* out, const Offset* begin,
                                            const Offset* end, std::int64_t count,
                                            const Operator& op, Init init, const Env& env = {}) {
    return detail::run_in(env,
                          detail::Call(Mode::Exclusive, op, init).over(count, in, out, begin, end));
  }

  template <class In, class Out, class Offset, Element Init, detail::Environment Env = cudaStream_t>
  static cudaError_t ExclusiveSegmentedScan(const In* in, Out* out, const Offset* begin,
                                            const Offset* end, const Offset* out_begin,
                                            std::int64_t count, const Operator& op, Init init,
                                            const Env& env = {}) {
    return detail::run_in(
        env, detail::Call(Mode::Exclusive, op, init).over(count, in, out, begin, end, out_begin));
  }

  template <class In, class Out, class Offset>
  static cudaError_t InclusiveSegmentedSum(void* storage, std::size_t& bytes, const In* in,
                                           Out* out, const Offset* begin, const Offset* end,
                                           std::int64_t count, cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, detail::sum_of<In, Out>())
        .over(count, in, out, begin, end)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset>
  static cudaError_t InclusiveSegmentedSum(void* storage, std::size_t& bytes, const In* in,
                                           Out* out, const Offset* begin, const Offset* end,
                                           const Offset* out_begin, std::int64_t count,
                                           cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, detail::sum_of<In, Out>())
        .over(count, in, out, begin, end, out_begin)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedSum(const In* in, Out* out, const Offset* begin,
                                           const Offset* end, std::int64_t count,
                                           const Env& env = {}) {
    return detail::run_in(
        env,
        detail::Call(Mode::Inclusive, detail::sum_of<In, Out>()).over(count, in, out, begin, end));
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedSum(const In* in, Out* out, const Offset* begin,
                                           const Offset* end, const Offset* out_begin,
                                           std::int64_t count, const Env& env = {}) {
    return detail::run_in(env, detail::Call(Mode::Inclusive, detail::sum_of<In, Out>())
                                   .over(count, in, out, begin, end, out_begin));
  }

  template <class In, class Out, class Offset>
  static cudaError_t InclusiveSegmentedScan(void* storage, std::size_t& bytes, const In* in,
                                            Out* out, const Offset* begin, const Offset* end,
                                            std::int64_t count, const Operator& op,
                                            cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, op)
        .over(count, in, out, begin, end)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset>
  static cudaError_t InclusiveSegmentedScan(void* storage, std::size_t& bytes, const In* in,
                                            Out* out, const Offset* begin, const Offset* end,
                                            const Offset* out_begin, std::int64_t count,
                                            const Operator& op, cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, op)
        .over(count, in, out, begin, end, out_begin)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedScan(const In* in, Out* out, const Offset* begin,
                                            const Offset* end, std::int64_t count,
                                            const Operator& op, const Env& env = {}) {
    return detail::run_in(env, detail::Call(Mode::Inclusive, op).over(count, in, out, begin, end));
  }

  template <class In, class Out, class Offset, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedScan(const In* in, Out* out, const Offset* begin,
                                            const Offset* end, const Offset* out_begin,
                                            std::int64_t count, const Operator& op,
                                            const Env& env = {}) {
    return detail::run_in(
        env, detail::Call(Mode::Inclusive, op).over(count, in, out, begin, end, out_begin));
  }

  template <class In, class Out, class Offset, Element Init>
  static cudaError_t InclusiveSegmentedScanInit(void* storage, std::size_t& bytes, const In* in,
                                                Out* out, const Offset* begin, const Offset* end,
                                                std::int64_t count, const Operator& op, Init init,
                                                cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, op, init)
        .over(count, in, out, begin, end)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, Element Init>
  static cudaError_t InclusiveSegmentedScanInit(void* storage, std::size_t& bytes, const In* in,
                                                Out* out, const Offset* begin, const Offset* end,
                                                const Offset* out_begin, std::int64_t count,
                                                const Operator& op, Init init,
                                                cudaStream_t stream = nullptr) {
    return detail::Call(Mode::Inclusive, op, init)
        .over(count, in, out, begin, end, out_begin)
        .two_phase(storage, bytes, stream);
  }

  template <class In, class Out, class Offset, Element Init, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedScanInit(const In* in, Out* out, const Offset* begin,
                                                const Offset* end, std::int64_t count,
                                                const Operator& op, Init init,
                                                const Env& env = {}) {
    return detail::run_in(env,
                          detail::Call(Mode::Inclusive, op, init).over(count, in, out, begin, end));
  }

  template <class In, class Out, class Offset, Element Init, detail::Environment Env = cudaStream_t>
  static cudaError_t InclusiveSegmentedScanInit(const In* in, Out* out, const Offset* begin,
                                                const Offset* end, const Offset* out_begin,
                                                std::int64_t count, const Operator& op, Init init,
                                                const Env& env = {}) {
    return detail::run_in(
        env, detail::Call(Mode::Inclusive, op, init).over(count, in, out, begin, end, out_begin));
  }
};
// NOLINTEND(readability-identifier-naming)

}  // namespace scanjit
