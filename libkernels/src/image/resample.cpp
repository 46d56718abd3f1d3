// Rotating and resizing images.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "engine/apply.hpp"
#include "engine/host.hpp"
#include "functions/generate.hpp"
#include "image/formulas.hpp"
#include "image/on_device.hpp"
#include "lamina/support/guard.hpp"
#include "linalg/define.hpp"
#include "linalg/functions.hpp"

namespace lamina::linalg {
namespace {

using namespace formula::pixels;

// ---- Pixels ----

/// A number of any type that is only moved.
template <size_t kSize>
struct Pixel {
  std::byte bytes[kSize];
};

/// Where a tile of the result lies in the whole.
struct Target {
  Matrix tile;
  int64_t row;
  int64_t column;
  Area whole;
};

// ---- Rotating ----

struct Turn {
  double cos;
  double sin;

  /// Exact for multiples of 90 degrees.
  explicit Turn(double degrees) {
    int quarters = 0;
    const double radians = std::remquo(degrees, 90.0, &quarters) * (std::numbers::pi / 180);
    cos = std::cos(radians);
    sin = std::sin(radians);
    for (quarters &= 3; quarters > 0; --quarters) sin = std::exchange(cos, -sin);
  }
};

/// Calls `sample(y, x)` with the place in the image of each pixel of a tile. The coordinates are
/// greater by `shift`.
template <class T>
void trace_back(const Matrix& image, const Target& target, Turn turn, double shift,
                const auto& sample) {
  const Matrix tile = target.tile;
  const double left = static_cast<double>(target.column) - centre(target.whole.columns);
  for (int64_t i = 0; i < tile.rows; ++i) {
    const double down = static_cast<double>(target.row + i) - centre(target.whole.rows);
    const double y = centre(image.rows) + shift + down * turn.cos;
    const double x = centre(image.columns) + shift - down * turn.sin;
    T* const row = &tile.at<T>(i);
    double across = left;
    for (int64_t j = 0; j < tile.columns; ++j, across += 1) {
      row[j] = sample(y + across * turn.sin, x + across * turn.cos);
    }
  }
}

template <class T>
void rotate_nearest(Matrix image, const Target& target, Turn turn, const void* filler) {
  const T fill = *static_cast<const T*>(filler);
  constexpr auto kWhole = static_cast<int64_t>(kNearestShift);
  trace_back<T>(image, target, turn, kNearestShift, [=](double y, double x) {
    const auto row = static_cast<uint64_t>(static_cast<int64_t>(y) - kWhole);
    const auto column = static_cast<uint64_t>(static_cast<int64_t>(x) - kWhole);
    if (row >= static_cast<uint64_t>(image.rows) ||
        column >= static_cast<uint64_t>(image.columns)) {
      return fill;
    }
    return image.at<T>(static_cast<int64_t>(row), static_cast<int64_t>(column));
  });
}

template <class T>
void rotate_bilinear(Matrix image, const Target& target, Turn turn, const void* filler) {
  const T fill = *static_cast<const T*>(filler);
  constexpr auto kWhole = static_cast<int64_t>(kBilinearShift);
  trace_back<T>(image, target, turn, kBilinearShift, [=](double y, double x) {
    const int64_t top = static_cast<int64_t>(y) - kWhole;
    const int64_t left = static_cast<int64_t>(x) - kWhole;
    const auto sample = [&](const auto& at) {
      const auto down = weight_of<T>(y - static_cast<double>(top + kWhole));
      const auto across = weight_of<T>(x - static_cast<double>(left + kWhole));
      return interpolate<T>(at(top, left), at(top, left + 1), at(top + 1, left),
                            at(top + 1, left + 1), down, across);
    };
    if (top >= 0 && top + 1 < image.rows && left >= 0 && left + 1 < image.columns) {
      return sample([&](int64_t i, int64_t j) { return image.at<T>(i, j); });
    }
    if (top < -1 || top >= image.rows || left < -1 || left >= image.columns) return fill;
    return sample([&](int64_t i, int64_t j) {
      return i >= 0 && i < image.rows && j >= 0 && j < image.columns ? image.at<T>(i, j) : fill;
    });
  });
}

// ---- Resizing ----

constexpr Area kResizeTile{32, 512};

template <class T>
void resize_nearest(Matrix image, const Target& target) {
  const Matrix tile = target.tile;
  int64_t offsets[kResizeTile.columns];
  for (int64_t j = 0; j < tile.columns; ++j) {
    offsets[j] =
        nearest(target.column + j, image.columns, target.whole.columns) * image.column_stride;
  }
  for (int64_t i = 0; i < tile.rows; ++i) {
    const std::byte* from =
        image.address(nearest(target.row + i, image.rows, target.whole.rows), 0);
    T* const row = &tile.at<T>(i);
    for (int64_t j = 0; j < tile.columns; ++j) std::memcpy(row + j, from + offsets[j], sizeof(T));
  }
}

template <class T>
void resize_bilinear(Matrix image, const Target& target) {
  using W = Weight<T>;
  const Matrix tile = target.tile;
  Between<W> columns[kResizeTile.columns];
  for (int64_t j = 0; j < tile.columns; ++j) {
    columns[j] = Between<W>::at(target.column + j, image.columns, target.whole.columns);
  }
  // The last even and odd rows of the image, at the result's width.
  W lines[2][kResizeTile.columns];
  int64_t held[] = {-1, -1};
  const auto line = [&](int64_t row) {
    W* const values = lines[row % 2];
    if (std::exchange(held[row % 2], row) == row) return values;
    for (int64_t j = 0; j < tile.columns; ++j) {
      const auto [first, second, fraction] = columns[j];
      values[j] = blend<W>(image.at<T>(row, first), image.at<T>(row, second), fraction);
    }
    return values;
  };
  for (int64_t i = 0; i < tile.rows; ++i) {
    const auto rows = Between<W>::at(target.row + i, image.rows, target.whole.rows);
    const W* const upper = line(rows.first);
    const W* const lower = line(rows.second);
    T* const row = &tile.at<T>(i);
    for (int64_t j = 0; j < tile.columns; ++j) {
      row[j] = pixel_of<T>(blend(upper[j], lower[j], rows.fraction));
    }
  }
}

// ---- The functions ----

struct Loops {
  bool is_bilinear;
  void (*rotate)(Matrix image, const Target& target, Turn turn, const void* filler);
  void (*resize)(Matrix image, const Target& target);
};

template <size_t kSize>
constexpr Loops kNearest{false, rotate_nearest<Pixel<kSize>>, resize_nearest<Pixel<kSize>>};
template <class T>
constexpr Loops kBilinear{true, rotate_bilinear<T>, resize_bilinear<T>};

/// The type in which images are read, and the loops for it.
struct Method {
  Tag tag;
  Loops loops;
};

/// Calls `resample(images, method, part, room)` for a result, which it gives the images' type.
/// Complex images are interpolated as two planes, of which `part` is the number.
Results with_method(
    const Arguments& in,
    const std::function<Array(const Array&, const Method&, int, const Array&)>& resample) {
  static constexpr Loops kBySize[] = {kNearest<1>, kNearest<2>, kNearest<4>, kNearest<8>,
                                      kNearest<16>};
  const Tag given = tag_of(in.x);
  if (word_argument(in.call, "method", {"nearest", "bilinear"}) == 0) {
    const int position = std::countr_zero(static_cast<uint64_t>(size_of(given)));
    return {resample(in.x, {given, kBySize[position]}, 0, in.out)};
  }
  const Method method = given == LAM_TAG_UINT8 ? Method{given, kBilinear<uint8_t>}
                        : casts_safely(real_tag(given), LAM_TAG_FLOAT32)
                            ? Method{LAM_TAG_FLOAT32, kBilinear<float>}
                            : Method{LAM_TAG_FLOAT64, kBilinear<double>};
  if (method.tag == given) return {resample(in.x, method, 0, in.out)};
  if (!is_complex(given)) {
    const Array result = resample(in.x, method, 0, {});
    return {convert(is_float(given) ? result : apply("rint", {result}, result), given)};
  }
  const Array planes = parts_of(loadable(in.x, working_tag(given)));
  const Array real = resample(planes(ellipsis, 0), method, 0, {});
  const Array result = new_array(number_type(working_tag(given)), real.shape(), processor_of(real));
  parts_of(result)(ellipsis, 0).assign(real);
  parts_of(result)(ellipsis, 1).assign(resample(planes(ellipsis, 1), method, 1, {}));
  return {convert(result, given)};
}

Target target_of(const Matrix& whole, const MatrixTile& tile) {
  return {tile.of(whole), tile.row, tile.column, {whole.rows, whole.columns}};
}

/// The angles as dense doubles, which are finite if they are on the host. One alone always is
/// there.
Array angles_of(const Arguments& in) {
  if (is_complex(tag_of(in.y))) fail(LAM_ERROR_TYPE, "angle must be real, not complex");
  Array angles =
      loadable(in.y.ndim() == 0 ? within_reach(in.y, {}) : in.y, LAM_TAG_FLOAT64).contiguous();
  if (processor_of(angles)) return angles;
  const std::span<const double> values(data_of<double>(angles), element_count(angles.shape()));
  for (const double& angle : values) {
    if (std::isfinite(angle)) continue;
    fail(LAM_ERROR_VALUE, "angle{} is {}",
         describe_position(angles.shape(), &angle - values.data()), angle);
  }
  return angles;
}

/// As `rotate_on_device` takes them.
Array turns_of(const Array& angles) {
  if (processor_of(angles)) return turns_on_device(angles);
  const Turn turn(*data_of<double>(angles));
  return host_array({LAM_VALUE_COMPLEX, nullptr, 0, 0, turn.cos, turn.sin}, LAM_TAG_COMPLEX128);
}

Results rotate(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  const Array angles = angles_of(in);
  const Array turns = processor_of(in.x) ? turns_of(angles) : angles;
  Area whole{extent(in.x, -2), extent(in.x, -1)};
  if (in.call.flag("expand")) {
    if (angles.ndim() > 0) {
      fail(LAM_ERROR_VALUE, "expand needs one angle, not the shape {}",
           describe_shape(angles.shape()));
    }
    const Turn turn(*data_of<double>(angles));
    const auto reach = [&](int64_t along, int64_t across) {
      const double length = std::abs(static_cast<double>(along) * turn.cos) +
                            std::abs(static_cast<double>(across) * turn.sin);
      return static_cast<int64_t>(std::min(length + 0.5, 0x1p62));
    };
    whole = {reach(whole.rows, whole.columns), reach(whole.columns, whole.rows)};
  }
  const lam_value number = read_number(in.call, "fill_value");
  const Tag given = tag_of(in.x);
  if (promote_weak(given, default_tag(number)) != given && given != LAM_TAG_BOOL) {
    fail(LAM_ERROR_TYPE, "images of {} cannot hold the fill_value {}", name_of(given),
         describe(number));
  }
  const Array fill = host_array(number, given);
  return with_method(in, [&](const Array& images, const Method& method, int part,
                             const Array& room) {
    const bool is_plane = is_complex(given) && !is_complex(method.tag);
    const Array filler = convert(is_plane ? parts_of(fill)[part] : fill, method.tag);
    MatrixBatch batch(method.tag, {{images, 2}, {turns, 0, tag_of(turns)}});
    Array result = batch.add_output(method.tag, {whole.rows, whole.columns}, room);
    if (batch.device()) {
      rotate_on_device(batch, method.loops.is_bilinear, filler);
      return result;
    }
    // A square tile comes from few cache lines at any angle.
    batch.for_each_tile(whole, {64, 64}, 2, [&](const MatrixTile& tile) {
      method.loops.rotate(batch.at(0, tile.position), target_of(batch.at(2, tile.position), tile),
                          Turn(batch.at(1, tile.position).at<double>(0)), filler.data());
    });
    return result;
  });
}

Results resize(const Arguments& in) {
  require_dimensions(in.x, 2, "x");
  const Ints shape = in.call.ints("shape");
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    fail(LAM_ERROR_VALUE, "shape must be a number of rows and one of columns, neither negative");
  }
  if (element_count(in.x.shape().last(2)) == 0 && element_count(shape) > 0) {
    fail(LAM_ERROR_VALUE, "the images of the shape {} have no pixels",
         describe_shape(in.x.shape()));
  }
  return with_method(in, [&](const Array& images, const Method& method, int, const Array& room) {
    MatrixBatch batch(method.tag, {{images, 2}});
    Array result = batch.add_output(method.tag, std::span<const int64_t>(shape), room);
    if (batch.device()) {
      resize_on_device(batch, method.loops.is_bilinear);
      return result;
    }
    batch.for_each_tile({shape[0], shape[1]}, kResizeTile, 1, [&](const MatrixTile& tile) {
      method.loops.resize(batch.at(0, tile.position), target_of(batch.at(1, tile.position), tile));
    });
    return result;
  });
}

}  // namespace

void add_resampling(Table& table) {
  const Parameter method = keyword("method", kAcceptsText) = "bilinear";
  define_portable(
      table, kImages,
      {"rotate",
       "The images turned counterclockwise about their centres, by an angle in degrees.",
       {operand("x"), parameter("angle", kAcceptsNumber | kAcceptsArray), method,
        keyword("expand", kAcceptsFlag) = false,
        keyword("fill_value", kAcceptsNumber | kAcceptsArray) = 0},
       {Core::kMatrix, Core::kScalar},
       rotate,
       "... * M * N * {0}, ... * float64 -> ... * M * N * {0}",
       kBool | kNumbers});
  define_portable(table, kImages,
                  {"resize",
                   "The images stretched to a shape of rows and columns.",
                   {operand("x"), parameter("shape", kAcceptsInts), method},
                   {Core::kMatrix},
                   resize,
                   "... * M * N * {0} -> ... * K * L * {0}",
                   kBool | kNumbers});
}

}  // namespace lamina::linalg
