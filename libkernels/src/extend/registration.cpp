// Making tables, and adding users' kernels to them.
#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "engine/operation.hpp"
#include "extend/user_kernel.hpp"
#include "lamina/support/fork.hpp"
#include "lamina/support/guard.hpp"
#include "lamina/support/utf8.hpp"
#include "registry/builtins.hpp"

namespace lamina {
namespace {

static_assert(LAM_MAX_OPERANDS == kMaxOperands);

/// For adding to any table.
constinit std::mutex writing;
const HeldAcrossFork<writing> kForkHandlers;

lam_error* run_element_loop(void* context, void* const* tiles, int64_t count) {
  const auto& kernel = *static_cast<const UserKernel*>(context);
  const auto turn = kernel.turn();
  return kernel.element(kernel.context, tiles, count);
}

lam_error* refuse_cpu() {
  return guard([] { fail(LAM_ERROR_UNSUPPORTED, "its kernel runs only on {}", kBackend); });
}

/// Loops see raw memory, so their types must say all about it.
void check_loop_operand(const Pattern& operand) {
  const Type& dtype = operand.dtype;
  constexpr uint32_t kUnfit = LAM_TYPE_HAS_OPTIONAL | LAM_TYPE_HAS_POINTERS | LAM_TYPE_HAS_VAR;
  if (!dtype.concrete() || dtype.is(kUnfit) || dtype.datasize() == 0 ||
      (is_number(dtype.tag()) && dtype.is(LAM_TYPE_BIG_ENDIAN))) {
    fail(LAM_ERROR_VALUE,
         "a loop needs plain, concrete elements, which {} is not; a general kernel takes any type",
         dtype.str());
  }
  if (std::any_of(operand.dims.begin(), operand.dims.end(),
                  [](const CoreDim& dim) { return dim.is_var(); })) {
    fail(LAM_ERROR_VALUE, "a loop cannot ask for var; N * also runs over ragged rows");
  }
}

std::string checked_text(const char* text, const char* usual, const char* what) {
  if (text == nullptr) return usual;
  if (find_invalid_utf8(text) != std::string_view::npos)
    fail(LAM_ERROR_VALUE, "the {} is not UTF-8", what);
  return text;
}

void check_name(std::string_view name) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto fits = [&](char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  if (name.empty() || is_digit(name[0]) || !std::all_of(name.begin(), name.end(), fits)) {
    fail(LAM_ERROR_VALUE,
         "a function's name must be ASCII letters, digits and _, and not begin with a digit");
  }
}

Definition define(const lam_kernel& given, const Signature& signature) {
  static constexpr const char* kNames[kMaxOperands] = {"x1", "x2", "x3", "x4",
                                                       "x5", "x6", "x7", "x8"};
  Definition definition{
      .name = given.name,
      .family = checked_text(given.family, "user", "family"),
      .description = checked_text(given.description, "A user's function.", "description"),
      .flags = signature.is_elementwise() ? uint32_t{LAM_FUNCTION_ELEMENTWISE} : 0,
      .output_count = std::ssize(signature.outputs())};
  for (size_t i = 0; i < signature.input_count; ++i) {
    definition.parameters.push_back(
        positional(signature.input_count == 1 ? "x" : kNames[i], kAcceptsOperand));
  }
  definition.parameters.push_back(out_parameter(kAcceptsArray | kAcceptsArrays));
  definition.body = call_user_kernel;
  if (const lam_value* identity = given.identity) {
    if (identity->kind < LAM_VALUE_BOOL || identity->kind > LAM_VALUE_COMPLEX) {
      fail(LAM_ERROR_VALUE, "the identity must be a number");
    }
    definition.identity = *identity;
  }
  return definition;
}

/// Whether Lamina's own kernels take the operands that this signature is written for.
bool is_built_in(const Operation& operation, const Signature& signature) {
  SmallVector<Tag, kMaxOperands> tags;
  for (const Pattern& input : signature.inputs()) {
    if (!is_number(input.dtype.tag())) return false;
    tags.push_back(input.dtype.tag());
  }
  return operation.resolve(std::span<const Tag>(tags)) != nullptr;
}

void check_addition(const lam_function& function, const Signature& signature) {
  const lam_function::UserKernels& others = *function.user_kernels;
  // A kernel would never see the arguments of any further parameter.
  const bool is_plain_operation =
      function.operation && function.parameters.size() <= function.operation->input_count() + 2 &&
      function.positional_count == function.operation->input_count();
  if (others.size() == 0 && !is_plain_operation) {
    fail(LAM_ERROR_VALUE, "of Lamina's own functions, only plain element-wise ones take kernels");
  }
  if (signature.input_count != function.positional_count ||
      std::ssize(signature.outputs()) != function.output_count) {
    fail(LAM_ERROR_VALUE, "its kernels have {} inputs and {} outputs, unlike {}",
         function.positional_count, function.output_count, signature.text);
  }
  if (signature.is_elementwise() != ((function.flags & LAM_FUNCTION_ELEMENTWISE) != 0)) {
    fail(LAM_ERROR_VALUE, "its kernels are {}element-wise, unlike {}",
         signature.is_elementwise() ? "not " : "", signature.text);
  }
  bool taken = function.operation && is_built_in(*function.operation, signature);
  for (size_t i = 0; i < others.size() && !taken; ++i) {
    taken = signature.refines(others[i]->signature) && others[i]->signature.refines(signature);
  }
  if (taken) fail(LAM_ERROR_VALUE, "it has a kernel for the inputs of {} already", signature.text);
}

/// The same kernel, if an earlier load of its plug-in has added it. Kernels are never removed, so
/// this is how a load that failed can be made again.
const UserKernel* from_earlier_load(const lam_function* function, const UserKernel& kernel) {
  if (function == nullptr || kernel.load.library == nullptr) return nullptr;
  for (size_t i = 0; i < function->user_kernels->size(); ++i) {
    const UserKernel& other = *(*function->user_kernels)[i];
    if (other.load.library == kernel.load.library && other.load.number != kernel.load.number &&
        other.signature.text == kernel.signature.text) {
      return &other;
    }
  }
  return nullptr;
}

void add_kernel(Table& table, const lam_kernel& given) {
  const auto kernel = std::make_shared<UserKernel>(given);
  kernel->load = current_load();
  const std::lock_guard lock(writing);
  const lam_function* function = table.lookup(given.name);
  if (const UserKernel* earlier = from_earlier_load(function, *kernel)) {
    earlier->load = kernel->load;
    kernel->repeat = std::exchange(earlier->repeat, kernel);
  } else if (function != nullptr) {
    check_addition(*function, kernel->signature);
    function->user_kernels->push_back(kernel);
  } else {
    auto made = std::make_unique<lam_function>(define(given, kernel->signature));
    made->user_kernels->push_back(kernel);
    table.publish(std::move(made));
  }
  kernel->release = given.release;
}

}  // namespace

UserKernel::UserKernel(const lam_kernel& given)
    : signature(required_handle(given.signature, "signature")),
      element(given.element),
      core(given.core),
      general(given.general),
      find_extent(given.find_extent),
      launcher(given.launcher),
      is_for_cpu(element != nullptr || core != nullptr || general != nullptr),
      context(given.context),
      thread_safe((given.flags & LAM_KERNEL_THREAD_SAFE) != 0),
      cost(given.nanoseconds == 0 ? 1 : std::min(given.nanoseconds, 1e12)) {
  check_flags(given.flags, LAM_KERNEL_THREAD_SAFE | LAM_KERNEL_NEVER_FAILS);
  if (std::isnan(cost) || cost < 0) fail(LAM_ERROR_VALUE, "nanoseconds is {}", cost);
  if (given.source != nullptr && element == nullptr) {
    element = [](void*, void* const*, int64_t) { return refuse_cpu(); };
  }
  if (launcher != nullptr && core == nullptr) {
    core = [](void*, const lam_core_operand*, int64_t) { return refuse_cpu(); };
  }
  if (int{element != nullptr} + int{core != nullptr} + int{general != nullptr} != 1) {
    fail(LAM_ERROR_VALUE,
         "exactly one of element, core and general must be set; source counts as element, and "
         "launcher as core");
  }
  if ((given.source != nullptr || launcher != nullptr) &&
      (given.backend == nullptr || std::string_view(given.backend) != kBackend)) {
    fail(LAM_ERROR_VALUE, "with source or a launcher, backend must be '{}'", kBackend);
  }
  if (general != nullptr) return;
  for (const Pattern& operand : signature.operands) check_loop_operand(operand);
  if (core != nullptr) {
    if (find_extent == nullptr && signature.input_symbols < signature.symbols.size()) {
      fail(LAM_ERROR_VALUE, "no input has the dimension {}, so find_extent must be set",
           signature.symbols[signature.input_symbols]);
    }
    return;
  }
  if (!signature.is_elementwise()) {
    fail(LAM_ERROR_VALUE, "an element loop needs ... and no other dimension, unlike {}",
         signature.text);
  }
  for (const Pattern& operand : signature.operands) {
    const Tag tag = operand.dtype.tag();
    tiles.types.push_back(is_number(tag) ? number_type(tag) : operand.dtype.get());
  }
  tiles.input_count = signature.input_count;
  tiles.plain = Routine(run_element_loop, std::shared_ptr<void>(std::shared_ptr<void>(), this));
  tiles.fallible = (given.flags & LAM_KERNEL_NEVER_FAILS) == 0;
  tiles.serial = !thread_safe;
  tiles.is_users = true;
  tiles.nanoseconds = static_cast<float>(cost);
  if (given.source == nullptr) return;
  for (const lam_type* type : tiles.types) {
    if (is_number(lam_type_tag(type))) continue;
    fail(LAM_ERROR_VALUE, "source takes only numbers, unlike {}", signature.text);
  }
  formula = fmt::format("#line 1 \"{}\"\n{}", given.name, checked_text(given.source, "", "source"));
  tiles.plain.formula = formula.c_str();
}

UserKernel::~UserKernel() {
  if (release != nullptr) release(context);
}

int64_t UserKernel::nanoseconds(double elements) const {
  if (!thread_safe || Turn::is_held()) return 0;
  return static_cast<int64_t>(std::min(elements * cost, 1e18));
}

}  // namespace lamina

using namespace lamina;

lam_error* lam_table_new(uint32_t flags, lam_table** out) {
  return produce(out, [&] {
    check_flags(flags, LAM_TABLE_BUILTINS);
    auto table = std::make_unique<Table>();
    if (flags != 0) add_builtins(*table);
    return table;
  });
}

void lam_table_retain(const lam_table* table) {
  if (table != nullptr) table->references.increment();
}

void lam_table_release(const lam_table* table) {
  if (table != nullptr && table->references.decrement()) delete table;
}

lam_error* lam_table_add_kernel(lam_table* table, const lam_kernel* kernel) {
  return guard([&] {
    const lam_kernel given = read_options(required_handle(kernel, "kernel"));
    check_name(required_handle(given.name, "name"));
    try {
      add_kernel(table != nullptr ? *table : default_table(), given);
    } catch (const Error& error) {
      throw Error(error.kind(), fmt::format("cannot add to {}: {}", given.name, error.what()),
                  error.code(), error.offset());
    }
  });
}
