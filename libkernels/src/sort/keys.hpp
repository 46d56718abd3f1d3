// The one order: ascending or descending, then NaN, then missing. Items become integers, their
// keys, which compare as they do. All NaNs have one key, and so have both zeros.
#pragma once

#include <cstdint>

#include "sort/columns.hpp"
#include "sort/key_loops.hpp"

namespace lamina {

struct KeyOptions {
  bool descending = false;
  /// Gives each NaN a key of its own, in their order.
  bool nans_apart = false;
};

/// A contiguous int64 for each item along the first dimension. It may share the items' memory.
/// Only keys of one call can be compared.
Array order_keys(const Array& items, const KeyOptions& options = {});

/// A column of real numbers as keys of the type K, which is at least as wide.
template <class K>
class NumberKeys {
 public:
  /// The numbers are compared as `tag`. So far keys of one tag can be compared across columns, a
  /// NaN has the greatest key, and a missing value any.
  NumberKeys(const Array& column, Tag tag, bool descending = false);

  /// Gives NaN and missing values the keys that follow all others. It leaves no gap, so that the
  /// keys still spread over bins. False if missing values have to share the greatest key.
  bool place_tail(bool nans_apart = false);

  /// The type that the keys are held in, and decode to.
  Tag tag() const { return tag_; }
  const Array& array() const { return array_; }
  K* data() const { return data_of<K>(array_); }
  const Presence& presence() const { return presence_; }
  bool saw(uint32_t bits) const { return (seen_ & bits) != 0; }
  K nan_key() const { return nan_key_; }

  /// Turns keys into numbers of `tag()`, in place. The greatest key gives a NaN if ascending.
  void decode(K* keys, int64_t count) const;

 private:
  Tag tag_;
  K flip_;
  Array array_;
  Presence presence_;
  uint32_t seen_ = 0;
  K nan_key_ = kGreatestKey<K>;
};

}  // namespace lamina
