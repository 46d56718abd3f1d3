// What a piece of expression text evaluates to, and its conversions.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "fuse/node.hpp"
#include "lamina/builder.h"
#include "lamina/function.hpp"
#include "text/number.hpp"

namespace lamina::text {

struct Object;

template <class T, class... Choices>
concept OneOf = (std::same_as<T, Choices> || ...);

struct None {};
struct Ellipsis {};

/// A list, tuple or record. It is an array, a shape or a key only once it is used as one.
struct Group {
  enum class Kind : uint8_t { kList, kTuple, kRecord };

  Kind kind = Kind::kList;
  std::vector<Object> items;
  std::vector<std::string> names{};
};

struct Object {
  Object() noexcept = default;
  template <
      OneOf<Ellipsis, Number, std::string, Slice, Type, Function, Array, fuse::NodeRef, Group> T>
  Object(T value) : content(std::in_place_type<T>, std::move(value)) {}
  // Out of line, since a variant's are large.
  Object(const Object& other);
  Object(Object&& other) noexcept;
  Object& operator=(Object&& other) noexcept;
  ~Object();

  template <class T>
  const T* as() const noexcept {
    return std::get_if<T>(&content);
  }
  /// The items of a list or tuple.
  const std::vector<Object>* sequence() const noexcept {
    const auto* group = as<Group>();
    return group != nullptr && group->kind != Group::Kind::kRecord ? &group->items : nullptr;
  }

  /// A call gives a node. Only the calls that say so take an object with one in it.
  std::variant<None, Ellipsis, Number, std::string, Slice, Type, Function, Array, fuse::NodeRef,
               Group>
      content;
};

/// Evaluates the nodes in these objects, at any depth, and puts their arrays in their places.
/// Returns where those came from.
std::vector<fuse::Provenance> settle(std::span<Object* const> objects);

/// Copies or retains what the value borrows.
Object from_value(const lam_value& value);

/// For messages: "a float", "an array of type 3 * int64".
std::string describe(const Object& object);

/// As an operand, where a tuple means what a list does.
Array to_array(const Object& object, const lam_build_options* options = nullptr);
/// As the value of the whole text, where tuples and records hold their arrays without a copy.
Array to_result(const Object& object);

/// The value of an integer, or of an array that is one present integer. A bool is not one.
std::optional<Integer> as_integer(const Object& object);
/// These name the `role` of an object that will not do.
int64_t to_int64(const Object& object, std::string_view role);
/// From a list, a tuple, an array of one dimension or a single integer.
std::vector<int64_t> to_ints(const Object& object, std::string_view role);
Type to_type(const Object& object, std::string_view role);

}  // namespace lamina::text
