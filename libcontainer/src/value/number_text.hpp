// Numbers as text, whatever the locale.
#pragma once

#include <cstdint>
#include <string>

namespace lamina::core {

/// Appends the shortest text that reads back as the same value of the float type `tag`, as Python
/// would write it: `3.0`, `1e-05`, `nan`, `-inf`.
void append_float(std::string& text, int32_t tag, double value);

/// Appends an integer, float or complex number of type `tag`, given in the form that the reader
/// gives it: int64, uint64, double, or two doubles.
void append_number(std::string& text, int32_t tag, const void* wide);

}  // namespace lamina::core
