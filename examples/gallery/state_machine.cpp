// A lexer's state machine, which tells the bytes of a string literal from those around it: here in
// a"\"b"c. A run of bytes is a table from the state before it to the state after it.
//
// | byte | 97 | 34 | 92 | 34 | 98 | 34 | 99 |
// | out  |  0 |  1 |  2 |  1 |  1 |  0 |  0 |

enum class Place : unsigned char { Code, String, Escape };

Place init() { return Place::Code; }

Place step(Place place, unsigned char byte) {
  switch (place) {
    case Place::Code: return byte == '"' ? Place::String : Place::Code;
    case Place::String: return byte == '"' ? Place::Code : byte == '\\' ? Place::Escape : place;
    default: return Place::String;
  }
}
