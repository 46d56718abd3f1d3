#include "sort/columns.hpp"

#include <cmath>
#include <functional>
#include <optional>

#include "engine/nested.hpp"
#include "lamina/strided.h"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// A complex number is NaN if either part is, and then both are.
void add_complex(const Array& values, const std::string& path, std::vector<KeyColumn>& columns) {
  const int64_t count = values.shape()[0];
  const Array parts = new_array(number_type(LAM_TAG_FLOAT64), {count, 2});
  auto* const part = data_of<double>(parts);
  lam_convert(number_type(LAM_TAG_COMPLEX128), part, 2 * sizeof(double), values.dtype().get(),
              values.data(), values.strides()[0], count);
  for (int64_t i = 0; i < 2 * count; i += 2) {
    if (std::isunordered(part[i], part[i + 1])) part[i] = part[i + 1] = NAN;
  }
  const Validity bits = validity(values);
  columns.push_back({with_validity(parts(Slice{}, 0), bits), path + ".real"});
  columns.push_back({with_validity(parts(Slice{}, 1), bits), path + ".imag"});
}

void add_columns(const Array& given, const std::string& path, bool marks_all,
                 std::vector<KeyColumn>& columns) {
  const auto refuse = [&](std::string_view what) {
    fail(LAM_ERROR_TYPE, "{} have no order and cannot be keys{}{}", what,
         path.empty() ? "" : ", at ", path);
  };
  const Array items = plain(given);
  if (ragged_depth(items) > 0) refuse("lists");
  if (items.ndim() > 1) {
    for (int64_t i = 0; i < items.shape()[1]; ++i) {
      add_columns(items(Slice{}, i), fmt::format("{}[{}]", path, i), marks_all, columns);
    }
    return;
  }
  const Type dtype = items.dtype();
  const Tag tag = dtype.tag();
  if (is_complex(tag)) return add_complex(items, path, columns);
  if (is_number(tag) || tag == LAM_TAG_CATEGORICAL) return columns.push_back({items, path});
  if (is_text(tag)) return columns.push_back({as_slots(items), path});
  if (tag == LAM_TAG_UNION) refuse("unions");
  if (tag != LAM_TAG_TUPLE && tag != LAM_TAG_RECORD) {
    return add_columns(content(items), path, marks_all, columns);
  }
  if (dtype.optional() || marks_all) {
    const Array zeros = Array::empty(Type::primitive(LAM_TAG_INT8), {}).broadcast(items.shape());
    columns.push_back({with_validity(zeros, validity(items)), path + "?"});
  }
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    const std::string step = tag == LAM_TAG_RECORD ? fmt::format("[\"{}\"]", dtype.child_name(i))
                                                   : fmt::format("[{}]", i);
    add_columns(items[Key::field(i)], path + step, marks_all, columns);
  }
}

/// Lifts a function of one dimension over all of an array's.
Array map_flat(const Array& array, const std::function<Array(const Array&)>& function) {
  return map_values(array, [&](const Array& values) {
    const Array flat = values.reshape({element_count(values.shape())}, LAM_RESHAPE_MAY_COPY);
    return function(flat).reshape(values.shape());
  });
}

Array flat_positions(const Array& values) {
  Array positions = reinterpret(values, Type::primitive(LAM_TAG_INT64));
  const int64_t missing = values.dtype().find_level({LAM_LEVEL_NA, 0, 0, nullptr, 0});
  if (missing < 0) return positions;
  const Array dense = dense_numbers(positions, LAM_TAG_INT64);
  const auto* const position = data_of<const int64_t>(dense);
  const auto is_level = [&](int64_t i) { return position[i] != missing; };
  // With validity of its own too, it would not be strided.
  return plain(with_validity(positions, make_validity(values.shape()[0], is_level)));
}

/// A number finds a level of its own sort, or else an equal one of the other.
int64_t find_value(const Type& dtype, lam_level level) {
  const int64_t position = dtype.find_level(level);
  if (position >= 0 || level.kind == LAM_LEVEL_TEXT || level.kind == LAM_LEVEL_NA) return position;
  const bool is_whole = level.kind == LAM_LEVEL_INTEGER;
  const double real = is_whole ? static_cast<double>(level.integer) : level.real;
  if (!(real >= -0x1p63 && real < 0x1p63) || real != std::trunc(real)) return -1;
  const auto integer = static_cast<int64_t>(real);
  if (!is_whole) return dtype.find_level({LAM_LEVEL_INTEGER, integer, 0, nullptr, 0});
  return integer == level.integer ? dtype.find_level({LAM_LEVEL_FLOAT, 0, real, nullptr, 0}) : -1;
}

Array flat_levels(const Array& given, const Type& dtype, bool ordered) {
  const Type own = given.dtype();
  const bool is_categorical = own.tag() == LAM_TAG_CATEGORICAL;
  const Array values = is_categorical ? flat_positions(given) : given;
  const Tag tag = tag_of(values);
  const int64_t count = values.shape()[0];
  const Presence present(values);
  std::optional<Texts> texts;
  Array numbers;
  if (is_text(tag)) {
    texts.emplace(values);
  } else {
    numbers = dense_numbers(values, is_float(tag) ? LAM_TAG_FLOAT64 : LAM_TAG_INT64);
  }
  std::vector<int64_t> translated;
  for (int64_t i = 0; is_categorical && i < own.level_count(); ++i) {
    translated.push_back(find_value(dtype, *own.level(i)));
  }
  const auto* const integers = data_of<const int64_t>(numbers);
  const auto* const reals = data_of<const double>(numbers);
  const auto find = [&](int64_t i) -> int64_t {
    if (texts)
      return dtype.find_level({LAM_LEVEL_TEXT, 0, 0, (*texts)[i].data(), (*texts)[i].size()});
    if (is_float(tag)) return find_value(dtype, {LAM_LEVEL_FLOAT, 0, reals[i], nullptr, 0});
    if (is_categorical) {
      return static_cast<uint64_t>(integers[i]) < translated.size() ? translated[integers[i]] : -1;
    }
    if (is_unsigned(tag) && integers[i] < 0) return -1;
    return find_value(dtype, {LAM_LEVEL_INTEGER, integers[i], 0, nullptr, 0});
  };
  const Array result = new_array(number_type(LAM_TAG_INT64), {count});
  auto* const positions = data_of<int64_t>(result);
  for_spans(count, is_categorical ? 1 : 20, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      positions[i] = present(i) ? find(i) : 0;
      if (positions[i] < 0 && ordered) {
        fail(LAM_ERROR_VALUE, "{} is not a level of {}, so it has no place in their order",
             values[i].str(), dtype.str());
      }
    }
  });
  return with_validity(result, present.bits());
}

}  // namespace

std::vector<KeyColumn> key_columns(const Array& items, bool marks_all) {
  std::vector<KeyColumn> columns;
  add_columns(items, "", marks_all, columns);
  return columns;
}

int64_t Presence::count(int64_t start, int64_t length) const {
  return optional() ? lam_bits_count(bitmap_, bits_.offset + start, 1, length) : length;
}

Array reinterpret(const Array& values, const Type& dtype) {
  if (element_count(values.shape()) == 0) {
    return Array::empty(dtype.with_optional(has_optional_dtype(values)), values.shape());
  }
  lam_place data{};
  lam_place bits{};
  lam_array_places(values.get(), &data, &bits);
  Array raw = Array::wrap(dtype, values.shape(), data);
  return bits.block != nullptr ? Array::from(lam_array_with_validity, raw.get(), &bits) : raw;
}

Array dense_numbers(const Array& values, Tag tag) {
  const lam_type* const type = number_type(tag);
  const int64_t size = size_of(tag);
  if (values.dtype().with_optional(false).get() == type && values.strides()[0] == size &&
      reinterpret_cast<uintptr_t>(values.data()) % size == 0) {
    return without_validity(values);
  }
  Array dense = new_array(type, values.shape());
  check(lam_strided_copy(1, values.shape().data(), type, dense.data(), &size, values.dtype().get(),
                         values.data(), values.strides().data()));
  return dense;
}

Array as_slots(const Array& text) {
  const Type dtype = text.dtype();
  if (dtype.tag() == LAM_TAG_STRING) return text;
  if (is_unicode(dtype.tag())) return text.copy(Type("string"));
  // Aligned bytes are never in their slots.
  return dtype.tag() == LAM_TAG_BYTES && dtype.target_align() == 1 ? text
                                                                   : text.copy(Type::bytes());
}

TextBlocks::TextBlocks(const Array& slots) : blocks_(lam_array_text_block_count(slots.get())) {
  for (size_t i = 0; i < blocks_.size(); ++i) {
    const lam_block* const block = lam_array_text_block(slots.get(), static_cast<int64_t>(i));
    blocks_[i] = block != nullptr ? static_cast<const char*>(lam_block_data(block)) : nullptr;
  }
}

Array level_positions(const Array& categoricals) { return map_flat(categoricals, flat_positions); }

Array find_levels(const Array& values, const Type& dtype, bool ordered) {
  const Tag tag = tag_of(values);
  if (values.dtype().with_optional(false) == dtype.with_optional(false)) {
    return level_positions(values);
  }
  if (tag == LAM_TAG_CATEGORICAL && ordered) {
    fail(LAM_ERROR_TYPE, "{} and {} have different levels, and so no common order", dtype.str(),
         values.dtype().str());
  }
  if (tag != LAM_TAG_CATEGORICAL && !is_unicode(tag) && !is_integer(tag) && !is_float(tag)) {
    fail(LAM_ERROR_TYPE, "{} cannot be compared with {}", dtype.str(), values.dtype().str());
  }
  return map_flat(is_unicode(tag) ? as_slots(values) : values,
                  [&](const Array& flat) { return flat_levels(flat, dtype, ordered); });
}

}  // namespace lamina
