// The class Array: its slots and properties. lamina/_array.py adds the methods.
#include <Python.h>
#include <structmember.h>

#include <cstddef>
#include <vector>

#include "call.hpp"
#include "convert.hpp"
#include "device.hpp"
#include "fusion.hpp"
#include "index.hpp"
#include "lamina/support/small_vector.hpp"

namespace lamina::python {

PyTypeObject* array_class = nullptr;

namespace {

Array copy_as(const Array& source, const Type& dtype) {
  auto options = default_options<lam_copy_options>();
  options.dtype = dtype.get();
  return array_released(Work{source.get()}.is_long(), lam_array_copy, source.get(), &options);
}

/// Without a device, the copy of an array lies where that does.
Array make_array(nb::handle value, const Type& type, const Type& dtype, nb::handle device) {
  const Device given = destination(device);
  const Array source = type ? Array() : adopt(value);
  if (!source || (dtype && (!dtype.concrete() || dtype.ndim() != 0))) {
    return moved(build(value, type, dtype, Tuples::kTuples), given);
  }
  const Device target = device.is_none() ? source.device() : given;
  // A move is a copy, unless it gives the read-only offsets that a device already has.
  const bool only_moves = !dtype && target != source.device() && !source.is(LAM_ARRAY_READONLY);
  return moved(only_moves ? source : copy_as(source, dtype), target);
}

PyObject* array_new(PyTypeObject* cls, PyObject* arguments, PyObject* keywords) noexcept {
  static const char* names[] = {"value",   "type",     "dtype",  "levels",
                                "typedef", "dtypedef", "device", nullptr};
  PyObject* value = nullptr;
  PyObject* type = Py_None;
  PyObject* dtype = Py_None;
  PyObject* levels = Py_None;
  PyObject* named = Py_None;
  PyObject* named_dtype = Py_None;
  PyObject* device = Py_None;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "O|$OOOOOO:Array", const_cast<char**>(names),
                                  &value, &type, &dtype, &levels, &named, &named_dtype,
                                  &device) == 0) {
    return nullptr;
  }
  return guarded([&] {
    nb::object types[] = {nb::borrow(type), nb::borrow(dtype)};
    if (levels != Py_None || named != Py_None || named_dtype != Py_None ||
        (type != Py_None && dtype != Py_None)) {
      const nb::object chosen = helper("lamina._convert", "choose_types")(
          types[0], types[1], nb::handle(levels), nb::handle(named), nb::handle(named_dtype));
      types[0] = chosen[0];
      types[1] = chosen[1];
    }
    return wrap(make_array(value, to_optional_type(types[0]), to_optional_type(types[1]), device),
                cls);
  });
}

void array_dealloc(PyObject* self) noexcept {
  PyTypeObject* cls = Py_TYPE(self);
  auto& fields = *reinterpret_cast<ArrayObject*>(self);
  if (fields.expr != nullptr) drop_expression(fields);
  if (fields.weak_references != nullptr) PyObject_ClearWeakRefs(self);
  lam_array_release(fields.array);
  cls->tp_free(self);
  Py_DECREF(cls);
}

// ---- Properties ----

template <nb::object (*Read)(const Array&)>
PyGetSetDef property(const char* name, const char* doc) {
  const getter get = [](PyObject* self, void*) noexcept {
    return guarded([&] { return Read(Array::borrow(array_in(self))).release().ptr(); });
  };
  return {name, get, nullptr, doc, nullptr};
}

/// For what a pending array knows too.
template <nb::object (*Read)(nb::handle)>
PyGetSetDef early_property(const char* name, const char* doc) {
  const getter get = [](PyObject* self, void*) noexcept {
    return guarded([&] { return Read(self).release().ptr(); });
  };
  return {name, get, nullptr, doc, nullptr};
}

nb::object get_type(const Array& array) { return own(wrap(array.type())); }
nb::object get_dtype(nb::handle self) { return own(wrap(Type::borrow(dtype_in(self)))); }
nb::object get_value(const Array& array) { return read_value(array); }
nb::object get_ndim(nb::handle self) { return nb::int_(shape_in(self).size()); }
nb::object get_shape(nb::handle self) { return number_tuple(shape_in(self), LAM_RAGGED); }
nb::object get_readonly(const Array& array) { return nb::bool_(array.is(LAM_ARRAY_READONLY)); }
nb::object get_strides(const Array& array) {
  return array.is(LAM_ARRAY_STRIDED) ? number_tuple(array.strides()) : nb::none();
}

nb::object get_transposed(nb::handle self) {
  if (!is_fusing()) {
    return own(
        wrap(Array::from(lam_array_transpose, array_in(self), nullptr, 0), Py_TYPE(self.ptr())));
  }
  static const Callee* const permute = new Callee(find_function("permute_dims"));
  PyObject* const argument = self.ptr();
  return own(permute->call({&argument, 1}, nullptr, Py_TYPE(argument)));
}

/// Leaves a call of a method to the function of its name in lamina/_array.py.
PyObject* call_in_python(const char* name, PyObject* self, PyObject* const* arguments,
                         Py_ssize_t count, PyObject* names) {
  const nb::object method = own(PyMethod_New(helper("lamina._array", name).ptr(), self));
  return PyObject_Vectorcall(method.ptr(), arguments, count, names);
}

/// Python's own frame would take longer than a small copy.
PyObject* copy(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
               PyObject* names) noexcept {
  return guarded([&] {
    if (count == 0 && names == nullptr) {
      const lam_array* const array = array_in(self);
      return wrap(array_released(Work{array}.is_long(), lam_array_copy, array, nullptr),
                  Py_TYPE(self));
    }
    return call_in_python("copy", self, arguments, count, names);
  });
}

/// Null unless the extents are plain integers that suit the array.
Array reshaped(const lam_array* array, std::span<PyObject* const> extents) {
  if (extents.size() == 1 && PyTuple_CheckExact(extents[0])) {
    extents = std::span(PySequence_Fast_ITEMS(extents[0]), PyTuple_GET_SIZE(extents[0]));
  }
  SmallVector<int64_t, 4> shape;
  for (PyObject* extent : extents) {
    const lam_value value = PyLong_CheckExact(extent) ? integer_value(extent) : lam_value{};
    if (value.kind != LAM_VALUE_INT || shape.size() == LAM_MAX_DIMS) return {};
    shape.push_back(value.integer);
  }
  lam_array* result = nullptr;
  const bool may_copy = (lam_array_flags(array) & LAM_ARRAY_C_CONTIGUOUS) == 0;
  lam_error* const error = call_released(may_copy && Work{array}.is_long(), lam_array_reshape,
                                         array, static_cast<int32_t>(shape.size()), shape.data(),
                                         LAM_RESHAPE_MAY_COPY, &result);
  if (error != nullptr && lam_error_kind(error) == LAM_ERROR_CANCELLED) check(error);
  lam_error_release(error);
  return Array::adopt(result);
}

PyObject* reshape(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                  PyObject* names) noexcept {
  return guarded([&] {
    Array result = names == nullptr && !is_fusing()
                       ? reshaped(array_in(self), std::span(arguments, count))
                       : Array();
    return result ? wrap(std::move(result), Py_TYPE(self))
                  : call_in_python("reshape", self, arguments, count, names);
  });
}

// ---- Conversions of a single value ----

/// The value of an array without dimensions.
nb::object scalar_of(PyObject* self, const char* target) {
  const Array array = Array::borrow(array_in(self));
  if (array.ndim() != 0) {
    raise(PyExc_TypeError, "only an array without dimensions converts to %s, not %s", target,
          array.pattern().str().c_str());
  }
  nb::object value = read_value(array);
  if (value.is_none()) {
    raise(PyExc_TypeError, "a missing value does not convert to %s; use fill_missing first",
          target);
  }
  return value;
}

PyObject* to_float(PyObject* self) noexcept {
  return guarded([&] { return PyNumber_Float(scalar_of(self, "float").ptr()); });
}

PyObject* to_int(PyObject* self) noexcept {
  return guarded([&] { return PyNumber_Long(scalar_of(self, "int").ptr()); });
}

PyObject* to_index(PyObject* self) noexcept {
  return guarded([&] {
    const nb::object value = scalar_of(self, "an index");
    if (PyBool_Check(value.ptr())) raise(PyExc_TypeError, "an array of bool is not an index");
    return PyNumber_Index(value.ptr());
  });
}

int to_bool(PyObject* self) noexcept {
  return guarded([&] {
    Array array = Array::borrow(array_in(self));
    for (const int64_t extent : array.shape()) {
      if (extent != 1) {
        raise(PyExc_ValueError, "the truth of %s is ambiguous; use any(), all() or equals()",
              array.pattern().str().c_str());
      }
    }
    while (array.ndim() > 0) array = array[0];
    const nb::object value = read_value(array);
    if (value.is_none()) {
      raise(PyExc_TypeError, "a missing value is neither true nor false; use fill_missing first");
    }
    return PyObject_IsTrue(value.ptr());
  });
}

}  // namespace

PyObject* wrap(Array array, PyTypeObject* cls) noexcept {
  auto* object = cls == array_class ? PyObject_New(ArrayObject, cls)
                                    : reinterpret_cast<ArrayObject*>(cls->tp_alloc(cls, 0));
  if (object == nullptr) return nullptr;
  object->array = array.release();
  object->weak_references = nullptr;
  object->expr = nullptr;
  object->position = -1;
  object->work_extent = 0;
  object->is_long = object->is_shared = object->is_abandoned = false;
  return &object->head;
}

PyTypeObject* as_array_class(nb::handle object) {
  auto* cls = reinterpret_cast<PyTypeObject*>(object.ptr());
  if (!object.is_type() || PyType_IsSubtype(cls, array_class) == 0) {
    raise(PyExc_TypeError, "cls must be Array or a subclass of it, not %R", object.ptr());
  }
  return cls;
}

void bind_array(nb::module_& module) {
  static constexpr char kDoc[] =
      "Array(value, *, type=None, dtype=None, levels=None, typedef=None, dtypedef=None, "
      "device=None)\n--\n\n"
      "Typed data: a view of memory that other arrays may share. The constructor copies.\n\n"
      "Lists are dimensions, dicts records, tuples tuples, and None is missing. The type is\n"
      "inferred unless one keyword gives the whole (`type`, `typedef`) or the elements (`dtype`,\n"
      "`dtypedef`, or the `levels` of a categorical). `device` says where it is to lie.";
  static PyGetSetDef properties[] = {
      property<get_type>("type", "The whole type."),
      early_property<get_dtype>("dtype", "The type under the dimensions."),
      property<get_value>("value", "The data as lists, dicts, tuples and scalars."),
      early_property<get_ndim>("ndim", "The number of dimensions."),
      early_property<get_shape>("shape", "The extents, with None for a ragged one."),
      property<get_strides>("strides", "The strides in bytes, or None if the data have none."),
      early_property<get_transposed>("T", "A view with the dimensions reversed."),
      property<get_readonly>("readonly", "Whether writing is refused."),
      {}};
  static PyMethodDef methods[] = {
      {"copy", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(copy)),
       METH_FASTCALL | METH_KEYWORDS,
       "copy($self, /, order='C', *, storage=None)\n--\n\n"
       "A compact copy in order \"C\" or \"F\". `storage` stores records as \"structs\" or "
       "\"columns\"."},
      {"reshape", reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(reshape)),
       METH_FASTCALL | METH_KEYWORDS,
       "reshape($self, /, *shape, order=None, copy=None)\n--\n\n"
       "The data in a new shape, given as one tuple or several integers. See `lamina.reshape`."},
      {}};
  static PyMemberDef members[] = {
      {"__weaklistoffset__", T_PYSSIZET, offsetof(ArrayObject, weak_references), READONLY, nullptr},
      {}};
  std::vector<PyType_Slot> slots{{Py_tp_doc, const_cast<char*>(kDoc)},
                                 {Py_tp_getset, properties},
                                 {Py_tp_methods, methods},
                                 {Py_tp_members, members},
                                 slot(Py_tp_new, array_new),
                                 slot(Py_tp_dealloc, array_dealloc),
                                 slot(Py_tp_iter, iterate),
                                 slot(Py_mp_subscript, get_item),
                                 slot(Py_mp_ass_subscript, set_item),
                                 slot(Py_sq_length, length),
                                 slot(Py_sq_item, item_at),
                                 slot(Py_bf_getbuffer, get_buffer),
                                 slot(Py_bf_releasebuffer, release_buffer),
                                 slot(Py_nb_float, to_float),
                                 slot(Py_nb_int, to_int),
                                 slot(Py_nb_index, to_index),
                                 slot(Py_nb_bool, to_bool)};
  add_operators(slots);
  slots.push_back({0, nullptr});
  PyType_Spec spec{"lamina.Array", sizeof(ArrayObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots.data()};
  array_class = add_class(module, spec);

  add_nullable(module, "as_class", [](nb::handle cls, const Array& array) {
    return own(wrap(array, as_array_class(cls)));
  });
  module.def("scalar", [](const Array& array, const char* target) {
    return scalar_of(own(wrap(array)).ptr(), target);
  });
  add_nullable(module, "adopt", [](nb::handle value, bool must_share) {
    const Array array = adopt(value, must_share);
    return array ? own(wrap(array)) : nb::none();
  });
  add_nullable(module, "build_from_sequences", [](nb::handle value, nb::handle given) {
    const Type dtype = to_optional_type(given);
    const bool of_scalars = !dtype || dtype.hidden_dtype().tag() < LAM_TAG_TUPLE;
    return build(value, {}, dtype, of_scalars ? Tuples::kLists : Tuples::kTuples);
  });
}

}  // namespace lamina::python
