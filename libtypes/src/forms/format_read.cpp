// Reading the buffer formats of PEP 3118.
#include <charconv>
#include <forward_list>
#include <optional>
#include <vector>

#include "forms/format_codes.hpp"
#include "lamina/support/caret.hpp"
#include "lamina/support/checked.hpp"
#include "lamina/type_format.h"
#include "tree/build.hpp"

namespace lamina {
namespace {

/// Who is taken to have written a format, which decides the padding that it leaves unsaid.
enum class Dialect {
  kStandard,  // items without a prefix, or after `@`, are aligned as in C
  kCtypes,    // all items are aligned as in C
  kNumpy,     // all padding is written, but that at the end of a record comes after the record
};

/// What reading showed about the writer.
struct Signs {
  bool padding = false;        // an `x`
  bool unaligned = false;      // a prefix that turns alignment off
  bool little_endian = false;  // a `<`, which NumPy writes as `=` or not at all
  bool bare_item = false;      // an item without a byte order of its own, as ctypes never writes
  bool misaligned = false;     // a native item at an offset where NumPy would have written `=`
  bool open_stride = false;    // padding that may belong to the records of the array before it
};

/// An array of records at the end of an item.
struct Tail {
  int64_t records = 0;
  bool unpadded = false;  // C would make each record larger
};

struct Item {
  NodeRef type;  // null for padding
  int64_t size = 0;
  int64_t align = 1;    // what the format asks for
  int64_t slack = 0;    // unwritten padding at its end
  int64_t c_align = 1;  // what C would give it
  Tail tail = {};
};

class FormatReader {
 public:
  FormatReader(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  /// Pads an outermost record to `least_size`.
  NodeRef read(int64_t least_size = 0) {
    least_size_ = least_size;
    try {
      if (text_.size() > LAM_MAX_TYPE_TEXT) {
        fail(LAM_ERROR_VALUE, "the format is past the limit of 64 MiB of type text");
      }
      return fields(0, 0).type;
    } catch (const Error& error) {
      if (error.offset() >= 0) throw;
      fail_at(error.kind(), error.what(), text_, position_);
    }
  }

  const Signs& signs() const { return signs_; }

 private:
  char peek() const { return position_ < text_.size() ? text_[position_] : '\0'; }
  bool accept(std::string_view code) {
    if (!text_.substr(position_).starts_with(code)) return false;
    position_ += code.size();
    return true;
  }
  void skip_blanks() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\n' || peek() == '\r') ++position_;
  }
  [[noreturn]] static void fail_expected(std::string_view what) {
    fail(LAM_ERROR_SYNTAX, "expected {} in the buffer format", what);
  }

  int64_t number() {
    if (!is_digit(peek())) fail_expected("an extent");
    int64_t value = 0;
    const auto [end, error] =
        std::from_chars(&text_[position_], text_.data() + text_.size(), value);
    if (error != std::errc()) fail_size();
    position_ = static_cast<size_t>(end - text_.data());
    return value;
  }

  /// A prefix holds until the next one, into and out of records.
  bool prefix() {
    const char c = peek();
    if (std::string_view("@^=<>!").find(c) == std::string_view::npos) return false;
    mode_ = c == '!' ? '>' : c;
    signs_.unaligned |= c != '@';
    signs_.little_endian |= c == '<';
    ++position_;
    skip_blanks();
    return true;
  }
  bool aligned() const {
    return dialect_ == Dialect::kCtypes || (dialect_ == Dialect::kStandard && mode_ == '@');
  }

  /// The items up to the `}` of a record or, at depth 0, up to the end. `base` is the offset at
  /// which they begin in NumPy's dialect.
  Item fields(int depth, int64_t base) {
    if (depth > LAM_MAX_NESTING) fail_nesting();
    Members members;
    std::vector<int64_t> offsets;
    bool named = false;
    Item whole;
    int64_t end = 0;  // of the last member
    for (skip_blanks(); depth == 0 ? position_ < text_.size() : !accept("}"); skip_blanks()) {
      Item next = item(depth, checked_add(base, whole.size));
      const std::optional<std::string_view> label = name();
      if (!next.type && !label) {
        // NumPy writes the padding of an inner record after it, where it must not count again.
        const int64_t counted = std::min(whole.slack, next.size);
        whole.slack -= counted;
        whole.size = checked_add(whole.size, next.size - counted);
        signs_.padding = true;
        continue;
      }
      if (offsets.size() == LAM_MAX_TYPE_NODES) fail_nodes();
      offsets.push_back(round_up(whole.size, next.align));
      note_gap(whole.tail, end, offsets.back(), next.c_align);
      members.add(next.type ? next.type : make_fixed_bytes(next.size, 1),
                  label.value_or(std::string_view()));
      named |= label.has_value();
      whole.size = end = checked_add(offsets.back(), next.size);
      whole.align = std::max(whole.align, next.align);
      whole.c_align = std::max(whole.c_align, next.c_align);
      whole.slack = next.slack;
      whole.tail = next.tail;
    }

    if (depth == 0) {
      if (offsets.empty() && !signs_.padding) fail_expected("an item");
      if (offsets.size() == 1 && !named && whole.size == members.all()[0].type->datasize) {
        return {share(*members.all()[0].type)};
      }
    }
    int64_t size = depth != 0 && aligned() ? round_up(whole.size, whole.align) : whole.size;
    if (depth <= 1 && base == 0 && position_ == text_.size() && !repeated_) {
      size = std::max(size, least_size_);
      note_gap(whole.tail, end, size, whole.c_align);
    }
    whole.slack += size - whole.size;
    whole.size = size;
    whole.type = structure(members.all(), offsets, named, size);
    return whole;
  }

  /// NumPy writes the padding at the end of each record of an array after the whole array. So a gap
  /// there is in doubt if it is large enough, unless only the alignment of what follows explains
  /// it.
  void note_gap(const Tail& tail, int64_t start, int64_t stop, int64_t next_align) {
    if (tail.records == 0 || stop - start < tail.records) return;
    signs_.open_stride |= tail.unpadded || stop != round_up(start, next_align);
  }

  NodeRef structure(std::span<lam_member> members, const std::vector<int64_t>& offsets, bool named,
                    int64_t size) {
    if (members.empty()) {
      return size != 0 ? make_fixed_bytes(size, 1) : make_struct(LAM_TAG_RECORD, {});
    }
    lam_struct_options options{};
    options.offsets = offsets.data();
    options.size = size;
    std::forward_list<std::string> invented;
    for (size_t i = 0; i < members.size(); ++i) {
      lam_member& member = members[i];
      if (offsets[i] % member.type->align != 0 || size % member.type->align != 0) options.pack = 1;
      if (!named || member.name != nullptr) continue;
      const std::string& label = invented.emplace_front(fmt::format("f{}", i));
      member.name = label.data();
      member.name_size = label.size();
    }
    return make_struct(named ? LAM_TAG_RECORD : LAM_TAG_TUPLE, members, options);
  }

  std::optional<std::string_view> name() {
    skip_blanks();
    if (!accept(":")) return {};
    const size_t end = text_.find(':', position_);
    if (end == std::string_view::npos) fail_expected("a name that ends in ':'");
    const std::string_view label = text_.substr(position_, end - position_);
    position_ = end + 1;
    return label;
  }

  Item item(int depth, int64_t offset) {
    bool prefixed = prefix();
    SmallVector<int64_t, 8> extents;
    while (accept("(")) {
      do {
        if (extents.size() == LAM_MAX_DIMS) fail_dimensions();
        skip_blanks();
        extents.push_back(number());
        skip_blanks();
      } while (accept(","));
      if (!accept(")")) fail_expected("',' or ')'");
      skip_blanks();
      prefixed |= prefix();
    }
    std::optional<int64_t> count;
    if (is_digit(peek())) count = number();
    if (std::string_view("xswu").find(peek()) == std::string_view::npos && count.value_or(1) != 1) {
      extents.push_back(*count);
    }
    if (depth == 0 && !extents.empty()) repeated_ = true;

    Item result;
    const bool align = aligned();
    if (accept("T{")) {
      result = fields(depth + 1, offset);
    } else if (accept("x")) {
      result.size = count.value_or(1);
      if (!extents.empty() && peek() == ':') result.type = make_fixed_bytes(result.size, 1);
    } else {
      result.type = scalar(count, prefixed);
      result.size = result.type->datasize;
      result.align = result.c_align = result.type->align;
      signs_.bare_item |= !prefixed || (mode_ != '<' && mode_ != '>');
      signs_.misaligned |= mode_ == '@' && offset % result.align != 0;
    }
    if (!align) result.align = 1;
    return repeat(std::move(result), extents);
  }

  static Item repeat(Item result, std::span<const int64_t> extents) {
    const bool record = result.type && !result.type->children.empty();
    const bool unpadded = result.tail.unpadded || result.size % result.c_align != 0;
    int64_t copies = 1;
    for (size_t i = extents.size(); i-- > 0;) {
      if (result.type) result.type = make_fixed(extents[i], *result.type);
      copies = checked_mul(copies, extents[i]);
    }
    result.size = checked_mul(result.size, copies);
    result.slack *= copies;
    if (record && copies > 1) result.tail = {copies, unpadded};
    return result;
  }

  NodeRef scalar(std::optional<int64_t> count, bool prefixed) {
    if (accept("s")) return make_fixed_bytes(count.value_or(1), 1);
    if (accept("c")) return make_char(LAM_ENCODING_ASCII);
    if (peek() == 'w' || peek() == 'u') {  // `u` is wchar_t
      if (mode_ == '>') fail(LAM_ERROR_UNSUPPORTED, "there is no type for big-endian text");
      ++position_;
      return count ? make_fixed_string(*count, LAM_ENCODING_UTF32) : make_char(LAM_ENCODING_UTF32);
    }
    const Node& plain = *primitive(number_tag());
    // A prefix that was meant for an earlier item says nothing about a single byte.
    if ((mode_ != '<' && mode_ != '>') || (plain.datasize == 1 && !prefixed)) return share(plain);
    return share(
        *primitive(plain.tag, mode_ == '<' ? LAM_TYPE_LITTLE_ENDIAN : LAM_TYPE_BIG_ENDIAN));
  }

  int32_t number_tag() {
    for (const Word& code : kFormatCodes) {
      if (accept(code.text)) return code.meaning;
    }
    const bool native = mode_ == '@' || mode_ == '^';
    if (accept("l")) return native ? LAM_TAG_INT64 : LAM_TAG_INT32;
    if (accept("L")) return native ? LAM_TAG_UINT64 : LAM_TAG_UINT32;
    if (peek() == 'n' || peek() == 'N') {
      if (!native) fail(LAM_ERROR_SYNTAX, "the format code '{}' takes no byte order", peek());
      return text_[position_++] == 'n' ? LAM_TAG_INT64 : LAM_TAG_UINT64;
    }
    if (std::string_view("gGOptzZ&X").find(peek()) != std::string_view::npos) {
      fail(LAM_ERROR_UNSUPPORTED, "there is no type for the format code '{}'", peek());
    }
    fail_expected("a type code");
  }

  std::string_view text_;
  Dialect dialect_;
  size_t position_ = 0;
  char mode_ = '@';
  int64_t least_size_ = 0;
  bool repeated_ = false;  // the outermost item is an array
  Signs signs_;
};

NodeRef read_buffer_format(std::string_view text, int64_t itemsize) {
  FormatReader reader(text, Dialect::kStandard);
  NodeRef standard = reader.read();
  const Signs& signs = reader.signs();
  const bool fits = standard->datasize == itemsize;
  // A format that never speaks of padding or alignment leaves them to the rules of C.
  if (fits && !signs.padding && !signs.unaligned) return standard;

  if (!signs.padding && !signs.bare_item) {
    NodeRef type = FormatReader(text, Dialect::kCtypes).read();
    if (type->datasize == itemsize) return type;
  }
  FormatReader numpy(text, Dialect::kNumpy);
  NodeRef type = numpy.read(signs.little_endian ? 0 : itemsize);
  if (type->datasize != itemsize || numpy.signs().misaligned) {
    if (fits) return standard;
    fail(LAM_ERROR_VALUE, "the buffer format '{}' describes {} bytes, but the item size is {}",
         excerpt(text), standard->datasize, itemsize);
  }
  if (!numpy.signs().open_stride) return type;
  if (fits && !signs.open_stride) return standard;
  fail(LAM_ERROR_VALUE,
       "the buffer format '{}' does not say whether its padding lies inside or after an array of "
       "records; give the type",
       excerpt(text));
}

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_from_format(const char* text, size_t size, lam_type** out) {
  return produce(out, [&] {
    return FormatReader(required_text(text, size, "text"), Dialect::kStandard).read();
  });
}

lam_error* lam_type_from_buffer_format(const char* text, size_t size, int64_t itemsize,
                                       lam_type** out) {
  return produce(out,
                 [&] { return read_buffer_format(required_text(text, size, "text"), itemsize); });
}
