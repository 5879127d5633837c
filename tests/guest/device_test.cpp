// A GPU that is missing or full is a clear error, after which the same engine goes on. The driver
// is a stand-in that runs nothing.
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <string_view>

#include "scanjit/scanjit.h"
#include "tests/guest/support.hpp"
#include "tests/runtime/cuda/mock_driver.hpp"

namespace {
std::string_view hidden_library;
}  // namespace

/// Takes the place of the C library's, to make a library missing that this machine has.
extern "C" __attribute__((visibility("default"))) void* dlopen(const char* file,
                                                               int flags) noexcept {
  static const auto real = reinterpret_cast<decltype(&dlopen)>(::dlsym(RTLD_NEXT, "dlopen"));
  const bool hidden = file != nullptr && !hidden_library.empty() && (flags & RTLD_NOLOAD) == 0 &&
                      std::string_view(file).find(hidden_library) != std::string_view::npos;
  return real(hidden ? "libmissing.so" : file, flags);
}

namespace scanjit::test {
namespace {

template <class Call>
void check_system_error(const std::string& code, const std::string& part, Call call) {
  try {
    call();
    FAIL_CHECK("no error that mentions " << part);
  } catch (const Error& error) {
    CHECK(error.kind() == Error::Kind::System);
    CHECK(error.code() == code);
    CHECK_THAT(error.what(), contains(part));
  }
}

/// Fails for lack of scratch memory, and then gets exactly as much as it said that it needs.
void check_scratch_from_c(const Array& x, const Array& out) {
  scanjit_engine* engine = nullptr;
  scanjit_scan* scan = nullptr;
  REQUIRE(scanjit_engine_create(nullptr, &engine) == SCANJIT_OK);
  const scanjit_options options{.struct_size = sizeof options, .strategy = SCANJIT_STRATEGY_SCAN};
  REQUIRE(scanjit_compile(engine, hash_source(3).c_str(), &options, &scan) == SCANJIT_OK);
  const scanjit_named_column input{"x", {SCANJIT_UINT32, x.data(), x.size()}};
  const scanjit_named_column output{"out", {SCANJIT_UINT32, out.data(), out.size()}};
  const scanjit_allocator empty{nullptr, [](void*, std::size_t, void*) -> void* { return nullptr; },
                                [](void*, void*, std::size_t, void*) {}};
  scanjit_request request{sizeof request, &input, 1, &output, 1};
  request.allocator = &empty;
  CHECK(scanjit_run(scan, &request, nullptr) == SCANJIT_ERROR_SYSTEM);
  CHECK_THAT(scanjit_error_message(), contains("the allocator has no"));

  REQUIRE(scanjit_scratch_bytes(scan, &request, 0, &request.scratch_bytes) == SCANJIT_OK);
  const Array scratch(Type::UInt8, request.scratch_bytes, Device::cuda());
  request.allocator = nullptr;
  request.scratch = scratch.data();
  CHECK(scanjit_run(scan, &request, nullptr) == SCANJIT_OK);
  mock_driver().default_stream.queue.clear();
  scanjit_scan_destroy(scan);
  scanjit_engine_destroy(engine);
}

// Small runs have tiles of their own, which a caller should never notice.
void check_sizes_are_alike() {
  const Array rows(Type::UInt32, 1 << 18, Device::cuda());
  const auto request = [&](std::size_t size) {
    const MutableColumn column(Type::UInt32, rows.data(), size);
    return Request{.inputs = {{"x", column}}, .outputs = {{"out", column}}};
  };
  const Scan scan = Engine().compile(hash_source(3));
  CHECK(scan.prepare(request(1)).compile_ms > 0);
  CHECK(scan.prepare(request(rows.size())).compile_ms == 0);
  for (std::size_t size = 1 << 13; size < rows.size(); size += 1 << 13) {
    CHECK(scan.scratch_bytes(request(size), Device::cuda()) <=
          scan.scratch_bytes(request(size + 1), Device::cuda()));
  }
}

// One story, because a library that has been found stays loaded.
TEST_CASE("the engine outlasts a missing NVRTC, a missing driver and a full GPU") {
  const auto folder =
      std::filesystem::temp_directory_path() / ("scanjit-device-" + std::to_string(::getpid()));
  ::setenv("SCANJIT_CACHE_DIR", folder.c_str(), /*overwrite=*/1);
  const Scan scan = compile_hash(Engine(), 3);

  hidden_library = "libnvrtc";
  check_system_error("unavailable", "no NVRTC", [&] { scan.prepare_for("sm_86"); });
  CHECK_THAT(inspect_machine().why_no_gpu, contains("no NVRTC"));
  CHECK(matches_the_loop(scan, 3));

  hidden_library = "libcuda";
  check_system_error("unavailable", "no NVIDIA driver",
                     [] { Array(Type::Bool, 1, Device::cuda()); });
  CHECK_THAT(inspect_machine().why_no_gpu, contains("no NVIDIA driver"));
  CHECK(matches_the_loop(scan, 3));
  CHECK(scan.prepare_for("sm_86").cache == CacheResult::Miss);

  // What was compiled with no GPU is in the cache for an engine that has one.
  hidden_library = {};
  const Array x(Type::UInt32, 100'000, Device::cuda());
  const Array out(Type::UInt32, x.size(), Device::cuda());
  const Request request{.inputs = {{"x", x}}, .outputs = {{"out", out}}};
  CHECK(compile_hash(Engine(), 3).prepare(request).cache == CacheResult::Disk);

  MockDriver& mock = mock_driver();
  const std::size_t room = std::exchange(mock.largest_allocation, 0);
  check_system_error("out-of-memory", "CUDA", [] { Array(Type::Bool, 1, Device::cuda()); });
  check_system_error("out-of-memory", "CUDA", [&] { scan.run(request); });
  CHECK(mock.launched_in == nullptr);
  mock.largest_allocation = room;
  scan.run(request);
  CHECK(mock.launched_in != nullptr);
  CHECK(mock.stack.empty());

  check_scratch_from_c(x, out);
  check_sizes_are_alike();
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace scanjit::test
