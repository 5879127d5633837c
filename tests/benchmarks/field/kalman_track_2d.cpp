// A constant-velocity tracker in the plane: four states, full covariance, missed detections.
// outputs: px py speed var_x
// column zx: 50 * np.sin(row / 300) + normal(0, 0.7)
// column zy: 30 * np.cos(row / 170) + normal(0, 0.7)
// column detected: chance(0.9)

#include <cmath>

double dt = 0.1;
double accel_var = 2.0;
double meas_var = 0.5;

struct Track {
  double x[4];  // px py vx vy
  double P[4][4];
};

struct Out {
  double px, py, speed, var_x;
};

Track init() {
  Track t = {};
  for (int i = 0; i < 4; i++) t.P[i][i] = 100.0;
  return t;
}

void step(Track& t, double zx, double zy, int detected) {
  const double F[4][4] = {{1, 0, dt, 0}, {0, 1, 0, dt}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  const double G[4][2] = {{dt * dt / 2, 0}, {0, dt * dt / 2}, {dt, 0}, {0, dt}};
  double xp[4] = {}, FP[4][4] = {}, Pp[4][4] = {};
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      xp[i] += F[i][j] * t.x[j];
      for (int k = 0; k < 4; k++) FP[i][j] += F[i][k] * t.P[k][j];
    }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) {
      for (int k = 0; k < 4; k++) Pp[i][j] += FP[i][k] * F[j][k];
      Pp[i][j] += accel_var * (G[i][0] * G[j][0] + G[i][1] * G[j][1]);
    }

  double K[4][2] = {};
  if (detected) {
    double s00 = Pp[0][0] + meas_var, s01 = Pp[0][1], s10 = Pp[1][0], s11 = Pp[1][1] + meas_var;
    double det = s00 * s11 - s01 * s10;
    for (int i = 0; i < 4; i++) {
      K[i][0] = (Pp[i][0] * s11 - Pp[i][1] * s10) / det;
      K[i][1] = (Pp[i][1] * s00 - Pp[i][0] * s01) / det;
    }
  }
  for (int i = 0; i < 4; i++) {
    t.x[i] = xp[i] + K[i][0] * (zx - xp[0]) + K[i][1] * (zy - xp[1]);
    for (int j = 0; j < 4; j++) t.P[i][j] = Pp[i][j] - K[i][0] * Pp[0][j] - K[i][1] * Pp[1][j];
  }
}

Out emit(const Track& t) { return {t.x[0], t.x[1], std::sqrt(t.x[2] * t.x[2] + t.x[3] * t.x[3]), t.P[0][0]}; }
