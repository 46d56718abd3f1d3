#include "lamina/base.h"

#include <memory>
#include <string>

#include "lamina/support/guard.hpp"

struct lam_string {
  std::string bytes;
};

using namespace lamina;

// NOLINTNEXTLINE(misc-redundant-expression): it is meant to be
static_assert(LAM_VERSION_NUMBER == LAM_MAKE_VERSION(LAMINA_MAJOR, LAMINA_MINOR, LAMINA_PATCH),
              "lamina/base.h and CMakeLists.txt must have the same version");

const char* lam_version(void) { return LAMINA_VERSION; }

int32_t lam_version_number(void) { return LAM_VERSION_NUMBER; }

lam_error* lam_string_new(const char* data, size_t size, lam_string** out) {
  return produce(out, [&] {
    return std::make_unique<lam_string>(lam_string{std::string(required_text(data, size, "data"))});
  });
}

const char* lam_string_data(const lam_string* string) {
  return string != nullptr ? string->bytes.c_str() : nullptr;
}

size_t lam_string_size(const lam_string* string) {
  return string != nullptr ? string->bytes.size() : 0;
}

void lam_string_release(lam_string* string) { delete string; }
