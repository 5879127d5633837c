// Running total that starts again once it reaches a threshold.
// outputs: total bucket
// column lots: ints(1, 400)
long threshold = 1000;
struct Fill { long total; int bucket; };

Fill step(Fill f, int lots) {
    f.total += lots;
    if (f.total >= threshold) {
        f.total = 0;
        f.bucket++;
    }
    return f;
}
