// An sLSTM cell with exponential input gates and its log-domain stabiliser, without recurrent weights.
// outputs: out
// column i_pre: normal(0, 3)
// column f_pre: normal(3, 1.5)
// column z_pre: normal(0, 1)
// column o_pre: normal(0, 1)

#include <cmath>

struct Cell {
  float c, n, m;
};

Cell step(Cell s, float i_pre, float f_pre, float z_pre) {
  float carried = s.m - log1pf(expf(-f_pre));
  float m = s.n == 0.0f ? i_pre : fmaxf(carried, i_pre);
  float write = expf(i_pre - m);
  float hold = fminf(expf(carried - m), 1.0f);
  s.c = hold * s.c + write * tanhf(z_pre);
  s.n = hold * s.n + write;
  s.m = m;
  return s;
}

float emit(Cell s, float o_pre) { return s.c / s.n / (1.0f + expf(-o_pre)); }
