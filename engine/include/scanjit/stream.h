// `scanjit::Stream` for C99, by the rules of scanjit.h. stream.hpp gives the details.
#ifndef SCANJIT_STREAM_H
#define SCANJIT_STREAM_H

#include "scanjit/scanjit.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// Calls from several threads take turns, and one that fails changes nothing. It may outlive its
/// scan.
typedef struct scanjit_stream scanjit_stream;

typedef struct scanjit_stream_options {
  size_t struct_size;
  const scanjit_setting* parameters;
  size_t parameter_count;
  const char* const* key_names;
  size_t key_count;
  const char* name;
  int32_t mode;
  int32_t direction;
  scanjit_scalar window;        ///< Its width as a number,
  const char* window_duration;  ///< or such as "30min".
  int32_t window_on;            ///< Whether it is measured on each batch's `on`, and not in rows.
  size_t min_rows;              ///< 0 means 1.
} scanjit_stream_options;

/// Either a `column` of numbers, or `text_count` texts.
typedef struct scanjit_key_column {
  scanjit_column column;
  const char* const* texts;  ///< One that is NULL is a null.
  size_t text_count;
  const size_t* lengths;    ///< NULL if each text ends in a zero.
  const uint8_t* validity;  ///< As in Arrow, or NULL.
  size_t validity_offset;
} scanjit_key_column;

typedef struct scanjit_batch {
  size_t struct_size;
  const scanjit_key_column* keys;  ///< With none, all rows have one key.
  size_t key_count;
  /// The columns, and any parameters for this push. Its segments, mode, direction, states and
  /// window are the stream's to give, and must be zero.
  const scanjit_request* request;
  scanjit_column order;
  scanjit_column on;
  const char* on_unit;    ///< If `on` holds times, such as "ms".
  const char* time_unit;  ///< The same for the inputs. Later batches must then have it too.
} scanjit_batch;

typedef struct scanjit_pushed {
  size_t struct_size;
  size_t rows;  ///< How many each output got.
  size_t keys;  ///< How many different ones the batch had.
} scanjit_pushed;

/// `options` and `pushed` may be NULL.
scanjit_status scanjit_stream_create(const scanjit_scan* scan,
                                     const scanjit_stream_options* options,
                                     scanjit_stream** stream);
void scanjit_stream_destroy(scanjit_stream* stream);
scanjit_status scanjit_stream_push(scanjit_stream* stream, const scanjit_batch* batch,
                                   scanjit_pushed* pushed);
scanjit_status scanjit_stream_prepare(scanjit_stream* stream, const scanjit_batch* batch);

scanjit_status scanjit_stream_size(const scanjit_stream* stream, size_t* keys);
/// `erased`, which may be NULL, gets how many of them were known.
scanjit_status scanjit_stream_erase(scanjit_stream* stream, const scanjit_key_column* keys,
                                    size_t key_count, size_t* erased);
scanjit_status scanjit_stream_save(const scanjit_stream* stream, const char* path);
scanjit_status scanjit_stream_load(scanjit_stream* stream, const char* path);
scanjit_status scanjit_stream_set_operator(scanjit_stream* stream, const scanjit_scan* scan,
                                           const scanjit_setting* parameters,
                                           size_t parameter_count);

/// Its `values` have the form of keys, so that they can be given back as such.
typedef struct scanjit_state_column {
  const char* name;
  scanjit_key_column values;
} scanjit_state_column;

typedef struct scanjit_state {
  size_t struct_size;  ///< Set by the library.
  size_t rows;
  const scanjit_state_column* columns;
  size_t column_count;
} scanjit_state;

/// A copy in host memory: of every key's row, or if `keys` are given, of theirs without the key.
scanjit_status scanjit_stream_state(const scanjit_stream* stream, const scanjit_key_column* keys,
                                    size_t key_count, const scanjit_state** state);
void scanjit_state_destroy(const scanjit_state* state);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
