// `lamina functions`, `lamina formats` and `lamina info`: what this build of Lamina has.
#include <algorithm>

#include "commands.hpp"
#include "lamina/file.h"
#include "lamina/function.hpp"
#include "lamina/runtime.h"
#include "lamina/support/caret.hpp"
#include "terminal.hpp"

namespace lamina::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

void describe_function(const Function& function) {
  print_line("{}\n\n{}", function.usage(), function.description());
  print_line("\nDevices: {}", devices_of(function.get()));
  const std::vector<std::string_view> kernels = function.kernels();
  if (kernels.empty()) return;
  print_line("\nKernels, to which other types are promoted and which extend over ? and var:");
  for (const std::string_view signature : kernels) print_line("  {}", signature);
}

void describe_format(const lam_format_info& format) {
  print_line("{} ({}): {}", format.name, format.extensions, format.description);
  Rows rows;
  for (int32_t i = 0; const lam_setting_info* setting = lam_format_setting_at(format.name, i);
       ++i) {
    const bool read = (setting->flags & LAM_SETTING_LOAD) != 0;
    const bool write = (setting->flags & LAM_SETTING_SAVE) != 0;
    rows.push_back({setting->name,
                    read && write ? "-r -w"
                    : read        ? "-r"
                                  : "-w",
                    setting->description});
  }
  print_rows(rows, "  ");
}

/// The GPUs, or why there are none.
Rows gpu_rows() {
  Rows rows;
  try {
    static_cast<void>(Device("cuda"));
    for (const Device gpu : Device::gpus()) rows.push_back({gpu.name(), gpu.description()});
  } catch (const Error& error) {
    rows.push_back({"GPU", error.what()});
  }
  return rows;
}

}  // namespace

std::string devices_of(const lam_function* function) {
  std::string text;
  for (int64_t i = 0; const char* name = lam_function_device(function, i); ++i) {
    text.append(i == 0 ? "" : ", ").append(name);
  }
  return text;
}

void list_functions(const std::string& name) {
  if (!name.empty()) return describe_function(Function(name));

  const std::vector<Function> functions = Function::all();
  std::vector<std::string_view> families;
  for (const Function& function : functions) {
    if (std::find(families.begin(), families.end(), function.family()) == families.end()) {
      families.push_back(function.family());
    }
  }
  Rows rows;
  for (const std::string_view family : families) {
    rows.push_back({std::string(family)});
    for (const Function& function : functions) {
      if (function.family() != family) continue;
      rows.push_back({fmt::format("  {}", function.name()), devices_of(function.get()),
                      std::string(function.description())});
    }
    rows.emplace_back();
  }
  print_rows(rows);
  print_line("'lamina functions NAME' gives a function's parameters and kernels.");
}

void list_formats(const std::string& name) {
  std::string known;
  for (int32_t i = 0; const lam_format_info* format = lam_format_at(i); ++i) {
    if (name == format->name) return describe_format(*format);
    known.append(i == 0 ? "" : ", ").append(format->name);
    if (!name.empty()) continue;
    describe_format(*format);
    write_out("\n");
  }
  if (!name.empty()) {
    fail(LAM_ERROR_VALUE, "unknown format '{}'; the formats are {}", excerpt(name), known);
  }
  print_line("In any format:");
  print_rows({{"format", "-r -w", "The format, where the file's extension does not tell it."},
              {"type", "-r", "The whole type, which may be abstract."},
              {"dtype", "-r", "The type under the dimensions."}},
             "  ");
}

void print_info() {
  std::string targets;
  for (int32_t i = 0; const char* target = lam_simd_available(i); ++i) {
    targets.append(i == 0 ? "" : ", ").append(target);
  }
  const int64_t cache = lam_cache_limit();
  Rows rows{{"version", lam_version()},
            {"SIMD target", lam_simd_target()},
            {"SIMD available", targets},
            {"threads", std::to_string(lam_thread_limit())},
            {"block cache", cache == 0 ? "off" : "up to " + format_bytes(cache)},
            {"functions", std::to_string(lam_table_function_count(nullptr))}};
  const Rows gpus = gpu_rows();
  rows.insert(rows.end(), gpus.begin(), gpus.end());
  print_rows(rows);
  check(lam_check_environment());
}

}  // namespace lamina::cli
