#include "files/settings.hpp"

#include <charconv>
#include <string>

#include "files/ascii.hpp"
#include "lamina/support/caret.hpp"

namespace lamina::files {

Settings::Settings(const lam_file_options& options)
    : given_(required_list(options.settings, options.setting_count, "settings")) {
  for (const lam_setting& setting : given_) {
    required(setting.name, "the name of a setting");
    required(setting.value, "the value of a setting");
  }
}

void Settings::check_known(std::string_view format, std::span<const lam_setting_info> known,
                           uint32_t use) const {
  for (const lam_setting& setting : given_) {
    const std::string_view name = setting.name;
    std::string names;
    bool found = false;
    for (const lam_setting_info& info : known) {
      if ((info.flags & use) == 0) continue;
      found = found || name == info.name;
      names += names.empty() ? "the options are " : ", ";
      names += info.name;
    }
    if (found) continue;
    fail(LAM_ERROR_VALUE, "unknown option '{}' for {} {}; {}", excerpt(name),
         use == LAM_SETTING_LOAD ? "loading" : "saving", format,
         names.empty() ? "there are none" : names);
  }
}

std::optional<std::string_view> Settings::text(std::string_view name) const {
  std::optional<std::string_view> value;
  for (const lam_setting& setting : given_) {
    if (name == setting.name) value = setting.value;
  }
  return value;
}

std::optional<bool> Settings::flag(std::string_view name) const {
  const auto position = choice(name, {"true", "false"});
  if (!position) return {};
  return *position == 0;
}

std::optional<int64_t> Settings::count(std::string_view name) const {
  const auto value = text(name);
  if (!value) return {};
  int64_t result = 0;
  const char* end = value->data() + value->size();
  const auto [stop, error] = std::from_chars(value->data(), end, result);
  if (error != std::errc() || stop != end || result < 0) {
    fail(LAM_ERROR_VALUE, "the option {} takes a whole number from 0 up, not '{}'", name,
         excerpt(*value));
  }
  return result;
}

std::optional<size_t> Settings::choice(std::string_view name,
                                       std::initializer_list<std::string_view> choices) const {
  const auto value = text(name);
  if (!value) return {};
  std::string listed;
  size_t position = 0;
  for (const std::string_view candidate : choices) {
    if (equals_any_case(*value, candidate)) return position;
    if (position++ > 0) listed += position == choices.size() ? " or " : ", ";
    listed += fmt::format("'{}'", candidate);
  }
  fail(LAM_ERROR_VALUE, "the option {} takes {}, not '{}'", name, listed, excerpt(*value));
}

}  // namespace lamina::files
