// Writing buffer formats, and signatures for NumPy and Numba.
#include <memory>

#include "forms/format_codes.hpp"
#include "lamina/handle.hpp"
#include "lamina/support/caret.hpp"
#include "lamina/type_format.h"
#include "text/print.hpp"

namespace lamina {
namespace {

/// Every number has a prefix, so that no reader adds padding of its own.
class FormatWriter {
 public:
  explicit FormatWriter(const Node& whole) : whole_(whole) {}

  std::string run() {
    if (!whole_.concrete()) refuse("it is abstract");
    if (whole_.is(LAM_TYPE_HAS_OPTIONAL)) refuse("it has optional values");
    write(whole_);
    return std::move(out_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(LAM_ERROR_VALUE, "'{}' has no buffer format: {}", describe(whole_), cause);
  }

  void write(const Node& type) {
    if (out_.size() > LAM_MAX_TYPE_TEXT) refuse("it would pass the limit of 64 MiB of type text");
    // A format has no names for types, so the dimensions inside one join those around it.
    const Node* node = &type;
    char separator = '(';
    for (;; node = &node->item()) {
      if (node->tag == LAM_TAG_TYPEDEF || node->tag == LAM_TAG_CONSTRUCTOR) continue;
      if (node->ndim == 0) break;
      if (node->has(kRagged)) refuse("it has a var or array dimension");
      if (!node->is(LAM_TYPE_C_CONTIGUOUS)) refuse("its dimensions are not C-contiguous");
      out_ += fmt::format("{}{}", std::exchange(separator, ','), node->number);
    }
    if (separator != '(') out_ += ')';
    element(*node);
  }

  void element(const Node& type) {
    if (type.tag == LAM_TAG_TUPLE || type.tag == LAM_TAG_RECORD) return structure(type);
    const bool text = type.tag == LAM_TAG_FIXED_STRING;
    const std::string_view code = spelling(kFormatCodes, type.tag);
    if (!code.empty()) {
      if (type.tag != LAM_TAG_BOOL) {
        out_ += type.is(LAM_TYPE_BIG_ENDIAN) ? '>' : type.is(LAM_TYPE_LITTLE_ENDIAN) ? '<' : '=';
      }
      out_ += code;
    } else if (type.tag == LAM_TAG_FIXED_BYTES || (text && type.align == 1)) {
      out_ += fmt::format("{}s", type.number);
    } else if (type.encoding == LAM_ENCODING_UTF32) {
      out_ += text ? fmt::format("={}w", type.number) : "=w";
    } else if (type.encoding == LAM_ENCODING_ASCII) {
      out_ += 'c';
    } else {
      refuse(fmt::format("there is no code for '{}'", describe(type)));
    }
  }

  void structure(const Node& type) {
    out_ += "T{";
    int64_t end = 0;
    for (const Child& field : type.children) {
      pad(field.offset - end);
      write(*field.type);
      end = field.offset + field.type->datasize;
      if (type.tag == LAM_TAG_TUPLE) continue;
      if (field.name.find_first_of(std::string_view(":\0", 2)) != std::string_view::npos) {
        refuse(fmt::format("the field name '{}' holds ':' or NUL", excerpt(field.name)));
      }
      out_ += fmt::format(":{}:", field.name);
    }
    pad(type.datasize - end);
    out_ += '}';
  }

  void pad(int64_t size) {
    constexpr int64_t kMostSpelled = 64;
    out_ += size <= kMostSpelled ? std::string(size, 'x') : fmt::format("{}x", size);
  }

  const Node& whole_;
  std::string out_;
};

struct NumbaSignature {
  std::string dimensions;
  std::string core;
};

void add_argument(NumbaSignature& out, const Node& signature, const Node& argument, bool output) {
  const auto refuse = [&](const Node& part) {
    fail(LAM_ERROR_VALUE, "'{}' has no Numba signature, because of '{}'", describe(signature),
         describe(part));
  };
  const Node* node = argument.tag == LAM_TAG_ELLIPSIS_DIM ? &argument.item() : &argument;
  std::string extents;
  std::string slices;
  for (; node->ndim != 0; node = &node->item()) {
    if (node->tag != LAM_TAG_FIXED_DIM && node->tag != LAM_TAG_SYMBOLIC_DIM) refuse(*node);
    if (!extents.empty()) extents += ',';
    extents += node->name.empty() ? std::to_string(node->number) : std::string(node->name);
    slices += slices.empty() ? ":" : ",:";
  }
  if (spelling(kFormatCodes, node->tag).empty() || node->tag == LAM_TAG_COMPLEX32 ||
      node->is(LAM_TYPE_OPTIONAL | LAM_TYPE_BIG_ENDIAN)) {
    refuse(*node);
  }
  if (output && slices.empty()) slices += ':';  // Numba returns a scalar through an array of one
  out.dimensions += fmt::format("({})", extents);
  out.core += node->tag == LAM_TAG_BOOL ? "boolean" : spelling(kWords, node->tag);
  if (!slices.empty()) out.core += fmt::format("[{}]", slices);
}

NumbaSignature to_numba(const Node& signature) {
  if (signature.tag != LAM_TAG_SIGNATURE) {
    fail(LAM_ERROR_VALUE, "'{}' is not a signature", describe(signature));
  }
  NumbaSignature out{"", "void("};
  const int64_t count = std::ssize(signature.children);
  for (int64_t i = 0; i < count; ++i) {
    out.dimensions += i == signature.number ? "->" : i != 0 ? "," : "";
    if (i != 0) out.core += ", ";
    add_argument(out, signature, *signature.children[i].type, i >= signature.number);
  }
  if (count == signature.number) out.dimensions += "->";
  out.core += ')';
  return out;
}

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_to_format(const lam_type* type, lam_string** out) {
  return produce_string(out, [&] { return FormatWriter(required(type, "type")).run(); });
}

lam_error* lam_type_to_nbformat(const lam_type* signature, lam_string** dimensions,
                                lam_string** core) {
  return guard([&] {
    required(dimensions, "dimensions");
    required(core, "core");
    const NumbaSignature text = to_numba(required(signature, "signature"));
    lam_string* first = nullptr;
    check(lam_string_new(text.dimensions.data(), text.dimensions.size(), &first));
    std::unique_ptr<lam_string, Releaser<lam_string_release>> owner(first);
    check(lam_string_new(text.core.data(), text.core.size(), core));
    *dimensions = owner.release();
  });
}
