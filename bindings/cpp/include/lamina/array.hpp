// Arrays and their views in C++.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/block.hpp"
#include "lamina/device.hpp"
#include "lamina/type.hpp"
#include "lamina/view.h"

namespace lamina {

/// A borrowed list of values that can also be written in braces, for parameters only.
template <class T>
class List : public std::span<const T> {
 public:
  using std::span<const T>::span;
  constexpr List(std::span<const T> values) noexcept : std::span<const T>(values) {}
  constexpr List(std::initializer_list<T> values) noexcept
      : std::span<const T>(values.begin(), values.size()) {}
  constexpr int32_t count() const noexcept { return static_cast<int32_t>(this->size()); }
};

/// Python's `start:stop:step`. `Slice{}` is a whole dimension.
struct Slice {
  std::optional<int64_t> start{};
  std::optional<int64_t> stop{};
  std::optional<int64_t> step{};
};

/// One item of a key: an integer, a Slice, a field name, `ellipsis` or `new_axis`.
struct Key : lam_key {
  constexpr explicit Key(lam_key item) noexcept : lam_key(item) {}
  template <std::integral Integer>
  constexpr Key(Integer index) noexcept
      : lam_key{LAM_KEY_INDEX, static_cast<int64_t>(index), 0, 0, nullptr, 0} {
    // An unsigned index that has wrapped must not count from the end.
    if (std::is_unsigned_v<Integer> && start < 0) start = INT64_MAX;
  }
  constexpr Key(const Slice& slice) noexcept
      : lam_key{LAM_KEY_SLICE, part(slice.start), part(slice.stop), part(slice.step), nullptr, 0} {}
  template <std::convertible_to<std::string_view> Text>
  constexpr Key(const Text& field) noexcept : lam_key{LAM_KEY_NAME, 0, 0, 0, nullptr, 0} {
    const std::string_view text = field;
    name = text.data();
    name_size = text.size();
  }
  /// A field by position, through all dimensions.
  static constexpr Key field(int64_t position) noexcept {
    return Key(lam_key{LAM_KEY_FIELD, position, 0, 0, nullptr, 0});
  }

 private:
  static constexpr int64_t part(std::optional<int64_t> value) noexcept {
    if (!value) return LAM_OMITTED;
    return *value == LAM_OMITTED ? LAM_OMITTED + 1 : *value;
  }
};
static_assert(sizeof(Key) == sizeof(lam_key));

inline constexpr Key ellipsis{lam_key{LAM_KEY_ELLIPSIS, 0, 0, 0, nullptr, 0}};
inline constexpr Key new_axis{lam_key{LAM_KEY_NEW_AXIS, 0, 0, 0, nullptr, 0}};

// lamina/values.hpp defines these, and the members of Array that use them.
class Literal;
namespace detail {
template <class T>
struct Reading;
}

/// A view of shared memory: copying an Array copies no values. A default-constructed one is null.
/// lamina/array.h and lamina/view.h document the calls.
class Array : public Handle<Array, lam_array, lam_array_retain, lam_array_release> {
 public:
  Array() noexcept = default;
  Array(const Array&) noexcept = default;
  Array(Array&&) noexcept = default;
  /// Assigning to a variable makes it another view.
  Array& operator=(const Array&) & noexcept = default;
  Array& operator=(Array&&) & noexcept = default;
  /// Assigning to a view just taken stores values: `x[0] = y`, `x(1, 2) = 5`.
  void operator=(const Array& source) && { assign(source); }
  inline void operator=(const Literal& value) &&;

  static Array empty(const Type& type, const lam_array_options* options = nullptr) {
    return from(lam_array_empty, type.get(), options);
  }
  static Array empty(const Type& dtype, List<int64_t> shape,
                     const lam_array_options* options = nullptr) {
    return from(lam_array_new, dtype.get(), shape.count(), shape.data(), options);
  }
  /// Makes `{0}` a shape, which would otherwise be taken for null options.
  static Array empty(const Type& dtype, std::initializer_list<int64_t> shape,
                     const lam_array_options* options = nullptr) {
    return empty(dtype, List<int64_t>(shape), options);
  }
  static Array wrap(const Type& dtype, List<int64_t> shape, const lam_place& data) {
    return from(lam_array_wrap, dtype.get(), shape.count(), shape.data(), &data);
  }
  static Array wrap(const Type& type, const Block& block, int64_t offset = 0) {
    return from(lam_array_wrap_type, type.get(), block.get(), offset);
  }

  uint32_t flags() const noexcept { return lam_array_flags(get()); }
  /// Whether any of these LAM_ARRAY_* bits is set.
  bool is(uint32_t bits) const noexcept { return (flags() & bits) != 0; }
  int32_t ndim() const noexcept { return lam_array_ndim(get()); }
  std::span<const int64_t> shape() const noexcept {
    return {lam_array_shape(get()), static_cast<size_t>(ndim())};
  }
  /// In bytes; empty unless the array is strided.
  std::span<const int64_t> strides() const noexcept {
    const int64_t* data = lam_array_strides(get());
    return {data, data != nullptr ? static_cast<size_t>(ndim()) : 0};
  }
  /// An address in the memory of `device()`.
  void* data() const noexcept { return lam_array_data(get()); }
  Device device() const noexcept { return Device(lam_array_device(get())); }
  Type dtype() const noexcept { return Type::borrow(lam_array_dtype(get())); }
  Type type() const { return Type::from(lam_array_type, get()); }
  Type pattern() const { return Type::from(lam_array_pattern, get()); }
  int64_t length() const {
    int64_t result = 0;
    check(lam_array_length(get(), &result));
    return result;
  }

  Array index(List<Key> key) const {
    return from(lam_array_index, get(), key.data(), std::ssize(key));
  }
  Array operator[](const Key& item) const { return index({item}); }
  /// `x(1, Slice{2, 5}, "name")`.
  template <class... Items>
  Array operator()(const Items&... items) const {
    return index(std::initializer_list<Key>{Key(items)...});
  }
  Array fields(List<Key> names) const {
    return from(lam_array_select_fields, get(), names.data(), std::ssize(names));
  }
  Array transpose() const { return from(lam_array_transpose, get(), nullptr, 0); }
  Array transpose(List<int32_t> axes) const { return with_axes(lam_array_transpose, axes); }
  Array squeeze() const { return from(lam_array_squeeze, get(), nullptr, 0); }
  Array squeeze(List<int32_t> axes) const { return with_axes(lam_array_squeeze, axes); }
  Array flip() const { return from(lam_array_flip, get(), nullptr, 0); }
  Array flip(List<int32_t> axes) const { return with_axes(lam_array_flip, axes); }
  Array reshape(List<int64_t> extents, uint32_t flags = 0) const {
    return from(lam_array_reshape, get(), extents.count(), extents.data(), flags);
  }
  Array broadcast(List<int64_t> extents) const {
    return from(lam_array_broadcast, get(), extents.count(), extents.data());
  }
  std::vector<Array> split(int64_t count, int32_t axis = 0) const {
    std::vector<lam_array*> handles(count > 0 ? static_cast<size_t>(count) : 1);
    std::vector<Array> parts;
    parts.reserve(handles.size());
    check(lam_array_split(get(), axis, count, handles.data()));
    for (lam_array* handle : handles) parts.push_back(adopt(handle));
    return parts;
  }
  Array as_readonly() const { return from(lam_array_readonly, get()); }

  Array copy(const lam_copy_options* options = nullptr) const {
    return from(lam_array_copy, get(), options);
  }
  /// A copy converted to `element`; values that it cannot hold are an error.
  Array copy(const Type& element) const {
    auto options = default_options<lam_copy_options>();
    options.dtype = element.get();
    return copy(&options);
  }
  /// The array itself if it is compact and in this order, or else such a copy.
  Array contiguous(int32_t order = LAM_ORDER_C) const {
    auto options = default_options<lam_copy_options>();
    options.order = order;
    options.if_needed = 1;
    return copy(&options);
  }
  /// A compact copy there, or the array itself if it is there already.
  Array to_device(Device where) const { return from(lam_array_to_device, get(), where.get()); }
  void assign(const Array& source) const { check(lam_array_assign(get(), source.get())); }
  inline void assign(const Literal& value) const;
  /// The value as a number, string, std::optional, std::vector, std::array or std::tuple.
  template <class T>
  T as() const {
    return detail::Reading<T>::read(*this);
  }
  bool equals(const Array& other, uint32_t flags = 0) const {
    lam_bool result = 0;
    check(lam_array_equal(get(), other.get(), flags, &result));
    return result != 0;
  }
  std::string str(const lam_print_options* options = nullptr) const {
    return string_from(lam_array_print, get(), options);
  }
  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                      const Array& array) {
    return stream << (array ? array.str() : "<no array>");
  }

 private:
  Array with_axes(decltype(&lam_array_flip) function, List<int32_t> axes) const {
    const int32_t none = 0;  // NULL would mean all axes
    return from(function, get(), axes.empty() ? &none : axes.data(), axes.count());
  }
};

}  // namespace lamina
