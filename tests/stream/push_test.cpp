// Each key goes on from its own state, and a push that fails changes nothing.
#include <algorithm>
#include <map>
#include <numeric>
#include <random>
#include <thread>

#include "tests/stream/support.hpp"

namespace scanjit::test {
namespace {

TEST_CASE("each key goes on from its own state", "[anywhere]") {
  Stream stream(digits());
  CHECK(push(stream, Texts{"a", "b", "a"}, {1, 2, 3}) == Ints{1, 2, 13});
  CHECK(push(stream, std::vector<std::string_view>{"c", "b"}, {4, 5}) == Ints{4, 25});
  CHECK(push(stream, Texts{}, {}).empty());
  CHECK(push(stream, {"b", "a"}, {6, 7}) == Ints{256, 137});
  CHECK(csv_of(stream) == "key,out,started\na,137,true\nb,256,true\nc,4,true\n");

  const StateTable some = stream.state({"b", "unknown"});
  CHECK(std::get<Array>(some[0].values).to_vector<std::int64_t>() == Ints{256, 0});
  CHECK(stream.size() == 3);
}

TEST_CASE("a number is the same key as its text", "[anywhere]") {
  Stream stream(digits());
  const Array small(std::vector<std::int8_t>{7, -7}, device());
  CHECK(push(stream, small, {1, 2}) == Ints{1, 2});
  CHECK(push(stream, {"7", "007", "-7", "+7", "-0"}, {3, 4, 5, 6, 7}) == Ints{13, 4, 25, 6, 7});
  CHECK(push(stream, std::vector{7.0, 1e5, -0.0}, {8, 9, 1}) == Ints{138, 9, 1});
  CHECK(push(stream, {100'000, 0, 300'000}, {2, 3, 4}) == Ints{92, 13, 4});
  CHECK(push(stream, std::vector{3e5F}, {5}) == Ints{45});
  CHECK(push(stream, std::vector<std::uint64_t>{~std::uint64_t{6}, 7}, {1, 2}) == Ints{1, 1382});
  CHECK(push(stream, {"18446744073709551609"}, {3}) == Ints{13});
}

TEST_CASE("keys may be null, several or none", "[anywhere]") {
  const std::uint8_t middle_is_null = 0b101;
  const std::vector<double> reals{NAN, NAN, 0};
  const Ints numbers{0, 0, 1};
  Stream nulls(digits());
  CHECK(push(nulls, KeyColumn{Column(reals), "", &middle_is_null}, {1, 2, 3}) == Ints{1, 2, 3});
  CHECK(push(nulls, KeyColumn{Column(numbers), "", &middle_is_null}, {4, 5, 6}) == Ints{34, 25, 6});
  CHECK(csv_of(nulls) == "key,out,started\nnan,1,true\n\\N,25,true\n0,34,true\n1,6,true\n");

  const Texts venues{"x", "y", "x"};
  const KeyColumn venue = StreamKeys(venues).columns().front();
  Stream pairs(digits(), {.key_names = {"venue", "id"}});
  CHECK(push(pairs, {venue, {Column(numbers)}}, {1, 2, 3}) == Ints{1, 2, 3});
  CHECK(push(pairs, {venue, {Column(numbers)}}, {4, 5, 6}) == Ints{14, 25, 36});
  CHECK(csv_of(pairs) == "venue,id,out,started\nx,0,14,true\ny,0,25,true\nx,1,36,true\n");
  CHECK(refusal_of([&] { push(pairs, venues, {1, 2, 3}); }) ==
        "segments: the stream's keys have 2 columns, not 1");

  Stream one(digits());
  CHECK(push(one, {}, {1, 2}) == Ints{1, 12});
  CHECK(push(one, {}, {3}) == Ints{123});
  CHECK(csv_of(one) == "out,started\n123,true\n");
}

TEST_CASE("a push has the options of a run", "[anywhere]") {
  Stream stream(digits(), {.parameters = {{"base", 100}}});
  const Array order(Ints{9, 5, 1}, device());
  CHECK(push(stream, {1, 2, 1}, {1, 2, 3}, {.order = order}) == Ints{301, 2, 3});
  CHECK(push(stream, {2}, {4}, {.parameters = {{"base", 10}}}) == Ints{24});
  CHECK(push(stream, {2}, {5}) == Ints{2405});

  Stream totals(digits(), {.mode = Mode::Final});
  CHECK(push(totals, {1, 2, 1}, {1, 2, 3}) == Ints{13, 2});
  CHECK(push(totals, {2, 2, 2}, {4, 5, 6}) == Ints{2456});

  Stream odd(shared_engine().compile(
      "long step(long s, long x) { return s + x; } bool keep(long s) { return s % 2; }"));
  CHECK(push(odd, {1, 2}, {1, 2}) == Ints{1});
  const Array offsets(Ints(4, -1), device());
  CHECK(push(odd, {2, 1, 2}, {1, 2, 4}, {.kept_offsets = offsets}) == Ints{3, 7, 3});
  CHECK(offsets.to_vector<std::int64_t>() == Ints{0, 2, 3, -1});
}

TEST_CASE("a push that fails changes nothing", "[anywhere]") {
  Stream stream(digits());
  push(stream, {"a", "gone", "b"}, {1, 2, 3});
  stream.erase({"gone"});
  const std::string before = csv_of(stream);

  CHECK_THAT(refusal_of([&] { push(stream, {"new", "a", "a longer new key"}, {1, 2}); }),
             contains("column-length"));
  CHECK_THAT(refusal_of([&] { push(stream, {"new"}, {1}, {.parameters = {{"bass", 1}}}); }),
             contains("bass"));
  const TextColumn failing{300, [](std::size_t row) -> std::string_view {
                             if (row == 299) throw std::bad_alloc();
                             return "new";
                           }};
  CHECK_THAT(refusal_of([&] { push(stream, KeyColumn{failing}, Ints(300)); }),
             contains("out-of-memory"));
  CHECK(csv_of(stream) == before);
  CHECK(push(stream, {"new", "a"}, {4, 5}) == Ints{4, 15});
  CHECK(csv_of(stream) == "key,out,started\na,15,true\nnew,4,true\nb,3,true\n");
}

TEST_CASE("a cancelled push changes nothing, and may read the stream meanwhile") {
  Stream stream(
      shared_engine().compile("double step(double s, double x) { return sin(cos(s) + x); }",
                              {.strategy = Strategy::Serial}));
  const double value = 1;
  const int fresh = 2;
  stream.push({.keys = {1}, .inputs = {{"x", Column(&value, 1)}}});
  const std::string before = csv_of(stream);
  std::string meanwhile;
  std::string nested;
  constexpr std::size_t kRows = 20'000'000;
  CHECK_THAT(refusal_of([&] {
               stream.push({.keys = Column(&fresh, kRows, 0),
                            .inputs = {{"x", Column(&value, kRows, 0)}},
                            .cancelled = [&] {
                              meanwhile = csv_of(stream);
                              nested = refusal_of([&] { stream.erase({1}); });
                              return true;
                            }});
             }),
             contains("cancelled"));
  CHECK(meanwhile == before);
  CHECK_THAT(nested, contains("within its own push"));
  CHECK(csv_of(stream) == before);
}

TEST_CASE("keys come and go as in a map", "[anywhere]") {
  std::mt19937 random(1);
  const auto draw = [&](std::size_t count) {
    Texts keys;
    while (keys.size() < count) {
      const unsigned number = random() % 1500;
      keys.push_back(std::string(number % 17, 'k') + std::to_string(number));
    }
    return keys;
  };
  Stream stream(digits(), {.parameters = {{"base", 3}}});
  std::map<std::string, std::int64_t> expected;
  for (int round = 0; round < 60; ++round) {
    const Texts keys = draw(random() % 700);
    Ints x;
    Ints outputs;
    for (const std::string& key : keys)
      outputs.push_back(expected[key] = expected[key] * 3 + x.emplace_back(random() % 9));
    REQUIRE(push(stream, keys, x) == outputs);

    const Texts gone = draw(random() % 500);
    std::size_t known = 0;
    for (const std::string& key : gone) known += expected.erase(key);
    REQUIRE(stream.erase(gone) == known);
    REQUIRE(stream.size() == expected.size());
  }
  const StateTable table = stream.state();
  std::map<std::string, std::int64_t> found;
  for (const std::int64_t value : std::get<Array>(table[1].values).to_vector<std::int64_t>())
    found.emplace(std::get<Texts>(table[0].values).at(found.size()), value);
  CHECK(found == expected);
}

TEST_CASE("threads take turns") {
  Stream stream(digits(), {.parameters = {{"base", 1}}});
  {
    const auto work = [&] {
      for (std::int64_t i = 0; i < 500; ++i) push(stream, {i + 1, -1}, {1, 1});
    };
    const std::jthread first(work);
    const std::jthread second(work);
  }
  CHECK(push(stream, {-1, 500}, {0, 0}) == Ints{1000, 2});
}

TEST_CASE("a stream takes another operator with the same state variables", "[anywhere]") {
  Stream stream(digits());
  push(stream, {"a", "b"}, {1, 300});
  stream.set_operator(digits(), {{"base", 100}});
  CHECK(push(stream, {"a"}, {2}) == Ints{102});

  const Engine& engine = shared_engine();
  CHECK(refusal_of([&] {
          stream.set_operator(
              engine.compile("struct S { long n; }; S step(S s, long x) { return {s.n + x}; }"));
        }) == "state: the new operator's state variables are 'n', but the stream's are 'out'");
  const Scan narrow = engine.compile("int8_t step(int8_t s, long x) { return s + x; }");
  CHECK_THAT(refusal_of([&] { stream.set_operator(narrow); }), contains("holds 300"));
  CHECK(push(stream, {"b"}, {3}) == Ints{30003});
  stream.erase({"b"});
  stream.set_operator(narrow);
  CHECK(std::get<Array>(stream.state()[1].values).to_vector<std::int8_t>() ==
        std::vector<std::int8_t>{102});
}

TEST_CASE("after preparing, no push compiles") {
  Stream stream(shared_engine().compile("long step(long s, long x) { return s ^ x; }"));
  Ints none;
  stream.prepare({.keys = Texts{}, .inputs = {{"x", none}}, .outputs = {{"out", none}}});
  for (const std::size_t rows : {1, 1000, 300'000}) {
    Ints x(rows);
    Ints out(rows);
    CHECK(stream.push({.keys = x, .inputs = {{"x", x}}, .outputs = {{"out", out}}})
              .run.stats()
              .compile_ms == 0);
  }
}

}  // namespace
}  // namespace scanjit::test
