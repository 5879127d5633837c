// A libFuzzer target: any bytes are either a CSV table, with columns of one length, or refused.
#include "engine/cli/io/csv.hpp"

#include <cstdint>
#include <cstdlib>

#include "engine/cli/keys.hpp"
#include "scanjit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace scanjit;
  try {
    const cli::Table table = cli::parse_csv("fuzz", std::string(data, data + size), {"x", "k"});
    for (const cli::SharedSeries& column : table.columns) {
      if (column->size() != table.rows) std::abort();
    }
    if (const cli::SharedSeries times = table.find("k")) cli::order_of(*times);
    const auto type = static_cast<Type>(size % (static_cast<int>(Type::BFloat16) + 1));
    if (table.at("x")->as(type).size() != table.rows) std::abort();
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
