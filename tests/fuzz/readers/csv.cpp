// A libFuzzer target: any bytes are either a CSV table, with columns of one length, or refused.
#include "engine/files/csv.hpp"

#include <cstdint>
#include <cstdlib>

#include "engine/files/keys.hpp"
#include "engine/files/time_series.hpp"
#include "scanjit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace scanjit;
  try {
    const files::Table table = files::parse_csv("fuzz", std::string(data, data + size), {"x", "k"});
    for (const files::SharedSeries& column : table.columns) {
      if (column->size() != table.rows) std::abort();
    }
    if (const files::SharedSeries order = table.find("k")) {
      files::order_of({order});
      static_cast<void>(files::in_ticks(order, files::Tick::Nano)->as_key());
    }
    const auto type = static_cast<Type>(size % (static_cast<int>(Type::BFloat16) + 1));
    if (table.at("x")->read(type).array.size() != table.rows) std::abort();
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
