/* A program of the first release, which passes or reads every struct that can grow and most of the
 * others. It is built on the frozen headers, and must run unchanged on every later library. Its
 * argument is the example plug-in. */
#include <lamina/lamina.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __LINE__)
#define OK(call) succeed((call), __LINE__)
#define TEXT(literal) (literal), sizeof(literal) - 1
/* On the heap, where valgrind sees a library that goes past the size that this program knows. */
#define SIZED(Struct) ((Struct*)sized(sizeof(Struct)))

static void* structs[32];
static int struct_count;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "client.c:%d: %s\n", line, condition);
  _Exit(EXIT_FAILURE);
}

static void succeed(lam_error* error, int line) {
  check(error == NULL, lam_error_message(error), line);
}

static void* sized(size_t size) {
  size_t* made = calloc(1, size);
  CHECK(made != NULL && struct_count < 32);
  *made = size;
  return structs[struct_count++] = made;
}

/* These two release what they are given. */
static int reads(lam_string* string, const char* text) {
  const int same = strcmp(lam_string_data(string), text) == 0;
  lam_string_release(string);
  return same;
}

static int holds(lam_array* array, const char* text) {
  lam_string* printed = NULL;
  OK(lam_array_print(array, NULL, &printed));
  lam_array_release(array);
  return reads(printed, text);
}

static lam_array* evaluate(const char* text) {
  lam_array* array = NULL;
  OK(lam_eval(text, strlen(text), NULL, 0, NULL, &array));
  return array;
}

static lam_value value_of(const lam_array* array) {
  return (lam_value){.kind = LAM_VALUE_ARRAY, .data = array};
}

static void use_types(void) {
  lam_type* type = NULL;
  lam_error* error = lam_type_parse(TEXT("3 * * int8"), &type);
  CHECK(lam_error_kind(error) == LAM_ERROR_SYNTAX && lam_error_offset(error) == 4);
  lam_error_release(error);

  const lam_member members[] = {{lam_type_primitive(LAM_TAG_INT8, 0), TEXT("a"), 0, 0},
                                {lam_type_primitive(LAM_TAG_FLOAT64, 0), TEXT("b"), 0, 0}};
  lam_struct_options* packed = SIZED(lam_struct_options);
  packed->pack = 1;
  OK(lam_type_new_record(members, 2, packed, &type));
  CHECK(lam_type_tag(type) == LAM_TAG_RECORD && lam_type_datasize(type) == 9);
  lam_type_release(type);

  lam_type* signature = NULL;
  lam_application* application = NULL;
  OK(lam_type_parse(TEXT("... * N * T -> ... * T"), &signature));
  OK(lam_type_parse(TEXT("2 * 3 * int8"), &type));
  const lam_type* inputs[] = {type};
  OK(lam_type_apply(signature, inputs, 1, SIZED(lam_apply_options), &application));
  lam_string* output = NULL;
  OK(lam_type_print(lam_application_type(application, 1), LAM_STYLE_CANONICAL, &output));
  CHECK(reads(output, "2 * int8"));
  lam_application_release(application);
  lam_type_release(signature);
  lam_type_release(type);
}

static void build_and_read(void) {
  lam_builder* builder = NULL;
  lam_array* array = NULL;
  lam_build_options* options = SIZED(lam_build_options);
  options->dtype = lam_type_primitive(LAM_TAG_INT16, LAM_TYPE_OPTIONAL);
  OK(lam_builder_new(&builder));
  OK(lam_builder_begin_list(builder));
  OK(lam_builder_add_int(builder, 7));
  OK(lam_builder_add_missing(builder));
  OK(lam_builder_end(builder));
  OK(lam_builder_finish(builder, options, &array));
  lam_builder_release(builder);

  lam_reader* reader = NULL;
  const lam_event* event = NULL;
  OK(lam_reader_new(array, SIZED(lam_reader_options), &reader));
  OK(lam_reader_next(reader, &event));
  CHECK(event->struct_size >= sizeof *event && event->kind == LAM_EVENT_LIST && event->count == 2);
  OK(lam_reader_next(reader, &event));
  CHECK(event->kind == LAM_EVENT_INTS && *(const int64_t*)event->data == 7);
  CHECK(event->present[0] && lam_type_tag(event->type) == LAM_TAG_INT16);
  lam_reader_release(reader);

  lam_string* text = NULL;
  lam_print_options* printing = SIZED(lam_print_options);
  printing->dialect = LAM_DIALECT_PYTHON;
  OK(lam_array_print(array, printing, &text));
  CHECK(reads(text, "[7, None]"));
  lam_preview_options* previewing = SIZED(lam_preview_options);
  previewing->form = LAM_PREVIEW_HTML;
  OK(lam_array_preview(array, previewing, &text));
  CHECK(lam_string_data(text)[0] == '<');
  lam_string_release(text);
  lam_array_release(array);
}

static void* allocate(void* context, size_t size, size_t align) {
  ++*(int*)context;
  return aligned_alloc(align, (size / align + 1) * align);
}

static void deallocate(void* context, void* data, size_t size, size_t align) {
  (void)size, (void)align;
  --*(int*)context;
  free(data);
}

static void use_memory(void) {
  int live = 0;
  lam_allocator* allocator = SIZED(lam_allocator);
  *allocator = (lam_allocator){sizeof *allocator, allocate, deallocate, &live};
  lam_array_options* options = SIZED(lam_array_options);
  options->order = LAM_ORDER_F;
  options->allocator = allocator;
  const int64_t shape[] = {2, 3};
  lam_array* array = NULL;
  OK(lam_array_new(lam_type_primitive(LAM_TAG_INT32, 0), 2, shape, options, &array));
  lam_place place;
  CHECK(live == 1 && lam_array_places(array, &place, NULL) && place.strides[1] == 8);
  for (int32_t i = 0; i < 6; ++i) ((int32_t*)lam_array_data(array))[i] = i;

  const lam_key key[] = {{.kind = LAM_KEY_INDEX, .start = 1},
                         {LAM_KEY_SLICE, LAM_OMITTED, LAM_OMITTED, -1, NULL, 0}};
  lam_array* row = NULL;
  lam_array* copy = NULL;
  lam_copy_options* copying = SIZED(lam_copy_options);
  copying->dtype = lam_type_primitive(LAM_TAG_FLOAT32, 0);
  OK(lam_array_index(array, key, 2, &row));
  OK(lam_array_copy(row, copying, &copy));
  lam_array_release(array);
  CHECK(holds(row, "[5, 3, 1]") && holds(copy, "[5.0, 3.0, 1.0]") && live == 0);

  lam_error* error = lam_device_read_usage(NULL, SIZED(lam_device_usage));
  CHECK(lam_error_kind(error) == LAM_ERROR_VALUE);
  lam_error_release(error);
}

static void exchange(void) {
  lam_array* array = evaluate("array([1.5, 2.5])");
  lam_array* back = NULL;
  struct ArrowSchema schema;
  struct ArrowArray data;
  lam_arrow_import_options* importing = SIZED(lam_arrow_import_options);
  importing->optional = LAM_ARROW_OPTIONAL_IF_NULLS;
  OK(lam_array_to_arrow(array, SIZED(lam_arrow_export_options), &schema, &data));
  OK(lam_array_from_arrow(&schema, &data, importing, &back));
  schema.release(&schema);
  CHECK(holds(back, "[1.5, 2.5]"));

  struct DLManagedTensorVersioned* tensor = NULL;
  lam_dlpack_export_options* exporting = SIZED(lam_dlpack_export_options);
  exporting->copy = LAM_DLPACK_COPY_ALWAYS;
  OK(lam_array_to_dlpack(array, exporting, &tensor));
  OK(lam_array_from_dlpack(tensor, &back));
  CHECK(lam_array_data(back) != lam_array_data(array) && holds(back, "[1.5, 2.5]"));
  lam_array_release(array);
}

static void use_files(void) {
  const lam_setting semicolon = {"delimiter", ";"};
  lam_file_options* options = SIZED(lam_file_options);
  options->format = "csv";
  options->settings = &semicolon;
  options->setting_count = 1;
  lam_array* table = evaluate("array([{'a': 1, 'b': 'x'}, {'a': 2, 'b': 'y'}])");
  OK(lam_save("table.txt", table, options));
  lam_array_release(table);
  OK(lam_load("table.txt", options, &table));
  CHECK(holds(table, "[{\"a\": 1, \"b\": \"x\"}, {\"a\": 2, \"b\": \"y\"}]"));

  const lam_format_info* format = lam_format_at(0);
  CHECK(format->struct_size >= sizeof *format && format->extensions[0] == '.');
  const lam_setting_info* setting = lam_format_setting_at("npy", 0);
  CHECK(setting->struct_size >= sizeof *setting && (setting->flags & LAM_SETTING_LOAD) != 0);
}

static void use_functions(void) {
  lam_array* x = evaluate("array([[1, 2], [3, None]])");
  lam_array* result = NULL;
  const lam_value operand = value_of(x);
  const lam_named axis = {TEXT("axis"), {.kind = LAM_VALUE_INT, .integer = 1}};
  OK(lam_call(TEXT("sum"), &operand, 1, &axis, 1, &result));
  CHECK(holds(result, "[3, 3]"));

  const lam_function* multiply = NULL;
  OK(lam_table_find(NULL, TEXT("multiply"), &multiply));
  const lam_parameter* first = lam_function_parameter(multiply, 0);
  CHECK(first->struct_size >= sizeof *first && (first->accepts >> LAM_VALUE_ARRAY & 1) != 0);
  const lam_value factors[] = {operand, {.kind = LAM_VALUE_FLOAT, .real = 0.5}};
  lam_expr* half = NULL;
  OK(lam_expr_call(multiply, factors, 2, NULL, 0, &half, 1, NULL));
  const lam_expr* pending[] = {half};
  OK(lam_expr_evaluate(pending, 1));
  OK(lam_array_copy(lam_expr_array(half), NULL, &result));
  lam_expr_release(half);
  CHECK(holds(result, "[[0.5, 1.0], [1.5, null]]"));

  lam_array* rows = evaluate("array([1, 0])");
  const lam_selector key[] = {{.array = rows}, {.key = {.kind = LAM_KEY_INDEX}}};
  OK(lam_select(x, key, 2, &result));
  CHECK(holds(result, "[3, 1]"));
  lam_array_release(rows);
  lam_array_release(x);
}

static lam_error* last_of(void* context, const lam_core_operand* operands, int64_t count) {
  (void)context;
  const lam_core_operand* x = &operands[0];
  for (int64_t i = 0; i < count; ++i) {
    memcpy((char*)operands[1].data + i * operands[1].step,
           (char*)x->data + i * x->step + (x->shape[0] - 1) * x->strides[0], sizeof(int64_t));
  }
  return NULL;
}

static void extend(const char* plugin) {
  lam_table* table = NULL;
  OK(lam_table_new(LAM_TABLE_BUILTINS, &table));
  lam_kernel* kernel = SIZED(lam_kernel);
  kernel->name = "client_last";
  kernel->signature = "... * N * int64 -> ... * int64";
  kernel->core = last_of;
  OK(lam_table_add_kernel(table, kernel));
  OK(lam_table_load_plugin(table, plugin));

  lam_eval_options* options = SIZED(lam_eval_options);
  options->table = table;
  lam_array* result = NULL;
  OK(lam_eval(TEXT("client_last([[1, 2], [3, 4]])"), NULL, 0, options, &result));
  CHECK(holds(result, "[2, 4]"));
  OK(lam_eval(TEXT("euclidian_pdist([[0, 0], [3, 4], [6, 8]])"), NULL, 0, options, &result));
  CHECK(holds(result, "[5.0, 10.0, 5.0]"));
  /* A general kernel, which calls back through lam_api. */
  OK(lam_eval(TEXT("count_valid_missing([{'index': 0, 'name': 'a', 'value': 1}, "
                   "{'index': 1, 'name': 'b', 'value': None}])"),
              NULL, 0, options, &result));
  CHECK(holds(result, "{\"valid\": 1, \"missing\": 1}"));
  lam_table_release(table);
}

int main(int count, char** arguments) {
  CHECK(count == 2 && lam_version_number() >= LAM_VERSION_NUMBER);
  use_types();
  build_and_read();
  use_memory();
  exchange();
  use_files();
  use_functions();
  extend(arguments[1]);
  while (struct_count > 0) free(structs[--struct_count]);
  puts("all is as it was");
  return 0;
}
