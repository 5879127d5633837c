// An 8-tap normalised LMS echo canceller with a running input energy.
// outputs: out
// column far: normal(0, 0.3)
// column mic: 0.6 * far - 0.3 * np.roll(far, 2) + 0.1 * np.roll(far, 5) + normal(0, 0.01)

#define NTAPS 8

float mu = 0.25f;

struct Aec {
  float w[NTAPS];
  float x[NTAPS];
  float power;
  float residual;
};

void step(Aec& s, float far, float mic) {
  s.power -= s.x[NTAPS - 1] * s.x[NTAPS - 1];
  for (int k = NTAPS - 1; k > 0; k--) s.x[k] = s.x[k - 1];
  s.x[0] = far;
  s.power += far * far;

  float echo = 0.0f;
  for (int k = 0; k < NTAPS; k++) echo += s.w[k] * s.x[k];
  s.residual = mic - echo;

  float g = mu * s.residual / (s.power + 1e-3f);
  for (int k = 0; k < NTAPS; k++) s.w[k] += g * s.x[k];
}

float emit(const Aec& s) { return s.residual; }
