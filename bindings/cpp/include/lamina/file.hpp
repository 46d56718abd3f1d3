// Loading and saving arrays in C++. lamina/file.h documents the calls.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/file.h"

namespace lamina {

/// `load("a.txt", {.format = "csv", .settings = {{"delimiter", ";"}}})`.
struct FileOptions {
  std::string format{};
  std::string name{};
  std::vector<std::pair<std::string, std::string>> settings{};
  Type type{};
  Type dtype{};
  /// Returns false to cancel. An exception from it cancels too, and is rethrown.
  std::function<bool(int64_t done, int64_t total)> progress{};
};

namespace detail {

/// Refuses text that C would cut short.
inline const char* c_text(const std::string& text) {
  if (text.find('\0') == std::string::npos) return text.c_str();
  throw Error(LAM_ERROR_VALUE, "a path or an option holds a NUL character");
}

/// Calls `function` with the C form of the options, and throws the error that it returns.
inline void with_file_options(const FileOptions& given, const auto& function) {
  std::vector<lam_setting> settings;
  settings.reserve(given.settings.size());
  for (const auto& [name, value] : given.settings)
    settings.push_back({c_text(name), c_text(value)});

  auto options = default_options<lam_file_options>();
  options.format = given.format.empty() ? nullptr : given.format.c_str();
  options.name = given.name.empty() ? nullptr : given.name.c_str();
  options.settings = settings.data();
  options.setting_count = std::ssize(settings);
  options.type = given.type.get();
  options.dtype = given.dtype.get();

  struct Callback {
    const FileOptions* given;
    std::exception_ptr exception;
  } callback{&given, {}};
  if (given.progress) {
    options.progress_context = &callback;
    options.progress = [](void* context, int64_t done, int64_t total) -> lam_bool {
      Callback& state = *static_cast<Callback*>(context);
      try {
        return state.given->progress(done, total) ? 1 : 0;
      } catch (...) {
        state.exception = std::current_exception();
        return 0;
      }
    };
  }
  lam_error* error = function(&options);
  if (callback.exception) {
    lam_error_release(error);
    std::rethrow_exception(callback.exception);
  }
  check(error);
}

inline Array load_with(auto function, auto source, const FileOptions& given) {
  lam_array* result = nullptr;
  with_file_options(given, [&](const auto* options) { return function(source, options, &result); });
  return Array::adopt(result);
}

}  // namespace detail

inline Array load(const std::string& path, const FileOptions& options = {}) {
  return detail::load_with(lam_load, detail::c_text(path), options);
}

inline Array load_fd(int fd, const FileOptions& options = {}) {
  return detail::load_with(lam_load_fd, fd, options);
}

inline Array load_block(const Block& block, const FileOptions& options = {}) {
  return detail::load_with(lam_load_block, block.get(), options);
}

/// Loads from a copy of a file's bytes.
inline Array load_bytes(std::string_view bytes, const FileOptions& options = {}) {
  const Block block = Block::allocate(std::ssize(bytes));
  bytes.copy(block.data<char>(), bytes.size());
  return load_block(block, options);
}

inline void save(const std::string& path, const Array& array, const FileOptions& options = {}) {
  detail::with_file_options(options, [&](const auto* c_options) {
    return lam_save(detail::c_text(path), array.get(), c_options);
  });
}

inline void save_fd(int fd, const Array& array, const FileOptions& options) {
  detail::with_file_options(
      options, [&](const auto* c_options) { return lam_save_fd(fd, array.get(), c_options); });
}

inline Block save_block(const Array& array, const FileOptions& options) {
  lam_block* result = nullptr;
  detail::with_file_options(options, [&](const auto* c_options) {
    return lam_save_block(array.get(), c_options, &result);
  });
  return Block::adopt(result);
}

inline std::string save_bytes(const Array& array, const FileOptions& options) {
  const Block block = save_block(array, options);
  return {block.data<char>(), static_cast<size_t>(block.size())};
}

}  // namespace lamina
