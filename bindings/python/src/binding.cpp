// The module, and what its parts share.
#include "binding.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <exception>
#include <new>

#include "lamina/runtime.h"

namespace lamina::python {
namespace {

nb::object exception_for(const Error& error) {
  if (error.kind() == LAM_ERROR_CANCELLED) {
    if (nb::object raised = take_interruption()) return raised;
  }
  // A message may quote a file's name or its damaged content.
  const nb::object message = own(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
  const auto ours = [](const char* name) { return helper("lamina._errors", name); };
  switch (error.kind()) {
    case LAM_ERROR_SYNTAX: return ours("ParseError")(message, error.offset());
    case LAM_ERROR_VALUE:
      if (error.code() == LAM_CODE_OVERFLOW) return ours("RangeError")(message);
      if (error.code() == LAM_CODE_MISSING_FIELD) return ours("MissingFieldError")(message);
      if (error.code() == LAM_CODE_LINALG) return ours("LinAlgError")(message);
      return nb::handle(PyExc_ValueError)(message);
    case LAM_ERROR_TYPE: return nb::handle(PyExc_TypeError)(message);
    case LAM_ERROR_INDEX: return nb::handle(PyExc_IndexError)(message);
    case LAM_ERROR_UNSUPPORTED: return nb::handle(PyExc_NotImplementedError)(message);
    case LAM_ERROR_DEVICE: return ours("DeviceError")(message);
    case LAM_ERROR_IO: return nb::handle(PyExc_OSError)(error.code(), message);
    default: return nb::handle(PyExc_RuntimeError)(message);
  }
}

void set_error(const Error& error) noexcept {
  try {
    const nb::object exception = exception_for(error);
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  } catch (nb::python_error& failure) {
    failure.restore();
  } catch (...) {
    PyErr_NoMemory();
  }
}

void translate(const std::exception_ptr& thrown, void*) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    set_error(error);
  } catch (const DeviceMemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
}

void bind_runtime(nb::module_& module) {
  using namespace nb::literals;
  module.attr("version") = lam_version();
  module.attr("MAX_DIM") = int{LAM_MAX_DIMS};
  module.def("check_environment", [] { check(lam_check_environment()); });
  module.def("get_max_threads", lam_thread_limit, "The most threads that one call uses.");
  module.def(
      "set_max_threads", [](int32_t n) { check(lam_set_thread_limit(n)); }, "n"_a,
      "Limit the threads that one call uses. 0 restores the default.");
  module.def("get_cache_limit", lam_cache_limit, "The most bytes of freed memory kept for reuse.");
  module.def(
      "set_cache_limit", [](int64_t size) { check(lam_set_cache_limit(size)); }, "size"_a,
      "Limit the bytes of freed memory kept for reuse. 0 turns the cache off.");
  module.def("trim_cache", lam_cache_trim, "Give the cached memory back to the system.");
}

}  // namespace

void set_current_error() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    set_error(error);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const DeviceMemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

PyTypeObject* add_class(nb::module_& module, PyType_Spec& spec) {
  nb::object cls = own(PyType_FromSpec(&spec));
  module.attr(std::strrchr(spec.name, '.') + 1) = cls;
  return reinterpret_cast<PyTypeObject*>(cls.release().ptr());
}

std::string_view text_of(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) {
    raise(PyExc_TypeError, "expected a str, not %s", class_name(text));
  }
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<size_t>(size)};
}

nb::object make_text(std::string_view text) {
  return own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), nullptr));
}

nb::object make_bytes(std::string_view bytes) {
  return own(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
}

int64_t integer_of(nb::handle number) {
  const int64_t value = PyLong_AsLongLong(number.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

std::vector<int64_t> integers_of(nb::handle numbers) {
  std::vector<int64_t> result;
  for (const nb::handle number : numbers) result.push_back(integer_of(number));
  return result;
}

nb::object number_tuple(std::span<const int64_t> numbers, int64_t unknown) {
  nb::object tuple = own(PyTuple_New(std::ssize(numbers)));
  for (Py_ssize_t i = 0; i < std::ssize(numbers); ++i) {
    nb::object item = numbers[i] == unknown ? nb::none() : own(PyLong_FromLongLong(numbers[i]));
    PyTuple_SET_ITEM(tuple.ptr(), i, item.release().ptr());
  }
  return tuple;
}

nb::object helper(const char* module, const char* name) {
  // The usual way of importing needs `__import__` among the builtins of whoever called us.
  const nb::tuple names = nb::make_tuple(name);
  return own(PyImport_ImportModuleLevel(module, nullptr, nullptr, names.ptr(), 0)).attr(name);
}

void Work::add_shape(int32_t ndim, const int64_t* shape) noexcept {
  int64_t outer = 1;
  for (int32_t i = 0; i < ndim; ++i) {
    int64_t extent = std::min(shape[ndim - 1 - i], kLong);
    if (extent == LAM_RAGGED) unknown_ = true;
    if (i >= kDims - 1) extent = outer = std::min(outer * std::max<int64_t>(extent, 1), kLong);
    int64_t& known = extents_[std::min(i, kDims - 1)];
    known = std::max(known, extent);
  }
}

bool collect_for(lam_error* error) noexcept {
  if (lam_error_kind(error) != LAM_ERROR_MEMORY ||
      lam_error_code(error) != LAM_CODE_DEVICE_MEMORY) {
    return false;
  }
  lam_error_release(error);
  // As gc.collect() does, also while the collector is off.
  const bool was_enabled = PyGC_Enable() != 0;
  PyGC_Collect();
  if (!was_enabled) PyGC_Disable();
  return true;
}

void restore_gil(PyThreadState* state) noexcept {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // Before 3.14, Python ends a daemon thread by unwinding it, which would run destructors
    // without the GIL and then abort.
    for (;;) pause();
  }
}

}  // namespace lamina::python

NB_MODULE(_core, module) {
  using namespace lamina::python;
  // The classes and their methods live as long as the process.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  bind_runtime(module);
  bind_type(module);
  bind_array(module);
  bind_parts(module);
  bind_devices(module);
  bind_functions(module);
  bind_kernels(module);
  bind_fusion(module);
  bind_exchange(module);
  bind_files(module);
}
