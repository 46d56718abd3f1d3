// Arrays on a device: moving, viewing, copying and assigning, against the same on the host.
#include "device/agree.hpp"
#include "lamina/exchange.hpp"
#include "lamina/file.h"
#include "lamina/parts.hpp"
#include "lamina/support/format.hpp"
#include "lamina/values.hpp"
#include "support/random_array.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr uint32_t kHeld = kOptional | kVar | kStructs;

bool is_same(const Array& left, const Array& right) {
  return left.equals(right, LAM_EQUAL_STRICT | LAM_EQUAL_MISSING);
}

}  // namespace

TEST_CASE("any array of numbers and records goes to a device and back") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    RandomArrays random(seed, kHeld | kRareNumbers);
    const Array host = random.view(random.array());
    INFO("seed " << seed << ": " << host.pattern().str());
    const Array there = host.to_device(gpu());
    CHECK(text(there) == text(host));
    const Array back = there.to_device({});
    CHECK(!back.device());
    CHECK(is_same(back, host));
    CHECK(is_same(there, host));
  }
}

TEST_CASE("views of a device array are read, copied and assigned as on the host") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Array whole = RandomArrays(seed, kHeld).array();
    const Array there = whole.to_device(gpu());
    const Array host_view = RandomArrays(seed + 1000, kHeld).view(whole);
    const Array view = RandomArrays(seed + 1000, kHeld).view(there);
    INFO("seed " << seed << ": " << view.pattern().str() << " of " << whole.pattern().str());
    CHECK(text(view) == text(host_view));
    CHECK(difference(view.copy(), host_view.copy()) == "");
    CHECK(difference(plain(view), plain(host_view)) == "");

    const auto reversed = [](const Array& array) { array.assign(array.flip()); };
    CHECK(message_of([&] { reversed(view); }) == message_of([&] { reversed(host_view); }));
    CHECK(text(there) == text(whole));
  }
}

TEST_CASE("assignment converts, crosses devices, and is all or nothing") {
  const Array target = array("[[1, 2, 3], [4, null, 6]]", "2 * 3 * ?int8").to_device(gpu());
  target[1].assign(array("[7.0, 8.0, null]"));
  target(Slice{}, 0) = 0;
  CHECK(text(target) == "[[0, 2, 3], [0, 8, null]]");
  const Array host = target.to_device({});
  for (const char* unfit : {"[[1, 2, 3], [4, 128, 6]]", "[1, 2.5, 3]", "[1, 2]"}) {
    const Array source = array(unfit);
    const std::string expected = message_of([&] { host.assign(source); });
    CHECK(expected != "no error");
    CHECK(message_of([&] { target.assign(source.to_device(gpu())); }) == expected);
    CHECK(is_same(target, host));
  }
  const Array dense = Array::empty(Type("3 * int64"));
  CHECK_FAILS(dense.to_device(gpu()).assign(target[1]), TYPE, "[2]");
  dense.assign(target[0]);
  CHECK(text(dense) == "[0, 2, 3]");
}

TEST_CASE("printing a large array fetches little of it") {
  const Array large = Both().on_device("arange(300000, device=DEVICE)");
  const int64_t before = emulated("bytes_to_host");
  CHECK(large.str().ends_with("299998, 299999]"));
  CHECK(emulated("bytes_to_host") - before < 200000);
}

TEST_CASE("the offsets of a ragged array go to the device once") {
  Both both;
  both.let("v", "unflatten(ones(3000), full(1000, 3))");
  both.on_device("sum(v, axis=1)");
  const int64_t before = emulated("bytes_to_device");
  both.agree("sum(v * 2, axis=1)");
  CHECK(emulated("bytes_to_device") == before);

  if (Device::gpus().size() < 2) return;
  const Array second = both.on_device("v").to_device(Device("cuda:1"));
  call("sum", {second}, {{"axis", 1}});
  const int64_t later = emulated("bytes_to_device");
  CHECK(difference(call("sum", {second}, {{"axis", 1}}), both.on_host("sum(v, axis=1)")) == "");
  CHECK(emulated("bytes_to_device") == later);
}

TEST_CASE("offsets past 32 bits are reached") {
  constexpr int64_t kFar = (int64_t{1} << 32) + 16;
  const Block block = Block::allocate(gpu(), kFar + 8);
  const int64_t strides[] = {-kFar};
  const Array ends = Array::wrap(Type("int64"), {2}, {block.get(), kFar, strides});
  ends.assign(array("[5, 7]"));
  CHECK(text(call("add", {ends, 1})) == "[6, 8]");
  CHECK(text(call("sum", {ends})) == "12");
}

TEST_CASE("what a device cannot hold or do is a clear error") {
  for (const char* type : {"2 * string", "array * int8", "{a: int8, b: categorical(1, 2)}",
                           "[A of int8 | B of bool]", "ref(int8)"}) {
    CHECK_FAILS(Array::empty(Type(type)).to_device(gpu()), TYPE, "cuda:0 cannot hold");
  }
  const Array there = array("[3, 1, 2]").to_device(gpu());
  const Array here = array("[3, 1, 2]");
  CHECK(message_of([&] { call("median", {there}); }) ==
        "median: it runs only on the CPU, but the data are on cuda:0; move them with "
        "to_device(\"cpu\")");
  CHECK(message_of([&] { call("add", {there, here}); }) ==
        "add: the arrays are on cuda:0 and on cpu; bring them together with to_device");
  const char* const mixed = "bring them together";
  CHECK_FAILS((call("negative", {there}, {{"out", here}})), VALUE, mixed);
  CHECK_FAILS((call("take", {here, there})), VALUE, mixed);
  CHECK_FAILS((eval("2 * x + y", {{"x", there}, {"y", here}})), VALUE, mixed);
  CHECK_FAILS((eval("y[x > 1]", {{"x", there}, {"y", here}})), VALUE, mixed);
  CHECK_FAILS((eval("sum([x, x], 0)", {{"x", there}})), UNSUPPORTED, "without stack");
  lam_block* saved = nullptr;
  auto options = default_options<lam_file_options>();
  options.format = "npy";
  CHECK_FAILS(check(lam_save_block(there.get(), &options, &saved)), UNSUPPORTED,
              "saving runs only on the CPU");
  ArrowSchema schema{};
  ArrowArray data{};
  CHECK_FAILS(check(lam_array_to_arrow(there.get(), nullptr, &schema, &data)), UNSUPPORTED,
              "only on the CPU");
}

TEST_CASE("every function either agrees with the CPU or says that it cannot run") {
  Both both;
  both.let("t",
           array(R"([{"a": 1, "b": 2.5}, null, {"a": 0, "b": 1}])", "3 * ?{a: int64, b: float64}"));
  both.let("x", "[2, 0, 1]").let("none", "x[:0]");
  int64_t agreed = 0;
  for (int64_t i = 0; const lam_function* function = lam_table_function(nullptr, i); ++i) {
    const bool is_listed = lam_function_device(function, 1) != nullptr;
    const bool is_elementwise = (lam_function_flags(function) & LAM_FUNCTION_ELEMENTWISE) != 0;
    if ((lam_function_flags(function) & LAM_FUNCTION_ALIAS) != 0 ||
        lam_function_family(function) == std::string_view("random"))
      continue;
    for (const char* operands :
         {"t", "t, x", "x, t, t", "t, t", "none", "none, none", "x", "x, x"}) {
      if (is_elementwise &&
          (operands == std::string_view("x") || operands == std::string_view("x, x")))
        continue;  // maps_test has these
      const std::string text = fmt::format("{}({})", lam_function_name(function), operands);
      INFO(text);
      Array expected;
      Array actual;
      const std::string host_message = message_of([&] { expected = both.on_host(text); });
      const std::string message = message_of([&] { actual = both.on_device(text); });
      if (actual) {
        REQUIRE(expected);
        CHECK(is_listed);
        CHECK(difference(actual, expected, {64, 1}) == "");
        ++agreed;
      } else if (message != host_message && expected) {
        INFO(message);
        CHECK(message.find("runs only on the CPU") != std::string::npos);
      }
    }
  }
  CHECK(agreed > 150);
}
