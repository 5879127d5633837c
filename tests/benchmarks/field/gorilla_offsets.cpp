// The bit offset after each point in Gorilla time-series compression.
// outputs: out
// column ts: 1700000000 + np.cumsum(sometimes(0.1, ints(1, 400), 15))
// column bits: (np.round(prices(50, 0.003) * 4) / 4).view(np.uint64)

#include <bit>
#include <cstdint>

struct Writer {
  uint64_t offset = 0;
  int64_t prev_ts = 0, prev_gap = 0;
  uint64_t prev_bits = 0;
  uint8_t lead = 0xff, trail = 0;
  bool empty = true;
};

void step(Writer& w, int64_t ts, uint64_t bits) {
  if (w.empty) {
    w.empty = false;
    w.offset = 128;
  } else {
    int64_t gap = ts - w.prev_ts, change = gap - w.prev_gap;
    w.prev_gap = gap;
    if (change == 0) w.offset += 1;
    else if (change > -64 && change <= 64) w.offset += 2 + 7;
    else if (change > -256 && change <= 256) w.offset += 3 + 9;
    else if (change > -2048 && change <= 2048) w.offset += 4 + 12;
    else w.offset += 4 + 32;

    uint64_t flipped = bits ^ w.prev_bits;
    if (!flipped) {
      w.offset += 1;
    } else {
      int lz = std::countl_zero(flipped), tz = std::countr_zero(flipped);
      if (lz > 31) lz = 31;
      if (w.lead == 0xff || lz < w.lead || tz < w.trail) {
        w.lead = lz;
        w.trail = tz;
        w.offset += 5 + 6;
      }
      w.offset += 2 + 64 - w.lead - w.trail;
    }
  }
  w.prev_ts = ts;
  w.prev_bits = bits;
}

uint64_t emit(const Writer& w) { return w.offset; }
