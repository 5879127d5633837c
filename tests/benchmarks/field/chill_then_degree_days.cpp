// Utah chill units until dormancy breaks, then growing degree days; both restart each season.
// outputs: chill released gdd
// column season: 1990 + row // 8760
// column temp: 13 - 9 * np.sin(row * np.pi / 4380) + 4 * np.sin(row * np.pi / 12) + normal(0, 1.5)

float chill_needed = 100.0f;
float t_base = 4.5f, t_cap = 25.0f;

struct Orchard {
  int year = -1;
  float chill = 0;
  int released = 0;
  double gdd = 0;
};

static float utah_units(float t) {
  if (t <= 1.4f) return 0.0f;
  if (t <= 2.4f) return 0.5f;
  if (t <= 9.1f) return 1.0f;
  if (t <= 12.4f) return 0.5f;
  if (t <= 15.9f) return 0.0f;
  if (t <= 18.0f) return -0.5f;
  return -1.0f;
}

Orchard step(Orchard s, int season, float temp) {
  if (season != s.year) {
    s = Orchard();
    s.year = season;
  }
  if (s.released && temp > t_base) s.gdd += ((temp > t_cap ? t_cap : temp) - t_base) / 24.0;
  s.chill += utah_units(temp);
  if (s.chill < 0) s.chill = 0;
  if (s.chill >= chill_needed) s.released = 1;
  return s;
}
