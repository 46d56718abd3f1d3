// Arrow's format strings and metadata, read into a tree of fields.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/arrow.h"
#include "lamina/support/guard.hpp"

namespace lamina::exchange {

/// The order that Arrow gives the values of a dictionary without one. They are of one kind.
inline bool level_precedes(const lam_level& left, const lam_level& right) {
  if (left.kind == LAM_LEVEL_INTEGER) return left.integer < right.integer;
  if (left.kind == LAM_LEVEL_FLOAT) return left.real < right.real;
  return std::string_view(left.text, left.size) < std::string_view(right.text, right.size);
}

/// How the rows of an Arrow array lie in its buffers and children.
enum class Layout : uint8_t {
  kNull,
  kBool,
  kNumber,
  kFixedBytes,
  kText,
  kTextView,
  kList,
  kListView,
  kFixedList,
  kStruct,
  kSparseUnion,
  kDenseUnion,
  kDictionary,
  kRuns
};

/// What a field of a struct or union stood for in Lamina. It is noted on the child, as consumers
/// keep the metadata of children where they drop that of the whole.
enum class Role : uint8_t {
  kNone,
  kItem,    // of a tuple
  kPart,    // the real or imaginary part of a complex number
  kMissing  // the member that is active where an optional union is missing
};

/// What Lamina notes in a field's metadata, so that its type comes back as it left.
struct Marks {
  bool optional = false;
  Role role = Role::kNone;

  static Marks decode(const char* metadata);
  /// Empty if there is nothing to note.
  std::string encode() const;
};

/// The format of a real number type, or 0; and the reverse.
char number_format(int32_t tag) noexcept;
int32_t number_tag(std::string_view format) noexcept;

/// The names of the fields that lead to a column, for messages.
std::string child_path(std::string_view parent, std::string_view name);
[[noreturn]] void fail_at(std::string_view path, int32_t kind, std::string_view message,
                          int32_t code = LAM_CODE_NONE);

struct Field {
  /// Refuses what Lamina cannot import.
  static Field parse(const ArrowSchema& schema);

  template <class... Arguments>
  [[noreturn]] void malformed(fmt::format_string<const Arguments&...> format,
                              const Arguments&... arguments) const {
    fail_at(path, LAM_ERROR_VALUE,
            fmt::vformat(format_text(format), fmt::make_format_args(arguments...)));
  }

  std::string name;
  std::string path;
  Layout layout = Layout::kNull;
  int32_t tag = 0;    // of a number, a text or a dictionary's indices
  int64_t width = 0;  // bytes of a value or an offset; items of a fixed list
  bool nullable = false;
  bool ordered = false;  // a dictionary's order is that of its values
  Marks marks;
  std::vector<Field> children;  // a dictionary's one child is its values
  std::vector<int8_t> members;  // of a union: the child for each type id, or -1
};

}  // namespace lamina::exchange
