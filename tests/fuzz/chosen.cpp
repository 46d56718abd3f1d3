#include "fuzz/chosen.hpp"

#include <algorithm>
#include <limits>

#include "lamina/parts.hpp"
#include "support/random_array.hpp"

namespace lamina::fuzz {
namespace {

/// Writes a value of numbers that repeat often, and that most float types hold exactly.
class Numbers {
 public:
  Numbers(uint64_t seed, bool extremes) : random_(seed), extremes_(extremes) {}

  void add(Builder& builder, const Type& type) {
    if (type.optional() && random_.below(4) == 0) {
      builder.add(std::nullopt);
    } else if (type.ndim() > 0) {
      builder.begin_list();
      int64_t left = type.tag() == LAM_TAG_FIXED_DIM ? type.extent() : random_.below(4);
      while (left-- > 0) add(builder, type.child());
      builder.end();
    } else if (type.is(LAM_TYPE_COMPLEX)) {
      builder.add(std::complex<double>{real(), real()});
    } else if (type.is(LAM_TYPE_FLOAT)) {
      builder.add(real());
    } else if (type.tag() == LAM_TAG_STRING) {
      builder.add(std::string(static_cast<size_t>(random_.below(4) * 5), 'a'));
    } else if (type.tag() == LAM_TAG_BOOL) {
      builder.add(random_.below(2) == 0);
    } else if (type.is(LAM_TYPE_UNSIGNED)) {
      builder.add(extreme() ? UINT64_MAX >> (64 - 8 * type.itemsize()) : random_.below(4));
    } else {
      const int64_t most = INT64_MAX >> (64 - 8 * type.itemsize());
      const int64_t small = random_.below(5) - 1;
      builder.add(!extreme() ? small : small > 0 ? most : -most - 1);
    }
  }

 private:
  bool extreme() { return extremes_ && random_.below(3) == 0; }
  double real() {
    using Limits = std::numeric_limits<double>;
    const double rare[] = {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), -0.0};
    return extreme() ? rare[random_.below(4)] : static_cast<double>(random_.below(13) - 4) / 2;
  }

  test::RandomArrays random_;
  bool extremes_;
};

std::vector<int32_t> choose_axes(Choices& choices) {
  std::vector<int32_t> axes;
  for (const int64_t axis : choose_integers(choices)) axes.push_back(static_cast<int32_t>(axis));
  return axes;
}

/// Python's `range(length)[slice]`.
std::vector<int64_t> positions(const Key& slice, int64_t length) {
  const int64_t step = slice.step == LAM_OMITTED ? 1 : std::min(slice.step, length + 1);
  const int64_t least = step < 0 ? -1 : 0;
  const auto bound = [&](int64_t given, bool last) {
    if (given == LAM_OMITTED) return last ? length + least : least;
    return std::clamp(given < 0 ? given + length : given, least, length + least);
  };
  const int64_t stop = bound(slice.stop, step > 0);
  std::vector<int64_t> result;
  for (int64_t i = bound(slice.start, step < 0); step < 0 ? i > stop : i < stop; i += step) {
    result.push_back(i);
  }
  return result;
}

Tree indexed(const Tree& tree, std::span<const Key> key) {
  if (key.empty()) return tree;
  const Key& item = key.front();
  if (tree.kind == LAM_EVENT_MISSING && item.kind != LAM_KEY_NEW_AXIS) return tree;
  const int64_t length = std::ssize(tree.items);
  if (item.kind == LAM_KEY_INDEX) {
    return indexed(tree.items.at(item.start + (item.start < 0 ? length : 0)), key.subspan(1));
  }
  Tree list;
  list.kind = LAM_EVENT_LIST;
  if (item.kind == LAM_KEY_NEW_AXIS) {
    list.items.push_back(indexed(tree, key.subspan(1)));
  } else {
    for (const int64_t i : positions(item, length)) {
      list.items.push_back(indexed(tree.items[i], key.subspan(1)));
    }
  }
  return list;
}

}  // namespace

const char* choose_dtype(Choices& choices) {
  return choices.of({"float64", "int64",     "bool",       "float32",   "int8",   "uint8",
                     "int32",   "uint64",    "complex128", "float16",   "int16",  "uint16",
                     "uint32",  "complex64", "bfloat16",   "complex32", ">int32", ">float64",
                     "string",  "float64",   "int64"});
}

Array choose_array(Choices& choices) {
  const auto seed = static_cast<uint64_t>(choices.below(256));
  if (choices.one_in(3)) {
    test::RandomArrays random(seed << 8 | static_cast<uint64_t>(choices.below(256)));
    return random.view(random.array());
  }
  std::string text = choices.one_in(12) ? "67 * " : "";
  for (int left = text.empty() ? choices.of({2, 1, 2, 1, 3, 0}) : choices.below(2); left-- > 0;) {
    text += choices.of({"3", "3", "3", "2", "var", "1", "3", "4", "?var", "0", "9", "var", "3"});
    text += " * ";
  }
  text += choices.one_in(4) ? "?" : "";
  const Type type(text + choose_dtype(choices));
  Builder builder;
  Numbers(seed, choices.one_in(4)).add(builder, type);
  const Array array = builder.finish(type);
  return choices.one_in(2) && array.ndim() > 0 ? array.flip() : array;
}

std::vector<int64_t> choose_integers(Choices& choices) {
  std::vector<int64_t> integers(choices.of<size_t>({1, 2, 2, 1, 3, 0}));
  for (int64_t& integer : integers) integer = choices.integer();
  return integers;
}

Key choose_key_item(Choices& choices) {
  const auto part = [&] {
    return choices.one_in(2) ? std::optional(choices.integer()) : std::nullopt;
  };
  switch (choices.below(9)) {
    case 0:
    case 1: return choices.integer();
    case 2: return new_axis;
    case 3: return choices.of<Key>({ellipsis, "a", "b", "A"});
    case 4: return choices.one_in(2) ? Key::field(choices.integer()) : Slice{};
    default: return Slice{part(), part(), part()};
  }
}

std::vector<Key> choose_key(Choices& choices) {
  std::vector<Key> key;
  for (int left = 1 + choices.below(3); left > 0; --left) key.push_back(choose_key_item(choices));
  return key;
}

View choose_view(Choices& choices) {
  const int64_t number = choices.integer();
  const bool all = choices.one_in(2);
  switch (choices.below(16)) {
    case 0:
      return [=, axes = choose_axes(choices)](const Array& x) {
        return all ? x.transpose() : x.transpose(axes);
      };
    case 1:
      return [=, axes = choose_axes(choices)](const Array& x) {
        return all ? x.flip() : x.flip(axes);
      };
    case 2:
      return [=, axes = choose_axes(choices)](const Array& x) {
        return all ? x.squeeze() : x.squeeze(axes);
      };
    case 3:
      return [=, shape = choose_integers(choices)](const Array& x) {
        return x.reshape(shape, LAM_RESHAPE_MAY_COPY | (all ? LAM_RESHAPE_FORTRAN : 0));
      };
    case 4:
      return [=](const Array& x) {
        std::vector<int64_t> shape{number};
        for (const int64_t extent : x.shape()) shape.push_back(all && extent == 1 ? 3 : extent);
        return x.broadcast(shape);
      };
    case 5:
      return [=](const Array& x) { return x.split(2, static_cast<int32_t>(number))[all ? 0 : 1]; };
    case 6: return [=](const Array& x) { return x.fields({Key::field(number), Key::field(0)}); };
    case 7: return [](const Array& x) { return plain(x); };
    case 8:
      return [=](const Array& x) {
        const Unnested parts = unnest(x);
        return all ? parts.values : nest(parts.offsets, parts.values);
      };
    case 9: return [=](const Array& x) { return all ? tags(x) : content(x); };
    case 10:
      return [](const Array& x) {
        return record_of(x.shape().first(std::min(x.ndim(), 1)), {{"a", x}, {"b", x.flip()}});
      };
    default: return [key = choose_key(choices)](const Array& x) { return x.index(key); };
  }
}

void check_indexing(const Array& array, const std::vector<Key>& key, const Array& result) {
  int32_t dim = 0;
  for (const Key& item : key) {
    if (item.kind == LAM_KEY_NEW_AXIS) continue;
    if (item.kind != LAM_KEY_INDEX && item.kind != LAM_KEY_SLICE) return;
    // Fixed dimensions cannot be missing, so an index into a missing list fills them.
    lam_bool optional = 0;
    if (lam_array_dim_tag(array.get(), dim++, &optional) == 0) return;
    if (optional != 0 && item.kind == LAM_KEY_INDEX) return;
  }
  expect(same(indexed(tree_of(array), key), tree_of(result)), "keys work as on lists",
         array.str() + "\n" + result.str());
}

}  // namespace lamina::fuzz
