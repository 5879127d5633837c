// PID controller replayed on logged data; the integrator is limited.
// outputs: out
// column setpoint: np.where((row // 150) % 2, 2.0, -2.0)
// column measured: normal(0, 1.5)
float Kp = 2.0f, Ki = 2.0f, Kd = 0.05f;
float Ts = 0.1f;
float i_limit = 1.0f;

struct Pid {
    float integ = 0, last_err = 0, u = 0;
    void update(float err) {
        integ += Ki * err * Ts;
        if (integ > i_limit) integ = i_limit;
        else if (integ < -i_limit) integ = -i_limit;
        u = Kp * err + integ + Kd * (err - last_err) / Ts;
        last_err = err;
    }
};

void step(Pid& c, float setpoint, float measured) { c.update(setpoint - measured); }
float emit(const Pid& c) { return c.u; }
