// A libFuzzer target: any bytes are either a .npy column, every row of which can be read, or
// refused.
#include "engine/files/npy.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <utility>

#include "scanjit/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace scanjit;
  static const int file = memfd_create("fuzz", 0);
  if (ftruncate(file, 0) != 0 || std::cmp_not_equal(pwrite(file, data, size, 0), size))
    std::abort();
  try {
    const files::SharedSeries column =
        files::read_npy("/proc/self/fd/" + std::to_string(file)).series;
    files::NumberBuffer buffer{};
    for (std::size_t row = 0; row < column->size(); ++row) {
      static_cast<void>(column->key(row, buffer));
    }
    if (column->as(Type::Int32).size() != column->size()) std::abort();
  } catch (const Error&) {
    // A refusal is a right answer.
  }
  return 0;
}
