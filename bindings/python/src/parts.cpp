// The container's calls, one for one, from which the package's Python code makes its methods.
#include "lamina/parts.h"

#include <vector>

#include "convert.hpp"
#include "device.hpp"
#include "lamina/preview.h"

namespace lamina::python {
namespace {

void add_views(nb::module_& module) {
  module.def("split", [](const Array& array, int64_t count, int32_t axis) {
    nb::list parts;
    for (const Array& part : array.split(count, axis)) parts.append(part);
    return parts;
  });
  module.def("field",
             [](const Array& array, int64_t position) { return array[Key::field(position)]; });
  module.def("field_count", [](const Array& array) { return array.dtype().child_count(); });
}

int32_t order_named(std::string_view name) {
  if (name != "C" && name != "F") raise(PyExc_ValueError, "order must be 'C' or 'F'");
  return name == "C" ? LAM_ORDER_C : LAM_ORDER_F;
}

int32_t storage_named(nb::handle name) {
  if (name.is_none()) return LAM_STORAGE_DEFAULT;
  if (text_of(name) == "structs") return LAM_STORAGE_STRUCTS;
  if (text_of(name) == "columns") return LAM_STORAGE_COLUMNS;
  raise(PyExc_ValueError, "storage must be 'structs' or 'columns', not %R", name.ptr());
}

lam_array_options options_on(nb::handle device) {
  auto options = default_options<lam_array_options>();
  options.device = destination(device).get();
  return options;
}

void add_making(nb::module_& module) {
  add_nullable(module, "empty_of_type", [](const Type& type, nb::handle device) {
    const auto options = options_on(device);
    return array_released(options.device != nullptr, lam_array_empty, type.get(), &options);
  });
  add_nullable(module, "empty_of_shape",
               [](nb::handle extents, const Type& dtype, nb::handle device) {
                 const std::vector<int64_t> shape = integers_of(extents);
                 const auto options = options_on(device);
                 return array_released(options.device != nullptr, lam_array_new, dtype.get(),
                                       static_cast<int32_t>(shape.size()), shape.data(), &options);
               });
  add_nullable(module, "copy",
               [](const Array& array, nb::handle dtype, nb::handle order, nb::handle storage,
                  bool if_needed) {
                 const Type element = to_optional_type(dtype);
                 auto options = default_options<lam_copy_options>();
                 options.dtype = element.get();
                 options.order = order_named(text_of(order));
                 options.storage = storage_named(storage);
                 options.if_needed = if_needed ? 1 : 0;
                 return array_released(Work{array.get()}.is_long(), lam_array_copy, array.get(),
                                       &options);
               });
  add_nullable(module, "has_buffer",
               [](nb::handle object) { return PyObject_CheckBuffer(object.ptr()) != 0; });
  add_nullable(module, "from_buffer", [](nb::handle object, nb::handle dtype) {
    return from_buffer(object, to_optional_type(dtype));
  });
  add_nullable(module, "from_bytes", [](nb::handle object, const Type& type) {
    const Block block = block_of(object);
    if (type.concrete() && type.datasize() != block.size()) {
      raise(PyExc_ValueError, "the buffer has %zd bytes, not the %zd of %s", block.size(),
            type.datasize(), type.str().c_str());
    }
    return Array::wrap(type, block);
  });
  module.def("from_columns", [](nb::handle extents, const nb::dict& fields) {
    const std::vector<int64_t> shape = integers_of(extents);
    std::vector<const char*> names;
    std::vector<size_t> sizes;
    std::vector<const lam_array*> columns;
    for (const auto [name, column] : fields) {
      names.push_back(text_of(name).data());
      sizes.push_back(text_of(name).size());
      if (!is_array(column)) raise(PyExc_TypeError, "a column must be an Array");
      columns.push_back(array_in(column));
    }
    names.reserve(1);  // NULL would mean a tuple
    return Array::from(lam_array_from_columns, static_cast<int32_t>(shape.size()), shape.data(),
                       columns.data(), names.data(), sizes.data(), std::ssize(columns));
  });
}

/// The bytes of a contiguous array.
Array raw_bytes(const Array& array) {
  lam_place data{};
  if (!array.is(LAM_ARRAY_C_CONTIGUOUS | LAM_ARRAY_F_CONTIGUOUS) ||
      lam_array_places(array.get(), &data, nullptr) == 0) {
    raise(PyExc_ValueError, "%s is not contiguous", array.pattern().str().c_str());
  }
  const int64_t size = array.type().datasize();
  const Array bytes = bytes_of(data.block, size == 0 ? 0 : data.offset, size);
  return array.is(LAM_ARRAY_READONLY) ? bytes.as_readonly() : bytes;
}

void add_structure(nb::module_& module) {
  module.def("pattern", [](const Array& array) { return array.pattern(); });
  module.def("is_c_order", [](const Array& array) { return array.is(LAM_ARRAY_C_CONTIGUOUS); });
  module.def("is_f_order", [](const Array& array) { return array.is(LAM_ARRAY_F_CONTIGUOUS); });
  module.def("raw_bytes", raw_bytes);
  module.def("plain", [](const Array& array) {
    lam_bool shares = 0;
    Array plain =
        array_released(Work{array.get()}.is_long(), lam_array_plain, array.get(), &shares);
    return nb::make_tuple(std::move(plain), shares != 0);
  });
  module.def("list_items", [](const Array& array) {
    lam_array* offsets = nullptr;
    Array values = Array::from(lam_array_unnest, array.get(), 0, &offsets);
    lam_array_release(offsets);
    return values;
  });
  module.def("readonly", [](const Array& array) { return array.as_readonly(); });
  module.def("content",
             [](const Array& array) { return Array::from(lam_array_content, array.get()); });
  module.def("validity", [](const Array& array) -> nb::object {
    lam_block* bitmap = nullptr;
    int64_t offset = 0;
    check(lam_array_validity(array.get(), &bitmap, &offset));
    const Block block = Block::adopt(bitmap);
    if (!block) return nb::none();
    return nb::make_tuple(bytes_of(block.get(), 0, block.size()), offset);
  });
  module.def("with_validity", [](const Array& array, nb::handle bits) {
    const Block block = block_of(bits);
    const lam_place place{block.get(), 0, nullptr};
    return Array::from(lam_array_with_validity, array.get(), &place);
  });
  module.def("without_validity", [](const Array& array) {
    return Array::from(lam_array_without_validity, array.get());
  });
}

void add_reading(nb::module_& module) {
  module.def("head", read_value);
  module.def("equal", [](const Array& left, const Array& right, bool strict, bool missing,
                         bool nan) {
    const uint32_t flags = (strict ? LAM_EQUAL_STRICT : 0) | (missing ? LAM_EQUAL_MISSING : 0) |
                           (nan ? LAM_EQUAL_NAN : 0);
    lam_bool equal = 0;
    Work work{left.get()};
    work.add(right.device().get());
    check(call_released(work.is_long(), lam_array_equal, left.get(), right.get(), flags, &equal));
    return equal != 0;
  });
  module.def("text", [](const Array& array, int64_t width) {
    auto options = default_options<lam_print_options>();
    options.dialect = LAM_DIALECT_PYTHON;
    options.width = width;
    wait_for(array);
    return make_text(array.str(&options));
  });
  module.def("preview", [](const Array& array, bool html) {
    auto options = default_options<lam_preview_options>();
    options.form = html ? LAM_PREVIEW_HTML : LAM_PREVIEW_TEXT;
    options.dialect = LAM_DIALECT_PYTHON;
    wait_for(array);
    return make_text(string_from(lam_array_preview, array.get(), &options));
  });
}

}  // namespace

void bind_parts(nb::module_& module) {
  add_views(module);
  add_making(module);
  add_structure(module);
  add_reading(module);
}

}  // namespace lamina::python
