// How a recorded value answers to a list, tuple, record or union type. Filling in a type, measuring
// and storing all walk the tape by these rules, and so agree.
#pragma once

#include "build/form.hpp"
#include "lamina/support/pacer.hpp"
#include "tree/misfit.hpp"

namespace lamina::core {

/// Steps into a list, and returns its length.
inline int64_t open_list(Head& head) {
  if (head.peek() != Op::kList) fail(LAM_ERROR_TYPE, "cannot store {} as a list", head.describe());
  return head.open();
}

inline void check_length(int64_t given, int64_t length) {
  if (given != length) {
    fail(LAM_ERROR_VALUE, "cannot store {} items in a list of length {}", given, length);
  }
}

/// Few, since an item may be a list.
inline constexpr int64_t kItemsBetweenPolls = 256;

/// Calls `take(i)` until it has taken `count` items. It returns how many it took from item i on.
void for_items(int64_t count, const auto& take) {
  int64_t i = 0;
  under_index([&] { return i; },
              [&] {
                for (Pacer pacer(kItemsBetweenPolls); i < count; pacer.advance(1)) i += take(i);
              });
}

/// Steps to the value of a union, and returns the position of its member.
size_t open_union(Head& head, const Type& type, bool lenient);
/// Steps into a tuple or record of this type, and returns how many values it has.
int64_t open_struct(Head& head, const Type& type, bool lenient);
/// The position of a field, which is likely to be `expected`.
size_t find_field(const Type& record, std::string_view name, size_t expected);
/// Throws unless a record may lack this field.
void check_may_lack(const Type& record, size_t position, bool lenient);

/// Calls `take(position)` with the head at each member that the value has, and `lacks(position)`
/// for each other member of the type.
void for_members(Head& head, const Type& type, bool lenient, const auto& take, const auto& lacks) {
  const auto size = static_cast<size_t>(type.child_count());
  const auto take_member = [&](size_t position) {
    under_member(type, position, [&] { take(position); });
  };
  const int32_t tag = type.tag();
  if (tag == LAM_TAG_UNION) {
    const size_t active = open_union(head, type, lenient);
    take_member(active);
    for (size_t position = 0; position < size; ++position) {
      if (position != active) lacks(position);
    }
    return;
  }
  const auto count = static_cast<size_t>(open_struct(head, type, lenient));
  size_t in_order = 0;          // these first members have been taken
  SmallVector<bool, 32> taken;  // used once the order differs from the type's
  for (size_t i = 0, position = 0; i < count; ++i, ++position) {
    if (tag == LAM_TAG_RECORD) position = find_field(type, head.name(), position);
    if (taken.empty() && position == in_order) {
      ++in_order;
    } else {
      taken.resize(size);
      if (position < in_order || std::exchange(taken[position], true)) {
        fail(LAM_ERROR_VALUE, "a record has the field {} twice",
             brief(type.child_name(static_cast<int64_t>(position))));
      }
    }
    take_member(position);
  }
  for (size_t position = in_order; position < size && count != size; ++position) {
    if (!taken.empty() && taken[position]) continue;
    check_may_lack(type, position, lenient);
    lacks(position);
  }
}

}  // namespace lamina::core
