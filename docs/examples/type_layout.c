/* Asks where the fields of a record lie. This needs the type library alone.
 *
 *   cc type_layout.c $(pkg-config --cflags --libs lamina-types)
 */
#include <inttypes.h>
#include <lamina/types.h>
#include <stdio.h>
#include <string.h>

static void describe(const char* text) {
  lam_type* type;
  lam_error* error = lam_type_parse(text, strlen(text), &type);
  if (error != NULL) {
    printf("no type: the fault is at byte %" PRId64 "\n", lam_error_offset(error));
    lam_error_release(error);
    return;
  }
  printf("size %" PRId64 ", alignment %" PRId64 "\n", lam_type_datasize(type),
         lam_type_align(type));
  for (int64_t i = 0; i < lam_type_child_count(type); ++i) {
    printf("%s at %" PRId64 "\n", lam_type_child_name(type, i, NULL),
           lam_type_child_offset(type, i));
  }
  lam_type_release(type);
}

int main(void) {
  describe("{flag: bool, position: 3 * float32, mass: float64}");
  describe("3 * * int8");
  return 0;
}

/* Output:
 * size 24, alignment 8
 * flag at 0
 * position at 4
 * mass at 16
 * no type: the fault is at byte 4
 */
