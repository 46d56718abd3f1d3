#include "exchange/arrow/node.hpp"

#include <algorithm>
#include <cstring>

#include "exchange/column.hpp"
#include "exchange/text.hpp"
#include "lamina/builder.hpp"

namespace lamina::exchange {
namespace {

/// Where a column is going.
struct Target {
  const ArrowSchema* requested;  // or null
  std::string path;
  bool text_views;

  std::string_view format() const noexcept {
    return requested != nullptr && requested->format != nullptr ? requested->format : "";
  }
  /// For the items of a list.
  Target items() const {
    const bool list = format().starts_with("+") && format() != "+s" && children().size() == 1;
    return {list ? children()[0] : nullptr, path, text_views};
  }
  Target field(std::string_view name, int64_t position) const {
    const auto named = [name](const ArrowSchema* child) {
      return child != nullptr && child->name != nullptr && child->name == name;
    };
    // Fields are mostly asked for in their own order.
    const auto all = children();
    const auto found = position < std::ssize(all) && named(all[position])
                           ? all.begin() + position
                           : std::find_if(all.begin(), all.end(), named);
    return {found != all.end() ? *found : nullptr, child_path(path, name), text_views};
  }
  std::span<ArrowSchema* const> children() const noexcept {
    if (requested == nullptr || requested->children == nullptr) return {};
    return {requested->children, static_cast<size_t>(std::max<int64_t>(requested->n_children, 0))};
  }
};

Node export_column(Array column, const Mask& visible, const Target& target);

/// A node whose first buffer, the bitmap, is still to be filled in.
Node new_node(std::string format, int64_t length) {
  Node node;
  node.format = std::move(format);
  node.length = length;
  node.buffers.push_back(nullptr);
  return node;
}

// Some consumers refuse a NULL buffer even if it is empty.
const void* or_empty(const void* data) noexcept {
  alignas(64) static constexpr std::byte kEmpty[64] = {};
  return data != nullptr ? data : kEmpty;
}

void add_buffer(Node& node, Block block) {
  node.buffers.push_back(or_empty(block.data()));
  node.blocks.push_back(std::move(block));
}

void add_buffer(Node& node, Array values) {
  node.buffers.push_back(or_empty(values.data()));
  node.arrays.push_back(std::move(values));
}

void add_child(Node& node, Node child, std::string_view name, Role role = Role::kNone) {
  child.name = name;
  child.marks.role = role;
  node.children.push_back(std::move(child));
}

/// The column without gaps, aligned, and of `dtype`, which must hold each of the live values.
Array dense(const Array& column, const Type& dtype, const Mask& live, const Target& target) {
  const Type given = column.dtype();
  if (given.tag() == dtype.tag()) {
    const bool ready = column.is(LAM_ARRAY_C_CONTIGUOUS) && !given.is(LAM_TYPE_BIG_ENDIAN) &&
                       is_aligned(column.data(), dtype.align());
    return ready ? column : column.copy(dtype);
  }
  try {
    return live.hide_rest(column).copy(dtype);
  } catch (const Error& error) {
    fail_at(target.path, error.kind(), error.what(), error.code());
  }
}

/// `offsets`, from 0, as int32 if `small`.
void add_offsets(Node& node, const Array& offsets, bool small, const Target& target) {
  const int64_t total = load<int64_t>(offsets.data(), node.length);
  if (small && total > INT32_MAX) {
    fail_at(target.path, LAM_ERROR_VALUE,
            fmt::format("the requested format '{}' has 32-bit offsets, which cannot reach {}",
                        node.format, total));
  }
  add_buffer(node, small ? offsets.copy(Type::primitive(LAM_TAG_INT32)) : offsets);
}

Node numbers(const Array& column, const Mask& live, const Target& target) {
  int32_t tag = column.dtype().tag();
  if (tag == LAM_TAG_BFLOAT16) tag = LAM_TAG_FLOAT32;
  const int32_t wanted = number_tag(target.format());
  if (wanted != 0 && target.requested->dictionary == nullptr) tag = wanted;
  Node node = new_node({number_format(tag)}, live.size());
  add_buffer(node, dense(column, Type::primitive(tag), live, target));
  return node;
}

Node booleans(const Array& column, const Mask& live) {
  const auto* first = static_cast<const uint8_t*>(column.data());
  const int64_t stride = column.strides()[0];
  Node node = new_node("b", live.size());
  add_buffer(node, Mask::where(live.size(), [&](int64_t row) { return first[row * stride] != 0; })
                       .bits()
                       .bitmap);
  return node;
}

Node complexes(const Array& column, const Mask& live, const Target& target) {
  const int32_t tag = column.dtype().tag();
  const Type part = Type::primitive(tag == LAM_TAG_BCOMPLEX32  ? LAM_TAG_BFLOAT16
                                    : tag == LAM_TAG_COMPLEX32 ? LAM_TAG_FLOAT16
                                    : tag == LAM_TAG_COMPLEX64 ? LAM_TAG_FLOAT32
                                                               : LAM_TAG_FLOAT64,
                                    column.dtype().flags() & LAM_TYPE_BIG_ENDIAN);
  lam_place place{};
  lam_array_places(column.get(), &place, nullptr);
  Node node = new_node("+s", live.size());
  for (const char* name : {"real", "imag"}) {
    const Target inner = target.field(name, std::ssize(node.children));
    add_child(node, export_column(Array::wrap(part, {live.size()}, place), live, inner), name,
              Role::kPart);
    if (live.size() > 0) place.offset += part.itemsize();
  }
  return node;
}

/// Assigning to the column changes its slots and drops its blocks, but never changes a block.
void add_views(Node& node, const Array& column, const Mask& live) {
  Block slots = Block::allocate(checked_mul(live.size(), sizeof(lam_slot)));
  auto* slot = slots.data<lam_slot>();
  const auto* first = static_cast<const std::byte*>(column.data());
  const int64_t stride = column.strides()[0];
  add_buffer(node, std::move(slots));
  // Only the blocks in use are kept alive.
  std::vector<int32_t> places(static_cast<size_t>(lam_array_text_block_count(column.get())), -1);
  std::vector<int64_t> sizes;
  for (int64_t row = 0; row < live.size(); ++row, ++slot) {
    *slot = live[row] ? load<lam_slot>(first + row * stride) : lam_slot{};
    if (slot->size <= kInlineText) continue;
    int32_t& place = places[static_cast<size_t>(slot->block)];
    if (place < 0) {
      place = static_cast<int32_t>(sizes.size());
      add_buffer(node, Block::borrow(lam_array_text_block(column.get(), slot->block)));
      sizes.push_back(node.blocks.back().size());
    }
    slot->block = place;
  }
  Block block = Block::allocate(std::ssize(sizes) * 8);
  std::copy(sizes.begin(), sizes.end(), block.data<int64_t>());
  add_buffer(node, std::move(block));
}

Node text(Array column, const Mask& live, const Target& target) {
  const bool binary = column.dtype().tag() == LAM_TAG_BYTES;
  const std::string_view small = binary ? "z" : "u";
  const std::string_view large = binary ? "Z" : "U";
  const std::string_view views = binary ? "vz" : "vu";
  std::string_view format = target.format();
  if (format != small && format != large && format != views) {
    format = target.text_views ? views : large;
  }
  Node node = new_node(std::string(format), live.size());
  if (format == views) {
    if (lam_type_target_align(column.dtype().get()) > 1) {  // whose short values are not inline
      column = live.hide_rest(column).copy(Type::primitive(LAM_TAG_BYTES));
    }
    add_views(node, column, live);
    return node;
  }
  PackedText packed = pack_text(column, live);
  add_offsets(node, frozen_offsets(packed.offsets, live.size() + 1), format == small, target);
  add_buffer(node, std::move(packed.text));
  return node;
}

/// The live values as `dtype`, by way of what they read as.
Array rebuild(const Array& column, const Mask& live, const Type& dtype) {
  const Type type = Type::fixed(live.size(), dtype.with_optional());
  return without_validity(Builder().add(live.hide_rest(column)).finish(type));
}

/// The levels other than NA, which must all be of one kind. `codes` gets their new positions.
Array levels_of(const Type& dtype, std::vector<int64_t>& codes, const Target& target) {
  Builder builder;
  builder.begin_list();
  int64_t kind = LAM_LEVEL_TEXT;
  int64_t count = 0;
  for (int64_t i = 0; i < lam_type_level_count(dtype.get()); ++i) {
    const lam_level& level = *lam_type_level(dtype.get(), i);
    codes.push_back(level.kind == LAM_LEVEL_NA ? -1 : count);
    if (level.kind == LAM_LEVEL_NA) continue;
    if (count++ > 0 && level.kind != kind) {
      fail_at(target.path, LAM_ERROR_UNSUPPORTED,
              "a dictionary's values have one type, but this categorical mixes integers, floats "
              "or text");
    }
    kind = level.kind;
    if (kind == LAM_LEVEL_INTEGER) builder.add(level.integer);
    if (kind == LAM_LEVEL_FLOAT) builder.add(level.real);
    if (kind == LAM_LEVEL_TEXT) builder.add(std::string_view(level.text, level.size));
  }
  const int32_t tag = kind == LAM_LEVEL_TEXT      ? LAM_TAG_STRING
                      : kind == LAM_LEVEL_INTEGER ? LAM_TAG_INT64
                                                  : LAM_TAG_FLOAT64;
  return builder.end().finish(Type::fixed(count, Type::primitive(tag)));
}

bool levels_ascend(const Type& dtype) {
  const lam_level* last = nullptr;
  for (int64_t i = 0; i < lam_type_level_count(dtype.get()); ++i) {
    const lam_level* level = lam_type_level(dtype.get(), i);
    if (level->kind == LAM_LEVEL_NA) continue;
    if (last != nullptr && level_precedes(*level, *last)) return false;
    last = level;
  }
  return true;
}

/// The level NA becomes a null, so it takes rows out of `valid` and sets `optional`.
Node categoricals(const Array& column, const Mask& visible, Mask& valid, bool& optional,
                  const Target& target) {
  std::vector<int64_t> recode;
  const Array levels = levels_of(column.dtype(), recode, target);
  const bool has_na = levels.length() < std::ssize(recode);
  const int64_t count = visible.size();
  const Block block = Block::allocate(checked_mul(count, 8));
  auto* codes = block.data<int64_t>();
  const auto* first = static_cast<const std::byte*>(column.data());
  const int64_t stride = column.strides()[0];
  valid = Mask::where(count, [&](int64_t row) {
    codes[row] = 0;
    if (!valid[row] || !visible[row]) return valid[row] && !has_na;
    const auto code = load<int64_t>(first + row * stride);
    if (code < 0 || code >= std::ssize(recode)) {
      fail_at(target.path, LAM_ERROR_VALUE, fmt::format("row {} holds no level", row));
    }
    codes[row] = std::max<int64_t>(recode[code], 0);
    return recode[code] >= 0;
  });
  optional = optional || has_na;
  const Mask live = visible & valid;

  const ArrowSchema* requested = target.requested;
  if (requested != nullptr && requested->dictionary == nullptr) {
    const Array values = rebuild(column, live, levels.dtype());
    return is_number(values.dtype()) ? numbers(values, live, target) : text(values, live, target);
  }
  int32_t tag = std::ssize(recode) <= INT32_MAX ? LAM_TAG_INT32 : LAM_TAG_INT64;
  const int32_t wanted = number_tag(target.format());
  if (wanted != 0 && !Type::primitive(wanted).is(LAM_TYPE_FLOAT)) tag = wanted;
  Node node = new_node({number_format(tag)}, count);
  add_buffer(node, dense(column_in(block, Type::primitive(LAM_TAG_INT64), count),
                         Type::primitive(tag), Mask(count), target));
  const Target entries{requested != nullptr ? requested->dictionary : nullptr, target.path,
                       target.text_views};
  add_child(node, export_column(levels, Mask(levels.length()), entries), "");
  node.encoded = true;
  node.ordered = requested != nullptr ? (requested->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0
                                      : !levels_ascend(column.dtype());
  return node;
}

Node list_of(const Array& offsets, const Array& items, const Mask& live, const Target& target) {
  const bool small = target.format() == "+l";
  Node node = new_node(small ? "+l" : "+L", live.size());
  add_offsets(node, offsets, small, target);
  const Mask visible = live.spread(static_cast<const int64_t*>(offsets.data()));
  add_child(node, export_column(items, visible, target.items()), "item");
  return node;
}

Node fixed_lists(const Array& column, const Mask& live, const Target& target) {
  const int64_t extent = column.shape()[1];
  const Array items = merge_rows(column);
  if (target.format() == "+l" || target.format() == "+L" || extent > INT32_MAX) {
    const Block block = Block::allocate(checked_mul(checked_add(live.size(), 1), 8));
    auto* offsets = block.data<int64_t>();
    for (int64_t row = 0; row <= live.size(); ++row) offsets[row] = row * extent;
    return list_of(frozen_offsets(block, live.size() + 1), items, live, target);
  }
  Node node = new_node(fmt::format("+w:{}", extent), live.size());
  add_child(node, export_column(items, live.repeat(extent), target.items()), "item");
  return node;
}

/// Exports a member of a tuple, record or union as the node's next child.
void add_member(Node& node, const Type& dtype, const Array& column, const Mask& visible,
                const Target& target) {
  const int64_t position = std::ssize(node.children);
  const bool tuple = dtype.tag() == LAM_TAG_TUPLE;
  const std::string name(tuple ? std::to_string(position) : dtype.child_name(position));
  if (name.find('\0') != std::string::npos) {
    fail_at(target.path, LAM_ERROR_UNSUPPORTED,
            fmt::format("the name of field {} holds a NUL, which Arrow's cannot", position));
  }
  const Target inner = target.field(name, position);
  add_child(node, export_column(column, visible, inner), name, tuple ? Role::kItem : Role::kNone);
}

Node structs(const Array& column, const Mask& live, const Target& target) {
  const Type dtype = column.dtype();
  Node node = new_node("+s", live.size());
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    add_member(node, dtype, column[Key::field(i)], live, target);
  }
  return node;
}

/// Arrow's unions have no bitmap, so an optional one gets a last member of the null type.
Node unions(const Array& column, const Mask& visible, const Mask& valid, bool optional,
            const Target& target) {
  const Type dtype = column.dtype();
  const int64_t members = dtype.child_count();
  const int64_t children = members + (optional ? 1 : 0);
  if (children > INT8_MAX + 1) {
    fail_at(target.path, LAM_ERROR_UNSUPPORTED,
            fmt::format("it needs a union of {} members, and Arrow's limit is 128", children));
  }
  Node node;
  node.format = "+us:0";
  for (int64_t i = 1; i < children; ++i) node.format += fmt::format(",{}", i);
  node.length = visible.size();
  const Array ids = tags(column).copy();
  auto* active = static_cast<uint8_t*>(ids.data());
  for (int64_t row = 0; row < node.length; ++row) {
    if (!valid[row] || !visible[row]) {
      active[row] = static_cast<uint8_t>(valid[row] ? 0 : members);
    } else if (active[row] >= members) {
      fail_at(target.path, LAM_ERROR_VALUE, fmt::format("row {} holds no member", row));
    }
  }
  add_buffer(node, ids);
  for (int64_t i = 0; i < members; ++i) {
    const Mask chosen =
        Mask::where(node.length, [&](int64_t row) { return visible[row] && active[row] == i; });
    add_member(node, dtype, member(column, i), chosen, target);
  }
  if (optional) {
    Node nulls;
    nulls.format = "n";
    nulls.nullable = true;
    nulls.length = nulls.null_count = node.length;
    std::string name = "missing";
    while (dtype.find_child(name) >= 0) name += '_';
    add_child(node, std::move(nulls), name, Role::kMissing);
  }
  return node;
}

/// Exports the values of a column without `?` on its rows.
Node export_values(const Array& column, const Mask& visible, Mask& valid, bool& optional,
                   const Target& target) {
  const Mask live = visible & valid;
  if (has_fixed_rows(column)) return fixed_lists(column, live, target);
  if (column.ndim() > 1) {
    const Unnested parts = unnest(live.hide_rest(column), LAM_UNNEST_KEEP_HIDDEN);
    return list_of(from_zero(parts.offsets), parts.values, live, target);
  }
  const Type dtype = column.dtype();
  switch (dtype.tag()) {
    case LAM_TAG_BOOL: return booleans(column, live);
    case LAM_TAG_STRING:
    case LAM_TAG_BYTES: return text(column, live, target);
    case LAM_TAG_CHAR:
    case LAM_TAG_FIXED_STRING:
      return text(rebuild(column, live, Type::primitive(LAM_TAG_STRING)), live, target);
    case LAM_TAG_FIXED_BYTES: {
      if (dtype.itemsize() > INT32_MAX) {
        fail_at(target.path, LAM_ERROR_UNSUPPORTED, "its values are past Arrow's limit of 2 GiB");
      }
      Node node = new_node(fmt::format("w:{}", dtype.itemsize()), live.size());
      add_buffer(node, column.contiguous());
      return node;
    }
    case LAM_TAG_CATEGORICAL: return categoricals(column, visible, valid, optional, target);
    case LAM_TAG_TUPLE:
    case LAM_TAG_RECORD: return structs(column, live, target);
    case LAM_TAG_UNION:
      return unions(members_apart(column, live), visible, valid, optional, target);
    default:
      return dtype.is(LAM_TYPE_COMPLEX) ? complexes(column, live, target)
                                        : numbers(column, live, target);
  }
}

/// Rows that are not `visible` lie under something missing or inactive, and may hold anything.
Node export_column(Array column, const Mask& visible, const Target& target) {
  Mask valid(visible.size());
  bool optional = false;
  for (column = plain(column); !has_fixed_rows(column); column = plain(content(column))) {
    if (Validity bits = validity(column); bits.bitmap) {
      optional = true;
      valid = valid & Mask(std::move(bits), visible.size());
      column = without_validity(column);
    }
    if (column.ndim() > 1 || !is_wrapper(column.dtype())) break;
  }
  Node node = export_values(column, visible, valid, optional, target);
  node.nullable =
      target.requested != nullptr ? (target.requested->flags & ARROW_FLAG_NULLABLE) != 0 : optional;
  if (!node.nullable && (visible & valid).absent() > visible.absent()) {
    fail_at(target.path, LAM_ERROR_VALUE,
            "the requested field is not nullable; replace its missing values with fill_missing");
  }
  node.marks.optional = optional && node.nullable;
  if (node.nullable && !valid.full() && !node.format.starts_with("+us")) {
    // A copy, so that later assignments cannot make the count wrong.
    node.blocks.push_back(valid.copy());
    node.buffers[0] = node.blocks.back().data();
    node.null_count = valid.absent();
  }
  return node;
}

}  // namespace

Node arrow_node(const Array& array, const lam_arrow_export_options& options) {
  if (options.text != LAM_ARROW_TEXT_LARGE && options.text != LAM_ARROW_TEXT_VIEW) {
    fail(LAM_ERROR_VALUE, "option 'text' is {}, which is no LAM_ARROW_TEXT_* value", options.text);
  }
  return export_column(array, Mask(array.length()),
                       {options.requested, "", options.text == LAM_ARROW_TEXT_VIEW});
}

}  // namespace lamina::exchange
