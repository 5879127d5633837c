// Each row less the one before it, as in std::adjacent_difference.
//
// | x   | 5 | 8 |  6 | 6 |
// | out | 5 | 3 | -2 | 0 |

struct Change {
  int last;
  int difference;
};

Change step(Change change, int x) { return {x, x - change.last}; }

int emit(Change change) { return change.difference; }
