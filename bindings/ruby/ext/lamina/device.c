/* Devices, which Ruby knows by their names. */
#include <string.h>

#include "binding.h"

/* The first look at a GPU starts its driver, which takes a while. */
static lam_error* find_step(void* const* a) { return lam_device_find(a[0], *(size_t*)a[1], a[2]); }

static lam_error* list_step(void* const* a) {
  *(const lam_device**)a[1] = lam_device_at(*(int32_t*)a[0]);
  return NULL;
}

static lam_error* move_step(void* const* a) { return lam_array_to_device(a[0], a[1], a[2]); }
static lam_error* synchronize_step(void* const* a) { return lam_device_synchronize(a[0]); }
static lam_error* usage_step(void* const* a) { return lam_device_read_usage(a[0], a[1]); }

const lam_device* to_device(VALUE name) {
  if (NIL_P(name)) return NULL;
  Scratch scratch = {0};
  size_t size = 0;
  const char* text = scratch_text(&scratch, name, &size);
  const lam_device* device = NULL;
  RUN(size != 3 || memcmp(text, "cpu", 3) != 0, find_step, text, &size, &device);
  scratch_end(&scratch);
  return device;
}

bool is_host_memory(const lam_array* array) {
  const lam_device* device = lam_array_device(array);
  return device == NULL || lam_device_memory(device) == LAM_MEMORY_PINNED;
}

static VALUE name_of(const lam_device* device) {
  return rb_utf8_str_new_cstr(device != NULL ? lam_device_name(device) : "cpu");
}

static VALUE device_of(VALUE self) { return name_of(device_in(self)); }

static VALUE move(VALUE self, VALUE name) {
  const lam_device* device = to_device(name);
  if (device_in(self) == device) return self;
  const lam_array* array = array_in(self);
  const VALUE result = new_array(rb_obj_class(self));
  RUN(true, move_step, array, device, &fields_of(result)->array);
  count_bytes(fields_of(result));
  return result;
}

const lam_device* gpu_among(VALUE objects) {
  for (long i = 0; i < RARRAY_LEN(objects); ++i) {
    const VALUE object = RARRAY_AREF(objects, i);
    const lam_device* gpu = is_array(object) ? lam_device_processor(device_in(object)) : NULL;
    if (gpu != NULL) return gpu;
  }
  return NULL;
}

VALUE move_if_possible(VALUE array, const lam_device* gpu) {
  const VALUE result = new_array(array_class);
  lam_error* error =
      run_step(true, move_step, ARGUMENTS(array_in(array), gpu, &fields_of(result)->array));
  if (lam_error_kind(error) == LAM_ERROR_TYPE) {
    lam_error_release(error);
    return array;
  }
  check(error);
  count_bytes(fields_of(result));
  RB_GC_GUARD(array);
  return result;
}

static VALUE devices(VALUE module) {
  const VALUE names = rb_ary_new_from_args(1, name_of(NULL));
  for (int32_t position = 0;; ++position) {
    const lam_device* device = NULL;
    RUN(true, list_step, &position, &device);
    if (device == NULL) return names;
    rb_ary_push(names, name_of(device));
  }
}

static VALUE synchronize(VALUE module, VALUE name) {
  const lam_device* device = to_device(name);
  RUN(device != NULL, synchronize_step, device);
  return Qnil;
}

static VALUE usage(VALUE module, VALUE name) {
  lam_device_usage bytes = {.struct_size = sizeof bytes};
  RUN(true, usage_step, to_device(name), &bytes);
  const int64_t numbers[] = {bytes.total, bytes.available, bytes.in_use, bytes.reserved};
  return integer_list(numbers, 4, INT64_MIN);
}

void init_devices(void) {
  rb_define_method(array_class, "device", device_of, 0);
  rb_define_method(array_class, "to_device", move, 1);
  rb_define_singleton_method(lamina_module, "devices", devices, 0);
  rb_define_singleton_method(native_module, "synchronize", synchronize, 1);
  rb_define_singleton_method(native_module, "memory_usage", usage, 1);
}
