#include "files/json/flat.hpp"

#include <algorithm>
#include <cstring>

#include "lamina/support/checked.hpp"

namespace lamina::files::json {
namespace {

/// Fields that come out of order are sought one by one.
constexpr size_t kMostFields = 256;
constexpr int64_t kExactInFloat = int64_t{1} << 53;
constexpr size_t kInlineText = sizeof(lam_slot) - sizeof(lam_slot::size);

double exact_float(int64_t value) {
  if (value < -kExactInFloat || value > kExactInFloat) throw NotFlat();
  return static_cast<double>(value);
}

/// A copy, cut or filled with zeros to `size` bytes.
Block block_of(const auto& bytes, int64_t size) {
  Block block = Block::allocate(size, LAM_BLOCK_ZEROED);
  if (const auto common = std::min(bytes.size(), static_cast<size_t>(size)); common > 0) {
    std::memcpy(block.data(), bytes.data(), common);
  }
  return block;
}

}  // namespace

void FlatRecords::field(std::string_view name) {
  if (next_ == fields_.size() || fields_[next_].name != name) [[unlikely]] {
    next_ = std::ranges::find(fields_, name, &Field::name) - fields_.begin();
    if (next_ == kMostFields) throw NotFlat();
    if (next_ == fields_.size()) fields_.push_back({std::string(name)});
  }
  Field& field = fields_[next_++];
  if (field.last_row == rows_) throw NotFlat();
  field.last_row = rows_;
}

void FlatRecords::put(int32_t tag, const auto& value) {
  Field& field = fields_[next_ - 1];
  if (field.tag != tag && field.tag != 0) throw NotFlat();
  field.tag = tag;
  const auto row = static_cast<size_t>(rows_);
  if (row / 8 >= field.validity.size()) [[unlikely]] {
    field.validity.resize(row / 4 + 128);
    field.values.resize(field.validity.size() * 8 * sizeof value);
  }
  std::memcpy(&field.values[row * sizeof value], &value, sizeof value);
  field.validity[row / 8] |= 1U << row % 8;
  ++field.present;
}

void FlatRecords::add(bool value) { put(LAM_TAG_BOOL, value); }

void FlatRecords::add(int64_t value) {
  if (fields_[next_ - 1].tag == LAM_TAG_FLOAT64) return add(exact_float(value));
  put(LAM_TAG_INT64, value);
}

void FlatRecords::add(double value) {
  if (Field& field = fields_[next_ - 1]; field.tag == LAM_TAG_INT64) [[unlikely]] {
    for (size_t at = 0; at < field.values.size(); at += sizeof(double)) {
      int64_t whole = 0;
      std::memcpy(&whole, &field.values[at], sizeof whole);
      const double real = exact_float(whole);
      std::memcpy(&field.values[at], &real, sizeof real);
    }
    field.tag = LAM_TAG_FLOAT64;
  }
  put(LAM_TAG_FLOAT64, value);
}

void FlatRecords::add(std::string_view value) {
  std::string& long_texts = fields_[next_ - 1].long_texts;
  if (long_texts.size() + value.size() > INT32_MAX) throw NotFlat();
  lam_slot slot{static_cast<int32_t>(value.size()), {}, 0, 0};
  if (value.size() <= kInlineText) {
    value.copy(reinterpret_cast<char*>(&slot) + sizeof slot.size, kInlineText);
  } else {
    value.copy(slot.prefix, sizeof slot.prefix);
    slot.offset = static_cast<int32_t>(long_texts.size());
    long_texts += value;
  }
  put(LAM_TAG_STRING, slot);
}

void FlatRecords::end_record() {
  next_ = 0;
  if (++rows_ * std::ssize(fields_) > max_values_) throw NotFlat();
}

Array FlatRecords::column(const Field& field) const {
  const Type type = Type::primitive(field.tag != 0 ? field.tag : LAM_TAG_FLOAT64);
  const Block values = block_of(field.values, rows_ * type.datasize());
  const Block bitmap =
      field.present < rows_ ? block_of(field.validity, 8 * ceil_div(rows_, 64)) : Block();
  const lam_place place{values.get(), 0, nullptr};
  if (field.tag != LAM_TAG_STRING) {
    Array numbers = Array::wrap(type, {rows_}, place);
    return bitmap ? with_validity(numbers, {bitmap, 0}) : numbers;
  }
  const Block texts = block_of(field.long_texts, std::ssize(field.long_texts));
  const lam_block* const blocks[] = {texts.get()};
  const lam_place bits{bitmap.get(), 0, nullptr};
  return Array::from(lam_array_from_slots, type.get(), rows_, &place, bitmap ? &bits : nullptr,
                     &blocks[0], int64_t{1}, uint32_t{LAM_SLOTS_TRUSTED});
}

Array FlatRecords::finish() const {
  if (fields_.empty()) throw NotFlat();
  std::vector<Column> columns;
  for (const Field& field : fields_) columns.push_back({field.name, column(field)});
  return record_of({rows_}, columns);
}

}  // namespace lamina::files::json
