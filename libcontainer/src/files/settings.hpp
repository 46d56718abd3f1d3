// The options of a format, as the caller gave them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "lamina/file.h"

namespace lamina::files {

constexpr lam_setting_info setting_info(const char* name, uint32_t flags, const char* description) {
  return {sizeof(lam_setting_info), name, flags, description};
}

/// Each lookup gives nothing if the option is not set, the last value if it is set twice, and a
/// LAM_ERROR_VALUE that says what it takes if it is malformed.
class Settings {
 public:
  explicit Settings(const lam_file_options& options);

  /// Refuses names that are not among those `known` with this LAM_SETTING_* flag.
  void check_known(std::string_view format, std::span<const lam_setting_info> known,
                   uint32_t use) const;

  std::optional<std::string_view> text(std::string_view name) const;
  std::optional<bool> flag(std::string_view name) const;
  /// An integer that is not negative.
  std::optional<int64_t> count(std::string_view name) const;
  /// The position of the value among `choices`, in any letter case.
  std::optional<size_t> choice(std::string_view name,
                               std::initializer_list<std::string_view> choices) const;

 private:
  std::span<const lam_setting> given_;
};

}  // namespace lamina::files
