// Fletcher-16 checksum.
// outputs: out
// column octet: ints(0, 255)
#include <cstdint>
struct ck { uint16_t lo, hi; };

ck step(ck c, uint8_t octet)
{
	c.lo = (c.lo + octet) % 255;
	c.hi = (c.hi + c.lo) % 255;
	return c;
}

uint16_t emit(ck c)
{
	return (c.hi << 8) | c.lo;
}
