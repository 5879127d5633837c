// Prefix products of 2 x 2 matrices modulo 10^9 + 7.
// outputs: trace corner
// column a: ints(0, 10**9)
// column b: ints(0, 10**9)
// column c: ints(0, 10**9)
// column d: ints(0, 10**9)
const unsigned md = 1e9 + 7;
struct Mat { unsigned m[2][2]; };
struct Ans { unsigned trace, corner; };
Mat mul(const Mat& x, const Mat& y) {
    Mat r = {};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            for (int k = 0; k < 2; k++)
                r.m[i][j] = (r.m[i][j] + 1ULL * x.m[i][k] * y.m[k][j]) % md;
    return r;
}
Mat init() { return {{{1, 0}, {0, 1}}}; }
Mat step(Mat s, unsigned a, unsigned b, unsigned c, unsigned d) { return mul(s, Mat{{{a, b}, {c, d}}}); }
Ans emit(Mat s) { return {(s.m[0][0] + s.m[1][1]) % md, s.m[0][1]}; }
