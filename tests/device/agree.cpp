#include "device/agree.hpp"

#include <dlfcn.h>

#include <cmath>
#include <cstring>

#include "emulator/emulator.h"
#include "lamina/reader.hpp"
#include "lamina/support/format.hpp"

namespace lamina::test {
namespace {

struct Token {
  int32_t kind;
  int64_t integer = 0;  // or a count
  double parts[2] = {};
  int32_t tag = 0;
};

std::vector<Token> tokens_of(const Array& array) {
  std::vector<Token> tokens;
  Reader reader(array);
  for (const lam_event* event = &reader.next(); event->kind != LAM_EVENT_END;
       event = &reader.next()) {
    const bool is_real = event->kind == LAM_EVENT_FLOATS;
    const bool is_whole = event->kind == LAM_EVENT_INTS || event->kind == LAM_EVENT_UINTS;
    if (!is_real && !is_whole && event->kind != LAM_EVENT_COMPLEXES &&
        event->kind != LAM_EVENT_BOOLS) {
      tokens.push_back({event->kind, event->count});
      continue;
    }
    const auto* const bytes = static_cast<const uint8_t*>(event->data);
    for (int64_t i = 0; i < event->count; ++i) {
      Token& token = tokens.emplace_back(Token{event->kind, 0, {}, lam_type_tag(event->type)});
      if (event->present != nullptr && event->present[i] == 0) {
        token = {LAM_EVENT_MISSING, 1};
      } else if (event->kind == LAM_EVENT_BOOLS) {
        token.integer = bytes[i];
      } else if (is_whole) {
        std::memcpy(&token.integer, bytes + 8 * i, 8);
      } else {
        std::memcpy(token.parts, bytes + (is_real ? 8 : 16) * i, is_real ? 8 : 16);
      }
    }
  }
  return tokens;
}

bool is_close(const Token& actual, const Token& expected, Tolerance tolerance) {
  if (actual.kind != expected.kind || actual.integer != expected.integer) return false;
  if (expected.tag < LAM_TAG_BFLOAT16) return true;
  constexpr double kUnits[] = {0x1p-7, 0x1p-10, 0x1p-23, 0x1p-52};
  constexpr double kLeastNormal[] = {0x1p-126, 0x1p-14, 0x1p-126, 0x1p-1022};
  const int width = (expected.tag - LAM_TAG_BFLOAT16) % 4;
  // A 16-bit result has been rounded once, from a float32 that was that close.
  const double units = width < 2 ? std::min(tolerance.units, 1 + tolerance.scale) : tolerance.units;
  double size = std::max(tolerance.scale, kLeastNormal[width]);
  for (const double part : expected.parts)
    size = std::isfinite(part) ? std::max(size, std::fabs(part)) : size;
  for (int i = 0; i < 2; ++i) {
    const double x = actual.parts[i];
    const double y = expected.parts[i];
    const bool is_same = units == 0 ? x == y && std::signbit(x) == std::signbit(y)
                                    : x == y || std::fabs(x - y) <= units * kUnits[width] * size;
    if (!is_same && !(std::isnan(x) && std::isnan(y))) return false;
  }
  return true;
}

std::string describe(const Token& token) {
  return fmt::format("(event {}: {}, {}, {})", token.kind, token.integer, token.parts[0],
                     token.parts[1]);
}

}  // namespace

Device gpu() { return Device("cuda:0"); }

int64_t emulated(const char* counter) {
  gpu().synchronize();
  static void* const symbol =
      dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "emulator_counter");
  return symbol != nullptr ? reinterpret_cast<decltype(&emulator_counter)>(symbol)(counter) : -1;
}

std::string difference(const Array& actual, const Array& expected, Tolerance tolerance) {
  if (actual.pattern().str() != expected.pattern().str()) {
    return fmt::format("the type is {}, not {}", actual.pattern().str(), expected.pattern().str());
  }
  const std::vector<Token> got = tokens_of(actual);
  const std::vector<Token> wanted = tokens_of(expected);
  for (size_t i = 0; i < std::min(got.size(), wanted.size()); ++i) {
    if (is_close(got[i], wanted[i], tolerance)) continue;
    return fmt::format("token {} is {}, not {}\n{}\n{}", i, describe(got[i]), describe(wanted[i]),
                       actual.str(), expected.str());
  }
  return got.size() == wanted.size() ? "" : "the lengths differ";
}

Both& Both::let(std::string name, std::string_view text) {
  return let(std::move(name), on_host(text));
}

Both& Both::let(std::string name, Array host, Array device) {
  std::erase_if(entries_, [&](const Entry& entry) { return entry.name == name; });
  entries_.push_back({std::move(name), std::move(host), std::move(device)});
  return *this;
}

Array Both::evaluate(std::string text, Array Entry::* side, Device where) const {
  constexpr std::string_view kWord = "DEVICE";
  for (size_t at = 0; (at = text.find(kWord, at)) != std::string::npos;) {
    text.replace(at, kWord.size(), fmt::format("'{}'", where.name()));
  }
  std::vector<Named> names;
  names.reserve(entries_.size());
  for (const Entry& entry : entries_) names.emplace_back(entry.name, entry.*side);
  return eval(text, names);
}

Array Both::on_host(std::string_view text) const {
  return evaluate(std::string(text), &Entry::host, {});
}

Array Both::on_device(std::string_view text) const {
  return evaluate(std::string(text), &Entry::device, gpu());
}

void Both::agree(std::string_view text, Tolerance tolerance) const {
  INFO(text);
  const Array expected = on_host(text);
  Array actual;
  const std::string message = message_of([&] { actual = on_device(text); });
  CHECK(message == "no error");
  if (!actual) return;
  CHECK(actual.device() == gpu());
  CHECK(difference(actual, expected, tolerance) == "");
}

void Both::agree_to_fail(std::string_view text) const {
  INFO(text);
  const std::string expected = message_of([&] { on_host(text); });
  CHECK(expected != "no error");
  CHECK(message_of([&] { on_device(text); }) == expected);
}

}  // namespace lamina::test
