/* Parses a type, explains its layout and applies a signature, with libtypes alone. */
#include <inttypes.h>
#include <lamina/types.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(lam_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", lam_error_message(error));
  lam_error_release(error);
  exit(1);
}

static lam_type* parse(const char* text) {
  lam_type* type = NULL;
  check(lam_type_parse(text, strlen(text), &type));
  return type;
}

static void show(const lam_type* type, int32_t style) {
  lam_string* text = NULL;
  check(lam_type_print(type, style, &text));
  puts(lam_string_data(text));
  lam_string_release(text);
}

int main(void) {
  lam_type* table = parse("10 * {id: int8, 'Cost $': ?float64}");
  show(table, LAM_STYLE_TREE);
  printf("%" PRId64 " bytes\n", lam_type_datasize(table));
  lam_type_release(table);

  lam_type* dot = parse("... * N * T, ... * N * T -> ... * T");
  lam_type* matrix = parse("5 * 3 * float32");
  lam_type* vector = parse("3 * float32");
  const lam_type* inputs[] = {matrix, vector};
  lam_application* call = NULL;
  check(lam_type_apply(dot, inputs, 2, NULL, &call));
  show(lam_application_type(call, 1), LAM_STYLE_LOSSLESS); /* the vector, with a step of 0 */
  show(lam_application_type(call, 2), LAM_STYLE_LOSSLESS); /* 5 * float32 */

  lam_application_release(call);
  lam_type_release(vector);
  lam_type_release(matrix);
  lam_type_release(dot);
  return 0;
}

/* Output:
 * 10 *  size=160 align=8 stride=16
 *   record  size=16 align=8
 *     id at 0: int8  size=1 align=1
 *     'Cost $' at 8: ?float64  size=8 align=8
 * 160 bytes
 * fixed(shape=5, step=0) * 3 * float32
 * 5 * float32
 */
