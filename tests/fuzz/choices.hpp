// An input's bytes, read as a series of choices.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace lamina::fuzz {

/// Past the end every choice is the first. A statement should choose only once, unless in braces:
/// the order of operands is not specified, and an input must mean the same to every compiler.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  bool done() const { return bytes_.empty(); }
  /// From 0 up to `bound`, which is left out and at most 256.
  int below(int64_t bound) {
    if (done()) return 0;
    const auto byte = static_cast<uint8_t>(bytes_.front());
    bytes_.remove_prefix(1);
    return static_cast<int>(byte % bound);
  }
  bool one_in(int odds) { return below(odds) == odds - 1; }
  template <class T>
  T of(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  /// Mostly what an axis, index or extent can be, and now and then an extreme.
  int64_t integer() {
    if (one_in(24)) {
      return of<int64_t>({INT64_MAX, INT64_MIN, INT64_MIN + 1, int64_t{1} << 62, int64_t{1} << 32,
                          -(int64_t{1} << 32), 129, 65});
    }
    return of<int64_t>({0, 1, -1, 2, 0, 1, -1, 2, 3, -2, 4, -3, 7});
  }

 private:
  std::string_view bytes_;
};

}  // namespace lamina::fuzz
