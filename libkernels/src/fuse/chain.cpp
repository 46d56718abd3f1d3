#include "fuse/chain.hpp"

#include <array>
#include <utility>

#include "engine/program.hpp"
#include "lamina/support/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fuse/chain.cpp"
#include <hwy/foreach_target.h>

#include "ops/ordered-inl.hpp"

#ifndef LAMINA_FUSE_CHAIN_ONCE
#define LAMINA_FUSE_CHAIN_ONCE

namespace lamina::fuse {
namespace {

/// What a link's operand is.
enum Form : uint8_t {
  kTile,
  kConstant,
  kTileTimesTile,
  kConstantTimesTile,
  kTileTimesConstant,
  kForms
};

/// A link's code, direction and form as one number, so that one jump finds its loop.
constexpr uint8_t case_of(Link::Code code, bool is_reversed = false, Form form = kTile) {
  return static_cast<uint8_t>((2 * code + (is_reversed ? 1 : 0)) * kForms + form);
}

struct Instruction {
  uint8_t which;
  uint8_t position;  // among the inputs, which the saved blocks follow
  uint8_t factor;
  int8_t advances;  // all ones, or 0 for a constant or a saved block
};

struct Chain {
  std::vector<Instruction> instructions;
  size_t input_count;
};

}  // namespace
}  // namespace lamina::fuse
#endif

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

using fuse::case_of;
using fuse::Form;
using fuse::Link;

/// `Count` vectors of T, or with V as T, so many numbers.
template <class T, class V, size_t Count>
class Held {
 public:
  static constexpr int64_t kElements = Count * sizeof(V) / sizeof(T);

  /// Runs the chain on whole blocks from `start` on, and returns where they end.
  static int64_t run(const fuse::Chain& chain, T* const* places, T* results, int64_t start,
                     int64_t count) {
    const fuse::Instruction* const first = chain.instructions.data();
    const fuse::Instruction* const end = first + chain.instructions.size();
    Held held{};
    for (; start + kElements <= count; start += kElements) {
      for (const fuse::Instruction* step = first; step < end; ++step) {
        held.apply(step->which, places[step->position] + (start & step->advances),
                   places[step->factor], start);
      }
      held.save(results + start);
    }
    return start;
  }

 private:
  static constexpr size_t kLanes = sizeof(V) / sizeof(T);

  using Word = hwy::MakeUnsigned<T>;
  using Words = std::conditional_t<kLanes == 1, Word, Vector<Word>>;

  /// As bits, since arithmetic would change -0.0.
  static HWY_INLINE V spread(T value) {
    return __builtin_bit_cast(V, Words{} + __builtin_bit_cast(Word, value));
  }

  HWY_INLINE void apply(uint8_t which, T* operand, const T* factor, int64_t start) {
    switch (which) {
#define LAMINA_CASE(code, is_reversed, form)   \
  case case_of(code, is_reversed, Form::form): \
    return combine<code, is_reversed, Form::form>(operand, factor, start)
#define LAMINA_CASES(code, is_reversed)  \
  LAMINA_CASE(code, is_reversed, kTile); \
  LAMINA_CASE(code, is_reversed, kConstant)
#define LAMINA_ALL_CASES(code, is_reversed)           \
  LAMINA_CASES(code, is_reversed);                    \
  LAMINA_CASE(code, is_reversed, kTileTimesTile);     \
  LAMINA_CASE(code, is_reversed, kConstantTimesTile); \
  LAMINA_CASE(code, is_reversed, kTileTimesConstant)
      LAMINA_ALL_CASES(Link::kAdd, false);
      LAMINA_ALL_CASES(Link::kAdd, true);
      LAMINA_ALL_CASES(Link::kSubtract, false);
      LAMINA_ALL_CASES(Link::kSubtract, true);
      LAMINA_ALL_CASES(Link::kTake, false);
      LAMINA_CASES(Link::kMultiply, false);
      LAMINA_CASES(Link::kMultiply, true);
      LAMINA_CASES(Link::kDivide, false);
      LAMINA_CASES(Link::kDivide, true);
#undef LAMINA_ALL_CASES
#undef LAMINA_CASES
#undef LAMINA_CASE
      case case_of(Link::kNegative): return change<Link::kNegative>();
      case case_of(Link::kAbs): return change<Link::kAbs>();
      case case_of(Link::kSquare): return change<Link::kSquare>();
      case case_of(Link::kSave): return save(operand);
      default: __builtin_unreachable();
    }
  }

  template <Link::Code Code, bool IsReversed, Form Operand>
  HWY_INLINE void combine(const T* operand, const T* factor, int64_t start) {
    constexpr bool kIsConstant = Operand == Form::kConstant || Operand == Form::kConstantTimesTile;
    const V constant = kIsConstant                           ? spread(*operand)
                       : Operand == Form::kTileTimesConstant ? spread(*factor)
                                                             : V{};
    LAMINA_UNROLLED
    for (size_t i = 0; i < Count; ++i) {
      V other = kIsConstant ? constant : load<V>(operand + i * kLanes);
      if constexpr (Operand == Form::kTileTimesConstant) {
        other = OrderedProduct::of(other, constant);
      } else if constexpr (Operand >= Form::kTileTimesTile) {
        other = OrderedProduct::of(other, load<V>(factor + start + i * kLanes));
      }
      const V x = IsReversed ? other : values_[i];
      const V y = IsReversed ? values_[i] : other;
      if constexpr (Code == Link::kAdd) values_[i] = OrderedSum::of(x, y);
      if constexpr (Code == Link::kSubtract) values_[i] = x - y;
      if constexpr (Code == Link::kMultiply) values_[i] = OrderedProduct::of(x, y);
      if constexpr (Code == Link::kDivide) values_[i] = x / y;
      if constexpr (Code == Link::kTake) values_[i] = y;
    }
  }

  template <Link::Code Code>
  HWY_INLINE void change() {
    constexpr Word kBelowSign = ~Word{0} >> 1;
    LAMINA_UNROLLED
    for (size_t i = 0; i < Count; ++i) {
      const V x = values_[i];
      if constexpr (Code == Link::kNegative) values_[i] = -x;
      if constexpr (Code == Link::kSquare) values_[i] = x * x;
      if constexpr (Code == Link::kAbs) {
        values_[i] = __builtin_bit_cast(V, __builtin_bit_cast(Words, x) & kBelowSign);
      }
    }
  }

  HWY_INLINE void save(T* to) const {
    LAMINA_UNROLLED
    for (size_t i = 0; i < Count; ++i) {
      const V x = values_[i];
      store(to + i * kLanes, x);
    }
  }

  V values_[Count];
};

template <class T>
lam_error* run_chain(void* context, void* const* tiles, int64_t count) {
  constexpr size_t kHeldRegisters = HWY_TARGET == HWY_AVX3 ? 16 : 12;
  const auto& chain = *static_cast<const fuse::Chain*>(context);
  Vector<T> saved[fuse::kMostSaved][kHeldRegisters];
  T* places[kMaxTiles + fuse::kMostSaved];
  for (size_t i = 0; i < chain.input_count; ++i) places[i] = static_cast<T*>(tiles[i]);
  for (size_t i = 0; i < fuse::kMostSaved; ++i) {
    places[chain.input_count + i] = reinterpret_cast<T*>(saved[i]);
  }
  T* const results = static_cast<T*>(tiles[chain.input_count]);
  int64_t done = Held<T, Vector<T>, kHeldRegisters>::run(chain, places, results, 0, count);
  if (done < count) done = Held<T, Vector<T>, 2>::run(chain, places, results, done, count);
  if (done < count) Held<T, T, 1>::run(chain, places, results, done, count);
  return nullptr;
}

}  // namespace

constexpr std::array<Loop, 2> kChainLoops{run_chain<float>, run_chain<double>};

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lamina::fuse {

std::optional<Link::Code> code_of(const Kernel& kernel) {
  switch (kernel.arithmetic) {
    case Arithmetic::kNegative: return Link::kNegative;
    case Arithmetic::kAbs: return Link::kAbs;
    case Arithmetic::kSquare: return Link::kSquare;
    case Arithmetic::kAdd: return Link::kAdd;
    case Arithmetic::kSubtract: return Link::kSubtract;
    case Arithmetic::kMultiply: return Link::kMultiply;
    case Arithmetic::kDivide: return Link::kDivide;
    default: return std::nullopt;
  }
}

Kernel chain_kernel(const lam_type* type, size_t input_count, const std::vector<Link>& links) {
  static constexpr auto kTargets = LAMINA_PER_TARGET(kChainLoops);
  const auto chain = std::make_shared<Chain>(Chain{{}, input_count});
  Kernel kernel;
  for (const Link& link : links) {
    const auto [source, position] = link.operand;
    Form form = source == Link::kConstant ? kConstant : kTile;
    if (link.factor) {
      form = form == kConstant                        ? kConstantTimesTile
             : link.factor->source == Link::kConstant ? kTileTimesConstant
                                                      : kTileTimesTile;
    }
    chain->instructions.push_back(
        {case_of(link.code, link.is_reversed, form),
         static_cast<uint8_t>(position + (source == Link::kSaved ? input_count : 0)),
         link.factor.value_or(Link::Operand()).position,
         static_cast<int8_t>(source == Link::kTile ? -1 : 0)});
    const float each_byte = link.code == Link::kDivide ? 0.04F : link.factor ? 0.01F : 0.005F;
    kernel.nanoseconds += each_byte * static_cast<float>(lam_type_itemsize(type));
  }
  kernel.types.resize(input_count + 1, type);
  kernel.input_count = input_count;
  kernel.plain.context = chain;
  kernel.takes_short_constants = true;
  for (size_t target = 0; target < kTargetCount; ++target) {
    kernel.plain.loops[target] =
        kTargets[static_cast<int32_t>(target)][lam_type_tag(type) == LAM_TAG_FLOAT64 ? 1 : 0];
  }
  return kernel;
}

}  // namespace lamina::fuse
#endif
