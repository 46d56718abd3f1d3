// Whether two arrays hold the same value.
#include <array>
#include <cmath>
#include <limits>

#include "device/relocate.hpp"
#include "lamina/strided.h"
#include "lamina/support/pacer.hpp"
#include "tree/array.hpp"
#include "value/scalar.hpp"

namespace lamina::core {
namespace {

// Integers and floats compare exactly in this type.
static_assert(std::numeric_limits<long double>::digits >= 64);
using Exact = std::array<long double, 2>;

Exact exact(const Scalar& value) {
  if (value.sort == Sort::kInt) return {static_cast<long double>(value.as<int64_t>()), 0};
  if (value.sort == Sort::kUint) return {static_cast<long double>(value.as<uint64_t>()), 0};
  const auto parts = value.as<std::array<double, 2>>();
  return {parts[0], value.sort == Sort::kComplex ? parts[1] : 0};
}

class Comparison {
 public:
  explicit Comparison(uint32_t flags) : flags_(flags) {}

  bool values(const Lane& left, const Lane& right, int64_t count) {
    if (left.spot.is_picked() || right.spot.is_picked()) {
      return each(left, right, count, [&] {
        return values(Lane::repeat(*left.cursor, left.cursor->settle(left.spot)),
                      Lane::repeat(*right.cursor, right.cursor->settle(right.spot)), 1);
      });
    }
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
      pacer_.advance(std::min(count - begin, kBlock));
      bool left_present = true;
      bool right_present = true;
      // Looking no further than a block ahead keeps this linear whatever the two patterns are.
      end = left.stretch_end(begin, std::min(count, begin + kBlock), left_present);
      end = right.stretch_end(begin, end, right_present);
      const bool equal = left_present && right_present
                             ? present_values(left.from(begin), right.from(begin), end - begin)
                             : has(LAM_EQUAL_MISSING) &&
                                   each(left.from(begin), right.from(begin), end - begin, [&] {
                                     return is_missing(left.repeat()) && is_missing(right.repeat());
                                   });
      if (!equal) return false;
    }
    return true;
  }

 private:
  static constexpr int64_t kBlock = 256;

  bool has(uint32_t flag) const { return (flags_ & flag) != 0; }

  static bool each(const Lane& left, const Lane& right, int64_t count, const auto& equal) {
    for (int64_t i = 0; i < count; ++i) {
      left.seek(i);
      right.seek(i);
      if (!equal()) return false;
    }
    return true;
  }

  bool is_missing(const Lane& one) {
    if (!one.present()) return true;
    if (one.spot.is(Kind::kWrapper)) return is_missing(one.child());
    return one.spot.is(Kind::kOther) &&
           load_scalar(*one.cursor, one.spot, left_text_).sort == Sort::kMissing;
  }

  bool present_values(const Lane& left, const Lane& right, int64_t count) {
    const Node& a = left.node();
    const Node& b = right.node();
    if (!left.spot.is_list() && a.tag == LAM_TAG_REF) return values(left.child(), right, count);
    if (!right.spot.is_list() && b.tag == LAM_TAG_REF) return values(left, right.child(), count);
    if (left.spot.is_list() || right.spot.is_list()) return lists(left, right, count);
    if (a.kind < Kind::kStruct && b.kind < Kind::kStruct) return scalars(left, right, count);
    if (a.tag != b.tag || a.dtype.name() != b.dtype.name()) return false;
    if (a.kind == Kind::kUnion) {
      return each(left, right, count, [&] {
        const size_t i = left.cursor->active_member(left.spot);
        const size_t k = right.cursor->active_member(right.spot);
        return a.dtype.child_name(static_cast<int64_t>(i)) ==
                   b.dtype.child_name(static_cast<int64_t>(k)) &&
               values(left.repeat().child(i), right.repeat().child(k), 1);
      });
    }
    if (a.children.size() != b.children.size()) return false;
    for (int64_t i = 0; i < std::ssize(a.children); ++i) {
      if (a.dtype.child_name(i) != b.dtype.child_name(i) ||
          !values(left.child(i), right.child(i), count)) {
        return false;
      }
    }
    return true;
  }

  bool lists(const Lane& left, const Lane& right, int64_t count) {
    if (!left.spot.is_list() || !right.spot.is_list() || left.spot.sort() != right.spot.sort()) {
      return false;
    }
    return each(left, right, count, [&] {
      const Range a = left.cursor->enter(left.spot);
      const Range b = right.cursor->enter(right.spot);
      return a.length == b.length && values(left.items(a), right.items(b), a.length);
    });
  }

  bool scalars(const Lane& left, const Lane& right, int64_t count) {
    const Node& a = left.node();
    const Node& b = right.node();
    if (has(LAM_EQUAL_STRICT) &&
        (a.tag != b.tag ||
         (a.kind == Kind::kOther && a.dtype.with_optional() != b.dtype.with_optional()))) {
      return false;
    }
    if (a.kind == Kind::kNumber && b.kind == Kind::kNumber && sort_of(a.tag) == sort_of(b.tag)) {
      if (sort_of(a.tag) == Sort::kFloat) return numbers<double>(left, right, count);
      if (sort_of(a.tag) == Sort::kBool) return numbers<uint8_t>(left, right, count);
      if (sort_of(a.tag) != Sort::kComplex) return numbers<uint64_t>(left, right, count);
    }
    return each(left, right, count, [&] {
      return same(load_scalar(*left.cursor, left.spot, left_text_),
                  load_scalar(*right.cursor, right.spot, right_text_));
    });
  }

  /// At most a block of them.
  template <class T>
  bool numbers(const Lane& left, const Lane& right, int64_t count) const {
    std::array<T, kBlock> a;
    std::array<T, kBlock> b;
    const auto widen = [&](const Lane& lane, T* into) {
      const Node& leaf = lane.node();
      lane.seek(0);
      lam_convert(wide_type(sort_of(leaf.tag)), into, sizeof(T), leaf.dtype.get(), lane.address(),
                  lane.stride(leaf.data), count);
    };
    widen(left, a.data());
    widen(right, b.data());
    return std::equal(a.data(), a.data() + count, b.data(), [&](T x, T y) { return same(x, y); });
  }

  template <class T>
  bool same(T x, T y) const {
    if constexpr (std::is_same_v<T, uint8_t>) return (x != 0) == (y != 0);
    return x == y || (has(LAM_EQUAL_NAN) && std::isnan(x) && std::isnan(y));
  }

  bool same(const Scalar& x, const Scalar& y) const {
    if (x.is_number() && y.is_number() && x.sort != Sort::kBool && y.sort != Sort::kBool) {
      const Exact a = exact(x);
      const Exact b = exact(y);
      return same(a[0], b[0]) && same(a[1], b[1]);
    }
    if (x.sort != y.sort) return false;
    return x.sort == Sort::kMissing ? has(LAM_EQUAL_MISSING) : x.text == y.text;
  }

  uint32_t flags_;
  Pacer pacer_;
  std::string left_text_;
  std::string right_text_;
};

/// Empty arrays have no values to tell their inner extents apart.
bool same_extents(std::span<const int64_t> left, std::span<const int64_t> right) {
  for (size_t dim = 0; dim < std::min(left.size(), right.size()); ++dim) {
    if (left[dim] != right[dim] && left[dim] != LAM_RAGGED && right[dim] != LAM_RAGGED)
      return false;
  }
  return true;
}

}  // namespace
}  // namespace lamina::core

using namespace lamina;
using namespace lamina::core;

lam_error* lam_array_equal(const lam_array* left, const lam_array* right, uint32_t flags,
                           lam_bool* out) {
  return guard([&] {
    Node a = root_of(left, "left");
    Node b = root_of(right, "right");
    required(out, "out");
    check_flags(flags, LAM_EQUAL_STRICT | LAM_EQUAL_MISSING | LAM_EQUAL_NAN);
    for (Node* root : {&a, &b}) {
      if (processor_of(*root) != nullptr) *root = moved(*root, nullptr);
    }
    // Inference makes the outermost dimension of ragged lists `var`, and functions make it fixed.
    if (std::ranges::count(left->shape(), LAM_RAGGED) != 0) {
      a.outer_var = b.outer_var = false;
    }
    Cursor first(a);
    Cursor second(b);
    *out = list_depth(a) == list_depth(b) && same_extents(left->shape(), right->shape()) &&
           Comparison(flags).values(Lane::repeat(first, {&a}), Lane::repeat(second, {&b}), 1);
  });
}
