/* Previews: arrays laid out for people, on a terminal or in a notebook. The layout may change from
 * one version to the next, so programs should read lam_array_print or a saved file instead.
 *
 * Ownership: the caller releases the string.
 * Threads: a preview reads the array, by the rules of lamina/array.h. */
#ifndef LAMINA_PREVIEW_H
#define LAMINA_PREVIEW_H

#include "lamina/array.h"

enum {
  LAM_PREVIEW_TEXT = 0, /* lines, aligned for a terminal, with no line break after the last */
  LAM_PREVIEW_HTML = 1  /* one <div class="lamina"> */
};

typedef struct lam_preview_options {
  size_t struct_size;
  int32_t form;    /* LAM_PREVIEW_* */
  int32_t dialect; /* LAM_DIALECT_* */
  /* Limits, which are off at -1. The rows and columns left out are those in the middle. */
  int64_t rows;       /* 0 means 20 */
  int64_t columns;    /* 0 means 30 */
  int64_t cell_width; /* 0 means 40 */
  int64_t width;      /* of a line of text, after which a table continues below; 0 means 100 */
  /* Counts the missing values, which is the one thing that reads the whole array. */
  lam_bool count_missing;
} lam_preview_options;

/* The type, and under it the value: a table for a list of records or tuples or for a matrix, and
 * nested lists otherwise. Control characters in the data are escaped, and in HTML so is markup.
 * Errors: LAM_ERROR_VALUE for an unknown form or dialect, or a limit below -1. */
LAM_API lam_error* lam_array_preview(const lam_array* array, const lam_preview_options* options,
                                     lam_string** out);

#endif
