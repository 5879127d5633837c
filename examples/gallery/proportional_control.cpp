// Proportional control, which is also an exponential moving average: each row moves the output a
// fraction k of the way to its target. The step is not associative, but it is affine in `output`.
//
// | target | 8 | 16 | 2 | 8 |
// | out    | 8 | 10 | 8 | 8 |

float k = 0.25f;

float first(float target) { return target; }

float step(float output, float target) { return output + k * (target - output); }
