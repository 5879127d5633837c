// BBR's approximate windowed maximum, which keeps three ageing candidates.
// outputs: out
// column round_no: np.cumsum(chance(0.3))
// column rate: ints(1000, 90000)

#include <cstdint>

uint32_t span = 10;  // round trips

struct Filter {
  uint32_t when[3];
  uint32_t bw[3];
};

static void put_from(Filter& f, int slot, uint32_t now, uint32_t bw) {
  for (int i = 0; i < 3; i++)
    if (i >= slot) f.when[i] = now, f.bw[i] = bw;
}

void step(Filter& f, uint32_t round_no, uint32_t rate) {
  if (rate >= f.bw[0] || round_no - f.when[2] > span) {
    put_from(f, 0, round_no, rate);
    return;
  }
  if (rate >= f.bw[1]) put_from(f, 1, round_no, rate);
  else if (rate >= f.bw[2]) put_from(f, 2, round_no, rate);

  uint32_t age = round_no - f.when[0];
  if (age > span) {
    for (int pass = 0; pass < 2 && round_no - f.when[0] > span; pass++) {
      f.when[0] = f.when[1], f.bw[0] = f.bw[1];
      f.when[1] = f.when[2], f.bw[1] = f.bw[2];
      put_from(f, 2, round_no, rate);
    }
  } else if (age > span / 4 && f.when[1] == f.when[0]) {
    put_from(f, 1, round_no, rate);
  } else if (age > span / 2 && f.when[2] == f.when[1]) {
    put_from(f, 2, round_no, rate);
  }
}

uint32_t emit(const Filter& f) { return f.bw[0]; }
