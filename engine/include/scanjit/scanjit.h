// scanjit for C99 and for foreign-function interfaces. Each name stands for its namesake in the C++
// headers, which give the details.
//
// Zero is every field's default. A struct that begins with `struct_size` may grow at its end in a
// later release, so set that field to its `sizeof`. The other structs never change.
#ifndef SCANJIT_SCANJIT_H
#define SCANJIT_SCANJIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

const char* scanjit_version(void);

// Errors

typedef int32_t scanjit_status;
enum {
  SCANJIT_OK = 0,
  SCANJIT_ERROR_OPERATOR = 1,  ///< The source was refused.
  SCANJIT_ERROR_ARGUMENT = 2,  ///< Bad options, columns or segments.
  SCANJIT_ERROR_SYSTEM = 3,    ///< A device, the driver, NVRTC or memory failed, or a cancellation.
  SCANJIT_ERROR_INTERNAL = 4   ///< A bug in scanjit.
};

enum { SCANJIT_SEVERITY_NOTE = 0, SCANJIT_SEVERITY_WARNING = 1, SCANJIT_SEVERITY_ERROR = 2 };

typedef struct scanjit_diagnostic {
  int32_t severity;
  int32_t line;  ///< From 1, or 0 if it has no place.
  int32_t column;
  const char* code;
  const char* message;
  const char* file;
  const char* excerpt;
} scanjit_diagnostic;

/// These two describe this thread's last failed call, and stay valid until its next one. The
/// message is the text of all the diagnostics. The first diagnostic is the error itself, and there
/// is NULL after the last.
const char* scanjit_error_message(void);
const scanjit_diagnostic* scanjit_error_diagnostic(size_t index);

// Values

typedef int32_t scanjit_type;
enum {
  SCANJIT_ABSENT = 0,  ///< Of a scalar or a column that is not given.
  SCANJIT_BOOL = 1,
  SCANJIT_INT8 = 2,
  SCANJIT_INT16 = 3,
  SCANJIT_INT32 = 4,
  SCANJIT_INT64 = 5,
  SCANJIT_UINT8 = 6,
  SCANJIT_UINT16 = 7,
  SCANJIT_UINT32 = 8,
  SCANJIT_UINT64 = 9,
  SCANJIT_FLOAT32 = 10,
  SCANJIT_FLOAT64 = 11,
  SCANJIT_FLOAT16 = 12,
  SCANJIT_BFLOAT16 = 13
};

typedef struct scanjit_scalar {
  scanjit_type type;
  const void* data;  ///< One value in host memory, read during the call.
} scanjit_scalar;

/// A view of the caller's memory. An output's is written, although `data` is const.
typedef struct scanjit_column {
  scanjit_type type;
  const void* data;
  size_t size;
  int32_t strided;   ///< Whether `stride` applies. If not, the values are dense.
  ptrdiff_t stride;  ///< In elements. It may be negative, and for an input zero.
} scanjit_column;

typedef struct scanjit_named_column {
  const char* name;
  scanjit_column column;
} scanjit_named_column;

/// Either one `value` for every segment, or a `column` with a value for each.
typedef struct scanjit_setting {
  const char* name;
  scanjit_scalar value;
  scanjit_column column;
} scanjit_setting;

/// Makes a column an array with a shape of its own. With a `rank` of 0 it stays a plain column.
typedef struct scanjit_dimensions {
  size_t rank;
  const size_t* shape;
  const ptrdiff_t* strides;  ///< NULL for C order.
  int32_t is_complex;
} scanjit_dimensions;

/// Views the elements of a `DLTensor` in C order; they must be one stride apart. For a managed
/// tensor, pass the address of its member `dl_tensor`. The tensor stays the caller's.
scanjit_status scanjit_column_from_dlpack(const void* dl_tensor, scanjit_column* column);

// Engines. Engines, scans and results may be used from many threads and destroyed in any order.

typedef struct scanjit_engine scanjit_engine;

typedef struct scanjit_engine_options {
  size_t struct_size;
  int32_t threads;
  const char* cache_folder;
  const uint64_t* cache_max_bytes;  ///< A pointer to 0 turns the disk cache off.
} scanjit_engine_options;

typedef struct scanjit_cache_counters {
  size_t struct_size;
  uint64_t memory_hits;
  uint64_t disk_hits;
  uint64_t misses;
} scanjit_cache_counters;

/// `options` may be NULL, here and in `scanjit_compile`. A failure makes the new handle NULL, and
/// destroying NULL does nothing.
scanjit_status scanjit_engine_create(const scanjit_engine_options* options,
                                     scanjit_engine** engine);
void scanjit_engine_destroy(scanjit_engine* engine);
scanjit_status scanjit_engine_cache_counters(const scanjit_engine* engine,
                                             scanjit_cache_counters* counters);

// Operators

typedef struct scanjit_scan scanjit_scan;

enum {
  SCANJIT_STRATEGY_AUTO = 0,
  SCANJIT_STRATEGY_SCAN = 1,
  SCANJIT_STRATEGY_SERIAL = 2,
  SCANJIT_STRATEGY_SPECULATIVE = 3
};

enum { SCANJIT_NULLS_NAN = 0, SCANJIT_NULLS_SKIP = 1, SCANJIT_NULLS_HOLD = 2 };

typedef struct scanjit_named_type {
  const char* name;
  scanjit_type type;
} scanjit_named_type;

typedef struct scanjit_options {
  size_t struct_size;
  const char* file;
  int32_t strategy;
  int32_t exact;
  int32_t start_from_first_row;
  scanjit_scalar start;
  const scanjit_named_type* types;  ///< These and the parameters' names are for a bare expression.
  size_t type_count;
  const char* const* parameters;
  size_t parameter_count;
  int32_t relaxed;
  int32_t reserved;          ///< Must be 0.
  const char* start_column;  ///< With `start_from_first_row`, where the step has several inputs.
  int64_t nulls;
} scanjit_options;

typedef struct scanjit_field {
  const char* name;
  scanjit_type type;
  scanjit_scalar default_value;  ///< Of a parameter that has one.
} scanjit_field;

typedef struct scanjit_stage {
  const char* family;
  const char* summary;
  const char* const* state;
  size_t state_count;
} scanjit_stage;

typedef struct scanjit_analysis {
  size_t struct_size;  ///< Set by the library.
  int32_t parallel;
  int32_t compacts;
  const char* reason;
  const char* start;
  const scanjit_field* inputs;
  size_t input_count;
  const scanjit_field* outputs;
  size_t output_count;
  const scanjit_field* state;
  size_t state_count;
  const scanjit_field* parameters;
  size_t parameter_count;
  const scanjit_stage* stages;
  size_t stage_count;
  const scanjit_diagnostic* diagnostics;
  size_t diagnostic_count;
  const scanjit_diagnostic* advice;  ///< What kernels leave out, or might make them faster.
  size_t advice_count;
  int64_t skips_rows;  ///< Whether a row can be missing, so that outputs can be null.
} scanjit_analysis;

/// Analyses the operator. Machine code is made when a run or `scanjit_prepare` first needs it.
scanjit_status scanjit_compile(const scanjit_engine* engine, const char* source,
                               const scanjit_options* options, scanjit_scan** scan);
void scanjit_scan_destroy(scanjit_scan* scan);
/// It lives as long as the scan.
const scanjit_analysis* scanjit_scan_analysis(const scanjit_scan* scan);

// Runs

/// Each form, and the fields of `scanjit_segments` that it takes. With `rank`, `shape`, `axis` and
/// perhaps `strides`, any form but an axis divides each line of an array. Any other field is
/// refused.
enum {
  SCANJIT_SEGMENTS_WHOLE = 0,
  SCANJIT_SEGMENTS_OFFSETS = 1,  ///< `column`.
  SCANJIT_SEGMENTS_RANGES = 2,   ///< `column` of begins, `end`, and perhaps `output_begin`.
  SCANJIT_SEGMENTS_LENGTH = 3,   ///< `number`.
  SCANJIT_SEGMENTS_AXIS = 4,     ///< `number` of the axis, `rank`, `shape`, and perhaps `strides`.
  SCANJIT_SEGMENTS_HEADS = 5,    ///< `column` of flags.
  SCANJIT_SEGMENTS_RUNS = 6,     ///< `column` of keys.
  SCANJIT_SEGMENTS_GROUPS = 7,   ///< `column` of keys, and perhaps `order`.
  SCANJIT_SEGMENTS_IDS = 8       ///< `column` of ids, their `number`, and perhaps `order`.
};

typedef struct scanjit_segments {
  size_t struct_size;
  int32_t form;
  scanjit_column column;
  scanjit_column end;
  scanjit_column output_begin;
  scanjit_column order;
  size_t number;
  size_t rank;
  const size_t* shape;
  const size_t* strides;
  size_t axis;
} scanjit_segments;

/// Stream-ordered device memory, aligned to 256 bytes. `allocate` returns NULL if it has none.
typedef struct scanjit_allocator {
  void* context;
  void* (*allocate)(void* context, size_t bytes, void* stream);
  void (*deallocate)(void* context, void* memory, size_t bytes, void* stream);
} scanjit_allocator;

enum { SCANJIT_MODE_INCLUSIVE = 0, SCANJIT_MODE_EXCLUSIVE = 1, SCANJIT_MODE_FINAL = 2 };
enum { SCANJIT_DIRECTION_FORWARD = 0, SCANJIT_DIRECTION_REVERSE = 1 };

/// As in Arrow: row `i` is null if bit `offset + i` is 0. With no `bits`, none is.
typedef struct scanjit_validity {
  const uint8_t* bits;
  size_t offset;
} scanjit_validity;

typedef struct scanjit_window {
  size_t struct_size;
  scanjit_scalar width;  ///< In rows, or else on the column `on`.
  scanjit_column on;
  size_t min_rows;
} scanjit_window;

/// The width for a duration such as "30min", on a column whose ticks are of a `unit` such as "ns".
scanjit_status scanjit_ticks_in(const char* duration, const char* unit, int64_t* ticks);

/// Only the columns' memory and the scratch buffer have to outlive the call.
typedef struct scanjit_request {
  size_t struct_size;
  const scanjit_named_column* inputs;
  size_t input_count;
  const scanjit_named_column* outputs;
  size_t output_count;
  const scanjit_segments* segments;
  const scanjit_setting* parameters;
  size_t parameter_count;
  void* stream;  ///< A `cudaStream_t`.
  int32_t mode;
  int32_t direction;
  const scanjit_setting* initial_state;
  size_t initial_state_count;
  const scanjit_named_column* final_state;
  size_t final_state_count;
  scanjit_column kept_offsets;
  /// Scratch memory comes from this allocator, or from this buffer, or from the library's pool.
  const scanjit_allocator* allocator;
  void* scratch;
  size_t scratch_bytes;
  /// A CPU run asks this about every 0.1 s, on the thread that called, and passes it the context.
  /// Anything but 0 ends the run with `SCANJIT_ERROR_SYSTEM` and the code "cancelled".
  int32_t (*cancelled)(void* context);
  void* cancelled_context;
  /// Each is NULL, or has an entry for each of the columns or settings of its name.
  const scanjit_dimensions* input_dimensions;
  const scanjit_dimensions* output_dimensions;
  const scanjit_dimensions* parameter_dimensions;
  const scanjit_dimensions* initial_state_dimensions;
  const scanjit_dimensions* final_state_dimensions;
  const scanjit_validity* input_validity;
  const scanjit_window* window;
  /// A Bool for each row of the outputs, in C order, which is set where they are null.
  scanjit_column null_flags;
  /// `scanjit_snapshot_bytes` bytes, which a run writes for `scanjit_backward` to read.
  scanjit_column snapshots;
} scanjit_request;

/// As `scanjit::Gradients`. The first two lists are given, and the other three are written.
typedef struct scanjit_gradients {
  size_t struct_size;
  const scanjit_setting* outputs;
  size_t output_count;
  const scanjit_setting* final_state;
  size_t final_state_count;
  const scanjit_named_column* inputs;
  size_t input_count;
  const scanjit_named_column* parameters;
  size_t parameter_count;
  const scanjit_named_column* initial_state;
  size_t initial_state_count;
  /// Each is NULL, or has an entry for each in the list of its name.
  const scanjit_dimensions* output_dimensions;
  const scanjit_dimensions* final_state_dimensions;
  const scanjit_dimensions* input_dimensions;
  const scanjit_dimensions* parameter_dimensions;
  const scanjit_dimensions* initial_state_dimensions;
} scanjit_gradients;

enum { SCANJIT_DEVICE_CPU = -1 };  ///< Any other device is a GPU's ordinal.
enum { SCANJIT_CACHE_MISS = 0, SCANJIT_CACHE_DISK = 1, SCANJIT_CACHE_MEMORY = 2 };

typedef struct scanjit_stats {
  size_t struct_size;
  int32_t device;
  int32_t strategy;
  int32_t cache;
  double compile_ms;
  size_t rows;  ///< These three are 0 after preparing.
  size_t segments;
  size_t repaired;
  char kernel[32];     ///< Its name, such as "scan". Both of these end in a zero.
  char reason[128];    ///< A phrase on why it was chosen, for people to read.
  size_t serial_rows;  ///< Rows that a failed seam or a wrong guess made run one after another.
} scanjit_stats;

typedef struct scanjit_result scanjit_result;

/// On a GPU this only enqueues the work. `result` may be NULL, and so may `stats` below.
scanjit_status scanjit_run(const scanjit_scan* scan, const scanjit_request* request,
                           scanjit_result** result);
/// The same for the gradients of the run that `request` describes.
scanjit_status scanjit_backward(const scanjit_scan* scan, const scanjit_request* request,
                                const scanjit_gradients* gradients, scanjit_result** result);
scanjit_status scanjit_snapshot_bytes(const scanjit_scan* scan, const scanjit_request* request,
                                      size_t* bytes);
/// Blocks until the outputs are written, and reports what was found on the device.
scanjit_status scanjit_result_wait(const scanjit_result* result, scanjit_stats* stats);
/// Neither waits for the run nor cancels it.
void scanjit_result_destroy(scanjit_result* result);

scanjit_status scanjit_prepare(const scanjit_scan* scan, const scanjit_request* request,
                               scanjit_stats* stats);
/// `architecture` is `cpu`, or such as `sm_90`.
scanjit_status scanjit_prepare_for(const scanjit_scan* scan, const char* architecture,
                                   scanjit_stats* stats);
scanjit_status scanjit_scratch_bytes(const scanjit_scan* scan, const scanjit_request* request,
                                     int32_t device, size_t* bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
