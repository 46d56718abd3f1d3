#include "faults/spoil.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "faults/child.hpp"
#include "lamina/dlpack_structs.h"
#include "lamina/function.hpp"
#include "lamina/plugin.h"
#include "support/literal.hpp"

namespace lamina::test {
namespace {

constexpr size_t kMostArguments = 10;
constexpr int64_t kUnwritten = 0x5A5A5A5A5A5A5A5A;
constexpr int32_t kAnyError = -1;
constexpr int32_t kAnything = -2;

/// Room for a result, or for a struct with a tail.
struct Room {
  int64_t words[32];
};

/// What the type of a parameter says.
struct Sort {
  size_t size = 0;
  bool is_pointer = false;
  bool is_signed = false;
  bool is_growing = false;                 // a struct that begins with its size
  void (*release)(Room&) = nullptr;        // of a result
  const void* (*find_sample)() = nullptr;  // for a function that cannot fail
};

template <class T>
constexpr void (*kRelease)(Room&) = nullptr;
template <class T, auto kFunction>
constexpr auto kReleaseEach = [](Room& room) {
  for (const int64_t word : room.words) {
    if (word != kUnwritten) kFunction(reinterpret_cast<T*>(word));
  }
};
template <class T>
constexpr auto kReleaseArrow = [](Room& room) {
  T given;
  std::memcpy(&given, &room, sizeof given);
  given.release(&given);
};
constexpr auto kDelete = [](auto* tensor) { tensor->deleter(tensor); };

#define RESULT(T, ...) \
  template <>          \
  constexpr void (*kRelease<T>)(Room&) = __VA_ARGS__
#define HANDLE(T) RESULT(T**, kReleaseEach<T, T##_release>)
HANDLE(lam_application);
HANDLE(lam_array);
HANDLE(lam_block);
HANDLE(lam_builder);
HANDLE(lam_expr);
HANDLE(lam_reader);
HANDLE(lam_string);
HANDLE(lam_table);
HANDLE(lam_timestamp);
HANDLE(lam_type);
RESULT(DLManagedTensor**, kReleaseEach<DLManagedTensor, kDelete>);
RESULT(DLManagedTensorVersioned**, kReleaseEach<DLManagedTensorVersioned, kDelete>);
RESULT(ArrowSchema*, kReleaseArrow<ArrowSchema>);
RESULT(ArrowArray*, kReleaseArrow<ArrowArray>);
RESULT(ArrowArrayStream*, kReleaseArrow<ArrowArrayStream>);

template <class T>
constexpr const void* (*kSample)() = nullptr;
#define SAMPLE(T, ...)                                \
  template <>                                         \
  constexpr const void* (*kSample<const T*>)() = [] { \
    static const void* const sample = __VA_ARGS__;    \
    return sample;                                    \
  }
SAMPLE(char, "csv");
SAMPLE(lam_type, Type("{a: int8}").release());
SAMPLE(lam_array, array(R"(["a string past twelve bytes"])").release());
SAMPLE(lam_function, Function("add").get());
SAMPLE(lam_application, [] {
  const lam_type* const input = lam_type_primitive(LAM_TAG_INT8, 0);
  lam_application* application = nullptr;
  check(lam_type_apply(Type("T -> T").get(), &input, 1, nullptr, &application));
  return application;
}());

template <class T>
concept Growing = requires(T pointer) { pointer->struct_size; };

template <class T>
constexpr Sort kSort{sizeof(T),  std::is_pointer_v<T>, std::is_signed_v<T>,
                     Growing<T>, kRelease<T>,          kSample<T>};

struct Entry {
  std::string_view name;
  void (*address)();
  int64_t (*call)(void (*address)(), const int64_t* slots);
  const Sort* sorts;
  size_t count;
  bool returns_error;
};

template <class Result, class... Parameters>
struct Signature {
  static constexpr Sort kSorts[] = {kSort<Parameters>..., {}};

  template <size_t... kAt>
  static constexpr auto caller(std::index_sequence<kAt...>) {
    return +[](void (*address)(), [[maybe_unused]] const int64_t* slots) -> int64_t {
      const auto function = reinterpret_cast<Result (*)(Parameters...)>(address);
      // Only a cast of C's turns a slot into numbers and pointers alike.
      if constexpr (std::is_void_v<Result>) {
        return function((Parameters)slots[kAt]...), 0;
      } else {
        return (int64_t)function((Parameters)slots[kAt]...);
      }
    };
  }
};

template <class Result, class... Parameters>
Entry entry_of(std::string_view name, Result (*function)(Parameters...)) {
  static_assert(sizeof...(Parameters) <= kMostArguments);
  using Own = Signature<Result, Parameters...>;
  constexpr auto kCall = Own::caller(std::index_sequence_for<Parameters...>());
  return {name,
          reinterpret_cast<void (*)()>(function),
          kCall,
          Own::kSorts,
          sizeof...(Parameters),
          std::is_same_v<Result, lam_error*>};
}

#define ENTRY(name) entry_of(#name, name),
const Entry kEntries[] = {LAM_API_FUNCTIONS(ENTRY)};

const Entry& entry_named(std::string_view name) {
  for (const Entry& entry : kEntries) {
    if (entry.name == name) return entry;
  }
  throw std::invalid_argument("there is no " + std::string(name));
}

/// Calls `visit(value, kind of error)` for what is wrong in this role.
void each_wrong_value(Role role, size_t size, int64_t most, const auto& visit) {
  const int64_t greatest = size == 8 ? INT64_MAX : INT32_MAX;
  const auto extremes = [&](int32_t minus_one, int32_t least, int32_t huge) {
    visit(-1, minus_one);
    visit(-greatest - 1, least);
    visit(greatest, huge);
  };
  switch (role) {
    case Role::kRequired:
    case Role::kOut: return visit(0, LAM_ERROR_VALUE);
    case Role::kOptional:
    case Role::kMaybeOut: return visit(0, kAnything);
    case Role::kCount: return extremes(kAnyError, kAnyError, kAnyError);
    case Role::kNatural: return extremes(kAnyError, kAnyError, kAnything);
    case Role::kLimit: return extremes(kAnything, kAnyError, kAnything);
    case Role::kIndex: return extremes(kAnything, kAnyError, kAnyError);
    case Role::kAny: return extremes(kAnything, kAnything, kAnything);
    case Role::kChoice:
      visit(most + 1, LAM_ERROR_VALUE);
      if (size == 8) visit((int64_t{1} << 32) + 1, LAM_ERROR_VALUE);
      return extremes(LAM_ERROR_VALUE, LAM_ERROR_VALUE, LAM_ERROR_VALUE);
    case Role::kFlags:
      for (int64_t bit = 1; bit <= UINT32_MAX; bit *= 2) {
        if ((most & bit) == 0) visit(bit, LAM_ERROR_UNSUPPORTED);
      }
  }
}

class Trials {
 public:
  Trials(const Entry& entry, std::span<const Argument> arguments)
      : entry_(entry), arguments_(arguments) {
    now_trying(entry.name);
    if (arguments.size() != entry.count) throw std::invalid_argument("wrong number of arguments");
    for (size_t i = 0; i < entry.count; ++i) {
      const Argument& argument = arguments[i];
      if (entry.sorts[i].is_pointer != (argument.role <= Role::kMaybeOut) ||
          entry.sorts[i].is_growing != (argument.struct_size != 0)) {
        throw std::invalid_argument("argument " + std::to_string(i + 1) + " is of another sort");
      }
      slots_[i] = is_out(i) ? reinterpret_cast<intptr_t>(&rooms_[i]) : argument.value;
      if (argument.arrow_size != 0) std::memcpy(&rooms_[i], pointer(i), argument.arrow_size);
    }
  }

  void run(int32_t in_the_end) {
    for (size_t i = 0; i < entry_.count; ++i) {
      const Argument& argument = arguments_[i];
      const std::string name = "argument " + std::to_string(i + 1);
      spoil(name, {slots_[i], argument.role, argument.most}, entry_.sorts[i].size);
      for (size_t j = 0; j < argument.parts.size(); ++j) {
        const Part& part = argument.parts[j];
        spoil("part " + std::to_string(j + 1) + " of " + name, part, part.size);
      }
      if (argument.struct_size != 0) spoil_size(name, i);
    }
    expect("right arguments", in_the_end);
  }

 private:
  void* pointer(size_t i) const { return reinterpret_cast<void*>(arguments_[i].value); }
  bool is_out(size_t i) const {
    return arguments_[i].role == Role::kOut || arguments_[i].role == Role::kMaybeOut;
  }

  void spoil(const std::string& name, const Part& part, size_t size) {
    int64_t right = 0;
    std::memcpy(&right, part.address, part.size);
    each_wrong_value(part.role, size, part.most, [&](int64_t wrong, int32_t kind) {
      std::memcpy(part.address, &wrong, part.size);
      expect(std::to_string(wrong) + " for " + name, kind);
      std::memcpy(part.address, &right, part.size);
    });
  }

  /// Leaves the struct as a later version's caller would give it: longer, with a tail of zeros.
  void spoil_size(const std::string& name, size_t i) {
    const auto size = static_cast<int64_t>(arguments_[i].struct_size);
    Room& room = rooms_[i] = {};
    std::memcpy(&room, pointer(i), arguments_[i].struct_size);
    slots_[i] = reinterpret_cast<intptr_t>(&room);
    for (const int64_t wrong : {int64_t{0}, int64_t{8}, size - 4, int64_t{-1}, kUnwritten - 2}) {
      room.words[0] = wrong;
      expect("a struct_size of " + std::to_string(wrong) + " for " + name, LAM_ERROR_VALUE);
    }
    room.words[0] = size + 16;
    room.words[size / 8 + 1] = int64_t{1} << 60;
    expect("an unknown member for " + name, is_in_vain() ? kAnyError : LAM_ERROR_UNSUPPORTED);
    room.words[size / 8 + 1] = 0;
  }

  /// That is the one such struct which Lamina fills in, and does not read.
  bool is_in_vain() const { return entry_.name == "lam_device_read_usage"; }

  void expect(const std::string& what, int32_t kind) {
    now_trying(std::string(entry_.name) + " with " + what);
    count_trials();
    for (size_t i = 0; i < entry_.count; ++i) {
      if (is_out(i)) std::fill_n(rooms_[i].words, 32, kUnwritten);
    }
    auto* const error = reinterpret_cast<lam_error*>(entry_.call(entry_.address, slots_));
    const int32_t got = lam_error_kind(error);
    const bool is_refusal = got != 0 && got != LAM_ERROR_INTERNAL && got != LAM_ERROR_MEMORY;
    const bool is_right = kind == kAnything   ? got != LAM_ERROR_INTERNAL
                          : kind == kAnyError ? is_refusal
                                              : got == kind;
    if (!is_right) {
      report(got == 0 ? "worked"
                      : "gave kind " + std::to_string(got) + ": " + lam_error_message(error));
    }
    lam_error_release(error);
    for (size_t i = 0; i < entry_.count; ++i) {
      if (arguments_[i].arrow_size != 0)
        std::memcpy(pointer(i), &rooms_[i], arguments_[i].arrow_size);
      if (!is_out(i) || rooms_[i].words[0] == kUnwritten) continue;
      if (got != 0) {
        report("failed, but wrote to argument " + std::to_string(i + 1));
      } else if (entry_.sorts[i].release != nullptr) {
        entry_.sorts[i].release(rooms_[i]);
      }
    }
  }

  const Entry& entry_;
  std::span<const Argument> arguments_;
  int64_t slots_[kMostArguments] = {};
  Room rooms_[kMostArguments] = {};
};

/// For a function that cannot fail. It gets all zeros; then, with real handles, each extreme number
/// and a NULL name, for which it must give none.
void try_accessor(const Entry& entry) {
  int64_t slots[kMostArguments] = {};
  const auto gives_none = [&](const std::string& what) {
    now_trying(std::string(entry.name) + " with " + what);
    count_trials();
    const int64_t result = entry.call(entry.address, slots);
    if (entry.returns_error) lam_error_release(reinterpret_cast<lam_error*>(result));
    return result == 0 || result == -1;
  };
  // NULL is a table and a device like any other, and is equal to itself.
  const bool takes_null = entry.name.starts_with("lam_table_") ||
                          entry.name.starts_with("lam_device_") || entry.name == "lam_type_equal";
  if (!gives_none("zeros") && entry.sorts[0].is_pointer && !takes_null) report("gave something");

  // The raw loops check nothing, and say so.
  const bool is_raw = entry.name.starts_with("lam_bits_") || entry.name == "lam_convert" ||
                      entry.name == "lam_find_unfit";
  if (is_raw || entry.returns_error) return;
  for (size_t i = 0; i < entry.count; ++i) {
    const Sort& sort = entry.sorts[i];
    if (sort.find_sample != nullptr) slots[i] = reinterpret_cast<intptr_t>(sort.find_sample());
    if (!sort.is_pointer && !sort.is_signed && sort.size == sizeof(size_t)) slots[i] = 3;
  }
  for (size_t i = 0; i < entry.count; ++i) {
    const Sort& sort = entry.sorts[i];
    const int64_t right = slots[i];
    const auto visit = [&](int64_t wrong, int32_t) {
      slots[i] = wrong;
      if (!gives_none(std::to_string(wrong) + " for argument " + std::to_string(i + 1))) {
        report("gave something");
      }
    };
    if (!sort.is_pointer) each_wrong_value(Role::kAny, sort.size, 0, visit);
    if (sort.find_sample != nullptr) visit(0, 0);
    slots[i] = right;
  }
}

}  // namespace

void Spoiler::call(std::string_view function, std::initializer_list<Argument> arguments) {
  called_.insert(function);
  Trials(entry_named(function), arguments).run(0);
}

void Spoiler::call_in_vain(std::string_view function, std::initializer_list<Argument> arguments) {
  called_.insert(function);
  Trials(entry_named(function), arguments).run(kAnyError);
}

void Spoiler::finish() {
  for (const Entry& entry : kEntries) {
    now_trying(entry.name);
    if (!entry.returns_error || entry.name.starts_with("lam_error_")) {
      try_accessor(entry);
    } else if (!called_.contains(entry.name)) {
      report("has no call in tests/faults/arguments_test.cpp");
    }
  }
}

}  // namespace lamina::test
