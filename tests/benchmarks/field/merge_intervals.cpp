// Gaps and islands: number the merged intervals and total the time they cover.
// outputs: island since covered
// column start: np.cumsum(ints(0, 12))
// column stop: start + ints(1, 15)
#include <algorithm>
struct Isl { long reach = -1; int island = 0; long since = 0; long covered = 0; };

Isl step(Isl s, long start, long stop) {
  bool gap = start > s.reach;
  if (gap) {
    s.island++;
    s.since = start;
  }
  long from = gap ? start : s.reach;
  if (stop > from) s.covered += stop - from;
  s.reach = std::max(s.reach, stop);
  return s;
}
