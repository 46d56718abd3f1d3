// searchsorted and isin.
#include <cmath>
#include <optional>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "lamina/strided.h"
#include "select/picks.hpp"
#include "sort/functions.hpp"
#include "sort/groups.hpp"
#include "sort/key_search.hpp"
#include "sort/lanes.hpp"

namespace lamina {
namespace {

/// A column of the items that are searched and the same one of those that are sought. Both are
/// numbers, or both text.
struct Pair {
  Array stock;
  Array sought;

  /// The type in which both are compared, or 0 if there is none.
  Tag common() const {
    const Tag left = tag_of(stock);
    const Tag right = tag_of(sought);
    if (!is_number(left)) return 0;
    const Tag tag = promote(left, right);
    return is_float(tag) && !is_float(left) && !is_float(right) ? 0 : tag;
  }
};

std::vector<Pair> pair_columns(Array stock, Array sought, bool ordered) {
  const auto refuse = [types = std::pair(stock.dtype(), sought.dtype())] {
    fail(LAM_ERROR_TYPE, "elements of {} cannot be sought among those of {}", types.second.str(),
         types.first.str());
  };
  if (is_number(tag_of(stock)) && is_number(tag_of(sought)) &&
      is_complex(tag_of(stock)) != is_complex(tag_of(sought))) {
    stock = convert(stock, LAM_TAG_COMPLEX128);
    sought = convert(sought, LAM_TAG_COMPLEX128);
  }
  const std::vector<KeyColumn> lefts = key_columns(stock, true);
  const std::vector<KeyColumn> rights = key_columns(sought, true);
  if (lefts.size() != rights.size()) refuse();
  std::vector<Pair> pairs;
  for (size_t i = 0; i < lefts.size(); ++i) {
    const Array& left = lefts[i].values;
    const Array& right = rights[i].values;
    if (lefts[i].path != rights[i].path) refuse();
    if (tag_of(left) == LAM_TAG_CATEGORICAL) {
      pairs.push_back({level_positions(left), find_levels(right, left.dtype(), ordered)});
    } else if (tag_of(right) == LAM_TAG_CATEGORICAL && !ordered) {
      pairs.push_back({find_levels(left, right.dtype(), false), level_positions(right)});
    } else if (is_number(tag_of(left)) ? is_number(tag_of(right)) : tag_of(left) == tag_of(right)) {
      pairs.push_back({left, right});
    } else {
      refuse();
    }
  }
  return pairs;
}

/// Compares one item of each side of some pairs, reading no others.
class Comparer {
 public:
  /// Unless `nans_equal`, a NaN among the stock is greater than one that is sought.
  Comparer(std::span<const Pair> pairs, bool nans_equal) : nans_equal_(nans_equal) {
    for (const Pair& pair : pairs) columns_.push_back({Side(pair.stock), Side(pair.sought)});
  }

  int operator()(int64_t i, int64_t j) const {
    for (const auto& [left, right] : columns_) {
      const bool is_present = left.present(i);
      int order = right.present(j) - is_present;
      if (order == 0 && is_present) order = compare(left, i, right, j);
      if (order != 0) return order;
    }
    return 0;
  }

 private:
  struct Side {
    explicit Side(const Array& column)
        : present(column),
          type(lam_array_dtype(column.get())),
          tag(tag_of(column)),
          data(data_of<const std::byte>(column)),
          stride(column.strides()[0]) {
      if (is_text(tag)) blocks.emplace(column);
    }

    template <class T>
    T number(int64_t i, Tag as) const {
      T value{};
      lam_convert(number_type(as), &value, 0, type, data + i * stride, 0, 1);
      return value;
    }
    /// Whether it is not negative, and its bits: these order any two integers.
    std::pair<bool, uint64_t> integer(int64_t i) const {
      const auto bits = number<int64_t>(i, LAM_TAG_INT64);
      return {bits >= 0 || is_unsigned(tag), bits};
    }

    Presence present;
    const lam_type* type;
    Tag tag;
    const std::byte* data;
    int64_t stride;
    std::optional<TextBlocks> blocks;
  };

  int compare(const Side& left, int64_t i, const Side& right, int64_t j) const {
    const auto sign = [](const auto& x, const auto& y) { return (x > y) - (x < y); };
    if (left.blocks) {
      return (*left.blocks)(left.data + i * left.stride)
          .compare((*right.blocks)(right.data + j * right.stride));
    }
    if (!is_float(left.tag) && !is_float(right.tag)) return sign(left.integer(i), right.integer(j));
    const auto x = left.number<double>(i, LAM_TAG_FLOAT64);
    const auto y = right.number<double>(j, LAM_TAG_FLOAT64);
    if (std::isnan(x)) return std::isnan(y) && nans_equal_ ? 0 : 1;
    return std::isnan(y) ? -1 : sign(x, y);
  }

  std::vector<std::pair<Side, Side>> columns_;
  bool nans_equal_;
};

/// A host number takes the type of the other operand if that holds it, as in a comparison.
Array operand(const Call& call, std::string_view name, std::string_view other) {
  const lam_value& value = call.value(name);
  if (value.kind != LAM_VALUE_ARRAY && call.value(other).kind == LAM_VALUE_ARRAY) {
    const Tag tag = tag_of(call.array(other));
    if (is_number(tag) && sort_of(default_tag(value)) <= sort_of(tag) && host_fits(value, tag)) {
      return host_array(value, tag);
    }
  }
  return value.kind == LAM_VALUE_BIG_INT ? host_array(value, LAM_TAG_FLOAT64) : call.array(name);
}

/// A result for each element that was sought, missing where that is.
Array finish(const Lanes& sought, const Array& results) {
  const Array& values = sought.values();
  const bool is_categorical = tag_of(values) == LAM_TAG_CATEGORICAL;
  const Validity bits = validity(is_categorical ? level_positions(values) : values);
  if (!bits.bitmap) return sought.restore(results);
  Block own = Block::allocate(ceil_div(sought.size(), 64) * 8);
  lam_bits_read(own.data<uint64_t>(), bits.bitmap.data(), bits.offset, 1, sought.size());
  return sought.restore(with_validity(results, {std::move(own), 0}));
}

Array read_sorter(const Call& call, int64_t size) {
  if (call.is_none("sorter")) return {};
  const Array sorter = plain(call.array("sorter"));
  if (sorter.ndim() != 1 || sorter.shape()[0] != size ||
      (size > 0 && (!is_integer(tag_of(sorter)) || has_optional_dtype(sorter)))) {
    fail(LAM_ERROR_TYPE, "sorter must be {} integers, not {}", size, sorter.pattern().str());
  }
  return dense_numbers(size > 0 ? sorter : new_positions(0), LAM_TAG_INT64);
}

void searchsorted(Call& call) {
  const Array stock = plain(call.array("x1"));
  if (stock.ndim() != 1 || stock.shape()[0] == LAM_RAGGED) {
    fail(LAM_ERROR_VALUE, "x1 must have one dimension, not the shape {}",
         describe_shape(stock.shape()));
  }
  const int64_t size = stock.shape()[0];
  const bool right = read_choice(call, "side", {"left", "right"}) == 1;
  const Array sorter = read_sorter(call, size);
  const auto* const order = data_of<const int64_t>(sorter);
  const auto position = [&](int64_t rank) {
    if (order == nullptr) return rank;
    if (order[rank] >= 0 && order[rank] < size) return order[rank];
    fail(LAM_ERROR_INDEX, "sorter has {} at [{}], which is out of range for {} items", order[rank],
         rank, size);
  };
  const Lanes sought(operand(call, "x2", "x1"));
  const std::vector<Pair> pairs = pair_columns(stock, sought.values(), true);
  const Array results = new_positions(sought.size());
  auto* const places = data_of<int64_t>(results);

  const Tag tag = pairs.size() == 1 ? pairs[0].common() : 0;
  // Making keys of the stock pays only if much is sought.
  if (tag != 0 && sought.size() > size / 256) {
    for (int64_t rank = 0; order != nullptr && rank < size; ++rank) position(rank);
    const SortedKeys sorted(pairs[0].stock, tag, order);
    const KeyMaker<int64_t> maker(pairs[0].sought, tag);
    for_spans(sought.size(), 20, [&](int64_t begin, int64_t end) {
      maker.for_tiles(begin, end, [&](int64_t first, std::span<const int64_t> keys) {
        sorted.search(keys, right, places + first);
      });
    });
  } else {
    const Comparer compare(pairs, true);
    for_spans(sought.size(), 200, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        places[i] = partition_point(
            size, [&](int64_t rank) { return compare(position(rank), i) < int{right}; });
      }
    });
  }
  give_results(call, {finish(sought, results)});
}

void find_numbers(const Pair& pair, Tag tag, bool invert, bool* found) {
  const KeySet stock(pair.stock, tag, pair.sought.shape()[0]);
  const KeyMaker<int64_t> maker(pair.sought, tag);
  for_spans(maker.size(), stock.nanoseconds(), [&](int64_t begin, int64_t end) {
    maker.for_tiles(begin, end, [&](int64_t first, std::span<const int64_t> keys) {
      stock.find(keys, invert, found + first);
    });
  });
}

void find_items(std::span<const Pair> pairs, int64_t size, bool invert, std::span<bool> found) {
  std::vector<Column> columns;
  for (const Pair& pair : pairs) columns.push_back({"", pair.stock});
  const Array firsts = Groups::of(tuple_of({size}, columns)).firsts();
  const auto* const sorted = data_of<const int64_t>(firsts);
  const Comparer compare(pairs, false);
  for_spans(std::ssize(found), 50, [&, count = firsts.shape()[0]](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      bool is_found = false;
      partition_point(count, [&](int64_t rank) {
        const int order = compare(sorted[rank], i);
        is_found = is_found || order == 0;
        return order < 0;
      });
      found[i] = is_found != invert;
    }
  });
}

void isin(Call& call) {
  const Lanes sought(operand(call, "x1", "x2"));
  const Array stock = flat_values(operand(call, "x2", "x1"));
  const bool invert = call.flag("invert");
  const Array results = new_array(number_type(LAM_TAG_BOOL), {sought.size()});
  const std::span found(data_of<bool>(results), sought.size());
  const int64_t size = stock.shape()[0];
  if (Presence(stock).count(0, size) == 0) {  // whose type may have been inferred from nothing
    std::fill(found.begin(), found.end(), invert);
  } else if (const std::vector<Pair> pairs = pair_columns(stock, sought.values(), false);
             pairs.size() == 1 && pairs[0].common() != 0) {
    find_numbers(pairs[0], pairs[0].common(), invert, found.data());
  } else {
    find_items(pairs, size, invert, found);
  }
  give_results(call, {finish(sought, results)});
}

}  // namespace

void add_searches(Table& table) {
  table.add({.name = "searchsorted",
             .family = "sorting",
             .description = "Where each element of x2 would go in the sorted x1.",
             .parameters = {positional("x1", kAcceptsArray), positional("x2", kAcceptsElements),
                            parameter("side", kAcceptsText) = "left",
                            parameter("sorter", kAcceptsArray) = Value(), out_parameter()},
             .body = searchsorted,
             .kernels = {"N * T, M * U -> M * int64"}});
  table.add({.name = "isin",
             .family = "sets and groups",
             .description = "Whether each element of x1 equals an element of x2.",
             .parameters = {positional("x1", kAcceptsElements), positional("x2", kAcceptsElements),
                            keyword("invert", kAcceptsFlag) = false, out_parameter()},
             .body = isin,
             .kernels = {"N * T, M * U -> N * bool"}});
}

}  // namespace lamina
