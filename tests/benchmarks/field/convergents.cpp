// Numerators and denominators of a continued fraction, wrapping at 64 bits.
// outputs: p q
// column term: ints(1, 40)
#include <cstdint>
#include <utility>
struct Conv { uint64_t p = 1, p_old = 0, q = 0, q_old = 1; };

void step(Conv& c, unsigned term) {
    c.p_old += term * c.p;
    c.q_old += term * c.q;
    std::swap(c.p, c.p_old);
    std::swap(c.q, c.q_old);
}
