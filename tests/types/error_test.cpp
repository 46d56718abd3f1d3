#include "lamina/error.hpp"

#include "support/catch.hpp"

TEST_CASE("an error keeps what it was made from") {
  lam_error* error = lam_error_new(LAM_ERROR_VALUE, LAM_CODE_OVERFLOW, 7, "too large!", 9);
  CHECK(lam_error_kind(error) == LAM_ERROR_VALUE);
  CHECK(lam_error_code(error) == LAM_CODE_OVERFLOW);
  CHECK(lam_error_offset(error) == 7);
  CHECK(std::string(lam_error_message(error)) == "too large");
  CHECK_FAILS(lamina::check(error), VALUE, "too large");
}

TEST_CASE("the out-of-memory error survives its release") {
  CHECK_THROWS_AS(lamina::check(lam_error_out_of_memory()), std::bad_alloc);
  CHECK(lam_error_kind(lam_error_out_of_memory()) == LAM_ERROR_MEMORY);
}
