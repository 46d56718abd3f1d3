#include "workloads.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "lamina/function.hpp"
#include "lamina/parts.hpp"

namespace lamina::bench {
namespace {

constexpr int64_t kMillion = 1000000;

template <class T = double>
Array make(int64_t count) {
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  constexpr int32_t kWide = kIsFloat ? LAM_TAG_FLOAT64 : LAM_TAG_INT64;
  constexpr int32_t kNarrow = kIsFloat ? LAM_TAG_FLOAT32 : LAM_TAG_INT32;
  return Array::empty(Type::primitive(sizeof(T) == 8 ? kWide : kNarrow), {count});
}

template <class T = double>
T* at(const Array& array) {
  return static_cast<T*>(array.data());
}

std::mt19937_64& generator() {
  static std::mt19937_64 random(1);
  return random;
}

template <class T = double>
Array uniform(int64_t count, double low = 0, double high = 1000) {
  Array array = make<T>(count);
  std::uniform_real_distribution<double> draw(low, high);
  std::generate_n(at<T>(array), count, [&] { return static_cast<T>(draw(generator())); });
  return array;
}

/// A tenth of the bits are not set.
Validity mostly_present(int64_t count) {
  const Block bitmap = Block::allocate(count / 8 + 1, LAM_BLOCK_ZEROED);
  for (int64_t i = 0; i < count; ++i) {
    if (generator()() % 10 != 0) bitmap.data<uint8_t>()[i / 8] |= 1 << i % 8;
  }
  return {bitmap, 0};
}

bool is_set(const uint8_t* bitmap, int64_t i) { return (bitmap[i / 8] >> i % 8 & 1) != 0; }

std::function<Array()> calling(const char* name, Array x) {
  return [function = Function(name), x] { return function({x}); };
}

std::function<Array()> calling(const char* name, Array x, auto y) {
  return [function = Function(name), x, y] { return function({x, y}); };
}

/// A trial whose loop is `out[i] = element(i)`.
template <class T = double>
Trial by_element(int64_t bytes, std::function<Array()> lamina, int64_t count, auto element) {
  const Array out = make<T>(count);
  const auto loop = [=] {
    T* __restrict const to = at<T>(out);
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a local stays in registers
    const auto own = element;
    for (int64_t i = 0, end = count; i < end; ++i) to[i] = own(i);
  };
  return {bytes, std::move(lamina), loop, out};
}

template <class T>
Trial add(int64_t n) {
  const Array a = uniform<T>(n);
  const Array b = uniform(n);
  return by_element(n * (16 + sizeof(T)), calling("add", a, b), n,
                    [x = at<T>(a), y = at(b)](int64_t i) { return x[i] + y[i]; });
}

Trial scale(int64_t n) {
  const Array a = uniform(n);
  return by_element(n * 16, calling("multiply", a, 2.5), n,
                    [x = at(a)](int64_t i) { return x[i] * 2.5; });
}

Trial add_missing(int64_t n) {
  const Array a = uniform(n);
  const Array b = uniform(n);
  const Validity has_a = mostly_present(n);
  const Validity has_b = mostly_present(n);
  return by_element(
      n * 24 + 3 * n / 8, calling("add", with_validity(a, has_a), with_validity(b, has_b)), n,
      [x = at(a), y = at(b), p = has_a.bitmap.data<uint8_t>(), q = has_b.bitmap.data<uint8_t>()](
          int64_t i) { return (x[i] + y[i]) * ((p[i / 8] & q[i / 8]) >> i % 8 & 1); });
}

Trial add_strided(int64_t n) {
  const Array a = uniform(2 * n);
  const Array b = uniform(2 * n);
  const Slice even{{}, {}, 2};
  return by_element(n * 40, calling("add", a[even], b[even]), n,
                    [x = at(a), y = at(b)](int64_t i) { return x[2 * i] + y[2 * i]; });
}

/// A trial whose loop is `out[i][j] = element(i, j)`.
Trial by_cell(int64_t bytes, std::function<Array()> lamina, int64_t rows, int64_t columns,
              auto element) {
  const Array out = make(rows * columns);
  const auto loop = [=] {
    double* __restrict const to = at(out);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) to[i * columns + j] = element(i, j);
    }
  };
  return {bytes, std::move(lamina), loop, out};
}

Trial add_transposed(int64_t n) {
  const Array a = uniform(n * n).reshape({n, n});
  const Array b = uniform(n * n).reshape({n, n});
  return by_cell(
      n * n * 24, calling("add", a, b.transpose()), n, n,
      [x = at(a), y = at(b), n](int64_t i, int64_t j) { return x[i * n + j] + y[j * n + i]; });
}

Trial copy_transposed(int64_t n) {
  const Array a = uniform(n * n).reshape({n, n});
  return by_cell(n * n * 16, calling("copy", a.transpose()), n, n,
                 [x = at(a), n](int64_t i, int64_t j) { return x[j * n + i]; });
}

Trial add_row(int64_t n) {
  const Array a = uniform(n * 3).reshape({n, 3});
  const Array b = uniform(3);
  return by_cell(n * 48, calling("add", a, b), n, 3,
                 [x = at(a), y = at(b)](int64_t i, int64_t j) { return x[i * 3 + j] + y[j]; });
}

template <class T>
Trial elementary(const char* name, T (*function)(T), double low, double high) {
  const Array a = uniform<T>(kMillion, low, high);
  return by_element<T>(kMillion * 2 * sizeof(T), calling(name, a), kMillion,
                       [x = at<T>(a), function](int64_t i) { return function(x[i]); });
}

double total(const double* x, int64_t first, int64_t last) {
  double sum = 0;
  for (int64_t i = first; i < last; ++i) sum += x[i];
  return sum;
}

Trial sum_rows(int64_t rows, int64_t n) {
  const Array a = uniform(rows * n).reshape({rows, n});
  return by_element(rows * (n + 1) * 8, calling("sum", a, 1), rows,
                    [x = at(a), n](int64_t i) { return total(x, i * n, (i + 1) * n); });
}

Trial sum_columns(int64_t rows, int64_t n) {
  const Array a = uniform(rows * n).reshape({rows, n});
  const Array out = make(n);
  const auto loop = [=] {
    double* __restrict const to = at(out);
    const double* const x = at(a);
    std::fill_n(to, n, 0);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < n; ++j) to[j] += x[i * n + j];
    }
  };
  return {(rows + 1) * n * 8, calling("sum", a, 0), loop, out};
}

Trial sum_missing(int64_t n) {
  const Array a = uniform(n);
  const Validity bits = mostly_present(n);
  return by_element(n * 8 + n / 8, calling("sum", with_validity(a, bits)), 1,
                    [x = at(a), present = bits.bitmap.data<uint8_t>(), n](int64_t) {
                      double sum = 0;
                      for (int64_t i = 0; i < n; ++i) sum += x[i] * is_set(present, i);
                      return sum;
                    });
}

Trial max_all(int64_t n) {
  const Array a = uniform(n);
  return by_element(n * 8, calling("max", a), 1,
                    [x = at(a), n](int64_t) { return *std::max_element(x, x + n); });
}

/// Rows of about 10.
Array ragged(int64_t rows) {
  const Array offsets = make<int64_t>(rows + 1);
  int64_t* const ends = at<int64_t>(offsets);
  std::poisson_distribution<int> draw(9);
  for (int64_t i = 0; i < rows; ++i) ends[i + 1] = ends[i] + 1 + draw(generator());
  return nest(offsets, uniform(ends[rows]));
}

Trial ragged_sum(int64_t rows) {
  const Array a = ragged(rows);
  const Unnested parts = unnest(a);
  return by_element(parts.values.length() * 8 + rows * 16, calling("sum", a, 1), rows,
                    [parts, x = at(parts.values), ends = at<int64_t>(parts.offsets)](int64_t i) {
                      return total(x, ends[i], ends[i + 1]);
                    });
}

Trial ragged_scale(int64_t rows) {
  const Array a = ragged(rows);
  const Array scales = uniform(rows);
  const Unnested parts = unnest(a);
  const Array out = make(parts.values.length());
  const auto loop = [=] {
    double* __restrict const to = at(out);
    const double* const x = at(parts.values);
    const double* const factors = at(scales);
    const int64_t* const ends = at<int64_t>(parts.offsets);
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = ends[i]; j < ends[i + 1]; ++j) to[j] = x[j] * factors[i];
    }
  };
  return {(out.length() + rows) * 16, calling("multiply", a, scales(Slice{}, new_axis)), loop, out};
}

}  // namespace

std::vector<Workload> workloads() {
  return {
      {"add 8", [] { return add<double>(8); }},
      {"add 1e3", [] { return add<double>(1000); }},
      {"add 1e5", [] { return add<double>(100000); }},
      {"add 1e6", [] { return add<double>(kMillion); }},
      {"add 1e7", [] { return add<double>(10 * kMillion); }},
      {"add 8, 10% missing", [] { return add_missing(8); }},
      {"add 1e6, 10% missing", [] { return add_missing(kMillion); }},
      {"add 1e7, 10% missing", [] { return add_missing(10 * kMillion); }},
      {"times a number 8", [] { return scale(8); }},
      {"times a number 1e5", [] { return scale(100000); }},
      {"int32 + float64 1e6", [] { return add<int32_t>(kMillion); }},
      {"add [::2] 1e6", [] { return add_strided(kMillion); }},
      {"a + b.T 3000x3000", [] { return add_transposed(3000); }},
      {"copy a.T 3000x3000", [] { return copy_transposed(3000); }},
      {"1e6x3 + 3", [] { return add_row(kMillion); }},
      {"exp float32 1e6", [] { return elementary<float>("exp", expf, -10, 10); }},
      {"exp float64 1e6", [] { return elementary<double>("exp", exp, -10, 10); }},
      {"log float32 1e6", [] { return elementary<float>("log", logf, 0.001, 1000); }},
      {"log float64 1e6", [] { return elementary<double>("log", log, 0.001, 1000); }},
      {"sin float32 1e6", [] { return elementary<float>("sin", sinf, -10, 10); }},
      {"sin float64 1e6", [] { return elementary<double>("sin", sin, -10, 10); }},
      {"sum 8", [] { return sum_rows(1, 8); }},
      {"sum 1e5", [] { return sum_rows(1, 100000); }},
      {"sum 1e7", [] { return sum_rows(1, 10 * kMillion); }},
      {"sum 1e6, 10% missing", [] { return sum_missing(kMillion); }},
      {"max 1e5", [] { return max_all(100000); }},
      {"sum axis 1 3000x3000", [] { return sum_rows(3000, 3000); }},
      {"sum axis 0 3000x3000", [] { return sum_columns(3000, 3000); }},
      {"sum axis 1 1e6x3", [] { return sum_rows(kMillion, 3); }},
      {"sum axis 0 1e6x3", [] { return sum_columns(kMillion, 3); }},
      {"ragged row sums 1e6x10", [] { return ragged_sum(kMillion); }},
      {"ragged * row value 1e6x10", [] { return ragged_scale(kMillion); }},
  };
}

}  // namespace lamina::bench
