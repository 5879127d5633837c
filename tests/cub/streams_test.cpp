// A scan is a good citizen on the device: in graphs, beside other streams, and after bad input.
#include <chrono>
#include <future>
#include <numeric>
#include <random>

#include "tests/cub/support.hpp"

namespace scanjit::test {
namespace {

constexpr int kRows = 300'000;
constexpr int kSegments = 50;
constexpr const char* kSum = "int step(int sum, int x) { return sum + x; }";

struct Batch {
  explicit Batch(unsigned seed) : values(kRows), offsets(kSegments + 1), keys(kRows) {
    std::mt19937 random(seed);
    for (int& value : values) value = static_cast<int>(random() % 100);
    for (int& offset : offsets) offset = static_cast<int>(random() % kRows);
    offsets.front() = 0;
    offsets.back() = kRows;
    std::ranges::sort(offsets);
    for (int i = 0; i < kSegments; ++i) {
      std::fill(keys.begin() + offsets[i], keys.begin() + offsets[i + 1], i);
    }
  }

  [[nodiscard]] std::vector<int> sums() const { return running_sums(values, offsets); }

  std::vector<int> values;
  std::vector<int> offsets;
  std::vector<int> keys;
};

struct Columns {
  explicit Columns(const Batch& batch)
      : in(batch.values), offsets(batch.offsets), keys(batch.keys), out(std::vector(kRows, 0)) {}

  void write(const Batch& batch) const {
    in.write(batch.values);
    offsets.write(batch.offsets);
    keys.write(batch.keys);
  }

  [[nodiscard]] Request request(const Segments& segments, cudaStream_t stream) const {
    return {.inputs = {{"x", in.column()}},
            .outputs = {{"out", out.column()}},
            .segments = segments,
            .stream = stream};
  }

  /// Each divides the rows in the same way.
  [[nodiscard]] std::vector<Segments> forms() const {
    return {Segments::offsets(offsets.column()),
            Segments::ranges({offsets.get(), kSegments}, {offsets.get() + 1, kSegments}),
            Segments::runs(keys.column()), Segments::groups(keys.column()),
            Segments::ids(keys.column(), kSegments)};
  }

  OnGpu<int> in;
  OnGpu<int> offsets;
  OnGpu<int> keys;
  OnGpu<int> out;
};

using Graph = std::unique_ptr<CUgraphExec_st, cudaError_t (*)(cudaGraphExec_t)>;

/// Only the instance outlives this, and not the graph that it was made from.
template <class Work>
Graph capture(cudaStream_t stream, const Work& work, std::size_t* allocations = nullptr) {
  succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  CHECK_NOTHROW(work());
  cudaGraph_t graph = nullptr;
  succeed(cudaStreamEndCapture(stream, &graph));
  std::vector<cudaGraphNode_t> nodes(100);
  std::size_t count = nodes.size();
  succeed(cudaGraphGetNodes(graph, nodes.data(), &count));
  for (std::size_t i = 0; allocations != nullptr && i < count; ++i) {
    cudaGraphNodeType type{};
    succeed(cudaGraphNodeGetType(nodes[i], &type));
    *allocations += type == cudaGraphNodeTypeMemAlloc ? 1 : 0;
  }
  cudaGraphExec_t instance = nullptr;
  succeed(cudaGraphInstantiate(&instance, graph, 0));
  succeed(cudaGraphDestroy(graph));
  return {instance, cudaGraphExecDestroy};
}

void check_replays(const Graph& graph, const Columns& columns, cudaStream_t stream) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    const Batch batch(seed);
    columns.write(batch);
    succeed(cudaGraphLaunch(graph.get(), stream));
    CHECK(std::ranges::equal(columns.out.read(), batch.sums()));
  }
}

TEST_CASE_METHOD(Gpu, "a graph outlives its scan, and replays on new rows and segments") {
  const Stream stream = make_stream();
  const Columns columns{Batch(0)};
  for (const Segments& segments : columns.forms()) {
    CAPTURE(segments.form());
    const Graph graph = capture(stream.get(), [&] {
      const Result result = Engine().compile(kSum).run(columns.request(segments, stream.get()));
      CHECK_THROWS_WITH(result.wait(), contains("graph"));
    });
    // Loading another module is what unloads those that nothing holds.
    Engine().compile(kSum).run(columns.request(segments, stream.get())).wait();
    check_replays(graph, columns, stream.get());
  }
}

TEST_CASE_METHOD(Gpu, "a graph keeps its own copy of offsets that were on the host") {
  const Stream stream = make_stream();
  const Batch batch(0);
  const Columns columns(batch);
  std::vector<int> offsets = batch.offsets;
  const Scan sum = Engine().compile(kSum);
  const Graph graph = capture(
      stream.get(), [&] { sum.run(columns.request(Segments::offsets(offsets), stream.get())); });
  for (int run = 0; run < 3; ++run) {
    offsets = Batch(run + 1).offsets;
    sum.run(columns.request(Segments::offsets(offsets), stream.get())).wait();
  }
  succeed(cudaGraphLaunch(graph.get(), stream.get()));
  CHECK(std::ranges::equal(columns.out.read(), batch.sums()));
}

TEST_CASE_METHOD(Gpu, "the two-phase style allocates nothing, and can be captured") {
  const Stream stream = make_stream();
  const Columns columns{Batch(0)};
  std::size_t bytes = 0;
  const auto sum = [&](void* storage) {
    succeed(Segmented::InclusiveSegmentedSum(storage, bytes, columns.in.get(), columns.out.get(),
                                             columns.offsets.get(), columns.offsets.get() + 1,
                                             kSegments, stream.get()));
  };
  sum(nullptr);
  const Array storage(Type::UInt8, bytes + 1, Device::cuda());
  std::size_t allocations = 0;
  const Graph graph =
      capture(stream.get(), [&] { sum(static_cast<char*>(storage.data()) + 1); }, &allocations);
  CHECK(allocations == 0);
  check_replays(graph, columns, stream.get());
}

TEST_CASE_METHOD(Gpu, "one scan runs on several streams from several threads at once") {
  const Scan sum = Engine().compile(kSum);
  std::vector<Stream> streams;
  std::vector<Columns> columns;
  for (unsigned i = 0; i < 5; ++i) {
    streams.push_back(make_stream());
    columns.emplace_back(Batch(i));
  }
  std::vector<std::future<void>> threads;
  for (unsigned i = 0; i < 5; ++i) {
    threads.push_back(std::async(std::launch::async, [&, i] {
      const Request request = columns[i].request(columns[i].forms()[i], streams[i].get());
      for (int run = 0; run < 50; ++run) sum.run(request);
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
  for (unsigned i = 0; i < 5; ++i)
    CHECK(std::ranges::equal(columns[i].out.read(), Batch(i).sums()));
}

TEST_CASE_METHOD(Gpu, "a warm run returns while its stream is blocked") {
  const Stream stream = make_stream();
  const Batch batch(0);
  const Columns columns(batch);
  const Scan sum = Engine().compile(kSum);
  std::vector<int> every_row(kRows + 1);  // Too large for the driver to copy in passing.
  std::iota(every_row.begin(), every_row.end(), 0);
  std::vector<Segments> forms = columns.forms();
  forms.insert(forms.begin(), Segments::offsets(every_row));
  for (const Segments& segments : forms) sum.run(columns.request(segments, stream.get())).wait();

  // The time limit only turns a deadlock into a failure.
  struct Gate {
    std::promise<void> opened;
    std::future_status outcome{};
  } gate;
  const cudaHostFn_t block = [](void* data) {
    Gate& own = *static_cast<Gate*>(data);
    own.outcome = own.opened.get_future().wait_for(std::chrono::seconds(5));
  };
  succeed(cudaLaunchHostFunc(stream.get(), block, &gate));
  for (const Segments& segments : forms) sum.run(columns.request(segments, stream.get()));
  gate.opened.set_value();
  CHECK(std::ranges::equal(columns.out.read(), batch.sums()));
  CHECK(gate.outcome == std::future_status::ready);
}

TEST_CASE_METHOD(Gpu, "the context still works after offsets that leave the allocation") {
  const Batch batch(0);
  const Columns columns(batch);
  const OnGpu<int> wild{0, 2'000'000'000};
  succeed(Segmented::InclusiveSegmentedSum(columns.in.get(), columns.out.get(), wild.get(),
                                           wild.get() + 1, 1));
  succeed(Segmented::InclusiveSegmentedSum(columns.in.get(), columns.out.get(),
                                           columns.offsets.get(), columns.offsets.get() + 1,
                                           kSegments));
  CHECK(std::ranges::equal(columns.out.read(), batch.sums()));
}

}  // namespace
}  // namespace scanjit::test
