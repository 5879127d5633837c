// A handler for XLA's foreign function interface, through which JAX starts a staged run on its own
// stream, with no Python. That interface is a stable C ABI, and the structs here have the members
// of its version 0.3 that a handler needs, so building needs no JAX.
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "engine/python/binding/binding.hpp"
#include "engine/python/binding/staged.hpp"

namespace scanjit::python {
namespace {

using namespace nb::literals;

namespace xla {

struct Extension;
struct Failure;

// Every struct starts with its own size, and a list of extensions.
struct Head {
  std::size_t size;
  Extension* extensions = nullptr;
};

struct Version {
  Head head;
  int major, minor;
};

struct Metadata {
  std::size_t size;
  Version version;
  std::uint32_t traits;
};

struct Extension {
  static constexpr int kAsksForMetadata = 1;

  std::size_t size;
  int kind;
  Extension* next;
  Metadata* metadata;
};

struct NewFailure {
  static constexpr int kInvalidArgument = 3;

  Head head;
  const char* message;
  int code;
};

struct StreamQuery {
  Head head;
  void* context;
  void* stream;
};

struct Api {
  Head head;
  Version version;
  const void* internals;
  Failure* (*make_failure)(NewFailure*);
  void* unused[3];
  Failure* (*find_stream)(StreamQuery*);
};

struct Buffer {
  Head head;
  int type;
  void* data;
};

struct Buffers {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* each;
};

struct Text {
  const char* data;
  std::size_t size;
};

struct Attributes {
  Head head;
  std::int64_t count;
  const int* kinds;
  const Text* const* names;
  const Text* const* values;  // If that is their kind.
};

struct Call {
  Head head;
  const Api* api;
  void* context;
  int stage;
  Buffers arguments;
  Buffers results;
  Attributes attributes;
};

}  // namespace xla

// A compiled program names its runs, and may last as long as the process.
struct Registry {
  static Registry& instance() {
    static auto* const registry = new Registry;
    return *registry;
  }

  const StagedRun& find(std::string_view name) {
    const std::shared_lock lock(mutex);
    const auto found = runs.find(name);
    if (found == runs.end()) refuse("xla", "this scan was traced in another process");
    return found->second;
  }

  std::shared_mutex mutex;
  std::map<std::string, StagedRun, std::less<>> runs;
};

template <bool kOnGpu>
xla::Failure* handle(xla::Call* call) {
  if (xla::Extension* asked = call->head.extensions;
      asked != nullptr && asked->kind == xla::Extension::kAsksForMetadata) {
    asked->metadata->version = {{sizeof(xla::Version)}, 0, 3};
    asked->metadata->traits = 0;
    return nullptr;
  }
  xla::StreamQuery query{{sizeof query}, call->context, nullptr};
  if (xla::Failure* failure = kOnGpu ? call->api->find_stream(&query) : nullptr) return failure;
  try {
    std::vector<std::uintptr_t> buffers;
    for (const xla::Buffers* list : {&call->arguments, &call->results}) {
      for (const xla::Buffer* buffer : std::span(list->each, list->count))
        buffers.push_back(reinterpret_cast<std::uintptr_t>(buffer->data));
    }
    const xla::Text& name = *call->attributes.values[0];
    Registry::instance().find({name.data, name.size}).run(buffers, query.stream);
    return nullptr;
  } catch (const std::exception& error) {
    xla::NewFailure failure{{sizeof failure}, error.what(), xla::NewFailure::kInvalidArgument};
    return call->api->make_failure(&failure);
  }
}

}  // namespace

void bind_xla(nb::module_& module) {
  module.def(
      "xla_handler",
      [](bool on_gpu) {
        return nb::capsule(reinterpret_cast<void*>(on_gpu ? handle<true> : handle<false>));
      },
      "on_gpu"_a, "Its call has one attribute: the name of a run.",
      nb::sig("def xla_handler(on_gpu: bool) -> object"));
  module.def(
      "name_for_xla",
      [](std::string name, StagedRun run) {
        run.request.cancelled = nullptr;
        const std::scoped_lock lock(Registry::instance().mutex);
        Registry::instance().runs.emplace(std::move(name), std::move(run));
      },
      "name"_a, "run"_a);
}

}  // namespace scanjit::python
