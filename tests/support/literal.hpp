// Arrays written as text, for tests.
#pragma once

#include <string>
#include <string_view>

#include "lamina/array.hpp"

namespace lamina {
class Builder;
}

namespace lamina::test {

/// The array of a value written as JSON, with `(1, 2)` for a tuple, `b"…"` for bytes, and `nan`,
/// `inf` and `-inf`. The type is inferred unless it is given; it may be abstract.
Array array(std::string_view value, std::string_view type = {});

/// Records such a value.
void record(std::string_view value, Builder& builder);
/// Assigns such a value.
void assign(const Array& target, std::string_view value);

/// The whole value as plain text, in the form that `array` reads.
std::string text(const Array& array);

}  // namespace lamina::test
