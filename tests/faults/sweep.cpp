#include "faults/sweep.hpp"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "faults/heap.hpp"
#include "lamina/runtime.h"
#include "support/literal.hpp"

namespace lamina::test {
namespace {

constexpr std::string_view kRefusal = "error of kind ";
constexpr int64_t kNever = INT64_MAX;

bool is_armed = false;

struct Counting {
  Counting() { heap::set_counting(is_armed); }
  ~Counting() { heap::set_counting(false); }
};

int lowest_free_descriptor() {
  const int fd = dup(STDERR_FILENO);
  close(fd);
  return fd;
}

struct Outcome {
  std::string value;
  std::string kept;  // how much more is in use afterwards
  bool was_refused = false;
};

Outcome run_trial(Callback<std::string> trial, int64_t point, bool for_good) {
  static std::string value(1 << 20, ' ');  // so that it is no part of what is kept
  const heap::Usage before = heap::in_use();
  const int descriptor = lowest_free_descriptor();
  heap::refuse_after(point, for_good);
  is_armed = true;
  try {
    value.assign(std::string_view(trial()));
  } catch (const Error& error) {
    value.assign(kRefusal).append(std::to_string(error.kind())).append(": ").append(error.what());
  }
  is_armed = false;
  lam_cache_trim();
  const heap::Usage after = heap::in_use();
  return {value,
          std::to_string(after.blocks - before.blocks) + " blocks, " +
              std::to_string(after.mapped - before.mapped) + " mapped bytes and " +
              std::to_string(lowest_free_descriptor() - descriptor) + " descriptors",
          heap::has_refused()};
}

bool agrees(const Outcome& got, const Outcome& expected) {
  if (got.value != expected.value) {
    report("gave " + got.value.substr(0, 200) + " for " + expected.value.substr(0, 200));
  } else if (got.kept != expected.kept) {
    report("kept " + got.kept + ", not " + expected.kept);
  }
  return got.value == expected.value && got.kept == expected.kept;
}

/// Goes on while `refuses(point, for_good)` does.
void each_point(std::string_view name, int64_t step, const auto& refuses) {
  static int64_t turn = 0;  // so that sweeps of the same code leave out different points
  step = tries_all() ? 1 : is_slow_build() ? 7 * step : step;
  for (int64_t point = turn++ % step;; point += step) {
    for (const bool for_good : {false, true}) {
      now_trying(std::string(name) + ", refused allocation " + std::to_string(point) +
                 (for_good ? " and all after it" : ""));
      if (!refuses(point, for_good)) return now_trying("after " + std::string(name));
    }
    count_trials();
  }
}

void sweep_expecting(std::string_view name, Callback<std::string> trial, bool refusal,
                     int64_t step) {
  now_trying(name);
  const std::string first = run_trial(trial, kNever, false).value;
  if (first.starts_with(kRefusal) != refusal) return report("gave " + first);
  const Outcome expected{first, "0 blocks, 0 mapped bytes and 0 descriptors"};
  each_point(name, step, [&](int64_t point, bool for_good) {
    Outcome got = run_trial(trial, point, for_good);
    // A thread that starts, or one that fills a cache of its own, does so once. A leak recurs.
    for (int i = 0; i < 3 && lam_thread_limit() > 1 && got.kept != expected.kept; ++i) {
      got = run_trial(trial, point, for_good);
    }
    return agrees(got, expected) && got.was_refused;
  });
}

}  // namespace

void attempt(Callback<void> body, const Array& target) {
  const std::string before = target ? describe(target) : "";
  try {
    const Counting counting;
    return body();
  } catch (const std::bad_alloc&) {
    if (!heap::has_refused()) report("was out of memory though nothing was refused");
  }
  is_armed = false;
  if (target && describe(target) != before) throw Error(0, "the target became " + describe(target));
  body();
}

void sweep(std::string_view name, Callback<std::string> trial, int64_t step) {
  sweep_expecting(name, trial, false, step);
}

void sweep_first_use(std::string_view name, Callback<std::string> trial, int64_t step,
                     Keeper keeper) {
  const auto run_apart = [&](int64_t point, bool for_good) {
    const std::string text = from_child([&] {
      const Outcome got = run_trial(trial, point, for_good);
      return (got.was_refused ? "+" : "-") + (keeper == Keeper::kLamina ? got.kept : "") + '\n' +
             got.value;
    });
    if (text.empty()) return Outcome();
    const size_t end = text.find('\n');
    return Outcome{text.substr(end + 1), text.substr(1, end - 1), text[0] == '+'};
  };
  now_trying(name);
  const Outcome expected = run_apart(kNever, false);
  if (expected.value.starts_with(kRefusal)) return report("gave " + expected.value);
  each_point(name, step, [&](int64_t point, bool for_good) {
    const Outcome got = run_apart(point, for_good);
    return agrees(got, expected) && got.was_refused;
  });
}

void sweep_array(std::string_view name, Callback<Array> body, int64_t step) {
  const auto trial = [&] {
    Array result;
    attempt([&] { result = body(); });
    return describe(result);
  };
  sweep(name, trial, step);
}

void sweep_text(std::string_view name, Callback<std::string> body) {
  sweep(name, [&] {
    std::string result;
    attempt([&] { result = body(); });
    return result;
  });
}

void sweep_refusal(std::string_view name, Callback<void> body) {
  const auto trial = [&] {
    attempt(body);
    return std::string("no error");
  };
  sweep_expecting(name, trial, true, 1);
}

std::string describe(const Array& array) {
  const Type dtype = array.dtype();
  const bool is_large_and_dense = array.is(LAM_ARRAY_C_CONTIGUOUS) &&
                                  dtype.tag() <= LAM_TAG_COMPLEX128 && !dtype.optional() &&
                                  array.type().datasize() > 1000;
  if (!is_large_and_dense) return array.pattern().str() + " " + text(array);
  const std::string_view bytes(static_cast<const char*>(array.data()),
                               static_cast<size_t>(array.type().datasize()));
  return array.pattern().str() + " of hash " + std::to_string(std::hash<std::string_view>()(bytes));
}

Samples::Samples() {
  const std::string_view rows = R"([{"id": 3, "name": "longer than a slot holds", "mass": 2.5},
                                    {"id": 1, "name": "b", "mass": null},
                                    {"id": 3, "name": "another of the long sort", "mass": 4.0}])";
  const Array table = array(rows, "3 * {id: int16, name: string, mass: ?float64}");
  auto in_columns = default_options<lam_copy_options>();
  in_columns.storage = LAM_STORAGE_COLUMNS;

  add("vector", array("[0.5, 0.25, 0.75]"));
  add("matrix", array("[[4.0, 1.0, 0.5], [1.0, 3.0, 0.25], [0.5, 0.25, 2.0]]"));
  add("integers", array("[2, 0, 1]"));
  add("flags", array("[true, false, true]"));
  add("optional", array("[[1.5, null, 2], [null, 0.5, 3], [1, 1, null]]", "3 * 3 * ?float32"));
  add("ragged", array("[[2, 1], [], [0, 5, 1]]", "3 * var * int32"));
  add("holes", array("[[[1.5, null]], null, [[], [3.0]]]", "3 * ?var * var * ?float64"));
  add("strided", array("[[1, 2, 0], [0, 1, 2], [2, 2, 1]]", "3 * 3 * >int16").transpose());
  add("complex", array("[[2, 1, 0], [1, 3, 1], [0, 1, 4]]", "3 * 3 * complex64"));
  add("strings", array(R"(["a string past twelve bytes", null, "short"])"));
  add("structs", table);
  add("columns", table.copy(&in_columns));
  add("nested", array(R"([{"tags": ["a", "b"], "at": (1, 2.5)}, {"tags": [], "at": (2, 0.5)},
                          {"tags": ["a tag past twelve bytes"], "at": (3, 1.5)}])"));
  add("unions", array(R"([("A", 1), ("B", "text past twelve bytes"), ("A", 3)])",
                      "3 * [A of int32 | B of string]"));
  add("levels", array(R"(["x", "y", "x"])", "3 * categorical('x', 'y')"));
  add("indirect", array(R"([([1, 2], 5, b"bytes past twelve bytes", "é"), ([], 6, b"", "b")])",
                        "2 * (array * int8, ref(int64), bytes, fixed_string(4, 'utf16'))"));
  add("deep", array("[[[[[[[[[1.5, 2.5]]]]]]]]]"));  // past the room of small vectors
}

Samples::~Samples() {
  for (const Sample& sample : samples_) {
    if (describe(sample.array) != sample.description) report("changed the input " + sample.name);
  }
}

const Array& Samples::operator[](std::string_view name) const {
  for (const Sample& sample : samples_) {
    if (sample.name == name) return sample.array;
  }
  throw std::invalid_argument("there is no sample " + std::string(name));
}

Array Samples::add(std::string_view name, const Array& array) {
  samples_.push_back({std::string(name), array, describe(array)});
  return array;
}

}  // namespace lamina::test
