#include "ops/row.hpp"

#include <algorithm>

#include "lamina/strided.h"

namespace lamina {
namespace {

/// One row in each target's table.
using Versions = std::array<const Row*, kTargetCount>;

Routine routine_of(const Versions& versions, Loops Row::* member, size_t position) {
  Routine routine;
  for (size_t target = 0; target < kTargetCount; ++target) {
    routine.loops[target] = (versions[target]->*member).items[position].loop;
  }
  routine.formula = (versions[0]->*member).items[position].formula;
  routine.formula_tag = (versions[0]->*member).items[position].formula_tag;
  routine.refusal = (versions[0]->*member).items[position].refusal;
  return routine;
}

/// The tag with `half` in the place of float32.
Tag narrowed(Tag tag, Tag half) {
  if (real_tag(tag) != LAM_TAG_FLOAT32) return tag;
  return is_complex(tag) ? half - LAM_TAG_BFLOAT16 + LAM_TAG_BCOMPLEX32 : half;
}

/// A float32 loop that serves a 16-bit type.
struct Widening {
  std::array<Loop, kTargetCount> loops;
  TypedLoop wide;
  Tag half;
};

lam_error* run_widened(void* context, void* const* tiles, int64_t count) {
  constexpr int64_t kStep = 256;
  const Widening& widening = *static_cast<const Widening*>(context);
  const TypedLoop& wide = widening.wide;
  const Loop loop = widening.loops[lam_simd_target_id()];
  alignas(64) std::byte buffers[kMaxOperands][kStep * size_of(LAM_TAG_COMPLEX64)];
  for (int64_t done = 0; done < count; done += kStep) {
    const int64_t step = std::min(kStep, count - done);
    void* given[kMaxOperands];
    void* widened[kMaxOperands];
    for (size_t i = 0; i < wide.count; ++i) {
      const Tag tag = wide.tags[i];
      const Tag narrow = narrowed(tag, widening.half);
      given[i] = static_cast<std::byte*>(tiles[i]) + done * size_of(narrow);
      widened[i] = narrow == tag ? given[i] : buffers[i];
      if (narrow == tag || i >= wide.input_count) continue;
      lam_convert(number_type(tag), widened[i], size_of(tag), number_type(narrow), given[i],
                  size_of(narrow), step);
    }
    if (lam_error* error = loop(nullptr, widened, step)) return error;
    for (size_t i = wide.input_count; i < wide.count; ++i) {
      if (widened[i] == given[i]) continue;
      const Tag narrow = narrowed(wide.tags[i], widening.half);
      lam_convert(number_type(narrow), given[i], size_of(narrow), number_type(wide.tags[i]),
                  widened[i], size_of(wide.tags[i]), step);
    }
  }
  return nullptr;
}

/// Gives a loop to the kernel of its types, which is added if there is none. With a `half`, it is
/// the loop's counterpart for that type.
void add_loop(std::vector<Kernel>& kernels, const Versions& versions, const TypedLoop& loop,
              Routine routine, bool aware, Tag half) {
  const Row& row = *versions[0];
  Kernel kernel;
  kernel.input_count = aware ? loop.input_count / 2 : loop.input_count;
  for (size_t i = 0; i < loop.count - (aware ? 1U : 0U); ++i) {
    if (i >= kernel.input_count && i < loop.input_count) continue;
    kernel.types.push_back(number_type(half != 0 ? narrowed(loop.tags[i], half) : loop.tags[i]));
  }
  if (half != 0 && row.on_half_bits != nullptr && !aware && !is_complex(loop.formula_tag)) {
    for (size_t target = 0; target < kTargetCount; ++target) {
      routine.loops[target] = versions[target]->on_half_bits;
    }
  } else if (half != 0) {
    routine.context = std::make_shared<Widening>(Widening{routine.loops, loop, half});
    routine.loops.fill(run_widened);
  }
  auto found = std::find_if(kernels.begin(), kernels.end(),
                            [&](const Kernel& other) { return other.types == kernel.types; });
  if (found == kernels.end()) {
    kernel.optional = row.optional;
    if (half == 0 && is_float(loop.formula_tag)) kernel.arithmetic = row.arithmetic;
    kernel.ignores_inputs = row.is_same_for_integers && sort_of(loop.formula_tag) < Sort::kFloating;
    kernel.nanoseconds = row.nanoseconds * static_cast<float>(size_of(loop.formula_tag)) / 8;
    kernels.push_back(std::move(kernel));
    found = kernels.end() - 1;
  }
  (aware ? found->aware : found->plain) = std::move(routine);
  found->fallible = found->fallible || loop.refusal != nullptr;
}

/// Where the last of its input types comes in the order of promotion.
ptrdiff_t rank_of(const Kernel& kernel) {
  const Tag* last = kPromotionOrder;
  for (const lam_type* type : std::span(kernel.types).first(kernel.input_count)) {
    last =
        std::max(last, std::find(kPromotionOrder, std::end(kPromotionOrder), lam_type_tag(type)));
  }
  return last - kPromotionOrder;
}

std::vector<Kernel> kernels_of(const Versions& versions) {
  std::vector<Kernel> kernels;
  for (Loops Row::* member : {&Row::loops, &Row::aware}) {
    const Loops& loops = versions[0]->*member;
    for (size_t i = 0; i < loops.count; ++i) {
      for (const Tag half : std::array<Tag, 3>{0, LAM_TAG_FLOAT16, LAM_TAG_BFLOAT16}) {
        if (half != 0 && real_tag(loops.items[i].formula_tag) != LAM_TAG_FLOAT32) break;
        add_loop(kernels, versions, loops.items[i], routine_of(versions, member, i),
                 member == &Row::aware, half);
      }
    }
  }
  std::vector<std::pair<ptrdiff_t, size_t>> order;
  for (size_t i = 0; i < kernels.size(); ++i) order.emplace_back(rank_of(kernels[i]), i);
  std::sort(order.begin(), order.end());
  std::vector<Kernel> sorted;
  sorted.reserve(order.size());
  for (const auto& [rank, i] : order) sorted.push_back(std::move(kernels[i]));
  return sorted;
}

}  // namespace

void add_rows(Table& table, const char* family, const Versions& rows, size_t count) {
  for (Versions versions = rows; count > 0; --count) {
    const Row& row = *versions[0];
    const auto named = std::find(row.operands.begin(), row.operands.end(), nullptr);
    add_operation(table,
                  {.name = row.name,
                   .family = family,
                   .description = row.description,
                   .identity = row.identity},
                  kernels_of(versions), row.rules, {row.operands.begin(), named});
    for (const char* alias : row.aliases) {
      if (alias != nullptr) table.alias(alias, row.name);
    }
    for (const Row*& version : versions) ++version;
  }
}

}  // namespace lamina
