// Functions on missing values of any type.
#include <algorithm>

#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "engine/output.hpp"
#include "engine/tiles.hpp"
#include "lamina/strided.h"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

/// Bools of this shape, true where the bit is not set.
Array unset_bits(const Validity& bits, std::span<const int64_t> shape) {
  const Type bools = Type::primitive(LAM_TAG_BOOL);
  if (!bits.bitmap) return Array::empty(bools, shape);
  Array result = new_array(bools.get(), shape);
  const int64_t count = element_count(shape);
  for (int64_t done = 0; done < count; done += kTile) {
    const int64_t step = std::min(kTile, count - done);
    uint64_t mask[(kTile + kTileSlack) / 64] = {};
    uint8_t tile[kTile + kTileSlack];
    lam_bits_read(mask, bits.bitmap.data(), bits.offset + done, 1, step);
    for (uint64_t& word : mask) word = ~word;
    tile_loops().expand(tile, mask, step);
    std::copy_n(tile, step, data_of<uint8_t>(result) + done);
  }
  return result;
}

void is_missing(Call& call) {
  const Array given = call.array("x");
  const Array x = given ? plain(given) : Array::empty(Type("?bool"));
  const int32_t depth =
      call.is_none("axis") ? x.ndim() : normalize_axis(call.integer("axis"), x.ndim()) + 1;
  // Under the lists above that depth lie fixed dimensions, and then what is asked about.
  const std::span<const int64_t> shape = x.shape().first(depth);
  const auto lists =
      static_cast<int32_t>(shape.rend() - std::find(shape.rbegin(), shape.rend(), LAM_RAGGED));
  Nested nested = split(x, lists);
  for (Level& level : nested.levels) level = level.detached();
  const bool can_miss = depth == x.ndim() || x.shape()[depth] == LAM_RAGGED;
  const Array result = unset_bits(can_miss ? validity(nested.values) : Validity(),
                                  nested.values.shape().first(depth - std::max(lists - 1, 0)));
  call.give(deliver(join(nested.levels, result), call.array("out")));
}

}  // namespace

void add_missing(Table& table) {
  table.add({.name = "is_missing",
             .family = "missing values",
             .description = "Whether each element is missing, or each item along an axis.",
             .parameters = {positional("x", kAcceptsOperand),
                            parameter("axis", kAcceptsInt) = Value(), out_parameter()},
             .body = is_missing,
             .kernels = {"... * ?T -> ... * bool"}});
}

}  // namespace lamina
