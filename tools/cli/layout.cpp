// `lamina type`: what a type means in memory.
#include <algorithm>

#include "commands.hpp"
#include "lamina/type.hpp"
#include "terminal.hpp"

namespace lamina::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// A row for each member and each gap. `base` is the offset of `type` in the element.
void add_members(Rows& rows, const Type& type, int64_t base, const std::string& indent) {
  const auto add_gap = [&](int64_t from, int64_t to, const char* what) {
    if (to <= from) return;
    rows.push_back({indent + what, std::to_string(base + from), std::to_string(to - from)});
  };
  int64_t end = 0;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    const Type member = type.child(i);
    const int64_t offset = type.child_offset(i);
    add_gap(end, offset, type.tag() == LAM_TAG_UNION && i == 0 ? "(tag)" : "(padding)");
    const std::string name =
        type.tag() == LAM_TAG_TUPLE ? std::to_string(i) : std::string(type.child_name(i));
    rows.push_back({indent + name, std::to_string(base + offset), std::to_string(member.datasize()),
                    std::to_string(lam_type_child_align(type.get(), i)), member.str()});
    if (member.tag() >= LAM_TAG_TUPLE && member.tag() <= LAM_TAG_UNION) {
      add_members(rows, member, base + offset, indent + "  ");
    }
    end = std::max(end, offset + member.datasize());
  }
  add_gap(end, type.datasize(), "(padding)");
}

std::string join(std::span<const int64_t> numbers) {
  std::string text;
  for (const int64_t number : numbers) {
    text.append(text.empty() ? "" : ", ").append(std::to_string(number));
  }
  return text;
}

std::string exact_bytes(int64_t bytes) {
  return bytes < 1024 ? format_bytes(bytes)
                      : fmt::format("{} bytes ({})", bytes, format_bytes(bytes));
}

void add_dimensions(Rows& rows, const Type& type) {
  bool fixed = true;
  Type level = type;
  for (int32_t dim = 0; dim < type.ndim(); ++dim, level = level.child()) {
    fixed = fixed && level.tag() == LAM_TAG_FIXED_DIM;
    if (level.tag() == LAM_TAG_VAR_DIM) {
      rows.push_back({"offsets", fmt::format("{} (dimension {})", join(level.offsets()), dim)});
    }
  }
  if (!fixed) return;
  std::vector<int64_t> numbers(static_cast<size_t>(type.ndim()));
  check(lam_type_shape(type.get(), numbers.data()));
  rows.push_back({"shape", join(numbers)});
  check(lam_type_strides(type.get(), numbers.data()));
  const bool c = type.is(LAM_TYPE_C_CONTIGUOUS);
  const bool f = type.is(LAM_TYPE_F_CONTIGUOUS);
  rows.push_back({"strides", join(numbers) + " bytes"});
  rows.push_back({"order", c && f ? "C and Fortran" : c ? "C" : f ? "Fortran" : "not contiguous"});
}

void explain_signature(Rows& rows, const Type& type) {
  const int64_t inputs = lam_type_input_count(type.get());
  for (int64_t i = 0; i < type.child_count(); ++i) {
    rows.push_back({i < inputs ? "input" : "output", type.child(i).str()});
  }
}

}  // namespace

void explain_type(const std::string& text) {
  const Type type(text);
  Rows rows{{"type", type.str()}};
  if (std::string full = type.str(LAM_STYLE_LOSSLESS); full != rows[0][1]) {
    rows.push_back({"in full", std::move(full)});
  }
  if (type.tag() == LAM_TAG_SIGNATURE) {
    explain_signature(rows, type);
  } else if (!type.concrete()) {
    rows.push_back({"layout", "none yet: the type is abstract, and a value fills it in"});
  } else {
    rows.push_back({"size", exact_bytes(type.datasize())});
    rows.push_back({"alignment", format_bytes(type.align())});
    if (type.ndim() != 0) add_dimensions(rows, type);
  }

  const Type element = type.dtype();
  if (type.ndim() != 0 && element.concrete()) {
    rows.push_back(
        {"element", fmt::format("{}, {}", element.str(), exact_bytes(element.datasize()))});
  }
  if (type.is(LAM_TYPE_HAS_OPTIONAL) && type.tag() != LAM_TAG_SIGNATURE) {
    rows.push_back({"missing", "one bit for each optional value, in a bitmap apart from the data"});
  }
  if (type.concrete() && type.is(LAM_TYPE_HAS_POINTERS)) {
    rows.push_back(
        {"indirect", "the size leaves out what strings, bytes, refs and arrays point to"});
  }
  print_rows(rows);

  if (element.concrete() && element.tag() >= LAM_TAG_TUPLE && element.tag() <= LAM_TAG_UNION) {
    Rows members{{"member", "offset", "size", "alignment", "type"}};
    add_members(members, element, 0, "");
    write_out("\n");
    print_rows(members);
  }
}

}  // namespace lamina::cli
