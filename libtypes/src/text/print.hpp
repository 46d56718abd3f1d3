// Types as text.
#pragma once

#include <string>

#include "tree/node.hpp"

namespace lamina {

/// A type in one of the LAM_STYLE_* styles.
std::string print(const Node& type, int32_t style);

/// A type for a message: cut short if it is long.
std::string describe(const Node& type, int32_t style = LAM_STYLE_CANONICAL);

}  // namespace lamina
