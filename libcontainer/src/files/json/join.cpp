#include "files/json/join.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "lamina/parallel.hpp"
#include "lamina/parts.hpp"
#include "lamina/strided.h"

namespace lamina::files::json {
namespace {

constexpr int64_t kNanosecondsPerRow = 4;

/// Rows of one column. There are no values where the records lack the field.
struct Part {
  Array values;
  int64_t first = 0;
  int64_t rows = 0;
};

/// Thrown where the types differ, or the array grows too large.
struct Mismatch {};

bool is_plain(const Type& type) {
  if (type.is(LAM_TYPE_SCALAR) || type.tag() == LAM_TAG_STRING) return true;
  if (type.optional() || type.tag() == LAM_TAG_UNION) return false;
  for (int64_t i = 0; i < type.child_count(); ++i) {
    if (!is_plain(type.child(i))) return false;
  }
  return true;
}

/// Such a part says nothing of the column's type, though it has been given float64.
bool has_no_value(const Part& part) {
  if (!part.values) return true;
  if (part.values.ndim() > 1 || part.values.dtype().tag() != LAM_TAG_FLOAT64) return false;
  const Validity bits = validity(part.values);
  return part.rows == 0 ||
         (bits.bitmap && lam_bits_count(bits.bitmap.data(), bits.offset, 1, part.rows) == 0);
}

void for_each_part(const std::vector<Part>& parts, int64_t rows, const auto& body) {
  parallel_for(std::ssize(parts), rows * kNanosecondsPerRow,
               [&](int64_t i) { body(static_cast<size_t>(i)); });
}

/// `budget` is the number of values that may still be made.
Array join(std::vector<Part> parts, int64_t rows, int64_t& budget);

Array join_scalars(const std::vector<Part>& parts, int64_t rows, bool optional) {
  const Type dtype = parts[0].values.dtype().with_optional(false);
  for (const Part& part : parts) {
    if (part.values.dtype().with_optional(false) != dtype) throw Mismatch();
    optional = optional || part.values.dtype().optional();
  }
  const Array whole = Array::empty(dtype.with_optional(optional), {rows});
  for_each_part(parts, rows, [&](size_t i) {
    whole[Slice{parts[i].first, parts[i].first + parts[i].rows}].assign(parts[i].values);
  });
  return whole;
}

Array join_records(const std::vector<Part>& parts, int64_t rows, int64_t& budget) {
  std::vector<Column> columns;
  std::unordered_set<std::string_view> seen;
  for (const Part& part : parts) {
    const Type record = part.values.dtype();
    if (record.tag() != LAM_TAG_RECORD) throw Mismatch();
    for (int64_t i = 0; i < record.child_count(); ++i) {
      const std::string_view name = record.child_name(i);
      if (seen.insert(name).second) columns.push_back({std::string(name), {}});
    }
  }
  for (Column& column : columns) {
    std::vector<Part> fields = parts;
    for (Part& field : fields) {
      const int64_t position = field.values.dtype().find_child(column.name);
      field.values = position < 0 ? Array() : field.values[Key::field(position)];
    }
    column.values = join(std::move(fields), rows, budget);
  }
  return record_of({rows}, columns);
}

/// Lists of one length, or ragged ones.
Array join_lists(const std::vector<Part>& parts, int64_t rows, int64_t& budget) {
  const int64_t extent = parts[0].values.shape()[1];
  std::vector<Array> offsets;
  std::vector<Part> items;
  int64_t count = 0;
  for (const Part& part : parts) {
    if (part.values.shape()[1] != extent) throw Mismatch();
    Array values;
    if (extent == LAM_RAGGED) {
      Unnested lists = unnest(part.values);
      offsets.push_back(std::move(lists.offsets));
      values = std::move(lists.values);
    } else {
      std::vector<int64_t> shape(part.values.shape().begin() + 1, part.values.shape().end());
      shape[0] = part.rows * extent;
      values = part.values.reshape(shape, LAM_RESHAPE_MAY_COPY);
    }
    items.push_back({values, count, values.length()});
    count += items.back().rows;
  }
  const Array values = join(items, count, budget);
  if (extent != LAM_RAGGED) {
    std::vector<int64_t> shape{rows, extent};
    shape.insert(shape.end(), values.shape().begin() + 1, values.shape().end());
    return values.reshape(shape);
  }
  const Block block = Block::allocate((rows + 1) * int64_t{sizeof(int64_t)});
  auto* joined = block.data<int64_t>();
  for_each_part(parts, rows, [&](size_t i) {
    const auto* own = static_cast<const int64_t*>(offsets[i].data());
    std::transform(own, own + parts[i].rows, joined + parts[i].first,
                   [&](int64_t offset) { return offset - own[0] + items[i].first; });
  });
  joined[rows] = count;
  block.freeze();
  return nest(Array::wrap(Type::primitive(LAM_TAG_INT64), {rows + 1}, {block.get(), 0, nullptr}),
              values);
}

Array join(std::vector<Part> parts, int64_t rows, int64_t& budget) {
  if ((budget -= rows) < 0) throw Mismatch();
  bool optional = false;
  std::erase_if(parts, [&](const Part& part) {
    const bool blank = has_no_value(part);
    optional = optional || (blank && part.rows > 0);
    return blank;
  });
  if (parts.empty())
    return Array::empty(Type::primitive(LAM_TAG_FLOAT64).with_optional(optional), {rows});
  const int32_t ndim = parts[0].values.ndim();
  const bool scalars = ndim == 1 && parts[0].values.dtype().tag() != LAM_TAG_RECORD;
  if ((optional && !scalars) || std::any_of(parts.begin(), parts.end(), [&](const Part& part) {
        return part.values.ndim() != ndim;
      })) {
    throw Mismatch();
  }
  if (scalars) return join_scalars(parts, rows, optional);
  return ndim > 1 ? join_lists(parts, rows, budget) : join_records(parts, rows, budget);
}

}  // namespace

bool is_joinable(const Array& chunk) { return is_plain(chunk.pattern()); }

Array join_chunks(std::span<const Array> chunks, int64_t max_values) {
  std::vector<Part> parts;
  int64_t rows = 0;
  for (const Array& chunk : chunks) {
    parts.push_back({plain(chunk), rows, chunk.length()});
    rows += parts.back().rows;
  }
  try {
    Array whole = join(std::move(parts), rows, max_values);
    if (whole.is(LAM_ARRAY_RECTANGULAR)) return whole;
    // Inference makes every dimension of ragged lists `var`, the outermost too.
    const Array bounds = Array::empty(Type::primitive(LAM_TAG_INT64), {2});
    static_cast<int64_t*>(bounds.data())[1] = rows;
    return nest(bounds, whole)[0];
  } catch (const Mismatch&) {
    return {};
  }
}

}  // namespace lamina::files::json
