#include "fuse/saved_call.hpp"

namespace lamina::fuse {

SavedCall::SavedCall(const Call& call) : function_(call.function()) {
  for (size_t i = 1; i < function_.parameters.size(); ++i) {
    if (call.values()[i] == function_.described[i].default_value) continue;
    if ((function_.parameters[i].flags & LAM_PARAMETER_OUTPUT) != 0) continue;
    named_.push_back(Named(function_.parameters[i].name, keep(*call.values()[i])));
  }
}

lam_value SavedCall::keep(lam_value value) {
  if (value.kind == LAM_VALUE_ARRAY) {
    value.data = arrays_.emplace_back(Array::borrow(array_of(value)).copy()).get();
  } else if (value.kind == LAM_VALUE_TYPE) {
    types_.push_back(Type::borrow(static_cast<const lam_type*>(value.data)));
  } else if (value.kind == LAM_VALUE_TEXT || value.kind == LAM_VALUE_INTS) {
    const auto* const bytes = static_cast<const std::byte*>(value.data);
    const size_t size = value.size * (value.kind == LAM_VALUE_INTS ? sizeof(int64_t) : 1);
    value.data = lists_.emplace_back(bytes, bytes + size).data();
  }
  return value;
}

Array SavedCall::operator()(const Array& first, const std::function<void(Call&)>& body) const {
  const lam_value argument = Value(first);
  Call call(function_, {&argument, 1}, named_, 1);
  (body ? body : function_.body)(call);
  lam_array* result = nullptr;
  call.move_results(&result);
  return Array::adopt(result);
}

}  // namespace lamina::fuse
