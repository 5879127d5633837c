// Pins the binary layout of stream.h, as layout.c does that of scanjit.h.
#include "scanjit/stream.h"

// C99 has no static assertion.
#define PIN(name, holds) typedef char pin_##name[(holds) ? 1 : -1]
#define SIZE(type, bytes) PIN(type, sizeof(type) == (bytes))
#define FIELD(type, field, offset, bytes) \
  PIN(type##__##field, offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (bytes))

SIZE(scanjit_stream_options, 96);
FIELD(scanjit_stream_options, struct_size, 0, 8);
FIELD(scanjit_stream_options, parameters, 8, 8);
FIELD(scanjit_stream_options, parameter_count, 16, 8);
FIELD(scanjit_stream_options, key_names, 24, 8);
FIELD(scanjit_stream_options, key_count, 32, 8);
FIELD(scanjit_stream_options, name, 40, 8);
FIELD(scanjit_stream_options, mode, 48, 4);
FIELD(scanjit_stream_options, direction, 52, 4);
FIELD(scanjit_stream_options, window, 56, 16);
FIELD(scanjit_stream_options, window_duration, 72, 8);
FIELD(scanjit_stream_options, window_on, 80, 4);
FIELD(scanjit_stream_options, min_rows, 88, 8);

SIZE(scanjit_key_column, 80);
FIELD(scanjit_key_column, column, 0, 40);
FIELD(scanjit_key_column, texts, 40, 8);
FIELD(scanjit_key_column, text_count, 48, 8);
FIELD(scanjit_key_column, lengths, 56, 8);
FIELD(scanjit_key_column, validity, 64, 8);
FIELD(scanjit_key_column, validity_offset, 72, 8);

SIZE(scanjit_batch, 128);
FIELD(scanjit_batch, struct_size, 0, 8);
FIELD(scanjit_batch, keys, 8, 8);
FIELD(scanjit_batch, key_count, 16, 8);
FIELD(scanjit_batch, request, 24, 8);
FIELD(scanjit_batch, order, 32, 40);
FIELD(scanjit_batch, on, 72, 40);
FIELD(scanjit_batch, on_unit, 112, 8);
FIELD(scanjit_batch, time_unit, 120, 8);

SIZE(scanjit_pushed, 24);
FIELD(scanjit_pushed, struct_size, 0, 8);
FIELD(scanjit_pushed, rows, 8, 8);
FIELD(scanjit_pushed, keys, 16, 8);

SIZE(scanjit_state_column, 88);
FIELD(scanjit_state_column, name, 0, 8);
FIELD(scanjit_state_column, values, 8, 80);

SIZE(scanjit_state, 32);
FIELD(scanjit_state, struct_size, 0, 8);
FIELD(scanjit_state, rows, 8, 8);
FIELD(scanjit_state, columns, 16, 8);
FIELD(scanjit_state, column_count, 24, 8);
