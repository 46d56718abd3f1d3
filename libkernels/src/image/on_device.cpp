#include "image/on_device.hpp"

#include "engine/host.hpp"
#include "image/formulas.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/on_device.hpp"

namespace lamina::linalg {
namespace {

using backend::Register;
namespace pixels = formula::pixels;

/// The strides of matrices along the last `count` dimensions of a batch: 0 where they broadcast.
Ints batch_strides(const Array& x, size_t count) {
  Ints strides(View::of(x.get(), count + 2).strides);
  strides.resize(count);
  return strides;
}

Tag weight_tag(Tag pixel) { return promote(pixel, LAM_TAG_FLOAT32); }

/// A job with an element for each pixel of a result, which it takes from a batch of images.
class Sampler {
 public:
  /// A pixel along one axis, and in a bilinear method, the weight of the next one.
  struct Place {
    Register pixel;
    Register weight = backend::kNone;
  };

  /// Outside the images lies `fill`, or zero.
  Sampler(const Array& images, const Array& result, const Array& fill = {})
      : images_(images),
        result_(result),
        tag_(tag_of(images)),
        job_(processor_of(result), result.shape()),
        rows_(job_.constant(extent(images, -2))),
        columns_(job_.constant(extent(images, -1))),
        row_step_(job_.constant(images.strides().end()[-2] / size_of(tag_))),
        column_step_(job_.constant(images.strides().back() / size_of(tag_))),
        fill_(fill ? job_.read(fill) : backend::kNone) {}

  DeviceJob& job() { return job_; }

  void run(Place row, Place column) {
    const Register value =
        row.weight == backend::kNone ? pixel(row.pixel, column.pixel) : interpolate(row, column);
    store(job_, result_, value);
    job_.run();
  }

 private:
  Register pixel(Register row, Register column) {
    const Register index = job_.call(
        "Two<int64_t, bool> formula(T row, T column, T rows, T columns, T down, T across) {"
        " const bool is_inside = row >= 0 && row < rows && column >= 0 && column < columns;"
        " return {is_inside ? row * down + column * across : 0, is_inside}; }",
        LAM_TAG_INT64, {row, column, rows_, columns_, row_step_, column_step_},
        {LAM_TAG_INT64, LAM_TAG_BOOL});
    const Register is_inside = index + 1;
    const Ints strides = batch_strides(images_, job_.shape().size() - 2);
    const Register value = job_.load(number_type(tag_), {images_.data(), 0, strides, size_of(tag_)},
                                     {index, is_inside});
    return fill_ == backend::kNone ? value : job_.select(is_inside, value, fill_);
  }

  Register interpolate(Place row, Place column) {
    const auto next = [&](Register own) {
      return job_.call("T formula(T x) { return x + 1; }", LAM_TAG_INT64, {own});
    };
    const Register below = next(row.pixel);
    const Register beside = next(column.pixel);
    const Register value = job_.call(
        "T formula(T a, T b, T c, T d, pixels::Weight<T> down, pixels::Weight<T> across) {"
        " return pixels::interpolate(a, b, c, d, down, across); }",
        tag_,
        {pixel(row.pixel, column.pixel), pixel(row.pixel, beside), pixel(below, column.pixel),
         pixel(below, beside), row.weight, column.weight});
    if (fill_ == backend::kNone) return value;
    // A mean of the fill alone could round to another number.
    const Register is_near = job_.call(
        "T formula(int64_t row, int64_t column, int64_t rows, int64_t columns) {"
        " return row >= -1 && row < rows && column >= -1 && column < columns; }",
        LAM_TAG_BOOL, {row.pixel, column.pixel, rows_, columns_});
    return job_.select(is_near, value, fill_);
  }

  const Array& images_;
  const Array& result_;
  Tag tag_;
  DeviceJob job_;
  Register rows_;
  Register columns_;
  Register row_step_;  // in pixels
  Register column_step_;
  Register fill_;
};

Array as_matrices(const Array& scalars) { return scalars(ellipsis, new_axis, new_axis); }

}  // namespace

void convolve_on_device(const MatrixBatch& batch, bool has_rows, int64_t row, int64_t column) {
  const auto operand = [&](size_t i) {
    return has_rows ? batch.array(i) : as_rows(batch.array(i));
  };
  const Array x = operand(0);
  const Array filter = operand(1);
  const Array result = operand(2);
  if (element_count(result.shape()) == 0) return;
  // The dimensions under the batch: a row of the result, a row and a column of the filter, and a
  // column of the result.
  Ints shape = batch.shape();
  shape.append(List<int64_t>{extent(result, -2), extent(filter, -2), extent(filter, -1),
                             extent(result, -1)});
  DeviceJob job(batch.device(), std::span<const int64_t>(shape));
  const Tag tag = wrapping_tag(batch.tag());

  const Register is_inside = job.call(
      "T formula(int64_t row, int64_t column, int64_t rows, int64_t columns) {"
      " return row >= 0 && row < rows && column >= 0 && column < columns; }",
      LAM_TAG_BOOL,
      {last_coordinates(job, {1, -1, 0, 0}, row), last_coordinates(job, {0, 0, -1, 1}, column),
       job.constant(extent(x, -2)), job.constant(extent(x, -1))});
  const Matrix first = has_rows ? batch.at(0, 0) : batch.at(0, 0).transposed();
  const int64_t down = first.row_stride;
  const int64_t across = first.column_stride;
  Ints strides = batch_strides(x, batch.shape().size());
  strides.append(List<int64_t>{down, -down, -across, across});
  const Register value = job.load(
      number_type(tag), {x.data(), row * down + column * across, strides}, {.when = is_inside});
  const Register weight =
      job.convert(job.read(filter(ellipsis, new_axis, Slice{}, Slice{}, new_axis)), tag);
  // Terms outside `x` are left out, since zero times a weight need not be zero.
  sum_terms(job, job.call("T formula(T x, T y) { return x * y; }", tag, {weight, value}), is_inside,
            element_count(filter.shape().last(2)), extent(result, -1), result);
}

Array turns_on_device(const Array& angles) {
  DeviceJob job(processor_of(angles), angles.shape());
  const Register degrees = job.read(angles);
  job.refuse(job.call("T formula(double x) { return !is_finite(x); }", LAM_TAG_BOOL, {degrees}));
  // Exact for multiples of 90 degrees.
  Array turns = job.collect(job.call(
      "T formula(double degrees) {"
      " const double within = is_finite(degrees) ? fmod(degrees, 360.0) : 0.0;"
      " const double quarters = rint(within / 90);"
      " const double radians = (within - 90 * quarters) * (0x1.921fb54442d18p1 / 180);"
      " T turn{cos(radians), sin(radians)};"
      " for (int i = static_cast<int>(quarters) & 3; i > 0; --i) turn = {-turn.im, turn.re};"
      " return turn; }",
      LAM_TAG_COMPLEX128, {degrees}));
  if (job.refusal() == nullptr) return turns;
  const int64_t position = job.refusal()->position;
  fail(LAM_ERROR_VALUE, "angle{} is {}", describe_position(angles.shape(), position),
       host_value(angles.reshape({-1}, LAM_RESHAPE_MAY_COPY)[position]).real);
}

void rotate_on_device(const MatrixBatch& batch, bool is_bilinear, const Array& fill) {
  const Array& images = batch.array(0);
  const Array& result = batch.array(2);
  Sampler sampler(images, result, fill);
  DeviceJob& job = sampler.job();
  const double shift = is_bilinear ? pixels::kBilinearShift : pixels::kNearestShift;
  const auto centre = [&](const Array& x, int32_t axis, double more) {
    return job.constant(pixels::centre(extent(x, axis)) + more);
  };
  // The sums are in the CPU's order, so that the same pixels are chosen.
  const Register y = job.call(
      "Two<T> formula(int64_t row, int64_t column, T middle_row, T middle_column, T y, T x,"
      " Complex<T> turn) { const T down = row - middle_row; const T across = column - "
      "middle_column;"
      " return {y + down * turn.re + across * turn.im, x - down * turn.im + across * turn.re}; }",
      LAM_TAG_FLOAT64,
      {last_coordinates(job, {1, 0}), last_coordinates(job, {1}), centre(result, -2, 0),
       centre(result, -1, 0), centre(images, -2, shift), centre(images, -1, shift),
       job.read(as_matrices(batch.array(1)))},
      {LAM_TAG_FLOAT64, LAM_TAG_FLOAT64});
  const auto place = [&](Register shifted) -> Sampler::Place {
    if (!is_bilinear) {
      return {job.call("T formula(double x) { return T(x) - T(pixels::kNearestShift); }",
                       LAM_TAG_INT64, {shifted})};
    }
    const Register pixel = job.call(
        "Two<int64_t, pixels::Weight<T>> formula(double x) { const auto whole = int64_t(x);"
        " return {whole - int64_t(pixels::kBilinearShift), pixels::weight_of<T>(x - whole)}; }",
        batch.tag(), {shifted}, {LAM_TAG_INT64, weight_tag(batch.tag())});
    return {pixel, pixel + 1};
  };
  const Sampler::Place row = place(y);
  sampler.run(row, place(y + 1));
}

void resize_on_device(const MatrixBatch& batch, bool is_bilinear) {
  const Array& images = batch.array(0);
  const Array& result = batch.array(1);
  Sampler sampler(images, result);
  DeviceJob& job = sampler.job();
  const auto place = [&](int32_t axis) -> Sampler::Place {
    const Register inputs[] = {last_coordinates(job, {axis == -2 ? 1 : 0, axis == -1 ? 1 : 0}),
                               job.constant(extent(images, axis)),
                               job.constant(extent(result, axis))};
    if (!is_bilinear) {
      return {job.call("T formula(T i, T from, T to) { return pixels::nearest(i, from, to); }",
                       LAM_TAG_INT64, std::span<const Register>(inputs))};
    }
    const Tag weight = weight_tag(batch.tag());
    const Register pixel = job.call(
        "Two<int64_t, T> formula(int64_t i, int64_t from, int64_t to) {"
        " const auto place = pixels::Between<T>::at(i, from, to);"
        " return {place.first, place.fraction}; }",
        weight, std::span<const Register>(inputs), {LAM_TAG_INT64, weight});
    return {pixel, pixel + 1};
  };
  const Sampler::Place row = place(-2);
  sampler.run(row, place(-1));
}

}  // namespace lamina::linalg
