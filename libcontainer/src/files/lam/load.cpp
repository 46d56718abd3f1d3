#include <algorithm>
#include <cstring>

#include "exchange/column.hpp"
#include "exchange/text.hpp"
#include "files/lam/lam.hpp"
#include "lamina/builder.hpp"
#include "lamina/type_serial.h"

namespace lamina::files {
namespace lam {
namespace {

constexpr int64_t kDefaultExpansion = 1024;
constexpr double kFreeBytes = 64 << 20;
constexpr double kNodeBytes = 512;  // about what an array needs for each node of its type

constexpr lam_setting_info kSettings[] = {
    kMmapSetting,
    setting_info("verify", LAM_SETTING_LOAD,
                 "false leaves out the checksums of numbers and text, so that a mapped file is not "
                 "read whole"),
    setting_info(
        "max_expansion", LAM_SETTING_LOAD,
        "how many times the file's size, beyond 64 MiB, padding and vast types may take in "
        "memory (1024)")};

/// About the bytes of a new value of this type, and at least one for each item in it.
double footprint(const Type& type) {
  double inner = 1;
  if (type.tag() == LAM_TAG_FIXED_DIM || type.tag() == LAM_TAG_VAR_DIM) {
    Type last = type;  // the offsets of the innermost var count the items of the whole run
    for (Type dim = type; dim.ndim() > 0 && dim.tag() != LAM_TAG_ARRAY_DIM; dim = dim.child()) {
      if (!dim.offsets().empty()) last = dim;
    }
    const int64_t items = last.offsets().empty() ? last.extent() : last.offsets().back();
    inner += static_cast<double>(items) * footprint(last.child());
  } else if (type.tag() != LAM_TAG_ARRAY_DIM) {
    for (int64_t i = 0; i < type.child_count(); ++i) inner += footprint(type.child(i));
  }
  return std::max(inner, static_cast<double>(type.datasize()));
}

/// Reads columns in the order of their type's nodes. Every count of rows is checked against the
/// size of a section before anything is allocated for it.
class Loader {
 public:
  Loader(const Input& input, const std::vector<Section>& sections, int64_t expansion)
      : input_(&input),
        next_(sections.data()),
        last_(next_),
        budget_(kFreeBytes + static_cast<double>(expansion) * static_cast<double>(input.size)) {}

  Type type() {
    const Section& section = take(Kind::kType, next_->size);
    Type result = Type::from(lam_type_deserialize, address(section), section.size);
    claim_nodes(result);
    return result;
  }

  Array array(const Type& type, bool fortran) {
    try {
      const Array stored = type.tag() == LAM_TAG_FIXED_DIM
                               ? column(type.child(), type.extent(), false)
                               : column(type, 1, false)[0];
      take(Kind::kEnd, 0);
      return fortran ? stored.transpose() : stored;
    } catch (const Error& error) {
      if (error.kind() != LAM_ERROR_VALUE && error.kind() != LAM_ERROR_TYPE) throw;
      damaged(last_->offset, error.what());
    }
  }

 private:
  struct Buffer {
    Block block;
    int64_t offset = 0;
  };

  const std::byte* address(const Section& section) const {
    return input_->block.data() + section.offset;
  }

  const Section& take(Kind kind, int64_t size) {
    last_ = next_;
    if (last_->kind != kind) damaged(last_->offset, "a section is not what the type calls for");
    if (last_->size != size) {
      damaged(last_->offset,
              fmt::format("a section has {} bytes in place of {}", last_->size, size));
    }
    return *next_++;
  }

  Block copy(const Section& section) const {
    Block block = Block::allocate(section.size);
    std::copy_n(address(section), section.size, block.data());
    return block;
  }

  Buffer buffer(const Section& section) const {
    if (exchange::is_aligned(address(section), 8)) return {input_->block, section.offset};
    return {copy(section), 0};
  }

  /// For what is checked once and then relied on, which a caller must not be able to change.
  Block frozen(const Section& section) const {
    const bool safe = input_->origin != Input::Origin::kGiven || input_->block.readonly();
    Block block = safe && exchange::is_aligned(address(section), 8)
                      ? Block::wrap(address(section), section.size, 0, input_->block)
                      : copy(section);
    block.freeze();
    return block;
  }

  Block offsets(int64_t rows) {
    Block block = frozen(take(Kind::kOffsets, checked_mul(checked_add(rows, 1), 8)));
    const auto* values = block.data<int64_t>();
    if (values[0] != 0 || !std::is_sorted(values, values + rows + 1)) {
      damaged(last_->offset, "offsets do not rise from 0");
    }
    return block;
  }

  /// What is `inside` a struct or an `array` dimension will be copied, so its own storage and
  /// layout do not matter yet.
  Array column(const Type& type, int64_t rows, bool inside) {
    if (type.tag() == LAM_TAG_FIXED_DIM) {
      const Array items = column(type.child(), checked_mul(rows, type.extent()), inside);
      return exchange::split_rows(items, rows, type.extent());
    }
    Validity bits;
    if (type.optional()) {
      const Buffer bitmap = buffer(take(Kind::kValidity, ceil_div(rows, 64) * 8));
      bits = {bitmap.block, bitmap.offset * 8};
    }
    const Type bare = type.optional() ? type.with_optional(false) : type;
    if (type.tag() == LAM_TAG_VAR_DIM) return with_validity(lists(bare, rows, inside), bits);
    if (type.tag() == LAM_TAG_ARRAY_DIM) {
      const Array ragged = with_validity(lists(bare, rows, true), bits);
      return inside ? ragged : convert(ragged, type, LAM_STORAGE_DEFAULT);
    }
    if (type.tag() == LAM_TAG_STRING || type.tag() == LAM_TAG_BYTES) {
      return with_validity(text(bare, rows), bits);
    }
    if (!has_members(type) || next_->kind == Kind::kValues) {
      return with_validity(values(bare, rows, inside), bits);
    }
    const bool columns = next_->kind == Kind::kColumns || !type.concrete();
    take(columns ? Kind::kColumns : Kind::kStructs, 0);
    Array result = with_validity(members(bare, rows, inside || !columns), bits);
    const bool ready = result.dtype() == type && result.is(LAM_ARRAY_COLUMNS) == columns;
    if (inside || !type.concrete() || ready) return result;
    return convert(result, type, columns ? LAM_STORAGE_COLUMNS : LAM_STORAGE_STRUCTS);
  }

  Array lists(const Type& type, int64_t rows, bool inside) {
    const Block bounds = offsets(rows);
    const int64_t count = bounds.data<int64_t>()[rows];
    const Array items = column(type.child(), count, inside);
    if (type.tag() == LAM_TAG_ARRAY_DIM) claim(count, type.child());
    return nest(exchange::frozen_offsets(bounds, rows + 1), items);
  }

  Array text(const Type& type, int64_t rows) {
    const Block bounds = offsets(rows);
    const Block characters = frozen(take(Kind::kText, bounds.data<int64_t>()[rows]));
    claim(static_cast<double>(rows) * static_cast<double>(lam_type_target_align(type.get())));
    return exchange::unpack_text<int64_t>(type, bounds.data(), characters, exchange::Mask(rows));
  }

  Array values(const Type& type, int64_t rows, bool inside) {
    if (!is_plain(type)) damaged(next_->offset, fmt::format("no array holds {}", type.str()));
    const Section& section = take(Kind::kValues, checked_mul(rows, type.datasize()));
    if (!Anatomy(type).valid(address(section), type.datasize(), rows)) {
      damaged(section.offset, "a union's tag or a categorical's code is out of range");
    }
    Array result = exchange::column_in(input_->block, type, rows, section.offset);
    const bool aligned = exchange::is_aligned(address(section), type.align());
    return aligned || inside || section.size == 0 ? result : result.copy();
  }

  Array members(const Type& type, int64_t rows, bool inside) {
    // A wrapper takes only content of its own type.
    if (exchange::is_wrapper(type)) return from_content(column(type.child(), rows, false), type);
    Array active;
    if (type.tag() == LAM_TAG_UNION) {
      const Section& section = take(Kind::kTags, rows);
      if (std::any_of(address(section), address(section) + rows, [&](std::byte tag) {
            return static_cast<int64_t>(tag) >= type.child_count();
          })) {
        damaged(section.offset, "a union's tag is out of range");
      }
      active =
          exchange::column_in(input_->block, Type::primitive(LAM_TAG_UINT8), rows, section.offset);
    }
    std::vector<Column> columns;
    for (int64_t i = 0; i < type.child_count(); ++i) {
      columns.push_back({std::string(type.child_name(i)), column(type.child(i), rows, inside)});
    }
    if (active) return union_of(active, columns);
    return type.tag() == LAM_TAG_TUPLE ? tuple_of({rows}, columns) : record_of({rows}, columns);
  }

  /// The same values in rows of exactly this type.
  Array convert(const Array& source, const Type& type, int32_t storage) {
    const int64_t rows = source.length();
    claim(rows, type);
    const Type whole = Type::fixed(rows, type);
    if (!whole.concrete()) return Builder().add(source).finish(whole);
    auto options = default_options<lam_array_options>();
    options.storage = storage;
    Array target = Array::empty(whole, &options);
    target.assign(source);
    return target;
  }

  /// Equal nodes are written once, so a few bytes can stand for a vast tree.
  void claim_nodes(const Type& type) {
    claim(kNodeBytes);
    for (int64_t i = 0; i < type.child_count(); ++i) claim_nodes(type.child(i));
  }
  /// Padding is not in the file, so a small file could ask for any amount of it.
  void claim(int64_t rows, const Type& type) {
    if (rows > 0) claim(static_cast<double>(rows) * footprint(type));
  }
  void claim(double bytes) {
    budget_ -= bytes;
    if (budget_ >= 0) return;
    fail(LAM_ERROR_UNSUPPORTED,
         "its array would take far more memory than the file's {} bytes; if you trust it, raise "
         "the option max_expansion",
         input_->size);
  }

  const Input* input_;
  const Section* next_;
  const Section* last_;  // the place that errors name
  double budget_;
};

bool recognizes(std::string_view bytes) { return bytes.starts_with(kMagic); }

}  // namespace

Array load(Input input, const Request& request) {
  const int64_t expansion = request.settings.count("max_expansion").value_or(kDefaultExpansion);
  const Contents contents = read_sections(
      input.bytes(), request.settings.flag("verify").value_or(true), request.progress);
  Loader loader(input, contents.sections, expansion);
  const Array array = loader.array(loader.type(), (contents.flags & kFortranOrder) != 0);
  return input.block.readonly() ? array.as_readonly() : array;
}

}  // namespace lam

const Format kLam{
    format_info("lam", ".lam", "Lamina's own format: any array, with its type and storage"),
    lam::kSettings, lam::recognizes, lam::load, lam::save};

}  // namespace lamina::files
