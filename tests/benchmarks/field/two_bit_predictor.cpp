// Two-bit saturating branch predictor and its misses.
// outputs: ctr misses
// column taken: chance(0.6)
struct Pred { int ctr = 1; long misses = 0; };

Pred step(Pred p, int taken) {
    int guess = p.ctr >> 1;
    if (guess != (taken != 0)) p.misses++;
    if (taken) { if (p.ctr < 3) p.ctr++; }
    else       { if (p.ctr > 0) p.ctr--; }
    return p;
}
