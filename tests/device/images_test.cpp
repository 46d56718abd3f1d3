// Convolving, rotating and resizing.
#include "device/agree.hpp"
#include "lamina/support/format.hpp"

using namespace lamina;
using namespace lamina::test;

TEST_CASE("convolutions agree in every mode") {
  Both both;
  // Whole numbers, whose sums are exact in any order.
  both.let("x", "astype(random_integers((3, 9, 13), -9, 9, seed=1), float32)");
  both.let("f", "astype(random_integers((2, 4, 3), -9, 9, seed=2), float32)");
  for (const char* mode : {"full", "same", "valid"}) {
    for (const char* text : {"convolve2d(x[:, None], f, '{}')", "convolve2d(f[0], x[0], '{}')",
                             "convolve2d(x[0].T, f[0, ::-1], '{}')", "convolve(x, f[0, 0], '{}')",
                             "convolve(f[0, :, 0], x[0, 0], '{}')", "convolve(x[0], x[1], '{}')"}) {
      both.agree(fmt::format(fmt::runtime(text), mode), {0.5});
    }
  }
  both.agree("convolve2d(x[0, :2], f[0], 'same'), convolve2d(x[0, :1, :1], f[0, :1, :1])", {0.5});
  both.agree("convolve(x[:0], f[0, 0]), convolve(x, f[0, 0, :0]), convolve2d(x[:, :0], f[0])");
  both.agree_to_fail("convolve2d(x[0, :2], f[0], 'valid')");
  // An infinite weight meets nothing outside the signal.
  both.let("edge", "astype([1, inf, 2], float32)").agree("convolve(x[0, 0], edge)", {0.5});
}

TEST_CASE("convolutions take every type, and long filters") {
  Both both;
  both.let("n", "random_integers(1500, -100, 100, seed=3)");
  for (const char* type : {"bool", "int8", "int64", "float16"}) {
    INFO(type);
    both.let("x", fmt::format("astype(n, {})", type)).agree("convolve(x[:40], x[50:55])", {0.5});
  }
  both.let("z", "n[:60] + 1j * n[60:120]").agree("convolve(z[:40], z[50:55])", {0.5});
  both.let("long", "astype(n / 7, float32)").agree("convolve(long, long[20:], 'valid')", {1});
}

TEST_CASE("rotating and resizing give the CPU's bits") {
  Both both;
  both.let("r", "random_uniform((2, 11, 14), 0, 255, seed=4)");
  for (const char* type : {"uint8", "float32", "float64"}) {
    both.let("x", fmt::format("astype(r, {})", type));
    for (const char* method : {"nearest", "bilinear"}) {
      INFO(type);
      for (const char* text :
           {"rotate(x, 33, method='{}', fill_value=7)", "rotate(x, -90, method='{}', expand=True)",
            "rotate(x[:, ::-1, 1::2], 205.5, method='{}', expand=True)",
            "resize(x, (25, 9), method='{}')", "resize(matrix_transpose(x), (5, 30), method='{}')",
            "resize(x[:, :1, :1], (2, 3), method='{}')"}) {
        both.agree(fmt::format(fmt::runtime(text), method));
      }
    }
  }
  both.let("n", "astype(r, int32)").let("z", "r + 1j * r[::-1]");
  both.agree("rotate(n, 10), resize(z, (4, 20)), rotate(z, 45, fill_value=1j)");
  both.let("odd", "where(r > 200, nan, where(r < 30, inf, r))");
  both.agree("rotate(odd, 180), rotate(odd, 20, fill_value=nan), resize(odd, (11, 14))");
  both.agree("rotate(r[:0], 5), rotate(r[:, :0], 45, expand=True), resize(r, (0, 3))");
  both.agree_to_fail("resize(r[:, :0], (2, 2))");
}

TEST_CASE("angles on the GPU broadcast against the images") {
  Both both;
  both.let("x", "random_uniform((2, 8, 8), seed=5)").let("angles", "[[12.5], [-400], [1e15]]");
  both.agree("rotate(x, angles)", {64, 1});
  both.agree("rotate(x, angles[0, 0], expand=True)");
  both.let("quarters", "[[90], [-180], [630]]").agree("rotate(x, quarters)");
  both.let("bad", "[[1], [inf], [nan]]").agree_to_fail("rotate(x, bad)");
  both.agree_to_fail("rotate(x, bad[2, 0])");
}
