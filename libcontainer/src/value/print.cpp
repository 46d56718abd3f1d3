// An array's value as text.
#include <limits>
#include <vector>

#include "lamina/reader.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/pacer.hpp"
#include "tree/misfit.hpp"
#include "value/number_text.hpp"
#include "value/scalar.hpp"

namespace lamina::core {
namespace {

constexpr int64_t kDefaultLimit = 100;
constexpr int64_t kEdgeItems = 3;
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

struct Dialect {
  std::string_view missing;
  std::string_view yes;
  std::string_view no;
  char quote;
};

constexpr std::array kDialects{Dialect{"null", "true", "false", '"'},
                               Dialect{"None", "True", "False", '\''}};

/// Whether an array has more than `limit` values, an empty list counting as one.
bool is_longer(const Array& array, int64_t limit) {
  Reader reader(array);
  for (int64_t count = 0; count <= limit;) {
    const lam_event& event = reader.next();
    if (event.kind == LAM_EVENT_END) return false;
    count += event.kind > LAM_EVENT_UNION ? event.count : event.count == 0 ? 1 : 0;
  }
  return true;
}

class Printer {
 public:
  Printer(const Array& array, const lam_reader_options& edges, const Dialect& dialect,
          int64_t limit, int64_t width)
      : reader_(array, &edges), dialect_(dialect), width_(width) {
    // Eliding the middles of lists is not enough for wide records or many dimensions.
    if (limit < kUnlimited / 10) budget_ = longest_text_ = std::max(10 * limit, kDefaultLimit);
  }

  std::string print() && {
    value(0);
    return std::move(text_);
  }

 private:
  /// Prints the next value, which starts at this column. Returns whether it is compound.
  bool value(size_t column) {
    pacer_.advance(1);
    if (event_ == nullptr || ++position_ >= event_->count || event_->kind < LAM_EVENT_BOOLS) {
      event_ = &reader_.next();
      position_ = 0;
    }
    const lam_event event = *event_;
    if (event.kind <= LAM_EVENT_UNION) {
      compound(event, column);
      return true;
    }
    --budget_;
    if (event.kind == LAM_EVENT_MISSING ||
        (event.present != nullptr && event.present[position_] == 0)) {
      text_ += dialect_.missing;
    } else if (event.kind == LAM_EVENT_ELIDED) {
      text_ += "...";
    } else if (event.kind == LAM_EVENT_BOOLS) {
      text_ += static_cast<const uint8_t*>(event.data)[position_] != 0 ? dialect_.yes : dialect_.no;
    } else if (event.kind > LAM_EVENT_BOOLS) {
      number(event);
    } else {
      string(event);
    }
    return false;
  }

  void number(const lam_event& event) {
    int32_t tag = lam_type_tag(event.type);
    if (tag == LAM_TAG_CATEGORICAL)
      tag = event.kind == LAM_EVENT_INTS ? LAM_TAG_INT64 : LAM_TAG_FLOAT64;
    const int64_t size = event.kind == LAM_EVENT_COMPLEXES ? 16 : 8;
    append_number(text_, tag, static_cast<const std::byte*>(event.data) + position_ * size);
  }

  void string(const lam_event& event) {
    const bool binary = event.kind == LAM_EVENT_BYTES;
    const std::string_view whole(static_cast<const char*>(event.data), event.size);
    const std::string_view shown =
        binary ? whole.substr(0, longest_text_) : head(whole, longest_text_);
    if (binary) text_ += 'b';
    text_ += quoted(shown, dialect_.quote, binary);
    if (shown.size() != whole.size()) text_ += "...";
  }

  void compound(const lam_event& event, size_t column) {
    const std::string_view brackets = event.kind == LAM_EVENT_LIST     ? "[]"
                                      : event.kind == LAM_EVENT_RECORD ? "{}"
                                                                       : "()";
    const size_t start = text_.size();
    std::vector<size_t> gaps;  // the spaces at which the line may break
    bool nested = false;
    text_ += brackets[0];
    if (event.kind == LAM_EVENT_UNION) {
      text_ += quoted({static_cast<const char*>(event.data), event.size}, dialect_.quote) + ", ";
    }
    if (event.count == 0) --budget_;
    for (int64_t i = 0; i < event.count; ++i) {
      if (i != 0) {
        text_ += ", ";
        if (width_ > 0) gaps.push_back(text_.size() - 1);
      }
      if (budget_ <= 0) {
        text_ += "...";
        break;
      }
      const size_t item_start = i == 0 ? start + 1 : text_.size();
      if (event.kind == LAM_EVENT_RECORD) {
        text_ += quoted(Type::borrow(event.type).child_name(i), dialect_.quote) + ": ";
      }
      nested = value(column + 1 + text_.size() - item_start) || nested;
    }
    if (event.kind == LAM_EVENT_TUPLE && event.count == 1) text_ += ',';
    text_ += brackets[1];
    if (!gaps.empty() && (column + text_.size() - start > static_cast<size_t>(width_) ||
                          text_.find('\n', start) != std::string::npos)) {
      break_lines(start, gaps, column, nested);
    }
  }

  /// Puts compound items on lines of their own, and fills lines with the others.
  void break_lines(size_t start, std::vector<size_t>& gaps, size_t column, bool nested) {
    gaps.push_back(text_.size());
    std::string broken = text_.substr(start, gaps[0] - start);
    size_t used = column + broken.size();
    for (size_t i = 0; i + 1 < gaps.size(); ++i) {
      const size_t size = gaps[i + 1] - gaps[i];
      if (nested || used + size > static_cast<size_t>(width_)) {
        broken.append(1, '\n').append(column, ' ');
        used = column;
      }
      broken.append(text_, gaps[i], size);
      used += size;
    }
    text_.resize(start);
    text_ += broken;
  }

  Reader reader_;
  Pacer pacer_;
  const Dialect& dialect_;
  int64_t width_;
  int64_t budget_ = kUnlimited;
  int64_t longest_text_ = kUnlimited;
  const lam_event* event_ = nullptr;
  int64_t position_ = 0;  // among the numbers of the event
  std::string text_;
};

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_print(const lam_array* array, const lam_print_options* options,
                           lam_string** out) {
  return produce_string(out, [&] {
    const Array whole = Array::borrow(required_handle(array, "array"));
    const auto given = read_options(options);
    if (given.dialect < 0 || given.dialect >= std::ssize(kDialects)) {
      fail(LAM_ERROR_VALUE, "{} is not a LAM_DIALECT constant", given.dialect);
    }
    if (given.limit < -1) fail(LAM_ERROR_VALUE, "the limit is below -1: {}", given.limit);
    if (given.width < 0) fail(LAM_ERROR_VALUE, "the width is negative: {}", given.width);
    const int64_t limit = given.limit == 0  ? kDefaultLimit
                          : given.limit < 0 ? kUnlimited
                                            : given.limit;
    auto edges = default_options<lam_reader_options>();
    if (limit != kUnlimited && is_longer(whole, limit)) edges.head = edges.tail = kEdgeItems;
    return Printer(whole, edges, kDialects[given.dialect], limit, given.width).print();
  });
}
