#include <algorithm>
#include <cstring>

#include "exchange/column.hpp"
#include "files/npy/npy.hpp"
#include "lamina/builder.hpp"
#include "lamina/reader.hpp"
#include "lamina/strided.h"
#include "lamina/support/checked.hpp"
#include "lamina/support/utf8.hpp"

namespace lamina::files::npy {
namespace {

using Shape = std::span<const int64_t>;

constexpr std::string_view kConsumer = "a .npy file";
constexpr int64_t kChunkBytes = int64_t{4} << 20;

/// An element as it will lie in the file, and the values that go there.
struct Element {
  std::string descr;
  int64_t size = 0;
  int64_t align = 1;
  Array values;        // with all dimensions, those of the sub-array last
  int64_t offset = 0;  // in the struct around it
  bool is_struct = false;
  std::vector<Element> fields;
};

int64_t product(Shape shape, int64_t size = 1) {
  if (std::count(shape.begin(), shape.end(), 0) != 0) return 0;
  for (const int64_t extent : shape) size = checked_mul(size, extent);
  return size;
}

std::string tuple_text(Shape shape) {
  std::string text;
  for (const int64_t extent : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", extent);
  return fmt::format("({}{})", text, shape.size() == 1 ? "," : "");
}

void each_text(const Array& values, const auto& visit) {
  if (product(values.shape()) == 0) return;
  Reader reader(values);
  for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
       event = &reader.next()) {
    if (event->kind == LAM_EVENT_LIST) continue;
    visit(std::string_view(static_cast<const char*>(event->data), event->size));
  }
}

/// Text as UTF-32, or bytes as they are, padded to the longest.
Array pad(const Array& values) {
  const bool binary = values.dtype().tag() == LAM_TAG_BYTES;
  int64_t width = std::max<int64_t>(values.dtype().extent(), 1);
  each_text(values, [&](std::string_view text) {
    if (text.ends_with('\0')) {
      fail(LAM_ERROR_VALUE, "{} cannot hold a value that ends with a NUL, as that is its padding",
           kConsumer);
    }
    width = std::max(width, std::count_if(text.begin(), text.end(), [binary](char byte) {
                       return binary || (byte & 0xC0) != 0x80;
                     }));
  });
  const Type dtype = binary ? Type::from(lam_type_new_fixed_bytes, width, 1)
                            : Type::from(lam_type_new_fixed_string, width, LAM_ENCODING_UTF32);
  Array padded = Array::empty(dtype, values.shape());
  auto* target = static_cast<char*>(padded.data());
  each_text(values, [&](std::string_view text) {
    if (binary) std::copy(text.begin(), text.end(), target);
    for (size_t position = 0, count = 0; !binary && position < text.size(); ++count) {
      char32_t code = 0;
      position += decode_utf8(text, position, code);
      std::memcpy(target + 4 * count, &code, sizeof code);
    }
    target += dtype.itemsize();
  });
  return padded;
}

/// The levels that the categoricals stand for.
Array decode(const Array& values) {
  const Array flat = values.reshape({product(values.shape())}, LAM_RESHAPE_MAY_COPY);
  return Builder().add(flat).finish().reshape(values.shape(), LAM_RESHAPE_MAY_COPY);
}

Element plan(Array values);

/// Keeps the struct's own layout, unless a field changes its size; then it has C's.
Element plan_struct(const Array& values) {
  const Type dtype = values.dtype();
  Element whole;
  whole.values = values;
  whole.is_struct = true;
  std::vector<std::string> names;
  std::vector<int64_t> sizes;
  bool same = dtype.concrete();
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    names.push_back(dtype.tag() == LAM_TAG_TUPLE ? fmt::format("'f{}'", i)
                                                 : quote(dtype.child_name(i)));
    try {
      whole.fields.push_back(plan(values[Key::field(i)]));
    } catch (const Error& error) {
      fail(error.kind(), "field {}: {}", names.back(), error.what());
    }
    const Element& field = whole.fields.back();
    sizes.push_back(product(field.values.shape().subspan(values.ndim()), field.size));
    same = same && sizes.back() == dtype.child(i).datasize();
  }
  std::string list;
  const auto pad_to = [&](int64_t offset) {
    if (offset > whole.size) list += fmt::format("('', '|V{}'), ", offset - whole.size);
    whole.size = offset;
  };
  for (int64_t i = 0; i < dtype.child_count(); ++i) {
    Element& field = whole.fields[i];
    field.offset = same ? dtype.child_offset(i) : round_up(whole.size, field.align);
    pad_to(field.offset);
    const Shape shape = field.values.shape().subspan(values.ndim());
    list += fmt::format("({}, {}{}), ", names[i], field.descr,
                        shape.empty() ? "" : ", " + tuple_text(shape));
    whole.size = checked_add(whole.size, sizes[i]);
    whole.align = std::max(whole.align, field.align);
  }
  if (same) whole.align = dtype.align();
  pad_to(same ? dtype.itemsize() : round_up(whole.size, whole.align));
  whole.descr = fmt::format("[{}]", std::string_view(list).substr(0, list.size() - 2));
  return whole;
}

Element plan(Array values) {
  bool shares = true;
  values = exchange::without_gaps(values, kConsumer, shares);
  const Type dtype = values.dtype();
  std::string descr;
  switch (dtype.tag()) {
    case LAM_TAG_TUPLE:
    case LAM_TAG_RECORD: return plan_struct(values);
    case LAM_TAG_UNION: fail(LAM_ERROR_TYPE, "{} cannot hold the union {}", kConsumer, dtype.str());
    case LAM_TAG_CATEGORICAL: return plan(decode(values));
    case LAM_TAG_BFLOAT16: return plan(values.copy(Type::primitive(LAM_TAG_FLOAT32)));
    case LAM_TAG_BCOMPLEX32:
    case LAM_TAG_COMPLEX32: return plan(values.copy(Type::primitive(LAM_TAG_COMPLEX64)));
    case LAM_TAG_CHAR:
    case LAM_TAG_STRING:
    case LAM_TAG_BYTES: return plan(pad(values));
    case LAM_TAG_FIXED_STRING:
      if (lam_type_encoding(dtype.get()) != LAM_ENCODING_UTF32) return plan(pad(values));
      descr = fmt::format("'<U{}'", dtype.extent());
      break;
    case LAM_TAG_FIXED_BYTES: descr = fmt::format("'|S{}'", dtype.extent()); break;
    default:
      const char order = dtype.itemsize() == 1 ? '|' : dtype.is(LAM_TYPE_BIG_ENDIAN) ? '>' : '<';
      for (const Number& number : kNumbers) {
        if (number.tag == dtype.tag()) descr = fmt::format("'{}{}'", order, number.code);
      }
  }
  return {descr, dtype.itemsize(), dtype.align(), values, 0, false, {}};
}

std::string header(const Element& element, Shape shape, bool fortran) {
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}",
                                 element.descr, fortran ? "True" : "False", tuple_text(shape));
  const bool ascii =
      std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
  // The data begin at a multiple of 64, after a line break.
  const auto padded = [&](int64_t start) {
    return round_up(start + std::ssize(text) + 1, 64) - start;
  };
  const char version = !ascii ? 3 : padded(10) > UINT16_MAX ? 2 : 1;
  const size_t size_bytes = version == 1 ? 2 : 4;
  const int64_t size = padded(version == 1 ? 10 : 12);
  if (size > LAM_MAX_TYPE_TEXT) fail(LAM_ERROR_VALUE, "the type is past the limit of 64 MiB");
  text.resize(static_cast<size_t>(size) - 1, ' ');
  std::string start = std::string(kMagic) + version + '\0';
  start.append(reinterpret_cast<const char*>(&size), size_bytes);
  return start + text + '\n';
}

/// Copies these `rows` of the outermost dimension, if there is one, to where `strides` say. It
/// has those of the dimensions around the element.
void place(const Element& element, const Slice* rows, const Block& block, int64_t offset,
           std::vector<int64_t> strides) {
  const Shape inner = element.values.shape().subspan(strides.size());
  if (product(inner, element.size) == 0) return;
  for (size_t dim = 0; dim < inner.size(); ++dim) {
    strides.push_back(product(inner.subspan(dim + 1), element.size));
  }
  for (const Element& field : element.fields) {
    place(field, rows, block, offset + field.offset, strides);
  }
  if (element.is_struct) return;
  const Array source = rows != nullptr ? element.values[*rows] : element.values;
  check(lam_strided_copy(source.ndim(), source.shape().data(), source.dtype().get(),
                         block.data() + offset, strides.data(), source.dtype().get(), source.data(),
                         source.strides().data()));
}

/// Puts the elements together a few megabytes at a time, with zeros as their padding.
void write_elements(const Element& element, Output& output) {
  const Shape shape = element.values.shape();
  const int64_t size = product(shape, element.size);
  if (size == 0) return;
  if (!element.is_struct && element.values.is(LAM_ARRAY_C_CONTIGUOUS)) {
    output.write(element.values.data(), static_cast<size_t>(size));
    return;
  }
  const int64_t rows = shape.empty() ? 1 : shape[0];
  const int64_t row_size = size / rows;
  const int64_t step = std::clamp<int64_t>(kChunkBytes / row_size, 1, rows);
  const Block block = Block::allocate(step * row_size, LAM_BLOCK_ZEROED);
  for (int64_t first = 0; first < rows; first += step) {
    const Slice slice{first, std::min(first + step, rows)};
    place(element, shape.empty() ? nullptr : &slice, block, 0, {});
    output.write(block.data(), static_cast<size_t>((*slice.stop - first) * row_size));
  }
}

}  // namespace

void save(const Array& array, Output& output, const Request& /*request*/) {
  bool shares = true;
  const Array values = exchange::without_gaps(array, kConsumer, shares);
  const bool fortran = values.is(LAM_ARRAY_F_CONTIGUOUS) && !values.is(LAM_ARRAY_C_CONTIGUOUS);
  const Element element = plan(fortran ? values.transpose() : values);
  const std::string start = header(element, values.shape(), fortran);
  output.write(start);
  write_elements(element, output);
}

}  // namespace lamina::files::npy
