// One damped feedback comb of a reverb, 556 samples long (25 ms at 22 kHz).
// outputs: out
// column x: normal(0, 0.2)

const int combLength = 556;
float roomFeedback = 0.84f;
float damping = 0.2f;
float wet = 0.3f;

struct Comb {
  float line[combLength];
  int cursor;
  float lowpass;
  float tap;
};

void step(Comb& c, float x) {
  c.tap = c.line[c.cursor];
  c.lowpass = damping * c.lowpass + (1.0f - damping) * c.tap;
  c.line[c.cursor] = x + roomFeedback * c.lowpass;
  if (++c.cursor == combLength) c.cursor = 0;
}

float emit(const Comb& c, float x) { return x + wet * c.tap; }
