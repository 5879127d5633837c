// Oscillator phase accumulator that counts its own overflows.
// outputs: phase cycles
// column ftw: ints(0, 2**31)
#include <cstdint>
struct nco { uint32_t phase; uint64_t cycles; };

nco step(nco o, uint32_t ftw) {
  uint32_t old = o.phase;
  o.phase += ftw;
  if (o.phase < old) o.cycles++;
  return o;
}
