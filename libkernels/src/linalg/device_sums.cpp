// Products and distances on a GPU.
#include <algorithm>
#include <optional>

#include "engine/apply.hpp"
#include "lamina/support/algebra.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/on_device.hpp"

namespace lamina::linalg {
namespace {

using backend::kNone;
using backend::Register;

constexpr const char* kProduct = "T formula(T x, T y) { return x * y; }";

Register term(DeviceJob& job, const char* formula, const Array& left, const Array& right) {
  const Tag tag = wrapping_tag(tag_of(left));
  const Register first = job.convert(job.read(left), tag);
  return job.call(formula, tag, {first, job.convert(job.read(right), tag)});
}

/// A matrix product with another formula for the terms.
void sum_pairs(const char* formula, const Ints& batch, const Array& left, const Array& right,
               const Array& sums) {
  Ints shape = batch;
  shape.append(left.shape().last(2));
  shape.push_back(extent(right, -1));
  // Neighbouring threads read along a row of `right`, as often as `left` has rows.
  const bool is_worth_copying =
      extent(left, -2) > 4 && right.strides().back() != size_of(tag_of(right));
  const Array rows = is_worth_copying ? right.contiguous() : right;
  DeviceJob job(processor_of(sums), std::span<const int64_t>(shape));
  const Register terms =
      term(job, formula, as_columns(left), rows(ellipsis, new_axis, Slice{}, Slice{}));
  sum_terms(job, terms, kNone, extent(left, -1), extent(right, -1), sums);
}

/// Nothing unless the back end can read the run where it is.
std::optional<backend::Factors> factors_of(const Matrix& run, int64_t size) {
  if (reinterpret_cast<uintptr_t>(run.data) % size != 0 || run.step < 0) return {};
  const std::optional<DenseLines> lines = dense_lines(run, size);
  if (!lines) return {};
  return backend::Factors{run.data, lines->are_columns, lines->leading, run.step / size};
}

/// The matrices themselves if the back end can read every run of them, and otherwise a copy.
Array readable(const Array& x) {
  const Tag tag = tag_of(x);
  bool fits = factors_of(MatrixBatch(tag, {{x, 2}}).at(0, 0), size_of(tag)).has_value();
  for (int32_t dim = 0; dim < x.ndim() - 2; ++dim) {
    fits = fits && (x.strides()[dim] >= 0 || x.shape()[dim] == 1);
  }
  if (fits) return x;
  Array copy = new_array(number_type(tag), x.shape(), processor_of(x));
  copy.assign(x);
  return copy;
}

/// Whether a call for each run would mostly be spent on launching.
bool is_scattered(const MatrixBatch& batch, const Array& left, const Array& right) {
  const double terms = static_cast<double>(batch.run_length()) *
                       static_cast<double>(element_count(left.shape().last(2))) *
                       static_cast<double>(extent(right, -1));
  return batch.count() / batch.run_length() > 16 && terms < 0x1p20;
}

}  // namespace

void sum_terms(DeviceJob& job, Register terms, Register present, int64_t depth, int64_t width,
               const Array& sums) {
  const int64_t total = element_count(job.shape());
  const int64_t blocks = total / depth / width;
  const backend::Fold fold{backend::Fold::kSum, terms, present, sums.data(), job.tag(terms)};
  const auto ranges = [](int64_t count, int64_t scale) {
    return backend::Ranges{count, scale, nullptr, count * scale};
  };
  if (width == 1) return check(job.gpu().fold_rows(job.program(), fold, ranges(blocks, depth)));
  check(job.gpu().fold_columns(job.program(), fold,
                               {ranges(blocks * depth, width), ranges(blocks, depth), nullptr,
                                nullptr, ranges(blocks, width)}));
}

void multiply_on_device(const Array& left, const Array& right, const Array& product) {
  const Tag tag = tag_of(product);
  const int64_t size = size_of(tag);
  if (const MatrixBatch given(tag, {{left, 2}, {right, 2}});
      is_integer(tag) || is_scattered(given, left, right)) {
    const Tag wide = working_tag(tag);
    const Array sums =
        wide == tag ? product : new_array(number_type(wide), product.shape(), given.device());
    sum_pairs(kProduct, given.shape(), convert(left, wide), convert(right, wide), sums);
    if (wide != tag) run_kernel(conversion_kernel(wide, tag), {sums}, product);
    return;
  }
  const MatrixBatch batch(tag, {{readable(left), 2}, {readable(right), 2}});
  const int64_t result_bytes = extent(left, -2) * extent(right, -1) * size;
  for (int64_t first = 0; first < batch.count(); first += batch.run_length()) {
    int64_t count = batch.run_length();
    Matrix a = batch.at(0, first);
    const Matrix b = batch.at(1, first);
    // Products with one right factor are a single product, if their rows are evenly spaced.
    const Matrix stacked{a.data, a.rows * count, a.columns, a.rows == 1 ? a.step : a.row_stride,
                         a.column_stride};
    if (b.step == 0 && a.step == a.rows * stacked.row_stride && factors_of(stacked, size)) {
      a = stacked;
      count = 1;
    }
    const auto factors = [&](const Matrix& run) {
      if (const std::optional<backend::Factors> found = factors_of(run, size)) return *found;
      fail(LAM_ERROR_INTERNAL, "the GPU cannot read a factor");
    };
    check(backend::gpu_of(batch.device().get())
              .algebra()
              .multiply({tag, count, a.rows, b.columns, a.columns, factors(a), factors(b),
                         data_of<std::byte>(product) + first * result_bytes}));
  }
}

void dots_on_device(const MatrixBatch& batch, bool conjugates_first) {
  constexpr const char* kConjugated = "T formula(T x, T y) { return T{x.re, -x.im} * y; }";
  const int64_t length = extent(batch.array(0), -1);
  Ints shape = batch.shape();
  shape.push_back(length);
  DeviceJob job(batch.device(), std::span<const int64_t>(shape));
  const char* const formula = conjugates_first && is_complex(batch.tag()) ? kConjugated : kProduct;
  sum_terms(job, term(job, formula, batch.array(0), batch.array(1)), kNone, length, 1,
            batch.array(2));
}

void distances_on_device(const MatrixBatch& batch, Pairing pairing) {
  const Array& distances = batch.array(2);
  sum_pairs(pairing == Pairing::kCityblock ? "T formula(T x, T y) { return fabs(y - x); }"
                                           : "T formula(T x, T y) { return (y - x) * (y - x); }",
            batch.shape(), batch.array(0), transpose_matrices(batch.array(1)), distances);
  if (pairing == Pairing::kEuclidean) apply("sqrt", {distances}, distances);
  if (pairing != Pairing::kCosine) return;
  apply("minimum", {apply("divide", {distances, 2}, distances), 2}, distances);
}

}  // namespace lamina::linalg
