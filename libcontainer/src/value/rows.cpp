#include "value/rows.hpp"

#include <array>

#include "lamina/strided.h"

namespace lamina::core {

void copy_bits(std::span<const int64_t> shape, const Strided& to, const Strided& from) {
  all_rows(shape, to, from, [&](const Row& row) {
    constexpr int64_t kBits = 8192;
    std::array<uint64_t, kBits / 64> words;
    for (int64_t done = 0; done < row.count; done += kBits) {
      const int64_t count = std::min(kBits, row.count - done);
      lam_bits_read(words.data(), from.base, row.second_offset + done * row.second_stride,
                    row.second_stride, count);
      lam_bits_write(to.base, row.first_offset + done * row.first_stride, row.first_stride,
                     words.data(), count);
    }
    return true;
  });
}

void set_bits(std::span<const int64_t> shape, const Strided& bits) {
  all_rows(shape, bits, {}, [&](const Row& row) {
    lam_bits_fill(bits.base, row.first_offset, row.first_stride, 1, row.count);
    return true;
  });
}

bool all_bits_set(std::span<const int64_t> shape, const Strided& bits) {
  return all_rows(shape, bits, {}, [&](const Row& row) {
    return lam_bits_count(bits.base, row.first_offset, row.first_stride, row.count) == row.count;
  });
}

bool all_fit(std::span<const int64_t> shape, const Type& to, const Type& from, const Strided& data,
             const Strided& bits) {
  return all_rows(shape, data, bits, [&](const Row& row) {
    for (int64_t done = 0; done < row.count; ++done) {
      const int64_t unfit = lam_find_unfit(to.get(), from.get(),
                                           data.base + row.first_offset + done * row.first_stride,
                                           row.first_stride, row.count - done);
      if (unfit < 0) break;
      done += unfit;
      if (bits.base == nullptr ||
          lam_bits_count(bits.base, row.second_offset + done * row.second_stride, 1, 1) != 0) {
        return false;
      }
    }
    return true;
  });
}

}  // namespace lamina::core
