// Pins the C API's binary layout on 64-bit Linux. Programs that were built against any release rely
// on these numbers: add lines, but never change one, except the size of a struct that carries it.
#include <dlpack/dlpack.h>

#include "scanjit/scanjit.h"

// C99 has no static assertion.
#define PIN(name, holds) typedef char pin_##name[(holds) ? 1 : -1]
#define SIZE(type, bytes) PIN(type, sizeof(type) == (bytes))
#define FIELD(type, field, offset, bytes) \
  PIN(type##__##field, offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (bytes))
#define VALUE(name, value) PIN(name, (name) == (value))

// DLPack 1.x has the same layout as the header that the library was built with.
SIZE(DLTensor, 48);
FIELD(DLTensor, data, 0, 8);
FIELD(DLTensor, device, 8, 8);
FIELD(DLTensor, ndim, 16, 4);
FIELD(DLTensor, dtype, 20, 4);
FIELD(DLTensor, shape, 24, 8);
FIELD(DLTensor, strides, 32, 8);
FIELD(DLTensor, byte_offset, 40, 8);

SIZE(scanjit_diagnostic, 48);
FIELD(scanjit_diagnostic, severity, 0, 4);
FIELD(scanjit_diagnostic, line, 4, 4);
FIELD(scanjit_diagnostic, column, 8, 4);
FIELD(scanjit_diagnostic, code, 16, 8);
FIELD(scanjit_diagnostic, message, 24, 8);
FIELD(scanjit_diagnostic, file, 32, 8);
FIELD(scanjit_diagnostic, excerpt, 40, 8);

SIZE(scanjit_scalar, 16);
FIELD(scanjit_scalar, type, 0, 4);
FIELD(scanjit_scalar, data, 8, 8);

SIZE(scanjit_column, 40);
FIELD(scanjit_column, type, 0, 4);
FIELD(scanjit_column, data, 8, 8);
FIELD(scanjit_column, size, 16, 8);
FIELD(scanjit_column, strided, 24, 4);
FIELD(scanjit_column, stride, 32, 8);

SIZE(scanjit_named_column, 48);
FIELD(scanjit_named_column, name, 0, 8);
FIELD(scanjit_named_column, column, 8, 40);

SIZE(scanjit_setting, 64);
FIELD(scanjit_setting, name, 0, 8);
FIELD(scanjit_setting, value, 8, 16);
FIELD(scanjit_setting, column, 24, 40);

SIZE(scanjit_engine_options, 32);
FIELD(scanjit_engine_options, struct_size, 0, 8);
FIELD(scanjit_engine_options, threads, 8, 4);
FIELD(scanjit_engine_options, cache_folder, 16, 8);
FIELD(scanjit_engine_options, cache_max_bytes, 24, 8);

SIZE(scanjit_cache_counters, 32);
FIELD(scanjit_cache_counters, struct_size, 0, 8);
FIELD(scanjit_cache_counters, memory_hits, 8, 8);
FIELD(scanjit_cache_counters, disk_hits, 16, 8);
FIELD(scanjit_cache_counters, misses, 24, 8);

SIZE(scanjit_named_type, 16);
FIELD(scanjit_named_type, name, 0, 8);
FIELD(scanjit_named_type, type, 8, 4);

SIZE(scanjit_options, 104);
FIELD(scanjit_options, struct_size, 0, 8);
FIELD(scanjit_options, file, 8, 8);
FIELD(scanjit_options, strategy, 16, 4);
FIELD(scanjit_options, exact, 20, 4);
FIELD(scanjit_options, start_from_first_row, 24, 4);
FIELD(scanjit_options, start, 32, 16);
FIELD(scanjit_options, types, 48, 8);
FIELD(scanjit_options, type_count, 56, 8);
FIELD(scanjit_options, parameters, 64, 8);
FIELD(scanjit_options, parameter_count, 72, 8);
FIELD(scanjit_options, relaxed, 80, 4);
FIELD(scanjit_options, reserved, 84, 4);
FIELD(scanjit_options, start_column, 88, 8);
FIELD(scanjit_options, nulls, 96, 8);

SIZE(scanjit_field, 32);
FIELD(scanjit_field, name, 0, 8);
FIELD(scanjit_field, type, 8, 4);
FIELD(scanjit_field, default_value, 16, 16);

SIZE(scanjit_stage, 32);
FIELD(scanjit_stage, family, 0, 8);
FIELD(scanjit_stage, summary, 8, 8);
FIELD(scanjit_stage, state, 16, 8);
FIELD(scanjit_stage, state_count, 24, 8);

SIZE(scanjit_analysis, 152);
FIELD(scanjit_analysis, struct_size, 0, 8);
FIELD(scanjit_analysis, parallel, 8, 4);
FIELD(scanjit_analysis, compacts, 12, 4);
FIELD(scanjit_analysis, reason, 16, 8);
FIELD(scanjit_analysis, start, 24, 8);
FIELD(scanjit_analysis, inputs, 32, 8);
FIELD(scanjit_analysis, input_count, 40, 8);
FIELD(scanjit_analysis, outputs, 48, 8);
FIELD(scanjit_analysis, output_count, 56, 8);
FIELD(scanjit_analysis, state, 64, 8);
FIELD(scanjit_analysis, state_count, 72, 8);
FIELD(scanjit_analysis, parameters, 80, 8);
FIELD(scanjit_analysis, parameter_count, 88, 8);
FIELD(scanjit_analysis, stages, 96, 8);
FIELD(scanjit_analysis, stage_count, 104, 8);
FIELD(scanjit_analysis, diagnostics, 112, 8);
FIELD(scanjit_analysis, diagnostic_count, 120, 8);
FIELD(scanjit_analysis, advice, 128, 8);
FIELD(scanjit_analysis, advice_count, 136, 8);
FIELD(scanjit_analysis, skips_rows, 144, 8);

SIZE(scanjit_segments, 216);
FIELD(scanjit_segments, struct_size, 0, 8);
FIELD(scanjit_segments, form, 8, 4);
FIELD(scanjit_segments, column, 16, 40);
FIELD(scanjit_segments, end, 56, 40);
FIELD(scanjit_segments, output_begin, 96, 40);
FIELD(scanjit_segments, order, 136, 40);
FIELD(scanjit_segments, number, 176, 8);
FIELD(scanjit_segments, rank, 184, 8);
FIELD(scanjit_segments, shape, 192, 8);
FIELD(scanjit_segments, strides, 200, 8);
FIELD(scanjit_segments, axis, 208, 8);

SIZE(scanjit_dimensions, 32);
FIELD(scanjit_dimensions, rank, 0, 8);
FIELD(scanjit_dimensions, shape, 8, 8);
FIELD(scanjit_dimensions, strides, 16, 8);
FIELD(scanjit_dimensions, is_complex, 24, 4);

SIZE(scanjit_allocator, 24);
FIELD(scanjit_allocator, context, 0, 8);
FIELD(scanjit_allocator, allocate, 8, 8);
FIELD(scanjit_allocator, deallocate, 16, 8);

SIZE(scanjit_validity, 16);
FIELD(scanjit_validity, bits, 0, 8);
FIELD(scanjit_validity, offset, 8, 8);

SIZE(scanjit_window, 72);
FIELD(scanjit_window, struct_size, 0, 8);
FIELD(scanjit_window, width, 8, 16);
FIELD(scanjit_window, on, 24, 40);
FIELD(scanjit_window, min_rows, 64, 8);

SIZE(scanjit_request, 328);
FIELD(scanjit_request, struct_size, 0, 8);
FIELD(scanjit_request, inputs, 8, 8);
FIELD(scanjit_request, input_count, 16, 8);
FIELD(scanjit_request, outputs, 24, 8);
FIELD(scanjit_request, output_count, 32, 8);
FIELD(scanjit_request, segments, 40, 8);
FIELD(scanjit_request, parameters, 48, 8);
FIELD(scanjit_request, parameter_count, 56, 8);
FIELD(scanjit_request, stream, 64, 8);
FIELD(scanjit_request, mode, 72, 4);
FIELD(scanjit_request, direction, 76, 4);
FIELD(scanjit_request, initial_state, 80, 8);
FIELD(scanjit_request, initial_state_count, 88, 8);
FIELD(scanjit_request, final_state, 96, 8);
FIELD(scanjit_request, final_state_count, 104, 8);
FIELD(scanjit_request, kept_offsets, 112, 40);
FIELD(scanjit_request, allocator, 152, 8);
FIELD(scanjit_request, scratch, 160, 8);
FIELD(scanjit_request, scratch_bytes, 168, 8);
FIELD(scanjit_request, cancelled, 176, 8);
FIELD(scanjit_request, cancelled_context, 184, 8);
FIELD(scanjit_request, input_dimensions, 192, 8);
FIELD(scanjit_request, output_dimensions, 200, 8);
FIELD(scanjit_request, parameter_dimensions, 208, 8);
FIELD(scanjit_request, initial_state_dimensions, 216, 8);
FIELD(scanjit_request, final_state_dimensions, 224, 8);
FIELD(scanjit_request, input_validity, 232, 8);
FIELD(scanjit_request, window, 240, 8);
FIELD(scanjit_request, null_flags, 248, 40);
FIELD(scanjit_request, snapshots, 288, 40);

SIZE(scanjit_gradients, 128);
FIELD(scanjit_gradients, struct_size, 0, 8);
FIELD(scanjit_gradients, outputs, 8, 8);
FIELD(scanjit_gradients, output_count, 16, 8);
FIELD(scanjit_gradients, final_state, 24, 8);
FIELD(scanjit_gradients, final_state_count, 32, 8);
FIELD(scanjit_gradients, inputs, 40, 8);
FIELD(scanjit_gradients, input_count, 48, 8);
FIELD(scanjit_gradients, parameters, 56, 8);
FIELD(scanjit_gradients, parameter_count, 64, 8);
FIELD(scanjit_gradients, initial_state, 72, 8);
FIELD(scanjit_gradients, initial_state_count, 80, 8);
FIELD(scanjit_gradients, output_dimensions, 88, 8);
FIELD(scanjit_gradients, final_state_dimensions, 96, 8);
FIELD(scanjit_gradients, input_dimensions, 104, 8);
FIELD(scanjit_gradients, parameter_dimensions, 112, 8);
FIELD(scanjit_gradients, initial_state_dimensions, 120, 8);

SIZE(scanjit_stats, 224);
FIELD(scanjit_stats, struct_size, 0, 8);
FIELD(scanjit_stats, device, 8, 4);
FIELD(scanjit_stats, strategy, 12, 4);
FIELD(scanjit_stats, cache, 16, 4);
FIELD(scanjit_stats, compile_ms, 24, 8);
FIELD(scanjit_stats, rows, 32, 8);
FIELD(scanjit_stats, segments, 40, 8);
FIELD(scanjit_stats, repaired, 48, 8);
FIELD(scanjit_stats, kernel, 56, 32);
FIELD(scanjit_stats, reason, 88, 128);
FIELD(scanjit_stats, serial_rows, 216, 8);

VALUE(SCANJIT_OK, 0);
VALUE(SCANJIT_ERROR_OPERATOR, 1);
VALUE(SCANJIT_ERROR_ARGUMENT, 2);
VALUE(SCANJIT_ERROR_SYSTEM, 3);
VALUE(SCANJIT_ERROR_INTERNAL, 4);
VALUE(SCANJIT_SEVERITY_NOTE, 0);
VALUE(SCANJIT_SEVERITY_WARNING, 1);
VALUE(SCANJIT_SEVERITY_ERROR, 2);
VALUE(SCANJIT_ABSENT, 0);
VALUE(SCANJIT_BOOL, 1);
VALUE(SCANJIT_INT8, 2);
VALUE(SCANJIT_INT16, 3);
VALUE(SCANJIT_INT32, 4);
VALUE(SCANJIT_INT64, 5);
VALUE(SCANJIT_UINT8, 6);
VALUE(SCANJIT_UINT16, 7);
VALUE(SCANJIT_UINT32, 8);
VALUE(SCANJIT_UINT64, 9);
VALUE(SCANJIT_FLOAT32, 10);
VALUE(SCANJIT_FLOAT64, 11);
VALUE(SCANJIT_FLOAT16, 12);
VALUE(SCANJIT_BFLOAT16, 13);
VALUE(SCANJIT_STRATEGY_AUTO, 0);
VALUE(SCANJIT_STRATEGY_SCAN, 1);
VALUE(SCANJIT_STRATEGY_SERIAL, 2);
VALUE(SCANJIT_STRATEGY_SPECULATIVE, 3);
VALUE(SCANJIT_SEGMENTS_WHOLE, 0);
VALUE(SCANJIT_SEGMENTS_OFFSETS, 1);
VALUE(SCANJIT_SEGMENTS_RANGES, 2);
VALUE(SCANJIT_SEGMENTS_LENGTH, 3);
VALUE(SCANJIT_SEGMENTS_AXIS, 4);
VALUE(SCANJIT_SEGMENTS_HEADS, 5);
VALUE(SCANJIT_SEGMENTS_RUNS, 6);
VALUE(SCANJIT_SEGMENTS_GROUPS, 7);
VALUE(SCANJIT_SEGMENTS_IDS, 8);
VALUE(SCANJIT_MODE_INCLUSIVE, 0);
VALUE(SCANJIT_MODE_EXCLUSIVE, 1);
VALUE(SCANJIT_MODE_FINAL, 2);
VALUE(SCANJIT_DIRECTION_FORWARD, 0);
VALUE(SCANJIT_DIRECTION_REVERSE, 1);
VALUE(SCANJIT_DEVICE_CPU, -1);
VALUE(SCANJIT_CACHE_MISS, 0);
VALUE(SCANJIT_CACHE_DISK, 1);
VALUE(SCANJIT_CACHE_MEMORY, 2);
