// State-variable filter with a cutoff for every sample.
// outputs: low band
// column x: uniform(-1, 1)
// column cutoff: 2500 + 2000 * np.sin(row / 900)
#include <cmath>
float sampleRate = 48000.f;
float Q = 2.f;

struct SVF { float low, band; };

void step(SVF& st, float x, float cutoff)
{
    const float f = 2.0 * std::sin (3.141592653589793 * cutoff / sampleRate);
    st.low += f * st.band;
    const float high = x - st.low - st.band / Q;
    st.band += f * high;
}
