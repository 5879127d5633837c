// A four-pole resonant ladder filter with a cubic soft clip in its feedback loop.
// outputs: out
// column x: (row % 109) / 54.5 - 1
// column cutoff: 2500 + 2000 * np.sin(row / 3000)

#include <cmath>

float sampleRate = 48000.f;
float resonance = 0.6f;

struct Ladder {
  float z[4];
};

static inline float softClip(float v) {
  if (v > 1.f) v = 1.f;
  if (v < -1.f) v = -1.f;
  return v - v * v * v / 3.f;
}

void step(Ladder& f, float x, float cutoff) {
  const float g = 1.0 - exp(-2.0 * M_PI * cutoff / sampleRate);
  float v = softClip(x - 4.f * resonance * f.z[3]);
  for (int p = 0; p < 4; ++p) {
    f.z[p] += g * (v - f.z[p]);
    v = f.z[p];
  }
}

float emit(const Ladder& f) { return f.z[3]; }
