// Triple exponential moving average.
// outputs: out
// column px: prices(50, 0.001)
int span = 9;
struct Tema { double e[3]; };

Tema first(float px) { return {{px, px, px}}; }

Tema step(Tema t, float px) {
    const double alpha = 2.0 / (span + 1);
    double in = px;
    for (int k = 0; k < 3; ++k) {
        t.e[k] = alpha * in + (1.0 - alpha) * t.e[k];
        in = t.e[k];
    }
    return t;
}

float emit(const Tema& t) { return (float)(3 * t.e[0] - 3 * t.e[1] + t.e[2]); }
