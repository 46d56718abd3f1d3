#include "files/json/parser.hpp"

#include <simdjson.h>

#include <array>
#include <atomic>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "files/input.hpp"
#include "files/json/check.hpp"
#include "lamina/support/fork.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::files::json {
namespace {

namespace dom = simdjson::dom;

static_assert(kPadding >= simdjson::SIMDJSON_PADDING);

constinit std::mutex starting;
const HeldAcrossFork<starting> kForkHandlers;

/// simdjson makes its choice of vector code in functions' statics, which a fork must not cut short.
void start_simdjson() {
  static constinit std::atomic<bool> has_started = false;
  if (has_started.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(starting);
  has_started = simdjson::validate_utf8(" ", 1);
}

std::vector<std::byte> decode_base64(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  std::vector<std::byte> bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char digit : digits) {
    const size_t value = kBase64Digits.find(digit);
    if (value == std::string_view::npos || digits.size() % 4 == 1) {
      fail(LAM_ERROR_VALUE, "the value of a key \"{}\" is not in that encoding", kBytesKey);
    }
    bits = bits << 6 | static_cast<uint32_t>(value);
    count += 6;
    if (count >= 8) {
      count -= 8;
      bytes.push_back(static_cast<std::byte>(bits >> count));
    }
  }
  return bytes;
}

}  // namespace

class Parser::State {
 public:
  explicit State(Revivals revivals) : revivals_(revivals) {}

  void record(const Piece& piece, Builder& builder) {
    builder_ = &builder;
    switch (piece.kind) {
      case Piece::Kind::kBeginList: builder.begin_list(); break;
      case Piece::Kind::kBeginObject: builder.begin_record(); break;
      case Piece::Kind::kEnd: builder.end(); break;
      case Piece::Kind::kKey:
        for (const auto member : object(parse("{", piece.text, "[]}"))) builder.field(member.key);
        break;
      case Piece::Kind::kItems: add(parse("[", piece.text, "]")); break;
      case Piece::Kind::kMembers: add_members(object(parse("{", piece.text, "}"))); break;
      case Piece::Kind::kValue: add(parse(piece.text)); break;
    }
  }

  void record(const Piece& piece, FlatRecords& records) {
    if (piece.kind == Piece::Kind::kValue) return add_flat(parse(piece.text), records);
    const dom::array items = parse("[", piece.text, "]").get_array().value_unsafe();
    for (const dom::element item : items) add_flat(item, records);
  }

 private:
  static dom::object object(dom::element element) { return element.get_object().value_unsafe(); }

  dom::element parse(std::string_view before, std::string_view text, std::string_view after) {
    wrapped_.assign(before).append(text).append(after).append(kPadding, ' ');
    return parse(std::string_view(wrapped_).substr(0, wrapped_.size() - kPadding));
  }

  dom::element parse(std::string_view document) {
    nulls_.clear();
    next_null_ = 0;
    dom::element root;
    auto error = parser_.parse(document.data(), document.size(), false).get(root);
    // A parser that got only some of its memory must not run again.
    if (error != simdjson::SUCCESS && error != simdjson::MEMALLOC && replace_words(document)) {
      error = parser_.parse(replaced_.data(), replaced_.size() - kPadding, false).get(root);
    }
    if (error == simdjson::MEMALLOC) throw std::bad_alloc();
    if (error == simdjson::CAPACITY) fail(LAM_ERROR_VALUE, "a string is past the limit of 2 GiB");
    if (error != simdjson::SUCCESS) throw Malformed();
    return root;
  }

  /// simdjson knows no NaN and no Infinity. This copies the document with `null` for each of them,
  /// and notes what each null of the copy stands for. False if there are none.
  bool replace_words(std::string_view document) {
    constexpr double kInfinite = std::numeric_limits<double>::infinity();
    static constexpr std::array<std::pair<std::string_view, std::optional<double>>, 4> kWords{{
        {"null", std::nullopt},
        {kNaN, std::numeric_limits<double>::quiet_NaN()},
        {kInfinity, kInfinite},
        {kMinusInfinity, -kInfinite},
    }};
    replaced_.clear();
    bool found = false;
    const char* end = document.data() + document.size();
    const char* copied = document.data();
    for (const char* p = copied; p < end; ++p) {
      if (*p == '"') p = string_end(p, end);
      for (const auto& [word, value] : kWords) {
        if (*p != word[0] || !std::string_view(p, end).starts_with(word)) continue;
        replaced_.append(copied, p).append("null");
        nulls_.push_back(value);
        found = found || value.has_value();
        copied = p + word.size();
        p = copied - 1;
        break;
      }
    }
    replaced_.append(copied, end).append(kPadding, ' ');
    return found;
  }

  /// What the next null, in the document's order, stands for.
  std::optional<double> take_null() {
    return next_null_ < nulls_.size() ? nulls_[next_null_++] : std::nullopt;
  }

  /// The builder refuses to nest too deeply, which bounds this recursion.
  void add(dom::element element) {
    switch (element.type()) {
      case dom::element_type::ARRAY: add_list(element.get_array().value_unsafe()); break;
      case dom::element_type::OBJECT: add_object(object(element)); break;
      case dom::element_type::INT64: builder_->add(element.get_int64().value_unsafe()); break;
      case dom::element_type::UINT64: builder_->add(element.get_uint64().value_unsafe()); break;
      case dom::element_type::DOUBLE: builder_->add(element.get_double().value_unsafe()); break;
      case dom::element_type::STRING: builder_->add(element.get_string().value_unsafe()); break;
      case dom::element_type::BOOL: builder_->add(element.get_bool().value_unsafe()); break;
      case dom::element_type::NULL_VALUE:
        if (const auto number = take_null()) {
          builder_->add(*number);
        } else {
          builder_->add(std::nullopt);
        }
        break;
      default: throw Malformed();
    }
  }

  void add_flat(dom::element element, FlatRecords& records) {
    if (!element.is_object()) throw NotFlat();
    for (const auto [key, value] : object(element)) {
      records.field(key);
      switch (value.type()) {
        case dom::element_type::INT64: records.add(value.get_int64().value_unsafe()); break;
        case dom::element_type::DOUBLE: records.add(value.get_double().value_unsafe()); break;
        case dom::element_type::STRING: records.add(value.get_string().value_unsafe()); break;
        case dom::element_type::BOOL: records.add(value.get_bool().value_unsafe()); break;
        case dom::element_type::NULL_VALUE:
          if (const auto number = take_null()) records.add(*number);
          break;
        default: throw NotFlat();
      }
    }
    records.end_record();
  }

  void add_list(dom::array items) {
    builder_->begin_list();
    for (const dom::element item : items) add(item);
    builder_->end();
  }

  void add_object(dom::object members) {
    if (revivals_.complex && add_complex(members)) return;
    if (revivals_.bytes && add_bytes(members)) return;
    builder_->begin_record();
    add_members(members);
    builder_->end();
  }

  void add_members(dom::object members) {
    for (const auto member : members) {
      builder_->field(member.key);
      add(member.value);
    }
  }

  bool add_complex(dom::object members) {
    if (members.size() != 2 || members[kRealKey].error() != simdjson::SUCCESS ||
        members[kImaginaryKey].error() != simdjson::SUCCESS) {
      return false;
    }
    std::array<double, 2> parts{};
    for (const auto member : members) {
      std::optional<double> part;
      if (member.value.is_null()) part = take_null();
      if (member.value.is_number()) part = member.value.get_double().value_unsafe();
      if (!part)
        fail(LAM_ERROR_TYPE, "the part \"{}\" of a complex number is no number", member.key);
      parts[member.key == kRealKey ? 0 : 1] = *part;
    }
    builder_->add(std::complex(parts[0], parts[1]));
    return true;
  }

  bool add_bytes(dom::object members) {
    std::string_view digits;
    if (members.size() != 1 || members[kBytesKey].get(digits) != simdjson::SUCCESS) return false;
    builder_->add_bytes(decode_base64(digits));
    return true;
  }

  Revivals revivals_;
  dom::parser parser_;
  Builder* builder_ = nullptr;
  std::string wrapped_;
  std::string replaced_;
  std::vector<std::optional<double>> nulls_;
  size_t next_null_ = 0;
};

bool is_valid_utf8(std::string_view text) noexcept {
  start_simdjson();
  return simdjson::validate_utf8(text);
}

Parser::Parser(Revivals revivals) : state_(std::make_unique<State>(revivals)) { start_simdjson(); }
Parser::~Parser() = default;

void Parser::record(const Piece& piece, Builder& builder) { state_->record(piece, builder); }
void Parser::record(const Piece& piece, FlatRecords& records) { state_->record(piece, records); }

}  // namespace lamina::files::json
