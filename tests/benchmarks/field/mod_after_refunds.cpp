// Loyalty stamps left over after whole rewards, when refunds can make the count negative.
// outputs: out
// column stamps: ints(-700, 700)
int per_reward = 1000;

int init() { return 0; }
int step(int left, int stamps) { return (left + stamps) % per_reward; }
