// Arrow's C structs for exported columns. Each struct owns its own memory, so a consumer may move
// a child out and release the parent.
#include <cerrno>
#include <memory>

#include "exchange/arrow/node.hpp"
#include "exchange/column.hpp"
#include "lamina/exchange.hpp"
#include "lamina/support/placement.hpp"

namespace lamina::exchange {
namespace {

template <class Struct>
struct Family {
  std::vector<ArrowOwner<Struct>> children;
  std::vector<Struct*> pointers;
};

struct SchemaData : Family<ArrowSchema> {
  std::string format;
  std::string name;
  std::string metadata;
};

struct ArrayData : Family<ArrowArray> {
  std::vector<const void*> buffers;
  std::vector<Block> blocks;
  std::vector<Array> arrays;
};

/// Makes `result` the owner of `data`.
template <class Struct, class Data>
ArrowOwner<Struct> own(Struct result, std::unique_ptr<Data> data) noexcept {
  result.private_data = data.release();
  result.release = [](Struct* self) {
    delete static_cast<Data*>(self->private_data);
    self->release = nullptr;
  };
  return ArrowOwner<Struct>(result);
}

template <class Struct>
void add_children(Struct& result, Family<Struct>& family, const Node& node,
                  ArrowOwner<Struct> (*make)(const Node&)) {
  family.children.reserve(node.children.size());
  for (const Node& child : node.children) {
    family.pointers.push_back(family.children.emplace_back(make(child)).get());
  }
  if (node.encoded) {
    result.dictionary = family.pointers[0];
  } else {
    result.n_children = std::ssize(family.pointers);
    result.children = family.pointers.data();
  }
}

ArrowOwner<ArrowSchema> make_schema(const Node& node) {
  auto data = std::make_unique<SchemaData>();
  data->format = node.format;
  data->name = node.name;
  data->metadata = node.marks.encode();
  ArrowSchema schema{};
  schema.format = data->format.c_str();
  schema.name = data->name.c_str();
  schema.metadata = data->metadata.empty() ? nullptr : data->metadata.data();
  schema.flags = (node.nullable ? ARROW_FLAG_NULLABLE : 0) |
                 (node.ordered ? ARROW_FLAG_DICTIONARY_ORDERED : 0);
  add_children(schema, *data, node, make_schema);
  return own(schema, std::move(data));
}

ArrowOwner<ArrowArray> make_array(const Node& node) {
  auto data = std::make_unique<ArrayData>();
  data->buffers = node.buffers;
  data->buffers.push_back(nullptr);  // so that no buffers still give a pointer
  data->blocks = node.blocks;
  data->arrays = node.arrays;
  ArrowArray array{};
  array.length = node.length;
  array.null_count = node.null_count;
  array.n_buffers = std::ssize(node.buffers);
  array.buffers = data->buffers.data();
  add_children(array, *data, node, make_array);
  return own(array, std::move(data));
}

struct StreamData {
  Node node;
  ArrowOwner<ArrowArray> chunk;  // until it is taken
};

StreamData& data_of(ArrowArrayStream* stream) {
  return *static_cast<StreamData*>(stream->private_data);
}

ArrowOwner<ArrowArrayStream> make_stream(Node node) {
  auto data = std::make_unique<StreamData>();
  data->chunk = make_array(node);
  data->node = std::move(node);
  ArrowArrayStream stream{};
  stream.get_schema = [](ArrowArrayStream* self, ArrowSchema* out) {
    try {
      *out = make_schema(data_of(self).node).release();
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    }
  };
  stream.get_next = [](ArrowArrayStream* self, ArrowArray* out) {
    *out = data_of(self).chunk.release();
    return 0;
  };
  // ENOMEM, the one failure, needs no more words.
  stream.get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; };
  return own(stream, std::move(data));
}

/// The array as a column, without its rows unless they are needed.
Array column_of(const lam_array* handle, bool with_rows) {
  Array array = Array::borrow(required_handle(handle, "array"));
  require_host(handle, "export to Arrow");
  while (array.ndim() == 0 && is_wrapper(array.dtype()) && !array.dtype().optional()) {
    array = content(array);
  }
  if (array.ndim() == 0) {
    fail(LAM_ERROR_TYPE, "an Arrow array needs a dimension, and {} has none",
         array.pattern().str());
  }
  array = plain(with_rows ? array : array[Slice{0, 0}]);
  if (array.shape()[0] == LAM_RAGGED) {
    fail(LAM_ERROR_VALUE, "an Arrow array cannot be missing as a whole");
  }
  return array;
}

}  // namespace
}  // namespace lamina::exchange

using namespace lamina;
using namespace lamina::exchange;

lam_error* lam_array_to_arrow(const lam_array* array, const lam_arrow_export_options* options,
                              ArrowSchema* schema, ArrowArray* data) {
  return guard([&] {
    const Node node = arrow_node(column_of(array, data != nullptr), read_options(options));
    ArrowExport made;
    if (schema != nullptr) made.schema = make_schema(node);
    if (data != nullptr) made.data = make_array(node);
    if (schema != nullptr) *schema = made.schema.release();
    if (data != nullptr) *data = made.data.release();
  });
}

lam_error* lam_array_to_arrow_stream(const lam_array* array,
                                     const lam_arrow_export_options* options,
                                     ArrowArrayStream* stream) {
  return guard([&] {
    ArrowArrayStream& result = required(stream, "stream");
    result = make_stream(arrow_node(column_of(array, true), read_options(options))).release();
  });
}
