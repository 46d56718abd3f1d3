// What the parts of the extension share: its objects, errors, and the GIL.
//
// Type, Array and Function are plain Python types with slots, because nanobind's dispatch and its
// table of instances cost as much as a small call. nanobind binds everything that is not hot.
#pragma once

#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/expr.h"
#include "lamina/interrupt.h"

namespace nb = nanobind;

namespace lamina::python {

// ---- Objects ----

struct TypeObject {
  PyObject head;
  lam_type* type;
};

struct ArrayObject {
  PyObject head;
  lam_array* array;
  PyObject* weak_references;
  // While it is pending, it has these and no array. See fusion.hpp.
  lam_expr* expr;
  int64_t position;  // in the list of pending arrays, or -1
  bool is_long;
  bool is_shared;
  bool is_abandoned;
  int32_t work_extent;  // what Work has found out about it, or 0
};

extern PyTypeObject* type_class;
extern PyTypeObject* array_class;

inline bool is_type(nb::handle object) { return PyObject_TypeCheck(object.ptr(), type_class); }
inline bool is_array(nb::handle object) { return PyObject_TypeCheck(object.ptr(), array_class); }
inline lam_type* type_in(nb::handle object) {
  return reinterpret_cast<TypeObject*>(object.ptr())->type;
}
lam_array* evaluate_pending(ArrayObject& object);
/// It evaluates one that is pending, and so may throw.
inline lam_array* array_in(nb::handle object) {
  auto& fields = *reinterpret_cast<ArrayObject*>(object.ptr());
  return fields.array != nullptr ? fields.array : evaluate_pending(fields);
}
/// These two evaluate nothing.
inline std::span<const int64_t> shape_in(nb::handle object) noexcept {
  const auto& fields = *reinterpret_cast<ArrayObject*>(object.ptr());
  if (fields.expr != nullptr)
    return {lam_expr_shape(fields.expr), size_t(lam_expr_ndim(fields.expr))};
  return {lam_array_shape(fields.array), size_t(lam_array_ndim(fields.array))};
}
inline const lam_type* dtype_in(nb::handle object) noexcept {
  const auto& fields = *reinterpret_cast<ArrayObject*>(object.ptr());
  return fields.expr != nullptr ? lam_expr_dtype(fields.expr) : lam_array_dtype(fields.array);
}

/// A new reference, or NULL with an exception set.
PyObject* wrap(Type type, PyTypeObject* cls = type_class) noexcept;
PyObject* wrap(Array array, PyTypeObject* cls = array_class) noexcept;
/// Throws unless `object` is Array or a subclass.
PyTypeObject* as_array_class(nb::handle object);

/// Makes a class and puts it into the module.
PyTypeObject* add_class(nb::module_& module, PyType_Spec& spec);
template <class Function>
PyType_Slot slot(int id, Function* function) {
  return {id, reinterpret_cast<void*>(function)};
}
template <class Function, class... Extra>
void add_method(PyTypeObject* cls, const char* name, Function function, const Extra&... extra) {
  nb::cpp_function_def(std::move(function), nb::scope(cls), nb::name(name), nb::is_method(),
                       extra...);
}

template <class Result, class Lambda, class... Parameters>
std::index_sequence_for<Parameters...> positions_of(Result (Lambda::*)(Parameters...) const);

/// Binds a lambda for the package's own code, by position. Unlike nanobind's default, it lets None
/// through to a handle.
template <class Lambda>
void add_nullable(nb::module_& module, const char* name, Lambda lambda) {
  [&]<size_t... kPositions>(std::index_sequence<kPositions...>) {
    module.def(name, std::move(lambda), (static_cast<void>(kPositions), nb::arg().none())...);
  }(decltype(positions_of(&Lambda::operator()))());
}

// ---- Errors ----

/// Takes over the result of a call of Python's C API.
inline nb::object own(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

/// Throws a Python exception. The format is that of PyErr_Format.
template <class... Arguments>
[[noreturn]] void raise(PyObject* cls, const char* format, Arguments... arguments) {
  PyErr_Format(cls, format, arguments...);
  throw nb::python_error();
}

/// Sets Python's exception from the one being handled.
void set_current_error() noexcept;

/// Runs the body of a slot, which fails by returning NULL or -1.
template <class Body>
auto guarded(Body&& body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (...) {
    set_current_error();
    if constexpr (std::is_pointer_v<decltype(body())>) {
      return nullptr;
    } else {
      return -1;
    }
  }
}

// ---- Small conversions ----

inline const char* class_name(nb::handle object) { return Py_TYPE(object.ptr())->tp_name; }
/// The UTF-8 of a str, for as long as that lives.
std::string_view text_of(nb::handle text);
nb::object make_text(std::string_view text);
nb::object make_bytes(std::string_view bytes);
/// An object with `__index__`. Past the range of int64 it is an OverflowError.
int64_t integer_of(nb::handle number);
std::vector<int64_t> integers_of(nb::handle numbers);
/// A tuple of extents or strides, with None for `unknown`.
nb::object number_tuple(std::span<const int64_t> numbers, int64_t unknown = INT64_MIN);
/// An attribute of one of the package's modules, which is imported on first use.
nb::object helper(const char* module, const char* name);

// ---- The GIL ----

/// Estimates whether work on some arrays takes long enough to be worth letting other threads run.
/// Handing the GIL over is cheap, but getting it back from a busy thread takes milliseconds.
class Work {
 public:
  Work() = default;
  explicit Work(const lam_array* array) noexcept { add_any(array); }

  /// For an array of any type. A single record may hold any amount.
  void add_any(const lam_array* array) noexcept {
    unknown_ = unknown_ || lam_type_tag(lam_array_dtype(array)) >= LAM_TAG_TUPLE;
    add(array);
  }

  /// For an operand, whose elements are taken to be scalars.
  void add(const lam_array* array) noexcept {
    add(lam_array_device(array), lam_array_ndim(array), lam_array_shape(array));
  }
  void add(const lam_device* device, int32_t ndim, const int64_t* shape) noexcept {
    add(device);
    if (ndim == 1 && shape[0] != LAM_RAGGED) {
      extents_[0] = std::max(extents_[0], std::min(shape[0], kLong));
    } else {
      add_shape(ndim, shape);
    }
  }
  /// What `add_any` does, for an Array that has been evaluated. The usual one is looked at once.
  void add_object(nb::handle object) noexcept {
    auto& fields = *reinterpret_cast<ArrayObject*>(object.ptr());
    if (fields.work_extent == 0) fields.work_extent = lone_extent(fields.array);
    if (fields.work_extent < 0) return add_any(fields.array);
    extents_[0] = std::max<int64_t>(extents_[0], fields.work_extent);
  }
  void add_unknown() noexcept { unknown_ = true; }
  void add_shape(int32_t ndim, const int64_t* shape) noexcept;
  /// Any call on a device may compile a kernel, or wait for earlier work.
  void add(const lam_device* device) noexcept { unknown_ = unknown_ || device != nullptr; }
  bool is_long() const noexcept {
    return unknown_ || extents_[0] * extents_[1] * extents_[2] * extents_[3] >= kLong;
  }

 private:
  static constexpr int32_t kDims = 4;
  static constexpr int64_t kLong = 16384;  // elements

  /// From 1 to kLong for scalars of the host in one fixed dimension or none, and otherwise -1.
  static int32_t lone_extent(const lam_array* array) noexcept {
    const int32_t ndim = lam_array_ndim(array);
    if (ndim > 1 || lam_array_strides(array) == nullptr || lam_array_device(array) != nullptr ||
        lam_type_tag(lam_array_dtype(array)) >= LAM_TAG_TUPLE) {
      return -1;
    }
    return ndim == 0 ? 1
                     : static_cast<int32_t>(std::clamp<int64_t>(*lam_array_shape(array), 1, kLong));
  }

  int64_t extents_[kDims] = {1, 1, 1,
                             1};  // after broadcasting, from the right; the last has the rest
  bool unknown_ = false;
};

/// Takes the GIL back. If the interpreter has ended meanwhile, the thread sleeps for good.
void restore_gil(PyThreadState* state) noexcept;

/// One call without the GIL. Signal handlers run during it, and one that raises stops it.
class LongCall {
 public:
  LongCall() noexcept;
  LongCall(const LongCall&) = delete;
  LongCall& operator=(const LongCall&) = delete;
  /// Takes the GIL back, and passes the call's result on.
  lam_error* end(lam_error* error) noexcept;

 private:
  static lam_bool goes_on(void* context) noexcept;

  lam_interrupt outer_;
  PyThreadState* state_;
  PyObject* raised_ = nullptr;
};

/// The exception for a LAM_ERROR_CANCELLED that a handler caused, or else null.
nb::object take_interruption() noexcept;
/// How many of this thread's calls a handler has stopped.
int64_t interruption_count() noexcept;

/// If a device lacks memory, releases the error, collects Python's garbage and says so.
bool collect_for(lam_error* error) noexcept;

/// Set once a kernel calls back into Python. Another thread may then hold the kernels' lock while
/// it waits for the GIL, so no call may keep the GIL, however short it is.
inline bool kernels_take_gil = false;

/// Calls a C function of Lamina, without the GIL if `is_long`. If a device is full, garbage may be
/// what fills it, so the function is called once more after a collection.
template <class Function, class... Arguments>
lam_error* call_released(bool is_long, Function function, Arguments... arguments) noexcept {
  is_long = is_long || kernels_take_gil;
  for (bool may_retry = true;; may_retry = false) {
    // The object of a call is evaluated before its arguments.
    lam_error* const error =
        is_long ? LongCall().end(function(arguments...)) : function(arguments...);
    if (error == nullptr || !may_retry || !collect_for(error)) return error;
  }
}

/// The same for one that makes an array.
template <class Function, class... Arguments>
Array array_released(bool is_long, Function function, Arguments... arguments) {
  lam_array* result = nullptr;
  check(call_released(is_long, function, arguments..., &result));
  return Array::adopt(result);
}

// ---- The parts ----

void bind_type(nb::module_& module);
void bind_array(nb::module_& module);
void bind_parts(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_functions(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_fusion(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_files(nb::module_& module);

}  // namespace lamina::python

namespace nanobind::detail {

template <>
struct type_caster<lamina::Type> {
  NB_TYPE_CASTER(lamina::Type, const_name("Type"))

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    if (!lamina::python::is_type(source)) return false;
    value = lamina::Type::borrow(lamina::python::type_in(source));
    return true;
  }
  static handle from_cpp(const lamina::Type& type, rv_policy, cleanup_list*) noexcept {
    return lamina::python::wrap(type);
  }
};

template <>
struct type_caster<lamina::Array> {
  using Value = lamina::Array;
  template <class T>
  using Cast = Value;
  static constexpr auto Name = const_name("Array");

  template <class T>
  static constexpr bool can_cast() {
    return true;
  }
  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    object = source;
    return lamina::python::is_array(source);
  }
  /// Here, unlike in from_python, a pending array may fail to evaluate.
  explicit operator Value() const { return Value::borrow(lamina::python::array_in(object)); }
  static handle from_cpp(const lamina::Array& array, rv_policy, cleanup_list*) noexcept {
    return lamina::python::wrap(array);
  }

  handle object;
};

}  // namespace nanobind::detail
