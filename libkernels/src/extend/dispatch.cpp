// Finding the user's kernel that a call means.
#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "engine/operation.hpp"
#include "engine/output.hpp"
#include "extend/user_kernel.hpp"
#include "lamina/parts.hpp"
#include "lamina/support/placement.hpp"

namespace lamina {
namespace {

using Operands = std::span<const lam_value* const>;

/// Kernels are tried in these rounds, and the first in which any fits decides.
enum class Round : uint8_t {
  kExact,     // but for byte order, and the `?` over which an element kernel is lifted
  kPromoted,  // numbers cast safely, and elements gain a `?`
  kWeak       // a host number also takes any type of its sort, and None any type
};

bool is_wildcard(const Type& type) {
  return type.tag() == LAM_TAG_ANY_KIND || type.tag() == LAM_TAG_VARIABLE;
}

bool is_past_int64(const lam_value* operand) {
  return operand->kind != LAM_VALUE_ARRAY && default_tag(*operand) == LAM_TAG_UINT64;
}

class Resolver {
 public:
  /// With `by_value`, a host number takes only types that hold it.
  explicit Resolver(Operands operands, bool by_value = false)
      : operands_(operands), common_(common_tag(operands)), by_value_(by_value) {
    for (const lam_value* operand : operands) {
      const bool is_array = operand->kind == LAM_VALUE_ARRAY;
      arrays_.push_back(is_array ? plain(Array::borrow(array_of(*operand))) : Array());
    }
  }

  Resolution resolve(const lam_function::UserKernels& kernels) const {
    const size_t count = kernels.size();
    for (const Round round : {Round::kExact, Round::kPromoted, Round::kWeak}) {
      std::vector<Fit> fits;
      for (size_t i = 0; i < count; ++i) {
        if (Fit fit{kernels[i].get(), {}, {}}; try_kernel(fit, round)) {
          fits.push_back(std::move(fit));
        }
      }
      if (!fits.empty()) return prepare(most_specific(fits));
    }
    return {};
  }

  std::string describe_operands() const {
    std::string text;
    for (size_t i = 0; i < arrays_.size(); ++i) {
      if (i > 0) text += ", ";
      text += arrays_[i] ? arrays_[i].pattern().str() : describe(*operands_[i]);
    }
    return text;
  }

 private:
  struct Fit {
    const UserKernel* kernel;
    std::vector<Type> elements;  // as the kernel will see them
    Extents extents;
  };

  bool fits_shape(const Signature& signature, size_t i, Extents& extents) const {
    const Pattern& pattern = signature.operands[i];
    std::span<const int64_t> shape = arrays_[i].shape();
    const size_t ndim = pattern.dims.size();
    if (shape.size() < ndim) return false;
    if (!signature.broadcasts && shape.size() > ndim && !is_wildcard(pattern.dtype)) return false;
    shape = signature.broadcasts ? shape.last(ndim) : shape.first(ndim);
    // An item has one length, but may have many under it.
    for (size_t dim = signature.broadcasts ? 1 : 0; dim < ndim; ++dim) {
      if (shape[dim] == LAM_RAGGED && !pattern.dims[dim].is_var()) return false;
    }
    return bind_extents(pattern, shape, extents);
  }

  /// The type in which the kernel would get an operand's elements, if that matches its pattern.
  Type element_for(const UserKernel& kernel, size_t i, Round round) const {
    const Pattern& pattern = kernel.signature.operands[i];
    const Type& wanted = pattern.dtype;
    const lam_value& operand = *operands_[i];
    const bool is_weak = !arrays_[i] && round == Round::kWeak;
    const auto holds = [&](Tag tag) { return !by_value_ || host_fits(operand, tag); };
    Type given = arrays_[i] ? element_of(arrays_[i], pattern, kernel.signature.broadcasts)
                 : is_weak || common_ == 0 || !holds(common_)
                     ? Type::primitive(default_tag(operand))
                     : Type::primitive(common_);
    bool optional = given.optional();
    if (operand.kind == LAM_VALUE_NONE) {
      optional = true;
      if (is_weak && wanted.concrete()) given = wanted;
    }
    if (kernel.element != nullptr) optional = false;
    if (round != Round::kExact && wanted.optional()) optional = true;
    const Tag from = given.tag();
    const Tag to = wanted.tag();
    if (is_number(from) && is_number(to)) {
      const bool casts =
          is_weak ? sort_of(from) <= sort_of(to) && holds(to) : casts_safely(from, to);
      if (round == Round::kExact ? from == to : casts) given = wanted;
    }
    return given.optional() == optional || given.ndim() > 0 ? given : given.with_optional(optional);
  }

  bool try_kernel(Fit& fit, Round round) const {
    const Signature& signature = fit.kernel->signature;
    fit.extents.resize(signature.symbols.size(), kUnbound);
    for (size_t i = 0; i < arrays_.size(); ++i) {
      if (!fits_shape(signature, i, fit.extents)) return false;
      fit.elements.push_back(element_for(*fit.kernel, i, round));
    }
    return match_together(signature.inputs(), fit.elements);
  }

  const Fit& most_specific(const std::vector<Fit>& fits) const {
    std::vector<const Fit*> best;
    for (const Fit& fit : fits) {
      const Signature& own = fit.kernel->signature;
      const auto beats = [&](const Fit& other) {
        const Signature& rival = other.kernel->signature;
        return &other != &fit && rival.refines(own) && !own.refines(rival);
      };
      if (std::none_of(fits.begin(), fits.end(), beats)) best.push_back(&fit);
    }
    if (best.size() == 1) return *best[0];
    std::string text;
    for (const Fit* fit : best) text += "\n  " + fit->kernel->signature.text;
    fail(LAM_ERROR_TYPE, "the call with ({}) is ambiguous between:{}", describe_operands(), text);
  }

  Array input_for(const Fit& fit, size_t i) const {
    const UserKernel& kernel = *fit.kernel;
    const Type& element = fit.elements[i];
    Array array = arrays_[i];
    if (operands_[i]->kind == LAM_VALUE_NONE) return Array::empty(element.with_optional());
    if (!array) array = host_array(*operands_[i], element.tag());
    if (element.ndim() > 0) return array;
    if (is_number(element.tag())) {
      if (kernel.element != nullptr) return array;
      array = convert(array, element.tag());
    }
    // A match ignores the layout of structs, which a loop depends on.
    const Type& wanted = kernel.general != nullptr ? element : kernel.signature.operands[i].dtype;
    const Type given = array.dtype();
    const bool is_same =
        given == wanted || (given.optional() && given.with_optional(false) == wanted);
    if (is_same && (kernel.general != nullptr || !array.is(LAM_ARRAY_COLUMNS))) return array;
    auto options = default_options<lam_copy_options>();
    options.dtype = wanted.get();
    if (kernel.general == nullptr) options.storage = LAM_STORAGE_STRUCTS;
    return plain(array.copy(&options));
  }

  Resolution prepare(const Fit& fit) const {
    Resolution resolution{fit.kernel, {}, fit.extents};
    for (size_t i = 0; i < arrays_.size(); ++i) resolution.inputs.push_back(input_for(fit, i));
    return resolution;
  }

  Operands operands_;
  Tag common_;
  bool by_value_;
  std::vector<Array> arrays_;  // null for host values
};

[[noreturn]] void fail_to_resolve(const lam_function& function, Operands operands) {
  std::string text = fmt::format("no kernel for ({})", Resolver(operands).describe_operands());
  const auto is_optional = [](const lam_value* operand) {
    return operand->kind == LAM_VALUE_ARRAY &&
           has_optional_dtype(Array::borrow(array_of(*operand)));
  };
  if ((function.flags & LAM_FUNCTION_ELEMENTWISE) == 0 &&
      std::any_of(operands.begin(), operands.end(), is_optional)) {
    text += " (fill_missing or drop_missing removes a ?)";
  }
  text += "; there are:";
  for (int64_t i = 0; const char* signature = lam_function_kernel(&function, i); ++i) {
    text.append("\n  ") += signature;
  }
  throw Error(LAM_ERROR_TYPE, text);
}

std::vector<Array> run(const Resolution& resolution, std::span<const lam_array* const> outs) {
  const UserKernel& kernel = *resolution.kernel;
  const Device processor = resolution.processor();
  if (!kernel.runs_on(processor) && processor) {
    require_host(processor.get(), fmt::format("the kernel {}", kernel.signature.text));
  }
  std::vector<Array> results;
  if (kernel.element == nullptr) {
    results = kernel.core != nullptr ? run_core_kernel(resolution) : run_general_kernel(resolution);
    deliver_all(results, outs, false);
    return results;
  }
  results.resize(kernel.tiles.output_count());
  for (size_t i = 0; i < outs.size(); ++i) results[i] = Array::borrow(outs[i]);
  Value values[kMaxOperands];
  const lam_value* operands[kMaxOperands];
  for (size_t i = 0; i < resolution.inputs.size(); ++i) {
    values[i] = resolution.inputs[i];
    operands[i] = &values[i];
  }
  run_kernel(kernel.tiles, std::span(operands, resolution.inputs.size()), results);
  return results;
}

}  // namespace

Device Resolution::processor() const {
  for (const Array& input : inputs) {
    if (const Device device = processor_of(input)) return device;
  }
  return {};
}

Type element_of(const Array& array, const Pattern& pattern, bool broadcasts) {
  if (broadcasts || array.ndim() <= pattern.ndim()) return array.dtype();
  Type type = array.pattern();
  for (int32_t dim = 0; dim < pattern.ndim(); ++dim) type = type.child();
  return type;
}

bool match_together(std::span<const Pattern> patterns, std::span<const Type> types) {
  std::vector<lam_member> open;
  std::vector<lam_member> given;
  for (size_t i = 0; i < patterns.size(); ++i) {
    const Type& pattern = patterns[i].dtype;
    const Type& type = types[i];
    if (pattern.get() == type.get()) continue;
    if (pattern.optional() != type.optional()) return false;
    if (is_wildcard(pattern)) {
      // These also take ragged types, which are abstract without offsets and so match nothing.
      for (size_t j = 0; j < i && pattern.tag() == LAM_TAG_VARIABLE; ++j) {
        if (patterns[j].dtype == pattern && types[j] != type) return false;
      }
      if (!type.concrete() || pattern.tag() == LAM_TAG_ANY_KIND) continue;
    } else if (!type.concrete() && type == pattern) {
      continue;
    } else if (!pattern.match(type)) {
      return false;
    }
    if (pattern.concrete() || pattern.tag() == LAM_TAG_TYPEDEF) continue;
    open.push_back({pattern.get(), nullptr, 0, 0, 0});
    given.push_back({type.get(), nullptr, 0, 0, 0});
  }
  return open.size() < 2 || Type::tuple(open).match(Type::tuple(given));
}

Resolution resolve_user_kernel(const lam_function& function, Operands operands) {
  // Such an integer is a uint64 by its value alone. If no kernel holds it, the ordinary choice
  // gives the error that says so.
  if (std::any_of(operands.begin(), operands.end(), is_past_int64)) {
    Resolution resolution = Resolver(operands, true).resolve(*function.user_kernels);
    if (resolution.kernel != nullptr) return resolution;
  }
  return Resolver(operands).resolve(*function.user_kernels);
}

bool call_user_kernel(Call& call) {
  const lam_function& function = call.function();
  const Operands operands(call.values(), function.positional_count);
  const Operation* own = function.operation.get();
  if (own != nullptr && own->resolve(operands) != nullptr) return false;
  const Resolution resolution = resolve_user_kernel(function, operands);
  if (resolution.kernel == nullptr) {
    if (own != nullptr) return false;
    fail_to_resolve(function, operands);
  }
  const lam_value* out = nullptr;
  for (size_t i = operands.size(); i < function.parameters.size(); ++i) {
    if ((function.parameters[i].flags & LAM_PARAMETER_OUTPUT) != 0) {
      out = call.values()[i];
    } else if (call.values()[i]->kind != LAM_VALUE_NONE) {
      fail(LAM_ERROR_TYPE, "the kernel {} takes no {}", resolution.kernel->signature.text,
           function.parameters[i].name);
    }
  }
  std::span<const lam_array* const> outs;
  if (out != nullptr && out->kind != LAM_VALUE_NONE) {
    outs = arrays_of(*out);
    if (std::ssize(outs) != function.output_count) {
      fail(LAM_ERROR_TYPE, "out has {} arrays for {} results", outs.size(), function.output_count);
    }
  }
  call.expect_results(function.output_count);
  for (Array& result : run(resolution, outs)) call.give(std::move(result));
  return true;
}

}  // namespace lamina
