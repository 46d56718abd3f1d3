#include "sort/keys.hpp"

#include <atomic>
#include <bit>

#include "lamina/strided.h"
#include "select/moves.hpp"
#include "sort/groups.hpp"
#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

template <class K>
constexpr Tag holding_tag(Tag tag) {
  constexpr bool kWide = sizeof(K) == 8;
  if (is_float(tag)) return kWide ? LAM_TAG_FLOAT64 : LAM_TAG_FLOAT32;
  if (is_unsigned(tag) && size_of(tag) == sizeof(K)) return tag;
  return kWide ? LAM_TAG_INT64 : LAM_TAG_INT32;
}

/// Calls `visit(i)` for each missing element of a tile.
void for_missing(const Presence& present, int64_t start, int64_t count, const auto& visit) {
  if (!present.optional()) return;
  uint64_t words[kTile / 64];
  lam_bits_read(words, present.bits().bitmap.data(), present.bits().offset + start, 1, count);
  for (int64_t first = 0; first < count; first += 64) {
    uint64_t missing = ~words[first / 64];
    if (count - first < 64) missing &= (uint64_t{1} << (count - first)) - 1;
    for (; missing != 0; missing &= missing - 1) visit(start + first + std::countr_zero(missing));
  }
}

/// Gives the ranks of groups the direction asked for, and makes missing values the last.
Array ranks_of(const Groups& groups, const Presence& present, bool descending) {
  Array ranks = groups.inverse();
  if (!descending && !present.optional()) return ranks;
  auto* const rank = data_of<int64_t>(ranks);
  const int64_t limit = groups.count();
  for_spans(ranks.shape()[0], 1, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      rank[i] = !present(i) ? limit : descending ? limit - 1 - rank[i] : rank[i];
    }
  });
  return ranks;
}

Array column_keys(const Array& given, const KeyOptions& options) {
  const Array column = tag_of(given) == LAM_TAG_CATEGORICAL ? level_positions(given) : given;
  const Tag tag = tag_of(column);
  if (is_text(tag))
    return ranks_of(Groups::of_column(column), Presence(column), options.descending);
  if (tag == LAM_TAG_INT64 && !has_optional_dtype(column) && !options.descending) {
    return dense_numbers(column, tag);
  }
  NumberKeys<int64_t> numbers(column, tag, options.descending);
  const bool is_distinct = numbers.place_tail(options.nans_apart);
  Array keys = reinterpret(numbers.array(), Type::primitive(LAM_TAG_INT64));
  return is_distinct ? keys : ranks_of(Groups::of_column(keys), numbers.presence(), false);
}

/// Keys, and how many bits they need.
struct Digits {
  explicit Digits(Array given) : keys(std::move(given)) {
    const auto bounds = bounds_of(data_of<const int64_t>(keys), keys.shape()[0]);
    least = bounds.least;
    width = static_cast<int>(std::bit_width(bounds.range()));
  }

  /// Replaces them with their ranks, and says whether all differ.
  bool compact() {
    const Groups groups = Groups::of_column(keys);
    keys = groups.inverse();
    least = 0;
    width = static_cast<int>(std::bit_width(static_cast<uint64_t>(groups.count() - 1)));
    return groups.count() == keys.shape()[0];
  }

  Array keys;
  int64_t least;
  int width;
};

}  // namespace

Array order_keys(const Array& items, const KeyOptions& options) {
  const std::vector<KeyColumn> columns = key_columns(items);
  const int64_t count = items.shape()[0];
  if (columns.empty() || count == 0) return Array::empty(Type::primitive(LAM_TAG_INT64), {count});
  Array keys = column_keys(columns[0].values, options);
  for (const KeyColumn& column : std::span(columns).subspan(1)) {
    constexpr int kRoom = 63;
    Digits major(keys);
    Digits minor(column_keys(column.values, options));
    const auto fit = [&] { return major.width + minor.width <= kRoom; };
    if (!fit() && major.width > kRoom / 2 && major.compact()) return major.keys;
    if (!fit()) minor.compact();
    if (!fit()) major.compact();
    if (!fit()) fail(LAM_ERROR_UNSUPPORTED, "two fields each have more than 2^31 distinct values");
    keys = new_array(number_type(LAM_TAG_INT64), {count});
    for_spans(count, 1, [&](int64_t begin, int64_t end) {
      const auto* const high = data_of<const int64_t>(major.keys);
      const auto* const low = data_of<const int64_t>(minor.keys);
      auto* const both = data_of<int64_t>(keys);
      for (int64_t i = begin; i < end; ++i) {
        both[i] = (high[i] - major.least) << minor.width | (low[i] - minor.least);
      }
    });
  }
  return keys;
}

template <class K>
KeyMaker<K>::KeyMaker(const Array& column, Tag tag, bool descending)
    : column_(column),
      numbers_(data_of<const std::byte>(column)),
      stride_(column.strides()[0]),
      size_(column.shape()[0]),
      tag_(holding_tag<K>(tag)),
      flip_((descending ? ~K{0} : 0) ^ (is_unsigned(tag_) ? kLeastKey<K> : 0)),
      presence_(column) {}

template <class K>
uint32_t KeyMaker<K>::encode(K* keys, int64_t count) const {
  const KeyLoops<K>& loops = key_loops<K>();
  if (!is_float(tag_)) {
    if (flip_ != 0) loops.flip(keys, count, flip_);
    return 0;
  }
  const uint32_t seen = loops.encode_floats(keys, count, flip_);
  if ((seen & kSawNan) != 0 && nan_key_ != kGreatestKey<K>) {
    loops.replace(keys, count, kGreatestKey<K>, nan_key_);
  }
  return seen;
}

template <class K>
uint32_t KeyMaker<K>::make(int64_t start, int64_t count, K* keys) const {
  lam_convert(number_type(tag_), keys, sizeof(K), lam_array_dtype(column_.get()),
              numbers_ + start * stride_, stride_, count);
  if (!presence_.optional()) return encode(keys, count);
  uint64_t mask[(kTile + kTileSlack) / 64] = {};
  lam_bits_read(mask, presence_.bits().bitmap.data(), presence_.bits().offset + start, 1, count);
  const auto fill = [&, bytes = reinterpret_cast<std::byte*>(keys)](K filler) {
    tile_loops().fill_missing(sizeof(K), bytes, bytes, mask, &filler, count);
  };
  if (is_float(tag_)) fill(0);
  const uint32_t seen = encode(keys, count);
  fill(missing_key_);
  return seen;
}

template <class K>
void KeyMaker<K>::pick(std::span<const int64_t> positions, K* keys) const {
  const lam_type* const type = lam_array_dtype(column_.get());
  const int64_t each = lam_type_itemsize(type);
  alignas(kCacheLine) std::byte numbers[kTile * sizeof(int64_t)];
  gather_near(numbers, numbers_, stride_, each, size_, positions);
  lam_convert(number_type(tag_), keys, sizeof(K), type, numbers, each, std::ssize(positions));
  encode(keys, std::ssize(positions));
  for (size_t i = 0; presence_.optional() && i < positions.size(); ++i) {
    if (!presence_(positions[i])) keys[i] = missing_key_;
  }
}

template <class K>
void KeyMaker<K>::decode(K* keys, int64_t count) const {
  if (!is_float(tag_) && flip_ == 0) return;
  const auto loop = is_float(tag_) ? key_loops<K>().decode_floats : key_loops<K>().flip;
  for_spans(count, 1, [&](int64_t begin, int64_t end) { loop(keys + begin, end - begin, flip_); });
}

template <class K>
NumberKeys<K>::NumberKeys(const Array& column, Tag tag, bool descending)
    : KeyMaker<K>(column, tag, descending),
      array_(new_array(number_type(this->tag()), {this->size()})) {
  K* const keys = data();
  std::atomic<uint32_t> seen = 0;
  for_spans(this->size(), 1, [&](int64_t begin, int64_t end) {
    uint32_t bits = 0;
    for (; begin < end; begin += kTile) {
      bits |= this->make(begin, std::min(kTile, end - begin), keys + begin);
    }
    if (bits != 0) seen |= bits;
  });
  seen_ = seen;
}

template <class K>
bool NumberKeys<K>::place_tail(bool nans_apart) {
  const int64_t size = this->size();
  const Presence& present = this->presence();
  const bool has_nans = saw(kSawNan);
  if (!has_nans && present.count(0, size) == size) return true;
  // No float has the least key, so that can mark the NaNs.
  K* const keys = data();
  std::vector<K> parts(part_count(size, 1), kLeastKey<K>);
  for_parts(size, std::ssize(parts), 1, [&](int64_t part, int64_t begin, int64_t end) {
    for (; begin < end; begin += kTile) {
      const int64_t count = std::min(kTile, end - begin);
      if (has_nans) key_loops<K>().replace(keys + begin, count, kGreatestKey<K>, kLeastKey<K>);
      for_missing(present, begin, count, [&](int64_t i) { keys[i] = kLeastKey<K>; });
      parts[part] = std::max(parts[part], key_loops<K>().bounds(keys + begin, count).greatest);
    }
  });
  K last = *std::max_element(parts.begin(), parts.end());
  const bool has_room = last < kGreatestKey<K>;
  if (has_nans) this->nan_key_ = ++last;
  const K first_nan = this->nan_key_;
  if (has_nans && nans_apart) last += static_cast<K>(size);
  const K missing = this->missing_key_ = has_room ? last + 1 : last;
  for_spans(size, 1, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kTile) {
      const int64_t count = std::min(kTile, end - begin);
      for_missing(present, begin, count, [&](int64_t i) { keys[i] = missing; });
      for (int64_t i = begin; has_nans && nans_apart && i < begin + count; ++i) {
        if (keys[i] == kLeastKey<K>) keys[i] = first_nan + static_cast<K>(i);
      }
      if (has_nans) key_loops<K>().replace(keys + begin, count, kLeastKey<K>, first_nan);
    }
  });
  return has_room;
}

template class KeyMaker<int32_t>;
template class KeyMaker<int64_t>;
template class NumberKeys<int32_t>;
template class NumberKeys<int64_t>;

}  // namespace lamina
