#include "select/picks.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/arrays.hpp"
#include "engine/plan.hpp"
#include "engine/tiles.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "select/compress.hpp"
#include "select/on_device.hpp"

namespace lamina {
namespace {

/// The bits of `count` numbers, at most a tile, that are not zero.
void read_truth(uint64_t* words, const lam_type* type, const std::byte* from, int64_t stride,
                int64_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(from);
  uint8_t tile[kTile + kTileSlack];
  if (size_of(lam_type_tag(type)) != 1 || stride != 1 || count != kTile) {
    lam_convert(number_type(LAM_TAG_BOOL), tile, 1, type, from, stride, count);
    std::memset(tile + count, 0, kTileSlack);
    bytes = tile;
  }
  pack_truth(words, bytes, ceil_div(count, 64));
}

auto truth_reader(const Array& numbers) {
  return [type = lam_array_dtype(numbers.get()), data = data_of<const std::byte>(numbers),
          stride = numbers.strides()[0], bits = validity(numbers),
          owner = numbers](uint64_t* words, int64_t first, int64_t count) {
    read_truth(words, type, data + first * stride, stride, count);
    if (!bits.bitmap) return;
    uint64_t present[kTile / 64];
    lam_bits_read(present, bits.bitmap.data(), bits.offset + first, 1, count);
    for (int64_t i = 0; i * 64 < count; ++i) words[i] &= present[i];
  };
}

}  // namespace

Array new_positions(int64_t count) { return new_array(number_type(LAM_TAG_INT64), {count}); }

void for_ranges(int64_t count, float nanoseconds_each,
                const std::function<void(int64_t, int64_t)>& body) {
  if (count == 0) return;
  share_range(count, 1, estimate_nanoseconds(count, 0, nanoseconds_each), body);
}

Mask::Mask(const Array& numbers) : size_(numbers.length()) {
  const Array regular = plain(numbers);
  processor_of(regular) ? adopt(ranks_on_device(regular)) : fill(truth_reader(regular));
}

Mask::Mask(const Validity& bits, int64_t size) : size_(size) {
  if (bits.bitmap.device().processor()) {
    adopt(ranks_on_device(bits, size));
    return;
  }
  fill([&](uint64_t* words, int64_t first, int64_t count) {
    lam_bits_read(words, bits.bitmap.data(), bits.offset + first, 1, count);
  });
}

void Mask::adopt(Array ranks) {
  device_ranks_ = std::move(ranks);
  if (size_ > 0) count_ = *data_of<int64_t>(device_ranks_[-1].to_device({}));
}

void Mask::fill(const std::function<void(uint64_t*, int64_t, int64_t)>& read) {
  const int64_t size = size_;
  block_ = Block::allocate((size / 64 + 1) * 16);
  words_ = block_.data<uint64_t>();
  ranks_ = block_.data<int64_t>() + size / 64 + 1;
  words_[size / 64] = 0;
  ranks_[size / 64] = 0;
  for_ranges(ceil_div(size, kTile), 100, [&](int64_t first, int64_t end) {
    for (int64_t tile = first; tile < end; ++tile) {
      const int64_t count = std::min(kTile, size - tile * kTile);
      uint64_t words[kTile / 64];
      read(words, tile * kTile, count);
      for (int64_t i = 0, at = tile * (kTile / 64); i * 64 < count; ++i, ++at) {
        words_[at] = words[i];
        ranks_[at] = std::popcount(words[i]);
      }
    }
  });
  for (int64_t i = 0, total = 0; i <= size / 64; ++i) total += std::exchange(ranks_[i], total);
  count_ = before(size);
}

void Mask::find(int64_t first, std::span<int64_t> positions) const {
  if (positions.empty()) return;
  int64_t at = std::upper_bound(ranks_, ranks_ + size_ / 64 + 1, first) - ranks_ - 1;
  uint64_t word = words_[at];
  for (int64_t skip = first - ranks_[at]; skip > 0; --skip) word &= word - 1;
  for (int64_t& position : positions) {
    while (word == 0) word = words_[++at];
    position = at * 64 + std::countr_zero(word);
    word &= word - 1;
  }
}

Level Mask::filter(const Level& lists) const {
  if (device_ranks_) return Level(ranks_at(device_ranks_, lists), lists.detached().validity());
  const Array offsets = make_offsets(lists.rows(), [&](int64_t* bounds) {
    for_ranges(lists.rows() + 1, 3, [&](int64_t first, int64_t end) {
      for (int64_t row = first; row < end; ++row) bounds[row] = before(lists.start(row));
    });
  });
  return Level(offsets, lists.detached().validity());
}

Picks Picks::listed(const Array& positions, bool gaps) {
  Picks picks = listed(offsets_of(positions), gaps);
  picks.owner_ = positions;
  return picks;
}

Picks Picks::listed(std::span<const int64_t> positions, bool gaps) {
  Picks picks(std::ssize(positions), gaps);
  picks.listed_ = positions.data();
  return picks;
}

Picks Picks::masked(const Mask& mask) {
  if (mask.ranks()) {
    Picks picks = listed(ranked_positions(mask.ranks(), mask.count()));
    picks.mask_ = mask;
    return picks;
  }
  Picks picks = computed(mask.count(), [mask](int64_t first, std::span<int64_t> positions) {
    mask.find(first, positions);
  });
  picks.mask_ = mask;
  return picks;
}

Picks Picks::runs(const Runs& runs, bool gaps) {
  const auto formula = [runs](int64_t first, std::span<int64_t> positions) {
    const auto* starts = data_of<const int64_t>(runs.starts);
    for_list_parts(runs.lists, first, std::ssize(positions),
                   [&](int64_t row, int64_t done, int64_t skip, int64_t count) {
                     const int64_t start = starts[row];
                     const int64_t step = start == kGap ? 0 : 1;
                     for (int64_t i = 0; i < count; ++i) {
                       positions[done + i] = start + (skip + i) * step;
                     }
                   });
  };
  Picks picks = computed(runs.lists.items(), formula, gaps);
  picks.runs_ = runs;
  return picks;
}

Picks Picks::computed(int64_t count, Formula formula, bool gaps) {
  Picks picks(count, gaps);
  picks.formula_ = std::move(formula);
  return picks;
}

Picks Picks::checked(int64_t count, Formula formula, bool gaps) {
  constexpr int64_t kMostKept = 1 << 20;
  Picks picks = computed(count, std::move(formula), gaps);
  if (count <= kMostKept) return listed(picks.positions(), gaps);
  picks.for_tiles(kTile, 1, [](int64_t, std::span<const int64_t>) {});
  return picks;
}

Picks Picks::within_reach(Device processor) const {
  if (processor_of(owner_) == processor) return *this;
  if (runs_) return listed(positions_of_runs(*runs_, processor), gaps_);
  return listed((owner_ ? owner_ : positions()).to_device(processor), gaps_);
}

void Picks::visit_range(int64_t first, int64_t end, int64_t size, const Visitor& visit) const {
  int64_t tile[kTile];
  for (; first < end; first += size) {
    const auto count = static_cast<size_t>(std::min(size, end - first));
    visit(first, {read(first, {tile, count}), count});
  }
}

void Picks::for_tiles(int64_t size, float nanoseconds_each, const Visitor& visit) const {
  const float each = nanoseconds_each * static_cast<float>(std::min(size, count_));
  for_ranges(ceil_div(count_, size), each, [&](int64_t first, int64_t end) {
    visit_range(first * size, std::min(count_, end * size), size, visit);
  });
}

void Picks::for_tiles_in_order(const Visitor& visit) const { visit_range(0, count_, kTile, visit); }

Array Picks::positions() const {
  if (on_device()) return owner_.copy();
  Array result = new_positions(count_);
  auto* to = data_of<int64_t>(result);
  for_ranges(count_, 1, [&](int64_t first, int64_t end) {
    if (formula_) {
      formula_(first, {to + first, to + end});
    } else {
      std::copy(listed_ + first, listed_ + end, to + first);
    }
  });
  return result;
}

}  // namespace lamina
