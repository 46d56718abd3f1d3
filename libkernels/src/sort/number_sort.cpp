#include "sort/number_sort.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "engine/apply.hpp"
#include "engine/line.hpp"
#include "lamina/strided.h"
#include "reduce/slabs.hpp"
#include "sort/key_sort.hpp"
#include "sort/work.hpp"

namespace lamina {
namespace {

/// Puts the zeros and NaNs that the rows had, in their order, where their keys were sorted to.
template <class K>
void restore_floats(const NumberKeys<K>& keys, const Array& values, const Ranges& rows) {
  using Float = std::conditional_t<sizeof(K) == 8, double, float>;
  const bool is_held = values.dtype().with_optional(false).get() == number_type(keys.tag());
  const Array source = is_held ? values : dense_numbers(values, keys.tag());
  const auto* const data = data_of<const std::byte>(source);
  const int64_t stride = source.strides()[0];
  const Presence& present = keys.presence();
  const bool minds_zeros = keys.saw(kSawNegativeZero);
  for_row_spans(rows, 1, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t start = rows.at(row);
      K* zeros = keys.data() + start;
      K* nans = zeros + present.count(start, rows.length(row));
      if (minds_zeros) zeros = std::find(zeros, nans, 0);
      K* const end = nans;
      for (int64_t i = start; i < rows.at(row + 1); ++i) {
        Float given;
        std::memcpy(&given, data + i * stride, sizeof given);
        if (std::isnan(given) && present(i)) *--nans = std::bit_cast<K>(given);
        if (minds_zeros && given == 0 && present(i)) *zeros++ = std::bit_cast<K>(given);
      }
      std::reverse(nans, end);
    }
  });
}

/// Bits for rows whose missing elements have gone to their ends.
Validity missing_last(const Presence& present, const Ranges& rows) {
  if (!present.optional()) return {};
  Block bitmap = Block::allocate(ceil_div(rows.total(), 64) * 8);
  std::fill_n(bitmap.data<uint8_t>(), bitmap.size(), 0xFF);
  for_row_spans(rows, 1, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      const int64_t missing = rows.length(row) - present.count(rows.at(row), rows.length(row));
      if (missing > 0) lam_bits_fill(bitmap.data(), rows.at(row + 1) - missing, 1, 0, missing);
    }
  });
  return {std::move(bitmap), 0};
}

/// The result has the type that the keys are held in, and no `?`.
template <class K>
Array sort_by_keys(const Array& values, const Ranges& rows, bool descending) {
  NumberKeys<K> keys(values, tag_of(values), descending);
  keys.place_tail();
  sort_rows(keys.data(), rows);
  keys.decode(keys.data(), keys.size());
  if (keys.saw(kSawNan | kSawNegativeZero)) restore_floats(keys, values, rows);
  return keys.array();
}

/// One row of a type with few values, which it sorts by counting how often each occurs.
template <class Word>
class Counting {
 public:
  Counting(const Array& row, bool descending)
      : data_(data_of<const std::byte>(row)),
        stride_(row.strides()[0]),
        count_(row.shape()[0]),
        tag_(tag_of(row)),
        flip_((is_signed(tag_) || is_float(tag_) ? kSign : 0) ^ (descending ? kValues - 1 : 0)),
        infinity_(tag_ == LAM_TAG_FLOAT16 ? 0x7C00 : 0x7F80),
        present_(row) {}

  void sort(Word* to) const {
    const Tally tally = count();
    const Ranges bins{kBins, 1, tally.starts().data()};
    for_row_spans(bins, 1, [&](int64_t first, int64_t last) {
      for (int64_t bin = first; bin < last; ++bin) {
        std::fill_n(to + bins.at(bin), bins.length(bin), word_of(bin));
      }
    });
    if (!is_float(tag_) || bins.length(flip_) + bins.length(kNan) == 0) return;
    Word* zeros = to + bins.at(flip_);
    Word* nans = to + bins.at(kNan);
    for (int64_t i = 0; i < count_; ++i) {
      const Word word = word_at(data_, stride_, i);
      if ((word & (kSign - 1)) == 0 && present_(i)) *zeros++ = word;
      if ((word & (kSign - 1)) > infinity_ && present_(i)) *nans++ = word;
    }
  }

 private:
  static constexpr int64_t kValues = int64_t{1} << 8 * sizeof(Word);
  static constexpr int64_t kSign = kValues / 2;
  // The bins past those of the values.
  static constexpr int64_t kNan = kValues;
  static constexpr int64_t kMissing = kValues + 1;
  static constexpr int64_t kBins = kValues + 2;

  static Word word_at(const std::byte* data, int64_t stride, int64_t i) {
    Word word;
    std::memcpy(&word, data + i * stride, sizeof word);
    return word;
  }

  /// A float's sign and magnitude as two's complement, and the reverse. Both zeros become 0.
  static int64_t complemented(int64_t word) {
    return (word < kSign ? word : kSign - word) & (kValues - 1);
  }

  Word word_of(int64_t bin) const {
    if (bin >= kValues) return 0;
    return static_cast<Word>(is_float(tag_) ? complemented(bin ^ flip_) : bin ^ flip_);
  }

  Tally count() const {
    const auto tally_by = [&](auto bin_of_word) -> Tally {
      const auto bin_of = [=, data = data_, stride = stride_](int64_t i) -> int64_t {
        return bin_of_word(word_at(data, stride, i));
      };
      if (!present_.optional()) return {count_, kBins, bin_of};
      return {count_, kBins, [=, this](int64_t i) { return present_(i) ? bin_of(i) : kMissing; }};
    };
    const int64_t flip = flip_;
    if (tag_ == LAM_TAG_BOOL) return tally_by([flip](Word word) { return (word != 0) ^ flip; });
    if (!is_float(tag_)) return tally_by([flip](Word word) { return word ^ flip; });
    return tally_by([flip, infinity = infinity_](Word word) {
      return (word & (kSign - 1)) > infinity ? kNan : complemented(word) ^ flip;
    });
  }

  const std::byte* data_;
  int64_t stride_;
  int64_t count_;
  Tag tag_;
  int64_t flip_;  // from a word to its bin
  int64_t infinity_;
  Presence present_;
};

/// Keys would be wider than the numbers, so there are those of only a slab at a time.
Array sort_narrow(const Array& values, const Ranges& rows, bool descending) {
  const Tag tag = tag_of(values);
  const int64_t size = size_of(tag);
  const bool is_native = values.dtype().with_optional(false).get() == number_type(tag);
  Array sorted = new_array(number_type(tag), {rows.total()});
  for_row_slabs(rows, [&](int64_t first, const Ranges& some) {
    const Array slab = values_of_slab(values, rows, first, some);
    std::byte* const to = data_of<std::byte>(sorted) + rows.at(first) * size;
    if (some.count > 1 || some.total() >> 8 * size == 0 || !is_native) {
      const Array wide = sort_by_keys<int32_t>(slab, some, descending);
      check(lam_strided_copy(1, wide.shape().data(), number_type(tag), to, &size,
                             wide.dtype().get(), wide.data(), wide.strides().data()));
    } else if (size == 1) {
      Counting<uint8_t>(slab, descending).sort(reinterpret_cast<uint8_t*>(to));
    } else {
      Counting<uint16_t>(slab, descending).sort(reinterpret_cast<uint16_t*>(to));
    }
  });
  return sorted;
}

template <class K>
Array sort_short_row(const Array& row, const Line& line) {
  const KeyLoops<K>& loops = key_loops<K>();
  if (line.count > loops.longest_alone) return {};
  const NumberKeys<K> keys(row, line.tag);
  if (keys.saw(kSawNan | kSawNegativeZero)) return {};
  if (line.count > 1) loops.sort_row(keys.data(), keys.data(), line.count);
  keys.decode(keys.data(), line.count);
  return convert(keys.array(), line.tag);
}

}  // namespace

Array sort_numbers(const Array& values, const Ranges& rows, bool descending) {
  const int64_t size = size_of(tag_of(values));
  const auto sort = size == 8   ? sort_by_keys<int64_t>
                    : size == 4 ? sort_by_keys<int32_t>
                                : sort_narrow;
  return with_validity(sort(values, rows, descending), missing_last(Presence(values), rows));
}

Array sort_directly(const lam_array* array) {
  const Line line = Line::of(array);
  if (!line || line.shape.size() != 1 || is_complex(line.tag)) return {};
  if (size_of(line.tag) == 1 && line.count >= 256) return {};  // those are counted
  const auto sort = size_of(line.tag) == 8 ? sort_short_row<int64_t> : sort_short_row<int32_t>;
  return sort(Array::borrow(array), line);
}

}  // namespace lamina
