// Data that is cut into any batches gives the result of one call, also across a save and a load.
#include <algorithm>
#include <random>

#include "tests/stream/support.hpp"

namespace scanjit::test {
namespace {

constexpr std::size_t kRows = 400;

struct Case {
  std::string source;
  Nulls nulls = Nulls::Nan;
  StreamOptions options{};
};

constexpr const char* kMix = "long step(long s, long x, long y) { return s * 3 + x - y; }";
constexpr const char* kLags =
    "int n = 1; long step(long s, long x, long y) { return s * 3 + lag(x, n, 7) - y * lag(y, 2); }";

const std::vector<Case> kCases{
    {kMix},
    {kMix, Nulls::Skip},
    {"long first(long x, long y) { return x; } long step(long s, long x, long y) { return s + x; }"
     "long emit(long s, long x, long y) { return s * y; }",
     Nulls::Hold},
    {kLags, Nulls::Nan, {.parameters = {{"n", 9}}}},
    {kLags, Nulls::Skip, {.parameters = {{"n", 0}}}},
    {kLags, Nulls::Skip, {.mode = Mode::Exclusive}},
    {kLags, Nulls::Hold},
    {kLags, Nulls::Nan, {.direction = Direction::Reverse}},
    {kMix, Nulls::Nan, {.window = StreamWindow{1}}},
    {kMix, Nulls::Skip, {.window = StreamWindow{6, false, 3}}},
    {kMix, Nulls::Hold, {.window = StreamWindow{3, false, 2}}},
    {kMix, Nulls::Hold, {.window = StreamWindow{12, true}}},
    {kLags, Nulls::Nan, {.window = StreamWindow{25, true, 2}}},
    {kLags, Nulls::Hold, {.parameters = {{"n", 3}}, .window = StreamWindow{4}}},
};

/// On the device.
struct Data {
  Data(std::mt19937& random, bool has_nulls) {
    Ints values[4];
    for (std::size_t row = 0; row < kRows; ++row) {
      values[0].push_back(static_cast<std::int64_t>(random() % (1 + random() % 6)));
      values[1].push_back(static_cast<std::int64_t>(random() % 100));
      values[2].push_back(static_cast<std::int64_t>(random() % 10));
      values[3].push_back((row > 0 ? values[3].back() : -50) +
                          static_cast<std::int64_t>(random() % 4));
    }
    keys = Array(values[0], device());
    x = Array(values[1], device());
    y = Array(values[2], device());
    on = Array(values[3], device());
    std::vector<std::uint8_t> bits(kRows / 8);
    std::ranges::generate(bits, [&] { return random() % 6 == 0 ? 0 : random() | random() >> 8; });
    if (has_nulls) validity = Array(bits, device());
  }

  Array keys, x, y, on, validity;
};

struct Results {
  Array out{Type::Int64, kRows, device()};
  Array nulls{Type::UInt8, kRows, device()};
};

Request request_for(const Case& own, const Data& data, const Results& results, std::size_t first,
                    std::size_t rows) {
  const auto part = [&](const Array& array, Type type = Type::Int64) {
    return MutableColumn(type, static_cast<char*>(array.data()) + first * size_of(type), rows);
  };
  Request request{.inputs = {{"x",
                              part(data.x),
                              {},
                              {static_cast<const std::uint8_t*>(data.validity.data()), first}},
                             {"y", part(data.y)}},
                  .outputs = {{"out", part(results.out)}},
                  .segments = Segments::groups(part(data.keys)),
                  .parameters = own.options.parameters,
                  .mode = own.options.mode,
                  .direction = own.options.direction,
                  .null_flags = Output{"", part(results.nulls, Type::Bool)}};
  if (const auto& window = own.options.window) {
    request.window = {std::get<Scalar>(window->width),
                      window->on ? std::optional<Column>(part(data.on)) : std::nullopt,
                      window->min_rows};
  }
  return request;
}

TEST_CASE("any cutting into batches gives the result of one call", "[anywhere]") {
  const std::size_t number = GENERATE(range(std::size_t{0}, kCases.size()));
  const Case& own = kCases[number];
  const Scan scan =
      shared_engine().compile(own.source, {.strategy = Strategy::Serial, .nulls = own.nulls});
  const Folder folder;
  for (unsigned seed = 0; seed < 8; ++seed) {
    CAPTURE(number, seed);
    std::mt19937 random(seed);
    const Data data(random, own.nulls != Nulls::Nan);
    const Results expected;
    scan.run(request_for(own, data, expected, 0, kRows)).wait();

    const Results found;
    Stream stream(scan, own.options);
    for (std::size_t done = 0; done < kRows;) {
      const std::size_t rows = std::min<std::size_t>(random() % (2U << seed), kRows - done);
      const std::size_t first =
          own.options.direction == Direction::Reverse ? kRows - done - rows : done;
      const Request request = request_for(own, data, found, first, rows);
      StreamBatch batch = batch_of(request, request.segments.columns().front());
      if (random() % 8 == 0) {
        batch.before_commit = [](const Pushed&) { throw std::runtime_error("not delivered"); };
        REQUIRE_THROWS_AS(stream.push(batch), Error);
        continue;
      }
      REQUIRE(stream.push(batch).rows == rows);
      done += rows;
      if (random() % 16 != 0) continue;
      const auto path = folder / (seed % 2 == 0 ? "state.csv" : "state");
      stream.save(path);
      stream = Stream(scan, own.options);
      stream.load(path);
    }
    REQUIRE(found.nulls.to_vector<std::uint8_t>() == expected.nulls.to_vector<std::uint8_t>());
    REQUIRE(found.out.to_vector<std::int64_t>() == expected.out.to_vector<std::int64_t>());
  }
}

TEST_CASE("a key keeps only the rows that can still be read", "[anywhere]") {
  Stream lags(shared_engine().compile("long step(long, long x) { return lag(x, 2); }"));
  CHECK(push(lags, {"a", "a", "b", "a"}, {1, 2, 3, 4}) == Ints{0, 0, 0, 1});
  CHECK(csv_of(lags) == "key,out,started,x_past\na,1,true,2 4\nb,0,true,3\n");
  lags.erase({"a"});
  CHECK(push(lags, {"c", "c"}, {5, 6}) == Ints{0, 0});
  const Array order(Ints{2, 1}, device());
  CHECK(push(lags, {"c", "c"}, {7, 8}, {.order = order}) == Ints{6, 5});

  Stream rows(digits(), {.window = StreamWindow{3}});
  CHECK(push(rows, {}, {1, 2, 3, 4}) == Ints{1, 12, 123, 234});
  CHECK(csv_of(rows) == "started,x_past\ntrue,3 4\n");
  rows.set_operator(digits(), {{"base", 100}});
  CHECK(push(rows, {}, {5}) == Ints{30405});
  CHECK_THAT(refusal_of([&] { rows.set_operator(shared_engine().compile(kMix)); }),
             contains("looks back on 'y'"));
}

TEST_CASE("a batch that goes back in time is refused", "[anywhere]") {
  Stream stream(digits(), {.window = StreamWindow{10, true}});
  const auto push_at = [&](const Texts& keys, const Ints& times, const Ints& x) {
    const Array on(times, device());
    return push(stream, keys, x, {.on = on});
  };
  CHECK(push_at({"a", "b", "a"}, {1, 50, 20}, {1, 2, 3}) == Ints{1, 2, 3});
  const std::string before = csv_of(stream);
  CHECK(before == "key,started,x_past,on_past\na,true,3,20\nb,true,2,50\n");
  CHECK(refusal_of([&] { push_at({"c", "a", "b"}, {0, 21, 49}, {4, 5, 6}); }) ==
        "window: 'on' must not decrease within a key, but it does in row 2 of the batch, since an "
        "earlier batch");
  CHECK_THAT(refusal_of([&] { push(stream, {"a"}, {1}); }), contains("the batch has no 'on'"));
  CHECK(csv_of(stream) == before);
  CHECK(push_at({"a", "a"}, {29, 30}, {4, 5}) == Ints{34, 45});
}

}  // namespace
}  // namespace scanjit::test
