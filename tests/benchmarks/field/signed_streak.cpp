// Winning and losing streak as one signed number, with the worst so far.
// outputs: streak worst
// column pnl: sometimes(0.05, 0, normal(0, 10))
struct Run { int streak, worst; };

Run step(Run r, double pnl) {
    if (pnl > 0)
        r.streak = r.streak > 0 ? r.streak + 1 : 1;
    else if (pnl < 0)
        r.streak = r.streak < 0 ? r.streak - 1 : -1;
    else
        r.streak = 0;
    if (r.streak < r.worst) r.worst = r.streak;
    return r;
}
