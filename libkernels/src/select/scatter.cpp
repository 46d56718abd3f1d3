#include "select/scatter.hpp"

#include <algorithm>
#include <utility>

#include "engine/arrays.hpp"
#include "engine/tiles.hpp"
#include "lamina/interrupt.hpp"
#include "lamina/strided.h"
#include "select/gather.hpp"
#include "select/levels.hpp"
#include "select/moves.hpp"
#include "select/on_device.hpp"

namespace lamina {
namespace {

bool any_level(const Selection& selection, bool (Level::*property)() const) {
  return std::any_of(selection.levels.begin(), selection.levels.end(),
                     [&](const Level& level) { return (level.*property)(); });
}

// ---- Elements that are only bytes: the value is converted first, and then nothing can fail ----

/// The value as one item, if it is the same for all.
Array as_one_item(const Selection& selection, const Assigned& value) {
  const auto shape = selection.items.shape().subspan(1);
  if (value.array && value.array.ndim() > std::ssize(shape)) return {};
  if (!shape.empty() && any_level(selection, &Level::ragged)) return {};
  Array item = blank_array(selection.items.dtype(), shape, processor_of(selection.items));
  try {
    value.store(item);
  } catch (const Error&) {
    return {};  // It has more dimensions, or storing it into all the items reports the fault.
  }
  return item;
}

/// The value as one packed item for each pick.
Array as_all_items(const Selection& selection, const Assigned& value) {
  const Array& items = selection.items;
  Ints shape;
  for (const Level& level : selection.levels) shape.push_back(level.extent());
  shape.append(items.shape().subspan(1));
  if (value.array && value.array.is(LAM_ARRAY_C_CONTIGUOUS) && Ints(value.array.shape()) == shape &&
      value.array.dtype() == items.dtype() && processor_of(value.array) == processor_of(items) &&
      lam_array_may_overlap(value.array.get(), items.get()) == 0) {
    return value.array;
  }
  shape = Ints(items.shape());
  shape[0] = selection.picks.count();
  // A list that is assigned a missing value leaves its items as they were.
  Array staged =
      any_level(selection, &Level::optional) || has_optional_dtype(items)
          ? gather_or_blank(items, selection.picks)
          : new_array(items.dtype().get(), std::span<const int64_t>(shape), processor_of(items));
  value.store(with_levels(selection.levels, staged));
  return staged;
}

/// Copies runs of validity bits, `stride` apart, to the picked items.
Picks::Visitor bit_writer(const Array& items, const Validity& from, int64_t stride) {
  lam_place place{};
  lam_array_places(items.get(), nullptr, &place);
  std::vector<int64_t> offsets{place.offset};
  for (int32_t dim = items.ndim(); --dim > 0;) {
    const size_t inner = offsets.size();
    offsets.resize(inner * items.shape()[dim]);
    for (size_t i = inner; i < offsets.size(); ++i)
      offsets[i] = offsets[i - inner] + place.strides[dim];
  }
  return [=, to = static_cast<uint8_t*>(lam_block_data(place.block)), step = place.strides[0],
          bits = from.bitmap.data<const uint8_t>(),
          offsets = std::move(offsets)](int64_t first, std::span<const int64_t> positions) {
    for (const int64_t position : positions) {
      int64_t source = from.offset + first++ * stride;
      if (position == kGap) continue;
      for (const int64_t offset : offsets) {
        const int64_t bit = offset + position * step;
        if (is_set(to, bit) == is_set(bits, source++)) continue;
        // Other threads may be writing the other bits of this byte.
        __atomic_fetch_xor(to + (bit >> 3), static_cast<uint8_t>(1U << (bit & 7)),
                           __ATOMIC_RELAXED);
      }
    }
  };
}

void scatter_raw(const Selection& selection, const Assigned& value) {
  const Array& items = selection.items;
  const Array one = as_one_item(selection, value);
  const Array staged = one ? one : as_all_items(selection, value);
  const InterruptScope uninterrupted;  // an assignment is made whole or not at all
  if (processor_of(items)) return scatter_on_device(items, selection.picks, staged, !!one);
  const int64_t stride = one ? 0 : element_count(items.shape().subspan(1));
  Picks::Visitor write_bits;
  if (has_optional_dtype(items)) write_bits = bit_writer(items, validity(staged), stride);
  scatter_bytes(items, selection.picks, data_of<const std::byte>(staged),
                stride * items.dtype().datasize());
  if (write_bits) selection.picks.for_tiles_in_order(write_bits);
}

// ---- All others go through libcontainer, in one assignment ----

/// A view of the items at rising positions: the first items of lists that begin there.
Array view_at(const Array& items, std::span<const int64_t> positions) {
  if (positions.empty()) return items[Slice{0, 0}];
  const Array offsets = make_offsets(std::ssize(positions), [&](int64_t* bounds) {
    *std::copy(positions.begin(), positions.end(), bounds) = positions.back() + 1;
  });
  return nest(offsets, items[Slice{positions.front(), positions.back() + 1}])(Slice{}, 0);
}

/// A copy of the picked items that takes the same values as they do.
Array stand_in(const Array& items, const Picks& picks) {
  Array staged = gather_or_blank(items, picks);
  bool is_flexible = false;
  for (int32_t dim = 1; dim < items.ndim(); ++dim) {
    is_flexible = is_flexible || lam_array_dim_tag(items.get(), dim, nullptr) == LAM_TAG_ARRAY_DIM;
  }
  if (!is_flexible) return staged;
  // Only a dtype can be converted to, so the dimensions go inside a tuple for that.
  const Type item = items.pattern().child();
  const lam_member member{item.get(), nullptr, 0, 0, 0};
  return tuple_of({picks.count()}, {{"", staged}}).copy(Type::tuple({&member, 1}))[Key::field(0)];
}

void scatter_any(const Selection& selection, const Assigned& value) {
  const Array listed = selection.picks.within_reach({}).positions();
  const std::span<const int64_t> positions = offsets_of(listed);
  const bool rising = (positions.empty() || positions[0] != kGap) &&
                      std::adjacent_find(positions.begin(), positions.end(),
                                         std::greater_equal()) == positions.end();
  if (rising && selection.levels.size() == 1)
    return value.store(view_at(selection.items, positions));

  const Array staged = stand_in(selection.items, selection.picks);
  value.store(with_levels(selection.levels, staged));
  if (rising) return view_at(selection.items, positions).assign(staged);

  std::vector<std::pair<int64_t, int64_t>> order;
  order.reserve(positions.size());
  for (const int64_t position : positions) order.emplace_back(position, std::ssize(order));
  std::sort(order.begin(), order.end());
  std::vector<int64_t> targets;
  std::vector<int64_t> sources;
  for (size_t i = 0; i < order.size(); ++i) {
    if (order[i].first == kGap) continue;
    if (i + 1 < order.size() && order[i + 1].first == order[i].first) continue;
    targets.push_back(order[i].first);
    sources.push_back(order[i].second);
  }
  view_at(selection.items, targets).assign(gather(staged, Picks::listed(sources)));
}

}  // namespace

void scatter(const Selection& selection, const Assigned& value) {
  const Array& items = selection.items;
  if (is_raw(items) && (is_number(tag_of(items)) || !processor_of(items))) {
    scatter_raw(selection, value);
  } else {
    scatter_any(selection, value);
  }
}

}  // namespace lamina
