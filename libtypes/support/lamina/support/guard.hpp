// The boundary between exceptions inside a library and errors on the C ABI.
#pragma once

#include <algorithm>
#include <cstring>
#include <new>
#include <span>
#include <stdexcept>
#include <string_view>

#include "lamina/error.hpp"
#include "lamina/support/format.hpp"

namespace lamina {

[[noreturn, gnu::cold, gnu::noinline]] inline void vfail(int32_t kind, int32_t code,
                                                         fmt::string_view format,
                                                         fmt::format_args arguments) {
  throw Error(kind, fmt::vformat(format, arguments), code);
}

/// Throws an Error of one of the LAM_ERROR_* kinds.
template <class... Arguments>
[[noreturn]] void fail(int32_t kind, fmt::format_string<const Arguments&...> format,
                       const Arguments&... arguments) {
  vfail(kind, LAM_CODE_NONE, format_text(format), fmt::make_format_args(arguments...));
}

/// Throws a LAM_ERROR_VALUE with one of the LAM_CODE_* codes.
template <class... Arguments>
[[noreturn]] void fail_with_code(int32_t code, fmt::format_string<const Arguments&...> format,
                                 const Arguments&... arguments) {
  vfail(LAM_ERROR_VALUE, code, format_text(format), fmt::make_format_args(arguments...));
}

/// The exception being handled, as an error. The only place where one becomes the other.
[[gnu::cold, gnu::noinline]] inline lam_error* current_error() noexcept {
  const auto make = [](int32_t kind, int32_t code, int64_t offset, std::string_view message) {
    return lam_error_new(kind, code, offset, message.data(), message.size());
  };
  try {
    throw;
  } catch (const Error& error) {
    return make(error.kind(), error.code(), error.offset(), error.what());
  } catch (const DeviceMemoryError& error) {
    return make(LAM_ERROR_MEMORY, LAM_CODE_DEVICE_MEMORY, -1, error.what());
  } catch (const std::bad_alloc&) {
    return lam_error_out_of_memory();
  } catch (const std::length_error&) {
    return lam_error_out_of_memory();
  } catch (const std::exception& error) {
    return make(LAM_ERROR_INTERNAL, LAM_CODE_NONE, -1, error.what());
  } catch (...) {
    return make(LAM_ERROR_INTERNAL, LAM_CODE_NONE, -1, "unexpected exception");
  }
}

/// Runs the body of a C function.
lam_error* guard(auto&& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// What a pointer argument points to.
template <class T>
T& required(T* pointer, const char* name) {
  if (pointer == nullptr) fail(LAM_ERROR_VALUE, "argument '{}' is NULL", name);
  return *pointer;
}

/// A pointer argument to an opaque handle.
template <class T>
T* required_handle(T* pointer, const char* name) {
  if (pointer == nullptr) fail(LAM_ERROR_VALUE, "argument '{}' is NULL", name);
  return pointer;
}

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_count(int64_t count, const char* name) {
  fail(LAM_ERROR_VALUE, "the count of '{}' is {}: {}", name,
       count < 0 ? "negative" : "more than memory can hold", count);
}

/// An argument that is `count` values, which may be NULL if it is empty. A count that no address
/// space could hold is refused, and with it a -1 that was passed for a size_t.
template <class T>
std::span<const T> required_list(const T* values, int64_t count, const char* name) {
  constexpr uint64_t kMostBytes = uint64_t{1} << 56;
  if (static_cast<uint64_t>(count) > kMostBytes / sizeof(T)) fail_count(count, name);
  if (count == 0) return {};
  return {required_handle(values, name), static_cast<size_t>(count)};
}

/// The same for text.
inline std::string_view required_text(const char* data, size_t size, const char* name) {
  return {required_list(data, static_cast<int64_t>(size), name).data(), size};
}

/// Refuses the flags of a later version, which would otherwise be ignored.
inline void check_flags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) != 0) {
    fail(LAM_ERROR_UNSUPPORTED, "a flag is set that Lamina {} does not know", lam_version());
  }
}

/// Runs the body of a C function whose result, a Handle or unique_ptr, goes to `*out`.
template <class T>
lam_error* produce(T** out, auto&& body) noexcept {
  return guard([&] {
    T*& result = required(out, "out");
    result = body().release();
  });
}

/// The same for a body that returns text.
inline lam_error* produce_string(lam_string** out, auto&& body) noexcept {
  return guard([&] {
    required(out, "out");
    const auto text = body();
    check(lam_string_new(text.data(), text.size(), out));
  });
}

/// Refuses what is the size of no struct: zero, that of a pointer, or whatever memory held.
inline void check_struct_size(size_t size) {
  constexpr size_t kLargest = 4096;
  if (size <= sizeof(size_t) || size % alignof(size_t) != 0 || size > kLargest) {
    fail(LAM_ERROR_VALUE, "a struct_size of {} is not the sizeof of its struct", size);
  }
}

/// A caller's option struct, which may be NULL, or shorter or longer than this library's.
template <class Options>
Options read_options(const Options* given) {
  Options options{};
  if (given != nullptr) {
    check_struct_size(given->struct_size);
    const auto* bytes = reinterpret_cast<const char*>(given);
    const size_t known = std::min(given->struct_size, sizeof(Options));
    if (std::any_of(bytes + known, bytes + given->struct_size, [](char b) { return b != 0; })) {
      fail(LAM_ERROR_UNSUPPORTED, "an option is set that Lamina {} does not know", lam_version());
    }
    std::memcpy(&options, given, known);
  }
  options.struct_size = sizeof(Options);
  return options;
}

}  // namespace lamina
