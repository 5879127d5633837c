// A staged column's address has its buffer's number above the 48 bits that any offset takes. So the
// code that builds an ordinary request builds a staged one too.
#include "engine/python/binding/staged.hpp"

#include <nanobind/stl/map.h>

#include <deque>
#include <map>
#include <mutex>

#include "engine/python/binding/binding.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

constexpr int kOffsetBits = 48;

// NOLINTBEGIN(performance-no-int-to-ptr): Python knows addresses as numbers.
void* pointer_to(std::uintptr_t address) { return reinterpret_cast<void*>(address); }
// NOLINTEND(performance-no-int-to-ptr)

Tensor placeholder(std::uintptr_t buffer, const std::vector<std::size_t>& shape,
                   const std::vector<std::int64_t>& strides, std::string_view type) {
  if (shape.size() != strides.size()) throw nb::index_error();
  return {
      nb::ndarray<nb::ro>(pointer_to((buffer + 1) << kOffsetBits), shape.size(), shape.data(),
                          nb::handle(), strides.data(), dtype_named(type), nb::device::cpu::value),
      /*writable=*/true};
}

// None for a column that is empty, or that has real memory.
std::optional<std::size_t> buffer_of(Column column) {
  const std::uintptr_t number = reinterpret_cast<std::uintptr_t>(column.data()) >> kOffsetBits;
  return number > 0 ? std::optional(number - 1) : std::nullopt;
}

template <class Entry>
auto* column_in(Entry& entry) {
  if constexpr (requires { entry.column; }) {
    return &entry.column;
  } else {
    return std::get_if<Column>(&entry.value);
  }
}

std::optional<std::size_t> buffer_in(const auto& entry) {
  const auto* column = column_in(entry);
  return column != nullptr ? buffer_of(*column) : std::nullopt;
}

// With no buffers, every column is null.
class Relocation {
 public:
  explicit Relocation(std::span<const std::uintptr_t> buffers) : buffers_(buffers) {}

  template <class Memory>
  void operator()(BasicColumn<Memory>& column) const {
    const std::optional<std::size_t> buffer = buffer_of(column);
    if (!buffer) return;
    const auto offset = reinterpret_cast<std::uintptr_t>(column.data()) % (1UL << kOffsetBits);
    column = {column.type(), pointer_to(*buffer < buffers_.size() ? buffers_[*buffer] + offset : 0),
              column.size(), column.stride()};
  }

  template <class Entry>
  void operator()(std::vector<Entry>& entries) const {
    for (Entry& entry : entries) {
      if (auto* column = column_in(entry)) (*this)(*column);
    }
  }

  void operator()(Request& request) const {
    all(request.inputs, request.outputs, request.parameters, request.initial_state,
        request.final_state);
    std::vector<Column> columns = request.segments.columns();
    for (Column& column : columns) (*this)(column);
    request.segments = request.segments.with_columns(std::move(columns));
    if (request.window && request.window->on) (*this)(*request.window->on);
    if (request.snapshots) (*this)(*request.snapshots);
  }

  void operator()(Gradients& gradients) const {
    all(gradients.outputs, gradients.final_state, gradients.inputs, gradients.parameters,
        gradients.initial_state);
  }

 private:
  void all(auto&... lists) const { ((*this)(lists), ...); }

  std::span<const std::uintptr_t> buffers_;
};

// The last runs that only their device can find fault with.
class Unchecked {
 public:
  // It outlives the driver, so it is never destroyed.
  static Unchecked& runs() {
    static auto* const runs = new Unchecked;
    return *runs;
  }

  void add(Result result) {
    constexpr std::size_t kMostRuns = 64;
    const std::scoped_lock lock(mutex_);
    if (results_.size() == kMostRuns) results_.pop_front();
    results_.push_back(std::move(result));
  }

  void check() {
    const std::scoped_lock lock(mutex_);
    try {
      for (const Result& result : results_) result.check();
    } catch (const Error& error) {
      results_.clear();
      throw Error(error.kind(), error.diagnostics().front().code,
                  "in an earlier scan, " + error.diagnostics().front().message);
    }
  }

 private:
  std::mutex mutex_;
  std::deque<Result> results_;
};

// For each buffer that has an input, a parameter or an initial state: which of those, and its name.
std::map<std::size_t, std::pair<std::string, std::string>> values_of(const StagedRun& run) {
  std::map<std::size_t, std::pair<std::string, std::string>> values;
  const auto add = [&](const char* kind, const auto& entries) {
    for (const auto& entry : entries) {
      if (const auto buffer = buffer_in(entry)) values[*buffer] = {kind, entry.name};
    }
  };
  add("inputs", run.request.inputs);
  add("parameters", run.request.parameters);
  add("state", run.request.initial_state);
  return values;
}

// The gradients' tensors go by the buffers of their values. None if that leaves nothing to do.
std::optional<StagedRun> backward_of(StagedRun run, const std::map<std::size_t, Tensor>& tensors) {
  const auto add = [&]<class Entry>(const auto& values, std::vector<Entry>& gradients) {
    for (const auto& value : values) {
      const auto buffer = buffer_in(value);
      const auto found = buffer ? tensors.find(*buffer) : tensors.end();
      if (found == tensors.end()) continue;
      Output gradient = found->second.as_output(value.name, /*shaped=*/true);
      using Memory = std::conditional_t<std::is_same_v<Entry, Output>, MutableColumn, Column>;
      gradients.push_back({value.name, Memory(gradient.column), std::move(gradient.dimensions)});
    }
  };
  auto& [outputs, final_state, inputs, parameters, initial_state] = run.gradients.emplace();
  add(std::exchange(run.request.outputs, {}), outputs);
  add(std::exchange(run.request.final_state, {}), final_state);
  add(run.request.inputs, inputs);
  add(run.request.parameters, parameters);
  add(run.request.initial_state, initial_state);
  if ((outputs.empty() && final_state.empty()) ||
      (inputs.empty() && parameters.empty() && initial_state.empty()))
    return std::nullopt;
  return run;
}

}  // namespace

Result StagedRun::run(std::span<const std::uintptr_t> buffers, void* stream) const {
  Unchecked::runs().check();
  StagedRun real = *this;
  const Relocation relocate(buffers);
  relocate(real.request);
  if (real.gradients) relocate(*real.gradients);
  real.request.stream = static_cast<CUstream_st*>(stream);
  Result result =
      real.gradients ? scan.backward(real.request, *real.gradients) : scan.run(real.request);
  if (!request.segments.columns().empty() || request.window || !scan.analysis().lags.empty())
    Unchecked::runs().add(result);
  return result;
}

void bind_staged(nb::module_& module) {
  module.def("placeholder", placeholder, "buffer"_a, "shape"_a, "strides"_a, "type"_a);
  nb::class_<StagedRun>(module, "StagedRun")
      .def(nb::init<Scan, Request>(), "scan"_a, "request"_a)
      .def(
          "snapshot_size",
          [](StagedRun run) {
            Relocation({})(run.request);
            return std::pair(run.scan.snapshot_bytes(run.request), run.scan.snapshot_rows());
          },
          "Their bytes, and how many rows apart they are.")
      .def(
          "with_snapshots",
          [](StagedRun run, const Tensor& tensor) {
            run.request.snapshots = tensor.mutable_column();
            return run;
          },
          "tensor"_a)
      .def("values", values_of)
      .def("backward", backward_of, "gradients"_a)
      .def(
          "run",
          [](const StagedRun& run, const std::vector<std::uintptr_t>& buffers,
             std::uintptr_t stream) { return run.run(buffers, pointer_to(stream)); },
          "buffers"_a, "stream"_a, WithoutGil());
}

}  // namespace scanjit::python
