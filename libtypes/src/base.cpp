#include "lamina/base.h"

#include <memory>
#include <string>

#include "lamina/support/guard.hpp"

struct lam_string {
  std::string bytes;
};

using namespace lamina;

const char* lam_version(void) { return LAMINA_VERSION; }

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
