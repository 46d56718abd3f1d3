/* Loading and saving arrays, in every format alike. docs/files.md has the formats and options.
 *
 * Ownership: the caller releases the array or block, and closes a descriptor.
 * Errors: "the usual" include LAM_ERROR_IO, with errno as the code, if the system refuses;
 * LAM_ERROR_VALUE for an unknown format, or an unknown or malformed option, which lists the known
 * ones; LAM_ERROR_CANCELLED if the progress callback says so; and LAM_ERROR_UNSUPPORTED for data on
 * a GPU. Messages begin with the file's name.
 * Threads: all these may run at once. Saving reads the array, by the rules of lamina/array.h. */
#ifndef LAMINA_FILE_H
#define LAMINA_FILE_H

#include "lamina/array.h"

/* One option of a format, such as {"delimiter", ";"}, as NUL-terminated text. Switches are "true"
 * or "false". Its layout is frozen. */
typedef struct lam_setting {
  const char* name;
  const char* value;
} lam_setting;

/* Told how many bytes are done, of `total`, which is -1 where it is unknown. It is called now and
 * then, on the calling thread alone, and returns true to go on or false to cancel. */
typedef lam_bool (*lam_progress)(void* context, int64_t done, int64_t total);

typedef struct lam_file_options {
  size_t struct_size;
  /* "csv", "tsv", "json", "jsonl", "npy" or "lam". If it is NULL, the extension of the name
   * decides, and failing that, when loading, the content. */
  const char* format;
  /* The file's name in messages and for its extension. If it is NULL, that is the path. */
  const char* name;
  const lam_setting* settings;
  int64_t setting_count;
  /* When loading: the whole type, or only the type under the dimensions, or neither. Either may be
   * abstract. For CSV, a record that ends in `...` may give just some of the columns. */
  const lam_type* type;
  const lam_type* dtype;
  lam_progress progress;
  void* progress_context;
} lam_file_options;

/* ---- Loading ---- */

/* Reads the file at a NUL-terminated path. Errors: LAM_ERROR_SYNTAX, with the place, for a damaged
 * file; LAM_ERROR_VALUE, which names the option that settles it, for an ambiguous one;
 * LAM_ERROR_VALUE or LAM_ERROR_TYPE for values that the type cannot hold; LAM_ERROR_UNSUPPORTED for
 * a later version of a format, a type that Lamina lacks, or data that would expand too far. */
LAM_API lam_error* lam_load(const char* path, const lam_file_options* options, lam_array** out);
/* Reads an open file, pipe or terminal from its position to its end, and leaves it open.
 * Errors: those of lam_load. */
LAM_API lam_error* lam_load_fd(int32_t fd, const lam_file_options* options, lam_array** out);
/* Reads the whole block and never changes it. An array of a binary format may share its memory.
 * Errors: those of lam_load. */
LAM_API lam_error* lam_load_block(const lam_block* block, const lam_file_options* options,
                                  lam_array** out);

/* ---- Saving ---- */

/* Writes a temporary file beside `path` and renames it, so that a failure or a kill leaves the old
 * file whole. Keeps the old file's permissions, and follows a symbolic link. A device or a pipe is
 * written directly. Errors: LAM_ERROR_TYPE or LAM_ERROR_VALUE for what the format cannot hold. */
LAM_API lam_error* lam_save(const char* path, const lam_array* array,
                            const lam_file_options* options);
/* Writes at the descriptor's position, and leaves it open. A failure may leave a part written.
 * Errors: those of lam_save. */
LAM_API lam_error* lam_save_fd(int32_t fd, const lam_array* array, const lam_file_options* options);
/* Makes a block of exactly the file's bytes. Errors: those of lam_save. */
LAM_API lam_error* lam_save_block(const lam_array* array, const lam_file_options* options,
                                  lam_block** out);

/* ---- Listing formats and their options. The structs live for ever. ---- */

typedef struct lam_format_info {
  size_t struct_size;
  const char* name;
  const char* extensions; /* separated by spaces, such as ".jsonl .ndjson" */
  const char* description;
} lam_format_info;

/* The formats; NULL past the last. */
LAM_API const lam_format_info* lam_format_at(int64_t position);

enum { LAM_SETTING_LOAD = 1 << 0, LAM_SETTING_SAVE = 1 << 1 };

typedef struct lam_setting_info {
  size_t struct_size;
  const char* name;
  uint32_t flags;          /* LAM_SETTING_*: when it applies */
  const char* description; /* one line, with the values and the default */
} lam_setting_info;

/* The options of the format of that name. NULL past the last, or for an unknown format. */
LAM_API const lam_setting_info* lam_format_setting_at(const char* format, int64_t position);

#endif
