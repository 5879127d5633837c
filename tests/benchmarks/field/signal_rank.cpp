// The place of each signal in its run, and of the run since a reset; a run counts only after a gap.
// outputs: rank partition
// column signal: chance(0.6)
// column reset: chance(0.02)

struct Ranker {
  int gap_seen;
  int in_run;
  long nth;
  long runs;
};

struct Out {
  long rank, partition;
};

Ranker step(Ranker s, bool signal, bool reset) {
  if (reset) {
    s.gap_seen = 0;
    s.in_run = 0;
    s.nth = 0;
    s.runs = 0;
  }
  if (!signal) {
    s.gap_seen = 1;
    s.in_run = 0;
    s.nth = 0;
  } else if (s.gap_seen) {
    if (!s.in_run) s.runs += 1;
    s.in_run = 1;
    s.nth += 1;
  }
  return s;
}

Out emit(Ranker s) { return s.in_run ? Out{s.nth, s.runs} : Out{-1, -1}; }
