// Comparator with two thresholds.
// outputs: out
// column v: 0.5 * np.sin(row / 40) + normal(0, 0.15)
float v_on = 0.4f;
float v_off = -0.25f;

int step(int on, float v)
{
    if (on) {
        if (v < v_off)
            on = 0;
    } else {
        if (v > v_on)
            on = 1;
    }
    return on;
}
