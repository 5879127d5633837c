// Contexts, lifetimes and failures, against a stand-in for the driver that needs no GPU.
#include <array>
#include <set>
#include <utility>

#include "runtime/cuda/device.hpp"
#include "runtime/cuda/memory.hpp"
#include "runtime/cuda/stream.hpp"
#include "tests/runtime/cuda/mock_driver.hpp"
#include "tests/runtime/support.hpp"

namespace scanjit::runtime::cuda {
namespace {

using test::check_failure;

/// A context of the caller's, with a stream. Each test's has the same handle and a new id.
struct Caller {
  Caller() { context = {.device = 0, .id = ++mock.last_id}; }
  ~Caller() {
    mock.stack.clear();
    mock.fault = CUDA_SUCCESS;
  }

  static inline CUctx_st context;
  test::MockDriver& mock = test::mock_driver();
  CUstream_st stream{.context = &context};
};

/// Launches a kernel that writes to the batch's mailbox.
std::shared_ptr<const Completion> submit(int device, CUstream stream,
                                         std::shared_ptr<const void> resources = nullptr) {
  Submission batch(device, stream, std::move(resources));
  batch.scratch(0);
  const void* mailbox = batch.completion()->mailbox();
  const std::array<const void*, 1> arguments{&mailbox};
  batch.launch({.arguments = arguments});
  return batch.completion();
}

/// Launches two kernels together, which write to `targets`.
void submit_pair(CUstream stream, std::array<int, 2>& targets,
                 std::shared_ptr<const void> resources = nullptr) {
  const std::array addresses{targets.data(), &targets[1]};
  const std::array<const void*, 2> arguments{addresses.data(), &addresses[1]};
  const std::array launches{Launch{.arguments = std::span(arguments).first(1)},
                            Launch{.arguments = std::span(arguments).last(1)}};
  Submission(0, stream, std::move(resources)).launch_all(launches);
}

int mail(const Completion& completion) { return *static_cast<int*>(completion.mailbox()); }

TEST_CASE_METHOD(Caller, "asking where memory is does not initialise the driver") {
  const bool before = std::exchange(mock.initialised, false);
  CHECK_FALSE(device_holding(&stream));
  CHECK_FALSE(std::exchange(mock.initialised, before));
}

TEST_CASE_METHOD(Caller, "memory is allocated on a device, copied and freed") {
  REQUIRE(devices().size() == 2);
  CHECK(devices()[1].architecture == 86);
  CHECK(devices()[1].shared_bytes == 100 << 10);
  auto memory = allocate(1, sizeof(int));
  const void* address = memory.get();
  CHECK(device_holding(address) == 1);
  const int sent = 42;
  int received = 0;
  copy(1, memory.get(), &sent, sizeof sent);
  copy(1, &received, address, sizeof sent);
  CHECK(received == sent);
  memory.reset();
  CHECK_FALSE(device_holding(address));
  CHECK(mock.stack.empty());

  CHECK(device_holding(allocate(0, 0).get()) == 0);
  check_failure(Failure::Cause::OutOfMemory, "2000000 bytes", [] { allocate(0, 2'000'000); });
  check_failure(Failure::Cause::Unavailable, "no GPU 2", [] { allocate(2, 1); });
}

TEST_CASE_METHOD(Caller, "work runs in the stream's context, the caller's or the primary one") {
  submit(0, &stream)->wait();
  CHECK(mock.launched_in == &context);
  submit(0, nullptr)->wait();
  CHECK(mock.launched_in == &mock.primary[0]);
  CHECK(mock.stack.empty());

  mock.stack = {&context};
  submit(0, nullptr)->wait();
  CHECK(mock.launched_in == &context);
  submit(1, nullptr)->wait();
  CHECK(mock.launched_in == &mock.primary[1]);
  check_failure(Failure::Cause::Device, "does not belong to GPU 1", [&] { submit(1, &stream); });
  CHECK(mock.stack == std::vector{&context});
}

TEST_CASE_METHOD(Caller, "dropped work keeps its resources and its mailbox until it has finished") {
  const auto resources = std::make_shared<int>();
  const void* mailbox = submit(0, &stream, resources)->mailbox();
  CHECK(submit(0, &stream)->mailbox() != mailbox);
  CHECK(stream.done == 0);
  CHECK(resources.use_count() == 2);
  stream.drain();
  submit(0, &stream)->wait();
  CHECK(resources.use_count() == 1);
}

TEST_CASE_METHOD(Caller,
                 "a GPU with no memory pools keeps its scratch until the work has finished") {
  void* scratch = nullptr;
  {
    Submission batch(1, nullptr, nullptr);
    scratch = batch.scratch(sizeof(int));
    const std::array<const void*, 1> arguments{&scratch};
    batch.launch({.arguments = arguments});
  }
  CHECK(device_holding(scratch) == 1);
  const auto later = submit(1, nullptr);
  CHECK(device_holding(scratch) == 1);
  later->wait();
  for (int batch = 0; batch < 2; ++batch) const Submission empty(1, nullptr, nullptr);
  CHECK_FALSE(device_holding(scratch));
}

TEST_CASE_METHOD(Caller, "a batch that an exception cuts short is still tracked") {
  const auto resources = std::make_shared<int>();
  submit(0, &stream)->wait();
  const std::size_t allocations = mock.allocations.size();
  mock.fault = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  check_failure(Failure::Cause::Device, "launch", [&] { submit(0, &stream, resources); });
  CHECK(resources.use_count() == 2);
  stream.drain();
  CHECK(mock.allocations.size() == allocations);
}

TEST_CASE_METHOD(Caller, "events and mailboxes are reused, even behind a stalled stream") {
  CUstream_st stalled{.context = &context};
  submit(0, &stalled);
  const auto held = submit(0, &stream);
  const int events = mock.events;
  for (int run = 0; run < 50; ++run) {
    const auto completion = submit(0, &stream);
    CHECK(mail(*completion) == 0);
    stream.drain();
  }
  CHECK(mock.events - events <= 3);
  CHECK(mail(*held) == 1);
}

TEST_CASE_METHOD(Caller, "batches in flight never share a mailbox") {
  std::set<void*> mailboxes;
  for (int run = 0; run < 2000; ++run) mailboxes.insert(submit(0, &stream)->mailbox());
  CHECK(mailboxes.size() == 2000);
}

TEST_CASE_METHOD(Caller, "a copy reads host bytes before it returns") {
  const auto memory = allocate(0, sizeof(int));
  int value = 1;
  Submission(0, &stream, nullptr).copy(memory.get(), &value, sizeof value);
  value = 2;
  stream.drain();
  CHECK(*static_cast<int*>(memory.get()) == 1);
}

TEST_CASE_METHOD(Caller, "failed work throws at every wait") {
  const auto completion = submit(0, &stream);
  mock.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  for (int wait = 0; wait < 2; ++wait) {
    check_failure(Failure::Cause::Device, "a mock error (MOCK)", [&] { completion->wait(); });
  }
}

TEST_CASE_METHOD(Caller, "nothing of a destroyed context is used again") {
  CUstream on = GENERATE(true, false) ? &stream : nullptr;
  const auto resources = std::make_shared<int>();
  auto orphan = submit(0, on, resources);
  mock.stack = {mock.launched_in};
  auto memory = allocate(0, 1);
  mock.stack.clear();
  mock.launched_in->id = 0;
  check_failure(Failure::Cause::Device, "no longer exists", [&] { orphan->wait(); });
  orphan.reset();
  memory.reset();

  context.id = ++mock.last_id;
  const auto completion = submit(0, on);
  completion->wait();
  CHECK(mail(*completion) == 1);
  CHECK(resources.use_count() == 1);
}

TEST_CASE_METHOD(Caller, "captured work keeps its resources as long as the graph lives") {
  const auto resources = std::make_shared<int>();
  CUgraph_st graph;
  stream.capturing = &graph;
  const auto captured = submit(0, &stream, resources);
  stream.capturing = nullptr;
  CHECK(mock.capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
  check_failure(Failure::Cause::Device, "graph", [&] { captured->wait(); });

  for (int run = 0; run < 3; ++run) submit(0, &stream)->wait();
  CHECK(resources.use_count() == 2);
  graph.user_objects.clear();
  submit(0, &stream)->wait();
  CHECK(resources.use_count() == 1);
}

TEST_CASE_METHOD(Caller, "a sequence that recurs gets one graph, with each run's own arguments") {
  const int graphs = mock.graphs;
  std::array<std::array<int, 2>, 4> targets{};
  for (int run = 0; auto& each : targets) {
    submit_pair(&stream, each);
    CHECK(mock.graphs - graphs == (run++ == 0 ? 0 : 1));
  }
  stream.drain();
  for (const auto& each : targets) CHECK(each == std::array{1, 1});

  CUgraph_st graph;
  stream.capturing = &graph;
  submit_pair(&stream, targets[0]);
  stream.capturing = nullptr;
  mock.fault = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  check_failure(Failure::Cause::Device, "launch", [&] { submit_pair(&stream, targets[0]); });
  CHECK(mock.graphs == graphs);
}

TEST_CASE_METHOD(Caller, "graphs that fall out of use let go of their resources") {
  const int graphs = mock.graphs;
  const auto resources = std::make_shared<int>();
  std::array<int, 2> targets{};
  for (int round = 0; round < 100; ++round) {
    stream.id = 0;  // As if it were a new stream with the same handle.
    for (int run = 0; run < 2; ++run)
      submit_pair(&stream, targets, round == 0 ? resources : nullptr);
    stream.drain();
  }
  CHECK(mock.graphs - graphs <= 32);
  CHECK(resources.use_count() == 1);
}

TEST_CASE_METHOD(Caller, "the memory that stages a copy is reused once the copy has run") {
  const auto memory = allocate(0, sizeof(int));
  const std::size_t allocations = mock.allocations.size();
  for (int value = 0; value < 50; ++value) {
    Submission(0, &stream, nullptr).copy(memory.get(), &value, sizeof value);
    stream.drain();
  }
  CHECK(mock.allocations.size() - allocations <= 3);
}

TEST_CASE_METHOD(Caller, "a module loads once, when asked, and never lowers a kernel's limit") {
  {
    const Module module("cubin");
    CHECK(mock.libraries == 0);
    CHECK(module.kernel("k", 0, 100'000).handle != nullptr);
    CHECK(module.kernel("k", 0, 60'000).handle != nullptr);
    CHECK(mock.libraries == 1);
    CHECK(mock.shared_limit == 100'000);
  }
  CHECK(mock.libraries == 1);  // Until another is loaded.
  CHECK(Module("another").kernel("k", 0, 0).handle != nullptr);
  CHECK(mock.libraries == 1);
}

}  // namespace
}  // namespace scanjit::runtime::cuda
