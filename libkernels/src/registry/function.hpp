// What a function is, and how a source file defines one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/function.hpp"
#include "registry/append_list.hpp"

namespace lamina {

class Call;
class Operation;
struct UserKernel;

/// The bit of lam_parameter::accepts for a LAM_VALUE_* kind.
constexpr uint32_t accepting(int64_t kind) { return uint32_t{1} << kind; }

inline constexpr uint32_t kAcceptsNone = accepting(LAM_VALUE_NONE);
inline constexpr uint32_t kAcceptsArray = accepting(LAM_VALUE_ARRAY);
inline constexpr uint32_t kAcceptsArrays = accepting(LAM_VALUE_ARRAYS);
inline constexpr uint32_t kAcceptsText = accepting(LAM_VALUE_TEXT);
inline constexpr uint32_t kAcceptsFlag = accepting(LAM_VALUE_BOOL);
inline constexpr uint32_t kAcceptsType = accepting(LAM_VALUE_TYPE) | kAcceptsText;
/// An array counts if it holds one integer, or a list of them.
inline constexpr uint32_t kAcceptsInt = accepting(LAM_VALUE_INT) | kAcceptsArray;
inline constexpr uint32_t kAcceptsInts = kAcceptsInt | accepting(LAM_VALUE_INTS);
inline constexpr uint32_t kAcceptsNumber =
    accepting(LAM_VALUE_BOOL) | accepting(LAM_VALUE_INT) | accepting(LAM_VALUE_UINT) |
    accepting(LAM_VALUE_BIG_INT) | accepting(LAM_VALUE_FLOAT) | accepting(LAM_VALUE_COMPLEX);
inline constexpr uint32_t kAcceptsOperand = kAcceptsArray | kAcceptsNumber | kAcceptsNone;

/// A flag of a parameter whose array is no operand, and so may lie on the host in any call.
inline constexpr uint32_t kDescriptive = uint32_t{1} << 31;

struct Parameter {
  const char* name;
  uint32_t flags;  // LAM_PARAMETER_*
  uint32_t accepts;
  std::optional<Value> default_value;  // points to nothing but literals

  /// Gives it a default. A default of None also makes it accept None.
  Parameter operator=(const Value& value) && {  // NOLINT(*-assign-operator*): reads as in Python
    return {name, flags, accepts | accepting(value.kind), value};
  }
};

/// `{positional("x", kAcceptsArray), parameter("axis", kAcceptsInts) = Value(), out_parameter()}`
inline Parameter positional(const char* name, uint32_t accepts) {
  return {name, LAM_PARAMETER_POSITIONAL, accepts, {}};
}
inline Parameter parameter(const char* name, uint32_t accepts) {
  return {name, LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_KEYWORD, accepts, {}};
}
inline Parameter keyword(const char* name, uint32_t accepts) {
  return {name, LAM_PARAMETER_KEYWORD, accepts, {}};
}
/// It comes last among the positional ones.
inline Parameter repeated(const char* name, uint32_t accepts) {
  return {name, LAM_PARAMETER_POSITIONAL | LAM_PARAMETER_REPEATED, accepts, Value()};
}
inline Parameter out_parameter(uint32_t accepts = kAcceptsArray) {
  return {"out", LAM_PARAMETER_KEYWORD | LAM_PARAMETER_OUTPUT, accepts | kAcceptsNone, Value()};
}

/// Where a new array is to lie. read_device reads it.
inline Parameter device_parameter() { return keyword("device", kAcceptsText) = Value(); }

inline constexpr size_t kMaxParameters = 16;

struct Definition {
  std::string name;
  std::string family;
  std::string description;
  std::vector<Parameter> parameters{};
  /// Reads the arguments from the call and gives it the results. The function's name is put before
  /// the message of any Error that it throws.
  std::function<void(Call&)> body{};
  std::vector<std::string> kernels{};  // signatures, for people to read
  uint32_t flags = 0;                  // LAM_FUNCTION_*
  int64_t output_count = 1;
  std::optional<Value> identity{};
  std::shared_ptr<Operation> operation{};  // of an element-wise function
  /// Whether the body may be given arrays on a GPU. It then gives results there, or an error.
  bool on_devices = false;
  /// Whether each row of its result comes from only that row of the operands, if it is called with
  /// the axis 1 or has no axis. The result has the rows' lengths, or a value for each row.
  bool keeps_rows_apart = false;
  /// The short way for calls without names, which is tried before the arguments are matched or
  /// checked. It gives what the body would, or null to leave the call to that.
  std::function<Array(std::span<const lam_value>)> directly{};
};

/// For a short way: the array that is a call's only argument, or else null.
inline const lam_array* lone_array(std::span<const lam_value> arguments) {
  const bool is_lone = arguments.size() == 1 && arguments[0].kind == LAM_VALUE_ARRAY;
  return is_lone ? static_cast<const lam_array*>(arguments[0].data) : nullptr;
}

/// A value as Python writes it, or its sort if it is an array or a function.
std::string describe(const lam_value& value);

}  // namespace lamina

/// A definition with what the C ABI shows of it. It never moves.
struct lam_function : lamina::Definition {
  explicit lam_function(Definition definition);
  lam_function(const lam_function&) = delete;
  lam_function& operator=(const lam_function&) = delete;

  std::vector<lam_parameter> described;
  std::string usage;
  size_t positional_count = 0;  // without a repeated parameter
  bool is_lasting = false;      // it is the default table's, and so lives for ever
  bool is_operation = false;    // its body is call_operation
  const lam_function* next_in_bucket = nullptr;

  using UserKernels = lamina::AppendList<std::shared_ptr<const lamina::UserKernel>>;
  /// The one part that changes. A function shares it with its other names.
  UserKernels* user_kernels = &own_user_kernels;
  UserKernels own_user_kernels;
};
