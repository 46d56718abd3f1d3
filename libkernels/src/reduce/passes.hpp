// The two passes of which every reduction is made. Both fold pairwise, and group the elements by
// the shape alone, so the result does not depend on the number of threads.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/program.hpp"
#include "reduce/fold.hpp"

namespace lamina {

/// The elements to fold, in C order of a shape: a lane of a program, whatever its steps are.
struct Source {
  Program program;
  Lane lane;
  Ints shape;
  std::vector<View> views;
  const void* filler = nullptr;  // stands in for a missing element, unless it is null
  Device device{};               // where it is folded, and where the results lie

  /// For each element, beyond the time to move it.
  float nanoseconds() const;
};

/// One thread's tiles of a source, with the filler in place.
class Tiles {
 public:
  Tiles(const Source& source, int64_t size) : source_(source), size_(size) {}

  /// At most kTile elements, valid until the next call.
  const std::byte* read(int64_t start, int64_t count);
  /// The same with anything in the place of those that are missing.
  const std::byte* read_unfilled(int64_t start, int64_t count);
  /// Runs all steps of the program but the last `left_out`, for a caller that reads other lanes.
  const Machine& run(int64_t start, int64_t count, size_t left_out);
  /// Which of those are present; null if all are.
  const uint64_t* mask() const { return machine_ ? machine_->mask(source_.lane) : nullptr; }
  /// Any number of elements in the array's own memory, if they are all there as they are wanted.
  /// Otherwise null.
  const std::byte* in_place(int64_t start, int64_t count);
  /// The same for elements with `?`. Their bits are null unless they too are there as a mask.
  struct Masked {
    const std::byte* values = nullptr;
    const uint8_t* bits = nullptr;
  };
  Masked masked_in_place(int64_t start, int64_t count);

 private:
  const std::byte* first_load_in_place(int64_t start, int64_t count);

  const Source& source_;
  int64_t size_;
  Pacer pacer_;  // for what is read in place
  // Each is made on first use.
  std::optional<Machine> machine_;
  std::optional<Stream> stream_;
  std::unique_ptr<std::byte[]> filled_;
};

/// Consecutive ranges: range i is from `at(i)` up to `at(i + 1)`.
struct Ranges {
  int64_t count = 0;
  int64_t scale = 1;
  const int64_t* offsets = nullptr;  // without them, every range has `scale` items
  const lam_array* owner = nullptr;  // of the offsets, if they are those of a level

  int64_t at(int64_t i) const { return (offsets != nullptr ? offsets[i] - offsets[0] : i) * scale; }
  int64_t length(int64_t i) const { return at(i + 1) - at(i); }
  int64_t total() const { return at(count); }
  /// So many of them from `first` on, with their items counted from there.
  Ranges some(int64_t first, int64_t how_many) const {
    return {how_many, scale, offsets != nullptr ? offsets + first : nullptr};
  }
  /// The first range of part `part` of `parts` that have about the same items and ranges in all.
  int64_t cut(int64_t part, int64_t parts) const;
};

/// Folds each of `count` whole tiles that follow each other into one result.
void fold_tiles(const Fold& fold, const std::byte* values, int64_t count, std::byte* results);

/// Folds each range of the source's elements into one result.
void fold_rows(const Fold& fold, const Source& source, const Ranges& rows, std::byte* results);

/// Groups of lists. The lists of a group are laid over each other from their first elements on.
struct Stacks {
  Ranges lists;                      // of the source's elements
  Ranges groups;                     // of members
  const int64_t* members = nullptr;  // each one's list; without them, member i is list i
  Ranges results;                    // for each group, as long as its longest list or longer
};

/// Folds the elements that lie over each other into one result each.
void fold_columns(const Fold& fold, const Source& source, const Stacks& stacks, std::byte* results);

/// Writes `count` identities.
void fill_identity(const Fold& fold, std::byte* results, int64_t count);

}  // namespace lamina
