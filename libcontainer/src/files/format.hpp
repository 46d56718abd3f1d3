// What a file format provides. file.cpp has the table of them.
#pragma once

#include <span>
#include <string_view>

#include "files/input.hpp"
#include "files/output.hpp"
#include "files/progress.hpp"
#include "files/settings.hpp"
#include "lamina/array.hpp"
#include "lamina/file.h"

namespace lamina::files {

/// What the caller asked for, beside the file and the array.
struct Request {
  const Settings& settings;  // all of them known to the format
  Progress& progress;
  Type type;  // either or both are null
  Type dtype;
};

constexpr lam_format_info format_info(const char* name, const char* extensions,
                                      const char* description) {
  return {sizeof(lam_format_info), name, extensions, description};
}

/// A format's functions throw errors without the file's name, which their caller puts in front.
struct Format {
  lam_format_info info;
  std::span<const lam_setting_info> settings;
  /// Whether a file's whole content looks like this format. Null if only a name can say so.
  bool (*recognizes)(std::string_view bytes);
  Array (*load)(Input input, const Request& request);
  void (*save)(const Array& array, Output& output, const Request& request);
  /// Whether `load` gives the requested type or dtype. If not, its result is converted.
  bool applies_types = false;
};

/// A format that lists this option gets a mapped input when it is true.
inline constexpr lam_setting_info kMmapSetting = setting_info(
    "mmap", LAM_SETTING_LOAD,
    "true maps the file instead of reading it; changes to the array never reach the file");

/// The array with the type, or else the dtype, that is given. Either may be abstract or null.
Array conform(const Array& array, const Type& type, const Type& dtype);

extern const Format kCsv;
extern const Format kTsv;
extern const Format kJson;
extern const Format kJsonLines;
extern const Format kNpy;
extern const Format kLam;

}  // namespace lamina::files
