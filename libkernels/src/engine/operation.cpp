#include "engine/operation.hpp"

#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/direct.hpp"
#include "engine/host.hpp"
#include "lamina/support/guard.hpp"

namespace lamina {
namespace {

const lam_type* dtype_of(const lam_value& operand) { return lam_array_dtype(array_of(operand)); }

std::string type_name(const lam_type* type) {
  const Tag tag = lam_type_tag(type);
  return is_number(tag) ? name_of(tag) : Type::borrow(type).str();
}

std::string types_of(const Kernel& kernel, std::string_view prefix) {
  std::string text;
  for (size_t i = 0; i < kernel.types.size(); ++i) {
    if (i > 0) text += i == kernel.input_count ? " -> " : ", ";
    text.append(prefix) += type_name(kernel.types[i]);
  }
  return text;
}

/// The first kernel for which `takes(i, type)` holds of every input.
const Kernel* first_kernel(const std::vector<Kernel>& kernels, Tag dtype, const auto& takes) {
  for (const Kernel& kernel : kernels) {
    if (dtype != 0 && lam_type_tag(kernel.types[kernel.input_count]) != dtype) continue;
    size_t i = 0;
    while (i < kernel.input_count && takes(i, kernel.types[i])) ++i;
    if (i == kernel.input_count) return &kernel;
  }
  return nullptr;
}

bool takes_safely(Tag from, const lam_type* input) {
  const Tag to = lam_type_tag(input);
  return is_number(from) && is_number(to) && casts_safely(from, to);
}

/// The type in which a host number is compared with numbers of the type `common`.
Tag compared_tag(const lam_value& number, Tag common) {
  if (host_fits(number, common)) return common;
  if (number.kind == LAM_VALUE_BIG_INT || !is_integer(common)) {
    return promote(common, LAM_TAG_FLOAT64);
  }
  return default_tag(number);
}

}  // namespace

const Kernel* Operation::search(std::span<const Tag> tags) const noexcept {
  Sort sort = Sort::kBoolean;
  for (const Tag tag : tags.subspan(rules_.conditions)) sort = std::max(sort, sort_of(tag));
  if (rules_.refuses_bools && sort == Sort::kBoolean) return nullptr;
  const bool as_float64 = rules_.integers_as_float64 && sort < Sort::kFloating;
  return first_kernel(kernels_, 0, [&](size_t i, const lam_type* input) {
    return i < rules_.conditions || takes_safely(as_float64 ? LAM_TAG_FLOAT64 : tags[i], input);
  });
}

const Kernel* Operation::resolve(std::span<const Tag> tags) const noexcept {
  constexpr int kPositionBits = 16;
  uint64_t key = 0;
  for (const Tag tag : tags) key = key * 32 + static_cast<uint64_t>(tag);
  std::atomic<uint64_t>& slot = cache_[(key * 0x9E3779B97F4A7C15) >> 58];
  const uint64_t entry = slot.load(std::memory_order_relaxed);
  if (entry >> kPositionBits == key) return &kernels_[entry % (1 << kPositionBits)];
  const Kernel* kernel = search(tags);
  if (kernel != nullptr) {
    slot.store(key << kPositionBits | (kernel - kernels_.data()), std::memory_order_relaxed);
  }
  return kernel;
}

Tag Operation::host_tag(size_t position, const lam_value& number, Tag common) const {
  if (position < rules_.conditions || common == 0) return default_tag(number);
  return rules_.compares ? compared_tag(number, common) : common;
}

const Kernel* Operation::resolve(std::span<const Tag> tags,
                                 std::span<const lam_value> operands) const {
  CommonTag common;
  for (size_t i = rules_.conditions; i < tags.size(); ++i) {
    tags[i] != 0 ? common.add_array(tags[i]) : common.add_host(operands[i]);
  }
  Tag own[kMaxOperands];
  for (size_t i = 0; i < tags.size(); ++i) {
    own[i] = tags[i] != 0 ? tags[i] : host_tag(i, operands[i], common.get());
  }
  return resolve(std::span<const Tag>(own, tags.size()));
}

const Kernel* Operation::resolve(std::span<const lam_value* const> operands, Tag dtype) const {
  const Tag common = common_tag(operands.subspan(rules_.conditions));
  const auto is_host = [&](size_t i) { return operands[i]->kind != LAM_VALUE_ARRAY; };
  Tag tags[kMaxOperands];
  bool all_numbers = true;
  for (size_t i = 0; i < operands.size(); ++i) {
    tags[i] = is_host(i) ? host_tag(i, *operands[i], common) : lam_type_tag(dtype_of(*operands[i]));
    all_numbers = all_numbers && is_number(tags[i]);
  }
  if (all_numbers) {
    const Kernel* kernel = resolve(std::span(tags, operands.size()));
    if (dtype == 0 || (kernel != nullptr && lam_type_tag(kernel->types[input_count()]) == dtype)) {
      return kernel;
    }
  }

  const Kernel* exact = first_kernel(kernels_, dtype, [&](size_t i, const lam_type* input) {
    if (is_number(tags[i])) return i < rules_.conditions || takes_safely(tags[i], input);
    const Type given = Type::borrow(dtype_of(*operands[i])).with_optional(false);
    return lam_type_equal(given.get(), input) != 0;
  });
  if (exact != nullptr || !all_numbers) return exact;
  return first_kernel(kernels_, dtype, [&](size_t i, const lam_type* input) {
    const Tag to = lam_type_tag(input);
    if (i < rules_.conditions || !is_number(to)) return i < rules_.conditions;
    return is_host(i) ? sort_of(tags[i]) <= sort_of(to) : casts_same_kind(tags[i], to);
  });
}

void Operation::fail_to_resolve(std::span<const lam_value* const> operands, Tag dtype) const {
  std::string given;
  for (const lam_value* operand : operands) {
    if (!given.empty()) given += ", ";
    given += operand->kind == LAM_VALUE_ARRAY ? Type::borrow(dtype_of(*operand)).str()
                                              : describe(*operand);
  }
  std::string text = fmt::format("no kernel for ({})", given);
  if (dtype != 0) text += fmt::format(" with dtype {}", name_of(dtype));
  text += "; there are:";
  for (const Kernel& kernel : kernels_) text += "\n  " + types_of(kernel, "");
  throw Error(LAM_ERROR_TYPE, text);
}

std::string signature_of(const Kernel& kernel) { return types_of(kernel, "... * "); }

void add_operation(Table& table, Definition definition, std::vector<Kernel> kernels, Rules rules,
                   std::span<const char* const> operands) {
  static constexpr const char* kNames[kMaxOperands] = {"x1", "x2", "x3", "x4",
                                                       "x5", "x6", "x7", "x8"};
  for (const Kernel& kernel : kernels) definition.kernels.push_back(signature_of(kernel));
  definition.operation = std::make_shared<Operation>(std::move(kernels), rules);
  const size_t inputs = definition.operation->input_count();
  for (size_t i = 0; i < inputs; ++i) {
    const char* usual = inputs == 1 ? "x" : kNames[i];
    definition.parameters.push_back(
        positional(i < operands.size() ? operands[i] : usual, kAcceptsOperand));
  }
  // call_operation relies on this order.
  definition.output_count = static_cast<int64_t>(definition.operation->output_count());
  definition.parameters.push_back(keyword("dtype", kAcceptsType) = Value());
  definition.parameters.push_back(out_parameter(kAcceptsArray | kAcceptsArrays));
  definition.flags |= LAM_FUNCTION_ELEMENTWISE;
  definition.body = call_operation;
  definition.on_devices = true;
  definition.keeps_rows_apart = definition.output_count == 1;
  definition.directly = [operation = definition.operation.get()](auto arguments) {
    return run_directly(*operation, arguments);
  };
  table.add(std::move(definition));
}

}  // namespace lamina
