/* Loads CSV from memory, settles its doubtful decimal mark, and writes JSON Lines. */
#include <lamina/container.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(lam_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", lam_error_message(error));
  lam_error_release(error);
  exit(1);
}

int main(void) {
  char csv[] = "well;depth\nNorth;1,250\nSouth;NA\n";
  lam_block* bytes = NULL;
  check(lam_block_wrap(csv, (int64_t)strlen(csv), 0, NULL, NULL, &bytes));

  lam_file_options options;
  memset(&options, 0, sizeof options);
  options.struct_size = sizeof options;
  options.name = "wells.csv";
  lam_array* table = NULL;
  lam_error* doubt = lam_load_block(bytes, &options, &table);
  printf("%.36s\n", lam_error_message(doubt)); /* it goes on to name the option */
  lam_error_release(doubt);
  fflush(stdout);

  const lam_setting decimal = {"decimal", ","};
  options.settings = &decimal;
  options.setting_count = 1;
  check(lam_load_block(bytes, &options, &table));

  options.format = "jsonl";
  options.setting_count = 0;
  check(lam_save_fd(1, table, &options));

  lam_array_release(table);
  lam_block_release(bytes);
  return 0;
}

/* Output:
 * wells.csv: '1,250' in column 'depth'
 * {"well": "North", "depth": 1.25}
 * {"well": "South", "depth": null}
 */
