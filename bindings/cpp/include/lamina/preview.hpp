// Previews of arrays in C++. lamina/preview.h documents the options.
#pragma once

#include <string>

#include "lamina/array.hpp"
#include "lamina/preview.h"

namespace lamina {

inline std::string preview(const Array& array, const lam_preview_options* options = nullptr) {
  return string_from(lam_array_preview, array.get(), options);
}

}  // namespace lamina
