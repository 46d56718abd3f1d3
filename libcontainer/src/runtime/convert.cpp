#include "runtime/convert.hpp"

#include <algorithm>
#include <limits>

#include "lamina/strided.h"

namespace lamina {
namespace {

constexpr int64_t kPiece = 256;
constexpr int64_t kLargestNumber = 16;

/// Which values of one real type another can hold.
class FitCheck {
 public:
  FitCheck(Format to, Format from) noexcept {
    if (from.tag == LAM_TAG_BOOL || to.tag == from.tag) return;
    if (!to.is_float()) {
      const int64_t least = least_of(to);
      const uint64_t most = most_of(to);
      if (from.is_float()) {
        set(Kind::kWhole, static_cast<double>(least), static_cast<double>(most) + 1);
      } else {
        set_range(from, least, most);
      }
    } else if (to.tag == LAM_TAG_FLOAT16) {
      constexpr int64_t kRoundsToInfinity = 65520;
      if (from.is_float()) {
        set(Kind::kFinite, 0, kRoundsToInfinity);
      } else {
        set_range(from, 1 - kRoundsToInfinity, kRoundsToInfinity - 1);
      }
    } else if (to.tag == LAM_TAG_FLOAT32 && from.tag == LAM_TAG_FLOAT64) {
      set(Kind::kFinite, 0, 0x1.ffffffp127);
    }
  }

  /// Holds zero and nothing else.
  static FitCheck only_zero() noexcept {
    FitCheck check;
    check.set(Kind::kWhole, 0, 1);
    return check;
  }

  /// Values are widened to 64 bits, which is exact, so that three loops serve all types.
  int64_t find_unfit(Format format, const std::byte* from, int64_t stride,
                     int64_t count) const noexcept {
    if (kind_ == Kind::kAnything) return -1;
    const int32_t target = lam_simd_target_id();
    const CastLoops& loops = kCastTargets[target];
    const Format wide = Format::native(kind_ == Kind::kRange ? LAM_TAG_INT64 : LAM_TAG_FLOAT64);
    const Converter widen(wide, format, target);
    const bool ready = same_bytes(wide, format) && stride == wide.size();
    alignas(64) std::byte buffer[kPiece * 8];
    for (int64_t done = 0; done < count; done += kPiece) {
      const int64_t piece = std::min(kPiece, count - done);
      const std::byte* values = from + done * stride;
      if (!ready) {
        widen(buffer, wide.size(), values, stride, piece);
        values = buffer;
      }
      const int64_t found = kind_ == Kind::kRange ? loops.find_outside(values, piece, first_, span_)
                            : kind_ == Kind::kWhole
                                ? loops.find_inexact(values, piece, least_, end_)
                                : loops.find_huge(values, piece, end_);
      if (found >= 0) return done + found;
    }
    return -1;
  }

 private:
  enum class Kind : uint8_t { kAnything, kRange, kWhole, kFinite };

  FitCheck() = default;

  static uint64_t most_of(Format integer) noexcept {
    if (integer.tag == LAM_TAG_BOOL) return 1;
    const int unused = 64 - (8 << integer.width) + (integer.is_signed() ? 1 : 0);
    return std::numeric_limits<uint64_t>::max() >> unused;
  }
  static int64_t least_of(Format integer) noexcept {
    return integer.is_signed() ? -static_cast<int64_t>(most_of(integer)) - 1 : 0;
  }

  void set(Kind kind, double least, double end) noexcept {
    kind_ = kind;
    least_ = least;
    end_ = end;
  }
  void set_range(Format from, int64_t least, uint64_t most) noexcept {
    if (least <= least_of(from) && most >= most_of(from)) return;
    kind_ = Kind::kRange;
    first_ = static_cast<uint64_t>(std::max(least, least_of(from)));
    span_ = std::min(most, most_of(from)) - first_;
  }

  Kind kind_ = Kind::kAnything;
  uint64_t first_ = 0;
  uint64_t span_ = 0;
  double least_ = 0;
  double end_ = 0;
};

Move move_for(const MoveLoops& loops, int64_t size) noexcept {
  return loops.move[std::countr_zero(static_cast<uint64_t>(size))];
}

/// The tag of bool or a real number in the host's byte order, or else 0.
int32_t native_real_tag(const lam_type* type) noexcept {
  const int32_t tag = lam_type_tag(type);
  return tag < kRealTags && (lam_type_flags(type) & LAM_TYPE_BIG_ENDIAN) == 0 ? tag : 0;
}

[[gnu::noinline]] void convert_in_steps(const lam_type* to_type, std::byte* to, int64_t to_stride,
                                        const lam_type* from_type, const std::byte* from,
                                        int64_t from_stride, int64_t count) noexcept {
  const Format to_format = Format::of(to_type);
  const Format from_format = Format::of(from_type);
  if (!to_format.is_number() || !from_format.is_number()) return;
  Converter(to_format, from_format, lam_simd_target_id())(to, to_stride, from, from_stride, count);
}

}  // namespace

Converter::Converter(Format to, Format from, int32_t target) noexcept {
  const CastLoops& loops = kCastTargets[target];
  const bool both_parts = from.complex && (to.complex || to.tag == LAM_TAG_BOOL);
  from_size_ = both_parts ? from.size() : from.part().size();
  to_size_ = to.size();
  gather_ = move_for(kMoveTargets[target], from_size_);
  scatter_ = move_for(kMoveTargets[target], to_size_);

  if (same_bytes(to.part(), from.part())) to.swapped = from.swapped = false;
  if (from.swapped) add(loops.swap[from.width], both_parts);
  if (const Cast direct = loops.cast[to.tag][from.tag]) {
    add(direct, both_parts);
  } else if (to.tag != from.tag && (to.is_float() || from.is_float())) {
    // float32 holds every 16-bit float, and every integer that does not overflow float16.
    add(loops.cast[LAM_TAG_FLOAT32][from.tag], both_parts);
    add(loops.cast[to.tag][LAM_TAG_FLOAT32], both_parts);
  }
  if (to.swapped) add(loops.swap[to.width], both_parts);
  if (both_parts && !to.complex) add(loops.cast[LAM_TAG_BOOL][LAM_TAG_UINT16], false);
  if (to.complex && !both_parts) add(loops.add_zero_parts[to.width], false);
}

void Converter::add(Cast cast, bool both_parts) noexcept {
  steps_[step_count_++] = {cast, both_parts ? 2 : 1};
}

void Converter::operator()(std::byte* to, int64_t to_stride, const std::byte* from,
                           int64_t from_stride, int64_t count) const noexcept {
  if (step_count_ == 0) {
    scatter_(to, to_stride, from, from_stride, count, to_size_);
  } else if (step_count_ == 1 && to_stride == to_size_ && from_stride == from_size_) {
    steps_[0].cast(to, from, count * steps_[0].parts);
  } else if (count == 1) {
    run_steps(to, to_size_, from, from_size_, 1);
  } else if (from_stride == 0) {
    std::byte value[kLargestNumber];
    run_steps(value, to_size_, from, from_size_, 1);
    scatter_(to, to_stride, value, 0, count, to_size_);
  } else {
    run_steps(to, to_stride, from, from_stride, count);
  }
}

void Converter::run_steps(std::byte* to, int64_t to_stride, const std::byte* from,
                          int64_t from_stride, int64_t count) const noexcept {
  alignas(64) std::byte buffers[2][kPiece * kLargestNumber];
  const bool dense_target = to_stride == to_size_;
  for (int64_t done = 0; done < count; done += kPiece) {
    const int64_t piece = std::min(kPiece, count - done);
    const std::byte* values = from + done * from_stride;
    std::byte* target = to + done * to_stride;
    if (from_stride != from_size_) {
      gather_(buffers[1], from_size_, values, from_stride, piece, from_size_);
      values = buffers[1];
    }
    for (int i = 0; i < step_count_; ++i) {
      std::byte* result = dense_target && i == step_count_ - 1 ? target : buffers[i % 2];
      steps_[i].cast(result, values, piece * steps_[i].parts);
      values = result;
    }
    if (!dense_target) scatter_(target, to_stride, values, to_size_, piece, to_size_);
  }
}

}  // namespace lamina

using namespace lamina;

Cast lam_private_cast_loop(const lam_type* to_type, const lam_type* from_type) {
  return kCastTargets.current().cast[native_real_tag(to_type)][native_real_tag(from_type)];
}

void lam_convert(const lam_type* to_type, void* to, int64_t to_stride, const lam_type* from_type,
                 const void* from, int64_t from_stride, int64_t count) {
  if (count <= 0) return;
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  // The engine calls this for each tile, nearly always for what a single loop can do.
  const int32_t to_tag = native_real_tag(to_type);
  const int32_t from_tag = to_type == from_type ? to_tag : native_real_tag(from_type);
  if (to_tag != 0 && from_tag != 0) {
    const int64_t to_size = int64_t{1} << kWidths[to_tag];
    if (to_tag == from_tag && to_tag != LAM_TAG_BOOL) {
      const Move move = kMoveTargets.current().move[kWidths[to_tag]];
      move(target, to_stride, source, from_stride, count, to_size);
      return;
    }
    const Cast cast = kCastTargets.current().cast[to_tag][from_tag];
    if (cast != nullptr && to_stride == to_size && from_stride == int64_t{1} << kWidths[from_tag]) {
      cast(target, source, count);
      return;
    }
  }
  convert_in_steps(to_type, target, to_stride, from_type, source, from_stride, count);
}

int64_t lam_find_unfit(const lam_type* to_type, const lam_type* from_type, const void* from,
                       int64_t from_stride, int64_t count) {
  const Format to = Format::of(to_type);
  const Format source = Format::of(from_type);
  if (count <= 0) return -1;
  if (!to.is_number() || !source.is_number()) return 0;
  if (from_stride == 0) count = 1;

  const auto* values = static_cast<const std::byte*>(from);
  const Format part = source.part();
  const FitCheck check(to.part(), part);
  const int64_t real = check.find_unfit(part, values, from_stride, count);
  if (!source.complex) return real;
  const int64_t imaginary =
      (to.complex ? check : FitCheck::only_zero())
          .find_unfit(part, values + part.size(), from_stride, real < 0 ? count : real);
  return imaginary >= 0 ? imaginary : real;
}
