// Linear algebra and images on every target, and under the sanitizers. The Python tests compare
// them with NumPy and SciPy.

#include "common.hpp"

namespace lamina::test {
namespace {

constexpr const char* kInexact[] = {"float32", "float64", "complex64", "complex128"};

/// Whole numbers, whose sums of products are exact in any order.
Array whole(List<int64_t> shape, std::string_view dtype, int seed = 0) {
  const auto draw = [&](int stream) {
    return call("random_integers", {Value::ints(shape), -9, 10}, {{"seed", 2 * seed + stream}});
  };
  Array x = draw(0);
  if (dtype.starts_with("complex")) {
    const lam_value unit{LAM_VALUE_COMPLEX, nullptr, 0, 0, 0, 1};
    x = call("add", {x, call("multiply", {draw(1), unit})});
  }
  return call("astype", {x, dtype});
}

Array total(const Array& x, int axis, const Array& like) {
  return call("sum", {x, axis}, {{"dtype", like.dtype()}});
}

Array product_by_sums(const Array& a, const Array& b) {
  return total(call("multiply", {a(ellipsis, new_axis), b(ellipsis, new_axis, Slice{}, Slice{})}),
               -2, a);
}

Array adjoint(const Array& x) { return call("conj", {call("matrix_transpose", {x})}); }

bool is_near(const Array& x, const Array& y) {
  const Array gaps = call("abs", {call("subtract", {x, y})});
  return text(call("all", {call("less", {gaps, 1e-2})})) == "true";
}

/// Checks that every target gives the same bits, and returns them.
Array on_all_targets(const auto& compute) {
  const Array first = compute();
  on_each_target([&] { CHECK(compute().equals(first)); });
  return first;
}

TEST_CASE("products are sums of products on every target") {
  const int64_t sizes[][3] = {{1, 1, 1}, {3, 3, 1}, {4, 4, 4},  {2, 5, 3},   {8, 8, 7},
                              {9, 2, 6}, {1, 9, 9}, {13, 9, 2}, {5, 131, 35}};
  for (const char* dtype : {"float32", "float64", "complex64", "complex128", "int32", "int64"}) {
    for (const auto& size : sizes) {
      const auto [m, k, n] = size;
      INFO(dtype << " " << m << " " << k << " " << n);
      const Array a = whole({11, m, k}, dtype);
      const Array b = whole({11, k, n}, dtype, 1);
      const Array expected = product_by_sums(a, b);
      const Array squares = total(call("multiply", {call("conj", {a}), a}), -1, a);
      on_each_target([&] {
        CHECK(call("matmul", {a, b}).equals(expected));
        CHECK(call("matmul", {a.flip({2}), b.flip({1})}).equals(expected));
        CHECK(call("vecdot", {a, a}).equals(squares));
      });
    }
  }
}

TEST_CASE("tall products have every row and column on every target") {
  for (const char* dtype : {"float32", "float64"}) {
    for (const auto& [k, n] : {std::pair{9, 2}, {3, 16}, {10, 37}, {5, 1}}) {
      INFO(dtype << " " << k << " " << n);
      const Array a = whole({2051, k}, dtype);
      const Array b = whole({k, n}, dtype, 1);
      const Array expected = product_by_sums(a, b);
      on_each_target([&] {
        CHECK(call("matmul", {a, b}).equals(expected));
        CHECK(call("matmul", {a.flip({1}), b.flip({0})}).equals(expected));
      });
    }
  }
}

TEST_CASE("elimination gives the same bits on every target and in every lane") {
  for (const char* dtype : kInexact) {
    for (const int64_t n : {1, 2, 3, 4, 8, 9}) {
      INFO(dtype << " " << n);
      const Array exchange = call("eye", {n}, {{"dtype", dtype}}).flip({0});
      const Array a = call("add", {whole({11, n, n}, dtype), call("multiply", {exchange, 99})});
      for (const int64_t sides : {int64_t{1}, n}) {
        const Array b = whole({11, n, sides}, dtype, 1);
        const Array x = on_all_targets([&] { return call("solve", {a, b}); });
        CHECK(is_near(product_by_sums(a, x), b));
        CHECK(call("solve", {a[9], b[9]}).equals(x[9]));
      }
      const Array inverses = on_all_targets([&] { return call("inv", {a}); });
      const Array determinants = on_all_targets([&] { return call("det", {a}); });
      CHECK(is_near(call("multiply", {determinants, call("det", {inverses})}), array("1")));
    }
  }
}

TEST_CASE("factors multiply back") {
  const auto times = [](const Array& a, const Array& b) { return call("matmul", {a, b}); };
  const auto scaled = [](const Array& a, const Array& scales) {
    return call("multiply", {a, scales(ellipsis, new_axis, Slice{})});
  };
  for (const char* dtype : kInexact) {
    INFO(dtype);
    const Array tall = whole({2, 12, 5}, dtype);
    for (const Array& a : {tall, adjoint(tall)}) {
      for (const char* mode : {"reduced", "complete"}) {
        const auto qr = Function("qr").results({a, mode});
        CHECK(is_near(times(qr[0], qr[1]), a));
      }
      const auto svd = Function("svd").results({a, false});
      CHECK(is_near(times(scaled(svd[0], svd[1]), svd[2]), a));
      CHECK(is_near(Function("svd").results({a})[1], call("svdvals", {a})));
      CHECK(is_near(times(a, Function("lstsq").results({a, a})[0]), a));
      CHECK(is_near(times(times(a, call("pinv", {a})), a), a));
    }
    const Array gram = times(adjoint(tall), tall);
    const Array lower = call("cholesky", {gram});
    CHECK(is_near(times(lower, adjoint(lower)), gram));
    const auto eigh = Function("eigh").results({gram});
    CHECK(is_near(times(gram, eigh[1]), scaled(eigh[1], eigh[0])));
    const Array square = tall(Slice{}, Slice{0, 5});
    const auto eig = Function("eig").results({square});
    CHECK(is_near(times(square, eig[1]), scaled(eig[1], eig[0])));
  }
}

TEST_CASE("a bad matrix has its own code, and a place") {
  const Array x = array("[[[1, 0], [0, 1]], [[1, 2], [2, 4]]]");
  CHECK_FAILS(call("cholesky", {x}), VALUE, "the matrix at [1] is not positive definite");
  on_each_target([&] { CHECK_FAILS(call("inv", {x}), VALUE, "the matrix at [1] is singular"); });
  int32_t code = LAM_CODE_NONE;
  try {
    call("svdvals", {array("[[nan]]")});
  } catch (const Error& error) {
    code = error.code();
  }
  CHECK(code == LAM_CODE_LINALG);
}

TEST_CASE("distances and convolutions on every target") {
  for (const char* dtype : {"float32", "float64"}) {
    const Array a = whole({7, 140}, dtype);
    const Array b = whole({35, 140}, dtype, 1);
    const Array gaps = call("subtract", {a(Slice{}, new_axis), b});
    const Array l1 = total(call("abs", {gaps}), -1, a);
    const Array l2 = call("sqrt", {total(call("square", {gaps}), -1, a)});
    on_each_target([&] {
      CHECK(call("cdist", {a, b, "l1"}).equals(l1));
      CHECK(call("cdist", {a, b}).equals(l2));
      CHECK(call("cdist", {b, a}).equals(l2.transpose()));
    });
    on_all_targets([&] { return call("cdist", {a, b, "cosine"}); });
  }
  for (const char* dtype : {"float32", "float64", "int32", "int64", "complex64"}) {
    for (const int64_t width : {3, 21, 150}) {
      const Array image = whole({6, 150}, dtype);
      const Array filter = whole({2, width}, dtype, 1);
      const Array expected = Array::empty(Type(dtype), {7, 149 + width});
      for (int64_t i = 0; i < 2 * width; ++i) {
        const Array part = expected(Slice{i % 2, i % 2 + 6}, Slice{i / 2, i / 2 + 150});
        call("add", {part, call("multiply", {image, filter(i % 2, i / 2)})}, {{"out", part}});
      }
      on_each_target([&] { CHECK(call("convolve2d", {image, filter}).equals(expected)); });
    }
  }
}

TEST_CASE("resampling reads only the image") {
  for (const char* dtype : {"uint8", "int16", "float32", "float64", "complex128"}) {
    for (const char* method : {"nearest", "bilinear"}) {
      const auto constant = [&](int64_t rows, int64_t columns) {
        return call("full", {Value::ints({rows, columns}), 8}, {{"dtype", dtype}});
      };
      const Array x = constant(5, 70);
      for (int angle = -180; angle < 180; angle += 15) {
        CHECK(is_near(call("rotate", {x, angle}, {{"method", method}, {"fill_value", 8}}), x));
      }
      CHECK(is_near(call("resize", {x, Value::ints({33, 600})}, {{"method", method}}),
                    constant(33, 600)));
      const Array y = whole({5, 70}, dtype);
      CHECK(call("rotate", {y, 180}, {{"method", method}}).equals(y.flip()));
    }
  }
}

}  // namespace
}  // namespace lamina::test
