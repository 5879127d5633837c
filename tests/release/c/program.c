// Uses every function, field and constant of the C header of release 0.1, and checks the results.
//
// Each struct that the library reads or writes ends where a page without access begins. So a
// library whose own struct has grown faults if it touches a byte after the released one.
#define _DEFAULT_SOURCE
#include <dlpack/dlpack.h>
#include <scanjit/scanjit.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(holds) check(holds, #holds, __LINE__)
#define OK(call) CHECK((call) == SCANJIT_OK)
#define FENCED(type, ...) ((type*)fenced(&(type){__VA_ARGS__}, sizeof(type)))
#define SIZED(type, ...) FENCED(type, .struct_size = sizeof(type), __VA_ARGS__)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LONGS(...) ((const int64_t[]){__VA_ARGS__})
#define COLUMN(...) longs(LONGS(__VA_ARGS__), COUNT(LONGS(__VA_ARGS__)))
#define HOLDS(array, ...) (memcmp(array, LONGS(__VA_ARGS__), sizeof LONGS(__VA_ARGS__)) == 0)

static void check(int holds, const char* text, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: not %s\nlast error: %s\n", __FILE__, line, text, scanjit_error_message());
  exit(EXIT_FAILURE);
}

static void* fenced(const void* value, size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
  return memcpy(pages + page - bytes, value, bytes);
}

static int same(const char* a, const char* b) { return strcmp(a, b) == 0; }

static scanjit_column longs(const int64_t* data, size_t size) {
  return (scanjit_column){.type = SCANJIT_INT64, .data = data, .size = size};
}

// Its result spells the rows that it saw, in their order.
static const char kDigits[] = "long base = 10; long step(long s, long x) { return s * base + x; }";
static const int64_t kRows[] = {1, 2, 3, 4, 5, 6};

static scanjit_engine* engine;
static scanjit_scan* digits;
static int64_t out[6];

static scanjit_scan* compile(const char* source, const scanjit_options* options) {
  scanjit_scan* scan = NULL;
  OK(scanjit_compile(engine, source, options, &scan));
  return scan;
}

// From `kRows` to `out`, which it clears.
static scanjit_request* new_request(size_t output_rows) {
  memset(out, 0, sizeof out);
  return SIZED(scanjit_request, .input_count = 1, .output_count = 1,
               .inputs = FENCED(scanjit_named_column, .name = "x", .column = longs(kRows, 6)),
               .outputs = FENCED(scanjit_named_column, "out", longs(out, output_rows)));
}

static scanjit_stats run(const scanjit_scan* scan, const scanjit_request* request) {
  scanjit_result* result = NULL;
  scanjit_stats* stats = SIZED(scanjit_stats, .repaired = 99);
  OK(scanjit_run(scan, request, &result));
  OK(scanjit_result_wait(result, stats));
  scanjit_result_destroy(result);
  CHECK(stats->struct_size == sizeof *stats && stats->repaired == 0);
  CHECK(stats->device == SCANJIT_DEVICE_CPU);
  return *stats;
}

#define OVER(...) segments_of(SIZED(scanjit_segments, __VA_ARGS__))
static size_t segments_of(const scanjit_segments* segments) {
  scanjit_request* request = new_request(6);
  request->segments = segments;
  return run(digits, request).segments;
}

static void segments(void) {
  CHECK(OVER(.form = SCANJIT_SEGMENTS_WHOLE) == 1);
  CHECK(HOLDS(out, 1, 12, 123, 1234, 12345, 123456));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_OFFSETS, .column = COLUMN(0, 2, 2, 6)) == 3);
  CHECK(HOLDS(out, 1, 12, 3, 34, 345, 3456));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_RANGES, .column = COLUMN(0, 1), .end = COLUMN(2, 4),
             .output_begin = COLUMN(4, 0)) == 2);
  CHECK(HOLDS(out, 2, 23, 234, 0, 1, 12));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_LENGTH, .number = 4) == 2);
  CHECK(HOLDS(out, 1, 12, 123, 1234, 5, 56));
  const size_t shape[] = {2, 3};
  const size_t strides[] = {1, 2};
  CHECK(OVER(.form = SCANJIT_SEGMENTS_AXIS, .number = 1, .rank = 2, .shape = shape,
             .strides = strides) == 2);
  CHECK(HOLDS(out, 1, 2, 13, 24, 135, 246));

  const scanjit_column keys = COLUMN(1, 1, 0, 0, 1, 0);
  CHECK(OVER(.form = SCANJIT_SEGMENTS_HEADS, .column = keys) == 3);
  CHECK(HOLDS(out, 1, 2, 23, 234, 5, 56));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_RUNS, .column = keys) == 4);
  CHECK(HOLDS(out, 1, 12, 3, 34, 5, 6));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_GROUPS, .column = keys, .order = COLUMN(9, 8, 7, 6, 5, 4)) ==
        2);
  CHECK(HOLDS(out, 521, 52, 643, 64, 5, 6));
  CHECK(OVER(.form = SCANJIT_SEGMENTS_IDS, .column = keys, .number = 3) == 3);
  CHECK(HOLDS(out, 1, 12, 3, 34, 125, 346));
}

static void modes_and_settings(void) {
  scanjit_request* request = new_request(6);
  request->mode = SCANJIT_MODE_EXCLUSIVE;
  request->direction = SCANJIT_DIRECTION_REVERSE;
  CHECK(run(digits, request).rows == 6 && HOLDS(out, 65432, 6543, 654, 65, 6, 0));

  const int32_t hundred = 100;
  int64_t state[] = {7, 8};
  request = new_request(2);
  request->mode = SCANJIT_MODE_FINAL;
  request->direction = SCANJIT_DIRECTION_FORWARD;
  request->segments = SIZED(scanjit_segments, .form = SCANJIT_SEGMENTS_LENGTH, .number = 3);
  request->parameters = FENCED(scanjit_setting, .name = "base", .value = {SCANJIT_INT32, &hundred});
  request->parameter_count = 1;
  request->initial_state = FENCED(scanjit_setting, .name = "out", .column = longs(state, 2));
  request->initial_state_count = 1;
  request->final_state = FENCED(scanjit_named_column, "out", longs(state, 2));
  request->final_state_count = 1;
  CHECK(run(digits, request).rows == 2 && HOLDS(out, 7010203, 8040506));
  CHECK(HOLDS(state, 7010203, 8040506));

  request = new_request(3);
  request->mode = SCANJIT_MODE_INCLUSIVE;
  request->inputs =
      FENCED(scanjit_named_column, "x", {SCANJIT_INT64, kRows + 5, 3, .strided = 1, .stride = -2});
  OK(scanjit_run(digits, request, NULL));
  CHECK(HOLDS(out, 6, 64, 642));
}

static void compaction(void) {
  scanjit_scan* odd = compile(
      "long step(long s, long x) { return s + x; } bool keep(long, long x) { return x % 2; }",
      NULL);
  CHECK(scanjit_scan_analysis(odd)->compacts);
  int64_t offsets[3];
  scanjit_request* request = new_request(6);
  request->segments = SIZED(scanjit_segments, .form = SCANJIT_SEGMENTS_LENGTH, .number = 3);
  request->kept_offsets = longs(offsets, 3);
  CHECK(run(odd, request).rows == 3 && HOLDS(out, 1, 6, 9) && HOLDS(offsets, 0, 2, 3));
  scanjit_scan_destroy(odd);
}

static void* count_allocation(void* context, size_t bytes, void* stream) {
  (void)bytes, (void)stream, ++*(int*)context;
  return NULL;
}

static void count_release(void* context, void* memory, size_t bytes, void* stream) {
  (void)memory, (void)bytes, (void)stream, ++*(int*)context;
}

// The CPU takes what a GPU would need, and leaves it alone.
static void scratch(void) {
  int calls = 0;
  scanjit_request* request = new_request(6);
  request->stream = &calls;
  request->allocator = FENCED(scanjit_allocator, .context = &calls, .allocate = count_allocation,
                              .deallocate = count_release);
  CHECK(run(digits, request).rows == 6 && out[5] == 123456 && calls == 0);

  size_t bytes = SIZE_MAX;
  request = new_request(6);
  OK(scanjit_scratch_bytes(digits, request, SCANJIT_DEVICE_CPU, &bytes));
  CHECK(bytes != SIZE_MAX);
  request->scratch = malloc(bytes + 1);
  request->scratch_bytes = bytes;
  CHECK(run(digits, request).rows == 6 && out[5] == 123456);
  free(request->scratch);
}

static void options(void) {
  const int32_t strategies[] = {SCANJIT_STRATEGY_SCAN, SCANJIT_STRATEGY_SERIAL,
                                SCANJIT_STRATEGY_SPECULATIVE};
  const int64_t nine = 9;
  for (size_t i = 0; i < COUNT(strategies); ++i) {
    scanjit_scan* scan = compile(kDigits, SIZED(scanjit_options, .strategy = strategies[i],
                                                .start = {.type = SCANJIT_INT64, .data = &nine}));
    CHECK(run(scan, new_request(6)).strategy == strategies[i] && out[5] == 9123456);
    scanjit_scan_destroy(scan);
  }

  const char* const names[] = {"k"};
  scanjit_scan* product =
      compile("k * acc * x",
              SIZED(scanjit_options, .strategy = SCANJIT_STRATEGY_AUTO, .start_from_first_row = 1,
                    .types = (scanjit_named_type[]){{.name = "x", .type = SCANJIT_INT64},
                                                    {"acc", SCANJIT_INT64}},
                    .type_count = 2, .parameters = names, .parameter_count = 1));
  CHECK(scanjit_scan_analysis(product)->parameters[0].default_value.type == SCANJIT_ABSENT);
  scanjit_request* request = new_request(6);
  request->parameters = FENCED(scanjit_setting, "k", .value = {SCANJIT_INT64, &kRows[1]});
  request->parameter_count = 1;
  CHECK(run(product, request).strategy != SCANJIT_STRATEGY_AUTO);
  CHECK(HOLDS(out, 1, 4, 24, 192, 1920, 23040));
  scanjit_scan_destroy(product);

  const scanjit_options* both =
      SIZED(scanjit_options, .strategy = SCANJIT_STRATEGY_SCAN, .exact = 1);
  CHECK(scanjit_compile(engine, "acc + x", both, &product) != SCANJIT_OK && product == NULL);
}

static void analysis(void) {
  const scanjit_analysis* found = scanjit_scan_analysis(digits);
  CHECK(found->struct_size >= sizeof *found && found->parallel && !found->compacts);
  CHECK(found->reason[0] == 0 && found->start[0] != 0);
  CHECK(found->input_count == 1 && same(found->inputs[0].name, "x"));
  CHECK(found->output_count == 1 && same(found->outputs[0].name, "out"));
  CHECK(found->state_count == 1 && found->state[0].type == SCANJIT_INT64);
  const scanjit_field* base = found->parameters;
  CHECK(found->parameter_count == 1 && same(base->name, "base"));
  const scanjit_scalar ten = base->default_value;
  CHECK(ten.type == SCANJIT_INT64 && *(const int64_t*)ten.data == 10);

  // Several of each, since the library's arrays are indexed with the released sizes.
  scanjit_scan* scan = compile(
      "struct S { long sum; float wave; };"
      "S step(S s, long x, float y) { return {s.sum + x, sin(s.wave) + y + s.sum}; }",
      NULL);
  found = scanjit_scan_analysis(scan);
  CHECK(!found->parallel && found->reason[0] != 0 && found->stage_count == 2);
  CHECK(same(found->inputs[1].name, "y") && found->inputs[1].type == SCANJIT_FLOAT32);
  const scanjit_stage* wave = &found->stages[1];
  CHECK(same(found->stages[0].family, "affine") && same(wave->family, "none"));
  CHECK(wave->summary[0] != 0 && wave->state_count == 1 && same(wave->state[0], "wave"));
  CHECK(found->diagnostic_count > 0 && same(found->diagnostics[0].code, "no-monoid"));
  CHECK(found->diagnostics[0].severity == SCANJIT_SEVERITY_NOTE);
  scanjit_scan_destroy(scan);

  scan = compile("acc * x", NULL);
  CHECK(scanjit_scan_analysis(scan)->diagnostics[0].severity == SCANJIT_SEVERITY_WARNING);
  scanjit_scan_destroy(scan);
}

static void types(void) {
  const struct {
    scanjit_type type;
    uint8_t code;
    uint8_t bits;
  } kTypes[] = {{SCANJIT_BOOL, 6, 8},  // kDLBool, which older DLPack headers lack.
                {SCANJIT_INT8, kDLInt, 8},
                {SCANJIT_INT16, kDLInt, 16},
                {SCANJIT_INT32, kDLInt, 32},
                {SCANJIT_INT64, kDLInt, 64},
                {SCANJIT_UINT8, kDLUInt, 8},
                {SCANJIT_UINT16, kDLUInt, 16},
                {SCANJIT_UINT32, kDLUInt, 32},
                {SCANJIT_UINT64, kDLUInt, 64},
                {SCANJIT_FLOAT32, kDLFloat, 32},
                {SCANJIT_FLOAT64, kDLFloat, 64},
                {SCANJIT_FLOAT16, kDLFloat, 16},
                {SCANJIT_BFLOAT16, kDLBfloat, 16}};
  int64_t shape = 3;
  int64_t stride = 2;
  for (size_t i = 0; i < COUNT(kTypes); ++i) {
    const DLTensor tensor = {out,    {kDLCPU, 0}, 1, {kTypes[i].code, kTypes[i].bits, 1},
                             &shape, &stride,     0};
    scanjit_column* column = FENCED(scanjit_column, .type = SCANJIT_ABSENT);
    OK(scanjit_column_from_dlpack(&tensor, column));
    CHECK(column->type == kTypes[i].type && column->data == out && column->size == 3);
    CHECK(column->strided && column->stride == 2);
  }
}

static void errors(void) {
  scanjit_scan* scan = digits;
  const scanjit_status status = scanjit_compile(engine, "\nint step(int s) { return t; }",
                                                SIZED(scanjit_options, .file = "mine.cpp"), &scan);
  CHECK(status == SCANJIT_ERROR_OPERATOR && scan == NULL);
  const scanjit_diagnostic* error = scanjit_error_diagnostic(0);
  CHECK(error->severity == SCANJIT_SEVERITY_ERROR && same(error->code, "syntax"));
  CHECK(same(error->file, "mine.cpp") && error->line == 2 && error->column == 26);
  CHECK(strstr(error->excerpt, "return t;") != NULL);
  CHECK(error->message[0] != 0 && strstr(scanjit_error_message(), error->message) != NULL);
  CHECK(scanjit_error_diagnostic(99) == NULL);

  CHECK(scanjit_run(digits, new_request(5), NULL) == SCANJIT_ERROR_ARGUMENT);
  size_t bytes = 0;
  CHECK(scanjit_scratch_bytes(digits, new_request(6), 9999, &bytes) == SCANJIT_ERROR_SYSTEM);
  CHECK(SCANJIT_ERROR_INTERNAL == 4);  // Only a bug gives it.
}

// Prepares `kDigits` in a new engine. Says where its module came from, and what the engine counted.
static int32_t prepare_anew(const char* folder, uint64_t budget, scanjit_cache_counters* counters) {
  scanjit_engine* own = NULL;
  scanjit_scan* scan = NULL;
  scanjit_stats* first = SIZED(scanjit_stats, .rows = 99);
  scanjit_stats* again = SIZED(scanjit_stats, .rows = 99);
  OK(scanjit_engine_create(SIZED(scanjit_engine_options, .threads = 1, .cache_folder = folder,
                                 .cache_max_bytes = &budget),
                           &own));
  const scanjit_options* serial = SIZED(scanjit_options, .strategy = SCANJIT_STRATEGY_SERIAL);
  OK(scanjit_compile(own, kDigits, serial, &scan));
  OK(scanjit_prepare_for(scan, "cpu", first));
  scanjit_scan_destroy(scan);
  OK(scanjit_compile(own, kDigits, serial, &scan));
  OK(scanjit_prepare(scan, new_request(6), again));
  CHECK(first->compile_ms > 0 && first->rows == 0 && again->rows == 0 && out[0] == 0);
  CHECK(again->cache == SCANJIT_CACHE_MEMORY);
  OK(scanjit_engine_cache_counters(own, counters));
  CHECK(counters->struct_size == sizeof *counters && counters->memory_hits > 0);
  scanjit_engine_destroy(own);
  scanjit_scan_destroy(scan);
  return first->cache;
}

static void cache(const char* folder) {
  scanjit_cache_counters* counters = SIZED(scanjit_cache_counters, .misses = 0);
  CHECK(prepare_anew(folder, 1 << 30, counters) == SCANJIT_CACHE_MISS && counters->misses > 0);
  CHECK(prepare_anew(folder, 1 << 30, counters) == SCANJIT_CACHE_DISK && counters->disk_hits > 0);
  CHECK(prepare_anew(folder, 0, counters) == SCANJIT_CACHE_MISS && counters->disk_hits == 0);
}

// The argument is an empty folder.
int main(int argc, char** argv) {
  int major = -1;
  int minor = -1;
  CHECK(argc == 2 && sscanf(scanjit_version(), "%d.%d.", &major, &minor) == 2);
  OK(scanjit_engine_create(NULL, &engine));
  digits = compile(kDigits, NULL);
  segments();
  modes_and_settings();
  compaction();
  scratch();
  options();
  analysis();
  types();
  errors();
  cache(argv[1]);
  scanjit_scan_destroy(digits);
  scanjit_engine_destroy(engine);
  return EXIT_SUCCESS;
}
