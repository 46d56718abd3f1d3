// Arrays of a C++ element type, in new memory or in yours. docs/cpp.md lists the forms.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/array.hpp"
#include "lamina/type_of.hpp"

namespace lamina {

namespace detail {

/// Lets `{rows, items.size()}` mix integer types without narrowing.
struct Integer {
  constexpr Integer(std::integral auto number) noexcept : value(static_cast<int64_t>(number)) {}
  constexpr operator int64_t() const noexcept { return value; }
  int64_t value;
};

template <class T>
concept IntegerSequence = Sequence<T> && std::integral<ItemOf<T>>;

struct Integers {
  Integers(std::initializer_list<Integer> list) : values(list.begin(), list.end()) {}
  Integers(const IntegerSequence auto& list) : values(std::begin(list), std::end(list)) {}
  std::vector<int64_t> values;
};

}  // namespace detail

/// A shape, with a step for each dimension unless it is in C order. Steps count elements, not
/// bytes, so a descriptor suits any element type. `{}` has no dimensions.
class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(std::initializer_list<detail::Integer> shape) : shape_(shape.begin(), shape.end()) {}
  Descriptor(const detail::IntegerSequence auto& shape)
      : shape_(std::begin(shape), std::end(shape)) {}
  explicit Descriptor(detail::Integers shape, detail::Integers steps)
      : shape_(std::move(shape.values)), steps_(std::move(steps.values)) {
    if (steps_.size() != shape_.size()) {
      throw Error(LAM_ERROR_VALUE, std::to_string(steps_.size()) + " steps for " +
                                       std::to_string(shape_.size()) + " dimensions");
    }
  }

  /// The shape of a rectangular array, and its steps if its strides are whole elements.
  static Descriptor of(const Array& array) {
    if (!array.is(LAM_ARRAY_RECTANGULAR)) {
      throw Error(LAM_ERROR_TYPE,
                  "'" + array.pattern().str() + "' has no descriptor: it is ragged");
    }
    const int64_t size = array.dtype().datasize();
    if (!array.is(LAM_ARRAY_STRIDED) || array.is(LAM_ARRAY_C_CONTIGUOUS) || size <= 0) {
      return array.shape();
    }
    std::vector<int64_t> steps;
    for (const int64_t stride : array.strides()) {
      if (stride % size != 0) return array.shape();
      steps.push_back(stride / size);
    }
    return Descriptor(array.shape(), steps);
  }

  std::span<const int64_t> shape() const noexcept { return shape_; }
  /// Empty for C order.
  std::span<const int64_t> steps() const noexcept { return steps_; }

 private:
  std::vector<int64_t> shape_;
  std::vector<int64_t> steps_;
};

/// A source of memory. A default-constructed one is Lamina's own.
class Allocator {
 public:
  Allocator() noexcept = default;
  Allocator(const lam_allocator& allocator) noexcept : allocator_(allocator) {}
  /// A std::pmr::memory_resource, or anything with its two calls. It must outlive the arrays.
  template <class Resource>
    requires requires(Resource& source, size_t n) {
      source.deallocate(source.allocate(n, n), n, n);
    }
  Allocator(Resource* resource) noexcept : allocator_(default_options<lam_allocator>()) {
    allocator_.context = resource;
    allocator_.allocate = [](void* context, size_t size, size_t align) -> void* {
      try {
        return static_cast<Resource*>(context)->allocate(size, align);
      } catch (...) {
        return nullptr;
      }
    };
    allocator_.deallocate = [](void* context, void* data, size_t size, size_t align) noexcept {
      static_cast<Resource*>(context)->deallocate(data, size, align);
    };
  }

  /// For the `allocator` member of an option struct.
  const lam_allocator* get() const noexcept {
    return allocator_.struct_size != 0 ? &allocator_ : nullptr;
  }

 private:
  lam_allocator allocator_{};
};

/// An owner that calls `release()`, which must not throw, when its last user has gone.
template <std::invocable Release>
std::shared_ptr<const void> on_release(Release release) {
  return {nullptr, [call = std::move(release)](const void*) mutable { call(); }};
}

namespace detail {

/// A descriptor in bytes: its strides, and how far its items reach from the first one.
struct Reach {
  Reach(const Descriptor& descriptor, int64_t item_size) : size(item_size) {
    const std::span<const int64_t> shape = descriptor.shape();
    strides.resize(shape.size());
    bool empty = false;
    bool overflow = false;
    int64_t dense = 1;
    for (size_t i = shape.size(); i-- > 0;) {
      if (shape[i] < 0) {
        throw Error(LAM_ERROR_VALUE, "an extent is negative: " + std::to_string(shape[i]));
      }
      empty = empty || shape[i] == 0;
      const int64_t last = shape[i] > 0 ? shape[i] - 1 : 0;
      const int64_t step = descriptor.steps().empty() ? dense : descriptor.steps()[i];
      int64_t span = 0;
      overflow = overflow || __builtin_mul_overflow(dense, last + 1, &dense) ||
                 __builtin_mul_overflow(step, item_size, &strides[i]) ||
                 __builtin_mul_overflow(last, strides[i], &span) ||
                 (span < 0 ? __builtin_sub_overflow(size, span, &size)
                           : __builtin_add_overflow(size, span, &size));
      if (span < 0 && !overflow) before -= span;
    }
    if (overflow) throw Error(LAM_ERROR_VALUE, "size is past the limit of 2^63 - 1");
    if (empty) before = size = 0;
  }

  std::vector<int64_t> strides;
  int64_t before = 0;  // from the lowest item to the first
  int64_t size;        // from the lowest item to the end of the highest
};

/// Elements that an array is to view.
template <class T>
struct Memory {
  using Element = T;
  T* data;
  int64_t count;  // -1 if it is not known
  std::shared_ptr<const void> owner;
};

template <class Data>
concept Contiguous = requires(Data& items) { std::data(items) + std::size(items); };
template <class Data>
concept SmartPointer = requires(Data& pointer) {
  typename Data::element_type;
  pointer.get();
};
template <class Data>
concept Storage = std::is_pointer_v<std::remove_cvref_t<Data>> || Contiguous<Data> ||
                  SmartPointer<std::remove_cvref_t<Data>>;
template <class Owner>
concept Shareable = std::convertible_to<Owner, std::shared_ptr<const void>>;

template <class Data>
auto memory_of(Data&& data) {
  using Bare = std::remove_cvref_t<Data>;
  if constexpr (std::is_pointer_v<Bare>) {
    return Memory<std::remove_pointer_t<Bare>>{data, -1, nullptr};
  } else if constexpr (SmartPointer<Bare>) {
    auto* const first = data.get();
    return Memory<typename Bare::element_type>{first, -1, std::forward<Data>(data)};
  } else {
    using T = std::remove_pointer_t<decltype(std::data(data))>;
    if constexpr (std::is_lvalue_reference_v<Data> || std::ranges::enable_borrowed_range<Bare>) {
      return Memory<T>{std::data(data), std::ssize(data), nullptr};
    } else {
      const auto kept = std::make_shared<Bare>(std::forward<Data>(data));
      return Memory<T>{std::data(*kept), std::ssize(*kept), kept};
    }
  }
}

}  // namespace detail

/// New memory, all zero: optional elements are missing and strings empty.
template <class T>
Array make_array(const Descriptor& descriptor, const Allocator& allocator = {}) {
  const Type dtype = type_of<T>();
  if (descriptor.steps().empty()) {
    auto options = default_options<lam_array_options>();
    options.allocator = allocator.get();
    return Array::empty(dtype, descriptor.shape(), &options);
  }
  if (!dtype.concrete() || dtype.is(LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS)) {
    throw Error(LAM_ERROR_TYPE, "a new array of '" + dtype.str() + "' cannot be given steps");
  }
  const detail::Reach reach(descriptor, dtype.datasize());
  const Block block = Block::allocate(reach.size, LAM_BLOCK_ZEROED, allocator.get());
  return Array::wrap(dtype, descriptor.shape(), {block.get(), reach.before, reach.strides.data()});
}

template <class T>
Array make_array(std::initializer_list<detail::Integer> shape, detail::Integers steps,
                 const Allocator& allocator = {}) {
  return make_array<T>(Descriptor(shape, std::move(steps)), allocator);
}

/// `make_array<float, 10, 20>()`, which suits a `View<float, 10, 20>`.
template <class T, int64_t Extent, int64_t... Extents>
Array make_array(const Allocator& allocator = {}) {
  static_assert(((Extent >= 0) && ... && (Extents >= 0)), "extents must not be negative");
  return make_array<T>({Extent, Extents...}, allocator);
}

/// A view of `data`, which begins with element (0, 0, ...); read-only if the elements are const.
/// It borrows a pointer, a span or a named container, and takes over a smart pointer or a container
/// that is moved in. It also keeps `owner`, a smart pointer or `on_release(...)`, while the memory
/// is in use; if the call fails, it lets go at once. `T` may be left out.
template <class T = void, detail::Storage Data, detail::Shareable Owner = std::nullptr_t>
Array make_array(Data&& data, const Descriptor& descriptor, Owner owner = nullptr) {
  std::shared_ptr<const void> shared = std::move(owner);
  auto memory = detail::memory_of(std::forward<Data>(data));
  using Element = typename decltype(memory)::Element;
  static_assert(Plain<Element>, "the elements must be numbers, or have a lamina::type_text");
  static_assert(std::is_void_v<T> || std::same_as<const T, const Element>,
                "the data are of another type; for a shape and steps, use lamina::Descriptor");

  const detail::Reach reach(descriptor, sizeof(Element));
  const bool bounded = memory.count >= 0;
  const int64_t before = bounded || memory.data == nullptr ? 0 : reach.before;
  const Block block =
      Block::wrap(reinterpret_cast<const std::byte*>(memory.data) - before,
                  bounded ? memory.count * int64_t{sizeof(Element)} : reach.size,
                  std::is_const_v<Element> || std::is_const_v<T> ? LAM_BLOCK_READONLY : 0,
                  std::pair(std::move(memory.owner), std::move(shared)));
  return Array::wrap(type_of<Element>(), descriptor.shape(),
                     {block.get(), before, reach.strides.data()});
}

template <class T = void, detail::Storage Data, detail::Shareable Owner = std::nullptr_t>
Array make_array(Data&& data, detail::Integers shape, detail::Integers steps,
                 Owner owner = nullptr) {
  return make_array<T>(std::forward<Data>(data), Descriptor(std::move(shape), std::move(steps)),
                       std::move(owner));
}

}  // namespace lamina
