// JSON structure: inside a string or not, bracket depth, and the deepest so far.
// outputs: in_str depth deepest
// column c: choice([34, 92, 123, 125, 91, 93, 97, 98, 44, 58])
struct Lex { int in_str, esc, depth, deepest; };

void step(Lex& lx, char c) {
    if (lx.in_str) {
        if (lx.esc) lx.esc = 0;
        else if (c == '\\') lx.esc = 1;
        else if (c == '"') lx.in_str = 0;
        return;
    }
    switch (c) {
    case '"':
        lx.in_str = 1;
        break;
    case '{':
    case '[':
        if (++lx.depth > lx.deepest) lx.deepest = lx.depth;
        break;
    case '}':
    case ']':
        --lx.depth;
        break;
    default:
        break;
    }
}
