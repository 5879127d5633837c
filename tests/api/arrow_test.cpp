// Arrow's structs in and out, built here by hand so that each offset and buffer is known.
#include "scanjit/arrow.hpp"

#include <cerrno>
#include <random>

#include "scanjit/scanjit.hpp"
#include "tests/support/arrow.hpp"
#include "tests/support/catch.hpp"

namespace scanjit {
namespace {

using test::contains;
using test::Producer;
using Numbers = std::vector<std::int64_t>;
using Cells = std::vector<std::optional<std::int64_t>>;

Cells cells_of(const Input& input) {
  const Numbers values = Array(input.column, Device::cpu()).to_vector<std::int64_t>();
  Cells cells;
  for (std::size_t bit = input.validity.offset; const std::int64_t value : values) {
    const auto* bits = input.validity.bits;
    const bool is_null = bits != nullptr && (bits[bit / 8] >> bit % 8 & 1) == 0;
    cells.push_back(is_null ? std::nullopt : std::optional(value));
    ++bit;
  }
  return cells;
}

Numbers groups_of(const KeyColumn& key) { return find_groups({key}).ids.to_vector<std::int64_t>(); }

template <class Work>
std::string refusal_of(Work work) {
  try {
    work();
  } catch (const Error& error) {
    return error.code() + ": " + error.what();
  }
  return "none";
}

TEST_CASE("one chunk is read in place, and released with its last column") {
  Producer producer;
  ArrowArray* array = producer.numbers(Numbers{1, 2, 3, 4}, "1101");
  array->offset = 1;
  array->length = 3;
  const auto* values = static_cast<const std::int64_t*>(array->buffers[1]);
  {
    const ArrowColumn column = ArrowTable(producer.schema("tsu:UTC"), array).columns()[0];
    CHECK(array->release == nullptr);
    CHECK(producer.released == 0);
    CHECK(column.input("t").column.data() == values + 1);
    CHECK(cells_of(column.input("t")) == Cells{2, {}, 4});
    CHECK(column.null_count() == 1);
    CHECK(column.unit() == "us");
  }
  CHECK(producer.released == 2);
}

TEST_CASE("chunks join with their offsets, their parents' offsets and their parents' nulls") {
  std::mt19937 random(GENERATE(range(0, 20)));
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  const auto bits = [&](int count) {
    std::string text(below(4) == 0 ? 0 : count, '1');
    for (char& bit : text) bit = below(4) == 0 ? '0' : '1';
    return text;
  };
  Producer producer;
  std::vector<ArrowArray*> batches;
  Cells expected;
  for (int batch = below(4); batch >= 0; --batch) {
    const int rows = below(200), own = below(20), outer = below(20);
    Numbers values(own + outer + rows);
    for (auto& value : values) value = below(1000);
    const std::string valid = bits(own + outer + rows), parent = bits(outer + rows);
    ArrowArray* child = producer.numbers(values, valid);
    child->offset = own;
    child->length = outer + rows;
    batches.push_back(producer.table({child}, parent));
    batches.back()->offset = outer;
    batches.back()->length = rows;
    for (int row = outer; row < outer + rows; ++row) {
      const bool is_null =
          (!valid.empty() && valid[own + row] == '0') || (!parent.empty() && parent[row] == '0');
      expected.push_back(is_null ? std::nullopt : std::optional(values[own + row]));
    }
  }
  const ArrowTable table(
      producer.stream(producer.schema("+s", "", {producer.schema("l", "x")}), batches));
  CHECK(table.rows() == expected.size());
  CHECK(cells_of(table["x"].input("x")) == expected);
  CHECK(table["x"].null_count() ==
        std::size_t(std::ranges::count(expected, std::optional<std::int64_t>())));
}

TEST_CASE("dictionaries may differ between chunks, and hold nulls and repeats") {
  Producer producer;
  const auto table_of = [&](const std::vector<std::string>& second, std::int64_t last) {
    ArrowSchema* schema = producer.schema("l");
    schema->dictionary = producer.schema("U");
    schema->flags = ARROW_FLAG_DICTIONARY_ORDERED;
    ArrowArray* one = producer.numbers(Numbers{1, 0, 99, 2}, "1101");
    one->dictionary = producer.texts({"low", "high", "junk"}, "110");
    ArrowArray* two = producer.numbers(Numbers{1, 2, last});
    two->dictionary = producer.texts(second);
    return ArrowTable(producer.stream(schema, {one, two})).columns()[0];
  };
  const ArrowColumn level = table_of({"low", "mid", "high", "low"}, 3);
  for (const KeyUse use : {KeyUse::Values, KeyUse::Groups, KeyUse::Order})
    CHECK(groups_of(level.key(use)) == Numbers{0, 1, 2, 2, 3, 0, 1});
  CHECK(std::get<TextColumn>(level.key().values).text(4) == "mid");
  const auto ranks = rank_keys({level.key(KeyUse::Order)}).to_vector<std::uint64_t>();
  CHECK((ranks[1] < ranks[4] && ranks[4] < ranks[0] && ranks[0] < ranks[2]));

  const ArrowColumn torn = table_of({"high", "mid", "low"}, 0);
  CHECK_THAT(refusal_of([&] { return torn.key(KeyUse::Order); }), contains("disagree"));
  CHECK(groups_of(torn.key(KeyUse::Groups)) == Numbers{0, 1, 2, 2, 3, 1, 0});
  CHECK_THAT(refusal_of([&] { return table_of({"a", "b", "c"}, -1).key(); }), contains("row 6"));
}

TEST_CASE("what cannot be read is refused by name, and still released") {
  Producer producer;
  const auto refusal = [&](const char* format) {
    return refusal_of([&] {
      return ArrowTable(producer.schema(format, "x"), producer.numbers(Numbers{1, 2}))["x"].input(
          "x");
    });
  };
  CHECK_THAT(refusal("d:9,2,64"), contains("column 'x' is decimal64(9, 2)") && contains("cast"));
  CHECK_THAT(refusal("+l"), contains("column-type") && contains("is list"));
  CHECK_THAT(refusal("?"), contains("unknown Arrow format '?'"));
  CHECK_THAT(refusal("+s"), contains("has no column 'x'"));
  CHECK(producer.released == 8);

  ArrowArray* child = producer.numbers(Numbers{1, 2});
  ArrowArray* longer = producer.table({child});
  longer->offset = 1;
  ArrowSchema* schema = producer.schema("+s", "", {producer.schema("l")});
  CHECK_THAT(refusal_of([&] { ArrowTable(schema, longer); }), contains("impossible offset"));
  CHECK_THAT(refusal_of([&] { ArrowTable(schema, longer); }), contains("has been released"));
  CHECK(producer.released == 10);

  ArrowArrayStream* broken = producer.stream(producer.schema("l"), {});
  broken->get_next = [](ArrowArrayStream*, ArrowArray*) { return EIO; };
  CHECK_THAT(refusal_of([&] { ArrowTable{broken}; }), contains("the disk is on fire"));
  CHECK(producer.released == 12);
}

TEST_CASE("a grouped run goes from Arrow to Arrow with its nulls") {
  Producer producer;
  const ArrowTable trades(
      producer.schema("+s", "", {producer.schema("U", "ticker"), producer.schema("l", "size")}),
      producer.table(
          {producer.texts({"a", "b", "a", "a"}), producer.numbers(Numbers{3, 9, 9, 4}, "1001")}));
  const Groups groups = find_groups({trades["ticker"].key(KeyUse::Groups)});
  const Array totals(Type::Int64, 2), nulls(Type::Bool, 2);
  Engine()
      .compile("long step(long s, long x) { return s + x; }", {.nulls = Nulls::Skip})
      .run({.inputs = {trades["size"].input("x")},
            .outputs = {{"out", totals}},
            .segments = Segments::ids(groups.ids, 2),
            .mode = Mode::Final,
            .null_flags = Output{"", nulls}});

  ArrowArrayStream stream{};
  ArrowResult::table(
      {trades["ticker"].take(groups.first_rows), ArrowResult({"total", totals, nulls})})
      .export_to(&stream);
  const ArrowTable result(&stream);
  CHECK(cells_of(result["total"].input("x")) == Cells{7, {}});
  CHECK(std::get<TextColumn>(result["ticker"].key().values).text(1) == "b");
}

TEST_CASE("an export shares its owner's memory, and a child outlives its parent") {
  auto values = std::make_shared<Numbers>(Numbers{5, 1LL << 40});
  ArrowSchema schema{};
  ArrowArray array{};
  ArrowResult::table({ArrowResult({.name = "x", .column = *values, .owner = values})})
      .export_to(&schema, &array);
  ArrowArray child = std::exchange(*array.children[0], {});
  array.release(&array);
  schema.release(&schema);
  CHECK(child.buffers[1] == values->data());
  CHECK(values.use_count() == 2);
  child.release(&child);
  CHECK(values.use_count() == 1);

  CHECK_THAT(refusal_of([&] { ArrowResult({.column = *values, .format = "tdD"}); }),
             contains("beyond the range of date32"));
  CHECK_THAT(refusal_of([&] { ArrowResult({.column = *values, .format = "g"}); }),
             contains("cannot be exported"));
}

}  // namespace
}  // namespace scanjit
