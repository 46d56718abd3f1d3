// Finding the name that a user probably meant.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lamina {

/// Collects the known names that are nearest to an unknown one.
class Suggestion {
 public:
  explicit Suggestion(std::string_view unknown)
      : unknown_(unknown), best_(std::min<size_t>((unknown.size() + 1) / 3, 3)) {}

  void consider(std::string_view known) {
    const size_t longer = std::max(known.size(), unknown_.size());
    if (longer > kLongest || longer - std::min(known.size(), unknown_.size()) > best_) return;
    const size_t edits = distance(unknown_, known);
    if (edits > best_) return;
    if (edits < best_) nearest_.clear();
    best_ = edits;
    if (nearest_.size() < kMost) nearest_.emplace_back(known);
  }

  /// The end of a message: "; did you mean 'sum' or 'sin'?", or "" if nothing was near.
  std::string text() const {
    std::string out;
    for (const std::string& name : nearest_) {
      out.append(out.empty() ? "; did you mean '" : " or '").append(name).append("'");
    }
    return out.empty() ? out : out + "?";
  }

 private:
  static constexpr size_t kLongest = 100;
  static constexpr size_t kMost = 3;

  /// Letters to insert, delete, change or swap with a neighbour. Letter case does not count.
  static size_t distance(std::string_view from, std::string_view to) {
    const auto same = [&](size_t i, size_t j) {
      const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
      return lower(from[i - 1]) == lower(to[j - 1]);
    };
    std::vector<size_t> table((from.size() + 1) * (to.size() + 1));
    const auto at = [&](size_t i, size_t j) -> size_t& { return table[i * (to.size() + 1) + j]; };
    for (size_t i = 0; i <= from.size(); ++i) {
      for (size_t j = 0; j <= to.size(); ++j) {
        size_t edits = i + j;
        if (i > 0 && j > 0) {
          edits = std::min(std::min(at(i - 1, j), at(i, j - 1)) + 1,
                           at(i - 1, j - 1) + (same(i, j) ? 0 : 1));
        }
        if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
          edits = std::min(edits, at(i - 2, j - 2) + 1);
        }
        at(i, j) = edits;
      }
    }
    return table.back();
  }

  std::string_view unknown_;
  size_t best_;
  std::vector<std::string> nearest_;
};

}  // namespace lamina
