#include "faults/child.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <new>

#include "lamina/support/sanitizers.hpp"

namespace lamina::test {
namespace {

/// What does not fit is cut off.
template <size_t kCapacity>
class Text {
 public:
  void clear() { size_ = 0; }
  void append(std::string_view text) { size_ += text.copy(data_ + size_, kCapacity - size_); }
  std::string_view view() const { return {data_, size_}; }

 private:
  size_t size_ = 0;
  char data_[kCapacity];
};

/// One process runs at a time, while the others wait for it.
struct Notes {
  int64_t trials = 0;
  Text<400> trying;
  Text<1 << 15> faults;
  Text<1 << 20> result;
};

Notes& notes() {
  static auto* const shared = static_cast<Notes*>(
      mmap(nullptr, sizeof(Notes), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  return *shared;
}

void fork_and_wait(Callback<void> body, void (*leave)(int)) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    // Catch2's handlers would report from the child.
    for (const int signal : {SIGABRT, SIGFPE, SIGILL, SIGSEGV}) std::signal(signal, SIG_DFL);
    try {
      body();
    } catch (const std::exception& error) {
      report(std::string("threw: ") + error.what());
    }
    leave(0);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) return report("could not be run");
  if (WIFSIGNALED(status)) return report(std::string("died: ") + strsignal(WTERMSIG(status)));
  if (status != 0) report("ended with status " + std::to_string(WEXITSTATUS(status)));
}

}  // namespace

std::string faults_in(std::string_view unit, Callback<void> body) {
  new (&notes()) Notes;
  // Its threads would map their buffers at any moment, and do not survive a refusal.
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  fork_and_wait(body, std::exit);  // at which LeakSanitizer looks
  std::printf("%7lld %s\n", static_cast<long long>(notes().trials), std::string(unit).c_str());
  if (notes().trials == 0) report("nothing was tried");
  return std::string(notes().faults.view());
}

std::string from_child(Callback<std::string> body) {
  notes().result.clear();
  fork_and_wait(
      [&] {
        const std::string result = body();
        notes().result.clear();
        notes().result.append(result);
      },
      _exit);
  return std::string(notes().result.view());
}

void now_trying(std::string_view what) {
  notes().trying.clear();
  notes().trying.append(what);
}

void report(std::string_view fault) {
  notes().faults.append(notes().trying.view());
  notes().faults.append(": ");
  notes().faults.append(fault.substr(0, 500));
  notes().faults.append("\n");
}

void count_trials(int64_t count) { notes().trials += count; }

bool tries_all() { return std::getenv("LAMINA_TEST_ALL") != nullptr; }

bool is_slow_build() {
#if !defined(NDEBUG) || defined(LAMINA_ADDRESS_SANITIZER) || defined(LAMINA_THREAD_SANITIZER)
  return !tries_all();
#else
  return false;
#endif
}

}  // namespace lamina::test
