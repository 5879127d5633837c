// Lesson 7: the same engine from plain C. A stream of prices arrives in two batches.
#include <scanjit/scanjit.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(scanjit_status status) {
  if (status == SCANJIT_OK) return;
  fprintf(stderr, "%s\n", scanjit_error_message());
  exit(EXIT_FAILURE);
}

static scanjit_column floats(const float* data, size_t size) {
  return (scanjit_column){.type = SCANJIT_FLOAT32, .data = data, .size = size};
}

// Smooths one batch. It starts from `*average`, and leaves the new average there.
static void smooth_batch(const scanjit_scan* ema, const float* prices, float* smooth, size_t rows,
                         float* average) {
  const double k = 0.5;
  const scanjit_named_column input = {"i", floats(prices, rows)};
  const scanjit_named_column output = {"out", floats(smooth, rows)};
  const scanjit_setting parameter = {"k", .value = {SCANJIT_FLOAT64, &k}};
  const scanjit_setting before = {"out", .column = floats(average, 1)};
  const scanjit_named_column after = {"out", floats(average, 1)};
  const scanjit_request request = {.struct_size = sizeof request,
                                   .inputs = &input,
                                   .input_count = 1,
                                   .outputs = &output,
                                   .output_count = 1,
                                   .parameters = &parameter,
                                   .parameter_count = 1,
                                   .initial_state = &before,
                                   .initial_state_count = 1,
                                   .final_state = &after,
                                   .final_state_count = 1};
  scanjit_result* result;
  check(scanjit_run(ema, &request, &result));
  check(scanjit_result_wait(result, NULL));
  scanjit_result_destroy(result);
}

int main(void) {
  scanjit_engine* engine;
  check(scanjit_engine_create(NULL, &engine));

  // A failure is a status. Its full message waits with the thread that made the call.
  scanjit_scan* ema;
  int right = scanjit_compile(engine, "float step(float o) { return o + i; }", NULL, &ema) ==
              SCANJIT_ERROR_OPERATOR;
  right &= strstr(scanjit_error_message(), ":1:34: error:") != NULL;
  printf("%s\n", scanjit_error_message());

  check(scanjit_compile(engine,
                        "float k = 0.1f; float step(float o, float i) { return o + k * (i - o); }",
                        NULL, &ema));
  right &= scanjit_scan_analysis(ema)->parallel;

  const float prices[] = {10, 12, 11, 15, 17};
  const float expected[] = {10, 11, 11, 13, 15};
  float smooth[5];
  float average = prices[0];
  smooth_batch(ema, prices, smooth, 3, &average);
  smooth_batch(ema, prices + 3, smooth + 3, 2, &average);
  for (size_t row = 0; row < 5; ++row) {
    printf("%g -> %g\n", prices[row], smooth[row]);
    right &= smooth[row] == expected[row];
  }

  scanjit_scan_destroy(ema);
  scanjit_engine_destroy(engine);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
