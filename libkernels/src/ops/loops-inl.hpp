// Turns formulas into loops, once for each SIMD target. The compiler vectorises them.
#if defined(LAMINA_OPS_LOOPS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_OPS_LOOPS_INL_HPP
#undef LAMINA_OPS_LOOPS_INL_HPP
#else
#define LAMINA_OPS_LOOPS_INL_HPP
#endif

#include <hwy/highway.h>

#include <cstring>
#include <utility>

#include "lamina/support/truths-inl.hpp"
#include "ops/native.hpp"
#include "ops/row.hpp"

// Tiles that coincide, as they may, carry nothing from one iteration to the next.
#ifdef __clang__
#define LAMINA_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LAMINA_INDEPENDENT _Pragma("GCC ivdep")
#endif

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {

using namespace formula;

/// As in the tile of a host number. There is at least one integer.
template <class T>
bool are_all_equal(const T* integers, int64_t count) {
  return integers[0] == integers[count - 1] &&
         std::memcmp(integers, integers + 1, (count - 1) * sizeof(T)) == 0;
}

template <class R>
struct Results {
  static constexpr std::array<int8_t, 1> kTags{kTagOf<R>};
  HWY_INLINE explicit Results(void* const* tiles) : tile(static_cast<Stored<R>*>(tiles[0])) {}
  HWY_INLINE void set(int64_t i, R value) const { tile[i] = value; }
  Stored<R>* tile;
};

template <class R, class S>
struct Results<Two<R, S>> {
  static constexpr std::array<int8_t, 2> kTags{kTagOf<R>, kTagOf<S>};
  HWY_INLINE explicit Results(void* const* tiles) : first(tiles), second(tiles + 1) {}
  HWY_INLINE void set(int64_t i, const Two<R, S>& value) const {
    first.set(i, value.first);
    second.set(i, value.second);
  }
  Results<R> first;
  Results<S> second;
};

/// A formula for one T.
template <class Function, class T, class Signature = decltype(&Function::template operator()<T>)>
struct Instance;

template <class Function, class T, class R, class... Inputs>
struct Instance<Function, T, R (Function::*)(Inputs...) const> {
  static HWY_INLINE void map(int64_t count, Results<R> results, const Stored<Inputs>*... inputs) {
    // Most tests of one integer are constants, which the plain loop fills in at once.
    if constexpr (std::same_as<R, bool> && std::is_arithmetic_v<T> && sizeof(T) >= 4 &&
                  (sizeof...(Inputs) > 1 || std::is_floating_point_v<T>)) {
      write_truths<T>(results.tile, count, [=](int64_t i) HWY_ATTR {
        return Function{}.template operator()<T>(inputs[i]...);
      });
    } else {
      LAMINA_INDEPENDENT
      for (int64_t i = 0; i < count; ++i) {
        results.set(i, Function{}.template operator()<T>(static_cast<Inputs>(inputs[i])...));
      }
    }
  }
  template <size_t... I>
  static HWY_INLINE void unpack(void* const* tiles, int64_t count, std::index_sequence<I...>) {
    map(count, Results<R>(tiles + sizeof...(I)), static_cast<const Stored<Inputs>*>(tiles[I])...);
  }
  [[gnu::flatten]] static lam_error* run(void* /*context*/, void* const* tiles, int64_t count) {
    unpack(tiles, count, std::index_sequence_for<Inputs...>());
    return nullptr;
  }

  static constexpr TypedLoop typed(Loop loop, const char* text, Tag formula_tag = kTagOf<T>) {
    TypedLoop result{loop,
                     text,
                     nullptr,
                     static_cast<int8_t>(formula_tag),
                     sizeof...(Inputs),
                     sizeof...(Inputs),
                     {kTagOf<Inputs>...}};
    for (const int8_t tag : Results<R>::kTags) result.tags.at(result.count++) = tag;
    return result;
  }
};

/// A loop for each of these types.
template <Tags Set, class Function>
constexpr Loops loops(Formula<Function> formula) {
  Loops result;
  for_each_tag<Set>([&]<Tag Which> {
    using Own = Instance<Function, Native<Which>>;
    result.add(Own::typed(&Own::run, formula.text));
  });
  return result;
}

/// The same for a formula that cares only for bits: signed types use the unsigned types' loops.
template <Tags Set, class Function>
constexpr Loops signless_loops(Formula<Function> formula) {
  Loops result;
  for_each_tag<Set>([&]<Tag Which> {
    constexpr Tag kShared = unsigned_tag(Which);
    result.add(Instance<Function, Native<Which>>::typed(&Instance<Function, Native<kShared>>::run,
                                                        formula.text, kShared));
  });
  return result;
}

/// For `Row::on_half_bits`: T is uint16_t.
template <class Function>
constexpr Loop half_bits_loop(Formula<Function> /*formula*/) {
  return &Instance<Function, uint16_t>::run;
}

/// Loops written by hand, `Custom::run<T>`, that compute what the formula does. If they may return
/// an error, Custom has a formula `kRefusal` that says for which elements.
template <Tags Set, class Custom, class Function>
constexpr Loops custom_loops(Formula<Function> formula) {
  Loops result;
  for_each_tag<Set>([&]<Tag Which> {
    using T = Native<Which>;
    TypedLoop loop = Instance<Function, T>::typed(&Custom::template run<T>, formula.text);
    if constexpr (requires { Custom::kRefusal; }) loop.refusal = Custom::kRefusal;
    result.add(loop);
  });
  return result;
}

}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
