// Types in C++.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/handle.hpp"
#include "lamina/types.h"

namespace lamina {

class Application;
struct ApplyOptions;

/// An immutable type, cheap to copy. The C headers document each call.
class Type : public Handle<Type, lam_type, lam_type_retain, lam_type_release> {
 public:
  Type() noexcept = default;
  explicit Type(std::string_view text) : Type(from(lam_type_parse, text.data(), text.size())) {}

  static Type primitive(int32_t tag, uint32_t flags = 0) noexcept {
    return adopt(const_cast<lam_type*>(lam_type_primitive(tag, flags)));
  }
  static Type fixed(int64_t extent, const Type& item) {
    return from(lam_type_new_fixed, extent, nullptr, item.get());
  }
  static Type fixed(int64_t extent, int64_t step, const Type& item) {
    return from(lam_type_new_fixed, extent, &step, item.get());
  }
  static Type var(const Type& item) { return from(lam_type_new_var, nullptr, 0, item.get()); }
  static Type var(std::span<const int64_t> offsets, const Type& item) {
    return from(lam_type_new_var, offsets.data(), std::ssize(offsets), item.get());
  }
  static Type array(const Type& item) { return from(lam_type_new_array, item.get()); }
  static Type tuple(std::span<const lam_member> members,
                    const lam_struct_options* options = nullptr) {
    return from(lam_type_new_tuple, members.data(), std::ssize(members), options);
  }
  static Type record(std::span<const lam_member> members,
                     const lam_struct_options* options = nullptr) {
    return from(lam_type_new_record, members.data(), std::ssize(members), options);
  }
  static Type union_of(std::span<const lam_member> members) {
    return from(lam_type_new_union, members.data(), std::ssize(members));
  }
  static Type character(int32_t encoding = LAM_ENCODING_UTF32) {
    return from(lam_type_new_char, encoding);
  }
  static Type fixed_string(int64_t units, int32_t encoding = LAM_ENCODING_UTF8) {
    return from(lam_type_new_fixed_string, units, encoding);
  }
  static Type fixed_bytes(int64_t size, int64_t align = 1) {
    return from(lam_type_new_fixed_bytes, size, align);
  }
  static Type bytes(int64_t target_align = 1) { return from(lam_type_new_bytes, target_align); }
  static Type categorical(std::span<const lam_level> levels) {
    return from(lam_type_new_categorical, levels.data(), std::ssize(levels));
  }
  static Type ref(const Type& target) { return from(lam_type_new_ref, target.get()); }
  static Type constructor(std::string_view name, const Type& content) {
    return from(lam_type_new_constructor, name.data(), name.size(), content.get());
  }

  static Type variable(std::string_view name) {
    return from(lam_type_new_variable, name.data(), name.size());
  }
  static Type symbolic(std::string_view name, const Type& item) {
    return from(lam_type_new_symbolic, name.data(), name.size(), item.get());
  }
  static Type ellipsis(const Type& item, int32_t tag = LAM_TAG_ELLIPSIS_DIM,
                       std::string_view name = {}) {
    return from(lam_type_new_ellipsis, tag, name.data(), name.size(), item.get());
  }
  static Type signature(std::span<const Type> inputs, std::span<const Type> outputs) {
    return from(lam_type_new_signature, pointers(inputs).data(), std::ssize(inputs),
                pointers(outputs).data(), std::ssize(outputs));
  }
  static Type in_module(std::string_view name, const Type& content) {
    return from(lam_type_new_module, name.data(), name.size(), content.get());
  }

  /// Registers a typedef, and returns its nominal type.
  static Type define(std::string_view name, const Type& definition) {
    check(lam_typedef(name.data(), name.size(), definition.get()));
    return instantiate(name);
  }
  static Type instantiate(std::string_view name, const Type& instance = {}) {
    return from(lam_type_instantiate, name.data(), name.size(), instance.get());
  }

  static Type from_format(std::string_view format) {
    return from(lam_type_from_format, format.data(), format.size());
  }
  static Type from_format(std::string_view format, int64_t itemsize) {
    return from(lam_type_from_buffer_format, format.data(), format.size(), itemsize);
  }
  static Type deserialize(std::string_view data) {
    return from(lam_type_deserialize, data.data(), data.size());
  }

  Type with_optional(bool optional = true) const {
    return from(lam_type_with_optional, get(), optional);
  }
  Type with_demand(uint32_t demand) const { return from(lam_type_new_demand, demand, get()); }
  Type fortran() const { return from(lam_type_new_fortran, get()); }
  Type at(int64_t count, const Type& dtype = {}) const {
    return from(lam_type_at, get(), count, dtype.get());
  }
  Type unify(const Type& other) const { return from(lam_type_unify, get(), other.get()); }

  /// Whether this pattern stands for `candidate`.
  bool match(const Type& candidate) const {
    lam_bool matches = 0;
    check(lam_type_match(get(), candidate.get(), &matches));
    return matches != 0;
  }
  Application apply(std::span<const Type> inputs) const;
  Application apply(std::span<const Type> inputs, const ApplyOptions& options) const;

  int32_t tag() const noexcept { return lam_type_tag(get()); }
  uint32_t flags() const noexcept { return lam_type_flags(get()); }
  /// Whether any of these LAM_TYPE_* bits is set.
  bool is(uint32_t bits) const noexcept { return (flags() & bits) != 0; }
  bool optional() const noexcept { return is(LAM_TYPE_OPTIONAL); }
  bool concrete() const noexcept { return is(LAM_TYPE_CONCRETE); }

  int64_t child_count() const noexcept { return lam_type_child_count(get()); }
  Type child(int64_t position = 0) const noexcept {
    return borrow(lam_type_child(get(), position));
  }
  std::string_view child_name(int64_t position) const noexcept {
    size_t size = 0;
    const char* data = lam_type_child_name(get(), position, &size);
    return {data, size};
  }
  int64_t find_child(std::string_view name) const noexcept {
    return lam_type_find_child(get(), name.data(), name.size());
  }
  int64_t child_offset(int64_t position) const noexcept {
    return lam_type_child_offset(get(), position);
  }
  int64_t child_align(int64_t position) const noexcept {
    return lam_type_child_align(get(), position);
  }
  int64_t input_count() const noexcept { return lam_type_input_count(get()); }

  std::string_view name() const noexcept {
    const char* text = lam_type_name(get());
    return text != nullptr ? text : "";
  }
  int64_t extent() const noexcept { return lam_type_extent(get()); }
  int64_t step() const noexcept { return lam_type_step(get()); }
  std::span<const int64_t> offsets() const noexcept {
    int64_t count = 0;
    const int64_t* data = lam_type_offsets(get(), &count);
    return {data, static_cast<size_t>(count)};
  }
  int32_t encoding() const noexcept { return lam_type_encoding(get()); }
  int64_t target_align() const noexcept { return lam_type_target_align(get()); }
  int64_t level_count() const noexcept { return lam_type_level_count(get()); }
  const lam_level* level(int64_t position) const noexcept {
    return lam_type_level(get(), position);
  }
  int64_t find_level(const lam_level& level) const noexcept {
    return lam_type_find_level(get(), &level);
  }

  int32_t ndim() const noexcept { return lam_type_ndim(get()); }
  Type dtype() const noexcept { return borrow(lam_type_dtype(get())); }
  Type hidden_dtype() const noexcept { return borrow(lam_type_hidden_dtype(get())); }
  std::vector<int64_t> shape() const { return per_dimension(lam_type_shape); }
  std::vector<int64_t> strides() const { return per_dimension(lam_type_strides); }
  int64_t datasize() const noexcept { return lam_type_datasize(get()); }
  int64_t itemsize() const noexcept { return lam_type_itemsize(get()); }
  int64_t align() const noexcept { return lam_type_align(get()); }

  std::string str(int32_t style = LAM_STYLE_CANONICAL) const {
    return string_from(lam_type_print, get(), style);
  }
  std::string to_format() const { return string_from(lam_type_to_format, get()); }
  /// The NumPy signature and the Numba core type.
  std::pair<std::string, std::string> to_nbformat() const {
    lam_string* dimensions = nullptr;
    lam_string* core = nullptr;
    check(lam_type_to_nbformat(get(), &dimensions, &core));
    const std::unique_ptr<lam_string, Releaser<lam_string_release>> first(dimensions);
    const std::unique_ptr<lam_string, Releaser<lam_string_release>> second(core);
    return {lam_string_data(dimensions), lam_string_data(core)};
  }
  std::string serialize() const { return string_from(lam_type_serialize, get()); }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                                      const Type& type) {
    return stream << (type ? type.str() : "<no type>");
  }
  uint64_t hash() const noexcept { return lam_type_hash(get()); }
  friend bool operator==(const Type& left, const Type& right) noexcept {
    return lam_type_equal(left.get(), right.get()) != 0;
  }

 private:
  static std::vector<const lam_type*> pointers(std::span<const Type> types) {
    std::vector<const lam_type*> result;
    result.reserve(types.size());
    for (const Type& type : types) result.push_back(type.get());
    return result;
  }
  std::vector<int64_t> per_dimension(lam_error* (*property)(const lam_type*, int64_t*)) const {
    std::vector<int64_t> values(static_cast<size_t>(ndim()));
    check(property(get(), values.data()));
    return values;
  }
};

/// A signature applied to the types of arguments.
class Application {
 public:
  int32_t outer_dims() const noexcept { return lam_application_outer_dims(get()); }
  int64_t input_count() const noexcept { return lam_application_input_count(get()); }
  int64_t output_count() const noexcept { return lam_application_output_count(get()); }
  /// An input after broadcasting.
  Type input(int64_t position) const noexcept {
    return position < input_count() ? Type::borrow(lam_application_type(get(), position)) : Type();
  }
  Type output(int64_t position = 0) const noexcept {
    if (position < 0 || position >= output_count()) return {};
    return Type::borrow(lam_application_type(get(), input_count() + position));
  }
  int64_t extent(std::string_view name) const noexcept {
    return lam_application_extent(get(), name.data(), name.size());
  }
  uint32_t loops() const noexcept { return lam_application_loops(get()); }
  std::string_view loops_text() const noexcept {
    return get() != nullptr ? lam_application_loops_text(get()) : "";
  }

  const lam_application* get() const noexcept { return owner_ ? owner_.get() : borrowed_; }

 private:
  friend class Type;
  Application() = default;

  std::unique_ptr<lam_application, Releaser<lam_application_release>> owner_;
  const lam_application* borrowed_ = nullptr;  // during a callback
};

/// As lam_apply_options.
struct ApplyOptions {
  std::span<const Type> outputs = {};
  std::function<int64_t(const Application& partial, std::string_view name)> find_extent = {};
  bool exact_outputs = false;
};

inline Application Type::apply(std::span<const Type> inputs) const { return apply(inputs, {}); }

inline Application Type::apply(std::span<const Type> inputs, const ApplyOptions& options) const {
  struct Context {
    const ApplyOptions& options;
    std::exception_ptr thrown;
  } context{options, nullptr};
  const auto find_extent = [](void* opaque, const lam_application* partial, const char* name,
                              int64_t* extent) noexcept -> lam_error* {
    Context& self = *static_cast<Context*>(opaque);
    try {
      Application view;
      view.borrowed_ = partial;
      *extent = self.options.find_extent(view, name);
      return nullptr;
    } catch (...) {
      self.thrown = std::current_exception();
      return lam_error_new(LAM_ERROR_CANCELLED, LAM_CODE_NONE, -1, nullptr, 0);
    }
  };

  const std::vector<const lam_type*> outputs = pointers(options.outputs);
  auto given = default_options<lam_apply_options>();
  given.outputs = outputs.data();
  given.output_count = std::ssize(outputs);
  if (options.find_extent) given.find_extent = find_extent;
  given.context = &context;
  given.exact_outputs = options.exact_outputs ? 1 : 0;

  lam_application* made = nullptr;
  lam_error* error =
      lam_type_apply(get(), pointers(inputs).data(), std::ssize(inputs), &given, &made);
  if (context.thrown) {
    lam_error_release(error);
    std::rethrow_exception(context.thrown);
  }
  check(error);
  Application result;
  result.owner_.reset(made);
  return result;
}

}  // namespace lamina

template <>
struct std::hash<lamina::Type> {
  size_t operator()(const lamina::Type& type) const noexcept { return type.hash(); }
};
