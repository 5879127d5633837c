// An xorshift32 generator stirred with one word a row.
// outputs: out
// column noise: sometimes(0.5, 0, ints(0, 2**32 - 1))
unsigned init() { return 2463534242u; }
unsigned step(unsigned x, unsigned noise) {
  x ^= noise;
  x ^= x << 13;
  x ^= x >> 17;
  x ^= x << 5;
  return x;
}
