#include <algorithm>
#include <charconv>

#include "exchange/column.hpp"
#include "files/npy/npy.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::files {
namespace npy {
namespace {

using Kind = Literal::Kind;

/// What a `descr` says: `shape` elements, each a scalar or a struct.
struct Item {
  std::string name;
  int64_t offset = 0;  // in the struct around it
  std::vector<int64_t> shape;
  int64_t element_size = 0;
  Type element;  // null for a struct that no type lays out in this way
  std::vector<Item> fields;
  bool swapped = false;  // big-endian text, which Lamina has no type for
  bool is_void = false;

  int64_t size() const {
    int64_t total = element_size;
    for (const int64_t extent : shape) total = checked_mul(total, extent);
    return total;
  }
  Type type() const {
    if (!element || swapped) return {};
    Type result = element;
    for (size_t dim = shape.size(); dim-- > 0;) result = Type::fixed(shape[dim], result);
    return result;
  }
};

std::vector<int64_t> read_shape(const Literal& literal) {
  if (literal.kind != Kind::kTuple) bad_header(literal.offset, "a shape is not a tuple");
  std::vector<int64_t> shape;
  for (const Literal& extent : literal.items) {
    if (extent.kind != Kind::kInteger || extent.number < 0) {
      bad_header(extent.offset, "an extent is not a count");
    }
    shape.push_back(extent.number);
  }
  return shape;
}

Item read_scalar(const Literal& descr) {
  std::string_view code = descr.text;
  const bool big = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  const char kind = code.empty() ? '\0' : code[0];
  if (kind == 'O') {
    fail(LAM_ERROR_UNSUPPORTED,
         "it holds pickled Python objects, which Lamina never loads; save numbers or strings");
  }
  if (kind == 'M' || kind == 'm') {
    fail(LAM_ERROR_UNSUPPORTED, "Lamina has no {} type; save it as int64 or as strings",
         kind == 'M' ? "datetime64" : "timedelta64");
  }
  if (code == "f12" || code == "f16" || code == "c24" || code == "c32") {
    fail(LAM_ERROR_UNSUPPORTED, "Lamina has no long double type; save it with 64-bit floats");
  }
  Item item;
  for (const Number& number : kNumbers) {
    if (number.code != code) continue;
    const bool ordered = big && Type::primitive(number.tag).itemsize() > 1;
    item.element = Type::primitive(number.tag, ordered ? LAM_TYPE_BIG_ENDIAN : 0);
  }
  int64_t count = -1;
  const char* end = code.data() + code.size();
  if ((kind == 'S' || kind == 'V' || kind == 'U') &&
      std::from_chars(code.data() + 1, end, count).ptr == end && count >= 0) {
    item.element = kind == 'U' ? Type::from(lam_type_new_fixed_string, count, LAM_ENCODING_UTF32)
                               : Type::from(lam_type_new_fixed_bytes, count, 1);
    item.swapped = kind == 'U' && big && count > 0;
    item.is_void = kind == 'V';
  }
  if (!item.element) bad_header(descr.offset, fmt::format("{} is no type", quote(descr.text)));
  item.element_size = item.element.itemsize();
  return item;
}

/// The record with C's layout, or the packed one, if either has the fields where the file has.
Type matching_record(const Item& item) {
  std::vector<Type> types;
  std::vector<lam_member> members;
  for (const Item& field : item.fields) {
    if (!types.emplace_back(field.type())) return {};
    members.push_back({types.back().get(), field.name.data(), field.name.size(), 0, 0});
  }
  for (const int64_t pack : {0, 1}) {
    auto options = default_options<lam_struct_options>();
    options.pack = pack;
    Type record = Type::from(lam_type_new_record, members.data(), std::ssize(members), &options);
    bool same = record.itemsize() == item.element_size;
    for (int64_t i = 0; i < std::ssize(members); ++i) {
      same = same && record.child_offset(i) == item.fields[i].offset;
    }
    if (same) return record;
  }
  return {};
}

Item read_item(const Literal& descr);

Item read_subarray(const Literal& descr, const Literal& shape) {
  Item item = read_item(descr);
  const std::vector<int64_t> outer = read_shape(shape);
  item.shape.insert(item.shape.begin(), outer.begin(), outer.end());
  return item;
}

Item read_item(const Literal& descr) {
  if (descr.kind == Kind::kText) return read_scalar(descr);
  if (descr.kind == Kind::kTuple && descr.items.size() == 2) {
    return read_subarray(descr.items[0], descr.items[1]);
  }
  if (descr.kind != Kind::kList) bad_header(descr.offset, "a type was expected");
  Item item;
  for (const Literal& entry : descr.items) {
    const std::vector<Literal>& parts = entry.items;
    if (entry.kind != Kind::kTuple || parts.size() < 2 || parts.size() > 3) {
      bad_header(entry.offset, "a field was expected");
    }
    const bool titled = parts[0].kind == Kind::kTuple && parts[0].items.size() == 2;
    const Literal& name = titled ? parts[0].items[1] : parts[0];
    if (name.kind != Kind::kText) bad_header(name.offset, "a name was expected");
    Item field = parts.size() == 3 ? read_subarray(parts[1], parts[2]) : read_item(parts[1]);
    field.name = name.text;
    field.offset = item.element_size;
    item.element_size = checked_add(item.element_size, field.size());
    const bool padding = field.is_void && field.name.empty();
    if (!padding) item.fields.push_back(std::move(field));
  }
  item.element = matching_record(item);
  return item;
}

/// The dimensions around an item, and where its first one lies.
struct Frame {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t offset = 0;

  /// Adds dimensions over elements of `size` bytes, and returns their size in all.
  int64_t add(std::span<const int64_t> extents, int64_t size, bool fortran) {
    const size_t first = shape.size();
    shape.insert(shape.end(), extents.begin(), extents.end());
    strides.resize(shape.size());
    for (size_t i = 0; i < extents.size(); ++i) {
      const size_t dim = fortran ? first + i : shape.size() - 1 - i;
      strides[dim] = size;
      size = checked_mul(size, shape[dim]);
    }
    return size;
  }
  bool empty() const { return std::count(shape.begin(), shape.end(), 0) != 0; }
};

Array swap_text(const Item& item, const Block& block, Frame frame) {
  const std::vector<int64_t> shape = frame.shape;
  const int64_t units = item.element.extent();
  frame.add({&units, 1}, 4, false);
  const Array native = Array::wrap(Type::primitive(LAM_TAG_UINT32, LAM_TYPE_BIG_ENDIAN),
                                   frame.shape, {block.get(), frame.offset, frame.strides.data()})
                           .copy(Type::primitive(LAM_TAG_UINT32))
                           .contiguous();
  lam_place place{};
  lam_array_places(native.get(), &place, nullptr);
  return Array::wrap(item.element, shape, {place.block, place.offset, nullptr});
}

/// A struct without a type becomes columns, each of which still lies where it is in the file.
Array view(const Item& item, const Block& block, Frame frame) {
  frame.add(item.shape, item.element_size, false);
  if (item.element) {
    if (frame.empty()) return Array::empty(item.element, frame.shape);
    if (item.swapped) return swap_text(item, block, frame);
    return Array::wrap(item.element, frame.shape,
                       {block.get(), frame.offset, frame.strides.data()});
  }
  std::vector<Column> columns;
  for (const Item& field : item.fields) {
    const Frame inner{frame.shape, frame.strides, checked_add(frame.offset, field.offset)};
    columns.push_back({field.name, view(field, block, inner)});
  }
  return record_of(frame.shape, columns);
}

const Literal& entry(const Literal& header, std::string_view key) {
  for (size_t i = 0; header.kind == Kind::kDict && i < header.items.size(); i += 2) {
    if (header.items[i].text == key) return header.items[i + 1];
  }
  bad_header(header.offset, fmt::format("it has no '{}'", key));
}

bool recognizes(std::string_view bytes) { return bytes.starts_with(kMagic); }

constexpr lam_setting_info kSettings[] = {kMmapSetting};

Array read_array(const Input& input) {
  const std::string_view bytes = input.bytes();
  if (!recognizes(bytes)) {
    fail(LAM_ERROR_SYNTAX, "it is not a .npy file{}",
         bytes.starts_with("PK") ? " but a zip archive, as .npz files are; unpack it first" : "");
  }
  if (input.size < 12) bad_header(input.size, "the file ends there");
  const int major = static_cast<uint8_t>(bytes[6]);
  const int minor = static_cast<uint8_t>(bytes[7]);
  if (major < 1 || major > 3 || minor != 0) {
    fail(LAM_ERROR_UNSUPPORTED, "it has .npy version {}.{}, and Lamina reads 1.0 to 3.0", major,
         minor);
  }
  const int64_t start = major == 1 ? 10 : 12;
  const int64_t length =
      major == 1 ? exchange::load<uint16_t>(&bytes[8]) : exchange::load<uint32_t>(&bytes[8]);
  if (length > input.size - start) bad_header(input.size, "the file ends there");
  if (length > LAM_MAX_TYPE_TEXT) bad_header(8, "its size is past the limit of 64 MiB");
  const Literal header = parse_header(bytes.substr(start, length), start, major == 3);

  const Item item = read_item(entry(header, "descr"));
  const Literal& order = entry(header, "fortran_order");
  if (order.kind != Kind::kBool) bad_header(order.offset, "True or False was expected");
  Frame frame{.shape = {}, .strides = {}, .offset = start + length};
  const int64_t size =
      frame.add(read_shape(entry(header, "shape")), item.size(), order.number != 0);
  if (header.items.size() != 6) bad_header(header.offset, "it has more than its three keys");
  if (size != input.size - frame.offset) {
    fail(LAM_ERROR_SYNTAX, "the .npy header calls for {} bytes of data, but {} follow it", size,
         input.size - frame.offset);
  }
  return view(item, input.block, frame);
}

}  // namespace

Array load(Input input, const Request& /*request*/) {
  try {
    return read_array(input);
  } catch (const Error& error) {
    // Types and sizes that cannot be, such as a repeated name.
    if (error.kind() != LAM_ERROR_VALUE) throw;
    fail(LAM_ERROR_SYNTAX, "the .npy header is damaged: {}", error.what());
  }
}

}  // namespace npy

const Format kNpy{
    format_info("npy", ".npy", "NumPy's format: rectangular arrays without missing values"),
    npy::kSettings, npy::recognizes, npy::load, npy::save};

}  // namespace lamina::files
