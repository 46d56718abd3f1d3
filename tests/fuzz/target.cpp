#include "fuzz/target.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <new>

#include "lamina/support/utf8.hpp"
#include "support/corpus.hpp"

namespace lamina::fuzz {
namespace {

constexpr size_t kLargestAllocation = 16 << 20;
thread_local bool capped = false;

void* allocate(size_t size, size_t align = alignof(std::max_align_t)) noexcept {
  void* memory = nullptr;
  if (capped && size > kLargestAllocation) return nullptr;
  return posix_memalign(&memory, std::max(align, sizeof(void*)), size) == 0 ? memory : nullptr;
}

void* or_throw(void* memory) {
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

/// Large blocks are mapped, and so escape the cap on allocations.
void limit_address_space() {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t bytes = pages * static_cast<rlim_t>(sysconf(_SC_PAGESIZE)) + (rlim_t{1} << 30);
  const rlimit limit{bytes, bytes};
  if (pages > 0) setrlimit(RLIMIT_AS, &limit);
}

}  // namespace

void set_up() {
  setenv("LAMINA_NUM_THREADS", "1", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  limit_address_space();
  test::register_corpus_typedefs();
}

std::optional<std::string> find_fault(const Target& target, std::string_view input) {
  std::optional<std::string> fault;
  capped = true;
  try {
    target.run(input);
  } catch (const std::bad_alloc&) {
    // The input asked for more than the cap, and was told so.
  } catch (const Error& error) {
    fault = std::string("a call that must succeed failed: ") + error.what();
  } catch (const std::exception& error) {
    fault = error.what();
  }
  capped = false;
  return fault;
}

Inputs corpus_texts(const std::string& file, const std::vector<std::string>& keys) {
  Inputs inputs;
  for (const nlohmann::json& line : test::load_corpus(file)) {
    std::string joined;
    for (const std::string& key : keys) {
      if (!line.contains(key)) continue;
      for (const nlohmann::json& text : line[key]) joined += text.get<std::string>() + '\0';
    }
    if (!joined.empty()) inputs.push_back(joined.substr(0, joined.size() - 1));
  }
  return inputs;
}

void expect(bool holds, std::string_view promise, std::string_view detail) {
  if (holds) return;
  throw std::logic_error("it is not true that " + std::string(promise) + "\n" +
                         std::string(detail));
}

void check_refusal(const Error& error, size_t input_size) {
  const std::string_view message = error.what();
  expect(error.kind() != LAM_ERROR_INTERNAL, "no error is internal", message);
  expect(!message.empty() && find_invalid_utf8(message) == std::string_view::npos,
         "a message is UTF-8", message);
  expect(error.offset() == -1 || static_cast<size_t>(error.offset()) <= input_size,
         "an error's place is in the input", message);
}

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + separator.size()));
  return first;
}

std::string with_type_checksum(std::string_view body) {
  uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : body) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3U;
  return std::string(body).append(reinterpret_cast<const char*>(&hash), sizeof hash);
}

}  // namespace lamina::fuzz

// AddressSanitizer's own operators would end the process where these throw.
using lamina::fuzz::allocate;
using lamina::fuzz::or_throw;
void* operator new(size_t size) { return or_throw(allocate(size)); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void* operator new(size_t size, std::align_val_t align) {
  return or_throw(allocate(size, static_cast<size_t>(align)));
}
void* operator new(size_t size, std::align_val_t align, const std::nothrow_t&) noexcept {
  return allocate(size, static_cast<size_t>(align));
}
void* operator new[](size_t size) { return or_throw(allocate(size)); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, size_t, std::align_val_t) noexcept { std::free(memory); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return allocate(size); }
void operator delete[](void* memory) noexcept { std::free(memory); }
void operator delete[](void* memory, size_t) noexcept { std::free(memory); }
