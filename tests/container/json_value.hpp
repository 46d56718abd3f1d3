// Values and keys in the corpus's JSON notation, which also serves as a plain model of an array.
#pragma once

#include <nlohmann/json.hpp>

#include "lamina/builder.hpp"

namespace lamina::test {

using Json = nlohmann::json;

void record_json(const Json& value, Builder& builder);
Array array_of(const Json& value, const Type& type, int32_t storage = LAM_STORAGE_DEFAULT);
Json json_of(const Array& array);
Array index_by(const Array& array, const Json& key);

}  // namespace lamina::test
