// Evaluating expression text in C++. lamina/eval.h documents the calls.
#pragma once

#include <string>
#include <string_view>

#include "lamina/eval.h"
#include "lamina/function.hpp"

namespace lamina {

/// `eval("sum(x * k, axis=1)", {{"x", x}, {"k", 2}})`.
inline Array eval(std::string_view text, List<Named> names = {},
                  const lam_eval_options* options = nullptr) {
  return Array::from(lam_eval, text.data(), text.size(), names.data(), std::ssize(names), options);
}

/// Evaluates it, and describes its passes and temporaries.
inline std::string eval_explain(std::string_view text, List<Named> names = {},
                                const lam_eval_options* options = nullptr) {
  return string_from(lam_eval_explain, text.data(), text.size(), names.data(), std::ssize(names),
                     options);
}

}  // namespace lamina
