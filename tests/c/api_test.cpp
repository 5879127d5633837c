// Every part of the C API reaches the engine, and every misuse comes back as a status.
#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "scanjit/scanjit.h"
#include "tests/c/status.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using Ints = std::vector<int>;

// The order of the rows shows in its result.
constexpr const char* kDigits = "int base = 10; int step(int s, int x) { return s * base + x; }";

scanjit_column ints(const Ints& values) { return {SCANJIT_INT32, values.data(), values.size()}; }

struct Fixture {
  Fixture() {
    check_ok(scanjit_engine_create(nullptr, &engine));
    compile(kDigits);
  }
  ~Fixture() {
    scanjit_engine_destroy(engine);
    scanjit_scan_destroy(scan);
  }

  void compile(const char* source, const scanjit_options* options = nullptr) {
    scanjit_scan_destroy(scan);
    check_ok(scanjit_compile(engine, source, options, &scan));
  }

  Ints run() {
    scanjit_result* result = nullptr;
    check_ok(scanjit_run(scan, &request, &result));
    check_ok(scanjit_result_wait(result, &stats));
    scanjit_result_destroy(result);
    return out;
  }

  Ints run(scanjit_segments form) {
    form.struct_size = sizeof form;
    segments = form;
    out.assign(out.size(), 0);
    return run();
  }

  void refused(const std::string& part) {
    check_refused(scanjit_run(scan, &request, nullptr), part);
  }

  scanjit_engine* engine = nullptr;
  scanjit_scan* scan = nullptr;
  Ints x{1, 2, 3, 4};
  Ints out = Ints(4);
  scanjit_named_column input{"x", ints(x)};
  scanjit_named_column output{"out", ints(out)};
  scanjit_segments segments{sizeof segments};
  scanjit_request request{sizeof request, &input, 1, &output, 1, &segments};
  scanjit_stats stats{sizeof stats};
};

TEST_CASE_METHOD(Fixture, "every form of segments") {
  const Ints offsets{0, 1, 4}, begin{0, 1}, end{2, 3}, to{2, 0};
  const Ints flags{0, 0, 1, 0}, keys{1, 0, 0, 1}, order{4, 3, 2, 1};
  const std::size_t shape[]{2, 2}, strides[]{1, 2};
  CHECK(run({}) == Ints{1, 12, 123, 1234});
  CHECK(run({.form = SCANJIT_SEGMENTS_OFFSETS, .column = ints(offsets)}) == Ints{1, 2, 23, 234});
  CHECK(run({.form = SCANJIT_SEGMENTS_RANGES,
             .column = ints(begin),
             .end = ints(end),
             .output_begin = ints(to)}) == Ints{2, 23, 1, 12});
  CHECK(run({.form = SCANJIT_SEGMENTS_LENGTH, .number = 3}) == Ints{1, 12, 123, 4});
  CHECK(run({.form = SCANJIT_SEGMENTS_AXIS, .rank = 2, .shape = shape}) == Ints{1, 2, 13, 24});
  CHECK(run({.form = SCANJIT_SEGMENTS_AXIS, .rank = 2, .shape = shape, .strides = strides}) ==
        Ints{1, 12, 3, 34});
  CHECK(run({.form = SCANJIT_SEGMENTS_HEADS, .column = ints(flags)}) == Ints{1, 12, 3, 34});
  CHECK(run({.form = SCANJIT_SEGMENTS_RUNS, .column = ints(keys)}) == Ints{1, 2, 23, 4});
  CHECK(stats.segments == 3);
  CHECK(run({.form = SCANJIT_SEGMENTS_GROUPS, .column = ints(keys)}) == Ints{1, 2, 23, 14});
  CHECK(run({.form = SCANJIT_SEGMENTS_IDS,
             .column = ints(keys),
             .order = ints(order),
             .number = 2}) == Ints{41, 32, 3, 4});
}

TEST_CASE_METHOD(Fixture, "columns and settings have dimensions of their own") {
  const std::size_t shape[]{2, 2}, line[]{2, 1}, wrong[]{4, 1};
  const std::ptrdiff_t backwards[]{-3, 0};
  const Ints offsets{0, 1, 2}, bases{10, 100};
  CHECK(run({.form = SCANJIT_SEGMENTS_OFFSETS,
             .column = ints(offsets),
             .rank = 2,
             .shape = shape,
             .axis = 1}) == x);

  scanjit_dimensions of_input{.rank = 2, .shape = line, .strides = backwards};
  const scanjit_dimensions of_base{.rank = 1, .shape = shape};
  const scanjit_setting base{.name = "base", .column = ints(bases)};
  request.input_dimensions = &of_input;
  request.parameters = &base;
  request.parameter_count = 1;
  request.parameter_dimensions = &of_base;
  CHECK(run({.form = SCANJIT_SEGMENTS_AXIS, .rank = 2, .shape = shape}) == Ints{4, 4, 41, 401});

  of_input = {.rank = 2, .shape = wrong};
  refused("(4, 1)");
  refused("(2, 2)");
  of_input = {.rank = 2, .shape = shape, .strides = backwards};
  input.column.size = 3;
  refused("'x'");
}

TEST_CASE_METHOD(Fixture, "gradients, with snapshots and without") {
  compile("double k = 2; double step(double s, double x) { return k * s + x; }");
  const std::vector<double> values{1, 0, 0, 0};
  std::vector<double> results(4), d_x(4), d_k(1);
  const auto doubles = [](const std::vector<double>& each) {
    return scanjit_column{SCANJIT_FLOAT64, each.data(), each.size()};
  };
  input.column = doubles(values);
  output.column = doubles(results);
  const double one = 1;
  const scanjit_setting seed{"out", {SCANJIT_FLOAT64, &one}};
  const scanjit_named_column of_x{"x", doubles(d_x)}, of_k{"k", doubles(d_k)};
  const scanjit_gradients gradients{sizeof gradients, &seed, 1, nullptr, 0, &of_x, 1, &of_k, 1};
  std::size_t bytes = 0;
  check_ok(scanjit_snapshot_bytes(scan, &request, &bytes));
  std::vector<double> snapshots(bytes / sizeof(double));
  if (GENERATE(false, true)) {
    request.snapshots = doubles(snapshots);
    run();
  }
  check_ok(scanjit_backward(scan, &request, &gradients, nullptr));
  CHECK(d_x == std::vector<double>{15, 7, 3, 1});
  CHECK(d_k[0] == 1 + 2 * 2 + 3 * 4);

  request.snapshots = doubles(results);
  check_refused(scanjit_backward(scan, &request, &gradients, nullptr), "snapshots take 8 bytes");
  check_refused(scanjit_backward(scan, &request, nullptr, nullptr), "gradients is NULL");
}

TEST_CASE_METHOD(Fixture, "modes, directions and strides") {
  request.mode = SCANJIT_MODE_EXCLUSIVE;
  CHECK(run() == Ints{0, 1, 12, 123});
  request.direction = SCANJIT_DIRECTION_REVERSE;
  CHECK(run() == Ints{432, 43, 4, 0});
  request.mode = SCANJIT_MODE_FINAL;
  output.column.size = 1;
  CHECK(run()[0] == 4321);
  CHECK(stats.rows == 1);
  input.column = {SCANJIT_INT32, &x[1], 4, /*strided=*/1, /*stride=*/0};
  CHECK(run()[0] == 2222);
}

TEST_CASE_METHOD(Fixture, "parameters and state, for all segments or for each") {
  const Ints bases{10, 100};
  const int five = 5;
  Ints last(2);
  const scanjit_setting parameter{.name = "base", .column = ints(bases)};
  const scanjit_setting before{.name = "out", .value = {SCANJIT_INT32, &five}};
  const scanjit_named_column after{"out", ints(last)};
  request.parameters = &parameter;
  request.initial_state = &before;
  request.final_state = &after;
  request.parameter_count = request.initial_state_count = request.final_state_count = 1;
  CHECK(run({.form = SCANJIT_SEGMENTS_LENGTH, .number = 2}) == Ints{51, 512, 503, 50304});
  CHECK(last == Ints{512, 50304});
}

TEST_CASE_METHOD(Fixture, "compaction gives the kept offsets") {
  compile("int step(int s, int x) { return s + x; } bool keep(int s, int x) { return x != 2; }");
  CHECK(scanjit_scan_analysis(scan)->compacts);
  std::vector<std::int64_t> kept(3);
  request.kept_offsets = {SCANJIT_INT64, kept.data(), kept.size()};
  CHECK(run({.form = SCANJIT_SEGMENTS_LENGTH, .number = 2}) == Ints{1, 3, 7, 0});
  CHECK(kept == std::vector<std::int64_t>{0, 1, 3});
  CHECK(stats.rows == 3);
}

TEST_CASE_METHOD(Fixture, "options") {
  const double start = 7;
  const scanjit_named_type type{"x", SCANJIT_INT32};
  const char* parameter = "k";
  scanjit_options options{.struct_size = sizeof options,
                          .strategy = SCANJIT_STRATEGY_SERIAL,
                          .start = {SCANJIT_FLOAT64, &start},
                          .types = &type,
                          .type_count = 1};
  compile("acc + x", &options);
  CHECK(run() == Ints{8, 10, 13, 17});
  CHECK(stats.strategy == SCANJIT_STRATEGY_SERIAL);
  CHECK(stats.device == SCANJIT_DEVICE_CPU);

  options = {.struct_size = sizeof options, .start_from_first_row = 1};
  compile("int step(int s, int x) { return s * x; }", &options);
  CHECK(run() == Ints{1, 2, 6, 24});

  options = {.struct_size = sizeof options, .parameters = &parameter, .parameter_count = 1};
  compile("acc + k * x", &options);
  CHECK(scanjit_scan_analysis(scan)->parameter_count == 1);
}

TEST_CASE_METHOD(Fixture, "the analysis, preparing and the counters") {
  const scanjit_analysis& analysis = *scanjit_scan_analysis(scan);
  CHECK(analysis.parallel);
  REQUIRE(analysis.stage_count == 1);
  CHECK(analysis.stages[0].state[0] == std::string("out"));
  CHECK(analysis.inputs[0].name == std::string("x"));
  CHECK(analysis.outputs[0].type == SCANJIT_INT32);
  CHECK(*static_cast<const int*>(analysis.parameters[0].default_value.data) == 10);

  const std::uint64_t no_disk = 0;
  const scanjit_engine_options options{.struct_size = sizeof options, .cache_max_bytes = &no_disk};
  scanjit_engine_destroy(engine);
  check_ok(scanjit_engine_create(&options, &engine));
  compile(kDigits);
  check_ok(scanjit_prepare(scan, &request, &stats));
  CHECK(stats.cache == SCANJIT_CACHE_MISS);
  CHECK(stats.kernel == std::string("loop"));
  CHECK_THAT(stats.reason, contains("as fast as 'scan'"));
  compile(kDigits);
  check_ok(scanjit_prepare_for(scan, "cpu", &stats));
  CHECK(stats.cache == SCANJIT_CACHE_MEMORY);
  scanjit_cache_counters counters{sizeof counters};
  check_ok(scanjit_engine_cache_counters(engine, &counters));
  CHECK(counters.misses == 4);  // The scan's two modules, the loop, and the loop in lanes.
  CHECK(counters.memory_hits == 4);
  CHECK(counters.disk_hits == 0);

  std::size_t bytes = 1;
  check_ok(scanjit_scratch_bytes(scan, &request, SCANJIT_DEVICE_CPU, &bytes));
  CHECK(bytes == 0);
}

TEST_CASE_METHOD(Fixture, "relaxed is refused with exact") {
  const scanjit_options options{.struct_size = sizeof options, .exact = 1, .relaxed = 1};
  scanjit_scan* refused = nullptr;
  check_refused(scanjit_compile(engine, kDigits, &options, &refused), "'relaxed'");
}

TEST_CASE_METHOD(Fixture, "a failure has its full message, on its own thread alone") {
  const scanjit_options options{.struct_size = sizeof options, .file = "mine.cpp"};
  scanjit_scan* bad = scan;
  CHECK(scanjit_compile(engine, "\nint step(int s) { return y; }", &options, &bad) ==
        SCANJIT_ERROR_OPERATOR);
  CHECK(bad == nullptr);
  std::thread([] { scanjit_engine_create(nullptr, nullptr); }).join();
  CHECK_THAT(scanjit_error_message(), contains("mine.cpp:2:26: error:") && contains("return y;"));
  CHECK(scanjit_error_diagnostic(0)->code == std::string("syntax"));
  CHECK(scanjit_error_diagnostic(0)->line == 2);
  CHECK(scanjit_error_diagnostic(100) == nullptr);
}

TEST_CASE_METHOD(Fixture, "misuse is refused before anything is written") {
  check_refused(scanjit_run(nullptr, &request, nullptr), "scan is NULL");
  check_refused(scanjit_run(scan, nullptr, nullptr), "request is NULL");
  check_refused(scanjit_result_wait(nullptr, nullptr), "result is NULL");
  check_refused(scanjit_prepare_for(scan, nullptr, nullptr), "architecture is NULL");

  const scanjit_setting neither{.name = "base"};
  const scanjit_allocator allocator{};
  // clang-format off
  SECTION("size") { request.struct_size = 0; refused("struct_size"); }
  SECTION("list") { request.inputs = nullptr; refused("inputs is NULL"); }
  SECTION("name") { input.name = nullptr; refused("name is NULL"); }
  SECTION("type") { input.column.type = 99; refused("unknown type 99"); }
  SECTION("stride") { input.column.stride = 2; refused("not marked as strided"); }
  SECTION("mode") { request.mode = 3; refused("mode cannot be 3"); }
  SECTION("form") { segments.column = ints(x); refused("column does not belong"); }
  SECTION("setting") { request.parameters = &neither; request.parameter_count = 1; refused("either"); }
  SECTION("allocator") { request.allocator = &allocator; refused("both of its functions"); }
  SECTION("the engine's own") { input.name = "y"; refused("no input 'y'"); }
  // clang-format on
  CHECK(out == Ints(4));
}

TEST_CASE_METHOD(Fixture, "a later release's struct works if it uses nothing new") {
  struct {
    scanjit_request known;
    std::size_t later = 0;
  } longer{request};
  longer.known.struct_size = sizeof longer;
  check_ok(scanjit_run(scan, &longer.known, nullptr));
  CHECK(out[3] == 1234);
  longer.later = 1;
  check_refused(scanjit_run(scan, &longer.known, nullptr), "later release");
}

TEST_CASE_METHOD(Fixture, "a long run is cancelled by a function and its context") {
  input.column = {SCANJIT_INT32, x.data(), std::size_t{1} << 38, /*strided=*/1, /*stride=*/0};
  const scanjit_options options{.struct_size = sizeof options, .strategy = SCANJIT_STRATEGY_SERIAL};
  compile(kDigits, &options);
  int asked = 0;
  request.mode = SCANJIT_MODE_FINAL;
  output.column.size = 1;
  request.cancelled = [](void* count) -> std::int32_t { return ++*static_cast<int*>(count) == 2; };
  request.cancelled_context = &asked;
  CHECK(scanjit_run(scan, &request, nullptr) == SCANJIT_ERROR_SYSTEM);
  CHECK(scanjit_error_diagnostic(0)->code == std::string("cancelled"));
  CHECK(asked == 2);
}

TEST_CASE_METHOD(Fixture, "stats are filled as far as the caller's struct reaches") {
  stats.serial_rows = 99;
  stats.struct_size = offsetof(scanjit_stats, serial_rows);
  run();
  CHECK(stats.serial_rows == 99);
  stats.struct_size = sizeof stats;
  run();
  CHECK(stats.serial_rows == 0);
}

TEST_CASE_METHOD(Fixture, "nulls and windows") {
  const scanjit_options options{.struct_size = sizeof options, .nulls = SCANJIT_NULLS_SKIP};
  compile(kDigits, &options);
  CHECK(scanjit_scan_analysis(scan)->skips_rows == 1);
  const std::uint8_t bits = 0b11010;
  const scanjit_validity validity{&bits, 1};
  request.input_validity = &validity;
  refused("null flags");
  std::vector<std::uint8_t> flags(4);
  request.null_flags = {SCANJIT_BOOL, flags.data(), flags.size()};
  CHECK(run() == Ints{1, 0, 13, 134});
  CHECK(flags == std::vector<std::uint8_t>{0, 1, 0, 0});

  const Ints seconds{0, 30, 60, 61};
  std::int64_t width = 0;
  check_ok(scanjit_ticks_in("1min", "s", &width));
  const scanjit_window window{sizeof window, {SCANJIT_INT64, &width}, ints(seconds), 1};
  request.window = &window;
  CHECK(run() == Ints{1, 0, 3, 34});
}

TEST_CASE_METHOD(Fixture, "DLPack tensors are columns") {
  const Ints data{1, 2, 3, 4, 5, 6, 7, 8};
  std::int64_t shape[]{2, 1, 2};
  std::int64_t strides[]{-4, 99, -2};
  DLTensor tensor{const_cast<int*>(data.data()), {kDLCPU, 0}, 3, {kDLInt, 32, 1}, shape};
  const auto view = [&] { return scanjit_column_from_dlpack(&tensor, &input.column); };
  check_ok(view());
  CHECK(run()[3] == 1234);
  tensor.strides = strides;
  tensor.byte_offset = 7 * sizeof(int);
  check_ok(view());
  CHECK(run()[3] == 8642);

  // clang-format off
  SECTION("bool") { tensor.dtype = {6, 8, 1}; check_ok(view()); CHECK(input.column.type == SCANJIT_BOOL); }
  SECTION("empty") { shape[0] = 0; tensor.data = nullptr; check_ok(view()); CHECK(input.column.size == 0); }
  SECTION("transposed") { std::swap(strides[0], strides[2]); check_refused(view(), "contiguous"); }
  SECTION("vectors") { tensor.dtype.lanes = 4; check_refused(view(), "lanes 4"); }
  SECTION("negative") { shape[0] = -1; check_refused(view(), "impossible shape"); }
  SECTION("foreign") { tensor.device.device_type = kDLMetal; check_refused(view(), "not the CPU"); }
  SECTION("no GPU's") { tensor.device.device_type = kDLCUDA; check_refused(view(), "no GPU"); }
  // clang-format on
}

}  // namespace
}  // namespace scanjit::test
