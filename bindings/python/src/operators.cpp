// The operators of Array, each a function of the registry.
#include <algorithm>
#include <array>

#include "call.hpp"
#include "convert.hpp"
#include "fusion.hpp"

namespace lamina::python {
namespace {

template <size_t Size>
struct Name {
  constexpr Name(const char (&given)[Size]) { std::copy_n(given, Size, text); }
  char text[Size];
};

template <Name kName>
const Callee& callee() {
  static const Callee* const found = new Callee(find_function(kName.text));
  return *found;
}

/// Whether an operator should take this object, rather than leave the operation to it.
bool is_operand(PyObject* object) {
  if (PyFloat_CheckExact(object) || PyLong_CheckExact(object) || is_array(object) ||
      PyUnicode_CheckExact(object) || PyList_CheckExact(object) || is_plain_ndarray(object) ||
      is_numpy_scalar(object)) {
    return true;
  }
  return helper("lamina._convert", "is_operand")(nb::handle(object)).is(Py_True);
}

using Lookup = const Callee& (*)();

PyObject* apply_binary(Lookup lookup, PyObject* left, PyObject* right) noexcept {
  return guarded([&] {
    const bool reflected = PyFloat_CheckExact(left) || PyLong_CheckExact(left) || !is_array(left);
    if (!is_operand(reflected ? left : right)) return Py_NewRef(Py_NotImplemented);
    return lookup().call(std::array{left, right}, nullptr, Py_TYPE(reflected ? right : left));
  });
}

PyObject* apply_in_place(Lookup lookup, PyObject* self, PyObject* other) noexcept {
  return guarded([&] {
    static PyObject* const names = own(Py_BuildValue("(s)", "out")).release().ptr();
    if (!is_operand(other)) return Py_NewRef(Py_NotImplemented);
    if (is_replaceable(self) && lookup().is_elementwise()) {
      const nb::object next = own(lookup().call(std::array{self, other}, nullptr, array_class));
      if (replace_expression(self, next)) return Py_NewRef(self);
    }
    return lookup().call(std::array{self, other, self}, names, Py_TYPE(self));
  });
}

template <Name kName>
PyObject* unary(PyObject* self) noexcept {
  return guarded([&] { return callee<kName>().call(std::array{self}, nullptr, Py_TYPE(self)); });
}

template <Name kName>
PyObject* binary(PyObject* left, PyObject* right) noexcept {
  return apply_binary(callee<kName>, left, right);
}

template <Name kName>
PyObject* in_place(PyObject* self, PyObject* other) noexcept {
  return apply_in_place(callee<kName>, self, other);
}

template <binaryfunc kPower>
PyObject* without_modulus(PyObject* base, PyObject* exponent, PyObject* modulus) noexcept {
  return modulus == Py_None ? kPower(base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* compare(PyObject* self, PyObject* other, int relation) noexcept {
  switch (relation) {
    case Py_LT: return binary<"less">(self, other);
    case Py_LE: return binary<"less_equal">(self, other);
    case Py_EQ: return binary<"equal">(self, other);
    case Py_NE: return binary<"not_equal">(self, other);
    case Py_GT: return binary<"greater">(self, other);
    default: return binary<"greater_equal">(self, other);
  }
}

template <Name kName>
void add_pair(std::vector<PyType_Slot>& slots, int plain, int assigning) {
  slots.push_back(slot(plain, binary<kName>));
  slots.push_back(slot(assigning, in_place<kName>));
}

}  // namespace

void add_operators(std::vector<PyType_Slot>& slots) {
  add_pair<"add">(slots, Py_nb_add, Py_nb_inplace_add);
  add_pair<"subtract">(slots, Py_nb_subtract, Py_nb_inplace_subtract);
  add_pair<"multiply">(slots, Py_nb_multiply, Py_nb_inplace_multiply);
  add_pair<"divide">(slots, Py_nb_true_divide, Py_nb_inplace_true_divide);
  add_pair<"floor_divide">(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide);
  add_pair<"remainder">(slots, Py_nb_remainder, Py_nb_inplace_remainder);
  add_pair<"matmul">(slots, Py_nb_matrix_multiply, Py_nb_inplace_matrix_multiply);
  add_pair<"bitwise_and">(slots, Py_nb_and, Py_nb_inplace_and);
  add_pair<"bitwise_or">(slots, Py_nb_or, Py_nb_inplace_or);
  add_pair<"bitwise_xor">(slots, Py_nb_xor, Py_nb_inplace_xor);
  add_pair<"bitwise_left_shift">(slots, Py_nb_lshift, Py_nb_inplace_lshift);
  add_pair<"bitwise_right_shift">(slots, Py_nb_rshift, Py_nb_inplace_rshift);
  slots.insert(slots.end(),
               {slot(Py_nb_power, without_modulus<binary<"pow">>),
                slot(Py_nb_inplace_power, without_modulus<in_place<"pow">>),
                slot(Py_nb_divmod, binary<"divmod">), slot(Py_nb_negative, unary<"negative">),
                slot(Py_nb_positive, unary<"positive">), slot(Py_nb_absolute, unary<"abs">),
                slot(Py_nb_invert, unary<"bitwise_invert">), slot(Py_tp_richcompare, compare)});
}

}  // namespace lamina::python
