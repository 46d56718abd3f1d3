// fmt::format, from the lightest header that has it, in any release from 8 on.
#pragma once

#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

namespace lamina {

/// The text of a checked fmt::format_string, for fmt::vformat.
fmt::string_view format_text(const auto& format) {
#if FMT_VERSION >= 110000
  return format.get();
#else
  return format;
#endif
}

}  // namespace lamina
