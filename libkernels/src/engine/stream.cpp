#include "engine/stream.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "engine/arrays.hpp"
#include "engine/nested.hpp"
#include "lamina/strided.h"

namespace lamina {

View View::of(const lam_array* array, size_t ndim) {
  View view;
  lam_place data{};
  lam_place validity{};
  lam_array_places(array, &data, &validity);
  view.type = lam_array_dtype(array);
  view.data = static_cast<std::byte*>(lam_array_data(array));
  view.optional = (lam_type_flags(view.type) & LAM_TYPE_OPTIONAL) != 0;
  view.bitmap = static_cast<uint8_t*>(lam_block_data(validity.block));
  view.bit_offset = validity.offset;
  view.device = Device(lam_block_device(data.block)).processor().get();
  view.strides.resize(ndim);
  view.bit_strides.resize(ndim);
  const size_t own = lam_array_ndim(array);
  const int64_t* shape = lam_array_shape(array);
  for (size_t dim = 0; dim < own; ++dim) {
    if (shape[dim] == 1) continue;
    view.strides[ndim - own + dim] = data.strides[dim];
    if (validity.block != nullptr) view.bit_strides[ndim - own + dim] = validity.strides[dim];
  }
  return view;
}

View View::constant(const lam_type* type, const void* value, size_t ndim) {
  View view;
  view.type = type;
  view.data = static_cast<std::byte*>(const_cast<void*>(value));
  view.strides.resize(ndim);
  view.bit_strides.resize(ndim);
  return view;
}

View View::made(const lam_type* type, const TileMaker& maker, std::span<const int64_t> shape) {
  View view = constant(type, nullptr, shape.size());
  view.maker = &maker;
  int64_t stride = 1;
  for (size_t dim = shape.size(); dim-- > 0; stride *= shape[dim]) {
    if (shape[dim] != 1) view.bit_strides[dim] = stride;
  }
  return view;
}

void View::permute(std::span<const int64_t> order) {
  for (Ints* old : {&strides, &bit_strides}) {
    Ints moved;
    for (const int64_t dim : order) moved.push_back((*old)[dim]);
    *old = std::move(moved);
  }
}

void View::advance(size_t dim, int64_t steps) {
  data += steps * strides[dim];
  bit_offset += steps * bit_strides[dim];
}

Walk::Walk(std::span<const int64_t> shape, std::span<const int64_t> strides) {
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] == 1) continue;
    if (!dims_.empty() && dims_.back().stride == shape[dim] * strides[dim]) {
      dims_.back() = {dims_.back().extent * shape[dim], strides[dim]};
    } else {
      dims_.push_back({shape[dim], strides[dim]});
    }
  }
  if (dims_.empty()) dims_.push_back({1, 0});
  int64_t count = 1;
  for (size_t dim = dims_.size(); dim-- > 0; count *= dims_[dim].extent) {
    if (dims_[dim].stride != 0) continue;
    period_ = count;
    span_ = count * dims_[dim].extent;
  }
}

int64_t Walk::distance(int64_t position) const {
  int64_t sum = 0;
  for (size_t dim = dims_.size() - 1; dim > 0; --dim) {
    sum += position % dims_[dim].extent * dims_[dim].stride;
    position /= dims_[dim].extent;
  }
  return sum + position * dims_[0].stride;
}

int64_t Walk::in_rows(int64_t start, int64_t length, int64_t count, int64_t& first,
                      int64_t& between) const {
  const int64_t width = inner_extent();
  first = distance(start);
  between = length * inner_stride();
  if (dims_.size() == 1 || width != length || start % width != 0) {
    return std::min(count, (width - start % width) / length);
  }
  const Dim& outer = dims_[dims_.size() - 2];
  between = outer.stride;
  return std::min(count, outer.extent - start / width % outer.extent);
}

template <class Visit>
void Walk::for_each_grid(int64_t start, int64_t count, const Visit& visit) const {
  if (dims_.size() == 1) return visit(0, start * inner_stride(), 0, 1, count);
  const int64_t width = inner_extent();
  const Dim& outer = dims_[dims_.size() - 2];
  for (int64_t done = 0; done < count;) {
    const int64_t position = start + done;
    const int64_t columns = std::min(width - position % width, count - done);
    int64_t rows = 1;
    if (columns == width) {
      rows = std::min((count - done) / width, outer.extent - position / width % outer.extent);
    }
    visit(done, distance(position), outer.stride, rows, columns);
    done += rows * columns;
  }
}

Stream::Stream(std::span<const int64_t> shape, const View& view)
    : view_(&view), loops_(&tile_loops()), size_(lam_type_itemsize(view.type)) {
  const size_t skipped = view.spread ? 1 : 0;
  shape = shape.subspan(skipped);
  count_ = element_count(shape);
  values_ = Walk(shape, std::span(view.strides).subspan(skipped));
  if (view.optional || view.maker != nullptr)
    bits_ = Walk(shape, std::span(view.bit_strides).subspan(skipped));
  if (view.spread) {
    offsets_ = offsets_of(view.spread->offsets);
  } else if (values_.inner_stride() == size_) {
    auto addresses = reinterpret_cast<uintptr_t>(view.data);
    for (const int64_t stride : view.strides) addresses |= static_cast<uintptr_t>(stride);
    is_dense_ = (addresses & (lam_type_align(view.type) - 1)) == 0;
  }
}

bool Stream::needs_cast(const lam_type* type) const {
  if (type == view_->type) return false;
  const Tag tag = lam_type_tag(view_->type);
  const bool swapped = (lam_type_flags(view_->type) & LAM_TYPE_BIG_ENDIAN) != 0;
  return is_number(tag) && (tag != lam_type_tag(type) || swapped);
}

DenseRows Stream::dense_rows(int64_t start, int64_t length, int64_t count) const {
  if (!is_dense_) return {};
  int64_t first = 0;
  int64_t stride = 0;
  count = values_.in_rows(start, length, count, first, stride);
  return {view_->data + first, stride, count};
}

void Stream::seek(int64_t item) {
  const int64_t wanted = item + offsets_[0];
  if (offsets_[list_] <= wanted && wanted < offsets_[list_ + 1]) return;
  const bool is_next = list_ + 2 < std::ssize(offsets_) && offsets_[list_ + 1] <= wanted &&
                       wanted < offsets_[list_ + 2];
  list_ = is_next
              ? list_ + 1
              : std::upper_bound(offsets_.begin(), offsets_.end(), wanted) - offsets_.begin() - 1;
}

template <class Visit>
void Stream::for_each_spread(const Walk& walk, int64_t stride, int64_t start, int64_t count,
                             const Visit& visit) {
  const Spread& spread = *view_->spread;
  const bool is_line = walk.inner_extent() == count_;
  int64_t item = start / count_;
  int64_t inner = start % count_;
  seek(item);
  item += offsets_[0];
  for (int64_t i = 0; i < count; ++item, inner = 0) {
    while (offsets_[list_ + 1] <= item) ++list_;
    const int64_t first = (spread.start(list_) + (item - offsets_[list_]) * spread.step) * stride;
    for (; inner < count_ && i < count; ++inner, ++i) {
      visit(i, first + (is_line ? inner * walk.inner_stride() : walk.distance(inner)));
    }
  }
}

void Stream::make(int64_t start, int64_t count, std::byte* tile) const {
  // A maker is slow to start, so near positions are picked out of one run.
  constexpr int64_t kRun = 512;
  const auto steps_within = [](int64_t room, int64_t stride) {
    return stride == 0 ? kTile : room / std::abs(stride) + 1;
  };
  const int64_t stride = bits_.inner_stride();
  const int64_t most_columns = stride == 1 ? kTile : steps_within(kRun - 1, stride);
  const auto make_grid = [&](std::byte* to, int64_t first, int64_t row_stride, int64_t rows,
                             int64_t columns) {
    if (stride == 1 && rows == 1) return (*view_->maker)(first, columns, to);
    alignas(64) std::byte run[kRun * size_of(LAM_TAG_COMPLEX128) + kTileSlack];
    const int64_t down = (rows - 1) * row_stride;
    const int64_t across = (columns - 1) * stride;
    const int64_t below = -std::min<int64_t>(down, 0) - std::min<int64_t>(across, 0);
    (*view_->maker)(first - below, std::abs(down) + std::abs(across) + 1, run);
    loops_->copy(size_, {to, columns * size_, size_},
                 {run + below * size_, row_stride * size_, stride * size_}, rows, columns);
  };
  bits_.for_each_grid(
      start, count,
      [&](int64_t done, int64_t first, int64_t row_stride, int64_t rows, int64_t columns) {
        const int64_t room = kRun - 1 - (columns - 1) * std::abs(stride);
        const int64_t most_rows = room < 0 ? 1 : steps_within(room, row_stride);
        for (int64_t row = 0; row < rows; row += most_rows) {
          for (int64_t column = 0; column < columns; column += most_columns) {
            make_grid(tile + (done + row * columns + column) * size_,
                      view_->bit_offset + first + row * row_stride + column * stride, row_stride,
                      std::min(most_rows, rows - row), std::min(most_columns, columns - column));
          }
        }
      });
}

void Stream::gather(int64_t start, int64_t count, std::byte* tile) {
  if (view_->maker != nullptr) return make(start, count, tile);
  std::byte* const data = view_->data;
  if (!view_->spread) {
    return values_.for_each_grid(
        start, count,
        [&](int64_t done, int64_t distance, int64_t row_stride, int64_t rows, int64_t columns) {
          loops_->copy(size_, {tile + done * size_, columns * size_, size_},
                       {data + distance, row_stride, values_.inner_stride()}, rows, columns);
        });
  }
  const int64_t stride = view_->strides[0];
  if (count_ == 1 && view_->spread->step == 0 && view_->spread->starts.empty()) {
    seek(start);
    list_ += loops_->repeat(size_, tile, data + list_ * stride, stride, &offsets_[list_],
                            start + offsets_[0], count);
  } else if (size_ == 8) {  // a constant size needs no call
    for_each_spread(values_, stride, start, count, [=](int64_t i, int64_t distance) {
      std::memcpy(tile + i * 8, data + distance, 8);
    });
  } else {
    for_each_spread(values_, stride, start, count, [&](int64_t i, int64_t distance) {
      std::memcpy(tile + i * size_, data + distance, size_);
    });
  }
}

void Stream::read(int64_t start, int64_t count, std::byte* tile, const lam_type* cast,
                  std::byte* spare) {
  if (cast == nullptr) return gather(start, count, tile);
  const int64_t cast_size = lam_type_itemsize(cast);
  const bool is_plain = !view_->spread && view_->maker == nullptr;
  if (int64_t first = 0; is_plain && values_.in_line(start, count, first)) {
    lam_convert(cast, tile, cast_size, view_->type, view_->data + first, values_.inner_stride(),
                count);
  } else {
    gather(start, count, spare);
    lam_convert(cast, tile, cast_size, view_->type, spare, size_, count);
  }
}

void Stream::write(int64_t start, int64_t count, std::byte* tile, const lam_type* cast,
                   std::byte* spare) const {
  if (cast != nullptr) {
    const int64_t cast_size = lam_type_itemsize(cast);
    if (int64_t first = 0; values_.in_line(start, count, first)) {
      return lam_convert(view_->type, view_->data + first, values_.inner_stride(), cast, tile,
                         cast_size, count);
    }
    lam_convert(view_->type, spare, size_, cast, tile, cast_size, count);
    tile = spare;
  }
  values_.for_each_grid(
      start, count,
      [&](int64_t done, int64_t distance, int64_t row_stride, int64_t rows, int64_t columns) {
        loops_->copy(size_, {view_->data + distance, row_stride, values_.inner_stride()},
                     {tile + done * size_, columns * size_, size_}, rows, columns);
      });
}

const uint8_t* Stream::dense_bits(int64_t start, int64_t count) const {
  int64_t first = 0;
  if (view_->spread || bits_.inner_stride() != 1 || !bits_.in_line(start, count, first)) {
    return nullptr;
  }
  first += view_->bit_offset;
  return first % 8 == 0 ? view_->bitmap + first / 8 : nullptr;
}

void Stream::read_mask(int64_t start, int64_t count, uint64_t* mask) {
  if (const uint8_t* const bits = count % 64 == 0 ? dense_bits(start, count) : nullptr) {
    for (int64_t i = 0; i < count / 64; ++i) std::memcpy(mask + i, bits + i * 8, 8);
    return;
  }
  const uint8_t* const bitmap = view_->bitmap;
  const int64_t origin = view_->bit_offset;
  const int64_t stride = bits_.inner_stride();
  if (int64_t first = 0; !view_->spread && bits_.in_line(start, count, first)) {
    return lam_bits_read(mask, bitmap, origin + first, stride, count);
  }
  uint8_t present[kTile + kTileSlack];
  if (view_->spread) {
    for_each_spread(bits_, view_->bit_strides[0], start, count,
                    [&](int64_t i, int64_t bit) { present[i] = is_set(bitmap, origin + bit); });
  } else {
    bits_.for_each_grid(
        start, count,
        [&](int64_t done, int64_t first, int64_t row_stride, int64_t rows, int64_t columns) {
          for (int64_t row = 0; row < rows; ++row, done += columns) {
            const int64_t bit = origin + first + row * row_stride;
            if (columns >= 32) {
              lam_bits_read(mask, bitmap, bit, stride, columns);
              loops_->expand(present + done, mask, columns);
            } else {
              for (int64_t i = 0; i < columns; ++i) {
                present[done + i] = is_set(bitmap, bit + i * stride);
              }
            }
          }
        });
  }
  std::memset(present + count, 0, 64);
  loops_->pack(mask, present, count);
}

void Stream::write_mask(int64_t start, int64_t count, const uint64_t* mask) const {
  uint8_t* const bitmap = view_->bitmap;
  const int64_t stride = bits_.inner_stride();
  bits_.for_each_grid(
      start, count,
      [&](int64_t done, int64_t first, int64_t row_stride, int64_t rows, int64_t columns) {
        for (int64_t row = 0; row < rows; ++row, done += columns) {
          const int64_t bit = view_->bit_offset + first + row * row_stride;
          if (mask == nullptr) {
            lam_bits_fill(bitmap, bit, stride, 1, columns);
          } else if (done == 0 && stride == 1 && bit % 8 == 0 && columns % 64 == 0) {
            for (int64_t i = 0; i < columns / 64; ++i) {
              std::memcpy(bitmap + bit / 8 + i * 8, mask + i, 8);
            }
          } else if (done == 0) {
            lam_bits_write(bitmap, bit, stride, mask, columns);
          } else {
            uint64_t part[kTile / 64];
            lam_bits_read(part, mask, done, 1, columns);
            lam_bits_write(bitmap, bit, stride, part, columns);
          }
        }
      });
}

}  // namespace lamina
