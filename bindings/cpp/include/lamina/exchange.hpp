// Arrow and DLPack in C++. lamina/arrow.h and lamina/dlpack.h document the calls.
#pragma once

#include <memory>
#include <utility>

#include "lamina/array.hpp"
#include "lamina/arrow.h"
#include "lamina/dlpack.h"

namespace lamina {

/// An ArrowSchema, ArrowArray or ArrowArrayStream, released when it goes unless a consumer has
/// taken it over.
template <class Struct>
class ArrowOwner {
 public:
  ArrowOwner() noexcept = default;
  /// Takes `source` over, and marks it as released.
  explicit ArrowOwner(Struct& source) noexcept : value_(source) { source.release = nullptr; }
  ArrowOwner(const ArrowOwner&) = delete;
  ArrowOwner(ArrowOwner&& other) noexcept : ArrowOwner(other.value_) {}
  ArrowOwner& operator=(ArrowOwner other) noexcept {
    std::swap(value_, other.value_);
    return *this;
  }
  ~ArrowOwner() {
    if (value_.release != nullptr) value_.release(&value_);
  }

  Struct* get() noexcept { return &value_; }
  const Struct* get() const noexcept { return &value_; }
  Struct* operator->() noexcept { return &value_; }
  const Struct* operator->() const noexcept { return &value_; }
  /// Gives the struct to the caller.
  [[nodiscard]] Struct release() noexcept { return std::exchange(value_, Struct{}); }

 private:
  Struct value_{};
};

struct ArrowExport {
  ArrowOwner<ArrowSchema> schema;
  ArrowOwner<ArrowArray> data;
};

inline ArrowExport to_arrow(const Array& array, const lam_arrow_export_options* options = nullptr) {
  ArrowExport result;
  check(lam_array_to_arrow(array.get(), options, result.schema.get(), result.data.get()));
  return result;
}

inline ArrowOwner<ArrowArrayStream> to_arrow_stream(
    const Array& array, const lam_arrow_export_options* options = nullptr) {
  ArrowOwner<ArrowArrayStream> result;
  check(lam_array_to_arrow_stream(array.get(), options, result.get()));
  return result;
}

/// Takes `data` over, even if it throws.
inline Array from_arrow(const ArrowSchema* schema, ArrowArray* data,
                        const lam_arrow_import_options* options = nullptr) {
  return Array::from(lam_array_from_arrow, schema, data, options);
}

/// Releases `stream`, even if it throws.
inline Array from_arrow(ArrowArrayStream* stream,
                        const lam_arrow_import_options* options = nullptr) {
  return Array::from(lam_array_from_arrow_stream, stream, options);
}

/// The deleter of either sort of DLPack tensor. Using it needs the structs' declarations.
struct TensorDeleter {
  void operator()(auto* tensor) const noexcept {
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  }
};

/// `Tensor` is DLManagedTensorVersioned or, for the legacy form, DLManagedTensor.
template <class Tensor = DLManagedTensorVersioned>
std::unique_ptr<Tensor, TensorDeleter> to_dlpack(const Array& array,
                                                 int32_t copy = LAM_DLPACK_COPY_IF_NEEDED) {
  auto options = default_options<lam_dlpack_export_options>();
  options.copy = copy;
  Tensor* tensor = nullptr;
  if constexpr (std::same_as<Tensor, DLManagedTensor>) {
    check(lam_array_to_dlpack_legacy(array.get(), &options, &tensor));
  } else {
    check(lam_array_to_dlpack(array.get(), &options, &tensor));
  }
  return std::unique_ptr<Tensor, TensorDeleter>(tensor);
}

/// These take `tensor` over, even if they throw.
inline Array from_dlpack(DLManagedTensorVersioned* tensor) {
  return Array::from(lam_array_from_dlpack, tensor);
}
inline Array from_dlpack(DLManagedTensor* tensor) {
  return Array::from(lam_array_from_dlpack_legacy, tensor);
}

}  // namespace lamina
