#include "select/direct.hpp"

#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>

#include "engine/arrays.hpp"
#include "engine/line.hpp"
#include "engine/plan.hpp"
#include "lamina/support/checked.hpp"
#include "select/compress.hpp"
#include "select/moves.hpp"

namespace lamina {
namespace {

/// The most of a source that a core's own caches hold, more or less.
constexpr int64_t kNearBytes = 1 << 20;
/// Past so many bools, threads would help.
constexpr int64_t kMostElements = 1 << 14;
/// Up to so many, packing a mask takes longer than reading it.
constexpr int64_t kFewest = 16;

/// Makes `line` that of an array in one dimension, without `?`, and says whether it is one.
bool take_vector(Line& line, const lam_array* array) {
  return line.take(array) && !line.is_optional && line.shape.size() == 1;
}

bool is_short_mask(const Line& line) {
  return line.tag == LAM_TAG_BOOL && line.stride == 1 && line.count <= kMostElements;
}

/// A bit for each bool of a dense mask.
struct Truths {
  explicit Truths(const Line& mask) : size(ceil_div(mask.count, 64)) {
    const auto* const bytes = reinterpret_cast<const uint8_t*>(mask.data);
    const int64_t whole = mask.count / 64;
    if (whole > 0) pack_truth(words, bytes, whole);
    if (whole < size) {
      uint8_t last[64] = {};
      std::memcpy(last, bytes + whole * 64, mask.count % 64);
      pack_truth(words + whole, last, 1);
    }
    for (const uint64_t word : std::span(words, size)) count += std::popcount(word);
  }

  int64_t size;
  int64_t count = 0;
  uint64_t words[kMostElements / 64];
};

Array filtered_one_by_one(const Line& source, const Line& mask) {
  int64_t positions[kFewest];
  int64_t count = 0;
  for (int64_t i = 0; i < mask.count; ++i) {
    positions[count] = i;
    count += mask.data[i] != std::byte{0} ? 1 : 0;
  }
  Array result = new_array(source.type, {count});
  gather_near(data_of<std::byte>(result), source.data, source.stride, source.stride, source.count,
              std::span(positions, count));
  return result;
}

Array filtered(const Line& source, const Line& mask) {
  const int64_t size = size_of(source.tag);
  if (source.count != mask.count || source.stride != size || size > 8) return {};
  if (mask.count <= kFewest) return filtered_one_by_one(source, mask);
  const Truths truths(mask);
  Array result = new_array(source.type, {truths.count});
  compress(size, data_of<std::byte>(result), source.data, truths.words, truths.size, truths.count);
  return result;
}

/// It checks each index as it goes, and does not prefetch.
Array taken(const Line& source, const Line& indices) {
  if (!indices.is_dense(number_type(LAM_TAG_INT64)) ||
      source.count * std::abs(source.stride) > kNearBytes) {
    return {};
  }
  const auto* const positions = reinterpret_cast<const int64_t*>(indices.data);
  const int64_t size = size_of(source.tag);
  Array result = new_array(source.type, {indices.count});
  std::atomic<bool> fails = false;
  share_range(indices.count, 64, indices.count, [&](int64_t start, int64_t end) {
    if (!gather_near(data_of<std::byte>(result) + start * size, source.data, source.stride, size,
                     source.count, {positions + start, positions + end})) {
      fails = true;
    }
  });
  return fails ? Array() : result;
}

}  // namespace

Array select_directly(const lam_array* array, const lam_array* key) {
  Line source;
  Line picks;
  if (!take_vector(picks, key) || !take_vector(source, array)) return {};
  return is_short_mask(picks) ? filtered(source, picks) : taken(source, picks);
}

Array take_directly(const lam_array* array, const lam_array* indices) {
  Line source;
  Line picks;
  return take_vector(picks, indices) && take_vector(source, array) ? taken(source, picks) : Array();
}

bool put_directly(const lam_array* target, const lam_array* indices, const lam_array* source) {
  Line to;
  Line picks;
  Line from;
  // Bools must become 0 or 1.
  if (!take_vector(picks, indices) || !take_vector(to, target) || !take_vector(from, source) ||
      !picks.is_dense(number_type(LAM_TAG_INT64)) || picks.count > kNearBytes ||
      from.count != picks.count || from.type != to.type || to.tag == LAM_TAG_BOOL ||
      to.count * std::abs(to.stride) > kNearBytes ||
      (lam_array_flags(target) & LAM_ARRAY_READONLY) != 0 ||
      lam_array_may_overlap(target, indices) != 0 || lam_array_may_overlap(target, source) != 0) {
    return false;
  }
  const std::span positions(reinterpret_cast<const int64_t*>(picks.data), picks.count);
  return scatter_near(to.data, to.stride, size_of(to.tag), to.count, positions, from.data,
                      from.stride);
}

Array concat_directly(std::span<const lam_array* const> arrays) {
  constexpr size_t kMostArrays = 8;
  constexpr int64_t kMostBytes = 1 << 18;
  if (arrays.empty() || arrays.size() > kMostArrays) return {};
  std::span<const std::byte> parts[kMostArrays];
  const lam_type* type = nullptr;
  int64_t count = 0;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Line line = Line::of(arrays[i]);
    if (!line || line.shape.size() != 1) return {};
    if (i == 0) type = number_type(line.tag);
    if (!line.is_dense(type) || (count += line.count) > kMostBytes / line.stride) return {};
    parts[i] = {line.data, static_cast<size_t>(line.count * line.stride)};
  }
  Array result = new_array(type, {count});
  auto* to = data_of<std::byte>(result);
  for (const auto part : std::span(parts, arrays.size())) {
    std::memcpy(to, part.data(), part.size());
    to += part.size();
  }
  return result;
}

Array find_nonzero_directly(const lam_array* mask) {
  Line line;
  if (!take_vector(line, mask) || !is_short_mask(line)) return {};
  const Truths truths(line);
  Array result = new_array(number_type(LAM_TAG_INT64), {truths.count});
  auto* to = data_of<int64_t>(result);
  for (int64_t at = 0; at < truths.size; ++at) {
    for (uint64_t word = truths.words[at]; word != 0; word &= word - 1) {
      *to++ = at * 64 + std::countr_zero(word);
    }
  }
  return result;
}

}  // namespace lamina
