#include "select/gather.hpp"

#include <algorithm>

#include "engine/arrays.hpp"
#include "lamina/support/checked.hpp"
#include "select/elements.hpp"
#include "select/indices.hpp"
#include "select/moves.hpp"
#include "select/on_device.hpp"

namespace lamina {
namespace {

Array take(const Array& given, const Picks& picks, bool mark_gaps);

/// Each item has `width` lists, which lie together, so its values are one run.
Array take_lists(const Array& source, const Picks& picks, std::span<const int64_t> shape,
                 int64_t width) {
  const Unnested parts = unnest(source, LAM_UNNEST_KEEP_HIDDEN);
  lam_place place{};
  lam_array_places(parts.offsets.get(), &place, nullptr);
  const int64_t strides[] = {width * 8, 8};
  place.strides = strides;
  const Array windows = Array::wrap(parts.offsets.dtype(), {source.shape()[0], width + 1}, place);
  const Block picked = gather_bytes(windows, picks);  // a gap has empty lists

  const int64_t count = picks.count();
  const int64_t origin = offsets_of(parts.offsets)[0];
  const Array starts = new_positions(count);
  const Array offsets = make_offsets(checked_mul(count, width), [&](int64_t* to) {
    const auto* window = picked.data<const int64_t>();
    auto* start = data_of<int64_t>(starts);
    int64_t total = *to++ = 0;
    for (int64_t i = 0; i < count; ++i, window += width + 1) {
      start[i] = std::max<int64_t>(window[0] - origin, 0);
      for (int64_t j = 1; j <= width; ++j) *to++ = checked_add(total, window[j] - window[0]);
      total = to[-1];
    }
  });
  const Array run_offsets = width == 1 ? offsets : make_offsets(count, [&](int64_t* to) {
    const auto bounds = offsets_of(offsets);
    for (int64_t i = 0; i <= count; ++i) to[i] = bounds[i * width];
  });
  const Array lists =
      nest(offsets, take(parts.values, Picks::runs({starts, Level(run_offsets)}), false));
  return shape.size() == 1 ? lists : lists.reshape(shape);
}

Array take_elements(const Array& source, const Picks& picks, std::span<const int64_t> shape) {
  const Type dtype = source.dtype();
  if (is_raw(source) && !processor_of(source)) {
    const Block block = gather_bytes(source, picks);
    return Array::wrap(dtype, shape, {block.get(), 0, nullptr});
  }
  if (dtype.tag() > LAM_TAG_UNION) return from_content(take(content(source), picks, false), dtype);
  const Array active = dtype.tag() == LAM_TAG_UNION ? take(tags(source), picks, false) : Array();
  return from_members(dtype, shape, active,
                      [&](int64_t i) { return take(member_at(source, i), picks, false); });
}

Array take(const Array& given, const Picks& picks, bool mark_gaps) {
  Array source = plain(given);
  const auto dims = source.shape();
  Ints shape(dims.first(std::find(dims.begin(), dims.end(), LAM_RAGGED) - dims.begin()));
  if (shape.empty()) fail(LAM_ERROR_TYPE, "{} has no items", given.pattern().str());
  const bool has_lists = shape.size() < dims.size();
  const int64_t width = element_count(std::span(shape).subspan(1));
  shape[0] = picks.count();

  // The lengths of lists are worked out on the host, and elements move on their own device.
  const Device processor = processor_of(source);
  if (const Device wanted = has_lists ? Device() : processor;
      processor_of(picks.on_device()) != wanted) {
    return take(source, picks.within_reach(wanted), mark_gaps);
  }
  if (processor && !has_lists && is_number(tag_of(source))) {
    return gather_on_device(source, picks.on_device(), mark_gaps);
  }

  Validity bits = has_lists || has_optional_dtype(source) ? validity(source) : Validity();
  if (bits.bitmap) source = without_validity(source);
  if (bits.bitmap || mark_gaps) bits = gather_bits(bits, width, picks);
  if (has_lists) return with_validity(take_lists(source, picks, shape, width), bits);
  if (const Tag tag = tag_of(source); tag == LAM_TAG_STRING || tag == LAM_TAG_BYTES) {
    std::vector<const lam_block*> blocks;
    add_text_blocks(source, blocks);
    return from_slots(source.dtype(), shape, gather_bytes(source, picks), bits, blocks);
  }
  return with_validity(take_elements(source, picks, shape), bits);
}

/// Taking elements apart turns the `array` dimensions in them into `var`; this turns them back.
Array with_element_of(const Array& source, const Array& result) {
  const Type dtype = source.dtype();
  return has_array_dim(dtype) ? result.copy(dtype) : result;
}

}  // namespace

Array gather(const Array& source, const Picks& picks) {
  return with_element_of(source, take(source, picks, picks.gaps()));
}

Array gather(const Array& source, const Array& indices) {
  const Integers integers(indices, "indices", Integers::kWhereTheyAre);
  return gather(source, integers.picks(source.length()));
}

Array gather_or_blank(const Array& source, const Picks& picks) {
  return with_element_of(source, take(source, picks, false));
}

}  // namespace lamina
