#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string>

#include "exchange/arrow/importer.hpp"
#include "exchange/column.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"

namespace lamina::exchange {
namespace {

Block new_offsets(int64_t rows) {
  Block block = Block::allocate(checked_mul(checked_add(rows, 1), 8));
  *block.data<int64_t>() = 0;
  return block;
}

bool all_have_role(const Field& field, Role role) {
  return !field.children.empty() &&
         std::all_of(field.children.begin(), field.children.end(),
                     [role](const Field& child) { return child.marks.role == role; });
}

/// Whether the last member of this union stands for a missing union.
bool has_missing_member(const Field& field) {
  return !field.members.empty() && field.children.size() > 1 &&
         field.children.back().marks.role == Role::kMissing &&
         field.children.back().layout == Layout::kNull;
}

/// The child that is active in the piece's row `i`, or -1.
int8_t active_member(const Field& field, const Piece& piece, int64_t i) {
  const auto id = load<int8_t>(piece.buffer(0), piece.start + i);
  return id < 0 ? id : field.members[static_cast<size_t>(id)];
}

/// Null unless the columns are the two parts of complex numbers.
Array join_parts(const std::vector<Column>& parts, int64_t count) {
  if (parts.size() != 2 || parts[0].name != "real" || parts[1].name != "imag") return {};
  const Type real = parts[0].values.dtype();
  if (!real.is(LAM_TYPE_FLOAT) || real.optional() ||
      parts[0].values.pattern() != parts[1].values.pattern() || parts[0].values.ndim() != 1) {
    return {};
  }
  const int64_t size = 2 * real.itemsize();
  const Block block = Block::allocate(checked_mul(count, size));
  for (int64_t i = 0; count > 0 && i < 2; ++i) {
    Array::wrap(real, {count}, {block.get(), i * size / 2, &size}).assign(parts[i].values);
  }
  const int32_t tag = size == 4   ? LAM_TAG_COMPLEX32
                      : size == 8 ? LAM_TAG_COMPLEX64
                                  : LAM_TAG_COMPLEX128;
  return column_in(block, Type::primitive(tag), count);
}

/// The entries of their dictionaries that the `live` rows stand for.
Rows look_up(const Rows& rows, const Mask& live) {
  Rows entries(rows.field().children[0]);
  rows.each([&](const Piece& piece, int64_t first) {
    for (int64_t i = 0; i < piece.length; ++i) {
      if (live[first + i]) {
        entries.add(piece.array->dictionary, dictionary_index(rows.field(), piece, i, first), 1);
      } else {
        entries.add_nulls(1);
      }
    }
  });
  return entries;
}

/// The value of each row of a run-end encoded array.
Rows expand_runs(const Rows& rows) {
  const Field& field = rows.field();
  Rows values(field.children[1]);
  for (const Piece& piece : rows.pieces()) {
    if (piece.array == nullptr) {
      values.add_nulls(piece.length);
      continue;
    }
    const ArrowArray* ends = piece.array->children[0];
    Rows(field.children[0]).add(ends, 0, 0);
    const auto end_of = [&](int64_t run) {
      return load_integer(field.children[0].tag, ends->buffers[1], ends->offset + run);
    };
    int64_t run = 0;
    for (int64_t high = ends->length; run < high;) {
      const int64_t middle = run + (high - run) / 2;
      if (end_of(middle) <= piece.start) {
        run = middle + 1;
      } else {
        high = middle;
      }
    }
    for (int64_t row = piece.start; row < piece.start + piece.length; ++row) {
      if (run < ends->length && end_of(run) == row) ++run;
      if (run == ends->length || end_of(run) <= row) {
        field.malformed("its run ends do not increase up to row {}", row);
      }
      values.add(piece.array->children[1], run, 1);
    }
  }
  return values;
}

}  // namespace

Mask Importer::valid_rows(const Rows& rows) const {
  const Field& field = rows.field();
  if (field.layout == Layout::kNull) return {{Mask::new_bitmap(rows.size()), 0}, rows.size()};
  const auto bitmap_of = [&](const Piece& piece) {
    return has_bitmap(field.layout) && piece.array->null_count != 0 ? piece.buffer(0) : nullptr;
  };
  if (const Piece* piece = shareable(rows); piece != nullptr && bitmap_of(*piece) != nullptr) {
    const int64_t bytes = ceil_div(piece->start + piece->length, 8);
    return {{share(bitmap_of(*piece), bytes), piece->start}, rows.size()};
  }
  Block bitmap;
  const auto bits = [&] {
    if (!bitmap) bitmap = Mask(rows.size()).copy();
    return bitmap.data();
  };
  std::vector<uint64_t> words;
  rows.each([&](const Piece& piece, int64_t first) {
    if (piece.length == 0) return;
    if (piece.array == nullptr) {
      lam_bits_fill(bits(), first, 1, 0, piece.length);
    } else if (const std::byte* given = bitmap_of(piece)) {
      words.resize(static_cast<size_t>(ceil_div(piece.length, 64)));
      lam_bits_read(words.data(), given, piece.start, 1, piece.length);
      lam_bits_write(bits(), first, 1, words.data(), piece.length);
    } else if (has_missing_member(field)) {
      for (int64_t i = 0; i < piece.length; ++i) {
        if (active_member(field, piece, i) == std::ssize(field.children) - 1) {
          lam_bits_fill(bits(), first + i, 1, 0, 1);
        }
      }
    }
  });
  return {{std::move(bitmap), 0}, rows.size()};
}

Array Importer::column(const Rows& rows, const Mask& visible, bool optional) const {
  const Field& field = rows.field();
  optional = optional || declared_optional(field);
  if (field.layout == Layout::kRuns) return column(expand_runs(rows), visible, optional);
  if (field.layout == Layout::kDictionary) {
    if (Array coded = categorical(rows, visible, optional)) return coded;
    return column(look_up(rows, visible & valid_rows(rows)), visible, optional);
  }
  const Mask valid = valid_rows(rows);
  const Mask live = visible & valid;
  optional = optional || live.absent() > visible.absent() || field.layout == Layout::kNull ||
             has_missing_member(field);
  const Array result = values(rows, live, optional);
  return optional ? with_validity(result, valid.bits()) : result;
}

Array Importer::values(const Rows& rows, const Mask& live, bool optional) const {
  const Field& field = rows.field();
  const bool large = field.width == 8;
  switch (field.layout) {
    case Layout::kBool: return booleans(rows);
    case Layout::kNumber: return fixed_width(rows, Type::primitive(field.tag));
    case Layout::kFixedBytes:
      return fixed_width(rows, Type::from(lam_type_new_fixed_bytes, field.width, 1));
    case Layout::kText: return large ? text<int64_t>(rows, live) : text<int32_t>(rows, live);
    case Layout::kTextView: return text_views(rows, live);
    case Layout::kList: return large ? lists<int64_t>(rows, live) : lists<int32_t>(rows, live);
    case Layout::kListView:
      return large ? list_views<int64_t>(rows, live) : list_views<int32_t>(rows, live);
    case Layout::kFixedList: return fixed_lists(rows, live, optional);
    case Layout::kStruct: return structs(rows, live);
    case Layout::kSparseUnion:
    case Layout::kDenseUnion: return unions(rows, live);
    default:  // nulls, which have the type that Lamina infers for them
      return Array::empty(Type::primitive(LAM_TAG_FLOAT64), {rows.size()});
  }
}

template <class Offset>
Array Importer::lists(const Rows& rows, const Mask& live) const {
  const Piece* whole = shareable(rows);
  const bool shared = sizeof(Offset) == 8 && whole != nullptr && is_aligned(whole->buffer(1), 8);
  const Block block = shared ? share(whole->buffer(1) + whole->start * 8, (rows.size() + 1) * 8)
                             : new_offsets(rows.size());
  auto* offsets = block.data<int64_t>();
  Rows items(rows.field().children[0]);
  rows.each([&](const Piece& piece, int64_t first) {
    const int64_t before = items.size();
    if (piece.array == nullptr) {
      std::fill_n(offsets + first + 1, piece.length, before);
      return;
    }
    if (piece.length == 0) {
      items.add(piece.array->children[0], 0, 0);
      return;
    }
    rows.check_offsets<Offset>(piece, first);
    const std::byte* given = piece.buffer(1) + piece.start * int64_t{sizeof(Offset)};
    const int64_t start = load<Offset>(given);
    items.add(piece.array->children[0], start, load<Offset>(given, piece.length) - start);
    for (int64_t i = 1; !shared && i <= piece.length; ++i) {
      offsets[first + i] = load<Offset>(given, i) - start + before;
    }
  });
  return nest(frozen_offsets(block, rows.size() + 1), column(items, live.spread(offsets)));
}

template <class Offset>
Array Importer::list_views(const Rows& rows, const Mask& live) const {
  const Block block = new_offsets(rows.size());
  auto* offsets = block.data<int64_t>();
  Rows items(rows.field().children[0]);
  rows.each([&](const Piece& piece, int64_t first) {
    if (piece.array != nullptr) items.add(piece.array->children[0], 0, 0);
    for (int64_t i = 0; i < piece.length; ++i) {
      if (live[first + i]) {
        items.add(piece.array->children[0], load<Offset>(piece.buffer(1), piece.start + i),
                  load<Offset>(piece.buffer(2), piece.start + i));
      }
      offsets[first + i + 1] = items.size();
    }
  });
  return nest(frozen_offsets(block, rows.size() + 1), column(items, Mask(items.size())));
}

Array Importer::fixed_lists(const Rows& rows, const Mask& live, bool optional) const {
  const int64_t extent = rows.field().width;
  const Rows items = rows.of_child(0, extent);
  const Array flat = column(items, live.repeat(extent));
  if (!optional) return split_rows(flat, rows.size(), extent);
  // A fixed dimension cannot be missing.
  const Block block = new_offsets(rows.size());
  auto* offsets = block.data<int64_t>();
  for (int64_t row = 1; row <= rows.size(); ++row) offsets[row] = row * extent;
  return nest(frozen_offsets(block, rows.size() + 1), flat);
}

Array Importer::structs(const Rows& rows, const Mask& live) const {
  const Field& field = rows.field();
  std::vector<Column> columns;
  for (size_t i = 0; i < field.children.size(); ++i) {
    columns.push_back({field.children[i].name, column(rows.of_child(i), live)});
  }
  return located(field, [&] {
    if (all_have_role(field, Role::kPart)) {
      if (Array numbers = join_parts(columns, rows.size())) return numbers;
    }
    return all_have_role(field, Role::kItem) ? tuple_of({rows.size()}, columns)
                                             : record_of({rows.size()}, columns);
  });
}

Array Importer::unions(const Rows& rows, const Mask& live) const {
  const Field& field = rows.field();
  const Block block = Block::allocate(rows.size(), LAM_BLOCK_ZEROED);
  auto* active = block.data<uint8_t>();
  rows.each([&](const Piece& piece, int64_t first) {
    for (int64_t i = 0; i < piece.length; ++i) {
      if (!live[first + i]) continue;
      const int8_t position = active_member(field, piece, i);
      if (position < 0) field.malformed("row {} has a type id that its schema lacks", first + i);
      active[first + i] = static_cast<uint8_t>(position);
    }
  });
  std::vector<Column> members;
  const size_t count = field.children.size() - (has_missing_member(field) ? 1 : 0);
  for (size_t position = 0; position < count; ++position) {
    const Mask chosen =
        Mask::where(rows.size(), [&](int64_t row) { return live[row] && active[row] == position; });
    Rows items(field.children[position]);
    if (field.layout == Layout::kSparseUnion) {
      items = rows.of_child(position);
    } else {
      rows.each([&](const Piece& piece, int64_t first) {
        if (piece.array != nullptr) items.add(piece.array->children[position], 0, 0);
        for (int64_t i = 0; i < piece.length; ++i) {
          if (chosen[first + i]) {
            items.add(piece.array->children[position],
                      load<int32_t>(piece.buffer(1), piece.start + i), 1);
          } else {
            items.add_nulls(1);
          }
        }
      });
    }
    members.push_back({field.children[position].name, column(items, chosen)});
  }
  return located(field, [&] {
    return union_of(column_in(block, Type::primitive(LAM_TAG_UINT8), rows.size()), members);
  });
}

namespace {

bool follows_schema(const lam_arrow_import_options* options) {
  const int32_t rule = read_options(options).optional;
  if (rule != LAM_ARROW_OPTIONAL_IF_NULLS && rule != LAM_ARROW_OPTIONAL_IF_NULLABLE) {
    fail(LAM_ERROR_VALUE, "option 'optional' is {}, which is no LAM_ARROW_OPTIONAL_* value", rule);
  }
  return rule == LAM_ARROW_OPTIONAL_IF_NULLABLE;
}

Array import_chunks(const Field& field, const std::vector<Importer::Owner>& chunks,
                    bool follow_schema) {
  Rows rows(field);
  for (const Importer::Owner& chunk : chunks) rows.add(chunk->get(), 0, chunk->get()->length);
  const Importer importer(chunks.size() == 1 ? chunks[0] : nullptr, follow_schema);
  return importer.column(rows, Mask(rows.size())).as_readonly();
}

void check_stream(ArrowArrayStream& stream, int code) {
  if (code == 0) return;
  if (code == ENOMEM) throw std::bad_alloc();
  const char* message = stream.get_last_error != nullptr ? stream.get_last_error(&stream) : nullptr;
  throw Error(LAM_ERROR_IO,
              message != nullptr ? fmt::format("the Arrow stream failed: {}", message)
                                 : fmt::format("the Arrow stream failed with code {}", code),
              code);
}

Array import_stream(ArrowArrayStream& stream, bool follow_schema) {
  if (stream.release == nullptr || stream.get_schema == nullptr || stream.get_next == nullptr) {
    fail(LAM_ERROR_VALUE, "the Arrow stream has been released");
  }
  // What a failed call leaves in its output is not ours to release.
  ArrowSchema given{};
  check_stream(stream, stream.get_schema(&stream, &given));
  const Field field = Field::parse(*ArrowOwner<ArrowSchema>(given).get());
  std::vector<Importer::Owner> chunks;
  for (;;) {
    ArrowArray next{};
    check_stream(stream, stream.get_next(&stream, &next));
    if (next.release == nullptr) break;
    ArrowOwner<ArrowArray> chunk(next);
    // Empty chunks do not stand in the way of sharing. One is kept if there is nothing else, for
    // the sake of its dictionaries.
    if (chunk->length == 0 && !chunks.empty()) continue;
    if (!chunks.empty() && chunks.back()->get()->length == 0) chunks.pop_back();
    chunks.push_back(std::make_shared<const ArrowOwner<ArrowArray>>(std::move(chunk)));
  }
  return import_chunks(field, chunks, follow_schema);
}

template <class Struct>
ArrowOwner<Struct> take(Struct* given) noexcept {
  return given != nullptr ? ArrowOwner<Struct>(*given) : ArrowOwner<Struct>();
}

}  // namespace
}  // namespace lamina::exchange

using namespace lamina;
using namespace lamina::exchange;

lam_error* lam_array_from_arrow(const ArrowSchema* schema, ArrowArray* data,
                                const lam_arrow_import_options* options, lam_array** out) {
  ArrowOwner<ArrowArray> taken = take(data);
  return produce(out, [&] {
    required(data, "data");
    return import_chunks(Field::parse(required(schema, "schema")),
                         {std::make_shared<const ArrowOwner<ArrowArray>>(std::move(taken))},
                         follows_schema(options));
  });
}

lam_error* lam_array_from_arrow_stream(ArrowArrayStream* stream,
                                       const lam_arrow_import_options* options, lam_array** out) {
  ArrowOwner<ArrowArrayStream> taken = take(stream);
  return produce(out, [&] {
    required(stream, "stream");
    return import_stream(*taken.get(), follows_schema(options));
  });
}
