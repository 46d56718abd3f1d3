// C++ values into arrays and out of them: array_of, Array::assign and Array::as.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "lamina/builder.hpp"
#include "lamina/make_array.hpp"
#include "lamina/reader.hpp"
#include "lamina/strided.h"
#include "lamina/type_of.hpp"

namespace lamina {

namespace detail {

template <class T>
concept HostValue = Plain<T> || Text<T> || Bytes<T> || Optional<T> || Sequence<T> || TupleLike<T> ||
                    OneOf<T, std::nullopt_t, Array>;

/// A sequence that an array can view where it lies.
template <class T>
concept PlainSequence = Sequence<T> && Contiguous<const T> && Plain<ItemOf<T>>;

template <class T>
void add_value(Builder& builder, const T& value) {
  if constexpr (Described<T>) {
    builder.add(make_array(&value, {}));
  } else if constexpr (Text<T>) {
    builder.add(std::string_view(value));
  } else if constexpr (Bytes<T>) {
    builder.add_bytes(value);
  } else if constexpr (Optional<T>) {
    value ? add_value(builder, *value) : add_value(builder, std::nullopt);
  } else if constexpr (Sequence<T>) {
    builder.begin_list();
    if constexpr (PlainSequence<T> && OneOf<ItemOf<T>, int64_t, double>) {
      builder.add_items(std::span<const ItemOf<T>>(std::data(value), std::size(value)));
    } else {
      for (const ItemOf<T>& item : value) add_value(builder, item);
    }
    builder.end();
  } else if constexpr (TupleLike<T>) {
    builder.begin_tuple();
    std::apply([&](const auto&... members) { (add_value(builder, members), ...); }, value);
    builder.end();
  } else {
    builder.add(value);
  }
}

}  // namespace detail

/// A value written in braces: `{{1.5, std::nullopt}, {}, some_vector}`. It borrows its parts, so it
/// is for parameters only.
class Literal {
 public:
  using Field = std::pair<std::string_view, Literal>;

  /// A list.
  Literal(std::initializer_list<Literal> items = {}) noexcept
      : Literal(items.begin(), items.size(), add_list) {}
  template <detail::HostValue T>
  Literal(const T& value) noexcept
      : Literal(std::addressof(value), 1, [](Builder& builder, const Literal& self) {
          detail::add_value(builder, *static_cast<const T*>(self.data_));
        }) {}
  /// `Literal::record({{"name", "Ada"}, {"scores", {7, 9}}})`.
  static Literal record(std::initializer_list<Field> fields) noexcept {
    return Literal(fields.begin(), fields.size(), add_record);
  }

  void add_to(Builder& builder) const { add_(builder, *this); }

 private:
  using Add = void (*)(Builder&, const Literal&);

  explicit Literal(const void* data, size_t count, Add add) noexcept
      : data_(data), count_(count), add_(add) {}

  static void add_list(Builder& builder, const Literal& self) {
    builder.begin_list();
    for (const Literal& item : std::span(static_cast<const Literal*>(self.data_), self.count_)) {
      item.add_to(builder);
    }
    builder.end();
  }
  static void add_record(Builder& builder, const Literal& self) {
    builder.begin_record();
    for (const Field& field : std::span(static_cast<const Field*>(self.data_), self.count_)) {
      field.second.add_to(builder.field(field.first));
    }
    builder.end();
  }

  const void* data_;
  size_t count_;
  Add add_;
};

/// An array of this whole type, which may be abstract, such as `N * var * ?float32`.
inline Array array_of(const Literal& value, const Type& type) {
  Builder builder;
  value.add_to(builder);
  return builder.finish(type);
}

/// An array of values in braces. Its dimensions are inferred, and so are its elements unless `T`
/// is given.
template <class T = void>
Array array_of(const Literal& value) {
  Builder builder;
  value.add_to(builder);
  Type dtype;
  if constexpr (!std::is_void_v<T>) dtype = type_of<T>();
  auto options = default_options<lam_build_options>();
  options.dtype = dtype.get();
  return builder.finish(&options);
}

/// A copy of a C++ value, whose type alone decides the array's: that is `type_of<Value>()`, with a
/// fixed dimension for an outermost sequence.
template <std::same_as<void> = void, detail::HostValue Value>
  requires(!detail::OneOf<Value, std::nullopt_t, Array>)
Array array_of(const Value& value) {
  if constexpr (Plain<Value>) {
    return make_array(&value, {}).copy();
  } else if constexpr (detail::PlainSequence<Value>) {
    return make_array(value, {std::size(value)}).copy();
  } else if constexpr (detail::Sequence<Value>) {
    const int64_t length = std::distance(std::begin(value), std::end(value));
    return array_of(value, Type::fixed(length, type_of<detail::ItemOf<Value>>()));
  } else {
    return array_of(value, type_of<Value>());
  }
}

inline void Array::assign(const Literal& value) const {
  Builder builder;
  value.add_to(builder);
  builder.assign_to(*this);
}

inline void Array::operator=(const Literal& value) && { assign(value); }

namespace detail {

/// Turns a reader's events into C++ values.
class ValueReader {
 public:
  explicit ValueReader(const Array& array) : array_(array), reader_(array) {}

  template <class T>
  void read(T& value) {
    static_assert(!Described<T>, "read a type of your own alone, or as a vector of it");
    const lam_event& event = peek();
    if constexpr (Optional<T>) {
      if (!missing()) return read(value.emplace());
      value.reset();
      ++used_;
    } else if constexpr (Number<T>) {
      read_numbers(number_tag<T>(), &value, sizeof(T), 1);
    } else if constexpr (Text<T> || Bytes<T>) {
      static_assert(OneOf<T, std::string, std::vector<std::byte>>, "the result must own its bytes");
      expect(event.kind == (Text<T> ? LAM_EVENT_STRING : LAM_EVENT_BYTES),
             Text<T> ? "a string" : "bytes");
      const auto* data = static_cast<const typename T::value_type*>(event.data);
      value.assign(data, data + event.size);
      ++used_;
    } else if constexpr (Sequence<T>) {
      expect(event.kind == LAM_EVENT_LIST, "a list");
      read_items(value, open(kFixedLength<T>));
    } else {
      static_assert(TupleLike<T>, "an array cannot be read as this type");
      expect(event.kind == LAM_EVENT_TUPLE || event.kind == LAM_EVENT_RECORD, "a tuple or record");
      open(std::tuple_size_v<T>);
      std::apply([&](auto&... members) { ((read(members), ++places_.back()), ...); }, value);
      places_.pop_back();
    }
  }

 private:
  template <class T>
  void read_items(T& items, int64_t count) {
    if constexpr (kFixedLength<T> < 0) items.resize(static_cast<size_t>(count));
    if constexpr (PlainSequence<T> && Number<ItemOf<T>>) {
      constexpr int64_t kSize = sizeof(ItemOf<T>);
      while (places_.back() < count) {
        const int64_t done = places_.back();
        places_.back() +=
            read_numbers(number_tag<ItemOf<T>>(), std::data(items) + done, kSize, count - done);
      }
    } else {
      for (auto&& place : items) {
        ItemOf<T> item{};  // a place in a vector<bool> is no bool
        read(item);
        place = std::move(item);
        ++places_.back();
      }
    }
    places_.pop_back();
  }

  bool is_numbers() const noexcept {
    return event_->kind >= LAM_EVENT_BOOLS && event_->kind <= LAM_EVENT_COMPLEXES;
  }

  /// The event that holds the next value.
  const lam_event& peek() {
    while (event_ == nullptr || used_ == (is_numbers() ? event_->count : 1)) {
      event_ = &reader_.next();
      used_ = 0;
    }
    return *event_;
  }

  bool missing() const noexcept {
    return event_->kind == LAM_EVENT_MISSING ||
           (is_numbers() && event_->present != nullptr && event_->present[used_] == 0);
  }

  /// Enters a list, tuple or record, which must have this length unless it is negative.
  int64_t open(int64_t length) {
    if (length >= 0 && event_->count != length) {
      refuse(LAM_ERROR_VALUE,
             "has " + std::to_string(event_->count) + " items, not " + std::to_string(length));
    }
    ++used_;
    places_.push_back(0);
    return event_->count;
  }

  /// Reads from one to `most` numbers, and returns how many.
  int64_t read_numbers(int32_t tag, void* to, int64_t size, int64_t most) {
    const lam_event& event = peek();
    expect(is_numbers(), "a number");
    constexpr int32_t kTags[] = {LAM_TAG_BOOL, LAM_TAG_INT64, LAM_TAG_UINT64, LAM_TAG_FLOAT64,
                                 LAM_TAG_COMPLEX128};
    const Type source = Type::primitive(kTags[event.kind - LAM_EVENT_BOOLS]);
    const Type target = Type::primitive(tag);
    const int64_t stride = source.datasize();
    const std::byte* from = static_cast<const std::byte*>(event.data) + used_ * stride;

    // A bad value ends the run, and is reported once it comes first.
    int64_t count = std::min(most, event.count - used_);
    if (event.present != nullptr) {
      const uint8_t* present = event.present + used_;
      count = std::find(present, present + count, 0) - present;
    }
    const int64_t unfit = lam_find_unfit(target.get(), source.get(), from, stride, count);
    if (unfit == 0) refuse(LAM_ERROR_VALUE, "does not fit " + target.str(), LAM_CODE_OVERFLOW);
    if (unfit > 0) count = unfit;
    lam_convert(target.get(), to, size, source.get(), from, stride, count);
    used_ += count;
    return count;
  }

  void expect(bool holds, const char* sort) const {
    if (missing()) refuse(LAM_ERROR_TYPE, "is missing; read it as a std::optional");
    if (!holds) refuse(LAM_ERROR_TYPE, std::string("is not ") + sort);
  }

  [[noreturn]] void refuse(int32_t kind, const std::string& fault,
                           int32_t code = LAM_CODE_NONE) const {
    std::string place = places_.empty() ? "" : "at ";
    for (const int64_t position : places_) place += '[' + std::to_string(position) + ']';
    if (!places_.empty()) place += ' ';
    throw Error(kind, "the value " + place + "of '" + array_.pattern().str() + "' " + fault, code);
  }

  const Array& array_;
  Reader reader_;
  const lam_event* event_ = nullptr;
  int64_t used_ = 0;             // of the event's values
  std::vector<int64_t> places_;  // the position in each open list
};

template <class T>
struct Reading {
  static T read(const Array& array) {
    T value{};
    if constexpr (Described<T>) {
      require_ndim(array, 0);
      make_array(&value, {}).assign(array);
    } else if constexpr (requires {
                           requires Described<ItemOf<T>>;
                           value.resize(0);
                         }) {
      require_ndim(array, 1);
      value.resize(static_cast<size_t>(array.length()));
      make_array(value, {value.size()}).assign(array);
    } else {
      ValueReader(array).read(value);
    }
    return value;
  }

  static void require_ndim(const Array& array, int32_t ndim) {
    if (array.ndim() == ndim) return;
    throw Error(LAM_ERROR_TYPE, "'" + array.pattern().str() + "' does not have " +
                                    std::to_string(ndim) + " dimensions");
  }
};

}  // namespace detail

}  // namespace lamina
