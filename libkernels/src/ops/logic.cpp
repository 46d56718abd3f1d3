// The table's rows for truth values and bits.
#include "ops/row.hpp"
#include "registry/builtins.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/logic.cpp"
#include <hwy/foreach_target.h>

#include "ops/loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::HWY_NAMESPACE {
namespace {

constexpr Tags kBits = kBool | kIntegers;

constexpr Row kRows[] = {
    {.name = "logical_and",
     .description = "Whether both elements are true; false if one is, though the other is missing.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x& y)),
     .aware = loops<kBool>(LAMINA_FORMULA(Maybe<T>, (T x, T y, bool has_x, bool has_y),
                                          {all_of(x, y), is_decided(!x, !y, has_x, has_y)})),
     .rules = {.conditions = 2},
     .identity = true},
    {.name = "logical_or",
     .description = "Whether either element is true; true if one is, though the other is missing.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x | y)),
     .aware = loops<kBool>(LAMINA_FORMULA(Maybe<T>, (T x, T y, bool has_x, bool has_y),
                                          {any_of(x, y), is_decided(x, y, has_x, has_y)})),
     .rules = {.conditions = 2},
     .identity = false},
    {.name = "logical_xor",
     .description = "Whether just one of the elements is true.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x, T y), x != y)),
     .rules = {.conditions = 2},
     .identity = false},
    {.name = "logical_not",
     .description = "Whether each element is false.",
     .loops = signless_loops<(kBool | kNumbers)>(LAMINA_FORMULA(bool, (T x), x == T{})),
     .on_half_bits = half_bits_loop(LAMINA_FORMULA(bool, (T x), (x & 0x7FFF) == 0))},
    {.name = "bitwise_and",
     .description = "The bits that are set in both elements.",
     .loops = signless_loops<kBits>(LAMINA_FORMULA(T, (T x, T y), x& y)),
     .identity = -1},
    {.name = "bitwise_or",
     .description = "The bits that are set in either element.",
     .loops = signless_loops<kBits>(LAMINA_FORMULA(T, (T x, T y), x | y)),
     .identity = 0},
    {.name = "bitwise_xor",
     .description = "The bits that are set in just one of the elements.",
     .loops = signless_loops<kBits>(LAMINA_FORMULA(T, (T x, T y), x ^ y)),
     .identity = 0},
    {.name = "bitwise_invert",
     .description = "Each element with every bit flipped.",
     .loops = loops<kBool>(LAMINA_FORMULA(T, (T x), !x)) +
              signless_loops<kIntegers>(LAMINA_FORMULA(T, (T x), ~x)),
     .aliases = {"invert"}},
    {.name = "bitwise_left_shift",
     .description = "The bits of x1 moved up by x2 places.",
     .loops = signless_loops<kIntegers>(LAMINA_FORMULA(T, (T x, T y), shifted_left(x, y))),
     .nanoseconds = 0.5F,
     .aliases = {"left_shift"}},
    {.name = "bitwise_right_shift",
     .description = "The bits of x1 moved down by x2 places, keeping the sign.",
     .loops = loops<kIntegers>(LAMINA_FORMULA(T, (T x, T y), shifted_right(x, y))),
     .nanoseconds = 0.5F,
     .aliases = {"right_shift"}},
};

}  // namespace
}  // namespace lamina::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
void lamina::add_logic(Table& table) { add_rows(table, "logic", LAMINA_PER_TARGET(kRows)); }
#endif
