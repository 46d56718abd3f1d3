// Records of scalars, gathered straight into columns. Most large JSON files hold nothing else, and
// the builder, which reads each value three times, takes twice as long over them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/parts.hpp"

namespace lamina::files::json {

/// Thrown for all that is left to the builder, whether it would take it or refuse it.
struct NotFlat {};

/// Gives the array that lenient inference does.
class FlatRecords {
 public:
  explicit FlatRecords(int64_t max_values) : max_values_(max_values) {}

  /// Chooses the field of the next value. One without a value is missing.
  void field(std::string_view name);
  void add(bool value);
  void add(int64_t value);
  void add(double value);
  void add(std::string_view value);
  void end_record();

  Array finish() const;

 private:
  struct Field {
    std::string name;
    int32_t tag = 0;  // none until it has a value
    int64_t last_row = -1;
    int64_t present = 0;
    std::vector<uint8_t> validity{};
    std::vector<std::byte> values{};
    std::string long_texts{};
  };

  /// Stores a value in this row of the chosen field.
  void put(int32_t tag, const auto& value);
  Array column(const Field& field) const;

  int64_t max_values_;
  int64_t rows_ = 0;
  std::vector<Field> fields_;
  size_t next_ = 0;  // the position after the chosen field
};

}  // namespace lamina::files::json
