// argmin and argmax. A row is folded to its extreme, which is then looked for while the row is in
// the cache. Columns keep their best so far.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "engine/host.hpp"
#include "engine/plan.hpp"
#include "lamina/parallel.hpp"
#include "lamina/support/checked.hpp"
#include "reduce/loops.hpp"
#include "reduce/on_device.hpp"
#include "reduce/partials.hpp"
#include "reduce/sequences.hpp"

namespace lamina {
namespace {

/// The first element from `first` on that is present, or `end`.
int64_t next_present(const Piece& piece, int64_t first, int64_t end) {
  while (first < end && !piece.is_present(first)) ++first;
  return first;
}

/// A missing element holds the fold's identity. If the search stops at one, every element that is
/// present equals that too, so the first of those is the answer.
class RowSearch {
 public:
  RowSearch(const Sequences& sequences, const Fold& fold, Tag tag)
      : fold_(fold),
        find_(reduction_loops().find[tag]),
        source_(sequences.source(number_type(tag), fold.identity)),
        nanoseconds_(0.025F * static_cast<float>(fold.size) + source_.nanoseconds()) {}

  void search(const Ranges& rows, int64_t* results) const {
    for_batches(rows, 2 * nanoseconds_, [&](RowBatch& batch) {
      Window window(source_, fold_.size);
      while (batch.next()) {
        int64_t* const own = results + batch.row();
        if (batch.is_long()) {
          *own = search_long(window, batch.start(), batch.size());
        } else if (batch.size() == 0) {
          std::fill_n(own, batch.count(), 0);
        } else {
          search_short(window.read(batch.start(), batch.size()), batch, own);
        }
      }
    });
  }

 private:
  int64_t search_dense(const std::byte* values, int64_t count) const {
    const int64_t offsets[] = {0, count};
    Scalar extreme{};
    int64_t position = 0;
    fold_row(fold_, values, count, extreme.bytes);
    find_(&position, values, offsets, 1, extreme.bytes);
    return position;
  }

  void search_short(const Piece& piece, const RowBatch& batch, int64_t* results) const {
    const int64_t* const offsets = batch.offsets();
    alignas(64) std::byte extremes[kTile * sizeof(double)];
    fold_.rows(extremes, piece.values, offsets, batch.count(), batch.size());
    find_(results, piece.values, offsets, batch.count(), extremes);
    for (int64_t i = 0; piece.mask != nullptr && i < batch.count(); ++i) {
      const int64_t found = next_present(piece, offsets[i] + results[i], offsets[i + 1]);
      results[i] = found < offsets[i + 1] ? found - offsets[i] : 0;
    }
  }

  /// Finds the tile that has the extreme, and reads only that one again.
  int64_t search_long(Window& window, int64_t start, int64_t size) const {
    const int64_t tiles = ceil_div(size, kTile);
    const auto length = [&](int64_t tile) { return std::min(kTile, size - tile * kTile); };
    std::vector<std::byte> extremes(tiles * fold_.size);
    const auto fold_each = [&](Window& own, int64_t first, int64_t last) {
      const int64_t whole = std::min(last, size / kTile) - first;
      if (const std::byte* values = own.in_place(start + first * kTile, whole * kTile)) {
        fold_tiles(fold_, values, whole, &extremes[first * fold_.size]);
        first += whole;
      }
      for (int64_t i = first; i < last; ++i) {
        fold_row(fold_, own.read(start + i * kTile, length(i)).values, length(i),
                 &extremes[i * fold_.size]);
      }
    };
    const int64_t cost = estimate_nanoseconds(size, 0, nanoseconds_);
    if (const int64_t share = ceil_div(tiles, task_count(cost)); share == tiles) {
      fold_each(window, 0, tiles);
    } else {
      parallel_for(ceil_div(tiles, share), cost, [&](int64_t task) {
        Window own(source_, fold_.size);
        fold_each(own, task * share, std::min(tiles, (task + 1) * share));
      });
    }
    for (int64_t i = search_dense(extremes.data(), tiles); i < tiles; ++i) {
      const Piece piece = window.read(start + i * kTile, length(i));
      const int64_t found = next_present(piece, search_dense(piece.values, length(i)), length(i));
      if (found < length(i)) return i * kTile + found;
    }
    return 0;
  }

  const Fold& fold_;
  Find find_;
  Source source_;
  float nanoseconds_;
};

/// Finds each row's first bool that is `wanted`, and reads no further. None may be missing.
void search_bools(const Sequences& sequences, bool wanted, int64_t* results) {
  const Source source = sequences.source(number_type(LAM_TAG_BOOL));
  const auto first_in = [&](Window& window, int64_t start, int64_t size) -> int64_t {
    for (int64_t done = 0; done < size; done += kTile) {
      const int64_t step = std::min(kTile, size - done);
      const auto* bools = reinterpret_cast<const uint8_t*>(window.read(start + done, step).values);
      if (const int64_t found = find_bool(bools, step, wanted); found < step) return done + found;
    }
    return 0;
  };
  const Ranges& rows = sequences.rows();
  for_batches(rows, 0.05F, [&](RowBatch& batch) {
    Window window(source, 1);
    while (batch.next()) {
      for (int64_t row = batch.row(); row < batch.row() + batch.count(); ++row) {
        results[row] = first_in(window, rows.at(row), rows.length(row));
      }
    }
  });
}

/// Keeps in `lists` the list that has each column's best element so far, or -1.
template <class T, bool Greatest>
void keep_best(void* state, int64_t* lists, const Piece& piece, const Slab& slab) {
  auto* const best = static_cast<T*>(state);
  const auto* values = reinterpret_cast<const T*>(piece.values);
  const int64_t width = slab.width;
  const auto is_no_better = [](T value, T than) {
    return Greatest ? value <= than : value >= than;
  };
  const auto consider = [&](int64_t row, int64_t i) {
    const T value = values[row * width + i];
    if (is_no_better(value, best[i]) && lists[i] >= 0) return;
    if (std::isnan(best[i]) || !piece.is_present(row * width + i)) return;  // a NaN stays
    best[i] = value;
    lists[i] = slab.list + row;
  };
  if (width > slab.count) {
    for (int64_t row = 0; row < slab.count; ++row) {
      for (int64_t i = 0; i < width; ++i) consider(row, i);
    }
    return;
  }
  // Down a column, its best stays in a register, and is seldom beaten.
  for (int64_t i = 0; i < width; ++i) {
    for (int64_t row = 0; row < slab.count; ++row) {
      consider(row, i);
      if (lists[i] < 0) continue;
      const T bar = best[i];
      const int64_t last = slab.count - 1;
#pragma GCC unroll 4
      for (; row < last; ++row) {
        if (!is_no_better(values[(row + 1) * width + i], bar)) break;
      }
    }
  }
}

template <bool Greatest>
auto keep_best_for(Tag wide) {
  if (wide == LAM_TAG_FLOAT64) return keep_best<double, Greatest>;
  return wide == LAM_TAG_INT64 ? keep_best<int64_t, Greatest> : keep_best<uint64_t, Greatest>;
}

/// Whether folding a slab of narrow rows into the best so far would change those, as it seldom
/// does. Several rows are taken as one, which fills the vectors.
bool may_beat(const Fold& fold, const std::byte* best, const std::byte* values, const Slab& slab) {
  constexpr int64_t kWidest = 64;
  const int64_t together = kWidest / slab.width;
  if (together < 2 || slab.count < 4 * together) return true;
  const int64_t bytes = slab.width * fold.size;
  alignas(kCacheLine) std::byte before[kWidest * sizeof(double)];
  alignas(kCacheLine) std::byte after[sizeof before];
  for (int64_t at = 0; at < together * bytes; at += sizeof(double)) {
    std::memcpy(before + at, at < bytes ? best + at : before + at - bytes, sizeof(double));
  }
  std::memcpy(after, before, together * bytes);
  const int64_t whole = slab.count / together * together;
  fold.columns(after, values, together * slab.width, slab.count / together);
  fold.columns(after, values + whole * bytes, (slab.count - whole) * slab.width, 1);
  return std::memcmp(before, after, together * bytes) != 0;
}

void search_columns(const Sequences& sequences, Tag wide, bool greatest, int64_t* results) {
  const Fold& fold = (greatest ? max_folds() : min_folds())[wide];
  const auto keep = greatest ? keep_best_for<true>(wide) : keep_best_for<false>(wide);
  const Source source = sequences.source(number_type(wide));
  for_strips(sequences.stacks(), 1, [&](Strip& strip) {
    Window window(source, size_of(wide));
    alignas(64) std::byte best[kTile * sizeof(double)];
    while (strip.next()) {
      const std::span lists(results + strip.result(), strip.width());
      std::fill(lists.begin(), lists.end(), -1);
      std::memset(best, 0, strip.width() * sizeof(double));
      for (Slab slab; strip.next_slab(slab);) {
        const Piece piece = window.read(slab.start, slab.count * slab.width);
        if (may_beat(fold, best, piece.values, slab) || std::ranges::min(lists) < 0) {
          keep(best, lists.data(), piece, slab);
        }
      }
      for (int64_t& list : lists) list = list < 0 ? 0 : sequences.position_of(list, strip.group());
    }
  });
}

}  // namespace

Array extreme_positions(const Reduction& reduction, Tag tag, bool greatest) {
  const Sequences sequences(reduction, Sequences::kInOrder);
  Array positions = reduction.new_partials(number_type(LAM_TAG_INT64));
  if (reduction.device()) {
    find_extremes_on_device(sequences, tag, greatest, data_of<int64_t>(positions));
  } else if (sequences.are_rows() && sequences.rows().total() > kTile * sequences.rows().count &&
             reduction.nested().values.dtype().get() == number_type(LAM_TAG_BOOL)) {
    search_bools(sequences, greatest, data_of<int64_t>(positions));
  } else if (sequences.are_rows()) {
    const RowSearch rows(sequences, (greatest ? max_folds() : min_folds())[tag], tag);
    rows.search(sequences.rows(), data_of<int64_t>(positions));
  } else {
    search_columns(sequences, widest(tag), greatest, data_of<int64_t>(positions));
  }
  return positions;
}

}  // namespace lamina
