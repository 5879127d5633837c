// A long-only backtest with a stop loss and a take profit fixed at entry.
// outputs: equity reason
// column close: prices(100, 0.002)
// column high: close * (1 + uniform(0, 0.003))
// column low: close * (1 - uniform(0, 0.003))
// column entry: chance(0.1)

double sl_stop = 0.01;
double tp_stop = 0.02;
double fees = 0.001;

struct Book {
  int in_position = 0;
  int reason = 0;  // 1 stopped out, 2 target
  double entry_price = 0.0;
  double equity = 1.0;
};

Book step(Book b, double high, double low, double close, bool entry) {
  b.reason = 0;
  if (b.in_position) {
    double floor_px = b.entry_price * (1 - sl_stop);
    double target_px = b.entry_price * (1 + tp_stop);
    double fill = 0.0;
    if (low <= floor_px) {
      fill = floor_px;
      b.reason = 1;
    } else if (high >= target_px) {
      fill = target_px;
      b.reason = 2;
    }
    if (b.reason != 0) {
      b.equity *= fill / b.entry_price * (1 - fees);
      b.in_position = 0;
    }
  } else if (entry) {
    b.in_position = 1;
    b.entry_price = close;
  }
  return b;
}
