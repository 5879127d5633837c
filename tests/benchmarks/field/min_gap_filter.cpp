// Keep an event only if it is far enough from the last one kept.
// outputs: out
// column t: np.cumsum(ints(1, 14))
long min_gap = 20;
struct Gate { long last = -1000000; int pass = 0; };

Gate step(Gate g, long t) {
  g.pass = 0;
  if (t - g.last >= min_gap) {
    g.last = t;
    g.pass = 1;
  }
  return g;
}

bool keep(Gate g) { return g.pass == 1; }
long emit(Gate g) { return g.last; }
