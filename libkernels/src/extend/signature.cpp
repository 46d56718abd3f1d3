#include "extend/signature.hpp"

#include <algorithm>

#include "engine/numbers.hpp"
#include "lamina/kernel.h"
#include "lamina/support/guard.hpp"

namespace lamina {
namespace {

int32_t order_of(const Type& dim) {
  if (dim.is(LAM_TYPE_DEMANDS_C)) return LAM_ORDER_C;
  return dim.is(LAM_TYPE_DEMANDS_F) ? LAM_ORDER_F : LAM_ORDER_DEFAULT;
}

Pattern take_apart(Type type, Signature& signature) {
  Pattern pattern;
  for (; type.ndim() > 0; type = type.child()) {
    if (pattern.order == LAM_ORDER_DEFAULT) pattern.order = order_of(type);
    if (type.tag() == LAM_TAG_ELLIPSIS_DIM && type.name().empty()) {
      signature.broadcasts = true;
    } else if (type.tag() == LAM_TAG_FIXED_DIM) {
      pattern.dims.push_back({type.extent(), -1});
    } else if (type.tag() == LAM_TAG_VAR_DIM && !type.optional()) {
      pattern.dims.push_back({LAM_RAGGED, -1});
    } else if (type.tag() == LAM_TAG_SYMBOLIC_DIM) {
      std::vector<std::string>& symbols = signature.symbols;
      const auto position =
          std::find(symbols.begin(), symbols.end(), type.name()) - symbols.begin();
      if (position == std::ssize(symbols)) symbols.emplace_back(type.name());
      pattern.dims.push_back({LAM_RAGGED, static_cast<int32_t>(position)});
    } else {
      fail(LAM_ERROR_VALUE,
           "a kernel cannot ask for {}; a plain ... and var cover every sort of dimension",
           type.str());
    }
  }
  pattern.dtype = std::move(type);
  return pattern;
}

ptrdiff_t rank_of(Tag tag) {
  return std::find(std::begin(kPromotionOrder), std::end(kPromotionOrder), tag) - kPromotionOrder;
}

/// Matches one signature's inputs against another's, whose names bind to parts of the first.
class Covering {
 public:
  explicit Covering(size_t symbols) : dims_(symbols, nullptr) {}

  bool covers(const Pattern& wide, const Pattern& narrow) {
    if (narrow.ndim() < wide.ndim()) return false;
    if (!std::equal(wide.dims.rbegin(), wide.dims.rend(), narrow.dims.rbegin(),
                    [&](const CoreDim& a, const CoreDim& b) { return covers(a, b); })) {
      return false;
    }
    if (narrow.dtype.optional() && !wide.dtype.optional()) return false;
    if (is_number(wide.dtype.tag()) && is_number(narrow.dtype.tag())) {
      return rank_of(narrow.dtype.tag()) <= rank_of(wide.dtype.tag());
    }
    return covers(wide.dtype.with_optional(false), narrow.dtype.with_optional(false));
  }

 private:
  bool covers(const CoreDim& wide, const CoreDim& narrow) {
    if (wide.is_var()) return true;
    if (wide.symbol < 0) return wide.extent == narrow.extent;
    const CoreDim*& bound = dims_[wide.symbol];
    if (bound == nullptr) bound = &narrow;
    return !narrow.is_var() && bound->extent == narrow.extent && bound->symbol == narrow.symbol;
  }

  bool covers(const Type& wide, const Type& narrow) {
    const auto is_kind = [](const Type& type) {
      return type.tag() >= LAM_TAG_ANY_KIND && type.tag() <= LAM_TAG_FIXED_BYTES_KIND;
    };
    if (wide.optional() != narrow.optional()) return false;
    if (wide.tag() == LAM_TAG_ANY_KIND) return true;
    if (wide.tag() == LAM_TAG_VARIABLE) {
      // Each use of a kind is chosen anew, so two of them are not known to be equal.
      for (const auto& [variable, bound] : types_) {
        if (variable.name() == wide.name()) return bound == narrow && !is_kind(narrow);
      }
      types_.emplace_back(wide, narrow);
      return narrow.tag() != LAM_TAG_ANY_KIND;
    }
    if (wide.child_count() == 0 || wide.tag() == LAM_TAG_TYPEDEF) {
      if (narrow.concrete()) return wide.match(narrow);
      return wide == narrow || (wide.tag() == LAM_TAG_SCALAR_KIND && is_kind(narrow) &&
                                narrow.tag() != LAM_TAG_ANY_KIND);
    }
    const bool binds_extent = wide.tag() == LAM_TAG_SYMBOLIC_DIM &&
                              (narrow.tag() == wide.tag() || narrow.tag() == LAM_TAG_FIXED_DIM);
    if (!binds_extent && (wide.tag() != narrow.tag() || wide.name() != narrow.name() ||
                          wide.extent() != narrow.extent())) {
      return false;
    }
    if (wide.is(LAM_TYPE_VARIADIC)
            ? wide.child_count() > narrow.child_count()
            : wide.child_count() != narrow.child_count() || narrow.is(LAM_TYPE_VARIADIC)) {
      return false;
    }
    for (int64_t i = 0; i < wide.child_count(); ++i) {
      if (wide.child_name(i) != narrow.child_name(i)) return false;
      if (!covers(wide.child(i), narrow.child(i))) return false;
    }
    return true;
  }

  std::vector<const CoreDim*> dims_;
  std::vector<std::pair<Type, Type>> types_;
};

}  // namespace

Signature::Signature(std::string_view source) {
  const Type type(source);
  text = type.str();
  if (type.tag() != LAM_TAG_SIGNATURE) fail(LAM_ERROR_VALUE, "{} is not a signature", text);
  if (type.child_count() > LAM_MAX_OPERANDS) {
    fail(LAM_ERROR_VALUE, "{} has more inputs and outputs than the limit of {}", text,
         int{LAM_MAX_OPERANDS});
  }
  input_count = type.input_count();
  for (int64_t i = 0; i < type.child_count(); ++i) {
    operands.push_back(take_apart(type.child(i), *this));
    if (i < type.input_count()) input_symbols = symbols.size();
  }
  if (outputs().empty()) fail(LAM_ERROR_VALUE, "{} has no output", text);
}

bool Signature::is_elementwise() const {
  return broadcasts && std::all_of(operands.begin(), operands.end(),
                                   [](const Pattern& operand) { return operand.dims.empty(); });
}

bool Signature::refines(const Signature& other) const {
  if (broadcasts && !other.broadcasts) {
    // Without an ellipsis, only a pattern that stands for whole arrays is the wider one.
    const auto is_whole = [](const Pattern& input) {
      const Tag tag = input.dtype.tag();
      return input.dims.empty() && (tag == LAM_TAG_ANY_KIND || tag == LAM_TAG_VARIABLE);
    };
    if (!std::all_of(other.inputs().begin(), other.inputs().end(), is_whole)) return false;
  }
  Covering covering(other.symbols.size());
  for (size_t i = 0; i < input_count; ++i) {
    if (!covering.covers(other.operands[i], operands[i])) return false;
  }
  return true;
}

bool bind_extents(const Pattern& pattern, std::span<const int64_t> shape, Extents& extents) {
  for (size_t i = 0; i < pattern.dims.size(); ++i) {
    const CoreDim& dim = pattern.dims[i];
    if (dim.symbol >= 0 && extents[dim.symbol] < 0) extents[dim.symbol] = shape[i];
    const int64_t wanted = dim.symbol >= 0 ? extents[dim.symbol] : dim.extent;
    if (wanted != LAM_RAGGED && shape[i] != LAM_RAGGED && shape[i] != wanted) return false;
  }
  return true;
}

}  // namespace lamina
