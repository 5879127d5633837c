// Canonical 21-mers packed two bits to a base; an ambiguous base starts again.
// outputs: kmer strand
// column base: sometimes(0.003, 78, choice([65, 67, 71, 84]))

#include <cstdint>

#define K 21

struct Kmer {
  uint64_t fwd, rev;
  int len;
};

struct Out {
  uint64_t kmer;
  int strand;
};

static int code_of(char b) {
  switch (b & ~0x20) {
    case 'A': return 0;
    case 'C': return 1;
    case 'G': return 2;
    case 'T': return 3;
  }
  return -1;
}

void step(Kmer& s, char base) {
  int c = code_of(base);
  if (c < 0) {
    s.len = 0;
    s.fwd = s.rev = 0;
    return;
  }
  s.fwd = ((s.fwd << 2) | c) & ((1ULL << (2 * K)) - 1);
  s.rev = (s.rev >> 2) | ((uint64_t)(3 - c) << (2 * (K - 1)));
  if (s.len < K) s.len++;
}

Out emit(const Kmer& s) {
  if (s.len < K) return {0, -1};
  return s.rev < s.fwd ? Out{s.rev, 1} : Out{s.fwd, 0};
}
