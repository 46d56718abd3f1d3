/* Makes an array with missing values, writes through a slice, calls functions and prints.
 *
 *   cc first_array.c $(pkg-config --cflags --libs lamina)
 */
#include <lamina/lamina.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(lam_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", lam_error_message(error));
  lam_error_release(error);
  exit(EXIT_FAILURE);
}

static void print(const lam_array* array) {
  lam_string* text;
  check(lam_array_print(array, NULL, &text));
  puts(lam_string_data(text));
  lam_string_release(text);
}

/* Stores the builder's value into array[key]. The view shares the array's memory. */
static void store(lam_builder* value, const lam_array* array, const lam_key* key, int64_t count) {
  lam_array* view;
  check(lam_array_index(array, key, count, &view));
  check(lam_builder_assign(value, view));
  lam_array_release(view);
  lam_builder_reset(value);
}

int main(void) {
  const char* text = "2 * 4 * ?float64";
  lam_type* type;
  lam_array* x;
  check(lam_type_parse(text, strlen(text), &type));
  check(lam_array_empty(type, NULL, &x)); /* all missing */
  lam_type_release(type);

  lam_builder* value;
  check(lam_builder_new(&value));

  /* x[0] = [1, 2, 3, 4] */
  const double row[] = {1, 2, 3, 4};
  const lam_key first_row[] = {{.kind = LAM_KEY_INDEX, .start = 0}};
  check(lam_builder_begin_list(value));
  check(lam_builder_add_floats(value, row, 4));
  check(lam_builder_end(value));
  store(value, x, first_row, 1);

  /* x[1, 1::2] = 10 */
  const lam_key odd_places[] = {
      {.kind = LAM_KEY_INDEX, .start = 1},
      {.kind = LAM_KEY_SLICE, .start = 1, .stop = LAM_OMITTED, .step = 2},
  };
  check(lam_builder_add_float(value, 10));
  store(value, x, odd_places, 2);
  lam_builder_release(value);
  print(x);

  const lam_value operands[] = {{.kind = LAM_VALUE_ARRAY, .data = x},
                                {.kind = LAM_VALUE_INT, .integer = 2}};
  lam_array* doubled;
  check(lam_call("multiply", strlen("multiply"), operands, 2, NULL, 0, &doubled));
  print(doubled);

  const lam_value rows = {.kind = LAM_VALUE_ARRAY, .data = doubled};
  const lam_named axis = {"axis", strlen("axis"), {.kind = LAM_VALUE_INT, .integer = 1}};
  lam_array* sums;
  check(lam_call("sum", strlen("sum"), &rows, 1, &axis, 1, &sums));
  print(sums);

  lam_array_release(sums);
  lam_array_release(doubled);
  lam_array_release(x);
  return 0;
}

/* Output:
 * [[1.0, 2.0, 3.0, 4.0], [null, 10.0, null, 10.0]]
 * [[2.0, 4.0, 6.0, 8.0], [null, 20.0, null, 20.0]]
 * [20.0, 40.0]
 */
