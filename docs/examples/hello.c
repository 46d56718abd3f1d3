/* Doubles ragged rows with a missing value, and sums each.
 *
 *   cc hello.c $(pkg-config --cflags --libs lamina)
 */
#include <lamina/lamina.h>
#include <stdio.h>
#include <string.h>

int main(void) {
  const char* text = "sum([[1.5, None], [], [3, 4, 5]] * 2, axis=1)";
  lam_array* sums = NULL;
  lam_string* shown = NULL;
  lam_error* error = lam_eval(text, strlen(text), NULL, 0, NULL, &sums);
  if (!error) error = lam_array_print(sums, NULL, &shown);
  puts(error ? lam_error_message(error) : lam_string_data(shown)); /* [3.0, 0.0, 24.0] */

  const int status = error != NULL;
  lam_error_release(error);
  lam_string_release(shown);
  lam_array_release(sums);
  return status;
}

/* Output:
 * [3.0, 0.0, 24.0]
 */
