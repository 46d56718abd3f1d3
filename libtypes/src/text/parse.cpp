// A recursive-descent parser. It knows the grammar; the constructors know what is allowed.
#include <array>
#include <optional>
#include <vector>

#include "lamina/support/caret.hpp"
#include "text/lexer.hpp"
#include "tree/build.hpp"
#include "tree/words.hpp"

namespace lamina {
namespace {

/// An attribute that a construct takes, and its value if it was given.
struct Attribute {
  std::string_view name;
  std::optional<int64_t> value = {};
  size_t offset = 0;
};

using Places = SmallVector<size_t, 8>;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), lexer_(text) {}

  NodeRef parse() {
    try {
      NodeRef type = input();
      if (!at(kEnd)) fail_expected("the end of the type");
      return type;
    } catch (const Error& error) {
      if (error.offset() >= 0) throw;
      fail_at(LAM_ERROR_VALUE, error.what(), text_, place_);
    }
  }

 private:
  // ---- Tokens ----

  const Token& token() const { return lexer_.token(); }
  bool at(int32_t kind) const { return token().kind == kind; }
  bool at_word(int32_t meaning) const { return at(kReserved) && token().integer == meaning; }
  bool at_name() const { return at(kLowerName) || at(kUpperName) || at(kOtherName) || at(kString); }
  bool at_attribute() const { return at(kLowerName) && lexer_.next_character() == '='; }

  Token take() {
    const Token taken = token();
    lexer_.advance();
    return taken;
  }
  bool accept(int32_t kind) {
    if (!at(kind)) return false;
    lexer_.advance();
    return true;
  }
  void expect(char sign) {
    if (!accept(sign)) fail_expected(std::array{'\'', sign, '\'', '\0'}.data());
  }
  Token expect(int32_t kind, std::string_view what) {
    if (!at(kind)) fail_expected(what);
    return take();
  }
  [[noreturn, gnu::noinline]] void fail_expected(std::string_view what) const {
    fail_at(LAM_ERROR_SYNTAX, fmt::format("expected {}, found {}", what, lexer_.describe_token()),
            text_, token().offset);
  }

  /// Calls a constructor whose errors are about the text at `offset`.
  NodeRef make(size_t offset, const auto& constructor) {
    place_ = offset;
    return constructor();
  }
  /// The same for one that may blame a part, which begins at one of `places`.
  NodeRef make(size_t offset, const Places& places, const auto& constructor) {
    try {
      return make(offset, constructor);
    } catch (const PartError& error) {
      place_ = places[error.position()];
      throw;
    }
  }

  // ---- Whole inputs ----

  NodeRef input() {
    const size_t start = token().offset;
    if (at(kUpperName) && lexer_.next_character() == ':') {
      const std::string_view name = take().text;
      expect(':');
      expect(':');
      const NodeRef content = top();
      return make(start, [&] { return make_module(name, *content); });
    }
    if (at_word(kWordVoid)) return signature({}, start);
    NodeRef first = top();
    return at(',') || at(kArrow) ? signature(std::move(first), start) : first;
  }

  NodeRef signature(NodeRef first, size_t start) {
    Members arguments;
    Places places;
    const auto side = [&](NodeRef argument, size_t place) {
      if (!argument && at_word(kWordVoid)) return lexer_.advance();
      do {
        places.push_back(argument ? place : token().offset);
        arguments.add(argument ? std::exchange(argument, {}) : top());
        // One too many is refused before the rest is read.
        if (places.size() > LAM_MAX_DIMS)
          make(start, [&] { return make_signature(arguments.all(), 0); });
      } while (accept(','));
    };
    side(std::move(first), start);
    const size_t inputs = places.size();
    expect(kArrow, "'->'");
    side({}, 0);
    return make(start, places, [&] { return make_signature(arguments.all(), inputs); });
  }

  NodeRef top() {
    const size_t start = token().offset;
    NodeRef result = run();
    if (result->offsets.size() == 1) {
      fail_at(LAM_ERROR_VALUE, "the outermost var needs at least two offsets", text_, start);
    }
    return result;
  }

  // ---- Dimensions ----

  /// A type above which no dimension will be put.
  NodeRef run() {
    const size_t start = token().offset;
    NodeRef result = type(0);
    place_ = start;
    check_complete(*result);
    return result;
  }

  /// A run inside another node. The limits are checked on the way down, to bound the stack.
  NodeRef nested() {
    descend(depth_);
    NodeRef result = run();
    --depth_;
    return result;
  }

  /// The `*` and the rest of a run that has `dimensions` before this one.
  NodeRef item(int dimensions) {
    place_ = token().offset;
    expect('*');
    if (dimensions >= LAM_MAX_DIMS) fail_dimensions();
    descend(depth_);
    NodeRef result = type(dimensions + 1);
    --depth_;
    return result;
  }

  /// The operand of `!`, `C[` or `F[`, which add no node.
  NodeRef operand(int dimensions) {
    descend(prefixes_);
    --nodes_;
    const size_t start = token().offset;
    NodeRef result = type(dimensions);
    if (result->ndim == 0) fail_at(LAM_ERROR_SYNTAX, "expected a dimension", text_, start);
    --prefixes_;
    return result;
  }

  void descend(int& depth) {
    place_ = token().offset;
    if (++depth > LAM_MAX_NESTING) fail_nesting();
  }

  NodeRef type(int dimensions) {
    const size_t start = place_ = token().offset;
    if (++nodes_ > LAM_MAX_TYPE_NODES) fail_nodes();
    if (!accept('?')) return unmarked(dimensions);
    const NodeRef inner = unmarked(dimensions);
    return make(start, [&] { return with_optional(*inner, true); });
  }

  NodeRef unmarked(int dimensions) {
    const size_t start = token().offset;
    switch (token().kind) {
      case kReserved: return reserved(dimensions);
      case kInteger: {
        const int64_t extent = take().integer;
        const NodeRef inner = item(dimensions);
        return make(start, [&] { return make_fixed(extent, *inner); });
      }
      case '!': {
        lexer_.advance();
        const NodeRef inner = operand(dimensions);
        return make(start, [&] { return make_fortran(*inner); });
      }
      case kDots: return ellipsis(LAM_TAG_ELLIPSIS_DIM, {}, start, dimensions);
      case '<':
      case '=': return ordered(LAM_TYPE_LITTLE_ENDIAN);
      case '>': return ordered(LAM_TYPE_BIG_ENDIAN);
      case '|': return ordered(0);
      case '&': {
        lexer_.advance();
        const NodeRef target = nested();
        return make(start, [&] { return make_ref(*target); });
      }
      case '(': return structure(LAM_TAG_TUPLE, ')');
      case '{': return structure(LAM_TAG_RECORD, '}');
      case '[': {
        lexer_.advance();
        NodeRef result = cases(name("a tag"));
        if (!accept(']')) fail_expected("'|' or ']'");
        return result;
      }
      default:
        if (!at_name()) fail_expected("a type");
        return named(dimensions);
    }
  }

  NodeRef ellipsis(int32_t tag, std::string_view label, size_t start, int dimensions) {
    lexer_.advance();
    const NodeRef inner = item(dimensions);
    return make(start, [&] { return make_ellipsis(tag, label, *inner); });
  }

  NodeRef fixed(size_t start, int dimensions) {
    std::array<Attribute, 2> given{{{"shape"}, {"step"}}};
    parenthesized(given);
    const int64_t extent = needed(given[0], start);
    const NodeRef inner = item(dimensions);
    return make(start, [&] {
      return given[1].value ? make_fixed(extent, *given[1].value, *inner)
                            : make_fixed(extent, *inner);
    });
  }

  NodeRef var(size_t start, int dimensions) {
    if (at(kDots)) return ellipsis(LAM_TAG_VAR_ELLIPSIS_DIM, {}, start, dimensions);
    std::vector<int64_t> offsets;
    if (accept('(')) {
      std::array<Attribute, 1> given{{{"offsets"}}};
      do {
        Attribute& attribute = attribute_name(given);
        expect('[');
        do {
          attribute.value = offsets.emplace_back(attribute_value(attribute));
        } while (accept(','));
        if (!accept(']')) fail_expected("',' or ']'");
      } while (accept(','));
      expect(')');
    }
    const NodeRef inner = item(dimensions);
    return make(start,
                [&] { return offsets.empty() ? make_var(*inner) : make_var(offsets, *inner); });
  }

  // ---- What begins with a word ----

  NodeRef reserved(int dimensions) {
    const size_t start = token().offset;
    const auto tag = static_cast<int32_t>(token().integer);
    if (tag >= kWordOf) fail_expected("a type");
    lexer_.advance();
    switch (tag) {
      case LAM_TAG_FIXED_DIM: return fixed(start, dimensions);
      case LAM_TAG_VAR_DIM: return var(start, dimensions);
      case LAM_TAG_ARRAY_DIM: {
        if (at(kDots)) return ellipsis(LAM_TAG_ARRAY_ELLIPSIS_DIM, {}, start, dimensions);
        const NodeRef inner = item(dimensions);
        return make(start, [&] { return make_array(*inner); });
      }
      case LAM_TAG_REF: {
        const NodeRef target = content();
        return make(start, [&] { return make_ref(*target); });
      }
      case LAM_TAG_CATEGORICAL: return categorical(start);
      case LAM_TAG_CHAR:
      case LAM_TAG_FIXED_STRING:
      case LAM_TAG_BYTES:
      case LAM_TAG_FIXED_BYTES: return text_type(tag, start);
      default: return share(*primitive(tag));
    }
  }

  NodeRef named(int dimensions) {
    const Token word = take();
    if (at_word(kWordOf)) return cases(word);
    if (word.kind == kLowerName) {
      place_ = word.offset;
      const Node& nominal = find_typedef(word.text);
      if (!at('(')) {
        nodes_ += nominal.weight - 1;
        return share(nominal);
      }
      const NodeRef instance = content();
      return make(word.offset, [&] { return make_instance(nominal, *instance); });
    }
    if (word.kind != kUpperName) fail_expected("'of' after a tag");

    if (at(kDots)) return ellipsis(LAM_TAG_ELLIPSIS_DIM, word.text, word.offset, dimensions);
    if (at('*')) {
      const NodeRef inner = item(dimensions);
      return make(word.offset, [&] { return make_symbolic(word.text, *inner); });
    }
    if (at('(')) {
      const NodeRef inner = content();
      return make(word.offset, [&] { return make_constructor(word.text, *inner); });
    }
    if (accept('[')) {
      if (word.text != "C" && word.text != "F") {
        fail_at(LAM_ERROR_VALUE, "the order before '[' must be C or F", text_, word.offset);
      }
      const NodeRef inner = operand(dimensions);
      expect(']');
      const uint32_t demand = word.text == "C" ? LAM_TYPE_DEMANDS_C : LAM_TYPE_DEMANDS_F;
      return make(word.offset, [&] { return make_demand(demand, *inner); });
    }
    return make(word.offset, [&] { return make_variable(word.text); });
  }

  NodeRef content() {
    expect('(');
    NodeRef result = nested();
    expect(')');
    return result;
  }

  // ---- Scalars ----

  NodeRef ordered(uint32_t order) {
    lexer_.advance();
    const auto tag = static_cast<int32_t>(at(kReserved) ? token().integer : 0);
    const Node* marked = primitive(tag, LAM_TYPE_BIG_ENDIAN);
    if (marked == nullptr || !marked->is(kByteOrder)) {
      fail_expected("a number type after the byte order");
    }
    lexer_.advance();
    return share(*primitive(tag, order));
  }

  [[gnu::noinline]] NodeRef text_type(int32_t tag, size_t start) {
    if (tag == LAM_TAG_CHAR) {
      if (!accept('(')) return make_char(LAM_ENCODING_UTF32);
      const int32_t code = encoding();
      expect(')');
      return make_char(code);
    }
    if (tag == LAM_TAG_FIXED_STRING) {
      expect('(');
      const int64_t units = expect(kInteger, "a length").integer;
      const int32_t code = accept(',') ? encoding() : LAM_ENCODING_UTF8;
      expect(')');
      return make(start, [&] { return make_fixed_string(units, code); });
    }
    std::array<Attribute, 2> given{{{"align"}, {"size"}}};
    if (tag == LAM_TAG_BYTES) {
      if (at('(')) parenthesized(std::span(given).first(1));
      return make(start, [&] { return make_bytes(given[0].value.value_or(1)); });
    }
    parenthesized(given);
    const int64_t size = needed(given[1], start);
    return make(start, [&] { return make_fixed_bytes(size, given[0].value.value_or(1)); });
  }

  int32_t encoding() {
    const Token word = expect(kString, "an encoding in quotes");
    for (const Word& known : kEncodings) {
      if (known.text == word.text) return known.meaning;
    }
    place_ = word.offset;
    fail(LAM_ERROR_VALUE, "unknown encoding '{}': there are ascii, utf8, utf16, utf32 and ucs2",
         excerpt(word.text));
  }

  [[gnu::noinline]] NodeRef categorical(size_t start) {
    expect('(');
    SmallVector<lam_level, 8> levels;
    Places places;
    do {
      const Token& next = token();
      if (at(kInteger)) {
        levels.push_back({LAM_LEVEL_INTEGER, next.integer, 0, nullptr, 0});
      } else if (at(kFloat)) {
        levels.push_back({LAM_LEVEL_FLOAT, 0, next.real, nullptr, 0});
      } else if (at(kString)) {
        levels.push_back({LAM_LEVEL_TEXT, 0, 0, next.text.data(), next.text.size()});
      } else if (at_word(kWordNA)) {
        levels.push_back({LAM_LEVEL_NA, 0, 0, nullptr, 0});
      } else {
        fail_expected("a level: a number, a string or NA");
      }
      places.push_back(take().offset);
    } while (accept(','));
    if (!accept(')')) fail_expected("',' or ')'");
    return make(start, places, [&] { return make_categorical(levels); });
  }

  // ---- Tuples, records and unions ----

  Token name(std::string_view what) {
    if (at(kReserved)) fail_expected(fmt::format("{} (a reserved word needs quotes)", what));
    if (!at_name()) fail_expected(what);
    return take();
  }

  [[gnu::noinline]] NodeRef cases(const Token& first) {
    Members members;
    Places places;
    for (Token tag = first;; tag = name("a tag")) {
      if (!at_word(kWordOf)) fail_expected("'of'");
      lexer_.advance();
      places.push_back(tag.offset);
      members.add(nested(), tag.text);
      if (!accept('|')) break;
    }
    return make(first.offset, places, [&] { return make_union(members.all()); });
  }

  [[gnu::noinline]] NodeRef structure(int32_t tag, char closer) {
    const size_t start = take().offset;
    Members members;
    Places places;
    std::vector<int64_t> offsets;
    lam_struct_options options{};
    while (!at(closer)) {
      if (accept(kDots)) {
        options.variadic = 1;
        break;
      }
      if (!places.empty() && at_attribute()) {
        struct_attributes(options);
        break;
      }
      places.push_back(token().offset);
      std::string_view label;
      if (tag == LAM_TAG_RECORD) {
        label = name("a field name").text;
        expect(':');
      }
      lam_member& member = members.add(nested(), label);
      if (accept('|')) field_attributes(member, places.size() - 1, offsets);
      if (accept(',')) continue;
      if (!at(closer)) fail_expected(closer == ')' ? "',' or ')'" : "',' or '}'");
    }
    expect(closer);
    if (!offsets.empty()) {
      offsets.resize(places.size(), kNoOffset);
      options.offsets = offsets.data();
    }
    return make(start, places, [&] { return make_struct(tag, members.all(), options); });
  }

  [[gnu::noinline]] void struct_attributes(lam_struct_options& options) {
    std::array<Attribute, 3> given{{{"align"}, {"pack"}, {"size"}}};
    attributes(given);
    options.align = alignment(given[0]);
    options.pack = alignment(given[1]);
    if (given[2].value) options.size = at_least(1, given[2]);
  }

  [[gnu::noinline]] void field_attributes(lam_member& member, size_t position,
                                          std::vector<int64_t>& offsets) {
    std::array<Attribute, 3> given{{{"align"}, {"pack"}, {"offset"}}};
    attributes(given);
    expect('|');
    member.align = alignment(given[0]);
    member.pack = alignment(given[1]);
    if (given[2].value) {
      offsets.resize(position, kNoOffset);
      offsets.push_back(at_least(0, given[2]));
    }
  }

  // ---- Attributes ----

  /// Reads `name =` and returns that one of `known`.
  Attribute& attribute_name(std::span<Attribute> known) {
    const Token word = expect(kLowerName, "an attribute");
    expect('=');
    place_ = word.offset;
    for (Attribute& attribute : known) {
      if (attribute.name != word.text) continue;
      if (attribute.value) fail(LAM_ERROR_VALUE, "the attribute '{}' is repeated", word.text);
      attribute.offset = token().offset;
      return attribute;
    }
    std::string names;
    for (const Attribute& attribute : known) {
      names += fmt::format("{}'{}'", names.empty() ? "" : " or ", attribute.name);
    }
    fail(LAM_ERROR_VALUE, "unknown attribute '{}': expected {}", excerpt(word.text), names);
  }

  int64_t attribute_value(const Attribute& attribute) {
    if (at(kFloat) || at(kString) || at('[')) {
      place_ = token().offset;
      fail(LAM_ERROR_VALUE, "expected an integer for '{}', found {}", attribute.name,
           lexer_.describe_token());
    }
    return expect(kInteger, "an integer").integer;
  }

  void attributes(std::span<Attribute> known) {
    do {
      Attribute& attribute = attribute_name(known);
      attribute.value = attribute_value(attribute);
    } while (accept(','));
  }

  void parenthesized(std::span<Attribute> known) {
    expect('(');
    attributes(known);
    if (!accept(')')) fail_expected("',' or ')'");
  }

  int64_t needed(const Attribute& attribute, size_t start) {
    place_ = start;
    if (!attribute.value) fail(LAM_ERROR_VALUE, "the attribute '{}' is missing", attribute.name);
    return *attribute.value;
  }

  /// 0 if it was not given.
  int64_t alignment(const Attribute& attribute) {
    if (!attribute.value) return 0;
    place_ = attribute.offset;
    check_alignment(*attribute.value, attribute.name);
    return *attribute.value;
  }

  int64_t at_least(int64_t least, const Attribute& attribute) {
    const int64_t value = needed(attribute, attribute.offset);
    if (value < least) fail(LAM_ERROR_VALUE, "'{}' must be at least {}", attribute.name, least);
    return value;
  }

  std::string_view text_;
  Lexer lexer_;
  size_t place_ = 0;  // what an error without an offset is about
  int depth_ = 0;
  int prefixes_ = 0;
  int64_t nodes_ = 0;
};

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_parse(const char* text, size_t size, lam_type** out) {
  return produce(out, [&] {
    if (size > LAM_MAX_TYPE_TEXT) {
      throw Error(LAM_ERROR_VALUE,
                  fmt::format("{} bytes are past the limit of 64 MiB of type text", size),
                  LAM_CODE_NONE, LAM_MAX_TYPE_TEXT);
    }
    return Parser(required_text(text, size, "text")).parse();
  });
}
