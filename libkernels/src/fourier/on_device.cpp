// Transforms on a GPU, whose back end takes dense rows and does not scale them.
#include "linalg/on_device.hpp"
#include "engine/arrays.hpp"
#include "fourier/transform.hpp"
#include "lamina/support/fourier.hpp"
#include "linalg/define.hpp"

namespace lamina::fourier {
namespace {

using backend::Register;
using backend::Transforms;

Array room_for(const Array& x) {
  return new_array(number_type(tag_of(x)), x.shape(), processor_of(x));
}

/// The rows themselves if the back end can read them, or else a copy.
Array dense_rows(const Array& rows, Tag complex) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(rows.data()) % size_of(complex) == 0;
  if (is_aligned && rows.is(LAM_ARRAY_C_CONTIGUOUS)) return rows;
  Array copy = room_for(rows);
  copy.assign(rows);
  return copy;
}

/// A copy for the back end to destroy. The numbers that are their own mirror images become real.
/// Its exponent is positive here, so a forward transform takes the conjugates.
Array hermitian_rows(const Array& rows, const Transform& how) {
  Array copy = room_for(rows);
  DeviceJob job(processor_of(rows), rows.shape());
  linalg::store(job, copy,
                job.call("T formula(T x, int64_t k, int64_t n, bool keeps) {"
                         " return T{x.re, k == 0 || 2 * k == n ? 0 : keeps ? x.im : -x.im}; }",
                         tag_of(rows),
                         {job.read(rows), linalg::last_coordinates(job, {1}),
                          job.constant(how.length), job.constant(how.is_inverse)}));
  job.run();
  return copy;
}

/// The two may be one array.
void store_scaled(const Array& to, const Array& sums, double scale, bool conjugates) {
  DeviceJob job(processor_of(to), to.shape());
  const Tag tag = tag_of(to);
  const auto factor = [&](double value) { return job.convert(job.constant(value), real_tag(tag)); };
  const Register values = job.read(sums);
  linalg::store(
      job, to,
      is_complex(tag)
          ? job.call("T formula(T x, Real<T> re, Real<T> im) { return T{x.re * re, x.im * im}; }",
                     tag, {values, factor(scale), factor(conjugates ? -scale : scale)})
          : job.call("T formula(T x, T y) { return x * y; }", tag, {values, factor(scale)}));
  job.run();
}

Transforms::Kind kind_of(const Transform& how) {
  if (how.input == Input::kRealNumbers) return Transforms::kFromReals;
  if (how.input == Input::kHermitianHalf) return Transforms::kToReals;
  return how.is_inverse ? Transforms::kInverse : Transforms::kForward;
}

}  // namespace

void transform_on_device(const Array& x, const Transform& how, const Array& result) {
  const Tag complex = promote(tag_of(x), LAM_TAG_COMPLEX64);
  const Array rows = linalg::move_to_end(x, {how.axis});
  const Array from =
      how.input == Input::kHermitianHalf ? hermitian_rows(rows, how) : dense_rows(rows, complex);
  const Array target = linalg::move_to_end(result, {how.axis});
  const bool is_direct = target.is(LAM_ARRAY_C_CONTIGUOUS);
  const Array sums = is_direct ? target : room_for(target);
  const int64_t count = element_count(sums.shape()) / how.output_extent();
  check(backend::gpu_of(processor_of(x).get())
            .fourier()
            .transform({kind_of(how), complex, how.length, count, from.data(), sums.data()}));
  const bool conjugates = how.input == Input::kRealNumbers && how.is_inverse;
  if (!is_direct || conjugates || how.scale != 1) store_scaled(target, sums, how.scale, conjugates);
}

}  // namespace lamina::fourier
