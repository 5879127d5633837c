// A lithium cell's equivalent circuit: charge, two RC pairs and hysteresis, at uneven timestamps.
// outputs: volts soc
// column t_ms: 1700000000000 + np.cumsum(ints(900, 1100))
// column amps: sometimes(0.2, 0, 2 * np.sin(row / 200) + normal(0, 0.5))

#include <cmath>
#include <cstdint>

const float OCV[6] = {3.00f, 3.50f, 3.65f, 3.78f, 3.95f, 4.18f};
const float R_POL[2] = {0.012f, 0.020f};
const float TAU[2] = {8.0f, 120.0f};
float capacity_ah = 2.5f;
float r_series = 0.025f;

struct Cell {
  double soc = 0.7;
  float v_pol[2] = {0, 0};
  float hyst = 0;
  int last_dir = 0;
  uint64_t last_ms = 0;
};

struct Out {
  float volts;
  double soc;
};

void step(Cell& c, uint64_t t_ms, float amps) {
  float dt = c.last_ms == 0 ? 0.0f : (t_ms - c.last_ms) / 1000.0f;
  c.last_ms = t_ms;

  float eff = amps < 0 ? 0.98f : 1.0f;
  double used = (double)eff * amps * dt / (3600.0 * capacity_ah);
  c.soc -= used;
  for (int k = 0; k < 2; k++) {
    float a = expf(-dt / TAU[k]);
    c.v_pol[k] = a * c.v_pol[k] + (1 - a) * R_POL[k] * amps;
  }
  int dir = (amps < 0) - (amps > 0);
  float f = exp(-fabs(60.0 * used));
  c.hyst = f * c.hyst + (1 - f) * dir;
  if (fabsf(amps) > capacity_ah / 100) c.last_dir = dir;
}

Out emit(const Cell& c, float amps) {
  double at = c.soc * 5;
  int i = (int)at;
  if (i < 0) i = 0;
  if (i > 4) i = 4;
  float open = OCV[i] + (OCV[i + 1] - OCV[i]) * (at - i);
  return {open + 0.015f * c.hyst + 0.004f * c.last_dir - c.v_pol[0] - c.v_pol[1] - r_series * amps, c.soc};
}
