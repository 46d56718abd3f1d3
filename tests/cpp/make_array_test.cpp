#include <map>
#include <memory_resource>
#include <numeric>
#include <thread>

#include "cpp/point.hpp"
#include "lamina/lamina.hpp"
#include "support/catch.hpp"

namespace lamina::test {
namespace {

using Numbers = std::vector<int64_t>;

Numbers strides_of(const Array& array) { return {array.strides().begin(), array.strides().end()}; }

struct Mislabelled {
  int64_t value;
};

}  // namespace
}  // namespace lamina::test

template <>
inline constexpr std::string_view lamina::type_text<lamina::test::Mislabelled> = "int32";

namespace lamina::test {
namespace {

TEST_CASE("C++ types have Lamina types") {
  CHECK(type_of<const signed char>() == Type("int8"));
  CHECK(type_of<unsigned long long>() == Type("uint64"));
  CHECK(type_of<std::complex<float>>() == Type("complex64"));
  CHECK(type_of<std::optional<std::string>>() == Type("?string"));
  CHECK(type_of<std::vector<std::byte>>() == Type("bytes"));
  CHECK(type_of<std::vector<std::array<float, 3>>>() == Type("var * 3 * float32"));
  CHECK(type_of<std::optional<std::vector<bool>>>() == Type("?var * bool"));
  CHECK(type_of<std::pair<int16_t, Point>>() == Type("(int16, {id: int32, x: float64})"));
  CHECK_FAILS(type_of<Mislabelled>(), TYPE, "8 bytes");
}

TEST_CASE("make_array takes a shape in any form") {
  const Type expected("2 * 3 * float32");
  const int extents[] = {2, 3};
  const size_t rows = 2;
  CHECK(make_array<float>({2, 3}).type() == expected);
  CHECK(make_array<float>({rows, 3}).type() == expected);
  CHECK(make_array<float>(extents).type() == expected);
  CHECK(make_array<float>(std::array<size_t, 2>{2, 3}).type() == expected);
  CHECK(make_array<float, 2, 3>().type() == expected);
  CHECK(make_array<float>({}).type() == Type("float32"));
  CHECK(make_array<float>({0}).type() == Type("0 * float32"));

  CHECK(make_array<int>({2}).str() == "[0, 0]");
  CHECK(make_array<std::optional<int>>({2}).str() == "[null, null]");
  CHECK(make_array<std::string>({1}).str() == R"([""])");
  CHECK(make_array<Point>({}).as<Point>() == Point{});
}

TEST_CASE("new memory may have steps, also those of another array") {
  const Array x = make_array<float>({2, 3}, {-8, 2});
  CHECK(strides_of(x) == Numbers{-32, 8});
  x.assign({{1, 2, 3}, {4, 5, 6}});
  CHECK(x.str() == "[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]");

  const Array like = make_array<int16_t>(Descriptor::of(x));
  CHECK(strides_of(like) == Numbers{-16, 4});
  CHECK(like.str() == "[[0, 0, 0], [0, 0, 0]]");
  CHECK(make_array<std::string>(Descriptor::of(x.copy())).pattern() == Type("2 * 3 * string"));
  CHECK(strides_of(make_array<float>({5}, {0})) == Numbers{0});

  const Array packed = Array::empty(Type("4 * {a: int8, b: int32, pack=1}"));
  CHECK(strides_of(make_array<int32_t>(Descriptor::of(packed["b"]))) == Numbers{4});
  CHECK_FAILS(Descriptor::of(array_of({{1, 2}, {3}})), TYPE, "ragged");
  CHECK_FAILS(make_array<std::string>({2}, {2}), TYPE, "steps");
}

TEST_CASE("bad shapes are refused") {
  float value = 0;
  CHECK_FAILS(make_array<float>({2, -1}), VALUE, "");
  CHECK_FAILS(make_array(&value, {2, -1}), VALUE, "negative");
  CHECK_FAILS(make_array<float>({2, 3}, {1}), VALUE, "1 steps for 2 dimensions");
  CHECK_FAILS(make_array<int8_t>({int64_t{1} << 32, int64_t{1} << 32}), VALUE, "limit");
  CHECK_FAILS(make_array(&value, {(int64_t{1} << 61) + 1}), VALUE, "limit");
  CHECK_FAILS(make_array(&value, {3}, {INT64_MIN / 4}), VALUE, "limit");
  CHECK_FAILS(make_array(static_cast<float*>(nullptr), {3}), VALUE, "NULL");
  CHECK(make_array(static_cast<float*>(nullptr), {0, 3}).str() == "[]");
}

TEST_CASE("an array views a user's memory") {
  int values[] = {0, 1, 2, 3, 4, 5};
  make_array<int>(&values[0], {2, 3})(1, 2) = 50;
  CHECK(values[5] == 50);
  CHECK(make_array(&values[0], {3, 2}, {1, 3}).str() == "[[0, 3], [1, 4], [2, 50]]");
  CHECK(make_array(&values[4], {3}, {-2}).str() == "[4, 2, 0]");
  CHECK(make_array(&values[1], {}).as<int>() == 1);

  const int* constant = values;
  CHECK_FAILS(make_array(constant, {6}).assign(1), VALUE, "read-only");
  CHECK(make_array<int>(constant, {6}).is(LAM_ARRAY_READONLY));
  CHECK(make_array<const int>(values, {6}).is(LAM_ARRAY_READONLY));
  CHECK(values[0] == 0);
}

TEST_CASE("a layout must stay inside a buffer of known size") {
  std::vector<int> values(6);
  CHECK(make_array(values, {2, 3}).data() == values.data());
  CHECK(make_array(std::span(values).subspan(1), {3}, {2}).data() == &values[1]);
  CHECK_FAILS(make_array(values, {7}), VALUE, "");
  CHECK_FAILS(make_array(values, {2, 3}, {4, 1}), VALUE, "");
  CHECK_FAILS(make_array(std::span(values), {2}, {-1}), VALUE, "");
}

TEST_CASE("an array takes over a container or a smart pointer") {
  std::vector<int> values = {1, 2, 3};
  const int* address = values.data();
  const Array moved = make_array(std::move(values), {3});
  CHECK(moved.data() == address);
  CHECK(make_array(std::array{4, 5}, {2}).str() == "[4, 5]");

  int deletions = 0;
  auto deleter = [&](const int* data) {
    ++deletions;
    delete[] data;
  };
  using Unique = std::unique_ptr<int[], decltype(deleter)>;
  Array unique = make_array(Unique(new int[2]{6, 7}, deleter), {2});
  CHECK(unique.str() == "[6, 7]");
  CHECK(deletions == 0);
  unique = {};
  CHECK(deletions == 1);

  const auto pair = std::make_shared<std::pair<int, int>>(8, 9);
  const std::shared_ptr<const int> shared(pair, &pair->first);
  CHECK(make_array(shared, {}).is(LAM_ARRAY_READONLY));
  Array member = make_array(&pair->second, {}, pair);
  CHECK(pair.use_count() == 3);
  member = {};
  CHECK(pair.use_count() == 2);
}

TEST_CASE("a release callback runs once, after the last view has gone") {
  int releases = 0;
  auto* points = new Point[1'000'000];
  for (int i = 0; i < 1'000'000; ++i) points[i] = {i, 0.5};
  Array owner = make_array(points, {1'000'000}, on_release([&] {
                             ++releases;
                             delete[] points;
                           }));
  Array view = owner["id"][Slice{10}][Slice{{}, 3}];
  owner = {};
  const Array other = make_array<Point>({1'000'000});
  CHECK(releases == 0);
  CHECK(view.as<Numbers>() == Numbers{10, 11, 12});
  std::thread([&] { view = {}; }).join();
  CHECK(releases == 1);
}

TEST_CASE("a view keeps Lamina's own memory") {
  Numbers values(1'000'000);
  std::iota(values.begin(), values.end(), 0);
  const Array view = array_of(values)[Slice{10}][Slice{{}, 3}];
  const Array other = make_array<int64_t>({1'000'000});
  CHECK(view.as<Numbers>() == Numbers{10, 11, 12});
}

TEST_CASE("a release callback runs once if the array cannot be made") {
  int releases = 0;
  int values[2] = {};
  const auto counted = [&] { return on_release([&] { ++releases; }); };
  CHECK_THROWS_AS(make_array(values, {-1}, counted()), Error);
  CHECK(releases == 1);
  CHECK_THROWS_AS(make_array(values, {2}, {2}, counted()), Error);
  CHECK(releases == 2);
}

class Ledger : public std::pmr::memory_resource {
 public:
  std::map<void*, std::pair<size_t, size_t>> live;

 private:
  void* do_allocate(size_t size, size_t align) override {
    void* data = std::pmr::new_delete_resource()->allocate(size, align);
    live[data] = {size, align};
    return data;
  }
  void do_deallocate(void* data, size_t size, size_t align) override {
    if (live[data] == std::pair(size, align)) live.erase(data);
    std::pmr::new_delete_resource()->deallocate(data, size, align);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

TEST_CASE("memory comes from a memory resource and goes back to it") {
  Ledger ledger;
  {
    const Array dense = make_array<double>({10, 20}, &ledger);
    const Array stepped = make_array<double>({10}, {2}, &ledger);
    const Array row = make_array<double, 2, 2>(&ledger)[0];
    CHECK(ledger.live.size() == 3);
    CHECK(ledger.live.at(dense.data()).first >= 1600);
    CHECK(dense(9, 19).as<double>() == 0);
  }
  CHECK(ledger.live.empty());
  CHECK_THROWS_AS(make_array<double>({10}, std::pmr::null_memory_resource()), std::bad_alloc);
}

TEST_CASE("arrays, types and views may be members that are set later") {
  struct {
    Type type;
    Array array;
    View<float, dynamic> view;
  } holder;
  CHECK(!holder.array);
  CHECK(holder.view.size() == 0);
  CHECK_FAILS(holder.array[0], VALUE, "NULL");
  holder.array = make_array<float>({3});
  holder.view = View<float, dynamic>(holder.array);
  holder.view(1) = 2;
  CHECK(holder.array.str() == "[0.0, 2.0, 0.0]");
}

}  // namespace
}  // namespace lamina::test
