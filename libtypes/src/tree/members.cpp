// Nodes that hold a list: tuples, records, unions and categoricals.
#include <bit>
#include <cmath>

#include "lamina/support/caret.hpp"
#include "lamina/support/checked.hpp"
#include "tree/build.hpp"

namespace lamina {
namespace {

constexpr size_t kMaxUnionMembers = 255;
constexpr size_t kMaxLevels = INT32_MAX;

template <class... Arguments>
[[noreturn]] void fail_part(size_t position, fmt::format_string<const Arguments&...> format,
                            const Arguments&... arguments) {
  throw PartError(position, fmt::vformat(format_text(format), fmt::make_format_args(arguments...)));
}

// ---- The index: open addressing, at most half full, holding positions counted from 1 ----

size_t index_size(size_t count) { return count <= 8 ? 0 : std::bit_ceil(2 * count); }

/// The slot that holds the entry for which `is_wanted` is true, or else the free slot for it.
uint32_t& probe(std::span<uint32_t> index, uint64_t hash, const auto& is_wanted) {
  for (size_t slot = hash;; ++slot) {
    uint32_t& entry = index[slot & (index.size() - 1)];
    if (entry == 0 || is_wanted(entry - 1)) return entry;
  }
}

int64_t scan(size_t count, const auto& is_wanted) {
  for (size_t i = 0; i < count; ++i) {
    if (is_wanted(i)) return static_cast<int64_t>(i);
  }
  return -1;
}

/// Enters the item at `position`, unless an earlier one is the same.
bool enter(std::span<uint32_t> index, size_t position, uint64_t hash, const auto& is_same) {
  if (index.empty()) return scan(position, is_same) < 0;
  uint32_t& entry = probe(index, hash, is_same);
  if (entry != 0) return false;
  entry = static_cast<uint32_t>(position + 1);
  return true;
}

// ---- Members ----

/// A node with the members and their names, but no layout.
Draft draft_members(int32_t tag, std::span<const lam_member> members) {
  if (members.size() > LAM_MAX_TYPE_NODES) fail_nodes();
  const bool named = tag != LAM_TAG_TUPLE;
  Room room{.children = members.size(), .index = named ? index_size(members.size()) : 0};
  for (const lam_member& member : members) {
    check_nestable(required(member.type, "a member's type"));
    if (named) room.text += required_text(member.name, member.name_size, "name").size() + 1;
  }

  Draft node(tag, room);
  node->depth = 1;
  for (size_t i = 0; i < members.size(); ++i) {
    Child& child = node.add_child(*members[i].type);
    if (!named) continue;
    child.name = node.keep({members[i].name, members[i].name_size});
    const std::string_view what = tag == LAM_TAG_UNION ? "tag" : "field name";
    if (find_invalid_utf8(child.name) != std::string_view::npos) {
      fail_part(i, "the {} '{}' is not valid UTF-8", what, excerpt(child.name));
    }
    const uint64_t hash = hash_text(child.name);
    node.hash_in(hash);
    const auto is_same = [&](size_t other) { return node->children[other].name == child.name; };
    if (!enter(node->index, i, hash, is_same)) {
      fail_part(i, "the {} '{}' is repeated", what, excerpt(child.name));
    }
  }
  return node;
}

bool all_concrete(std::span<const lam_member> members) {
  return std::all_of(members.begin(), members.end(),
                     [](const lam_member& member) { return member.type->concrete(); });
}

int64_t given_offset(const lam_struct_options& options, size_t position) {
  return options.offsets != nullptr ? options.offsets[position] : kNoOffset;
}

int64_t field_alignment(const lam_member& member, size_t position, int64_t pack_all) {
  if (member.align == 0 && member.pack == 0) return pack_all != 0 ? pack_all : member.type->align;
  if (member.align != 0 && member.pack != 0) {
    fail_part(position, "a field takes 'align' or 'pack', not both");
  }
  if (pack_all != 0) fail_part(position, "'pack' on the whole excludes a field's own alignment");
  if (member.pack != 0) {
    check_alignment(member.pack, "pack");
    return member.pack;
  }
  check_alignment(member.align, "align");
  return std::max(member.align, member.type->align);
}

void lay_out(Draft& node, std::span<const lam_member> members, const lam_struct_options& options) {
  if (options.align != 0) check_alignment(options.align, "align");
  if (options.pack != 0) check_alignment(options.pack, "pack");
  int64_t end = 0;
  int64_t align = std::max<int64_t>(options.align, 1);
  for (size_t i = 0; i < members.size(); ++i) {
    Child& field = node->children[i];
    field.align = field_alignment(members[i], i, options.pack);
    field.offset = round_up(end, field.align);
    if (const int64_t offset = given_offset(options, i); offset != kNoOffset) {
      if (offset < end || offset % field.align != 0) {
        fail_part(i, "the field's offset must be at least {} and a multiple of {}, not {}", end,
                  field.align, offset);
      }
      field.offset = offset;
    }
    end = checked_add(field.offset, field.type->datasize);
    align = std::max(align, field.align);
    node.hash_in(mix(field.offset, field.align));
  }
  if (options.size != 0 && (options.size < end || options.size % align != 0)) {
    fail(LAM_ERROR_VALUE, "the size must be at least {} and a multiple of {}, not {}", end, align,
         options.size);
  }
  node.set_layout(options.size != 0 ? options.size : round_up(end, align), align);
  node.hash_in(mix(node->datasize, align));
}

// ---- Levels ----

std::string_view level_text(const lam_level& level) { return {level.text, level.size}; }

uint64_t level_hash(const lam_level& level) {
  switch (level.kind) {
    case LAM_LEVEL_INTEGER: return mix(mix(1, level.integer), 0);
    case LAM_LEVEL_FLOAT:  // adding zero turns -0.0 into 0.0, which is the same level
      return mix(mix(2, std::bit_cast<uint64_t>(level.real + 0.0)), 0);
    case LAM_LEVEL_TEXT: return hash_text(level_text(level));
    default: return 0;
  }
}

/// A copy of a level, with zero in the members that its kind does not use.
lam_level keep_level(Draft& node, const lam_level& given, size_t position) {
  lam_level level{};
  level.kind = given.kind;
  switch (given.kind) {
    case LAM_LEVEL_NA: break;
    case LAM_LEVEL_INTEGER: level.integer = given.integer; break;
    case LAM_LEVEL_FLOAT:
      if (!std::isfinite(given.real)) fail_part(position, "level {} is not finite", position);
      level.real = given.real;
      break;
    case LAM_LEVEL_TEXT:
      if (find_invalid_utf8(level_text(given)) != std::string_view::npos) {
        fail_part(position, "level {} is not valid UTF-8", position);
      }
      level.text = node.keep(level_text(given)).data();
      level.size = given.size;
      break;
    default: fail_part(position, "level {} has the unknown kind {}", position, given.kind);
  }
  return level;
}

}  // namespace

NodeRef make_struct(int32_t tag, std::span<const lam_member> members,
                    const lam_struct_options& options) {
  Draft node = draft_members(tag, members);
  const bool attributes = options.align != 0 || options.pack != 0 || options.size != 0;
  if (attributes && members.empty()) {
    fail(LAM_ERROR_VALUE, "an empty tuple or record takes no attributes");
  }
  if (options.variadic == 0 && all_concrete(members)) {
    lay_out(node, members, options);
    return node.finish();
  }
  constexpr const char* kNoLayout = "an abstract tuple or record has no layout to set";
  if (attributes) fail(LAM_ERROR_VALUE, kNoLayout);
  for (size_t i = 0; i < members.size(); ++i) {
    if (members[i].align != 0 || members[i].pack != 0 || given_offset(options, i) != kNoOffset) {
      fail_part(i, kNoLayout);
    }
  }
  if (options.variadic != 0) node->flags |= LAM_TYPE_VARIADIC;
  return node.finish();
}

NodeRef make_union(std::span<const lam_member> members) {
  if (members.empty() || members.size() > kMaxUnionMembers) {
    fail(LAM_ERROR_VALUE, "a union has 1 to {} members, not {}", kMaxUnionMembers, members.size());
  }
  Draft node = draft_members(LAM_TAG_UNION, members);
  int64_t largest = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    const lam_member& member = members[i];
    if (member.type->has(kHasRef)) fail_part(i, "a union cannot hold a ref");
    if (member.align != 0 || member.pack != 0) fail_part(i, "a union's members take no alignment");
    largest = std::max(largest, member.type->datasize);
  }
  if (all_concrete(members)) {
    for (Child& child : node->children) child.offset = child.align = 1;
    node.set_layout(checked_add(largest, 1), 1);
  }
  return node.finish();
}

NodeRef make_like(const Node& model, std::span<const lam_member> members) {
  if (model.tag == LAM_TAG_UNION) return make_union(members);
  lam_struct_options options{};
  options.variadic = model.is(LAM_TYPE_VARIADIC) ? 1 : 0;
  return make_struct(model.tag, members, options);
}

NodeRef make_categorical(std::span<const lam_level> levels) {
  if (levels.empty() || levels.size() > kMaxLevels) {
    fail(LAM_ERROR_VALUE, "a categorical has 1 to {} levels, not {}", kMaxLevels, levels.size());
  }
  Room room{.levels = levels.size(), .index = index_size(levels.size())};
  for (const lam_level& level : levels) {
    if (level.kind != LAM_LEVEL_TEXT) continue;
    room.text += required_text(level.text, level.size, "a level's text").size() + 1;
  }
  Draft node(LAM_TAG_CATEGORICAL, room);
  for (size_t i = 0; i < levels.size(); ++i) {
    const lam_level& level = node->levels[i] = keep_level(node, levels[i], i);
    const uint64_t hash = level_hash(level);
    node.hash_in(hash);
    const auto is_same = [&](size_t other) { return same_level(node->levels[other], level); };
    if (!enter(node->index, i, hash, is_same)) fail_part(i, "level {} repeats an earlier one", i);
  }
  node.set_layout(8, 8);
  return node.finish();
}

bool same_level(const lam_level& left, const lam_level& right) noexcept {
  if (left.kind != right.kind) return false;
  switch (left.kind) {
    case LAM_LEVEL_INTEGER: return left.integer == right.integer;
    case LAM_LEVEL_FLOAT: return left.real == right.real;
    case LAM_LEVEL_TEXT: return level_text(left) == level_text(right);
    default: return true;
  }
}

int64_t find_child(const Node& type, std::string_view name) noexcept {
  if (type.tag != LAM_TAG_RECORD && type.tag != LAM_TAG_UNION) return -1;
  const auto is_wanted = [&](size_t position) { return type.children[position].name == name; };
  if (type.index.empty()) return scan(type.children.size(), is_wanted);
  return int64_t{probe(type.index, hash_text(name), is_wanted)} - 1;
}

int64_t find_level(const Node& type, const lam_level& level) noexcept {
  if (type.tag != LAM_TAG_CATEGORICAL) return -1;
  const auto is_wanted = [&](size_t position) { return same_level(type.levels[position], level); };
  if (type.index.empty()) return scan(type.levels.size(), is_wanted);
  return int64_t{probe(type.index, level_hash(level), is_wanted)} - 1;
}

}  // namespace lamina
