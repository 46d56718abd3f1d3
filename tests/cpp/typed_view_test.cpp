#include "lamina/typed_view.hpp"

#include <numeric>
#include <thread>

#include "cpp/point.hpp"
#include "lamina/values.hpp"
#include "support/catch.hpp"

namespace lamina::test {
namespace {

static_assert(std::is_trivially_copyable_v<View<float, dynamic, 3>>);
static_assert(std::is_trivially_copyable_v<StridedView<const Point, dynamic>>);
static_assert(std::is_trivially_copyable_v<OptionalView<double, 2, dynamic>>);
static_assert(sizeof(View<float, 10, 20>) == sizeof(float*));
static_assert(sizeof(View<float, dynamic, 3>) == sizeof(float*) + 8);
static_assert(sizeof(StridedView<float, dynamic, 3>) == sizeof(float*) + 24);
static_assert(View<float, 10, 20>().extent(1) == 20);

TEST_CASE("views index as arrays do") {
  const Array x = make_array<int>({2, 3, 4});
  const View<int, dynamic, 3, dynamic> dense(x);
  std::iota(dense.begin(), dense.end(), 0);
  CHECK(dense.size() == 24);
  CHECK(std::array{dense.extent(0), dense.extent(1), dense.extent(2)} ==
        std::array<int64_t, 3>{2, 3, 4});

  const Array turned = x(Slice{}, Slice{{}, {}, -1}, Slice{1, {}, 2}).transpose();
  const StridedView<const int, 2, dynamic, 2> strided(turned);
  CHECK(strided.stride(1) == -16);
  for (int i = 0; i < 2; ++i) {
    for (size_t j = 0; j < 3; ++j) {
      for (int64_t k = 0; k < 2; ++k) {
        CHECK(dense(i, j, k) == x(i, j, k).as<int>());
        CHECK(strided(i, j, k) == turned(i, j, k).as<int>());
      }
    }
  }
  CHECK(View<const int>(x(1, 2, 3))() == 23);
  CHECK(StridedView<const int>(x(1, 2, 2))() == 22);
  CHECK(View<int, dynamic, 3, 4>(x[Slice{0, 0}]).size() == 0);
}

TEST_CASE("views show records and their fields") {
  const Array points = make_array<Point>({2});
  View<Point, 2>{points}(1) = {7, 1.5};
  StridedView<double, dynamic>{points["x"]}(0) = 2.5;
  CHECK(points.str() == R"([{"id": 0, "x": 2.5}, {"id": 7, "x": 1.5}])");

  auto options = default_options<lam_copy_options>();
  options.storage = LAM_STORAGE_COLUMNS;
  const Array columns = points.copy(&options);
  CHECK(View<double, 2>(columns["x"])(1) == 1.5);
  CHECK_FAILS((StridedView<Point, 2>(columns)), TYPE, "columns");
}

TEST_CASE("a view refuses an array that it cannot show") {
  using Floats = View<float, dynamic>;
  using Strided = StridedView<float, dynamic>;
  const auto empty = [](const char* type) { return Array::empty(Type(type)); };
  const Array x = make_array<float>({4});
  CHECK_FAILS(Floats(Array()), VALUE, "null");
  CHECK_FAILS(Floats(empty("4 * int32")), TYPE, "'4 * int32' with elements of 'float32'");
  CHECK_FAILS(Floats(empty("4 * >float32")), TYPE, "byte order");
  CHECK_FAILS(Floats(empty("4 * 1 * float32")), TYPE, "rank");
  CHECK_FAILS(Floats(empty("4 * ?float32")), TYPE, "OptionalView");
  CHECK_FAILS(Floats(x.as_readonly()), TYPE, "read-only");
  CHECK_FAILS(Floats(x.flip()), TYPE, "StridedView");
  CHECK_FAILS((View<float, 5>(x)), TYPE, "dimension 0 is not 5");
  CHECK_FAILS((OptionalView<float, 4>(x)), TYPE, "not optional");
  CHECK_FAILS((View<float, 2, dynamic>(array_of<float>({{1, 2}, {3}}))), TYPE, "not strided");
  CHECK_FAILS((View<Point, 1>(empty("1 * {x: float64, id: int32}"))), TYPE, "another type");

  const Array packed = empty("4 * {a: float32, b: int8, pack=1}");
  CHECK_FAILS(Strided(packed["a"]), TYPE, "not aligned");
  CHECK_FAILS(Strided(packed["a"][Slice{1, 2}]), TYPE, "not aligned");
  CHECK(Strided(packed["a"][Slice{0, 1}]).size() == 1);
  CHECK(Floats(empty("4 * <float32")).size() == 4);
  CHECK(View<const float, 4>(x.as_readonly()).data() == x.data());
}

TEST_CASE("an optional view reads and writes validity at any bit offset") {
  const Array x = make_array<std::optional<int>>({20});
  const OptionalView<int, dynamic> all(x);
  for (int i = 0; i < 20; ++i) {
    if (i % 3 != 0) all(i) = i;
  }
  const Array part = x[Slice{5}][Slice{2, 8}];
  CHECK(part.str() == "[7, 8, null, 10, 11, null]");

  const OptionalView<const int, 2, 3> grid(part.flip().reshape({2, 3}));
  CHECK(!grid(1, 0));
  CHECK(*grid(1, 1) == 8);
  CHECK(grid(0, 0).value_or(-1) == -1);
  CHECK(grid(0, 1).value_or(-1) == 11);

  all(9) = grid(0, 1);
  all(7) = all(12);
  all(8) = std::nullopt;
  all(10).reset();
  CHECK(part.str() == "[null, null, 11, null, 11, null]");
  CHECK(*OptionalView<const int>(x[11])() == 11);
}

TEST_CASE("threads may write neighbouring optional elements") {
  const Array x = make_array<std::optional<int>>({2});
  const OptionalView<int, 2> view(x);
  int lost[2] = {};
  const auto work = [&](int i) {
    for (int round = 0; round < 100'000; ++round) {
      view(i) = round;
      lost[i] += view(i).value_or(-1) != round ? 1 : 0;
      view(i).reset();
      lost[i] += view(i) ? 1 : 0;
    }
  };
  std::thread neighbour(work, 1);
  work(0);
  neighbour.join();
  CHECK(lost[0] + lost[1] == 0);
}

}  // namespace
}  // namespace lamina::test
