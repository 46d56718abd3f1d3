#include "common.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace lamina::test {

int run_afresh(const char* test_case) {
  const char* const arguments[] = {"/proc/self/exe", test_case, "--warn", "NoAssertions", nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, arguments[0], nullptr, nullptr, const_cast<char**>(arguments), environ) ==
      0) {
    waitpid(child, &status, 0);
  }
  return status;
}

}  // namespace lamina::test
