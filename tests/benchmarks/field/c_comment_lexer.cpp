// Finds C comments, minding string and character literals and their escapes.
// outputs: in_comment comments comment_bytes
// column c: choice([47, 47, 42, 42, 34, 39, 92, 10, 32, 32, 97, 98, 120, 59, 61, 49])

enum { CODE, SAW_SLASH, LINE_NOTE, BLOCK_NOTE, BLOCK_STAR, LITERAL, LITERAL_ESC };

struct Lexer {
  int mode;
  char quote;
  int comments;
  long comment_bytes;
};

struct Out {
  int in_comment, comments;
  long comment_bytes;
};

static int is_comment(int mode) { return mode == LINE_NOTE || mode == BLOCK_NOTE || mode == BLOCK_STAR; }

void step(Lexer& lx, char c) {
  switch (lx.mode) {
    case SAW_SLASH:
      if (c == '*' || c == '/') {
        lx.mode = c == '*' ? BLOCK_NOTE : LINE_NOTE;
        lx.comments++;
        break;
      }
      lx.mode = CODE;
      [[fallthrough]];
    case CODE:
      if (c == '/') {
        lx.mode = SAW_SLASH;
      } else if (c == '"' || c == '\'') {
        lx.quote = c;
        lx.mode = LITERAL;
      }
      break;
    case LINE_NOTE:
      if (c == '\n') lx.mode = CODE;
      break;
    case BLOCK_NOTE:
      if (c == '*') lx.mode = BLOCK_STAR;
      break;
    case BLOCK_STAR:
      if (c == '/') lx.mode = CODE;
      else if (c != '*') lx.mode = BLOCK_NOTE;
      break;
    case LITERAL:
      if (c == '\\') lx.mode = LITERAL_ESC;
      else if (c == lx.quote || c == '\n') lx.mode = CODE;
      break;
    case LITERAL_ESC:
      lx.mode = LITERAL;
      break;
  }
  if (is_comment(lx.mode)) lx.comment_bytes++;
}

Out emit(const Lexer& lx) { return {is_comment(lx.mode), lx.comments, lx.comment_bytes}; }
