// Building arrays from values in C++. lamina/builder.h documents the calls.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "lamina/array.hpp"
#include "lamina/builder.h"

namespace lamina {

class Builder {
 public:
  Builder() {
    lam_builder* builder = nullptr;
    check(lam_builder_new(&builder));
    builder_.reset(builder);
  }

  lam_builder* get() const noexcept { return builder_.get(); }
  void reset() noexcept { lam_builder_reset(get()); }

  Builder& begin_list() { return call(lam_builder_begin_list); }
  Builder& begin_tuple() { return call(lam_builder_begin_tuple); }
  Builder& begin_record() { return call(lam_builder_begin_record); }
  Builder& end() { return call(lam_builder_end); }
  Builder& field(std::string_view name) {
    return call(lam_builder_field, name.data(), name.size());
  }

  Builder& add(std::nullopt_t) { return call(lam_builder_add_missing); }
  Builder& add(std::integral auto value) {
    if constexpr (std::same_as<decltype(value), bool>) {
      return call(lam_builder_add_bool, value);
    } else if constexpr (std::signed_integral<decltype(value)>) {
      return call(lam_builder_add_int, value);
    } else {
      return call(lam_builder_add_uint, value);
    }
  }
  Builder& add(std::floating_point auto value) {
    return call(lam_builder_add_float, static_cast<double>(value));
  }
  Builder& add(std::complex<double> value) {
    return call(lam_builder_add_complex, value.real(), value.imag());
  }
  Builder& add(std::string_view text) {
    return call(lam_builder_add_string, text.data(), text.size());
  }
  Builder& add(const Array& array) { return call(lam_builder_add_array, array.get()); }
  Builder& add_bytes(std::span<const std::byte> data) {
    return call(lam_builder_add_bytes, data.data(), data.size());
  }
  Builder& add_items(std::span<const int64_t> values) {
    return call(lam_builder_add_ints, values.data(), std::ssize(values));
  }
  Builder& add_items(std::span<const double> values) {
    return call(lam_builder_add_floats, values.data(), std::ssize(values));
  }
  Builder& splice(Builder& other) { return call(lam_builder_splice, other.get()); }

  Array finish(const lam_build_options* options = nullptr) const {
    return Array::from(lam_builder_finish, get(), options);
  }
  Array finish(const Type& type) const {
    auto options = default_options<lam_build_options>();
    options.type = type.get();
    return finish(&options);
  }
  void assign_to(const Array& target) const { check(lam_builder_assign(get(), target.get())); }

 private:
  Builder& call(auto function, auto... arguments) {
    check(function(get(), arguments...));
    return *this;
  }

  std::unique_ptr<lam_builder, Releaser<lam_builder_release>> builder_;
};

}  // namespace lamina
