#include "fuzz/values.hpp"

#include <algorithm>
#include <cmath>
#include <new>

#include "lamina/file.hpp"
#include "lamina/preview.hpp"
#include "lamina/reader.hpp"

namespace lamina::fuzz {
namespace {

class TreeReader {
 public:
  explicit TreeReader(const Array& array) : reader_(array) {}

  Tree whole() {
    std::vector<Tree> one = read(1);
    expect(reader_.next().kind == LAM_EVENT_END, "an array has one value");
    return std::move(one.front());
  }

 private:
  void spend(int64_t values) {
    if (values > left_) throw std::bad_alloc();
    left_ -= values;
  }

  std::vector<Tree> read(int64_t count) {
    spend(count);
    std::vector<Tree> items;
    items.reserve(static_cast<size_t>(count));
    while (std::ssize(items) < count) {
      const lam_event event = reader_.next();
      if (event.kind < LAM_EVENT_BOOLS) {
        items.push_back(other(event));
        continue;
      }
      for (int64_t i = 0; i < event.count; ++i) items.push_back(number(event, i));
    }
    if (std::ssize(items) != count) expect(false, "a list has as many items as it says");
    return items;
  }

  Tree other(const lam_event& event) {
    if (event.kind == LAM_EVENT_END) expect(false, "a value is complete before its end");
    Tree tree;
    tree.kind = event.kind;
    if (event.kind >= LAM_EVENT_UNION && event.kind != LAM_EVENT_MISSING && event.size > 0) {
      spend(static_cast<int64_t>(event.size / 64));
      tree.text.assign(static_cast<const char*>(event.data), event.size);
    }
    if (event.kind > LAM_EVENT_UNION) return tree;
    tree.items = read(event.kind == LAM_EVENT_UNION ? 1 : event.count);
    for (int64_t i = 0; event.kind == LAM_EVENT_RECORD && i < event.count; ++i) {
      tree.items[i].name = Type::borrow(event.type).child_name(i);
    }
    return tree;
  }

  static Tree number(const lam_event& event, int64_t i) {
    Tree tree;
    tree.kind = event.present == nullptr || event.present[i] != 0 ? event.kind : LAM_EVENT_MISSING;
    const auto* reals = static_cast<const double*>(event.data);
    switch (tree.kind) {
      case LAM_EVENT_MISSING: break;
      case LAM_EVENT_BOOLS: tree.integer = static_cast<const uint8_t*>(event.data)[i]; break;
      case LAM_EVENT_FLOATS: tree.real = reals[i]; break;
      case LAM_EVENT_COMPLEXES:
        tree.real = reals[2 * i];
        tree.imaginary = reals[2 * i + 1];
        break;
      default: tree.integer = static_cast<const int64_t*>(event.data)[i];
    }
    return tree;
  }

  Reader reader_;
  int64_t left_ = 5000;
};

bool near(double left, double right, double tolerance) {
  // Whether a sum overflows, or meets two infinities, depends on its order too.
  if (tolerance > 0 && !(std::isfinite(left) && std::isfinite(right))) return true;
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) && std::isnan(right);
  if (tolerance == 0) return left == right && std::signbit(left) == std::signbit(right);
  return std::abs(left - right) <= tolerance * std::max({1.0, std::abs(left), std::abs(right)});
}

std::string shown(const Array& array) {
  return array.pattern().str(LAM_STYLE_LOSSLESS) + ": " + array.str() + "\n";
}

}  // namespace

Tree tree_of(const Array& array) { return TreeReader(array).whole(); }

bool same(const Tree& left, const Tree& right, double tolerance) {
  if (left.kind != right.kind || left.integer != right.integer || left.text != right.text ||
      left.name != right.name || left.items.size() != right.items.size() ||
      !near(left.real, right.real, tolerance) ||
      !near(left.imaginary, right.imaginary, tolerance)) {
    return false;
  }
  for (size_t i = 0; i < left.items.size(); ++i) {
    if (!same(left.items[i], right.items[i], tolerance)) return false;
  }
  return true;
}

void expect_same(const Array& left, const Array& right, std::string_view promise,
                 double tolerance) {
  const auto text = [](const Array& array) {
    std::string dtype = array.dtype().str();
    std::erase(dtype, '!');
    return dtype;
  };
  if (!same(tree_of(left), tree_of(right), tolerance) ||
      !std::ranges::equal(left.shape(), right.shape()) ||
      (left.dtype() != right.dtype() && text(left) != text(right))) {
    expect(false, promise, shown(left) + shown(right));
  }
}

Array copy_as(const Array& array, int32_t storage, int32_t order) {
  auto options = default_options<lam_copy_options>();
  options.storage = storage;
  options.order = order;
  return array.copy(&options);
}

void check_array(const Array& array) {
  expect(!array.type().str().empty(), "an array has a type");
  // Text of a fixed size is checked only when it is read.
  if (!attempt([&] { return tree_of(array); })) {
    attempt([&] { return array.str(); });
    attempt([&] { return preview(array.copy()); });
    return;
  }
  expect(!array.str().empty() && !preview(array).empty(), "an array can be shown");
  const Array copy =
      copy_as(array, array.is(LAM_ARRAY_COLUMNS) ? LAM_STORAGE_DEFAULT : LAM_STORAGE_COLUMNS);
  expect_same(array, copy, "a copy has the same values");
  expect(array.equals(copy, LAM_EQUAL_STRICT | LAM_EQUAL_MISSING | LAM_EQUAL_NAN),
         "a copy is equal");
  const std::string file = save_bytes(array, {.format = "lam"});
  const Array loaded = load_bytes(file, {.format = "lam"});
  expect_same(array, loaded, "a .lam file keeps the values");
  // What lies under an `array` dimension comes back as structs.
  if (contains(array.pattern().str(), "array * ")) return;
  expect(save_bytes(loaded, {.format = "lam"}) == file, "saving .lam is deterministic");
}

}  // namespace lamina::fuzz
