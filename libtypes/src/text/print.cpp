#include "text/print.hpp"

#include <array>
#include <charconv>

#include "lamina/support/caret.hpp"
#include "lamina/support/checked.hpp"
#include "tree/build.hpp"
#include "tree/words.hpp"

namespace lamina {
namespace {

/// The shortest text that reads back as the same float, and not as an integer.
std::string float_text(double value) {
  const auto write = [value](auto... format) {
    std::array<char, 32> buffer{};
    char* first = buffer.data();
    std::string text(first, std::to_chars(first, first + buffer.size(), value, format...).ptr);
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  };
  // As printf's %g has it, unless the exponent makes it longer.
  const std::string general = write(std::chars_format::general);
  const std::string shortest = write();
  return general.find('e') != std::string::npos && shortest.size() < general.size() ? shortest
                                                                                    : general;
}

/// Whether `!` before the extents would give exactly these steps.
bool has_fortran_steps(const Node& run) {
  int64_t expected = 1;
  for (const Node* node = &run; node->ndim != 0; node = &node->item()) {
    if (node->step != expected) return false;
    expected *= node->number;
  }
  return true;
}

class Printer {
 public:
  Printer(int32_t style, size_t limit) : style_(style), limit_(limit) {}

  /// The text, which ends soon after it passes the limit.
  std::string run(const Node& type) {
    try {
      style_ == LAM_STYLE_TREE ? tree(type) : write(type);
    } catch (const Full&) {
      return std::move(out_);
    }
    return std::move(out_);
  }

 private:
  struct Full : std::exception {};

  bool lossless() const { return style_ == LAM_STYLE_LOSSLESS; }

  void put(std::string_view text) {
    out_ += text;
    if (out_.size() > limit_) throw Full();
  }
  void put(int64_t number) {
    std::array<char, 20> buffer{};
    put({buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), number).ptr});
  }
  void put(const auto& first, const auto& second, const auto&... rest) {
    put(first);
    put(second, rest...);
  }
  void new_line() {
    out_ += '\n';
    out_.append(2 * indent_, ' ');
  }

  void quoted(std::string_view text) {
    out_ += '\'';
    for (const char c : text) {
      switch (c) {
        case '\\': put("\\\\"); break;
        case '\'': put("\\'"); break;
        case '\n': put("\\n"); break;
        case '\r': put("\\r"); break;
        case '\t': put("\\t"); break;
        default:
          if (static_cast<uint8_t>(c) < 0x20 || c == 0x7F) {
            put(fmt::format("\\u{:04x}", static_cast<int>(c)));
          } else {
            out_ += c;
          }
      }
    }
    put("'");
  }
  void name(std::string_view text) { is_bare_name(text) ? put(text) : quoted(text); }

  void marks(const Node& type) {
    if (type.optional()) put("?");
    if (type.is(kByteOrder)) put(type.is(LAM_TYPE_BIG_ENDIAN) ? ">" : "<");
  }

  /// `in_fortran` says that a `!` earlier in the run stands for this dimension's step.
  void write(const Node& type, bool in_fortran = false) {
    marks(type);
    if (is_dimension_tag(type.tag)) return dimension(type, in_fortran);
    switch (type.tag) {
      case LAM_TAG_TUPLE: return members(type, "(", ")");
      case LAM_TAG_RECORD: return members(type, "{", "}");
      case LAM_TAG_UNION: return members(type, "[", "]");
      case LAM_TAG_REF: return wrapped("ref", type.item());
      case LAM_TAG_CONSTRUCTOR: return wrapped(type.name, type.item());
      case LAM_TAG_TYPEDEF:
        if (lossless() && &type.item() != type.definition) return wrapped(type.name, type.item());
        return put(type.name);
      case LAM_TAG_MODULE: put(type.name, ":: "); return write(type.item());
      case LAM_TAG_SIGNATURE:
        side(type.children.first(type.number));
        put(" -> ");
        return side(type.children.subspan(type.number));
      default: return leaf(type);
    }
  }

  void wrapped(std::string_view word, const Node& content) {
    put(word, "(");
    write(content);
    put(")");
  }

  void side(std::span<const Child> arguments) {
    if (arguments.empty()) put("void");
    for (const Child& argument : arguments) {
      if (&argument != arguments.data()) put(", ");
      write(*argument.type);
    }
  }

  // ---- Dimensions ----

  void dimension(const Node& type, bool in_fortran) {
    if (type.is(kDemands)) put(type.is(LAM_TYPE_DEMANDS_C) ? "C[" : "F[");
    if (!in_fortran && (type.flags & kContiguous) == LAM_TYPE_F_CONTIGUOUS &&
        (!lossless() || has_fortran_steps(type))) {
      put("!");
      in_fortran = true;
    }
    extent(type, lossless() && !in_fortran);
    put(" * ");
    write(type.item(), in_fortran);
    if (type.is(kDemands)) put("]");
  }

  void extent(const Node& type, bool with_layout) {
    switch (type.tag) {
      case LAM_TAG_FIXED_DIM:
        if (!with_layout || !has_own_step(type)) return put(type.number);
        return put("fixed(shape=", type.number, ", step=", type.step, ")");
      case LAM_TAG_VAR_DIM:
        put("var");
        if (!with_layout || type.offsets.empty()) return;
        put("(offsets=[", type.offsets.front());
        for (const int64_t offset : type.offsets.subspan(1)) put(", ", offset);
        return put("])");
      case LAM_TAG_ARRAY_DIM: return put("array");
      case LAM_TAG_SYMBOLIC_DIM: return put(type.name);
      case LAM_TAG_ELLIPSIS_DIM: return put(type.name, "...");
      case LAM_TAG_VAR_ELLIPSIS_DIM: return put("var...");
      default: return put("array...");
    }
  }

  // ---- Nodes without children ----

  void leaf(const Node& type) {
    if (type.tag == LAM_TAG_VARIABLE) return put(type.name);
    put(spelling(kWords, type.tag));
    switch (type.tag) {
      case LAM_TAG_CHAR: return put("('", spelling(kEncodings, type.encoding), "')");
      case LAM_TAG_FIXED_STRING:
        put("(", type.number);
        if (type.encoding != LAM_ENCODING_UTF8) {
          put(", '", spelling(kEncodings, type.encoding), "'");
        }
        return put(")");
      case LAM_TAG_FIXED_BYTES:
        put("(size=", type.number);
        if (type.align > 1) put(", align=", type.align);
        return put(")");
      case LAM_TAG_BYTES:
        if (type.number > 1) put("(align=", type.number, ")");
        return;
      case LAM_TAG_CATEGORICAL:
        for (const lam_level& each : type.levels) {
          put(&each == type.levels.data() ? "(" : ", ");
          level(each);
        }
        return put(")");
      default: return;
    }
  }

  void level(const lam_level& value) {
    switch (value.kind) {
      case LAM_LEVEL_INTEGER: return put(value.integer);
      case LAM_LEVEL_FLOAT: return put(float_text(value.real));
      case LAM_LEVEL_TEXT: return quoted({value.text, value.size});
      default: return put("NA");
    }
  }

  // ---- Tuples, records and unions ----

  void members(const Node& type, std::string_view opener, std::string_view closer) {
    const bool is_union = type.tag == LAM_TAG_UNION;
    const bool lines = style_ == LAM_STYLE_INDENTED && !type.children.empty();
    const bool layout = lossless() && type.concrete() && !is_union;
    const int64_t pack = layout ? common_pack(type) : 0;
    const auto separate = [&](bool first) {
      if (!first) put(is_union ? " |" : ",");
      if (lines) {
        new_line();
      } else if (!first) {
        put(" ");
      }
    };

    put(opener);
    ++indent_;
    int64_t end = 0;
    for (const Child& child : type.children) {
      separate(&child == type.children.data());
      if (type.tag != LAM_TAG_TUPLE) {
        name(child.name);
        put(is_union ? " of " : " : ");
      }
      write(*child.type);
      if (layout) {
        field_attributes(child, end, pack != 0);
        end = child.offset + child.type->datasize;
      }
    }
    if (type.is(LAM_TYPE_VARIADIC)) {
      separate(type.children.empty());
      put("...");
    }
    if (layout) struct_attributes(type, end, pack);
    --indent_;
    if (lines) new_line();
    put(closer);
  }

  /// The n of a `pack=n` that is needed and explains the alignment of every field, or 0.
  static int64_t common_pack(const Node& type) {
    bool needed = false;
    for (const Child& field : type.children) {
      if (field.align != type.children[0].align) return 0;
      needed |= field.align != field.type->align;
    }
    return needed ? type.children[0].align : 0;
  }

  void field_attributes(const Child& field, int64_t previous_end, bool packed) {
    const bool aligned = !packed && field.align != field.type->align;
    const bool placed = field.offset != round_up(previous_end, field.align);
    if (!aligned && !placed) return;
    put(" |");
    if (aligned) put(field.align > field.type->align ? "align=" : "pack=", field.align);
    if (placed) put(aligned ? ", offset=" : "offset=", field.offset);
    put("|");
  }

  void struct_attributes(const Node& type, int64_t end, int64_t pack) {
    int64_t natural = 1;
    for (const Child& field : type.children) natural = std::max(natural, field.align);
    if (pack != 0) put(", pack=", pack);
    if (type.align != natural) put(", align=", type.align);
    if (type.datasize != round_up(end, type.align)) put(", size=", type.datasize);
  }

  // ---- The tree ----

  void tree(const Node& type) {
    marks(type);
    heading(type);
    if (type.concrete()) {
      put("  size=", type.datasize, " align=", type.align);
      if (type.tag == LAM_TAG_FIXED_DIM && !type.has(kRagged)) {
        put(" stride=", type.step * type.itemsize);
      }
    } else {
      put("  abstract");
    }
    ++indent_;
    for (int64_t i = 0; i < std::ssize(type.children); ++i) {
      new_line();
      role(type, i);
      tree(*type.children[i].type);
    }
    --indent_;
  }

  void heading(const Node& type) {
    if (is_dimension_tag(type.tag)) {
      extent(type, true);
      put(" *");
      if (type.is(kDemands)) put(type.is(LAM_TYPE_DEMANDS_C) ? " C-contiguous" : " F-contiguous");
      return;
    }
    if (type.is(LAM_TYPE_VARIADIC)) put("variadic ");
    switch (type.tag) {
      case LAM_TAG_TUPLE: return put("tuple");
      case LAM_TAG_RECORD: return put("record");
      case LAM_TAG_UNION: return put("union");
      case LAM_TAG_CONSTRUCTOR: return put("constructor ", type.name);
      case LAM_TAG_TYPEDEF: return put("typedef ", type.name);
      case LAM_TAG_MODULE: return put("module ", type.name);
      case LAM_TAG_SIGNATURE: return put("signature");
      default: return leaf(type);
    }
  }

  /// What a child is to its parent.
  void role(const Node& parent, int64_t position) {
    const Child& child = parent.children[position];
    switch (parent.tag) {
      case LAM_TAG_SIGNATURE: return put(position < parent.number ? "input: " : "output: ");
      case LAM_TAG_TUPLE: put(position); break;
      case LAM_TAG_RECORD:
      case LAM_TAG_UNION: name(child.name); break;
      default: return;
    }
    if (parent.concrete()) put(" at ", child.offset);
    put(": ");
  }

  int32_t style_;
  size_t limit_;
  size_t indent_ = 0;
  std::string out_;
};

}  // namespace

std::string print(const Node& type, int32_t style) {
  if (style < LAM_STYLE_CANONICAL || style > LAM_STYLE_TREE) {
    fail(LAM_ERROR_VALUE, "unknown style {}", style);
  }
  std::string text = Printer(style, LAM_MAX_TYPE_TEXT).run(type);
  if (text.size() > LAM_MAX_TYPE_TEXT) {
    fail(LAM_ERROR_VALUE, "printing '{}' would pass the limit of 64 MiB of type text",
         describe(type));
  }
  return text;
}

std::string describe(const Node& type, int32_t style) {
  constexpr size_t kLimit = 200;
  return excerpt(Printer(style, kLimit).run(type), kLimit);
}

}  // namespace lamina
