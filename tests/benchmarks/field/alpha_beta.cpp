// Alpha-beta tracker with uneven time steps and missed plots.
// outputs: x v
// column z: sometimes(0.05, nan, 300 * np.sin(row / 500) + normal(0, 2))
// column dt: uniform(0.8, 1.2)
#include <cmath>
double alpha = 0.5, beta_gain = 0.1;
struct Track { double x, v; };

Track step(Track t, double z, double dt) {
    t.x += t.v * dt;
    if (std::isnan(z)) return t;  // coast
    double resid = z - t.x;
    t.x += alpha * resid;
    t.v += (beta_gain * resid) / dt;
    return t;
}
