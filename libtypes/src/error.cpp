#include "lamina/error.h"

#include <cstring>
#include <new>

struct lam_error {
  int32_t kind;
  int32_t code;
  int64_t offset;
  const char* message;  // in the same allocation, after this struct
};

namespace {
constinit lam_error out_of_memory{LAM_ERROR_MEMORY, LAM_CODE_NONE, -1, "out of memory"};
}

lam_error* lam_error_new(int32_t kind, int32_t code, int64_t offset, const char* message,
                         size_t size) {
  if (message == nullptr) size = 0;
  if (size > PTRDIFF_MAX / 2) return &out_of_memory;
  auto* memory = static_cast<char*>(::operator new(sizeof(lam_error) + size + 1, std::nothrow));
  if (memory == nullptr) return &out_of_memory;
  char* text = memory + sizeof(lam_error);
  if (size != 0) std::memcpy(text, message, size);
  text[size] = '\0';
  return new (memory) lam_error{kind, code, offset, text};
}

lam_error* lam_error_out_of_memory(void) { return &out_of_memory; }

int32_t lam_error_kind(const lam_error* error) { return error != nullptr ? error->kind : 0; }

int32_t lam_error_code(const lam_error* error) { return error != nullptr ? error->code : 0; }

const char* lam_error_message(const lam_error* error) {
  return error != nullptr ? error->message : nullptr;
}

int64_t lam_error_offset(const lam_error* error) { return error != nullptr ? error->offset : -1; }

void lam_error_release(lam_error* error) {
  if (error != &out_of_memory) ::operator delete(error);
}
