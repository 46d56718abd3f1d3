// The class Type.
#include <string>
#include <vector>

#include "convert.hpp"

using namespace nb::literals;

namespace lamina::python {

PyTypeObject* type_class = nullptr;

namespace {

Type self_type(PyObject* self) { return Type::borrow(type_in(self)); }

Type with_offsets(Type type, nb::handle levels) {
  const nb::object all = own(PySequence_Tuple(levels.ptr()));
  for (size_t level = nb::len(all); level-- > 0;) {
    std::vector<int64_t> offsets;
    for (const nb::handle offset : all[level]) offsets.push_back(integer_of(offset));
    // An empty list would make the dimension abstract.
    if (offsets.empty()) raise(PyExc_ValueError, "a list of offsets cannot be empty");
    type = Type::var(offsets, type);
  }
  return type;
}

PyObject* type_new(PyTypeObject* cls, PyObject* arguments, PyObject* keywords) noexcept {
  static const char* names[] = {"type", "offsets", nullptr};
  PyObject* type = nullptr;
  PyObject* offsets = Py_None;
  if (PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O:Type", const_cast<char**>(names), &type,
                                  &offsets) == 0) {
    return nullptr;
  }
  return guarded([&] {
    return wrap(offsets == Py_None ? to_type(type) : with_offsets(to_type(type), offsets), cls);
  });
}

void type_dealloc(PyObject* self) noexcept {
  PyTypeObject* cls = Py_TYPE(self);
  lam_type_release(type_in(self));
  cls->tp_free(self);
  Py_DECREF(cls);
}

PyObject* type_str(PyObject* self) noexcept {
  return guarded([&] { return make_text(self_type(self).str()).release().ptr(); });
}

PyObject* type_repr(PyObject* self) noexcept {
  return guarded([&] {
    const std::string text = self_type(self).str();
    const bool plain = text.find_first_of("\"\\") == std::string::npos;
    return PyUnicode_FromFormat(plain ? "Type(\"%U\")" : "Type(%R)", make_text(text).ptr());
  });
}

Py_hash_t type_hash(PyObject* self) noexcept {
  return static_cast<Py_hash_t>(lam_type_hash(type_in(self)) >> 1);
}

PyObject* type_compare(PyObject* self, PyObject* other, int relation) noexcept {
  if (!is_type(other) || (relation != Py_EQ && relation != Py_NE)) Py_RETURN_NOTIMPLEMENTED;
  const bool equal = lam_type_equal(type_in(self), type_in(other)) != 0;
  return PyBool_FromLong(equal == (relation == Py_EQ));
}

void require_concrete(const Type& type, const char* property) {
  if (!type.concrete()) {
    raise(PyExc_TypeError, "the abstract type %s has no %s", type.str().c_str(), property);
  }
}

template <class Getter>
void add_property(const char* name, Getter getter, const char* doc) {
  const nb::object property = nb::handle(&PyProperty_Type)(nb::cpp_function(std::move(getter)),
                                                           nb::none(), nb::none(), doc);
  nb::setattr(type_class, name, property);
}

void add_layout() {
  const auto add_number = [](const char* name, auto accessor, const char* doc) {
    add_property(
        name,
        [name, accessor](const Type& type) {
          require_concrete(type, name);
          return accessor(type.get());
        },
        doc);
  };
  add_number("ndim", lam_type_ndim, "The number of leading dimensions.");
  add_number("datasize", lam_type_datasize, "The size of the data in bytes.");
  add_number("itemsize", lam_type_itemsize, "The size of the dtype in bytes.");
  add_number("align", lam_type_align, "The alignment in bytes.");
  add_property(
      "shape", [](const Type& type) { return number_tuple(type.shape()); },
      "The extents of the dimensions, which must be fixed.");
  add_property(
      "strides", [](const Type& type) { return number_tuple(type.strides()); },
      "The strides of the dimensions in bytes.");
  add_property(
      "hidden_dtype", [](const Type& type) { return type.hidden_dtype(); },
      "The type under the dimensions, looking through typedefs.");
  add_property(
      "names",
      [](const Type& type) -> nb::object {
        if (type.tag() != LAM_TAG_RECORD && type.tag() != LAM_TAG_UNION) return nb::none();
        nb::list names;
        for (int64_t i = 0; i < type.child_count(); ++i)
          names.append(make_text(type.child_name(i)));
        return nb::tuple(names);
      },
      "The fields of a record or the tags of a union; None for other types.");
}

void add_predicates() {
  const auto add = [](const char* name, uint32_t flag, const char* doc) {
    add_method(type_class, name, [flag](const Type& type) { return type.is(flag); }, doc);
  };
  add_method(
      type_class, "isabstract", [](const Type& type) { return !type.concrete(); },
      "Whether the type is a pattern, without a layout.");
  add("isconcrete", LAM_TYPE_CONCRETE, "Whether the type has a layout, and so can hold data.");
  add("isoptional", LAM_TYPE_OPTIONAL, "Whether the outermost node is marked with `?`.");
  add("isscalar", LAM_TYPE_SCALAR, "Whether this is bool, a number, text or bytes.");
  add("issigned", LAM_TYPE_SIGNED, "Whether this is a signed integer.");
  add("isunsigned", LAM_TYPE_UNSIGNED, "Whether this is an unsigned integer.");
  add("isfloat", LAM_TYPE_FLOAT, "Whether this is a float.");
  add("iscomplex", LAM_TYPE_COMPLEX, "Whether this is a complex number.");
  add("is_c_contiguous", LAM_TYPE_C_CONTIGUOUS, "Whether the data are in C order without gaps.");
  add("is_f_contiguous", LAM_TYPE_F_CONTIGUOUS, "Whether they are in Fortran order without gaps.");
  add("is_var_contiguous", LAM_TYPE_VAR_CONTIGUOUS, "Whether ragged data have no gaps.");
}

std::vector<Type> to_types(nb::handle objects) {
  std::vector<Type> types;
  for (const nb::handle object : objects) types.push_back(to_type(object));
  return types;
}

nb::object apply(const Type& signature, const nb::args& arguments, nb::handle out) {
  const bool several = PyTuple_Check(out.ptr()) || PyList_Check(out.ptr());
  std::vector<Type> outputs;
  if (!out.is_none()) outputs = several ? to_types(out) : std::vector{to_type(out)};
  const Application result = signature.apply(to_types(arguments), {.outputs = outputs});
  const int64_t count = result.input_count() + result.output_count();
  nb::list types;
  for (int64_t i = 0; i < count; ++i) {
    types.append(Type::borrow(lam_application_type(result.get(), i)));
  }
  return helper("lamina._types", "ApplySpec")(make_text(result.loops_text()), result.outer_dims(),
                                              result.input_count(), result.output_count(), count,
                                              types);
}

void add_relations() {
  add_method(
      type_class, "match",
      [](const Type& type, nb::handle candidate) { return type.match(to_type(candidate)); },
      "candidate"_a, "Whether this pattern stands for the concrete type `candidate`.");
  add_method(
      type_class, "unify",
      [](const Type& type, nb::handle other) { return type.unify(to_type(other)); }, "other"_a,
      "A type that holds the values of both.");
  add_method(
      type_class, "at",
      [](const Type& type, int64_t n, nb::handle dtype) {
        return type.at(n, to_optional_type(dtype));
      },
      "n"_a, "dtype"_a = nb::none(),
      "The contiguous type left without the first n dimensions, with `dtype` if that is given.");
  add_method(type_class, "apply", &apply, "args"_a, "out"_a = nb::none(),
             "Apply this signature to the types of arguments, giving an ApplySpec.");
}

void add_notations() {
  const auto add_text = [](const char* name, int32_t style, const char* doc) {
    add_method(
        type_class, name, [style](const Type& type) { return make_text(type.str(style)); }, doc);
  };
  add_text("pformat", LAM_STYLE_INDENTED, "The text with a field to a line.");
  add_text("ast_repr", LAM_STYLE_TREE, "Every node with its layout.");
  add_text("lossless", LAM_STYLE_LOSSLESS, "Text that parses back to an equal type.");
  add_method(
      type_class, "to_format", [](const Type& type) { return make_text(type.to_format()); },
      "The buffer format of PEP 3118.");
  add_method(
      type_class, "to_nbformat",
      [](const Type& type) {
        const auto [dimensions, core] = type.to_nbformat();
        return nb::make_tuple(make_text(dimensions), make_text(core));
      },
      "This signature as a NumPy gufunc signature and a Numba core type.");
  add_method(
      type_class, "serialize", [](const Type& type) { return make_bytes(type.serialize()); },
      "A lossless binary form.");
}

/// The sort of the outermost node, for the package's own conversions.
const char* form_of(const Type& type) {
  switch (type.tag()) {
    case LAM_TAG_TUPLE: return "tuple";
    case LAM_TAG_RECORD: return "record";
    case LAM_TAG_REF:
    case LAM_TAG_CONSTRUCTOR:
    case LAM_TAG_TYPEDEF: return "wrapper";
    default: return type.tag() <= LAM_TAG_COMPLEX128 ? "number" : "other";
  }
}

Type categorical(nb::handle values) {
  const nb::object held = own(PySequence_Tuple(values.ptr()));
  std::vector<lam_level> levels;
  for (const nb::handle value : held) {
    lam_level& level = levels.emplace_back();
    if (PyUnicode_Check(value.ptr())) {
      const std::string_view text = text_of(value);
      level = {LAM_LEVEL_TEXT, 0, 0, text.data(), text.size()};
    } else if (PyFloat_Check(value.ptr())) {
      level = {LAM_LEVEL_FLOAT, 0, PyFloat_AS_DOUBLE(value.ptr()), nullptr, 0};
    } else if (PyIndex_Check(value.ptr()) && !PyBool_Check(value.ptr())) {
      level = {LAM_LEVEL_INTEGER, integer_of(value), 0, nullptr, 0};
    } else if (!value.is_none()) {
      raise(PyExc_TypeError, "a level is a str, int, float or None, not %s", class_name(value));
    }
  }
  return Type::categorical(levels);
}

/// A record of exactly this layout. Each field is a tuple of its name, type and offset.
Type record_at_offsets(const nb::list& fields, int64_t size, bool packed) {
  std::vector<lam_member> members;
  std::vector<int64_t> offsets;
  for (const nb::handle field : fields) {
    const std::string_view name = text_of(field[0]);
    members.push_back({nb::cast<Type>(field[1]).get(), name.data(), name.size(), 0, 0});
    offsets.push_back(integer_of(field[2]));
  }
  auto options = default_options<lam_struct_options>();
  options.pack = packed ? 1 : 0;
  options.offsets = offsets.data();
  options.size = size;
  return Type::record(members, &options);
}

void add_module_functions(nb::module_& module) {
  module.def(
      "typedef",
      [](nb::handle name, nb::handle type) { return Type::define(text_of(name), to_type(type)); },
      "name"_a, "type"_a, "Register a nominal type for good, and return it.");
  module.def(
      "instantiate",
      [](nb::handle name, nb::handle type) {
        return Type::instantiate(text_of(name), to_optional_type(type));
      },
      "name"_a, "type"_a = nb::none(), "The typedef `name` as an instance of a concrete type.");
  add_nullable(module, "type_from_format",
               [](nb::handle text) { return Type::from_format(text_of(text)); });
  add_nullable(module, "deserialize_type", [](nb::handle data) {
    const Block block = block_of(data);
    return Type::deserialize({block.data<char>(), static_cast<size_t>(block.size())});
  });
  module.def("form", form_of);
  module.def("required", [](const Type& type) { return type.with_optional(false); });
  module.def("has_plain_bytes", [](const Type& type) {
    return !type.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR);
  });
  module.def("categorical", categorical);
  module.def("record_at_offsets", record_at_offsets);
  module.def("fixed", [](int64_t extent, const Type& item) { return Type::fixed(extent, item); });
}

}  // namespace

PyObject* wrap(Type type, PyTypeObject* cls) noexcept {
  PyObject* object = cls->tp_alloc(cls, 0);
  if (object != nullptr) reinterpret_cast<TypeObject*>(object)->type = type.release();
  return object;
}

Type to_type(nb::handle object) {
  if (PyUnicode_Check(object.ptr())) return Type(text_of(object));
  if (is_type(object)) return Type::borrow(type_in(object));
  return nb::cast<Type>(helper("lamina._convert", "to_type")(object));
}

Type to_optional_type(nb::handle object) { return object.is_none() ? Type() : to_type(object); }

void bind_type(nb::module_& module) {
  static constexpr char kDoc[] =
      "Type(type, offsets=None)\n--\n\n"
      "An immutable type, such as Type(\"10 * {x: float64, y: ?int32}\").\n\n"
      "With `offsets`, a list of lists, it is `type` under one var dimension for each.";
  PyType_Slot slots[] = {{Py_tp_doc, const_cast<char*>(kDoc)},  slot(Py_tp_new, type_new),
                         slot(Py_tp_dealloc, type_dealloc),     slot(Py_tp_str, type_str),
                         slot(Py_tp_repr, type_repr),           slot(Py_tp_hash, type_hash),
                         slot(Py_tp_richcompare, type_compare), {0, nullptr}};
  PyType_Spec spec{"lamina.Type", sizeof(TypeObject), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                   slots};
  type_class = add_class(module, spec);
  add_layout();
  add_predicates();
  add_relations();
  add_notations();
  add_module_functions(module);
}

}  // namespace lamina::python
