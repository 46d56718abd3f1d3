#include "engine/output.hpp"

#include <algorithm>

#include "engine/apply.hpp"
#include "engine/arrays.hpp"
#include "engine/host.hpp"
#include "lamina/parts.h"
#include "lamina/support/guard.hpp"

namespace lamina {

void check_output(const Array& out, const lam_type* element, bool optional) {
  if (out.is(LAM_ARRAY_READONLY)) fail(LAM_ERROR_VALUE, "out is read-only");
  const Tag from = lam_type_tag(element);
  const Tag to = tag_of(out);
  const auto bare = [](const lam_type* type) { return Type::borrow(type).with_optional(false); };
  if (is_number(from) ? !is_number(to) || !casts_same_kind(from, to)
                      : bare(element) != bare(out.dtype().get())) {
    fail(LAM_ERROR_TYPE, "out has elements of {}, which cannot hold the result's {}",
         out.dtype().str(), bare(element).str());
  }
  if (optional && !has_optional_dtype(out)) {
    fail(LAM_ERROR_TYPE,
         "the result can have missing values, which out's {} cannot hold; use "
         "fill_missing, or an optional out",
         out.dtype().str());
  }
}

Array deliver(Array result, const Array& out, bool broadcasts) {
  if (!out) return result;
  // Reductions over ragged rows give ?T, and `x /= max(x)` must not fail for that alone.
  const bool misfits = has_optional_dtype(result) && !has_optional_dtype(out) &&
                       host_value(call("any", {call("is_missing", {result})})).integer != 0;
  check_output(out, result.dtype().get(), misfits);
  const std::span<const int64_t> have = result.shape();
  const std::span<const int64_t> want = out.shape();
  const auto fits = [&](int64_t extent, int64_t room) {
    return extent == room || extent == LAM_RAGGED || room == LAM_RAGGED ||
           (broadcasts && extent == 1);
  };
  if (have.size() > want.size() || (!broadcasts && have.size() < want.size()) ||
      !std::equal(have.rbegin(), have.rend(), want.rbegin(), fits)) {
    fail(LAM_ERROR_VALUE, "out has shape {}, but the result has {}", describe_shape(want),
         describe_shape(have));
  }
  // Assignment would refuse what does not fit, where `out` wraps.
  out.assign(is_number(tag_of(result)) ? convert(result, tag_of(out)) : result);
  return out;
}

void deliver_all(std::span<Array> results, std::span<const lam_array* const> outs,
                 bool broadcasts) {
  // As the member of a tuple, an irregular view would be copied.
  const auto can_be_member = [](const lam_array* out) {
    lam_bool shares = 1;
    if (lam_array_device(out) != nullptr) return false;
    if (lam_array_strides(out) == nullptr) Array::from(lam_array_plain, out, &shares);
    return shares != 0;
  };
  // First into copies, which also parts the results from any `out` that they are views of.
  for (size_t i = 0; i < outs.size() && outs.size() > 1; ++i) {
    const Array out = Array::borrow(outs[i]);
    check_output(out, results[i].dtype().get(), false);
    results[i] = deliver(std::move(results[i]), out.copy(), broadcasts);
  }
  if (outs.size() < 2 || !std::all_of(outs.begin(), outs.end(), can_be_member)) {
    for (size_t i = 0; i < outs.size(); ++i) {
      results[i] = deliver(std::move(results[i]), Array::borrow(outs[i]), broadcasts);
    }
    return;
  }
  // One assignment has its memory before it writes, where the second of two might lack it.
  const auto as_tuple = [&](const lam_array* const* arrays) {
    return Array::from(lam_array_from_columns, 0, nullptr, arrays, nullptr, nullptr,
                       std::ssize(outs));
  };
  SmallVector<const lam_array*, 4> staged;
  for (const Array& result : results) staged.push_back(result.get());
  as_tuple(outs.data()).assign(as_tuple(staged.data()));
  for (size_t i = 0; i < outs.size(); ++i) results[i] = Array::borrow(outs[i]);
}

}  // namespace lamina
