#include "call.hpp"

#include <algorithm>
#include <forward_list>
#include <memory>

#include "convert.hpp"
#include "lamina/support/small_vector.hpp"

namespace lamina::python {
namespace {

/// For an argument that has no parameter, so that the library gets to refuse it.
constexpr lam_parameter kUnknownParameter{sizeof(lam_parameter), "", 0, ~0U, nullptr};

bool accepts(const lam_parameter& parameter, int64_t kind) {
  return (parameter.accepts >> kind & 1) != 0;
}

lam_value pointer_value(int64_t kind, const void* data, size_t size = 0) {
  return {kind, data, size, 0, 0, 0};
}

/// None, a number, a str, a type or a function, as itself.
bool read_host_value(PyObject* object, lam_value& value) {
  value = {};
  if (PyFloat_CheckExact(object) || (PyFloat_Check(object) && !is_numpy_scalar(object))) {
    value.kind = LAM_VALUE_FLOAT;
    value.real = PyFloat_AS_DOUBLE(object);
  } else if (PyBool_Check(object)) {
    value.kind = LAM_VALUE_BOOL;
    value.integer = object == Py_True ? 1 : 0;
  } else if (PyLong_Check(object)) {
    value = integer_value(object);
  } else if (PyUnicode_Check(object)) {
    const std::string_view text = text_of(object);
    value = pointer_value(LAM_VALUE_TEXT, text.data(), text.size());
  } else if (PyComplex_Check(object) && !is_numpy_scalar(object)) {
    const Py_complex number = reinterpret_cast<PyComplexObject*>(object)->cval;
    value = {LAM_VALUE_COMPLEX, nullptr, 0, 0, number.real, number.imag};
  } else if (is_type(object)) {
    value = pointer_value(LAM_VALUE_TYPE, type_in(object));
  } else if (const lam_function* function = function_in(object)) {
    value = pointer_value(LAM_VALUE_FUNCTION, function);
  } else {
    return object == Py_None;
  }
  return true;
}

bool is_sequence(PyObject* object) {
  return PyList_Check(object) || PyTuple_Check(object) || PyRange_Check(object);
}

bool is_single_value(PyObject* object) {
  return is_array(object) ? lam_array_ndim(array_in(object)) == 0 : is_numpy_scalar(object);
}

/// Converts the arguments of one call, and keeps what the values borrow.
class Arguments {
 public:
  lam_value convert(PyObject* object, const lam_parameter& parameter) {
    if (Py_IS_TYPE(object, array_class) && accepts(parameter, LAM_VALUE_ARRAY)) {
      return array_value(array_in(object), object, parameter);
    }
    return convert_other(object, parameter);
  }

  bool is_long() const { return work_.is_long(); }

  /// The object for a result: the output that it went into, or else a new one.
  PyObject* result(Array array, PyTypeObject* cls) const noexcept {
    if (held_) {
      for (const auto& [output, object] : held_->outputs) {
        if (output == array.get()) return Py_NewRef(object.ptr());
      }
    }
    if (first_output_.array == array.get()) return Py_NewRef(first_output_.object);
    return wrap(std::move(array), cls);
  }

 private:
  /// What only the less usual calls need.
  struct Held {
    std::vector<nb::object> objects;
    std::vector<Array> arrays;
    std::vector<Type> types;
    std::forward_list<std::vector<int64_t>> integers;
    std::forward_list<std::vector<const lam_array*>> array_lists;
    std::vector<std::pair<const lam_array*, nb::handle>> outputs;
  };

  Held& held() {
    if (!held_) held_ = std::make_unique<Held>();
    return *held_;
  }
  PyObject* keep(nb::object object) { return held().objects.emplace_back(std::move(object)).ptr(); }

  lam_value array_value(const lam_array* array, PyObject* object, const lam_parameter& parameter) {
    work_.add(array);
    if ((parameter.flags & LAM_PARAMETER_OUTPUT) != 0) {
      if (first_output_.array == nullptr) {
        first_output_ = {array, object};
      } else {
        held().outputs.emplace_back(array, object);
      }
    }
    return pointer_value(LAM_VALUE_ARRAY, array);
  }

  lam_value make_array(PyObject* object, const lam_parameter& parameter) {
    if (is_array(object)) return array_value(array_in(object), object, parameter);
    const bool is_output = (parameter.flags & LAM_PARAMETER_OUTPUT) != 0;
    Array array = is_output ? adopt(object, true) : to_array(object);
    if (!array) {
      raise(PyExc_TypeError, "argument '%s' must be an array, not %s", parameter.name,
            class_name(object));
    }
    return array_value(held().arrays.emplace_back(std::move(array)).get(), object, parameter);
  }

  lam_value convert_other(PyObject* object, const lam_parameter& parameter) {
    const bool takes_array = accepts(parameter, LAM_VALUE_ARRAY);
    if (lam_value value; read_host_value(object, value)) {
      const bool has_array = value.kind >= LAM_VALUE_BOOL && value.kind <= LAM_VALUE_TEXT;
      if (accepts(parameter, value.kind) || !takes_array || !has_array) return value;
    } else if (is_sequence(object)) {
      if (convert_items(object, parameter, value)) return value;
    } else if (!takes_array && is_single_value(object)) {
      return convert_other(keep(nb::handle(object).attr("item")()), parameter);
    } else if (!takes_array && accepts(parameter, LAM_VALUE_TYPE)) {
      return pointer_value(LAM_VALUE_TYPE, held().types.emplace_back(to_type(object)).get());
    } else if (!takes_array && accepts(parameter, LAM_VALUE_FUNCTION)) {
      raise(PyExc_TypeError, "argument '%s' must be one of Lamina's functions, not a %s",
            parameter.name, class_name(object));
    }
    return make_array(object, parameter);
  }

  bool convert_items(PyObject* sequence, const lam_parameter& parameter, lam_value& value) {
    if (!accepts(parameter, LAM_VALUE_INTS) && !accepts(parameter, LAM_VALUE_ARRAYS)) return false;
    // A tuple cannot change while its items are converted, nor while the GIL is released.
    PyObject* tuple = keep(own(PySequence_Tuple(sequence)));
    const std::span items(PySequence_Fast_ITEMS(tuple), PyTuple_GET_SIZE(tuple));
    const auto is_integer = [](PyObject* item) {
      if (is_array(item)) return lam_array_ndim(array_in(item)) == 0;
      return PyIndex_Check(item) != 0 && !PyBool_Check(item) && PySequence_Check(item) == 0;
    };
    if (accepts(parameter, LAM_VALUE_INTS) && std::all_of(items.begin(), items.end(), is_integer)) {
      std::vector<int64_t>& integers = held().integers.emplace_front();
      for (PyObject* item : items) integers.push_back(integer_of(item));
      value = pointer_value(LAM_VALUE_INTS, integers.data(), integers.size());
      return true;
    }
    if (!accepts(parameter, LAM_VALUE_ARRAYS)) return false;
    std::vector<const lam_array*>& arrays = held().array_lists.emplace_front();
    for (PyObject* item : items) {
      arrays.push_back(static_cast<const lam_array*>(make_array(item, parameter).data));
    }
    value = pointer_value(LAM_VALUE_ARRAYS, arrays.data(), arrays.size());
    return true;
  }

  struct Output {
    const lam_array* array = nullptr;
    PyObject* object = nullptr;
  };

  Work work_;
  Output first_output_;
  std::unique_ptr<Held> held_;
};

PyObject* result_tuple(const Arguments& arguments, std::span<lam_array*> results,
                       PyTypeObject* cls) noexcept {
  PyObject* tuple = PyTuple_New(std::ssize(results));
  for (Py_ssize_t i = 0; i < std::ssize(results); ++i) {
    Array array = Array::adopt(results[i]);
    if (tuple == nullptr) continue;
    PyObject* item = arguments.result(std::move(array), cls);
    PyTuple_SET_ITEM(tuple, i, item);
    if (item == nullptr) Py_CLEAR(tuple);
  }
  return tuple;
}

}  // namespace

Callee::Callee(const lam_function* function)
    : function_(function),
      output_count_(lam_function_output_count(function)),
      is_bounded_((lam_function_flags(function) &
                   (LAM_FUNCTION_ELEMENTWISE | LAM_FUNCTION_REDUCTION)) != 0) {
  while (const lam_parameter* next = lam_function_parameter(function, std::ssize(parameters_))) {
    parameters_.push_back(next);
    if ((next->flags & (LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_REPEATED)) != 0) {
      ++positional_count_;
      repeats_ = (next->flags & LAM_PARAMETER_REPEATED) != 0;
    }
  }
  while (output_count_ == 1 && simple_count_ < std::min(positional_count_, kMostSimple)) {
    const lam_parameter& next = *parameters_[simple_count_];
    if (!accepts(next, LAM_VALUE_ARRAY) || !accepts(next, LAM_VALUE_FLOAT) ||
        (next.flags & LAM_PARAMETER_OUTPUT) != 0) {
      break;
    }
    ++simple_count_;
  }
}

const lam_parameter& Callee::at_position(size_t position) const {
  if (position < positional_count_) return *parameters_[position];
  return repeats_ ? *parameters_[positional_count_ - 1] : kUnknownParameter;
}

const lam_parameter* Callee::named(std::string_view name) const {
  for (const lam_parameter* parameter : parameters_) {
    if (name == parameter->name) return parameter;
  }
  return nullptr;
}

PyObject* Callee::call(std::span<PyObject* const> arguments, PyObject* names,
                       PyTypeObject* cls) const {
  // Operands that need no conversion and nothing held, as in `a + b`.
  if (names != nullptr || arguments.size() > simple_count_ || output_count_ != 1) {
    return call_fully(arguments, names, cls);
  }
  lam_value values[kMostSimple];
  Work work;
  for (size_t i = 0; i < arguments.size(); ++i) {
    PyObject* object = arguments[i];
    if (Py_IS_TYPE(object, array_class)) {
      values[i] = pointer_value(LAM_VALUE_ARRAY, array_in(object));
      work.add(array_in(object));
    } else if (PyFloat_CheckExact(object)) {
      values[i] = {LAM_VALUE_FLOAT, nullptr, 0, 0, PyFloat_AS_DOUBLE(object), 0};
    } else {
      return call_fully(arguments, names, cls);
    }
  }
  lam_array* result = nullptr;
  check(call_released(!is_bounded_ || work.is_long(), lam_function_call, function_, &values[0],
                      std::ssize(arguments), nullptr, 0, &result, 1, nullptr));
  return result != nullptr ? wrap(Array::adopt(result), cls) : Py_NewRef(Py_None);
}

[[gnu::noinline]] PyObject* Callee::call_fully(std::span<PyObject* const> arguments,
                                               PyObject* names, PyTypeObject* cls) const {
  const size_t name_count = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
  const size_t count = arguments.size() - name_count;
  Arguments converter;
  SmallVector<lam_value, 3> values;
  SmallVector<lam_named, 1> keywords;
  for (size_t i = 0; i < count; ++i) {
    const lam_parameter& parameter = at_position(i);
    values.push_back(&parameter == &kUnknownParameter ? lam_value{}
                                                      : converter.convert(arguments[i], parameter));
  }
  for (size_t i = 0; i < name_count; ++i) {
    const std::string_view name = text_of(PyTuple_GET_ITEM(names, i));
    PyObject* object = arguments[count + i];
    if (const lam_parameter* parameter = named(name)) {
      keywords.push_back({name.data(), name.size(), converter.convert(object, *parameter)});
    } else if (name == "cls") {
      if (object != Py_None) cls = as_array_class(object);
    } else if (name == "device") {
      helper("lamina._convert", "check_device")(nb::handle(object));
    } else {
      keywords.push_back({name.data(), name.size(), {}});
    }
  }

  SmallVector<lam_array*, 4> results(std::max<int64_t>(output_count_, 4));
  int64_t given = 0;
  for (;;) {
    lam_error* error =
        call_released(!is_bounded_ || converter.is_long(), lam_function_call, function_,
                      values.data(), std::ssize(values), keywords.data(), std::ssize(keywords),
                      results.data(), std::ssize(results), &given);
    if (given <= std::ssize(results)) {
      check(error);
      break;
    }
    lam_error_release(error);
    results.resize(given);
  }
  if (given == 1 && output_count_ >= 0) return converter.result(Array::adopt(results[0]), cls);
  if (given == 0 && output_count_ >= 0) Py_RETURN_NONE;
  return result_tuple(converter, {results.data(), static_cast<size_t>(given)}, cls);
}

const lam_function* find_function(std::string_view name) {
  const lam_function* function = nullptr;
  check(lam_table_find(nullptr, name.data(), name.size(), &function));
  return function;
}

}  // namespace lamina::python
