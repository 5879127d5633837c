// Long-only backtest from entry and exit signals, compounding each closed trade.
// outputs: in_trade entry equity
// column close: 100 + 5 * np.sin(row / 70) + normal(0, 0.3)
// column buy: chance(0.15)
// column sell: chance(0.2)
double capital = 1000;
struct Bt { int in_trade; double entry; double equity; };

Bt init() { return {0, 0.0, capital}; }

Bt step(Bt s, double close, int buy, int sell) {
    if (s.in_trade == 0 && buy == 1) {
        s.in_trade = 1;
        s.entry = close;
    } else if (s.in_trade == 1 && sell == 1) {
        double ret = close / s.entry - 1;
        s.equity += s.equity * ret;
        s.in_trade = 0;
        s.entry = 0;
    } else {
        s.in_trade = s.in_trade;
    }
    return s;
}
