// Fourier transforms, against the CPU's.
#include "device/agree.hpp"
#include "lamina/support/format.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

// Rounding errors follow the size of a whole line, which stays below 64 here.
constexpr Tolerance kClose{8, 64};

/// Real numbers `x` and complex ones `z`, of the shape (3, 4, 7).
Both samples(std::string_view real = "float64", std::string_view complex = "complex128") {
  Both both;
  both.let("x", fmt::format("astype(random_normal((3, 4, 7), seed=1), {})", real));
  both.let("z", fmt::format("astype(x + 1j * random_normal((3, 4, 7), seed=2), {})", complex));
  return both;
}

}  // namespace

TEST_CASE("every transform agrees, at odd and even lengths and with each norm") {
  for (const Both& both : {samples("float32", "complex64"), samples()}) {
    for (const char* start : {"fft(z", "ifft(z", "rfft(x", "ihfft(x", "irfft(z", "hfft(z"}) {
      for (const char* rest : {"", ", n=1", ", n=2", ", n=5, norm='ortho'", ", n=16",
                               ", axis=0, norm='forward'", ", n=6, axis=1"}) {
        both.agree(fmt::format("{}{})", start, rest), kClose);
      }
    }
  }
}

TEST_CASE("transforms along several axes agree") {
  const Both both = samples();
  for (const char* start : {"fftn(z", "ifftn(z", "rfftn(x", "ihfftn(x", "irfftn(z", "hfftn(z"}) {
    both.agree(fmt::format("{0}), {0}, s=(9, 2), axes=(2, 0), norm='ortho')", start), kClose);
  }
  both.agree("fftn(z, axes=[])");
}

TEST_CASE("transforms take any layout and type, and leave their input alone") {
  Both both = samples();
  // The second row of reals does not start at a whole complex number, as cuFFT wants.
  both.agree("rfft(x[0, 1]), rfft(x[:, ::-1, ::2]), fft(z.T), fft(z.T, axis=0)", kClose);
  both.agree("fft(broadcast_to(z[0, 0], (2, 7))), irfft(z[::-1], axis=1), fft(x)", kClose);
  both.agree("fft(z[:0]), rfft(x[:, :0]), fft(z[..., :0], n=3)");
  both.let("small", "astype(3 * x, int8)").agree("rfft(small)", kClose);
  both.let("lists", "unflatten(x[0], [1, 0, 3])").agree("rfft(lists)", kClose);
  both.agree("irfft(z), hfft(z), ifft(z), ihfft(x)", kClose);
  both.agree("x, z");
  both.agree("fft(z, out=z)", kClose);
  both.agree_to_fail("rfft(z)");
  both.agree_to_fail("fft(mask(x, x != x[1, 2, 3]))");
}

TEST_CASE("more lengths than the back end keeps plans for") {
  const Both both = samples();
  for (int i = 0; i < 40; ++i) both.agree(fmt::format("fft(z[0], n={})", 1 + i % 20), kClose);
}

TEST_CASE("frequencies and shifts stay on the GPU") {
  const Both both = samples();
  both.agree("fftfreq(5, 0.1, device=DEVICE), rfftfreq(6, dtype=float32, device=DEVICE)");
  both.agree("fftshift(x), ifftshift(z, axes=-1)");
}
