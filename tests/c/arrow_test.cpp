// Arrow's data reaches a run through the C API, and its results go back.
#include "scanjit/arrow.h"

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/arrow.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {
namespace {

using Numbers = std::vector<std::int64_t>;

TEST_CASE("a table's columns are inputs, keys and orders") {
  Producer producer;
  ArrowSchema* schema = producer.schema(
      "+s", "",
      {producer.schema("U", "g"), producer.schema("tDs", "t"), producer.schema("l", "x")});
  ArrowArray* batch =
      producer.table({producer.texts({"a", "b", "a", "a"}), producer.numbers({0, 1, 3, 2}, "0111"),
                      producer.numbers({1, 2, 3, 4})});
  scanjit_table* table = nullptr;
  REQUIRE(scanjit_table_from_arrow_stream(producer.stream(schema, {batch}), &table) == SCANJIT_OK);

  scanjit_table_values values{sizeof values};
  REQUIRE(scanjit_table_column(table, "t", &values) == SCANJIT_OK);
  CHECK((values.null_count == 1 && values.validity.bits[0] == 0b1110));
  CHECK((values.unit == std::string("s") && values.format == std::string("tDs")));
  CHECK(scanjit_table_column(table, "g", &values) == SCANJIT_ERROR_ARGUMENT);
  CHECK_THAT(scanjit_error_message(), contains("the column 'g' is large_string"));
  CHECK(scanjit_table_column(table, nullptr, &values) == SCANJIT_ERROR_ARGUMENT);
  REQUIRE(scanjit_table_column(table, "x", &values) == SCANJIT_OK);

  scanjit_segments segments{sizeof segments, SCANJIT_SEGMENTS_GROUPS};
  const std::array<const char*, 2> names = {"g", "t"};
  REQUIRE(scanjit_table_group_key(table, names.data(), 1, &segments.column) == SCANJIT_OK);
  REQUIRE(scanjit_table_order_key(table, names.data(), 2, &segments.order) == SCANJIT_OK);

  scanjit_engine* engine = nullptr;
  scanjit_scan* scan = nullptr;
  REQUIRE(scanjit_engine_create(nullptr, &engine) == SCANJIT_OK);
  REQUIRE(scanjit_compile(engine, "long step(long s, long x) { return 10 * s + x; }", nullptr,
                          &scan) == SCANJIT_OK);
  Numbers digits(4);
  const scanjit_named_column input{"x", values.column};
  const scanjit_named_column output{"out", {SCANJIT_INT64, digits.data(), digits.size()}};
  const scanjit_request request{sizeof request, &input, 1, &output, 1, &segments};
  CHECK(scanjit_run(scan, &request, nullptr) == SCANJIT_OK);
  CHECK(digits == Numbers{431, 2, 43, 4});

  scanjit_scan_destroy(scan);
  scanjit_engine_destroy(engine);
  CHECK(producer.released == 1);
  scanjit_table_destroy(table);
  CHECK(producer.released == 3);
}

TEST_CASE("outputs become Arrow's arrays, with their nulls") {
  const Numbers days = {5, 0, 9};
  const std::array<bool, 3> nulls = {false, true, false};
  scanjit_arrow_output output{
      "day", {SCANJIT_INT64, days.data(), 3}, {SCANJIT_BOOL, nulls.data(), 3}, "tdD"};
  ArrowSchema schema{};
  ArrowArray array{};
  REQUIRE(scanjit_output_to_arrow(&output, &schema, &array) == SCANJIT_OK);
  CHECK((schema.format == std::string("tdD") && array.null_count == 1));
  CHECK(static_cast<const std::int32_t*>(array.buffers[1])[2] == 9);
  CHECK(scanjit_table_from_arrow(&schema, &array, nullptr) == SCANJIT_ERROR_ARGUMENT);
  CHECK((schema.release == nullptr && array.release == nullptr));

  REQUIRE(scanjit_outputs_to_arrow(&output, 1, &schema, &array) == SCANJIT_OK);
  scanjit_table* table = nullptr;
  REQUIRE(scanjit_table_from_arrow(&schema, &array, &table) == SCANJIT_OK);
  scanjit_table_values values{sizeof values};
  REQUIRE(scanjit_table_column(table, "day", &values) == SCANJIT_OK);
  CHECK(static_cast<const std::int64_t*>(values.column.data)[2] == 9);
  CHECK((values.validity.bits[0] & 7) == 0b101);
  scanjit_table_destroy(table);

  output.null_flags.size = 2;
  CHECK(scanjit_output_to_arrow(&output, &schema, &array) == SCANJIT_ERROR_ARGUMENT);
  CHECK(scanjit_output_to_arrow(nullptr, &schema, &array) == SCANJIT_ERROR_ARGUMENT);
}

}  // namespace
}  // namespace scanjit::test
