// Calls of the C functions, with each argument spoilt in turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <set>
#include <span>
#include <string_view>
#include <type_traits>

namespace lamina::test {

/// What an argument or a member is, which says what is wrong for it.
enum class Role : uint8_t {
  kRequired,  // a pointer: NULL
  kOptional,  // a pointer that may be NULL
  kOut,       // a result: NULL. A failure must not write to it
  kMaybeOut,  // the same, but it may be NULL
  kCount,     // of what a pointer points to: negative, or more than memory holds
  kNatural,   // negative
  kLimit,     // below -1, which means none
  kIndex,     // far out of range either way
  kChoice,    // one of some constants: negative, or above `most`
  kFlags,     // any bit that `most` lacks
  kAny,       // nothing, but extremes must not crash
};

/// Something that an argument points to, directly or not.
struct Part {
  template <class T>
  Part(T& member, Role its_role = Role::kRequired, int64_t its_most = 0)
      : address(&member), size(sizeof(T)), role(its_role), most(its_most) {}

  void* address;
  size_t size;
  Role role;
  int64_t most;
};

struct Argument {
  Argument(Role its_role) : role(its_role) {}
  Argument(int64_t number, Role its_role, int64_t its_most = 0)
      : value(number), role(its_role), most(its_most) {}
  /// A struct that begins with `struct_size` is also tried with wrong sizes, and with a tail.
  template <class T>
  Argument(T* pointer, std::initializer_list<Part> its_parts = {}, Role its_role = Role::kRequired)
      : value(reinterpret_cast<intptr_t>(pointer)), role(its_role), parts(its_parts) {
    if constexpr (requires { pointer->struct_size; }) struct_size = sizeof(T);
    if constexpr (requires { pointer->private_data; }) arrow_size = sizeof(T);
  }

  int64_t value = 0;
  Role role;
  int64_t most = 0;
  std::span<const Part> parts;
  size_t struct_size = 0;
  size_t arrow_size = 0;  // a call marks such a struct as released, which is undone
};

class Spoiler {
 public:
  /// Each wrong value must give an error of the right kind, and then the right ones must work.
  void call(std::string_view function, std::initializer_list<Argument> arguments);
  /// The same for a function that would need a GPU to work.
  void call_in_vain(std::string_view function, std::initializer_list<Argument> arguments);

  /// Gives NULL and extreme numbers to the functions that cannot fail, and reports each other one
  /// that has not been called.
  void finish();

 private:
  std::set<std::string_view> called_;
};

}  // namespace lamina::test
