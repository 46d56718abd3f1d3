#include <vector>

#include "exchange/values.hpp"
#include "lamina/exchange.hpp"
// After Lamina's other headers, as a user's own copy of DLPack might come.
#include "lamina/dlpack_structs.h"
#include "support/catch.hpp"
#include "support/literal.hpp"
#include "support/random_array.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// A tensor over the int32 values 0 to 11, which counts the calls of its deleter.
template <class Managed = DLManagedTensorVersioned>
struct Producer {
  explicit Producer(std::vector<int64_t> extents, std::vector<int64_t> steps = {})
      : shape(std::move(extents)), strides(std::move(steps)) {
    if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) managed.version = {1, 0};
    managed.dl_tensor = {values,
                         {kDLCPU, 0},
                         static_cast<int32_t>(shape.size()),
                         {kDLInt, 32, 1},
                         shape.data(),
                         strides.empty() ? nullptr : strides.data(),
                         0};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Producer*>(self->manager_ctx)->deleted; };
  }
  Array import() { return from_dlpack(&managed); }

  int32_t values[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  Managed managed{};
  int deleted = 0;
};

}  // namespace

TEST_CASE("DLPack's structs have the specified layout") {
  CHECK(sizeof(DLTensor) == 48);
  CHECK(offsetof(DLTensor, dtype) == 20);
  CHECK(sizeof(DLManagedTensor) == 64);
  CHECK(offsetof(DLManagedTensorVersioned, flags) == 24);
  CHECK(sizeof(DLManagedTensorVersioned) == 80);
}

TEMPLATE_TEST_CASE("a tensor is shared until its last view goes", "", DLManagedTensorVersioned,
                   DLManagedTensor) {
  Producer<TestType> producer({3, 4});
  Array row = producer.import()[1];
  CHECK(text(row) == "[4, 5, 6, 7]");
  row[0].assign(array("40"));
  CHECK(producer.values[4] == 40);
  CHECK(producer.deleted == 0);
  row = {};
  CHECK(producer.deleted == 1);
}

TEST_CASE("tensors may have any strides, an offset, no dimensions or no elements") {
  Producer reversed({3, 2}, {-4, -2});
  reversed.managed.dl_tensor.byte_offset = 44;
  CHECK(text(reversed.import()) == "[[11, 9], [7, 5], [3, 1]]");

  CHECK(text(Producer({2, 1, 2}, {0, INT64_MAX, 3}).import()) == "[[[0, 3]], [[0, 3]]]");

  Producer scalar({});
  scalar.managed.dl_tensor.byte_offset = 28;
  scalar.managed.deleter = nullptr;
  CHECK(text(scalar.import()) == "7");

  Producer empty({2, 0});
  empty.managed.dl_tensor.data = nullptr;
  CHECK(type_of(empty.import()) == "2 * 0 * int32");
  CHECK(empty.deleted == 1);
}

TEST_CASE("a read-only tensor refuses writes") {
  Producer producer({2});
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  CHECK_FAILS(producer.import().assign(array("5")), VALUE, "read-only");
  CHECK(producer.values[0] == 0);
}

TEST_CASE("a refused tensor is deleted once") {
  Producer producer({3, 4}, {4, 1});
  DLTensor& tensor = producer.managed.dl_tensor;
  SECTION("version") {
    producer.managed.version = {2, 3};
    CHECK_FAILS(producer.import(), UNSUPPORTED, "version 2.3");
  }
  SECTION("device") {
    tensor.device = {kDLROCM, 1};
    CHECK_FAILS(producer.import(), UNSUPPORTED, "(ROCm); copy it to the CPU");
  }
  SECTION("element") {
    tensor.dtype = GENERATE(DLDataType{kDLFloat8_e5m2, 8, 1}, DLDataType{kDLFloat, 32, 4},
                            DLDataType{kDLBool, 1, 1});
    CHECK_FAILS(producer.import(), UNSUPPORTED, "no type for");
  }
  SECTION("dimensions") {
    tensor.ndim = GENERATE(-1, 129);
    CHECK_FAILS(producer.import(), VALUE, "the limit is 128");
  }
  SECTION("extent") {
    producer.shape[1] = -4;
    CHECK_FAILS(producer.import(), VALUE, "negative extent");
  }
  SECTION("stride") {
    producer.strides[0] = INT64_MAX / 4;
    CHECK_FAILS(producer.import(), VALUE, "past the limit");
  }
  SECTION("data") {
    tensor.data = nullptr;
    CHECK_FAILS(producer.import(), VALUE, "no data");
  }
  SECTION("output") {
    CHECK_FAILS(check(lam_array_from_dlpack(&producer.managed, nullptr)), VALUE, "'out'");
  }
  CHECK(producer.deleted == 1);
}

TEST_CASE("an exported view is shared and outlives its array") {
  Array view =
      array("[[1, 2, 3], [4, 5, 6]]", "2 * 3 * int16")(Slice{{}, {}, -1}, Slice{{}, {}, 2});
  const auto managed = to_dlpack(view, LAM_DLPACK_COPY_NEVER);
  const DLTensor& tensor = managed->dl_tensor;
  CHECK(tensor.data == view.data());
  view = {};
  CHECK(managed->version.major == 1);
  CHECK(managed->flags == 0);
  CHECK(tensor.device.device_type == kDLCPU);
  CHECK(std::vector(tensor.shape, tensor.shape + tensor.ndim) == std::vector<int64_t>{2, 2});
  CHECK(std::vector(tensor.strides, tensor.strides + 2) == std::vector<int64_t>{-3, 2});
  CHECK(static_cast<const int16_t*>(tensor.data)[-3 + 2] == 3);
}

TEST_CASE("element types have DLPack's codes") {
  const auto code_of = [](std::string_view dtype) {
    const auto managed = to_dlpack(Array::empty(Type(dtype), {1}));
    const DLDataType type = managed->dl_tensor.dtype;
    return std::vector<int>{type.code, type.bits, type.lanes};
  };
  CHECK(code_of("int64") == std::vector{0, 64, 1});
  CHECK(code_of("uint8") == std::vector{1, 8, 1});
  CHECK(code_of("float16") == std::vector{2, 16, 1});
  CHECK(code_of("bfloat16") == std::vector{4, 16, 1});
  CHECK(code_of("complex128") == std::vector{5, 128, 1});
  CHECK(code_of("bool") == std::vector{6, 8, 1});
  CHECK(to_dlpack(Array::empty(Type("0 * 3 * int8")))->dl_tensor.data == nullptr);
}

TEST_CASE("what a tensor cannot describe is copied and flagged, if that is allowed") {
  const Array plain = array("[1, 2]");
  CHECK(to_dlpack(plain.as_readonly())->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(to_dlpack(plain.as_readonly(), LAM_DLPACK_COPY_ALWAYS)->flags ==
        DLPACK_FLAG_BITMASK_IS_COPIED);
  CHECK(to_dlpack<DLManagedTensor>(plain)->dl_tensor.data == plain.data());
  CHECK(to_dlpack<DLManagedTensor>(plain.as_readonly())->dl_tensor.data != plain.data());
  CHECK_FAILS(to_dlpack<DLManagedTensor>(plain.as_readonly(), LAM_DLPACK_COPY_NEVER), VALUE,
              "read-only");

  const Array big = array("[1, 258]", "2 * >int16");
  const Array packed = array("[(1, 2.5), (2, 3.5)]", "2 * (uint8, float64, pack=1)")[Key::field(1)];
  CHECK(to_dlpack(big)->flags == DLPACK_FLAG_BITMASK_IS_COPIED);
  CHECK(text(from_dlpack(to_dlpack(big).release())) == "[1, 258]");
  CHECK(text(from_dlpack(to_dlpack(packed).release())) == "[2.5, 3.5]");
  CHECK_FAILS(to_dlpack(big, LAM_DLPACK_COPY_NEVER), VALUE, "big-endian");
  CHECK_FAILS(to_dlpack(packed, LAM_DLPACK_COPY_NEVER), VALUE, "not whole elements");
  CHECK_FAILS(to_dlpack(packed[0], LAM_DLPACK_COPY_NEVER), VALUE, "misaligned");
  CHECK_FAILS(to_dlpack(plain, 7), VALUE, "'copy'");
}

TEST_CASE("DLPack takes optional types, but no missing, ragged or compound values") {
  const Array holed = array("[1, 2, null]");
  CHECK(to_dlpack(holed[Slice{0, 2}], LAM_DLPACK_COPY_NEVER)->dl_tensor.data == holed.data());
  CHECK_FAILS(to_dlpack(holed), VALUE, "fill_missing");
  CHECK_FAILS(to_dlpack(array("[[1], [2, 3]]")), TYPE, "ragged");
  CHECK_FAILS(to_dlpack(array("[\"a\"]")), TYPE, "string");
  CHECK_FAILS(to_dlpack(array("[(1, 2)]")), TYPE, "(int64, int64)");
}

TEST_CASE("random views of numbers come back from DLPack") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    RandomArrays random(seed, kRareNumbers | kWrappers);
    const Array source = random.view(random.array());
    INFO("seed " << seed << ": " << type_of(source));
    if (type_of(source).find("bcomplex32") != std::string::npos) continue;
    CHECK(values_of(from_dlpack(to_dlpack(source).release())) == values_of(source));
    CHECK(values_of(from_dlpack(to_dlpack<DLManagedTensor>(source).release())) ==
          values_of(source));
  }
}
