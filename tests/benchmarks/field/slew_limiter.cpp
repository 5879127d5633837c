// Slew-rate limiter.
// outputs: out
// column target: ints(-200, 200) / 32
#include <algorithm>
float max_step = 0.5f;

float first(float target) { return target; }

float step(float y, float target) {
    return y + std::clamp(target - y, -max_step, max_step);
}
