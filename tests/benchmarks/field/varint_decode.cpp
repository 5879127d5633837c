// Base-128 varints: one output row for each finished number.
// outputs: out
// column byte: np.where(row % 5 == 4, ints(0, 127), ints(0, 255))
#include <cstdint>
struct Var { uint64_t value; unsigned shift; int done; };

Var step(Var v, uint8_t byte) {
  if (v.done) { v.value = 0; v.shift = 0; }
  v.value |= uint64_t(byte & 0x7f) << v.shift;
  v.shift += 7;
  v.done = !(byte & 0x80);
  return v;
}

bool keep(Var v) { return v.done; }
uint64_t emit(Var v) { return v.value; }
