// Turns a CUB-shaped call into a request. Part of scanjit/cub.hpp.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scanjit/cub/operator.hpp"

namespace scanjit::detail {

inline std::string& last_error() {
  thread_local std::string message;
  return message;
}

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw Error(Error::Kind::System, "device", cudaGetErrorString(status));
}

inline void require(bool holds, const char* otherwise) {
  if (!holds) throw Error(Error::Kind::Argument, "argument", otherwise);
}

/// What the null stream means depends on how the caller is compiled, which the library cannot see.
inline cudaStream_t as_meant(cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (stream == nullptr) return cudaStreamPerThread;
#endif
  return stream;
}

/// The bytes from `pointer` to the end of its allocation.
inline std::size_t bytes_from(const void* pointer) {
  static const auto attributes_of = [] {
    void* function = nullptr;
#if CUDART_VERSION >= 12050
    require(cudaGetDriverEntryPointByVersion("cuPointerGetAttributes", &function, 12000,
                                             cudaEnableDefault));
#else
    require(cudaGetDriverEntryPoint("cuPointerGetAttributes", &function, cudaEnableDefault));
#endif
    return reinterpret_cast<decltype(&::cuPointerGetAttributes)>(function);
  }();
  CUdeviceptr start = 0;
  std::size_t size = 0;
  unsigned type = 0;
  std::array which{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                   CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  std::array<void*, which.size()> answers{&start, &size, &type};
  const auto address = reinterpret_cast<CUdeviceptr>(pointer);
  attributes_of(which.size(), which.data(), answers.data(), address);
  require(type == CU_MEMORYTYPE_DEVICE && address - start < size,
          "the input and the output must be in device or managed memory");
  return size - (address - start);
}

/// CUB's calls do not say how many rows there are. A column is taken to run to the end of its
/// allocation, and to be no larger than the GPU's memory, which is what sizes the scratch.
class Call {
 public:
  Call(Mode mode, const ScanOperator& op, std::optional<Scalar> init = {})
      : mode_(mode), op_(op), init_(init) {}

  template <class In, class Out, class Offset, class... Offsets>
  Call& over(std::int64_t count, const In* in, Out* out, const Offset* begin,
             const Offsets*... others) {
    static_assert(std::is_integral_v<Offset> && sizeof(Offset) >= 4, "offsets have 32 or 64 bits");
    count_ = count;
    in_ = {stored_as<In>(), in, 0};
    out_ = {stored_as<Out>(), out, 0};
    offsets_ = {Column(begin, count), Column(others, count)...};
    return *this;
  }

  cudaError_t two_phase(void* storage, std::size_t& bytes, cudaStream_t stream) const {
    if (storage != nullptr) return run(stream, ScratchBuffer{storage, bytes}, false);
    return report([&] { bytes = most_scratch(op_.compile(init_.has_value(), false)); });
  }

  cudaError_t run(cudaStream_t stream, Scratch scratch, bool exact) const {
    return report([&] {
      const Scan scan = op_.compile(init_.has_value(), exact);
      if (count_ == 0) return;
      const Device device = current_device();
      const std::size_t most = memory_of(device);
      Request request =
          request_for(scan, std::min(most, input_bytes()), std::min(most, output_bytes()));
      request.stream = as_meant(stream);
      // The query could not know that the input would have to be copied aside.
      const auto* buffer = std::get_if<ScratchBuffer>(&scratch);
      const bool outgrown = buffer != nullptr && in_.data() == out_.data() &&
                            scan.scratch_bytes(request, device) > buffer->bytes &&
                            buffer->bytes >= most_scratch(scan);
      if (!outgrown) request.scratch = scratch;
      scan.run(request);
    });
  }

 private:
  template <class Work>
  cudaError_t report(const Work& work) const {
    last_error().clear();
    try {
      require(count_ >= 0, "the number of segments is negative");
      work();
      return cudaSuccess;
    } catch (const Error& error) {
      last_error() = error.what();
      if (error.code() == "out-of-memory") return cudaErrorMemoryAllocation;
      const bool is_callers =
          error.kind() == Error::Kind::Operator || error.kind() == Error::Kind::Argument;
      return is_callers ? cudaErrorInvalidValue : cudaErrorUnknown;
    }
  }

  static Device current_device() {
    int ordinal = 0;
    require(cudaGetDevice(&ordinal));
    return Device::cuda(ordinal);
  }

  static std::size_t memory_of(Device device) {
    static const Machine machine = inspect_machine();
    const auto found = std::ranges::find(machine.devices, device, &DeviceInfo::device);
    if (found == machine.devices.end())
      throw Error(Error::Kind::System, "device", machine.why_no_gpu);
    return found->memory_bytes;
  }

  /// Arrays carved from one allocation do not overlap, so each ends before the next begins. One
  /// that does not come after `column` wraps around to a huge distance.
  static std::size_t distance(const void* column, const void* other) {
    return other == column
               ? SIZE_MAX
               : reinterpret_cast<std::uintptr_t>(other) - reinterpret_cast<std::uintptr_t>(column);
  }

  [[nodiscard]] std::size_t input_bytes() const {
    return std::min(bytes_from(in_.data()), distance(in_.data(), out_.data()));
  }

  [[nodiscard]] std::size_t output_bytes() const {
    std::size_t bytes = std::min(bytes_from(out_.data()), distance(out_.data(), in_.data()));
    for (const Column& offsets : offsets_)
      bytes = std::min(bytes, distance(out_.data(), offsets.data()));
    return bytes;
  }

  /// For the largest columns that there can be, at made-up addresses that keep them apart.
  [[nodiscard]] std::size_t most_scratch(const Scan& scan) const {
    const auto address = [](std::uintptr_t number) {
      return reinterpret_cast<void*>(number << 52);  // NOLINT(performance-no-int-to-ptr)
    };
    Call largest = *this;
    largest.in_ = {in_.type(), address(1), 0};
    largest.out_ = {out_.type(), address(2), 0};
    for (Column& offsets : largest.offsets_) offsets = {offsets.type(), address(3), offsets.size()};
    if (init_) largest.init_ = 0;
    const Device device = current_device();
    return scan.scratch_bytes(largest.request_for(scan, memory_of(device), memory_of(device)),
                              device);
  }

  [[nodiscard]] Request request_for(const Scan& scan, std::size_t in_bytes,
                                    std::size_t out_bytes) const {
    const Analysis& analysis = scan.analysis();
    require(analysis.inputs.size() == 1 && analysis.outputs.size() == 1 && !analysis.compacts,
            "the operator must have one input, one output and no keep; Scan::run takes any other");
    require(!init_ || analysis.state.size() == 1, "an initial value needs a state of one number");
    std::size_t in_rows = in_bytes / size_of(in_.type());
    std::size_t out_rows = out_bytes / size_of(out_.type());
    std::optional<Column> out_begin;
    if (offsets_.size() == 3) {
      out_begin = offsets_[2];
    } else {
      in_rows = out_rows = std::min(in_rows, out_rows);
    }
    Request request{.inputs = {{analysis.inputs[0].name, {in_.type(), in_.data(), in_rows}}},
                    .outputs = {{analysis.outputs[0].name, {out_.type(), out_.data(), out_rows}}},
                    .segments = Segments::ranges(offsets_[0], offsets_[1], out_begin),
                    .mode = mode_};
    if (init_) request.initial_state = {{analysis.state[0].name, *init_}};
    return request;
  }

  Mode mode_;
  ScanOperator op_;
  std::optional<Scalar> init_;
  std::int64_t count_ = 0;
  Column in_;
  MutableColumn out_;
  std::vector<Column> offsets_;  ///< Begin, end and perhaps output begin.
};

}  // namespace scanjit::detail
