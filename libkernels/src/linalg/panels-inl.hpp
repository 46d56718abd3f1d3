// Panels: a few rows of a matrix, transposed so that each column is two vectors.
#if defined(LAMINA_LINALG_PANELS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LAMINA_LINALG_PANELS_INL_HPP
#undef LAMINA_LINALG_PANELS_INL_HPP
#else
#define LAMINA_LINALG_PANELS_INL_HPP
#endif

#include <algorithm>

#include "engine/vectors-inl.hpp"
#include "linalg/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace lamina::linalg::HWY_NAMESPACE {

using namespace lamina::HWY_NAMESPACE;

template <class T>
inline constexpr int64_t kWide = kVectorBytes / sizeof(T);
template <class T>
inline constexpr int64_t kPanel = 2 * kWide<T>;

/// Transposes `b` into panels of kPanel rows each, padded with zeros.
template <class T>
void pack_panels(T* to, Matrix b) {
  for (int64_t first = 0; first < b.rows; first += kPanel<T>) {
    const Matrix panel = b.some_rows(first, kPanel<T>);
    for (int64_t p = 0; p < b.columns; ++p, to += kPanel<T>) {
      if (panel.rows < kPanel<T>) std::fill_n(to, kPanel<T>, T{});
      for (int64_t j = 0; j < panel.rows; ++j) to[j] = panel.at<T>(j, p);
    }
  }
}

}  // namespace lamina::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
