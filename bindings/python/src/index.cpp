#include "index.hpp"

#include <algorithm>
#include <vector>

#include "convert.hpp"
#include "fusion.hpp"
#include "lamina/support/small_vector.hpp"

namespace lamina::python {
namespace {

/// An integer past int64 is out of range of any array, as the nearest one inside is.
int64_t clamped_index(PyObject* number) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(number, &overflow);
  if (overflow != 0) return overflow * INT64_MAX;
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return std::max(value, -INT64_MAX);
}

int64_t slice_part(PyObject* part) { return part == Py_None ? LAM_OMITTED : clamped_index(part); }

bool is_integer(PyObject* item) {
  if (PyLong_Check(item)) return !PyBool_Check(item);
  if (is_array(item)) {
    const lam_array* array = array_in(item);
    return lam_array_ndim(array) == 0 &&
           (lam_type_flags(lam_array_dtype(array)) & (LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED)) != 0;
  }
  // Other libraries' arrays have `__index__` whatever their shape.
  return PyIndex_Check(item) != 0 && PySequence_Check(item) == 0;
}

lam_key name_key(nb::handle name) {
  const std::string_view text = text_of(name);
  return {LAM_KEY_NAME, 0, 0, 0, text.data(), text.size()};
}

/// Reads an item that a view can serve.
bool read_basic(PyObject* item, lam_key& key) {
  key = {};
  if (PySlice_Check(item)) {
    const auto& slice = *reinterpret_cast<PySliceObject*>(item);
    key.kind = LAM_KEY_SLICE;
    key.start = slice_part(slice.start);
    key.stop = slice_part(slice.stop);
    key.step = slice_part(slice.step);
  } else if (PyUnicode_Check(item)) {
    key = name_key(item);
  } else if (item == Py_None || item == Py_Ellipsis) {
    key.kind = item == Py_None ? LAM_KEY_NEW_AXIS : LAM_KEY_ELLIPSIS;
  } else if (is_integer(item)) {
    key.kind = LAM_KEY_INDEX;
    key.start = clamped_index(item);
  } else {
    return false;
  }
  return true;
}

std::span<PyObject* const> items_of(PyObject* const& key) {
  if (!PyTuple_Check(key)) return {&key, 1};
  return {PySequence_Fast_ITEMS(key), static_cast<size_t>(PyTuple_GET_SIZE(key))};
}

bool is_name_list(PyObject* key) {
  return PyList_Check(key) && PyList_GET_SIZE(key) > 0 && PyUnicode_Check(PyList_GET_ITEM(key, 0));
}

/// Null if the key selects by arrays.
Array view_at(const lam_array* array, PyObject* key) {
  if (lam_key item; !PyTuple_Check(key) && read_basic(key, item)) {
    return Array::from(lam_array_index, array, &item, 1);
  }
  SmallVector<lam_key, 4> items;
  if (is_name_list(key)) {
    for (const nb::handle name : nb::handle(key)) items.push_back(name_key(name));
    return Array::from(lam_array_select_fields, array, items.data(), std::ssize(items));
  }
  for (PyObject* item : items_of(key)) {
    items.push_back({});
    if (!read_basic(item, items.back())) return {};
  }
  return Array::from(lam_array_index, array, items.data(), std::ssize(items));
}

/// The view of a pending array, or null if the key is not one of a view.
nb::object pending_view_at(PyObject* self, PyObject* key) {
  SmallVector<lam_key, 4> items;
  for (PyObject* item : items_of(key)) {
    items.push_back({});
    if (!read_basic(item, items.back())) return {};
  }
  const Expr base = Expr::borrow(pending_in(self));
  if (!base.pending()) return {};
  mark_shared(self);
  lam_expr* view = nullptr;
  // Only a ragged array has to be evaluated.
  const bool is_ragged = std::count(base.shape().begin(), base.shape().end(), LAM_RAGGED) > 0;
  check(
      call_released(is_ragged, lam_expr_index, base.get(), items.data(), std::ssize(items), &view));
  Expr result = Expr::adopt(view);
  if (!result.pending()) return own(wrap(evaluated(std::move(result)), Py_TYPE(self)));
  nb::object object = own(wrap_pending(std::move(result), Py_TYPE(self)));
  mark_shared(object);
  return object;
}

/// Computes a pending value straight into the target, if it needs no conversion.
bool store_pending(const Array& target, PyObject* value) {
  if (!is_array(value) || pending_in(value) == nullptr || target.is(LAM_ARRAY_READONLY))
    return false;
  const Expr expr = Expr::borrow(pending_in(value));
  if (!has_form(expr.get(), target.dtype().get(), target.shape())) return false;
  lam_expr* written = nullptr;
  check(call_released(has_long_work(), lam_expr_store, expr.get(), target.get(), &written));
  evaluated(Expr::adopt(written));
  return true;
}

Array select(const lam_array* array, std::span<const lam_selector> items) {
  Work work{array};
  for (const lam_selector& item : items) {
    if (item.array != nullptr) work.add(item.array);
  }
  return array_released(work.is_long(), lam_select, array, items.data(), std::ssize(items));
}

/// A key with masks or arrays of indices in it.
class ArrayKey {
 public:
  explicit ArrayKey(PyObject* key) {
    for (PyObject* item : items_of(key)) {
      items_.push_back({});
      if (read_basic(item, items_.back().key)) continue;
      Array array = adopt(item);
      if (!array && (PySequence_Check(item) != 0 || PyBool_Check(item))) array = to_array(item);
      if (!array) {
        raise(PyExc_TypeError,
              "a key holds integers, slices, names, `...`, None, masks and arrays of integers, or "
              "is a list of names; not %s",
              class_name(item));
      }
      items_.back().array = arrays_.emplace_back(std::move(array)).get();
    }
  }

  std::span<const lam_selector> items() const { return items_; }

  void assign_to(const Array& target, nb::handle value) const {
    Array field = target;
    for (const lam_selector& item : items_) {
      if (item.array == nullptr && item.key.kind == LAM_KEY_NAME) field = field[Key(item.key)];
    }
    assign(target, items_, field, value);
  }

 private:
  SmallVector<lam_selector, 4> items_;
  std::vector<Array> arrays_;
};

}  // namespace

PyObject* get_item(PyObject* self, PyObject* key) noexcept {
  return guarded([&] {
    if (pending_in(self) != nullptr && is_fusing()) {
      if (nb::object view = pending_view_at(self, key)) return view.release().ptr();
    }
    if (is_array(key) && lam_array_ndim(array_in(key)) > 0) {
      const lam_selector picks{{}, array_in(key)};
      const lam_array* const array = array_in(self);
      Work work;
      work.add_object(self);
      work.add_object(key);
      return wrap(array_released(work.is_long(), lam_select, array, &picks, 1), Py_TYPE(self));
    }
    Array view = view_at(array_in(self), key);
    if (!view) view = select(array_in(self), ArrayKey(key).items());
    return wrap(std::move(view), Py_TYPE(self));
  });
}

int set_item(PyObject* self, PyObject* key, PyObject* value) noexcept {
  return guarded([&] {
    if (value == nullptr) raise(PyExc_TypeError, "the items of an array cannot be deleted");
    if (const Array view = view_at(array_in(self), key)) {
      before_write(view.get());
      if (!store_pending(view, value)) assign(view, value);
    } else {
      before_write(array_in(self));
      ArrayKey(key).assign_to(Array::borrow(array_in(self)), value);
    }
    return 0;
  });
}

Py_ssize_t length(PyObject* self) noexcept {
  return guarded([&] {
    if (pending_in(self) != nullptr && !shape_in(self).empty()) return shape_in(self)[0];
    int64_t result = 0;
    check(lam_array_length(array_in(self), &result));
    return result;
  });
}

PyObject* item_at(PyObject* self, Py_ssize_t position) noexcept {
  const Py_ssize_t count = length(self);
  if (count < 0) return nullptr;
  // Every iteration ends here, so it does without a C++ exception.
  if (position < 0 || position >= count) {
    PyErr_SetString(PyExc_IndexError, "index out of range");
    return nullptr;
  }
  return guarded([&] {
    const Key key(position);
    return wrap(Array::from(lam_array_index, array_in(self), &key, 1), Py_TYPE(self));
  });
}

PyObject* iterate(PyObject* self) noexcept {
  return length(self) < 0 ? nullptr : PySeqIter_New(self);
}

}  // namespace lamina::python
