// The text of `fixed_string` and `char`, to and from UTF-8.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lamina/type.hpp"

namespace lamina::core {

/// Drops trailing zeros. The result lies in `data` or in `scratch`. Throws if it is not valid text.
std::string_view decode_fixed(const Type& type, const std::byte* data, std::string& scratch);

/// Pads with zeros. With a null `data` it only checks that the text can be encoded and fits.
void encode_fixed(const Type& type, std::string_view text, std::byte* data);

}  // namespace lamina::core
