// Splits CSV with quoted fields, doubled quotes and CRLF: the place and unescaped length of each field.
// outputs: record field length
// column c: np.resize(np.frombuffer(b''.join(choice([b'abc,', b'12,', b',', b'"x,y",', b'"he ""q"" z",', b'end\r\n', b'"a\nb"\n', b'7\n', b'\n']).tolist()), np.uint8), len(row))

char delimiter = ',';

struct Csv {
  int in_quotes;
  int quote_pending;  // the last byte may have closed the quotes
  int field_started;
  int row_started;
  int ended;  // 1 a field, 2 a field and its record
  long record;
  int field;
  int length;
};

struct Cell {
  long record;
  int field, length;
};

void step(Csv& s, char c) {
  if (s.ended) {
    if (s.ended == 2) {
      s.record++;
      s.field = 0;
    } else {
      s.field++;
    }
    s.length = 0;
    s.ended = 0;
  }
  if (s.in_quotes) {
    if (c == '"') {
      s.in_quotes = 0;
      s.quote_pending = 1;
    } else {
      s.length++;
    }
    return;
  }
  if (c == '"' && (s.quote_pending || !s.field_started)) {
    s.length += s.quote_pending;
    s.in_quotes = s.field_started = s.row_started = 1;
  } else if (c == delimiter) {
    s.ended = 1;
    s.field_started = 0;
    s.row_started = 1;
  } else if (c == '\n' || c == '\r') {
    if (s.row_started) s.ended = 2;
    s.field_started = s.row_started = 0;
  } else {
    s.length++;
    s.field_started = s.row_started = 1;
  }
  s.quote_pending = 0;
}

bool keep(const Csv& s) { return s.ended != 0; }

Cell emit(const Csv& s) { return {s.record, s.field, s.length}; }
