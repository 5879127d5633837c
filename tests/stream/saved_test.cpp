// Saving and loading. tests/cli/test_streams.py and tests/python/test_stream.py meet the command.
#include "tests/stream/support.hpp"

namespace scanjit::test {
namespace {

namespace fs = std::filesystem;

TEST_CASE("a saved stream goes on where it was", "[anywhere]") {
  const Folder folder;
  const fs::path path = folder / GENERATE("state.csv", "state");
  const Texts keys{"", "a,\"b\"\n", " 7", "7", "é", "a key that is not short"};
  Stream stream(digits());
  push(stream, keys, {1, 2, 3, 4, 5, 6});
  stream.save(path);
  push(stream, keys, {1, 1, 1, 1, 1, 1});
  stream.save(path);

  Stream other(digits());
  push(other, {"replaced"}, {1});
  other.load(path);
  CHECK(other.size() == 6);
  CHECK(push(other, keys, Ints(6)) == Ints{110, 210, 310, 410, 510, 610});
  CHECK(std::distance(fs::directory_iterator(folder / ""), {}) == 1);
}

TEST_CASE("a folder is replaced whole, and keeps its other files") {
  const Folder folder;
  Stream stream(digits());
  push(stream, {1}, {1});
  stream.save(folder / "state");
  std::ofstream(folder / "state/notes.txt") << "mine";
  push(stream, {2}, {2});
  stream.save(folder / "state/");
  CHECK(text_of(folder / "state/notes.txt") == "mine");
  CHECK(std::get<Array>(read_state(folder / "state")[0].values).to_vector<std::int64_t>() ==
        Ints{1, 2});

  push(stream, {"\xff"}, {3});
  CHECK_THROWS_AS(stream.save(folder / "state"), Error);
  stream.load(folder / "state");
  CHECK(stream.size() == 2);
  std::ofstream(folder / "state/prices.npy") << "mine";
  CHECK_THAT(refusal_of([&] { stream.save(folder / "state"); }),
             contains("'prices.npy', which is no part"));
  CHECK_THAT(refusal_of([&] { stream.save(folder / "absent/state.csv"); }),
             contains("cannot write"));
  push(stream, {std::string_view("a\0b", 3)}, {4});
  CHECK_THAT(refusal_of([&] { stream.save(folder / "state.csv"); }), contains("zero byte"));
}

TEST_CASE("a table that does not fit is refused, and changes nothing") {
  const Folder folder;
  Stream stream(digits(), {.key_names = {"id"}});
  const auto load = [&](const std::string& text) {
    std::ofstream(folder / "state.csv") << text;
    return refusal_of([&] { stream.load(folder / "state.csv"); });
  };
  load("id,out\n1,5\n2,6\n");
  CHECK_THAT(load("id,out\n1,5\n1,6\n"),
             contains("state.csv:3: column 'id': the key '1' has an earlier row"));
  CHECK_THAT(load("id,out\n1,five\n"), contains("state.csv:2"));
  CHECK_THAT(load("id,out,more\n1,5,6\n"), contains("has the column 'more'"));
  CHECK_THAT(load("out\n5\n6\n"), contains("no column 'id'"));
  CHECK(push(stream, {2, 3}, {1, 1}) == Ints{61, 1});

  load("id,out,started\n1,5,false\n");
  CHECK(push(stream, {1}, {1}) == Ints{1});
  load("out\n9\n");
  CHECK(push(stream, {1, 2}, {1, 2}) == Ints{91, 92});
}

TEST_CASE("a state that counts time takes batches only in its own unit") {
  const Folder folder;
  const fs::path path = folder / GENERATE("state.csv", "state");
  Stream first(digits());
  push(first, {1, 2}, {1, 2}, {.time_unit = "s"});
  CHECK(csv_of(first) == "key,out,started,time_unit\n1,1,true,s\n2,2,true,s\n");
  first.save(path);

  Stream stream(digits());
  stream.load(path);
  push(stream, Ints{}, {});
  CHECK_THAT(refusal_of([&] { push(stream, {1}, {1}, {.time_unit = "ms"}); }),
             contains("counts time in s, but the batch in ms"));
  CHECK_THAT(refusal_of([&] { push(stream, {1}, {1}); }), contains("has no unit"));
  CHECK(push(stream, {1}, {3}, {.time_unit = "s"}) == Ints{13});

  std::ofstream(folder / "mixed.csv") << "key,out,time_unit\n1,1,s\n2,2,ms\n";
  CHECK_THAT(refusal_of([&] { stream.load(folder / "mixed.csv"); }), contains("one unit of time"));
}

TEST_CASE("a loaded key answers to the values that it spells") {
  const Folder folder;
  Stream stream(digits());
  const auto load = [&](const std::string& rows) {
    std::ofstream(folder / "state.csv") << "key,out\n" << rows;
    stream.load(folder / "state.csv");
  };
  const std::array flags{true, false, true};
  const std::uint8_t validity = 0b011;
  const KeyColumn flag_or_null{.values = Column(flags), .validity = &validity};
  load("True,1\n,2\n");
  CHECK(push(stream, flag_or_null, {3, 4, 5}) == Ints{13, 4, 25});
  CHECK(csv_of(stream) == "key,out,started\nTrue,13,true\n,25,true\nfalse,4,true\n");
  CHECK(stream.erase(flag_or_null) == 3);
  CHECK(push(stream, {"other", "more", "most"}, {1, 2, 3}) == Ints{1, 2, 3});
  CHECK(push(stream, flag_or_null, {3, 4, 5}) == Ints{3, 4, 5});

  load(",2\n");
  CHECK(push(stream, {"\\N", ""}, {1, 1}) == Ints{1, 21});

  load("1.0,1\n2.0,2\n2.00,3\n007,4\n");
  CHECK(push(stream, {1}, {1}) == Ints{11});
  CHECK(push(stream, {"1.00"}, {1}) == Ints{1});
  for (const std::int64_t key : {2, 7})
    CHECK_THAT(refusal_of([&] { push(stream, {key}, {1}); }), contains("may or may not be"));
}

TEST_CASE("a config entry names the columns, and opens a table that it shares") {
  const Folder folder;
  std::ofstream(folder / "both.csv")
      << "ticker,band_low,band_started,total,total_started\nA,0,true,4,true\n";
  const std::string config =
      "[operators.total]\nsource = 'long step(long s, long x) { return s + x; }'\nby = 'ticker'\n";
  const auto entry = [&](const std::string& more) {
    return parse_config(config + more, folder / "config.toml").front();
  };
  Stream stream(shared_engine(), entry("initial-state = 'both.csv'"));
  CHECK(push(stream, {"A", "B"}, {1, 2}) == Ints{5, 2});
  CHECK(csv_of(stream) == "ticker,total,total_started\nA,5,true\nB,2,true\n");
  CHECK_THAT(refusal_of([&] { stream.save(folder / "both.csv"); }), contains("other entries"));

  CHECK(
      Stream(shared_engine(), entry("initial-state = 'new.csv'\nfinal-state = 'new.csv'")).size() ==
      0);
  Stream ordered(shared_engine(), entry("order-by = 'time'"));
  CHECK_THAT(refusal_of([&] { push(ordered, {"A"}, {1}); }), contains("needs an 'order'"));
}

}  // namespace
}  // namespace scanjit::test
