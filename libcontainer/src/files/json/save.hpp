// The writers of JSON and JSON Lines, for the formats' rows in load.cpp.
#pragma once

#include "files/format.hpp"

namespace lamina::files::json {

inline constexpr lam_setting_info kNonFiniteSetting = setting_info(
    "nonfinite", LAM_SETTING_SAVE,
    "NaN and Infinity as a bare word (the default, as in Python), string or null, or an error");

void save_document(const Array& array, Output& output, const Request& request);
void save_lines(const Array& array, Output& output, const Request& request);

}  // namespace lamina::files::json
