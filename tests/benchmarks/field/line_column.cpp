// Source position after each byte; CR, LF and CRLF end a line, and continuation bytes take no column.
// outputs: line col
// column b: choice([10, 13, 97, 98, 99, 32, 101, 102, 195, 169])
#include <cstdint>
struct Pos { unsigned line = 1, col = 1; bool after_cr = false; };

Pos step(Pos p, uint8_t b) {
  if (b == '\n' && p.after_cr) {
    ;
  } else if (b == '\n' || b == '\r') {
    p.line++;
    p.col = 1;
  } else if ((b & 0xC0) != 0x80) {
    p.col++;
  }
  p.after_cr = b == '\r';
  return p;
}
