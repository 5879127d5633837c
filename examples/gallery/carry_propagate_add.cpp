// Adds two numbers of any length, least significant digit first: here 4957 + 2048 = 7005. The carry
// is only ever 0 or 1, so a run of digits can do no more than kill it, pass it on or create it.
//
// | a   | 7 | 5 | 9 | 4 |
// | b   | 8 | 4 | 0 | 2 |
// | out | 5 | 0 | 0 | 7 |

struct Column {
  int digit;
  bool carry;
};

Column step(Column right, int a, int b) {
  const int sum = a + b + right.carry;
  return {sum % 10, sum >= 10};
}

int emit(Column column) { return column.digit; }
