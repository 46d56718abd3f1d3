// `x[key]`, `x[key] = value`, length and iteration: the slots of Array.
#pragma once

#include "binding.hpp"

namespace lamina::python {

PyObject* get_item(PyObject* self, PyObject* key) noexcept;
int set_item(PyObject* self, PyObject* key, PyObject* value) noexcept;
Py_ssize_t length(PyObject* self) noexcept;
PyObject* item_at(PyObject* self, Py_ssize_t position) noexcept;
PyObject* iterate(PyObject* self) noexcept;

}  // namespace lamina::python
