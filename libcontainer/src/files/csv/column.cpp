#include "files/csv/column.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "files/format.hpp"
#include "lamina/parts.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina::files::csv {
namespace {

Kind kind_of(const Type& type) {
  const int32_t tag = type.tag();
  if (tag == LAM_TAG_BOOL) return Kind::kBool;
  if (type.is(LAM_TYPE_SIGNED) || tag == LAM_TAG_SIGNED_KIND) return Kind::kInt;
  if (type.is(LAM_TYPE_UNSIGNED) || tag == LAM_TAG_UNSIGNED_KIND) return Kind::kUint;
  if (type.is(LAM_TYPE_FLOAT | LAM_TYPE_COMPLEX) || tag == LAM_TAG_FLOAT_KIND) return Kind::kFloat;
  if (tag == LAM_TAG_TYPEDEF || tag == LAM_TAG_CONSTRUCTOR) return kind_of(type.child());
  for (int64_t i = 0; i < lam_type_level_count(type.get()); ++i) {
    if (lam_type_level(type.get(), i)->kind == LAM_LEVEL_TEXT) return Kind::kText;
  }
  const bool text = tag == LAM_TAG_STRING || tag == LAM_TAG_FIXED_STRING ||
                    tag == LAM_TAG_FIXED_STRING_KIND || tag == LAM_TAG_CHAR;
  return text ? Kind::kText : Kind::kUnknown;
}

Type type_of(Kind kind) {
  switch (kind) {
    case Kind::kBool: return Type::primitive(LAM_TAG_BOOL);
    case Kind::kInt: return Type::primitive(LAM_TAG_INT64);
    case Kind::kUint: return Type::primitive(LAM_TAG_UINT64);
    case Kind::kText: return Type::primitive(LAM_TAG_STRING);
    default: return Type::primitive(LAM_TAG_FLOAT64);
  }
}

/// Adds digits to `value` up to the first byte that is none.
[[gnu::always_inline]] inline const char* add_digits(const char* p, const char* end,
                                                     uint64_t& value) {
  for (; p != end; ++p) {
    const unsigned digit = static_cast<uint8_t>(*p) - unsigned{'0'};
    if (digit > 9) break;
    value = 10 * value + digit;
  }
  return p;
}

/// The quick readers take the plainest numbers, and give the traits that `classify` would, or 0
/// for any other cell.
[[gnu::always_inline]] inline Traits read_plain_integer(const Cell& cell, int64_t& value) {
  constexpr ptrdiff_t kMostDigits = 18;
  const char* end = cell.data + cell.size;
  const bool negative = *cell.data == '-';
  const char* start = cell.data + (negative ? 1 : 0);
  const ptrdiff_t size = end - start;
  uint64_t magnitude = 0;
  if (size <= 0 || size > kMostDigits || add_digits(start, end, magnitude) != end ||
      (*start == '0' && cell.size > 1)) {
    return 0;
  }
  value = negative ? -static_cast<int64_t>(magnitude) : static_cast<int64_t>(magnitude);
  const Traits traits = kNumber | kBare | (negative ? kNegative : Traits{});
  return size <= 15 || fits_float64(magnitude) ? traits : traits | kPastFloat64;
}

[[gnu::always_inline]] inline Traits read_plain_float(const Cell& cell, char mark, double& value) {
  // Up to 15 digits and a power of ten are both exact, so their quotient is rounded correctly.
  static constexpr std::array<double, 16> kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  constexpr ptrdiff_t kLongest = 32;
  const char* end = cell.data + cell.size;
  const bool negative = *cell.data == '-';
  const char* start = cell.data + (negative ? 1 : 0);
  if (start >= end) return 0;
  uint64_t digits = 0;
  const char* point = add_digits(start, end, digits);
  const ptrdiff_t whole = point - start;
  if (whole == 0 || (whole > 1 && *start == '0')) return 0;
  const bool brief = end - start <= std::ssize(kPowers);
  if (point == end) {
    if (whole >= std::ssize(kPowers)) return 0;
    value = negative ? -static_cast<double>(digits) : static_cast<double>(digits);
    return kNumber | kBare | (negative && digits != 0 ? kNegative : Traits{});
  }
  const ptrdiff_t fraction = end - point - 1;
  if (*point != mark || fraction == 0) return 0;
  const Traits traits = mark == '.' ? kHasPoint | kRealWithPoint : kHasComma | kRealWithComma;
  const Traits needed = mark == '.' ? kNeedsPoint : kNeedsComma;
  if (brief && add_digits(point + 1, end, digits) == end) {
    const double magnitude =
        static_cast<double>(static_cast<int64_t>(digits)) / kPowers[static_cast<size_t>(fraction)];
    value = negative ? -magnitude : magnitude;
    const bool either_way = fraction == 3 && whole <= 3 && *start != '0';
    return kNumber | kBare | traits | (either_way ? Traits{} : needed);
  }
  const char* text = cell.data;
  std::array<char, kLongest> copy;
  if (mark != '.') {
    if (cell.size > kLongest) return 0;
    std::memcpy(copy.data(), text, kLongest);
    copy[static_cast<size_t>(point - text)] = '.';
    text = copy.data();
  }
  const auto [stop, error] = std::from_chars(text, text + cell.size, value);
  if (error != std::errc() || stop != text + cell.size || point[1] == 'e' || point[1] == 'E')
    return 0;
  return kNumber | kBare | traits | needed;
}

constexpr uint32_t kInlineText = 12;

/// Reads 12 bytes, whatever the size.
[[gnu::always_inline]] inline void store_short(lam_slot& slot, const char* text, uint32_t size) {
  static constexpr auto kMasks = [] {
    std::array<uint8_t, 2 * kInlineText> masks{};
    std::fill_n(masks.begin(), kInlineText, 0xFF);
    return masks;
  }();
  const auto masked = [&]<class Word>(Word word, size_t offset) {
    Word mask;
    std::memcpy(&word, text + offset, sizeof word);
    std::memcpy(&mask, kMasks.data() + kInlineText - size + offset, sizeof mask);
    word &= mask;
    std::memcpy(reinterpret_cast<char*>(&slot) + sizeof slot.size + offset, &word, sizeof word);
  };
  slot.size = static_cast<int32_t>(size);
  masked(uint32_t{}, 0);
  masked(uint64_t{}, sizeof(uint32_t));
}

}  // namespace

/// Reads up to kBatch cells.
class Column::Batch {
 public:
  Batch(const Column& column, std::span<const Cell> cells, int64_t first_row, Part& part)
      : column_(column), dialect_(*column.dialect_), cells_(cells), first_(first_row), part_(part) {
    present_.fill(~uint64_t{0});
  }

  void read(size_t chunk) {
    const char mark = column_.reading_.decimal;
    switch (column_.reading_.kind) {
      case Kind::kText: read_texts(static_cast<int32_t>(chunk)); break;
      case Kind::kBool: read_booleans(); break;
      case Kind::kFloat:
        read_numbers<double>([mark](const Cell& cell, double& value) {
          return read_plain_float(cell, mark, value);
        });
        break;
      default:
        read_numbers<int64_t>([least = column_.least_, most = column_.most_](const Cell& cell,
                                                                             int64_t& value) {
          const Traits traits = read_plain_integer(cell, value);
          return value < least || (value > 0 && static_cast<uint64_t>(value) > most) ? 0 : traits;
        });
    }
    if (has_missing_) {
      lam_bits_write(column_.validity_.data(), first_, 1, present_.data(), std::ssize(cells_));
      part_.has_missing = true;
    }
  }

 private:
  void set_missing(size_t i) {
    if (!column_.may_be_missing_) set_unfit(i);
    present_[i / 64] &= ~(uint64_t{1} << (i % 64));
    has_missing_ = true;
  }

  void set_unfit(size_t i) {
    if (part_.unfit == nullptr) part_.unfit = cells_[i].place();
  }

  /// Notes the traits of a cell. False if it has no value to read.
  bool admit(size_t i) {
    if (column_.given_ == Kind::kUnknown && is_settled_text(part_.traits)) return false;
    const Traits traits = classify(cells_[i], dialect_);
    part_.traits |= traits;
    if ((traits & (kMissing | kMissingValue)) == 0) return true;
    set_missing(i);
    return false;
  }

  template <class T>
  void read_numbers(const auto& read_plain) {
    T* values = column_.values_.data<T>() + first_;
    const bool quick = !dialect_.missing.numeric();
    const bool quotes_mean_text = dialect_.quotes_mean_text;
    const std::span<const Cell> cells = cells_;
    Traits traits = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      T value = 0;
      const bool plain = quick && !(cells[i].quoted && quotes_mean_text);
      const Traits found = plain ? read_plain(cells[i], value) : 0;
      traits |= found;
      values[i] = found != 0 ? value : read_any<T>(i);
    }
    part_.traits |= traits;
  }

  template <class T>
  [[gnu::noinline]] T read_any(size_t i) {
    if (!admit(i)) return 0;
    if (const auto number = read_number(cells_[i].text(), column_.reading_.decimal, dialect_)) {
      if constexpr (std::is_same_v<T, double>) return number->real;
      const uint64_t limit =
          number->negative ? -static_cast<uint64_t>(column_.least_) : column_.most_;
      if (number->whole && number->magnitude <= limit) {
        return static_cast<T>(number->negative ? -number->magnitude : number->magnitude);
      }
    }
    set_unfit(i);
    return 0;
  }

  void read_booleans() {
    uint8_t* values = column_.values_.data<uint8_t>() + first_;
    // A column has few spellings, so the last one of each value saves nearly all the work.
    std::array<const Cell*, 2> known{};
    const auto is_known = [&](const Cell& cell, size_t value) {
      const Cell* other = known[value];
      return other != nullptr && other->quoted == cell.quoted && other->text() == cell.text();
    };
    for (size_t i = 0; i < cells_.size(); ++i) {
      values[i] = is_known(cells_[i], 1) ? 1 : 0;
      if (values[i] == 1 || is_known(cells_[i], 0) || !admit(i)) continue;
      if (const auto value = read_boolean(cells_[i].text())) {
        values[i] = *value ? 1 : 0;
        known[values[i]] = &cells_[i];
      } else {
        set_unfit(i);
      }
    }
  }

  void read_texts(int32_t chunk) {
    lam_slot* slots = column_.values_.data<lam_slot>() + first_;
    for (size_t i = 0; i < cells_.size() && !column_.settled_ && !is_settled_text(part_.traits);
         ++i) {
      part_.traits |= classify(cells_[i], dialect_);
    }
    std::string storage;
    for (size_t i = 0; i < cells_.size(); ++i) {
      const Cell& cell = cells_[i];
      std::string_view text = cell.text();
      if (column_.may_be_missing_ && dialect_.missing.contains(text) &&
          !(cell.quoted && dialect_.quotes_mean_text)) {
        set_missing(i);
        text = text.substr(0, 0);
      } else if (cell.quoted && (cell.escaped || text.starts_with('\''))) {
        storage.reserve(kInlineText);
        text = content(cell, dialect_, storage);
      }
      if (text.size() <= kInlineText) {
        store_short(slots[i], text.data(), static_cast<uint32_t>(text.size()));
        continue;
      }
      if (part_.long_texts.size() + text.size() > size_t{std::numeric_limits<int32_t>::max()}) {
        fail(LAM_ERROR_VALUE, "neighbouring texts of a column are past the limit of 2 GiB");
      }
      slots[i] = {static_cast<int32_t>(text.size()),
                  {text[0], text[1], text[2], text[3]},
                  chunk,
                  static_cast<int32_t>(part_.long_texts.size())};
      part_.long_texts += text;
    }
  }

  const Column& column_;
  const Dialect& dialect_;
  std::span<const Cell> cells_;
  int64_t first_;
  Part& part_;
  std::array<uint64_t, kBatch / 64> present_{};
  bool has_missing_ = false;
};

Column::Column(std::string name, Type type, const Dialect& dialect)
    : name_(std::move(name)),
      type_(std::move(type)),
      dialect_(&dialect),
      given_(kind_of(type_)),
      may_be_missing_(given_ == Kind::kUnknown || type_.is(LAM_TYPE_HAS_OPTIONAL) ||
                      type_.tag() == LAM_TAG_CATEGORICAL) {}

void Column::observe(const Cell& cell) {
  if (given_ == Kind::kText || (given_ == Kind::kUnknown && is_settled_text(traits_))) return;
  traits_ |= classify(cell, *dialect_);
}

Decision Column::decide(const Evidence& evidence) const {
  return csv::decide(traits_, given_, evidence, *dialect_);
}

bool Column::begin(const Reading& reading, int64_t rows, size_t chunks) {
  if (reading == reading_) return false;
  reading_ = reading;
  rows_ = rows;
  settled_ = given_ == Kind::kText || is_settled_text(traits_);
  has_missing_ = false;
  unfit_ = nullptr;

  const int64_t bits = type_.is(LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED) ? 8 * type_.datasize() : 64;
  const bool is_signed = reading.kind != Kind::kUint;
  most_ = ~uint64_t{0} >> (64 - bits + (is_signed ? 1 : 0));
  least_ = is_signed ? -static_cast<int64_t>(most_) - 1 : 0;

  values_ = {};
  values_ = Block::allocate(checked_mul(rows, type_of(reading.kind).datasize()));
  validity_ = Block::allocate(8 * ceil_div(rows, 64));
  std::memset(validity_.data(), 0xFF, static_cast<size_t>(validity_.size()));
  texts_.assign(reading.kind == Kind::kText ? chunks : 0, {});
  return true;
}

void Column::read(std::span<const Cell> cells, int64_t first_row, size_t chunk, Part& part) const {
  Batch(*this, cells, first_row, part).read(chunk);
}

void Column::keep_texts(const Part& part, size_t chunk) {
  if (part.long_texts.empty()) return;
  texts_[chunk] = Block::allocate(std::ssize(part.long_texts));
  part.long_texts.copy(texts_[chunk].data<char>(), part.long_texts.size());
}

void Column::merge(const Part& part) {
  traits_ |= part.traits;
  has_missing_ = has_missing_ || part.has_missing;
  if (part.unfit != nullptr && (unfit_ == nullptr || part.unfit < unfit_)) unfit_ = part.unfit;
}

Array Column::finish() {
  const bool optional = has_missing_ || type_.optional();
  const Type stored = type_of(reading_.kind);
  const lam_place values{values_.get(), 0, nullptr};
  Array array;
  if (reading_.kind == Kind::kText) {
    while (!texts_.empty() && !texts_.back()) texts_.pop_back();
    const Block unused = Block::allocate(0);
    std::vector<const lam_block*> blocks;
    for (const Block& block : texts_) blocks.push_back((block ? block : unused).get());
    const lam_place bits{validity_.get(), 0, nullptr};
    array =
        Array::from(lam_array_from_slots, stored.get(), rows_, &values, optional ? &bits : nullptr,
                    blocks.data(), std::ssize(blocks), uint32_t{LAM_SLOTS_TRUSTED});
  } else {
    array = Array::wrap(stored, {rows_}, values);
    if (optional) array = with_validity(array, {validity_, 0});
  }
  values_ = {};
  const bool converts =
      type_.is(LAM_TYPE_SIGNED | LAM_TYPE_UNSIGNED | LAM_TYPE_FLOAT | LAM_TYPE_COMPLEX);
  return converts && type_ != array.dtype() ? array.copy(type_) : conform(array, {}, type_);
}

}  // namespace lamina::files::csv
