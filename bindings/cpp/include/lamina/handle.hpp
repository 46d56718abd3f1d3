// Ownership of the C ABI's handles.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "lamina/base.h"
#include "lamina/error.hpp"

namespace lamina {

/// A counted reference to a C object, or none. `Derived` is the class that gives it methods.
template <class Derived, class T, void (*Retain)(const T*), void (*Release)(const T*)>
class Handle {
 public:
  Handle() noexcept = default;
  Handle(const Handle& other) noexcept : pointer_(other.pointer_) {
    if (pointer_ != nullptr) Retain(pointer_);
  }
  Handle(Handle&& other) noexcept : pointer_(other.release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Handle() {
    if (pointer_ != nullptr) Release(pointer_);
  }

  /// Takes over a reference that the caller owns.
  static Derived adopt(T* owned) noexcept {
    Derived result;
    result.pointer_ = owned;
    return result;
  }
  /// Takes a new reference to a borrowed object.
  static Derived borrow(const T* borrowed) noexcept {
    Retain(borrowed);
    return adopt(const_cast<T*>(borrowed));
  }
  /// Calls `function(arguments..., &out)` and owns the result, or throws its error.
  template <class Function, class... Arguments>
  static Derived from(Function function, Arguments... arguments) {
    T* result = nullptr;
    check(function(arguments..., &result));
    return adopt(result);
  }

  T* get() const noexcept { return pointer_; }
  /// Gives the reference to the caller.
  [[nodiscard]] T* release() noexcept { return std::exchange(pointer_, nullptr); }
  explicit operator bool() const noexcept { return pointer_ != nullptr; }

 private:
  T* pointer_ = nullptr;
};

/// The deleter of a C object with one owner.
template <auto Release>
struct Releaser {
  void operator()(auto* object) const noexcept { Release(object); }
};

/// Calls `function(arguments..., &out)` for a lam_string and returns its bytes.
template <class Function, class... Arguments>
std::string string_from(Function function, Arguments... arguments) {
  lam_string* result = nullptr;
  check(function(arguments..., &result));
  const std::unique_ptr<lam_string, Releaser<lam_string_release>> owner(result);
  return {lam_string_data(result), lam_string_size(result)};
}

/// A zeroed option struct with its size set.
template <class Options>
constexpr Options default_options() noexcept {
  Options options{};
  options.struct_size = sizeof(Options);
  return options;
}

}  // namespace lamina
