/* `array[key]` where items of the key may be masks or arrays of indices.
 * docs/functions-selection.md has the rules. Any key may be sent here: one without arrays means
 * what it does in lamina/view.h.
 *
 * Ownership: the caller releases a selection.
 * Threads: these read and write arrays by the rules of lamina/array.h. */
#ifndef LAMINA_SELECT_H
#define LAMINA_SELECT_H

#include "lamina/builder.h"
#include "lamina/view.h"

/* One item of a key: `array`, of bools or integers, or `key` if that is NULL.
 * Its layout is frozen. */
typedef struct lam_selector {
  lam_key key;
  const lam_array* array;
} lam_selector;

/* A new array if the key has an array in it, and otherwise the view that lam_array_index gives.
 * Errors: those of lam_array_index; LAM_ERROR_INDEX for an index out of range, a mask of another
 * length or indices that do not broadcast; LAM_ERROR_TYPE for an array of other elements. */
LAM_API lam_error* lam_select(const lam_array* array, const lam_selector* key, int64_t count,
                              lam_array** out);

/* `target[key] = source`, all or nothing, as if the source and the key had been copied first. Of
 * repeated indices the last wins, and a missing one is skipped. Errors: those of lam_select and of
 * lam_array_assign, whose broadcasting and conversions apply. */
LAM_API lam_error* lam_select_assign(const lam_array* target, const lam_selector* key,
                                     int64_t count, const lam_array* source);
/* The same for the value that a builder has recorded.
 * Errors: those of lam_select and of lam_builder_assign. */
LAM_API lam_error* lam_select_assign_recorded(const lam_array* target, const lam_selector* key,
                                              int64_t count, const lam_builder* source);

#endif
