// A linear ADSR envelope at control rate, whose release slope is set at note-off.
// outputs: out
// column gate: np.cumsum(chance(0.03)) % 2

float attackStep = 0.15f;
float decayStep = 0.03f;
float sustainLevel = 0.6f;
float releaseTicks = 40.0f;

enum Phase { Off, Rising, Falling, Holding, Fading };

struct Env {
  Phase phase = Off;
  float level = 0.0f;
  float fadeStep = 0.0f;
  bool wasDown = false;
};

void step(Env& e, bool gate) {
  if (gate && !e.wasDown) e.phase = Rising;
  if (!gate && e.wasDown) {
    e.fadeStep = e.level / releaseTicks;
    e.phase = Fading;
  }
  e.wasDown = gate;

  switch (e.phase) {
    case Rising:
      e.level += attackStep;
      if (e.level >= 1.0f) { e.level = 1.0f; e.phase = Falling; }
      break;
    case Falling:
      e.level -= decayStep;
      if (e.level <= sustainLevel) { e.level = sustainLevel; e.phase = Holding; }
      break;
    case Fading:
      e.level -= e.fadeStep;
      if (e.level <= 0.0f) { e.level = 0.0f; e.phase = Off; }
      break;
    default:
      break;
  }
}

float emit(const Env& e) { return e.level; }
