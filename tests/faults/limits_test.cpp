// Input past each limit that the manual states, and memory over many calls.
#include <sys/mman.h>

#include <cstring>

#include "faults/child.hpp"
#include "faults/heap.hpp"
#include "lamina/dlpack_structs.h"
#include "lamina/eval.hpp"
#include "lamina/exchange.hpp"
#include "lamina/file.hpp"
#include "lamina/kernel.h"
#include "lamina/parts.hpp"
#include "lamina/runtime.h"
#include "lamina/select.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr int kFar = 1'000'000;

/// It must be an error that names the limit, with no more than 8 MiB to work in.
void refuses(std::string_view name, std::string_view limit, Callback<void> body) {
  now_trying(name);
  count_trials();
  try {
    const heap::Cap cap(8 * kMiB);
    body();
    report("worked");
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != LAM_ERROR_VALUE && error.kind() != LAM_ERROR_SYNTAX) report(message);
    if (message.find(limit) == std::string_view::npos) report(message);
  } catch (const std::bad_alloc&) {
    report("ran out of memory first");
  }
}

std::string repeated(std::string_view text, int count) {
  std::string out(text);
  out.reserve(text.size() * count);
  while (out.size() < text.size() * count) out.append(out, 0, text.size() * count - out.size());
  return out;
}

/// Text of which only the start can be read, so that a walk over it crashes.
std::string_view unreadable(size_t size) {
  constexpr size_t kReadable = 65536;
  void* const data =
      mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  mprotect(data, kReadable, PROT_READ | PROT_WRITE);
  std::memset(data, ' ', kReadable);
  return {static_cast<const char*>(data), size};
}

std::string npy(std::string_view descr, std::string_view shape) {
  const std::string header = "{'descr': " + std::string(descr) +
                             ", 'fortran_order': False, 'shape': (" + std::string(shape) + ")}\n";
  const auto size = static_cast<uint32_t>(header.size());
  return std::string("\x93NUMPY\x02\0", 8).append(reinterpret_cast<const char*>(&size), 4) + header;
}

void refuses_file(const char* format, std::string_view limit, const std::string& bytes) {
  const Block block = Block::wrap(bytes.data(), std::ssize(bytes));
  refuses(format + (" " + bytes.substr(0, 60)), limit,
          [&] { load_block(block, {.format = format}); });
}

void refuses_text(std::string_view limit, const std::string& text, List<Named> names = {}) {
  refuses(text.substr(0, 60), limit, [&] { eval(text, names); });
}

void refuses_tensor(std::string_view limit, std::vector<int64_t> shape) {
  DLManagedTensor tensor{};
  tensor.dl_tensor = {&tensor,
                      {kDLCPU, 0},
                      static_cast<int32_t>(shape.size()),
                      {kDLInt, 8, 1},
                      shape.data(),
                      nullptr,
                      0};
  refuses("a tensor", limit, [&] { from_dlpack(&tensor); });
}

void pass_dimensions() {
  constexpr std::string_view kLimit = "128";
  const Type int8("int8");
  const std::vector<int64_t> ones(kFar, 1);
  const Array one = array("[0]");
  const Array most = Array::empty(int8, std::span(ones).first(LAM_MAX_DIMS));
  for (const int count : {LAM_MAX_DIMS + 1, kFar}) {
    const std::span<const int64_t> shape = std::span(ones).first(count);
    const std::vector<Key> axes(count, new_axis);
    const std::string text = repeated("1 * ", count) + "int8";
    refuses("a type", kLimit, [&] { return Type(text); });
    refuses("a new array", kLimit, [&] { Array::empty(int8, shape); });
    refuses("reshaping", kLimit, [&] { one.reshape(shape); });
    refuses("broadcasting", kLimit, [&] { one.broadcast(shape); });
    refuses("new axes", kLimit, [&] { one.index(axes); });
    for (const char* name : {"zeros", "random_uniform"}) {
      refuses(name, kLimit, [&] { call(name, {Value::ints(shape)}); });
    }
    for (const char* name : {"reshape", "tile", "broadcast_to"}) {
      refuses(name, kLimit, [&] { call(name, {one, Value::ints(shape)}); });
    }
    refuses_tensor(kLimit, {shape.begin(), shape.end()});
    refuses_file("npy", kLimit, npy("'|i1'", repeated("1,", count)) + '\0');
  }
  const std::string lists = repeated("[", LAM_MAX_DIMS + 1) + "1" + repeated("]", LAM_MAX_DIMS + 1);
  refuses("a value", kLimit, [&] { array(lists); });
  refuses_file("json", kLimit, lists);
  refuses("nesting", kLimit, [&] { nest(array("[0, 1]"), most); });
  for (const char* text : {"x[None]", "(x + 1)[None]", "expand_dims(x)", "stack([x, x])", "[x]",
                           "tensordot(x, x, axes=0)", "x[x]", "take(x, x, axis=0)",
                           "unflatten(x, [1])", "quantile(x, [0.5], keepdims=True)"}) {
    refuses_text(kLimit, text, {{"x", most}});
  }
  const std::string signature = repeated("T, ", kFar) + "T -> T";
  refuses("a signature", kLimit, [&] { return Type(signature); });
}

void pass_nesting() {
  constexpr std::string_view kLimit = "256";
  for (const char* opener : {"(", "{a:", "&"}) {
    const std::string text = repeated(opener, kFar);
    refuses("a type", kLimit, [&] { return Type(text); });
  }
  const std::string format = repeated("T{", kFar);
  refuses("a format", kLimit, [&] { Type::from_format(format); });
  for (const char* opener : {"(", "[", "{'a':", "sum(", "x["}) {
    refuses_text(kLimit, repeated(opener, kFar), {{"x", 1}});
  }
  for (const char* name : {"json", "jsonl"}) {
    refuses_file(name, kLimit, repeated("[", kFar));
    refuses_file(name, kLimit, repeated("{\"a\":", kFar / 4) + "1" + repeated("}", kFar / 4));
  }
  refuses_file("npy", kLimit, npy(repeated("[('a',", kFar / 4), ""));
  refuses("a value", kLimit, [] {
    for (Builder builder;;) builder.begin_tuple();
  });
  refuses("columns", kLimit, [] {
    for (Array inner = array("1");;) inner = tuple_of({}, {{"", inner}});
  });
  ArrowSchema endless{};
  ArrowSchema* child = &endless;
  endless = {"+s", "", nullptr, 0, 1, &child, nullptr, [](ArrowSchema*) {}, nullptr};
  ArrowArray data{};
  data.release = [](ArrowArray* own) { own->release = nullptr; };
  refuses("an Arrow schema", kLimit, [&] { from_arrow(&endless, &data); });
}

void pass_sizes() {
  constexpr std::string_view kLimit = "2^63 - 1";
  constexpr int64_t kHalf = int64_t{1} << 32;
  const Array one = array("[1.5]");
  refuses("a type", kLimit, [] { return Type("4294967296 * 4294967296 * int8"); });
  refuses("a new array", kLimit, [] { Array::empty(Type("int64"), {int64_t{1} << 61}); });
  refuses("broadcasting", kLimit, [&] { one.broadcast({kHalf, kHalf}); });
  refuses_tensor(kLimit, {kHalf, kHalf});
  refuses_file("npy", kLimit, npy("'|i1'", "4294967296, 4294967296"));
  const Array wide = one.broadcast({kHalf});
  const Array widest = array("[1]", "1 * int8").broadcast({INT64_MAX});
  for (const char* text : {"zeros([2**32, 2**32])",
                           "full(2**62, 1.5)",
                           "random_normal([2**32, 2**32])",
                           "arange(1e300)",
                           "linspace(0, 1, 2**62)",
                           "eye(2**32)",
                           "tile([1, 2], 2**62)",
                           "repeat([1, 2], 2**62)",
                           "pad([[1], [2, 3]], 2**62)",
                           "bincount([2**62])",
                           "histogram([1], 2**62)",
                           "fftfreq(2**62)",
                           "fft([1, 2], 2**62)",
                           "resize([[1.0]], [2**32, 2**32])",
                           "wide[:, None] + wide",
                           "outer(wide, wide)",
                           "wide[:, None] @ wide[None]",
                           "meshgrid(wide, wide)",
                           "concat([widest, widest])",
                           "stack([widest, widest])",
                           "astype(widest, int16)"}) {
    refuses_text(kLimit, text, {{"wide", wide}, {"widest", widest}});
  }
}

void pass_others() {
  const std::string_view long_type = unreadable(LAM_MAX_TYPE_TEXT + 1);
  refuses("type text", "64 MiB", [&] { return Type(long_type); });
  refuses("a format", "64 MiB", [&] { Type::from_format(long_type); });
  const std::string_view long_header = unreadable(2 * LAM_MAX_TYPE_TEXT);
  std::memcpy(const_cast<char*>(long_header.data()), "\x93NUMPY\x02\0\x01\0\0\x04", 12);
  refuses("a header", "64 MiB",
          [&] { load_block(Block::wrap(long_header.data(), std::ssize(long_header))); });
  refuses("nodes", "4000000", [] {
    for (Type type("()");;) {
      const lam_member members[] = {{type.get(), nullptr, 0, 0, 0}, {type.get(), nullptr, 0, 0, 0}};
      type = Type::tuple(members);
    }
  });
  const std::string_view long_value = unreadable(size_t{1} << 31);
  refuses("a string", "2^31 - 1", [&] { Builder().add(long_value); });
  refuses("bytes", "2^31 - 1", [&] { Builder().add_bytes(std::as_bytes(std::span(long_value))); });
  refuses("members", "255", [] {
    std::vector<Column> members;
    while (members.size() < 256)
      members.push_back({"T" + std::to_string(members.size()), array("1")});
    union_of(array("0", "uint8"), members);
  });
  refuses("threads", "1024", [] { check(lam_set_thread_limit(LAM_MAX_THREADS + 1)); });
  refuses("operands", "limit of 8", [] {
    const std::string signature = repeated("int8, ", LAM_MAX_OPERANDS - 1) + "int8 -> int8";
    auto kernel = default_options<lam_kernel>();
    kernel.name = "many";
    kernel.signature = signature.c_str();
    kernel.general = [](void*, const lam_array* const*, lam_array**) -> lam_error* {
      return nullptr;
    };
    check(lam_table_add_kernel(nullptr, &kernel));
  });
  for (const std::string& text :
       {repeated("9", kFar), std::string("2 ** 2 ** 60"), std::string("1 << 10 ** 18")}) {
    refuses_text("128 bits", text);
  }
  const Array tall = array("1.5").broadcast({int64_t{1} << 31, 2});
  refuses("LAPACK", "2^31 - 1", [&] { call("svdvals", {tall}); });
}

/// Makes calls of every sort, whose shapes, names and constants keep changing.
class Workload {
 public:
  int64_t calls() const { return calls_; }

  void round() {
    const int64_t i = rounds_++;
    const std::string name = "field" + std::to_string(i);
    const Array x = counted(counted(numbers_[Slice{0, 1 + i % 61}]).copy());
    counted(add_({x, i}, {{"out", x}}));
    counted(sum_({counted(add_({counted(rows_.flip({0})), 0.5 * static_cast<double>(i)}))},
                 {{"axis", 1}}));
    counted(select(x, {counted(less_({x, i + 9}))}));
    counted(counted(counted(x.reshape({1, -1})).transpose())[0]);
    counted(counted(Array::empty(counted(Type("2 * {" + name + ": ?string}"))))[name]);
    const Array word = counted(array('"' + name + std::string(i % 40, 'x') + '"'));
    counted(words_[i % 3]).assign(counted(word));
    if (i % 16 == 0) {
      counted(unless_fails([&] { Function{name}; }, LAM_ERROR_VALUE, name));
      std::string text = "x";
      for (int64_t bits = i / 16; bits > 0; bits /= 3)
        text.append(1, ' ').append(1, "+-*"[bits % 3]) += " x";
      counted(eval(text, {{"x", x}}));
      counted(call("fft", {x}, {{"n", 1 + i % 97}}));
      counted(call("sort", {words_}));
    }
    if (i % 64 == 0) {
      const FileOptions options{.format = i % 128 == 0 ? "json" : "lam"};
      counted(load_block(counted(save_block(rows_, options)), options));
      ArrowExport exported = counted(to_arrow(words_));
      counted(from_arrow(exported.schema.get(), exported.data.get()));
      counted(Array::empty(x.dtype(), {40'000 + i}, &unwritten_));
    }
  }

 private:
  template <class Result>
  Result counted(Result result) {
    ++calls_;
    return result;
  }

  const Function add_{"add"};
  const Function less_{"less"};
  const Function sum_{"sum"};
  const Array numbers_ = call("arange", {64.0});
  const Array rows_ = array("[[1.5, null], [], [3, 4, 5]]");
  const Array words_ = array(R"(["a", "b", "c"])");
  const lam_array_options unwritten_{sizeof unwritten_, 0, 0, nullptr, 1, nullptr};
  int64_t rounds_ = 0;
  int64_t calls_ = 0;
};

void make_many_calls() {
  constexpr int64_t kCache = 2 * kMiB;
  check(lam_set_cache_limit(kCache));
  Workload work;
  const auto usage_after = [&](int64_t calls) {
    while (work.calls() < calls) work.round();
    if (lam_cache_size() > kCache) report("the cache is past its limit");
    lam_cache_trim();
    return heap::in_use();
  };
  now_trying("a million calls");
  // By then the caches of plans are full. What they hold varies a little.
  const heap::Usage early = usage_after(200'000);
  const heap::Usage late = usage_after(1'000'000);
  count_trials(work.calls());
  const int64_t blocks = late.blocks - early.blocks;
  const int64_t bytes = late.bytes + late.mapped - early.bytes - early.mapped;
  if (blocks > 500 || bytes > kMiB / 2) {
    report("grew by " + std::to_string(blocks) + " blocks and " + std::to_string(bytes) + " bytes");
  }
}

}  // namespace

TEST_CASE("input past a limit is refused with little memory") {
  const auto pass_all = [] {
    call("abs", {1});
    for (const auto pass : {pass_dimensions, pass_nesting, pass_sizes, pass_others}) pass();
  };
  CHECK(faults_in("inputs past a limit", pass_all) == "");
}

TEST_CASE("a million mixed calls leave memory flat") {
  if (is_slow_build()) return;  // whose caches are the same, and whose sanitizer finds leaks
  CHECK(faults_in("mixed calls", [] { make_many_calls(); }) == "");
}
