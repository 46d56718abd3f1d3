/* Evaluates expression text, which is the shortest way to use Lamina from C or any plain FFI.
 *
 *   cc evaluate.c $(pkg-config --cflags --libs lamina)
 */
#include <lamina/lamina.h>
#include <stdio.h>
#include <string.h>

/* Prints the value of the text or its error, and returns the value or NULL. */
static lam_array* evaluate(const char* text, const lam_named* names, int64_t count) {
  lam_array* result = NULL;
  lam_string* printed = NULL;
  lam_error* error = lam_eval(text, strlen(text), names, count, NULL, &result);
  if (error == NULL) error = lam_array_print(result, NULL, &printed);
  puts(error != NULL ? lam_error_message(error) : lam_string_data(printed));
  lam_error_release(error);
  lam_string_release(printed);
  return result;
}

int main(void) {
  lam_array* rows = evaluate("[[1.5, None], [], [3, 4, 5]]", NULL, 0);
  const lam_named names[] = {{"rows", 4, {.kind = LAM_VALUE_ARRAY, .data = rows}},
                             {"k", 1, {.kind = LAM_VALUE_INT, .integer = 2}}};
  lam_array_release(evaluate("sum(rows * k, axis=1)", names, 2));
  lam_array_release(evaluate("sum(row * k)", names, 2));
  lam_array_release(rows);
  return 0;
}

/* Output:
 * [[1.5, null], [], [3.0, 4.0, 5.0]]
 * [3.0, 0.0, 24.0]
 * unknown name 'row'; did you mean 'rows'? (line 1, column 5)
 *   sum(row * k)
 *       ^
 */
