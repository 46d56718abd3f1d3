#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "exchange/column.hpp"
#include "lamina/dlpack_structs.h"
#include "lamina/exchange.hpp"
#include "lamina/support/checked.hpp"

namespace lamina::exchange {
namespace {

struct Element {
  int32_t tag;
  uint8_t code;
  uint8_t bits;
};

constexpr Element kElements[] = {
    {LAM_TAG_BOOL, kDLBool, 8},          {LAM_TAG_INT8, kDLInt, 8},
    {LAM_TAG_INT16, kDLInt, 16},         {LAM_TAG_INT32, kDLInt, 32},
    {LAM_TAG_INT64, kDLInt, 64},         {LAM_TAG_UINT8, kDLUInt, 8},
    {LAM_TAG_UINT16, kDLUInt, 16},       {LAM_TAG_UINT32, kDLUInt, 32},
    {LAM_TAG_UINT64, kDLUInt, 64},       {LAM_TAG_BFLOAT16, kDLBfloat, 16},
    {LAM_TAG_FLOAT16, kDLFloat, 16},     {LAM_TAG_FLOAT32, kDLFloat, 32},
    {LAM_TAG_FLOAT64, kDLFloat, 64},     {LAM_TAG_COMPLEX32, kDLComplex, 32},
    {LAM_TAG_COMPLEX64, kDLComplex, 64}, {LAM_TAG_COMPLEX128, kDLComplex, 128}};

template <class Managed>
constexpr bool kVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

// ---- Importing ----

Device device_of(const DLDevice& device) {
  // A newer producer may store a number that the enumeration lacks.
  const auto type = load<int32_t>(&device.device_type);
  // Pinned memory is ordinary memory to the CPU.
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost) return {};
  if (type == kDLCUDA || type == kDLCUDAManaged) {
    return Device(fmt::format("cuda:{}{}", device.device_id, type == kDLCUDA ? "" : ":managed"));
  }
  const char* name = type == kDLROCM ? " (ROCm)" : type == kDLMetal ? " (Metal)" : "";
  fail(LAM_ERROR_UNSUPPORTED, "the DLPack tensor is on device type {}{}; copy it to the CPU first",
       type, name);
}

Type element_type(const DLDataType& type) {
  for (const Element& element : kElements) {
    if (element.code == type.code && element.bits == type.bits && type.lanes == 1) {
      return Type::primitive(element.tag);
    }
  }
  fail(LAM_ERROR_UNSUPPORTED,
       "Lamina has no type for the DLPack tensor's elements (code {}, {} bits, {} lanes); convert "
       "them first",
       type.code, type.bits, type.lanes);
}

template <class Managed>
Array import_tensor(std::unique_ptr<Managed, TensorDeleter> managed) {
  uint32_t flags = 0;
  required(managed.get(), "tensor");
  if constexpr (kVersioned<Managed>) {
    if (managed->version.major != DLPACK_MAJOR_VERSION) {
      fail(LAM_ERROR_UNSUPPORTED, "the tensor has DLPack version {}.{}, and Lamina reads 1.x",
           managed->version.major, managed->version.minor);
    }
    if ((managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) flags = LAM_BLOCK_READONLY;
  }
  const DLTensor& tensor = managed->dl_tensor;
  const Device device = device_of(tensor.device);
  const Type dtype = element_type(tensor.dtype);
  if (tensor.ndim < 0 || tensor.ndim > LAM_MAX_DIMS) {
    fail(LAM_ERROR_VALUE, "the DLPack tensor has {} dimensions, and the limit is {}", tensor.ndim,
         int{LAM_MAX_DIMS});
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) {
    fail(LAM_ERROR_VALUE, "the DLPack tensor has no shape");
  }
  const std::vector<int64_t> shape(tensor.shape, tensor.shape + tensor.ndim);
  if (std::any_of(shape.begin(), shape.end(), [](int64_t extent) { return extent < 0; })) {
    fail(LAM_ERROR_VALUE, "the DLPack tensor has a negative extent");
  }
  if (std::find(shape.begin(), shape.end(), 0) != shape.end()) {
    const Array empty = Array::empty(dtype, shape).to_device(device);
    return flags != 0 ? empty.as_readonly() : empty;
  }
  if (tensor.data == nullptr) fail(LAM_ERROR_VALUE, "the DLPack tensor has no data");

  // The block is the range of bytes that the strides reach on either side of the first element.
  std::vector<int64_t> strides(shape.size());
  int64_t before = 0;
  int64_t after = dtype.itemsize();
  int64_t dense = dtype.itemsize();
  for (size_t dim = shape.size(); dim-- > 0;) {
    // Producers leave any number as the stride of a single item.
    const bool given = tensor.strides != nullptr && shape[dim] > 1;
    strides[dim] = given ? checked_mul(tensor.strides[dim], dtype.itemsize()) : dense;
    dense = checked_mul(dense, shape[dim]);
    const int64_t reach = checked_mul(strides[dim], shape[dim] - 1);
    if (reach < 0) {
      before = checked_add(before, checked_mul(reach, -1));
    } else {
      after = checked_add(after, reach);
    }
  }
  const int64_t size = checked_add(before, after);
  const std::byte* start = static_cast<std::byte*>(tensor.data) + tensor.byte_offset - before;
  const Block block = Block::wrap(device, start, size, flags, std::move(managed));
  return Array::wrap(dtype, shape, {block.get(), before, strides.data()});
}

// ---- Exporting ----

template <class Managed>
struct Exported {
  Managed managed{};
  Array array;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

DLDevice describe(Device device) {
  // Few consumers take pinned memory for the ordinary memory that it is.
  if (!device.processor()) return {kDLCPU, 0};
  return {device.memory() == LAM_MEMORY_MANAGED ? kDLCUDAManaged : kDLCUDA, device.index()};
}

/// Why a tensor cannot describe this memory, or null.
const char* obstacle(const Array& array, bool can_be_readonly) {
  const Type dtype = array.dtype();
  if (dtype.is(LAM_TYPE_BIG_ENDIAN) && dtype.itemsize() > 1) return "it is big-endian";
  if (!can_be_readonly && array.is(LAM_ARRAY_READONLY)) {
    return "it is read-only, which a legacy tensor cannot say";
  }
  for (int32_t dim = 0; dim < array.ndim(); ++dim) {
    if (array.shape()[dim] > 1 && array.strides()[dim] % dtype.itemsize() != 0) {
      return "its strides are not whole elements";
    }
  }
  return is_aligned(array.data(), dtype.align()) ? nullptr : "it is misaligned";
}

template <class Managed>
std::unique_ptr<Managed, TensorDeleter> export_tensor(const lam_array* handle,
                                                      const lam_dlpack_export_options* given) {
  const lam_dlpack_export_options options = read_options(given);
  const int32_t copy = options.copy;
  if (copy < LAM_DLPACK_COPY_IF_NEEDED || copy > LAM_DLPACK_COPY_ALWAYS) {
    fail(LAM_ERROR_VALUE, "option 'copy' is {}, which is no LAM_DLPACK_COPY_* value", copy);
  }
  bool shares = true;
  Array array = without_gaps(Array::borrow(required_handle(handle, "array")), "DLPack", shares);
  const int32_t tag = array.dtype().tag();
  const Element* element = std::find_if(std::begin(kElements), std::end(kElements),
                                        [tag](const Element& known) { return known.tag == tag; });
  if (element == std::end(kElements)) {
    fail(LAM_ERROR_TYPE, "DLPack has no element type for {}", array.dtype().str());
  }
  const char* reason = shares ? obstacle(array, kVersioned<Managed>) : "it is not strided";
  if (reason != nullptr && copy == LAM_DLPACK_COPY_NEVER) {
    fail(LAM_ERROR_VALUE, "the array cannot go to DLPack without a copy: {}", reason);
  }
  const bool copied = reason != nullptr || copy == LAM_DLPACK_COPY_ALWAYS;
  if (copied) array = array.copy(Type::primitive(tag));
  if (const Device gpu = array.device().processor()) {
    lam_array_lend(array.get());
    // NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack numbers its streams as CUDA does
    auto* const stream = reinterpret_cast<void*>(options.stream == 0 ? 1 : options.stream);
    if (options.stream != -1) gpu.run_before(stream);
  }

  auto exported = std::make_unique<Exported<Managed>>();
  exported->array = array;
  exported->shape.assign(array.shape().begin(), array.shape().end());
  for (const int64_t stride : array.strides()) {
    exported->strides.push_back(stride / (element->bits / 8));
  }
  const bool empty = std::count(exported->shape.begin(), exported->shape.end(), 0) != 0;
  Managed& managed = exported->managed;
  // Consumers are known to ignore byte_offset, so the pointer is that of the first element.
  managed.dl_tensor = {.data = empty ? nullptr : array.data(),
                       .device = describe(array.device()),
                       .ndim = array.ndim(),
                       .dtype = {element->code, element->bits, 1},
                       .shape = exported->shape.data(),
                       .strides = exported->strides.data(),
                       .byte_offset = 0};
  if constexpr (kVersioned<Managed>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = (array.is(LAM_ARRAY_READONLY) ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
                    (copied ? DLPACK_FLAG_BITMASK_IS_COPIED : 0);
  }
  managed.deleter = [](Managed* self) {
    delete static_cast<Exported<Managed>*>(self->manager_ctx);
  };
  managed.manager_ctx = exported.release();
  return std::unique_ptr<Managed, TensorDeleter>(&managed);
}

template <class Managed>
lam_error* take_tensor(Managed* tensor, lam_array** out) noexcept {
  std::unique_ptr<Managed, TensorDeleter> owner(tensor);
  return produce(out, [&] { return import_tensor(std::move(owner)); });
}

}  // namespace
}  // namespace lamina::exchange

using namespace lamina;
using namespace lamina::exchange;

lam_error* lam_array_from_dlpack(DLManagedTensorVersioned* tensor, lam_array** out) {
  return take_tensor(tensor, out);
}

lam_error* lam_array_from_dlpack_legacy(DLManagedTensor* tensor, lam_array** out) {
  return take_tensor(tensor, out);
}

lam_error* lam_array_to_dlpack(const lam_array* array, const lam_dlpack_export_options* options,
                               DLManagedTensorVersioned** out) {
  return produce(out, [&] { return export_tensor<DLManagedTensorVersioned>(array, options); });
}

lam_error* lam_array_to_dlpack_legacy(const lam_array* array,
                                      const lam_dlpack_export_options* options,
                                      DLManagedTensor** out) {
  return produce(out, [&] { return export_tensor<DLManagedTensor>(array, options); });
}
