#include "call.hpp"

#include <algorithm>
#include <forward_list>
#include <memory>

#include "convert.hpp"
#include "device.hpp"
#include "fusion.hpp"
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

/// The same for just a float, an int or a str.
bool read_plain_value(PyObject* object, lam_value& value) {
  if (PyFloat_CheckExact(object)) {
    value = {LAM_VALUE_FLOAT, nullptr, 0, 0, PyFloat_AS_DOUBLE(object), 0};
  } else if (PyLong_CheckExact(object)) {
    value = integer_value(object);
  } else if (PyUnicode_CheckExact(object)) {
    return read_host_value(object, value);
  } else {
    return false;
  }
  return true;
}

/// False unless each is such a value or a plain Array, and its parameter accepts that.
bool read_simply(std::span<PyObject* const> arguments,
                 std::span<const lam_parameter* const> parameters, lam_value* values,
                 const auto& read_array) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    PyObject* const object = arguments[i];
    if (Py_IS_TYPE(object, array_class)) {
      if (!accepts(*parameters[i], LAM_VALUE_ARRAY)) return false;
      values[i] = read_array(object, i);
    } else if (!read_plain_value(object, values[i]) || !accepts(*parameters[i], values[i].kind)) {
      return false;
    }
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
  /// With `defers`, the values are for lam_expr_call.
  Arguments(std::span<PyObject* const> given, bool defers) : given_(given), defers_(defers) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() {
    for (const lam_expr* expr : exprs_) lam_expr_release(expr);
  }

  lam_value convert(PyObject* object, const lam_parameter& parameter) {
    if (!is_array(object) || !accepts(parameter, LAM_VALUE_ARRAY)) {
      return convert_other(object, parameter);
    }
    lam_expr* const expr = defers_ ? pending_in(object) : nullptr;
    if (expr == nullptr || (parameter.flags & LAM_PARAMETER_OUTPUT) != 0) {
      return array_value(array_in(object), object, parameter);
    }
    exprs_.push_back(expr);
    lam_expr_retain(expr);
    return pointer_value(LAM_VALUE_EXPR, expr);
  }

  bool is_long() const { return work_.is_long(); }
  bool has_output() const { return first_output_.array != nullptr; }

  /// Puts a copy in the place of an array that another library may write to, and says whether it
  /// did. An expression cannot be told of such a write.
  bool copy_if_foreign(lam_value& value) {
    if (value.kind != LAM_VALUE_ARRAY) return false;
    const auto* const array = static_cast<const lam_array*>(value.data);
    const bool is_foreign = held_ && std::find(held_->foreign.begin(), held_->foreign.end(),
                                               array) != held_->foreign.end();
    if (!is_foreign && !is_exposed(array)) return false;
    Array copy = array_released(Work{array}.is_long(), lam_array_copy, array, nullptr);
    value.data = held().arrays.emplace_back(std::move(copy)).get();
    return true;
  }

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
  /// The estimate of the work is that of the largest in a list, which serves for so many.
  static constexpr size_t kFewArrays = 8;

  /// What only the less usual calls need.
  struct Held {
    std::vector<nb::object> objects;
    std::vector<Array> arrays;
    std::vector<const lam_array*> foreign;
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
    work_.add_any(array);
    if ((parameter.flags & LAM_PARAMETER_OUTPUT) != 0) {
      before_write(array);
      if (first_output_.array == nullptr) {
        first_output_ = {array, object};
      } else {
        held().outputs.emplace_back(array, object);
      }
    }
    return pointer_value(LAM_VALUE_ARRAY, array);
  }

  /// A list lies on no device, so it goes where the call's arrays are, if it can.
  Array placed(const Array& list, Device gpu) const {
    if (!gpu) gpu = gpu_among(given_);
    try {
      return moved(list, gpu);
    } catch (const Error& error) {
      if (error.kind() != LAM_ERROR_TYPE) throw;
      return list;
    }
  }

  lam_value make_array(PyObject* object, const lam_parameter& parameter, Device gpu = {}) {
    if (is_array(object)) return array_value(array_in(object), object, parameter);
    const bool is_output = (parameter.flags & LAM_PARAMETER_OUTPUT) != 0;
    Array array = is_output ? adopt(object, true) : to_array(object);
    if (!array) {
      raise(PyExc_TypeError, "argument '%s' must be an array, not %s", parameter.name,
            class_name(object));
    }
    if (is_sequence(object) && !accepts(parameter, LAM_VALUE_INTS)) array = placed(array, gpu);
    if (defers_ && !is_sequence(object) && !is_numpy_scalar(object)) {
      held().foreign.push_back(array.get());
    }
    return array_value(held().arrays.emplace_back(std::move(array)).get(), object, parameter);
  }

  lam_value convert_other(PyObject* object, const lam_parameter& parameter) {
    const bool takes_array = accepts(parameter, LAM_VALUE_ARRAY);
    if (!takes_array && object != Py_None && parameter.name == std::string_view("device")) {
      object = keep(destination_name(object));
    }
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
    arrays.reserve(items.size());
    if (items.size() > kFewArrays) work_.add_unknown();
    const Device gpu = gpu_among(items);
    for (PyObject* item : items) {
      arrays.push_back(static_cast<const lam_array*>(make_array(item, parameter, gpu).data));
    }
    value = pointer_value(LAM_VALUE_ARRAYS, arrays.data(), arrays.size());
    return true;
  }

  struct Output {
    const lam_array* array = nullptr;
    PyObject* object = nullptr;
  };

  std::span<PyObject* const> given_;
  bool defers_;
  SmallVector<const lam_expr*, 3> exprs_;
  Work work_;
  Output first_output_;
  std::unique_ptr<Held> held_;
};

/// The arguments of a call, as the library takes them.
struct Values {
  SmallVector<lam_value, 3> positional;
  SmallVector<lam_named, 1> named;
};

/// Owns the results of a call of lam_function_call or lam_expr_call.
template <class Owner, class Raw>
class Results {
 public:
  template <class Call>
  Results(Call call, const lam_function* function, const Values& values, bool is_long) {
    for (int64_t count = 4;;) {
      handles_.resize(count);
      lam_error* error = call_released(is_long, call, function, values.positional.data(),
                                       std::ssize(values.positional), values.named.data(),
                                       std::ssize(values.named), handles_.data(), count, &count);
      if (count > std::ssize(handles_)) {
        lam_error_release(error);
        continue;
      }
      check(error);
      handles_.resize(count);
      return;
    }
  }
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  ~Results() {
    for (Raw* handle : handles_) Owner::adopt(handle);
  }

  const Raw* first() const { return handles_.empty() ? nullptr : handles_[0]; }

  /// One object, None or a tuple. `wrap_one` gives a new reference or NULL.
  PyObject* to_python(bool always_tuple, const auto& wrap_one) {
    const auto take = [&](size_t i) {
      return wrap_one(Owner::adopt(std::exchange(handles_[i], nullptr)));
    };
    if (handles_.size() == 1 && !always_tuple) return take(0);
    if (handles_.empty() && !always_tuple) Py_RETURN_NONE;
    nb::object tuple = own(PyTuple_New(std::ssize(handles_)));
    for (Py_ssize_t i = 0; i < std::ssize(handles_); ++i) {
      PyTuple_SET_ITEM(tuple.ptr(), i, own(take(i)).release().ptr());
    }
    return tuple.release().ptr();
  }

 private:
  SmallVector<Raw*, 4> handles_;
};

/// Whether, of the other functions, it is one whose work goes with the size of its operands.
bool follows_size(const lam_function* function) {
  const std::string_view family = lam_function_family(function);
  const std::string_view name = lam_function_name(function);
  return family == "conversion" || family == "scans" || family == "sorting" || name == "concat" ||
         name == "stack";
}

/// Says whether any value was replaced.
bool copy_foreign(Arguments& converter, Values& values) {
  bool copied = false;
  for (lam_value& value : values.positional) copied = converter.copy_if_foreign(value) || copied;
  for (lam_named& named : values.named) copied = converter.copy_if_foreign(named.value) || copied;
  return copied;
}

PyObject* call_deferred(const Callee& callee, Arguments& converter, Values& values,
                        PyTypeObject* cls) {
  if (converter.is_long()) note_long_work();
  // An element-wise call only makes a node, as a rule, unless it writes.
  const bool may_compute = !callee.is_elementwise() || converter.has_output();
  const bool is_long = may_compute && (has_long_work() || !callee.is_bounded());
  Results<Expr, lam_expr> results(lam_expr_call, callee.function(), values, is_long);
  if (results.first() != nullptr && lam_expr_array(results.first()) == nullptr) {
    if (callee.is_reduction() && !admit_reduction()) {
      const lam_expr* const result = results.first();
      check(call_released(true, lam_expr_evaluate, &result, 1));
    } else if (copy_foreign(converter, values)) {
      return call_deferred(callee, converter, values, cls);
    }
  }
  return results.to_python(callee.gives_tuple(), [&](Expr result) {
    if (!result.pending()) return converter.result(evaluated(std::move(result)), cls);
    PyObject* const object = wrap_pending(std::move(result), cls);
    if (object != nullptr && callee.is_view()) mark_shared(object);
    return object;
  });
}

}  // namespace

Callee::Callee(const lam_function* function)
    : function_(function),
      output_count_(lam_function_output_count(function)),
      is_elementwise_((lam_function_flags(function) & LAM_FUNCTION_ELEMENTWISE) != 0),
      is_reduction_((lam_function_flags(function) & LAM_FUNCTION_REDUCTION) != 0),
      is_view_(std::string_view(lam_function_family(function)) == "views"),
      is_bounded_(is_elementwise_ || is_reduction_ || is_view_ || follows_size(function)) {
  while (const lam_parameter* next = lam_function_parameter(function, std::ssize(parameters_))) {
    parameters_.push_back(next);
    if ((next->flags & (LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_REPEATED)) != 0) {
      ++positional_count_;
      repeats_ = (next->flags & LAM_PARAMETER_REPEATED) != 0;
    }
  }
  while (output_count_ == 1 && simple_count_ < std::min(positional_count_, kMostSimple)) {
    const lam_parameter& next = *parameters_[simple_count_];
    if ((next.flags & LAM_PARAMETER_OUTPUT) != 0 || next.name == std::string_view("device")) {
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
  if (is_fusing()) return defer_simply(arguments, cls);
  lam_value values[kMostSimple];
  Work work;
  const auto read_array = [&](PyObject* object, size_t /*position*/) {
    const lam_array* const array = array_in(object);
    is_elementwise_ ? work.add(array) : work.add_object(object);
    return pointer_value(LAM_VALUE_ARRAY, array);
  };
  if (!read_simply(arguments, parameters_, values, read_array)) {
    return call_fully(arguments, names, cls);
  }
  lam_array* result = nullptr;
  check(call_released(!is_bounded_ || work.is_long(), lam_function_call, function_, &values[0],
                      std::ssize(arguments), nullptr, 0, &result, 1, nullptr));
  return result != nullptr ? wrap(Array::adopt(result), cls) : Py_NewRef(Py_None);
}

[[gnu::noinline]] PyObject* Callee::defer_simply(std::span<PyObject* const> arguments,
                                                 PyTypeObject* cls) const {
  if (!is_elementwise_ || has_exposures()) return call_fully(arguments, nullptr, cls);
  lam_value values[kMostSimple];
  Expr held[kMostSimple];
  const auto read_array = [&](PyObject* object, size_t position) {
    const lam_expr* const expr = pending_in(object);
    if (expr == nullptr) return pointer_value(LAM_VALUE_ARRAY, array_in(object));
    held[position] = Expr::borrow(expr);
    return pointer_value(LAM_VALUE_EXPR, expr);
  };
  if (!read_simply(arguments, parameters_, values, read_array)) {
    return call_fully(arguments, nullptr, cls);
  }
  lam_expr* made = nullptr;
  check(call_released(false, lam_expr_call, function_, &values[0], std::ssize(arguments), nullptr,
                      0, &made, 1, nullptr));
  Expr result = Expr::adopt(made);
  return result.pending() ? wrap_pending(std::move(result), cls)
                          : wrap(evaluated(std::move(result)), cls);
}

[[gnu::noinline]] PyObject* Callee::call_fully(std::span<PyObject* const> arguments,
                                               PyObject* names, PyTypeObject* cls) const {
  const size_t name_count = names != nullptr ? PyTuple_GET_SIZE(names) : 0;
  const size_t count = arguments.size() - name_count;
  const bool defers = is_fusing();
  Arguments converter(arguments, defers);
  Values values;
  for (size_t i = 0; i < count; ++i) {
    const lam_parameter& parameter = at_position(i);
    values.positional.push_back(&parameter == &kUnknownParameter
                                    ? lam_value{}
                                    : converter.convert(arguments[i], parameter));
  }
  for (size_t i = 0; i < name_count; ++i) {
    const std::string_view name = text_of(PyTuple_GET_ITEM(names, i));
    PyObject* object = arguments[count + i];
    if (const lam_parameter* parameter = named(name)) {
      values.named.push_back({name.data(), name.size(), converter.convert(object, *parameter)});
    } else if (name == "cls") {
      if (object != Py_None) cls = as_array_class(object);
    } else {
      values.named.push_back({name.data(), name.size(), {}});
    }
  }

  if (defers) {
    if (is_view_ && count > 0 && is_array(arguments[0])) mark_shared(arguments[0]);
    return call_deferred(*this, converter, values, cls);
  }
  return Results<Array, lam_array>(lam_function_call, function_, values,
                                   !is_bounded_ || converter.is_long())
      .to_python(gives_tuple(),
                 [&](Array result) { return converter.result(std::move(result), cls); });
}

const lam_function* find_function(std::string_view name) {
  const lam_function* function = nullptr;
  check(lam_table_find(nullptr, name.data(), name.size(), &function));
  return function;
}

}  // namespace lamina::python
