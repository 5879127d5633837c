// Chunk-by: numbers the runs of equal keys, and the rows within each. The previous key is a read of
// the row before, which leaves two counters that know nothing of each other.
//
// | key      | 7 | 7 | 3 | 3 | 3 | 7 |
// | chunk    | 0 | 0 | 1 | 1 | 1 | 2 |
// | position | 0 | 1 | 0 | 1 | 2 | 0 |

struct Place {
  int chunk;
  int position;
};

struct State {
  int key;
  Place place;
};

State first(int key) { return {key, {0, 0}}; }

State step(State s, int key) {
  if (key != s.key) return {key, {s.place.chunk + 1, 0}};
  return {key, {s.place.chunk, s.place.position + 1}};
}

Place emit(State s) { return s.place; }
