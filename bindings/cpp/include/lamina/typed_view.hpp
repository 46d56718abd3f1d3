// Typed views: an address and extents, for loops of your own on the host or in a CUDA kernel.
//
// Making a view checks the array once; indexing checks nothing. A view is trivially copyable and
// owns nothing, so some Array of the same memory must outlive it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "lamina/array.hpp"
#include "lamina/type_of.hpp"

#ifdef __CUDACC__
#define LAMINA_HOST_DEVICE __host__ __device__
#else
#define LAMINA_HOST_DEVICE
#endif

namespace lamina {

/// An extent that is known only at run time.
inline constexpr int64_t dynamic = -1;

namespace detail {

struct ViewDemands {
  Type element;
  int64_t align;
  std::span<const int64_t> extents;
  bool writable;
  bool contiguous;
  bool optional;
};

/// Why a view with these demands cannot show the array, or "".
inline std::string view_fault(const Array& array, const ViewDemands& demands) {
  const std::span<const int64_t> shape = array.shape();
  if (shape.size() != demands.extents.size()) {
    return "its rank is not " + std::to_string(demands.extents.size());
  }
  const Type dtype = array.dtype();
  if (dtype.optional() != demands.optional) {
    return dtype.optional() ? "its elements are optional, which takes an OptionalView"
                            : "its elements are not optional";
  }
  if (dtype.tag() == demands.element.tag() && dtype.tag() <= LAM_TAG_COMPLEX128) {
    if (dtype.is(LAM_TYPE_BIG_ENDIAN) != demands.element.is(LAM_TYPE_BIG_ENDIAN) &&
        dtype.datasize() > 1) {
      return "its byte order differs";
    }
  } else if (dtype.with_optional(false) != demands.element) {
    return "its elements have another type or layout";
  }
  if (array.is(LAM_ARRAY_COLUMNS)) return "its fields are stored as columns";
  if (!array.is(LAM_ARRAY_STRIDED)) return "it is not strided";
  if (demands.writable && array.is(LAM_ARRAY_READONLY)) {
    return "it is read-only, which takes a view of const elements";
  }

  bool empty = false;
  auto address_bits = reinterpret_cast<uintptr_t>(array.data());
  for (size_t i = 0; i < shape.size(); ++i) {
    if (demands.extents[i] != dynamic && demands.extents[i] != shape[i]) {
      return "the extent of dimension " + std::to_string(i) + " is not " +
             std::to_string(demands.extents[i]);
    }
    empty = empty || shape[i] == 0;
    if (shape[i] > 1) address_bits |= static_cast<uintptr_t>(array.strides()[i]);
  }
  if (empty) return "";
  if (address_bits % static_cast<uintptr_t>(demands.align) != 0) return "it is not aligned";
  if (demands.contiguous && !array.is(LAM_ARRAY_C_CONTIGUOUS)) {
    return "it is not contiguous in C order, which takes a StridedView";
  }
  return "";
}

/// Integers that take no room if there are none. Device code cannot call std::array's members.
template <size_t Count, class Tag = void>
struct Int64s {
  int64_t at[Count] = {};
};
template <class Tag>
struct Int64s<0, Tag> {};

template <size_t Rank>
class Strides {
 public:
  Strides() = default;
  explicit Strides([[maybe_unused]] const int64_t* strides) noexcept {
    if constexpr (Rank > 0) {
      for (size_t i = 0; i < Rank; ++i) strides_.at[i] = strides[i];
    }
  }

  LAMINA_HOST_DEVICE int64_t operator[](size_t dim) const noexcept { return strides_.at[dim]; }
  LAMINA_HOST_DEVICE int64_t offset(std::integral auto... index) const noexcept {
    int64_t sum = 0;
    [[maybe_unused]] size_t dim = 0;
    if constexpr (Rank > 0) ((sum += static_cast<int64_t>(index) * strides_.at[dim++]), ...);
    return sum;
  }

 private:
  [[no_unique_address]] Int64s<Rank, Strides> strides_;
};

/// What all views have: extents, of which only the dynamic ones are stored.
template <class T, int64_t... Extents>
class ViewShape {
  static_assert(Plain<T>, "the elements must be numbers, or have a lamina::type_text");
  static_assert(((Extents >= 0 || Extents == dynamic) && ...), "an extent is negative");

 public:
  using element_type = T;

  LAMINA_HOST_DEVICE constexpr int64_t extent([[maybe_unused]] size_t dim) const noexcept {
    int64_t result = 0;
    [[maybe_unused]] size_t position = 0;
    [[maybe_unused]] size_t stored = 0;
    ((result = position++ == dim ? pick<Extents>(stored) : result, stored += Extents == dynamic),
     ...);
    return result;
  }
  /// The number of elements.
  LAMINA_HOST_DEVICE constexpr int64_t size() const noexcept {
    int64_t product = 1;
    [[maybe_unused]] size_t stored = 0;
    ((product *= pick<Extents>(stored), stored += Extents == dynamic), ...);
    return product;
  }

 protected:
  static constexpr size_t kRank = sizeof...(Extents);

  ViewShape() = default;
  ViewShape(const Array& array, bool contiguous, bool optional) {
    const int64_t extents[] = {Extents..., 0};
    const ViewDemands demands = {type_of<T>(),        alignof(T), {extents, kRank},
                                 !std::is_const_v<T>, contiguous, optional};
    if (!array) throw Error(LAM_ERROR_VALUE, "cannot view a null array");
    if (const std::string fault = view_fault(array, demands); !fault.empty()) {
      throw Error(LAM_ERROR_TYPE, "cannot view '" + array.pattern().str() + "' with elements of '" +
                                      demands.element.str() + "': " + fault);
    }
    if constexpr (kStored > 0) {
      for (size_t dim = 0, stored = 0; dim < kRank; ++dim) {
        if (extents[dim] == dynamic) stored_.at[stored++] = array.shape()[dim];
      }
    }
  }

  /// The position of an element in C order.
  LAMINA_HOST_DEVICE int64_t flat(std::integral auto... index) const noexcept {
    int64_t position = 0;
    [[maybe_unused]] size_t stored = 0;
    ((position = position * pick<Extents>(stored) + static_cast<int64_t>(index),
      stored += Extents == dynamic),
     ...);
    return position;
  }

  LAMINA_HOST_DEVICE static T* advance(T* first, int64_t bytes) noexcept {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(first) + bytes);
  }

 private:
  static constexpr size_t kStored = (size_t{0} + ... + (Extents == dynamic ? 1 : 0));

  template <int64_t Extent>
  LAMINA_HOST_DEVICE constexpr int64_t pick([[maybe_unused]] size_t stored) const noexcept {
    if constexpr (Extent == dynamic) {
      return stored_.at[stored];
    } else {
      return Extent;
    }
  }

  [[no_unique_address]] Int64s<kStored> stored_;
};

}  // namespace detail

/// Elements in C order without gaps: `View<float, dynamic, 3>`, or `View<const double>` for a
/// scalar. Loops over it vectorise as loops over a pointer do.
template <class T, int64_t... Extents>
class View : public detail::ViewShape<T, Extents...> {
 public:
  View() = default;
  explicit View(const Array& array)
      : View::ViewShape(array, true, false), data_(static_cast<T*>(array.data())) {}

  template <std::integral... Index>
    requires(sizeof...(Index) == sizeof...(Extents))
  LAMINA_HOST_DEVICE T& operator()(Index... index) const noexcept {
    return data_[this->flat(index...)];
  }

  LAMINA_HOST_DEVICE T* data() const noexcept { return data_; }
  /// All the elements, whatever the rank.
  LAMINA_HOST_DEVICE T* begin() const noexcept { return data_; }
  LAMINA_HOST_DEVICE T* end() const noexcept { return data_ + this->size(); }

 private:
  T* data_ = nullptr;
};

/// Elements at any strides: a slice, a transpose, or a field of records.
template <class T, int64_t... Extents>
class StridedView : public detail::ViewShape<T, Extents...> {
 public:
  StridedView() = default;
  explicit StridedView(const Array& array)
      : StridedView::ViewShape(array, false, false),
        data_(static_cast<T*>(array.data())),
        strides_(array.strides().data()) {}

  template <std::integral... Index>
    requires(sizeof...(Index) == sizeof...(Extents))
  LAMINA_HOST_DEVICE T& operator()(Index... index) const noexcept {
    return *this->advance(data_, strides_.offset(index...));
  }

  LAMINA_HOST_DEVICE T* data() const noexcept { return data_; }
  /// In bytes.
  LAMINA_HOST_DEVICE int64_t stride(size_t dim) const noexcept { return strides_[dim]; }

 private:
  T* data_ = nullptr;
  [[no_unique_address]] detail::Strides<sizeof...(Extents)> strides_;
};

/// An optional element where it lies. It reads like a std::optional, and assigning to it writes the
/// array. Validity bits are accessed atomically, so threads may use neighbouring elements.
template <class T>
class OptionalElement {
 public:
  using value_type = std::remove_const_t<T>;

  LAMINA_HOST_DEVICE OptionalElement(T* value, uint8_t* bitmap, int64_t bit) noexcept
      : value_(value), byte_(bitmap + (bit >> 3)), mask_(static_cast<uint8_t>(1U << (bit & 7))) {}
  OptionalElement(const OptionalElement&) = default;

  LAMINA_HOST_DEVICE bool has_value() const noexcept {
#ifdef __CUDA_ARCH__
    return (*static_cast<const volatile uint8_t*>(byte_) & mask_) != 0;
#else
    return (__atomic_load_n(byte_, __ATOMIC_RELAXED) & mask_) != 0;
#endif
  }
  LAMINA_HOST_DEVICE explicit operator bool() const noexcept { return has_value(); }
  /// Under a missing element lies a value of no meaning.
  LAMINA_HOST_DEVICE T& operator*() const noexcept { return *value_; }
  LAMINA_HOST_DEVICE value_type value_or(value_type other) const noexcept {
    return has_value() ? *value_ : other;
  }

  LAMINA_HOST_DEVICE void reset() const noexcept { mark(false); }
  LAMINA_HOST_DEVICE void operator=(std::nullopt_t) const noexcept { mark(false); }
  LAMINA_HOST_DEVICE void operator=(const value_type& value) const noexcept {
    *value_ = value;
    mark(true);
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies the value, not the pointers
  LAMINA_HOST_DEVICE void operator=(const OptionalElement& other) const noexcept { copy(other); }
  template <class Other>
  LAMINA_HOST_DEVICE void operator=(const OptionalElement<Other>& other) const noexcept {
    copy(other);
  }

 private:
  template <class Other>
  LAMINA_HOST_DEVICE void copy(const OptionalElement<Other>& other) const noexcept {
    const bool present = other.has_value();
    if (present) *value_ = *other;
    mark(present);
  }

  LAMINA_HOST_DEVICE void mark(bool present) const noexcept {
    static_assert(!std::is_const_v<T>, "the view is read-only");
    if (has_value() == present) return;
#ifdef __CUDA_ARCH__
    // A device has no atomic operations on bytes, so this changes one bit of the word around it.
    const uintptr_t position = reinterpret_cast<uintptr_t>(byte_) % 4;
    auto* word = reinterpret_cast<unsigned*>(byte_ - position);
    const unsigned bit = unsigned{mask_} << (8 * position);
    present ? atomicOr(word, bit) : atomicAnd(word, ~bit);
#else
    if (present) {
      __atomic_fetch_or(byte_, mask_, __ATOMIC_RELAXED);
    } else {
      __atomic_fetch_and(byte_, static_cast<uint8_t>(~mask_), __ATOMIC_RELAXED);
    }
#endif
  }

  T* value_;
  uint8_t* byte_;
  uint8_t mask_;
};

/// Optional elements at any strides: `OptionalView<double, dynamic>` shows `N * ?float64`.
template <class T, int64_t... Extents>
class OptionalView : public detail::ViewShape<T, Extents...> {
 public:
  OptionalView() = default;
  explicit OptionalView(const Array& array)
      : OptionalView::ViewShape(array, false, true),
        data_(static_cast<T*>(array.data())),
        strides_(array.strides().data()) {
    lam_place validity{};
    lam_array_places(array.get(), nullptr, &validity);
    bitmap_ = static_cast<uint8_t*>(lam_block_data(validity.block));
    first_bit_ = validity.offset;
    bit_strides_ = detail::Strides<sizeof...(Extents)>(validity.strides);
  }

  template <std::integral... Index>
    requires(sizeof...(Index) == sizeof...(Extents))
  LAMINA_HOST_DEVICE OptionalElement<T> operator()(Index... index) const noexcept {
    return {this->advance(data_, strides_.offset(index...)), bitmap_,
            first_bit_ + bit_strides_.offset(index...)};
  }

 private:
  T* data_ = nullptr;
  detail::Strides<sizeof...(Extents)> strides_;
  uint8_t* bitmap_ = nullptr;
  int64_t first_bit_ = 0;
  detail::Strides<sizeof...(Extents)> bit_strides_;
};

}  // namespace lamina
