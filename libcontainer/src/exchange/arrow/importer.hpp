// Making columns of Arrow's rows. import.cpp has the nested layouts and the entry points,
// import_leaves.cpp those that hold values.
#pragma once

#include <memory>
#include <vector>

#include "exchange/arrow/rows.hpp"
#include "lamina/exchange.hpp"

namespace lamina::exchange {

class Importer {
 public:
  using Owner = std::shared_ptr<const ArrowOwner<ArrowArray>>;

  /// `owner` holds all the rows that will be imported. Without one, nothing is shared.
  Importer(Owner owner, bool follow_schema) noexcept
      : owner_(std::move(owner)), follow_schema_(follow_schema) {}

  /// Only the `visible` rows matter: the others lie under something missing or inactive, so their
  /// nulls make nothing optional, and their values are neither read nor checked.
  Array column(const Rows& rows, const Mask& visible, bool optional = false) const;

 private:
  /// The rows' piece, if the result can share its buffers.
  const Piece* shareable(const Rows& rows) const noexcept {
    return owner_ ? rows.single() : nullptr;
  }
  Block share(const void* data, int64_t size) const {
    return Block::wrap(data, size, LAM_BLOCK_READONLY, owner_);
  }
  bool declared_optional(const Field& field) const noexcept {
    return field.marks.optional || (follow_schema_ && field.nullable);
  }

  Mask valid_rows(const Rows& rows) const;
  Array values(const Rows& rows, const Mask& live, bool optional) const;

  Array booleans(const Rows& rows) const;
  Array fixed_width(const Rows& rows, const Type& dtype) const;
  template <class Offset>
  Array text(const Rows& rows, const Mask& live) const;
  Array text_views(const Rows& rows, const Mask& live) const;
  /// Null if the dictionary's values cannot be the levels of a categorical.
  Array categorical(const Rows& rows, const Mask& visible, bool optional) const;

  template <class Offset>
  Array lists(const Rows& rows, const Mask& live) const;
  template <class Offset>
  Array list_views(const Rows& rows, const Mask& live) const;
  Array fixed_lists(const Rows& rows, const Mask& live, bool optional) const;
  Array structs(const Rows& rows, const Mask& live) const;
  Array unions(const Rows& rows, const Mask& live) const;

  Owner owner_;
  bool follow_schema_;
};

/// The position in its dictionary of the piece's row `i`, which is not null.
int64_t dictionary_index(const Field& field, const Piece& piece, int64_t i, int64_t first);

/// Calls `make`, and names the field in its errors.
Array located(const Field& field, const auto& make) {
  try {
    return make();
  } catch (const Error& error) {
    fail_at(field.path, error.kind(), error.what(), error.code());
  }
}

}  // namespace lamina::exchange
