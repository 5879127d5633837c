// The table of keys, and the copies by which a GPU gathers and scatters states.
#include <cstdint>
#include <vector>

#include "engine/stream/states.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::stream {
namespace {

using Rows = std::vector<engine::KeySlot>;

TEST_CASE("the slots of erased keys are used again") {
  engine::KeyMap map;
  std::vector<int> keys(100);
  Rows slots(keys.size());
  for (int next = 0; next < 10'000;) {
    for (int& key : keys) key = next++;
    map.add({{Column(keys)}}, slots);
    map.commit();
    for (const engine::KeySlot slot : slots) map.erase(slot);
  }
  CHECK(map.size() == 0);
  CHECK(map.slots() == 101);
}

TEST_CASE("the identity operator gathers and scatters rows of every type") {
  std::vector<Field> fields;
  for (int type = 0; type <= static_cast<int>(Type::Float64); ++type)
    fields.push_back({"", static_cast<Type>(type)});
  const auto columns_of = [&](const std::vector<int>& numbers) {
    std::vector<Array> columns;
    for (const Field& field : fields) {
      auto* at = static_cast<char*>(columns.emplace_back(field.type, numbers.size()).data());
      for (const int number : numbers) {
        const Scalar value =
            Scalar(field.type == Type::Bool ? number % 2 : number).to(field.type).value();
        at = std::copy_n(static_cast<const char*>(value.data()), size_of(field.type), at);
      }
    }
    return columns;
  };
  const auto bytes_of = [](const std::vector<Array>& columns) {
    std::string bytes;
    for (const Array& column : columns)
      bytes.append(static_cast<const char*>(column.data()), column.size() * size_of(column.type()));
    return bytes;
  };

  const RowCopier copier(Engine().compile("acc + x"), fields);
  const std::vector<Array> all = columns_of({10, 11, 12, 13, 14});
  const std::vector<Array> some = columns_of({1, 1, 1, 1});
  copier.gather(all, Rows{3, 0, 0}, some, nullptr);
  CHECK(bytes_of(some) == bytes_of(columns_of({13, 10, 10, 1})));
  copier.scatter(some, Rows{4, 1}, all, nullptr);
  CHECK(bytes_of(all) == bytes_of(columns_of({10, 10, 12, 13, 13})));
}

}  // namespace
}  // namespace scanjit::stream
