// The comparisons, for text and categoricals. `equaln` builds on `equal`.
#include "engine/apply.hpp"
#include "engine/nested.hpp"
#include "engine/operation.hpp"
#include "lamina/support/guard.hpp"
#include "sort/columns.hpp"
#include "sort/functions.hpp"

namespace lamina {
namespace {

struct Relation {
  const char* name;
  bool holds[3];  // if x1 is less, equal or greater

  bool needs_order() const { return holds[0] != holds[2]; }
};

constexpr Relation kRelations[] = {
    {"equal", {false, true, false}},   {"not_equal", {true, false, true}},
    {"less", {true, false, false}},    {"less_equal", {true, true, false}},
    {"greater", {false, false, true}}, {"greater_equal", {false, true, true}},
};

struct TextComparison {
  /// Most slots are told apart without following them.
  bool holds(const SlotWords& x, const SlotWords& y) const {
    if (!relation.needs_order()) {
      bool same = ((x.head ^ y.head) | (x.tail ^ y.tail)) == 0;
      if (!x.is_inline() && x.head == y.head) same = left(&x) == right(&y);
      return relation.holds[same];
    }
    const auto prefix = [](const SlotWords& slot) {
      const auto* const bytes =
          reinterpret_cast<const uint8_t*>(&slot) + offsetof(lam_slot, prefix);
      return uint32_t{bytes[0]} << 24 | uint32_t{bytes[1]} << 16 | uint32_t{bytes[2]} << 8 |
             bytes[3];
    };
    if (prefix(x) != prefix(y)) return relation.holds[2 * (prefix(x) > prefix(y))];
    const int order = left(&x).compare(right(&y));
    return relation.holds[1 + (order > 0) - (order < 0)];
  }

  /// It must be aware of missing values, whose slots may point anywhere.
  template <bool kAware>
  static lam_error* loop(void* context, void* const* tiles, int64_t count) {
    const auto& self = *static_cast<const TextComparison*>(context);
    const auto* const x = static_cast<const SlotWords*>(tiles[0]);
    const auto* const y = static_cast<const SlotWords*>(tiles[1]);
    auto* const results = static_cast<bool*>(tiles[kAware ? 4 : 2]);
    for (int64_t i = 0; i < count; ++i) {
      if constexpr (kAware) {
        const bool present = static_cast<const uint8_t*>(tiles[2])[i] != 0 &&
                             static_cast<const uint8_t*>(tiles[3])[i] != 0;
        results[i] = present && self.holds(x[i], y[i]);
        static_cast<bool*>(tiles[5])[i] = present;
      } else {
        results[i] = self.holds(x[i], y[i]);
      }
    }
    return nullptr;
  }

  Relation relation;
  TextBlocks left;
  TextBlocks right;
};

/// The engine is given the slots as plain bytes, so that they keep their blocks however it moves
/// them.
Array compare_texts(const Relation& relation, const Array& x, const Array& y, const Array& out) {
  const Type slot = Type::fixed_bytes(sizeof(SlotWords), alignof(SlotWords));
  std::vector<Array> owners;
  const auto slots_of = [&](const Array& texts) {
    return map_values(as_slots(texts), [&](const Array& values) {
      return reinterpret(owners.emplace_back(values), slot);
    });
  };
  const Array left = slots_of(x);
  const Array right = slots_of(y);
  const auto context = std::make_shared<TextComparison>(
      TextComparison{relation, TextBlocks(owners[0]), TextBlocks(owners[1])});
  Kernel kernel;
  kernel.types = {slot.get(), slot.get(), number_type(LAM_TAG_BOOL)};
  kernel.input_count = 2;
  kernel.plain = Routine(TextComparison::loop<false>, context);
  kernel.aware = Routine(TextComparison::loop<true>, context);
  kernel.nanoseconds = 2;
  return run_kernel(kernel, {left, right}, out);
}

bool compare(const Relation& relation, Call& call) {
  Array x = call.array("x1");
  Array y = call.array("x2");
  const auto is_categorical = [](const Array& array) {
    return tag_of(array) == LAM_TAG_CATEGORICAL;
  };
  const Tag dtype = read_number_tag(call);
  if (dtype != 0 && dtype != LAM_TAG_BOOL) return false;
  const std::span<const lam_array* const> outs = arrays_of(call.value("out"));
  const Array out = outs.empty() ? Array() : Array::borrow(outs[0]);
  // None is a missing value of the other's type.
  if (const Array& other = x ? x : y;
      !x != !y && (is_categorical(other) || is_text(tag_of(other)))) {
    (x ? y : x) = Array::empty(other.dtype().with_optional(), {});
  }
  if (is_categorical(x) || is_categorical(y)) {
    const Type levels = (is_categorical(x) ? x : y).dtype();
    x = find_levels(x, levels, relation.needs_order());
    y = find_levels(y, levels, relation.needs_order());
    call.give(apply(relation.name, {x, y}, out));
    return true;
  }
  if (!is_text(tag_of(x)) && !is_text(tag_of(y))) return false;
  if (is_unicode(tag_of(x)) != is_unicode(tag_of(y)) ||
      is_binary(tag_of(x)) != is_binary(tag_of(y))) {
    fail(LAM_ERROR_TYPE, "{} cannot be compared with {}", x.dtype().str(), y.dtype().str());
  }
  call.give(compare_texts(relation, x, y, out));
  return true;
}

}  // namespace

void add_text_comparisons(Table& table) {
  for (const Relation& relation : kRelations) {
    table.find(relation.name).operation->fallback = [&relation](Call& call) {
      return compare(relation, call);
    };
  }
}

}  // namespace lamina
