/* Arrow's C interfaces and DLPack. Ruby's libraries pass their structs by address. */
#include "binding.h"

/* An Integer, or a pointer of Fiddle or FFI. */
static void* address_of(VALUE pointer) {
  if (RB_TYPE_P(pointer, T_STRING) || RB_FLOAT_TYPE_P(pointer) || is_array(pointer)) {
    rb_raise(rb_eTypeError, "expected an address, not %" PRIsVALUE, rb_obj_class(pointer));
  }
  return (void*)NUM2SIZET(rb_Integer(pointer));
}

static lam_error* from_arrow_step(void* const* a) {
  return lam_array_from_arrow(a[0], a[1], NULL, a[2]);
}

static lam_error* from_stream_step(void* const* a) {
  return lam_array_from_arrow_stream(a[0], NULL, a[1]);
}

static lam_error* to_arrow_step(void* const* a) {
  return lam_array_to_arrow(a[0], NULL, a[1], a[2]);
}

static lam_error* to_stream_step(void* const* a) {
  return lam_array_to_arrow_stream(a[0], NULL, a[1]);
}

static lam_error* to_dlpack_step(void* const* a) { return lam_array_to_dlpack(a[0], NULL, a[1]); }

/* An import takes its structs over even if it fails, so it is never tried twice. */
static VALUE imported(VALUE result, lam_error* error) {
  check(error);
  count_bytes(fields_of(result));
  return result;
}

static VALUE from_arrow(VALUE module, VALUE cls, VALUE schema, VALUE data) {
  const VALUE result = new_array(cls);
  lam_array** out = &fields_of(result)->array;
  return imported(result, run_once(true, from_arrow_step,
                                   ARGUMENTS(address_of(schema), address_of(data), out)));
}

static VALUE from_arrow_stream(VALUE cls, VALUE stream) {
  const VALUE result = new_array(cls);
  lam_array** out = &fields_of(result)->array;
  return imported(result, run_once(true, from_stream_step, ARGUMENTS(address_of(stream), out)));
}

static VALUE from_dlpack(VALUE cls, VALUE tensor) {
  const VALUE result = new_array(cls);
  return imported(result, lam_array_from_dlpack(address_of(tensor), &fields_of(result)->array));
}

static VALUE to_arrow(VALUE module, VALUE self, VALUE schema, VALUE data) {
  RUN(is_large(self), to_arrow_step, array_in(self), address_of(schema), address_of(data));
  return self;
}

static VALUE to_arrow_stream(VALUE self, VALUE stream) {
  RUN(is_large(self), to_stream_step, array_in(self), address_of(stream));
  return self;
}

static VALUE to_dlpack(VALUE self) {
  const lam_array* array = array_in(self);
  before_write(self, array);
  struct DLManagedTensorVersioned* tensor = NULL;
  RUN(is_large(self), to_dlpack_step, array, &tensor);
  return SIZET2NUM((size_t)tensor);
}

void init_exchange(void) {
  rb_define_singleton_method(native_module, "from_arrow", from_arrow, 3);
  rb_define_singleton_method(array_class, "from_arrow_stream", from_arrow_stream, 1);
  rb_define_singleton_method(array_class, "from_dlpack", from_dlpack, 1);
  rb_define_singleton_method(native_module, "to_arrow", to_arrow, 3);
  rb_define_method(array_class, "to_arrow_stream", to_arrow_stream, 1);
  rb_define_method(array_class, "to_dlpack", to_dlpack, 0);
}
