// A variable has the name of the saved state's own flag.
struct State {
  long started;
  bool odd;
};
State step(State s, long size) { return {s.started + size, s.odd != (size % 2 == 1)}; }
