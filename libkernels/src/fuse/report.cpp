#include "fuse/report.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_set>

#include "engine/arrays.hpp"
#include "lamina/support/guard.hpp"

namespace lamina::fuse {
namespace {

/// It also bounds the recursion that frees a history.
constexpr int32_t kDeepestHistory = 64;

std::string describe_size(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  auto size = static_cast<double>(bytes) / 1000;
  const char* unit = "kMGTPE";
  for (; size >= 999.5; size /= 1000) ++unit;
  return fmt::format("{:.3g} {}B", size, *unit);
}

std::string describe_type(const Record::Output& output) {
  std::string text;
  for (const int64_t extent : output.shape) {
    text += extent == LAM_RAGGED ? "var * " : fmt::format("{} * ", extent);
  }
  return text + output.dtype.str();
}

/// "multiply (3), add": each function once, with how often it is applied.
std::string describe_steps(const Record& record) {
  std::vector<std::pair<const lam_function*, int64_t>> counts;
  for (const lam_function* step : record.steps) {
    auto found = std::find_if(counts.begin(), counts.end(),
                              [&](const auto& entry) { return entry.first == step; });
    if (found == counts.end()) found = counts.emplace(found, step, 0);
    ++found->second;
  }
  if (record.closing != nullptr) counts.emplace_back(record.closing, 1);
  std::string text;
  for (const auto& [function, count] : counts) {
    text += (text.empty() ? "" : ", ") + function->name;
    if (count > 1) text += fmt::format(" ({})", count);
  }
  return text.empty() ? "copy" : text;
}

std::vector<const Record*> records_in_order(std::span<const Provenance> results,
                                            std::span<const Provenance> others) {
  std::vector<const Record*> records;
  std::unordered_set<const Record*> seen;
  const auto add = [&](const Record* record) {
    if (record != nullptr && seen.insert(record).second) records.push_back(record);
  };
  for (const auto& list : {results, others}) {
    for (const Provenance& provenance : list) add(provenance.record.get());
  }
  for (size_t done = 0; done < records.size();) {
    for (const auto& input : records[done++]->inputs) add(input.get());
  }
  std::sort(records.begin(), records.end(),
            [](const Record* left, const Record* right) { return left->order < right->order; });
  return records;
}

}  // namespace

Record::Record() {
  static std::atomic<uint64_t> next = 0;
  order = next.fetch_add(1, std::memory_order_relaxed);
}

void Record::add_input(const Provenance& input) {
  if (!input.record) return;
  if (input.record->depth >= kDeepestHistory) {
    is_cut = true;
    return;
  }
  depth = std::max(depth, input.record->depth + 1);
  inputs.push_back(input.record);
}

void Record::add_output(const Array& array, int64_t elements) {
  if (elements < 0 && is_strided(array)) elements = element_count(array.shape());
  outputs.push_back({array.dtype(), Ints(array.shape()), elements});
}

std::string describe_passes(std::span<const Provenance> results,
                            std::span<const Provenance> others) {
  const std::vector<const Record*> records = records_in_order(results, others);
  std::string text;
  int64_t temporaries = 0;
  int64_t total = 0;
  if (std::any_of(records.begin(), records.end(), [](const Record* one) { return one->is_cut; })) {
    text += "(earlier passes are left out)\n";
  }
  for (size_t i = 0; i < records.size(); ++i) {
    const Record& record = *records[i];
    text += record.is_boundary
                ? fmt::format("pass {}, not fused: ", i + 1)
                : fmt::format("pass {}, over {}: ", i + 1, describe_shape(record.shape));
    text += describe_steps(record) + "\n";
    for (size_t j = 0; j < record.outputs.size(); ++j) {
      const Record::Output& output = record.outputs[j];
      const bool is_result = std::any_of(results.begin(), results.end(), [&](const auto& result) {
        return result.record.get() == &record && result.output == j;
      });
      const char* const role = record.writes_target ? "into" : is_result ? "result" : "temporary";
      text += fmt::format("  {} {}", role, describe_type(output));
      const int64_t bytes = output.elements * lam_type_itemsize(output.dtype.get());
      if (bytes > 0 && output.elements > 0) text += ", " + describe_size(bytes);
      text += "\n";
      if (record.writes_target || is_result) continue;
      ++temporaries;
      total += output.elements > 0 ? std::max<int64_t>(bytes, 0) : 0;
    }
  }
  text += fmt::format("{} pass{}, ", records.size(), records.size() == 1 ? "" : "es");
  if (temporaries == 0) return text + "no temporaries";
  text += fmt::format("{} temporar{}", temporaries, temporaries == 1 ? "y" : "ies");
  return total > 0 ? text + " of " + describe_size(total) : text;
}

}  // namespace lamina::fuse
