// Compensated summation.
// outputs: out
// column x: np.where(row % 50000 == 0, 2.0**24, uniform(0.1, 0.9))
struct Kahan { float sum, c; };

Kahan step(Kahan k, float x) {
    float y = x - k.c;
    float t = k.sum + y;
    k.c = (t - k.sum) - y;
    k.sum = t;
    return k;
}

float emit(Kahan k) { return k.sum; }
