// An exponential moving average. It is not associative, so a scan library gets it wrong.
float k = 0.1f;
float step(float o, float i) { return o + k * (i - o); }
