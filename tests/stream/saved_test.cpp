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
