/* Loading and saving. */
#include <string.h>

#include "binding.h"

typedef struct {
  Scratch scratch;
  lam_file_options options;
} FileCall;

/* `request` is an Array of the format, the name, the type, the dtype, and then the names and values
 * of the settings by turns. */
static void read_request(FileCall* call, VALUE request) {
  enum { FORMAT, NAME, TYPE, DTYPE, SETTINGS };
  Check_Type(request, T_ARRAY);
  Scratch* scratch = &call->scratch;
  lam_file_options* options = &call->options;
  options->struct_size = sizeof *options;
  options->format = scratch_c_string(scratch, rb_ary_entry(request, FORMAT));
  options->name = scratch_c_string(scratch, rb_ary_entry(request, NAME));
  options->type = scratch_optional_type(scratch, rb_ary_entry(request, TYPE));
  options->dtype = scratch_optional_type(scratch, rb_ary_entry(request, DTYPE));
  options->setting_count = (RARRAY_LEN(request) - SETTINGS) / 2;
  lam_setting* settings = scratch_bytes(scratch, options->setting_count, sizeof *settings);
  for (long i = 0; i < options->setting_count; ++i) {
    settings[i].name = scratch_c_string(scratch, rb_ary_entry(request, SETTINGS + 2 * i));
    settings[i].value = scratch_c_string(scratch, rb_ary_entry(request, SETTINGS + 2 * i + 1));
  }
  options->settings = settings;
}

static lam_error* load_step(void* const* a) { return lam_load(a[0], a[1], a[2]); }
static lam_error* load_block_step(void* const* a) { return lam_load_block(a[0], a[1], a[2]); }
static lam_error* save_step(void* const* a) { return lam_save(a[0], a[1], a[2]); }
static lam_error* save_block_step(void* const* a) { return lam_save_block(a[0], a[1], a[2]); }

static VALUE load_from(FileCall* call, Step step, const void* source) {
  const VALUE result = new_array(array_class);
  RUN(true, step, source, &call->options, &fields_of(result)->array);
  count_bytes(fields_of(result));
  scratch_end(&call->scratch);
  return result;
}

static VALUE load_path(VALUE module, VALUE path, VALUE request) {
  FileCall call = {0};
  read_request(&call, request);
  return load_from(&call, load_step, scratch_c_string(&call.scratch, path));
}

static VALUE load_bytes(VALUE module, VALUE bytes, VALUE request) {
  FileCall call = {0};
  read_request(&call, request);
  /* A copy, since the array may keep it. */
  lam_block** block = scratch_block(&call.scratch);
  StringValue(bytes);
  check(lam_block_new(RSTRING_LEN(bytes), 0, NULL, block));
  scratch_weigh(&call.scratch, RSTRING_LEN(bytes));
  memcpy(lam_block_data(*block), RSTRING_PTR(bytes), RSTRING_LEN(bytes));
  return load_from(&call, load_block_step, *block);
}

static VALUE save_path(VALUE module, VALUE object, VALUE path, VALUE request) {
  FileCall call = {0};
  read_request(&call, request);
  const char* target = scratch_c_string(&call.scratch, path);
  RUN(true, save_step, target, array_in(object), &call.options);
  scratch_end(&call.scratch);
  return Qnil;
}

static VALUE save_bytes(VALUE module, VALUE object, VALUE request) {
  FileCall call = {0};
  read_request(&call, request);
  lam_block** block = scratch_block(&call.scratch);
  RUN(true, save_block_step, array_in(object), &call.options, block);
  const VALUE bytes = rb_str_new(lam_block_data(*block), lam_block_size(*block));
  scratch_end(&call.scratch);
  return bytes;
}

void init_files(void) {
  rb_define_singleton_method(native_module, "load_path", load_path, 2);
  rb_define_singleton_method(native_module, "load_bytes", load_bytes, 2);
  rb_define_singleton_method(native_module, "save_path", save_path, 3);
  rb_define_singleton_method(native_module, "save_bytes", save_bytes, 2);
}
