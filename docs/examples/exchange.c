/* Passes a matrix through DLPack and then through Arrow, without copying its numbers.
 *
 *   cc exchange.c $(pkg-config --cflags --libs lamina-container)
 */
#include <lamina/container.h>
#include <lamina/dlpack_structs.h>
#include <stdio.h>
#include <stdlib.h>

static void check(lam_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", lam_error_message(error));
  lam_error_release(error);
  exit(EXIT_FAILURE);
}

static void deleter(DLManagedTensorVersioned* tensor) {
  (void)tensor;
  puts("the tensor is released");
}

int main(void) {
  /* What another library might hand over. */
  double values[] = {1.5, 2.5, 3.5, 4.5};
  int64_t shape[] = {2, 2};
  DLManagedTensorVersioned tensor = {
      .version = {1, 0},
      .deleter = deleter,
      .dl_tensor = {values, {kDLCPU, 0}, 2, {kDLFloat, 64, 1}, shape, NULL, 0}};

  lam_array* matrix;
  check(lam_array_from_dlpack(&tensor, &matrix));

  struct ArrowSchema schema;
  struct ArrowArray data;
  check(lam_array_to_arrow(matrix, NULL, &schema, &data));
  lam_array_release(matrix);

  printf("%s of %s, %s\n", schema.format, schema.children[0]->format,
         data.children[0]->buffers[1] == values ? "shared" : "copied");
  schema.release(&schema);
  data.release(&data);
  return 0;
}

/* Output:
 * +w:2 of g, shared
 * the tensor is released
 */
