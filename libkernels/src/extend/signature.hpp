// The signature of a user's kernel, taken apart into core dimensions and element types.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/support/small_vector.hpp"
#include "lamina/type.hpp"

namespace lamina {

/// `3`, `N` or `var`.
struct CoreDim {
  int64_t extent;  // LAM_RAGGED unless it is a number
  int32_t symbol;  // -1 unless it is a name

  bool is_var() const { return extent < 0 && symbol < 0; }
};

/// One input or output, without the ellipsis.
struct Pattern {
  std::vector<CoreDim> dims;
  Type dtype;
  int32_t order = 0;  // the LAM_ORDER_* that `C[...]` or `F[...]` demands

  int32_t ndim() const { return static_cast<int32_t>(dims.size()); }
};

/// What each symbol stands for: a length, LAM_RAGGED if rows differ in it, or kUnbound.
using Extents = SmallVector<int64_t, 6>;
inline constexpr int64_t kUnbound = -2;

struct Signature {
  /// Throws unless the text is a signature that some form of kernel can have.
  explicit Signature(std::string_view source);

  std::span<const Pattern> inputs() const { return std::span(operands).first(input_count); }
  std::span<const Pattern> outputs() const { return std::span(operands).subspan(input_count); }
  bool is_elementwise() const;
  /// Whether it is at least as specific as another with as many inputs. Of two number types, the
  /// one that promotion tries first counts as more specific.
  bool refines(const Signature& other) const;

  std::string text;
  std::vector<Pattern> operands;
  size_t input_count = 0;
  bool broadcasts = false;  // it has an ellipsis
  std::vector<std::string> symbols;
  size_t input_symbols = 0;  // these come first
};

/// Binds a pattern's symbols to a core shape, and says whether it fits. A ragged extent fits
/// anything, since only the rows can tell.
bool bind_extents(const Pattern& pattern, std::span<const int64_t> shape, Extents& extents);

}  // namespace lamina
