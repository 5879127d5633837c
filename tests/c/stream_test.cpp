// Every function of stream.h reaches the stream, and misuse comes back as a status.
#include "scanjit/stream.h"

#include "tests/c/status.hpp"
#include "tests/stream/support.hpp"

namespace scanjit::test {
namespace {

scanjit_column longs(const Ints& values) { return {SCANJIT_INT64, values.data(), values.size()}; }

struct StreamFixture {
  StreamFixture() {
    scanjit_engine* engine = nullptr;
    check_ok(scanjit_engine_create(nullptr, &engine));
    check_ok(scanjit_compile(engine,
                             "long base = 10; long step(long s, long x) { return s * base + x; }",
                             nullptr, &scan));
    scanjit_engine_destroy(engine);
  }
  ~StreamFixture() {
    scanjit_scan_destroy(scan);
    scanjit_stream_destroy(stream);
  }

  scanjit_status push(const scanjit_key_column& keys, const Ints& x) {
    out.assign(x.size(), 0);
    const scanjit_named_column input{"x", longs(x)};
    const scanjit_named_column output{"out", longs(out)};
    request.inputs = &input;
    request.outputs = &output;
    batch.keys = &keys;
    return scanjit_stream_push(stream, &batch, &pushed);
  }

  scanjit_scan* scan = nullptr;
  scanjit_stream* stream = nullptr;
  scanjit_request request{.struct_size = sizeof request, .input_count = 1, .output_count = 1};
  scanjit_batch batch{.struct_size = sizeof batch, .key_count = 1, .request = &request};
  scanjit_pushed pushed{.struct_size = sizeof pushed};
  Ints out;
};

TEST_CASE_METHOD(StreamFixture, "a stream carries its keys' states") {
  const char* name = "ticker";
  const scanjit_stream_options options{
      .struct_size = sizeof options, .key_names = &name, .key_count = 1};
  check_ok(scanjit_stream_create(scan, &options, &stream));
  const char* const tickers[] = {"ab", nullptr, "ab"};
  const std::size_t lengths[] = {1, 0, 2};
  check_ok(push({.texts = tickers, .text_count = 3}, {1, 2, 3}));
  CHECK(out == Ints{1, 2, 13});
  CHECK((pushed.rows == 3 && pushed.keys == 2));
  check_ok(push({.texts = tickers, .text_count = 3, .lengths = lengths}, {4, 5, 6}));
  CHECK(out == Ints{4, 25, 136});

  const Folder folder;
  const std::string path = folder / "state.csv";
  check_ok(scanjit_stream_save(stream, path.c_str()));
  CHECK(text_of(path) == "ticker,out,started\nab,136,true\n\\N,25,true\na,4,true\n");

  const scanjit_state* state = nullptr;
  check_ok(scanjit_stream_state(stream, nullptr, 0, &state));
  REQUIRE((state->rows == 3 && state->column_count == 3));
  CHECK((*state->columns[0].values.validity & 0b111) == 0b101);
  CHECK(static_cast<const std::int64_t*>(state->columns[1].values.column.data)[1] == 25);
  std::size_t count = 0;
  check_ok(scanjit_stream_erase(stream, &state->columns[0].values, 1, &count));
  CHECK(count == 3);
  scanjit_state_destroy(state);

  check_ok(scanjit_stream_load(stream, path.c_str()));
  check_ok(scanjit_stream_size(stream, &count));
  CHECK(count == 3);
  const int hundred = 100;
  const scanjit_setting base{.name = "base", .value = {SCANJIT_INT32, &hundred}};
  check_ok(scanjit_stream_set_operator(stream, scan, &base, 1));
  check_ok(push({.texts = tickers, .text_count = 1}, {7}));
  CHECK(out == Ints{13607});
}

TEST_CASE_METHOD(StreamFixture, "a stream keeps the unit of its first batch's times") {
  check_ok(scanjit_stream_create(scan, nullptr, &stream));
  const Ints keys{7};
  batch.time_unit = "s";
  check_ok(push({.column = longs(keys)}, {1}));
  batch.time_unit = "ms";
  CHECK(push({.column = longs(keys)}, {1}) != SCANJIT_OK);
}

TEST_CASE_METHOD(StreamFixture, "a stream's window is measured on times") {
  const scanjit_stream_options options{
      .struct_size = sizeof options, .window_duration = "2s", .window_on = 1};
  check_ok(scanjit_stream_create(scan, &options, &stream));
  const Ints keys{7, 7};
  const Ints seconds{1, 2};
  const Ints milliseconds{3000, 3999};
  batch.on = longs(seconds);
  batch.on_unit = "s";
  check_ok(push({.column = longs(keys)}, {1, 2}));
  batch.on = longs(milliseconds);
  batch.on_unit = "ms";
  check_ok(push({.column = longs(keys)}, {3, 4}));
  CHECK(out == Ints{23, 234});
}

TEST_CASE_METHOD(StreamFixture, "misuse of a stream is refused") {
  check_refused(scanjit_stream_create(nullptr, nullptr, &stream), "scan is NULL");
  const scanjit_stream_options options{.struct_size = sizeof options, .min_rows = 2};
  check_refused(scanjit_stream_create(scan, &options, &stream), "no window");
  check_ok(scanjit_stream_create(scan, nullptr, &stream));
  check_refused(scanjit_stream_prepare(stream, nullptr), "batch is NULL");
  check_refused(scanjit_stream_save(stream, nullptr), "path is NULL");
  check_refused(push({.text_count = 1}, {1}), "texts is NULL");

  const Ints keys{7};
  request.mode = SCANJIT_MODE_FINAL;
  check_refused(push({.column = longs(keys)}, {1}), "cannot have");
  request.mode = 0;
  pushed.struct_size = 0;
  check_refused(push({.column = longs(keys)}, {1}), "pushed");
  std::size_t count = 1;
  check_ok(scanjit_stream_size(stream, &count));
  CHECK(count == 0);
}

}  // namespace
}  // namespace scanjit::test
