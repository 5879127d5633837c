// Arrow's data for C99. Each name stands for its namesake in arrow.hpp, which gives the details.
#ifndef SCANJIT_ARROW_H
#define SCANJIT_ARROW_H

#include "scanjit/scanjit.h"

#ifdef __cplusplus
extern "C" {
#endif

// Arrow's C data interface, which each user of it declares for itself under these guards.

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif

#pragma GCC visibility push(default)

// Tables. All that one hands out lives as long as it does.

typedef struct scanjit_table scanjit_table;

/// These two take over their arguments, and leave them released, even if they fail.
scanjit_status scanjit_table_from_arrow(struct ArrowSchema* schema, struct ArrowArray* array,
                                        scanjit_table** table);
scanjit_status scanjit_table_from_arrow_stream(struct ArrowArrayStream* stream,
                                               scanjit_table** table);
void scanjit_table_destroy(scanjit_table* table);

typedef struct scanjit_table_values {
  size_t struct_size;
  scanjit_column column;
  scanjit_validity validity;
  size_t null_count;
  const char* format;  ///< Arrow's.
  const char* unit;    ///< Of a time's ticks, such as "us"; empty for a number.
} scanjit_table_values;

/// A column's numbers. `name` may be NULL if the table has only one.
scanjit_status scanjit_table_column(const scanjit_table* table, const char* name,
                                    scanjit_table_values* values);

/// One column of numbers that stands for `count` of any type: for the `column` of groups or runs,
/// and for their `order`.
scanjit_status scanjit_table_group_key(const scanjit_table* table, const char* const* names,
                                       size_t count, scanjit_column* key);
scanjit_status scanjit_table_order_key(const scanjit_table* table, const char* const* names,
                                       size_t count, scanjit_column* key);

// Results

typedef struct scanjit_arrow_output {
  const char* name;
  scanjit_column column;
  scanjit_column null_flags;  ///< The run's, if it had any.
  const char* format;         ///< Arrow's, for ticks that are times; otherwise NULL.
} scanjit_arrow_output;

/// These copy one output to an array, or several to a struct array, which the caller releases.
scanjit_status scanjit_output_to_arrow(const scanjit_arrow_output* output,
                                       struct ArrowSchema* schema, struct ArrowArray* array);
scanjit_status scanjit_outputs_to_arrow(const scanjit_arrow_output* outputs, size_t count,
                                        struct ArrowSchema* schema, struct ArrowArray* array);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
