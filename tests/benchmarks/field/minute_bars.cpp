// The open, high and low so far of each time bucket.
// outputs: o h l
// column ms: np.cumsum(ints(0, 9000))
// column px: prices(30, 0.001)
long bar_ms = 60000;
struct Bar { long bucket = -1; float o, h, l; };

Bar step(Bar b, long ms, float px) {
    long k = ms / bar_ms;
    if (k != b.bucket) {
        b.bucket = k;
        b.o = b.h = b.l = px;
    } else {
        b.h = px > b.h ? px : b.h;
        b.l = px < b.l ? px : b.l;
    }
    return b;
}
