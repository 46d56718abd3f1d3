/* The Arrow C data and stream interfaces, both ways. docs/exchange.md says how types correspond
 * and what is shared. This header may come before or after any other that declares them.
 *
 * Ownership: the structs follow Arrow's rules: whoever ends up with one calls its `release`, on any
 * thread.
 * Threads: one at a time uses a struct. Exporting reads the array, by the rules of
 * lamina/array.h. */
#ifndef LAMINA_ARROW_H
#define LAMINA_ARROW_H

#include "lamina/array.h"

/* ---- The structs, as Apache Arrow specifies them ---- */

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

/* ---- Importing. The result is read-only. ---- */

/* Which levels of the result are optional. One that holds a null always is. */
enum {
  LAM_ARROW_OPTIONAL_IF_NULLS = 0,   /* besides those, only what Lamina exported as optional */
  LAM_ARROW_OPTIONAL_IF_NULLABLE = 1 /* all that the schema calls nullable */
};

typedef struct lam_arrow_import_options {
  size_t struct_size;
  int32_t optional; /* LAM_ARROW_OPTIONAL_* */
} lam_arrow_import_options;

/* Makes `length * T`. The schema is borrowed. The data are taken over, *even if the call fails*:
 * `*data` is marked as released, and its callback runs once, on any thread, after the last view
 * has gone. Errors: LAM_ERROR_UNSUPPORTED for a type that Lamina lacks; LAM_ERROR_VALUE for
 * malformed structs, offsets, indices or UTF-8. Their messages name the column. */
LAM_API lam_error* lam_array_from_arrow(const struct ArrowSchema* schema, struct ArrowArray* data,
                                        const lam_arrow_import_options* options, lam_array** out);

/* Reads all chunks, and releases the stream *even if the call fails*. A single chunk is shared;
 * several are copied into one array. Errors: those of lam_array_from_arrow; LAM_ERROR_IO, with the
 * stream's own code and message, if it reports a failure. */
LAM_API lam_error* lam_array_from_arrow_stream(struct ArrowArrayStream* stream,
                                               const lam_arrow_import_options* options,
                                               lam_array** out);

/* ---- Exporting. The caller releases the structs, which keep what they share alive. ---- */

/* The Arrow types of `string` and `bytes`. */
enum {
  LAM_ARROW_TEXT_LARGE = 0, /* large_utf8 and large_binary, which every consumer reads: a copy */
  LAM_ARROW_TEXT_VIEW = 1   /* utf8_view and binary_view: the text is shared */
};

typedef struct lam_arrow_export_options {
  size_t struct_size;
  int32_t text; /* LAM_ARROW_TEXT_* */
  /* The schema that the consumer would like. It is followed where it asks for another form of the
   * same values: the width of offsets, numbers and dictionary indices, views, plain values in
   * place of a dictionary, nullability. Elsewhere it is ignored. */
  const struct ArrowSchema* requested;
} lam_arrow_export_options;

/* Exports the items of the outermost dimension. Either output may be NULL; the schema alone costs
 * nothing for each row. Errors: LAM_ERROR_TYPE for an array without dimensions;
 * LAM_ERROR_UNSUPPORTED for what Arrow cannot hold, or an array on a GPU; LAM_ERROR_VALUE for a
 * value that does not fit the requested type. */
LAM_API lam_error* lam_array_to_arrow(const lam_array* array,
                                      const lam_arrow_export_options* options,
                                      struct ArrowSchema* schema, struct ArrowArray* data);

/* The same as a stream of one chunk. Errors: those of lam_array_to_arrow. */
LAM_API lam_error* lam_array_to_arrow_stream(const lam_array* array,
                                             const lam_arrow_export_options* options,
                                             struct ArrowArrayStream* stream);

#endif
