// The operators of expression text.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace lamina::text {

enum class Operator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kOr,
  kXor,
  kAnd,
  kShiftLeft,
  kShiftRight,
  kAdd,
  kSubtract,
  kMultiply,
  kMatmul,
  kDivide,
  kFloorDivide,
  kRemainder,
  kPositive,
  kNegative,
  kInvert,
  kPower,
};

struct OperatorInfo {
  std::string_view symbol;
  std::string_view function;  // what it calls for arrays
  int precedence;             // Python's; higher binds tighter
};

inline constexpr int kComparisonPrecedence = 1;
inline constexpr int kUnaryPrecedence = 8;

/// In the order of Operator.
inline constexpr auto kOperators = std::to_array<OperatorInfo>({
    {"==", "equal", kComparisonPrecedence},
    {"!=", "not_equal", kComparisonPrecedence},
    {"<", "less", kComparisonPrecedence},
    {"<=", "less_equal", kComparisonPrecedence},
    {">", "greater", kComparisonPrecedence},
    {">=", "greater_equal", kComparisonPrecedence},
    {"|", "bitwise_or", 2},
    {"^", "bitwise_xor", 3},
    {"&", "bitwise_and", 4},
    {"<<", "bitwise_left_shift", 5},
    {">>", "bitwise_right_shift", 5},
    {"+", "add", 6},
    {"-", "subtract", 6},
    {"*", "multiply", 7},
    {"@", "matmul", 7},
    {"/", "divide", 7},
    {"//", "floor_divide", 7},
    {"%", "remainder", 7},
    {"+", "positive", kUnaryPrecedence},
    {"-", "negative", kUnaryPrecedence},
    {"~", "bitwise_invert", kUnaryPrecedence},
    {"**", "pow", 9},
});
static_assert(kOperators.size() == static_cast<size_t>(Operator::kPower) + 1);

constexpr const OperatorInfo& info(Operator op) { return kOperators[static_cast<size_t>(op)]; }
constexpr bool is_unary(Operator op) { return info(op).precedence == kUnaryPrecedence; }
constexpr bool is_comparison(Operator op) { return info(op).precedence == kComparisonPrecedence; }

}  // namespace lamina::text
