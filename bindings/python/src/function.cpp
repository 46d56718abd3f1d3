// The class Function: an entry of the registry.
#include <Python.h>
#include <structmember.h>

#include <cstddef>

#include "call.hpp"
#include "convert.hpp"

namespace lamina::python {
namespace {

struct FunctionObject {
  PyObject head;
  vectorcallfunc vectorcall;
  Callee* callee;
};

PyTypeObject* function_class = nullptr;

const Callee& callee_in(PyObject* self) { return *reinterpret_cast<FunctionObject*>(self)->callee; }

PyObject* call(PyObject* self, PyObject* const* arguments, size_t count, PyObject* names) noexcept {
  const size_t total = PyVectorcall_NARGS(count) + (names != nullptr ? PyTuple_GET_SIZE(names) : 0);
  return guarded([&] { return callee_in(self).call({arguments, total}, names, array_class); });
}

nb::object make_function(const lam_function* function) {
  nb::object object = own(function_class->tp_alloc(function_class, 0));
  auto& fields = *reinterpret_cast<FunctionObject*>(object.ptr());
  fields.vectorcall = call;
  fields.callee = new Callee(function);
  return object;
}

void function_dealloc(PyObject* self) noexcept {
  PyTypeObject* cls = Py_TYPE(self);
  delete reinterpret_cast<FunctionObject*>(self)->callee;
  cls->tp_free(self);
  Py_DECREF(cls);
}

/// A function as an attribute of Array. Python calls it without making a bound method first.
struct MethodObject {
  PyObject head;
  vectorcallfunc vectorcall;
  PyObject* function;
};

PyObject* function_of(PyObject* method) {
  return reinterpret_cast<MethodObject*>(method)->function;
}

PyObject* call_method(PyObject* self, PyObject* const* arguments, size_t count,
                      PyObject* names) noexcept {
  return call(function_of(self), arguments, count, names);
}

PyObject* bind_method(PyObject* self, PyObject* array, PyObject* /*cls*/) noexcept {
  PyObject* const function = function_of(self);
  return array == nullptr ? Py_NewRef(function) : PyMethod_New(function, array);
}

void method_dealloc(PyObject* self) noexcept {
  PyTypeObject* cls = Py_TYPE(self);
  Py_DECREF(function_of(self));
  cls->tp_free(self);
  Py_DECREF(cls);
}

void bind_methods(nb::module_& module) {
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(MethodObject, vectorcall), READONLY, nullptr},
      {}};
  PyType_Slot slots[] = {{Py_tp_members, members},
                         slot(Py_tp_call, PyVectorcall_Call),
                         slot(Py_tp_descr_get, bind_method),
                         slot(Py_tp_dealloc, method_dealloc),
                         {0, nullptr}};
  PyType_Spec spec{"lamina._core._Method", sizeof(MethodObject), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR |
                       Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  module.def("as_method", [cls = add_class(module, spec)](nb::handle function) {
    if (function_in(function) == nullptr) {
      raise(PyExc_TypeError, "expected a Function, not %s", class_name(function));
    }
    nb::object object = own(cls->tp_alloc(cls, 0));
    auto& fields = *reinterpret_cast<MethodObject*>(object.ptr());
    fields.vectorcall = call_method;
    fields.function = Py_NewRef(function.ptr());
    return object;
  });
}

nb::object from_value(const lam_value& value) {
  switch (value.kind) {
    case LAM_VALUE_ARRAY:
      return own(wrap(Array::borrow(static_cast<const lam_array*>(value.data))));
    case LAM_VALUE_BOOL: return nb::bool_(value.integer != 0);
    case LAM_VALUE_INT: return nb::int_(value.integer);
    case LAM_VALUE_UINT: return nb::int_(static_cast<uint64_t>(value.integer));
    case LAM_VALUE_BIG_INT: return own(PyLong_FromDouble(value.real));
    case LAM_VALUE_FLOAT: return nb::float_(value.real);
    case LAM_VALUE_COMPLEX: return own(PyComplex_FromDoubles(value.real, value.imaginary));
    case LAM_VALUE_TEXT: return make_text({static_cast<const char*>(value.data), value.size});
    case LAM_VALUE_TYPE: return own(wrap(Type::borrow(static_cast<const lam_type*>(value.data))));
    case LAM_VALUE_INTS: return number_tuple({static_cast<const int64_t*>(value.data), value.size});
    case LAM_VALUE_FUNCTION: return make_function(static_cast<const lam_function*>(value.data));
    default: return nb::none();
  }
}

template <nb::object (*Read)(const lam_function*)>
PyGetSetDef property(const char* name, const char* doc) {
  const getter get = [](PyObject* self, void*) noexcept {
    return guarded([&] { return Read(callee_in(self).function()).release().ptr(); });
  };
  return {name, get, nullptr, doc, nullptr};
}

template <const char* (*Read)(const lam_function*)>
nb::object get_text(const lam_function* function) {
  return make_text(Read(function));
}

template <uint32_t kFlag>
nb::object get_flag(const lam_function* function) {
  return nb::bool_((lam_function_flags(function) & kFlag) != 0);
}

nb::object get_doc(const lam_function* function) {
  return own(PyUnicode_FromFormat("%s\n\n%s", lam_function_usage(function),
                                  lam_function_description(function)));
}

nb::object get_kernels(const lam_function* function) {
  nb::list kernels;
  for (int64_t i = 0; i < lam_function_kernel_count(function); ++i) {
    kernels.append(lam_function_kernel(function, i));
  }
  return kernels;
}

nb::object get_devices(const lam_function* function) {
  nb::list devices;
  for (int64_t i = 0; const char* name = lam_function_device(function, i); ++i) {
    devices.append(name);
  }
  return devices;
}

nb::object get_identity(const lam_function* function) {
  const lam_value* identity = lam_function_identity(function);
  return identity != nullptr ? from_value(*identity) : nb::none();
}

nb::object get_output_count(const lam_function* function) {
  return nb::int_(lam_function_output_count(function));
}

/// For each: its name, flags, accepted kinds, and a tuple that holds its default if it has one.
nb::object get_parameters(const lam_function* function) {
  nb::list parameters;
  for (int64_t i = 0; i < lam_function_parameter_count(function); ++i) {
    const lam_parameter& parameter = *lam_function_parameter(function, i);
    const lam_value* usual = parameter.default_value;
    parameters.append(
        nb::make_tuple(parameter.name, parameter.flags, parameter.accepts,
                       usual != nullptr ? nb::make_tuple(from_value(*usual)) : nb::tuple()));
  }
  return parameters;
}

}  // namespace

const lam_function* function_in(nb::handle object) {
  return Py_IS_TYPE(object.ptr(), function_class) ? callee_in(object.ptr()).function() : nullptr;
}

void bind_functions(nb::module_& module) {
  static PyGetSetDef properties[] = {
      property<get_text<lam_function_name>>("__name__", nullptr),
      property<get_doc>("__doc__", nullptr),
      property<get_text<lam_function_description>>("description", "What it does, in a sentence."),
      property<get_text<lam_function_family>>("family", "Its heading in the reference."),
      property<get_kernels>("kernels", "The signatures of its kernels."),
      property<get_devices>("devices", "Where it runs: \"cpu\", and back ends such as \"cuda\"."),
      property<get_identity>("identity", "The value e for which f(e, x) is x, or None."),
      property<get_flag<LAM_FUNCTION_ELEMENTWISE>>("_is_elementwise", nullptr),
      property<get_flag<LAM_FUNCTION_REDUCTION>>("_is_reduction", nullptr),
      property<get_output_count>("_output_count", nullptr),
      property<get_parameters>("_parameters", nullptr),
      {}};
  static PyMemberDef members[] = {
      {"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, vectorcall), READONLY, nullptr},
      {}};
  PyType_Slot slots[] = {{Py_tp_getset, properties},
                         {Py_tp_members, members},
                         slot(Py_tp_call, PyVectorcall_Call),
                         slot(Py_tp_dealloc, function_dealloc),
                         {0, nullptr}};
  PyType_Spec spec{
      "lamina.Function", sizeof(FunctionObject), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  function_class = add_class(module, spec);

  module.def("functions_from", [](int64_t position) {
    nb::list functions;
    while (const lam_function* next = lam_table_function(nullptr, position++)) {
      functions.append(make_function(next));
    }
    return functions;
  });
  bind_methods(module);
}

}  // namespace lamina::python
