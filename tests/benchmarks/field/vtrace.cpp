// V-trace targets and policy advantages; the rows come newest first.
// outputs: vs pg_adv
// column reward: normal(0, 1)
// column value: normal(2, 1)
// column log_ratio: normal(0, 0.4)
// column done: chance(0.01)

#include <algorithm>
#include <cmath>
#include <cstdint>

float discount = 0.99f, lam = 0.95f;
float rho_bar = 1.0f, c_bar = 1.0f;

struct Trace {
  float next_value, vs, pg_adv;
  int primed;
};

struct Out {
  float vs, pg_adv;
};

Trace step(Trace s, float reward, float value, float log_ratio, uint8_t done) {
  if (!s.primed) {  // bootstrap from the newest estimate
    s.next_value = s.vs = value;
    s.primed = 1;
  }
  float ratio = std::exp(log_ratio);
  float rho = std::min(rho_bar, ratio);
  float c = lam * std::min(c_bar, ratio);
  float g = discount * (1 - done);

  s.pg_adv = rho * (reward + g * s.vs - value);
  float td = rho * (reward + g * s.next_value - value);
  s.vs = value + td + g * c * (s.vs - s.next_value);
  s.next_value = value;
  return s;
}

Out emit(Trace s) { return {s.vs, s.pg_adv}; }
