// The child of a fork can use everything, whatever the parent's other threads were doing.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common.hpp"
#include "lamina/expr.hpp"
#include "lamina/file.hpp"
#include "lamina/interrupt.hpp"
#include "lamina/support/sanitizers.hpp"

// The sanitizers' allocators may stay locked in the child, and ThreadSanitizer starts no thread
// there.
#if !defined(LAMINA_THREAD_SANITIZER) && !defined(LAMINA_ADDRESS_SANITIZER)

namespace lamina::test {
namespace {

using Use = std::function<void()>;

/// Starts a child that ends with 0 if `body` neither throws nor hangs.
pid_t start_child(const Use& body) {
  const pid_t child = fork();
  if (child != 0) return child;
  signal(SIGALRM, SIG_DFL);
  alarm(60);
  try {
    body();
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void use_typedefs() { EXPECT(Type(Type::define(new_name(), Type("int8")).str()).datasize() == 1); }
void use_json() { EXPECT(text(load_bytes("[1]", {.format = "json"})) == "[1]"); }
void use_table() { EXPECT(total(ramp(10)) == 45); }
void use_blas() { EXPECT(total(eval("ones((200, 200)) @ ones((200, 200))")) == 8e6); }
void use_devices() { lam_device_at(0); }

TEST_CASE("forks during first uses in a new process", "[.]") {
  const ThreadLimit limit(2);
  for (const auto use : {use_typedefs, use_json, use_table, use_blas, use_devices}) {
    std::atomic<bool> is_done = false;
    std::vector<pid_t> children;
    CHECK(together(2, [&](int i) {
            if (i == 0) {
              const std::shared_ptr<void> done(nullptr, [&](void*) { is_done = true; });
              return use();
            }
            do {
              children.push_back(start_child(use));
              std::this_thread::sleep_for(std::chrono::microseconds(200));
            } while (!is_done && children.size() < 10);
          }) == "");
    for (const pid_t child : children) CHECK(status_of(child) == 0);
  }
}

TEST_CASE("a process may fork while another thread uses something for the first time", "[native]") {
  for (int i = 0; i < 5; ++i) CHECK(run_afresh("forks during first uses in a new process") == 0);
}

TEST_CASE("a process may fork while other threads hold each of the locks", "[native]") {
  const ThreadLimit limit(2);
  const FunctionTable table = FunctionTable::make();
  const Function serial = table.add_element("serial", [](double x) { return x + 1; });
  const Array x = ramp(1000);
  const Array texts = Array::empty(Type("2 * string"));
  const Array word = array('"' + std::string(8000, 'a') + '"');
  const pid_t parent = getpid();
  std::atomic<int> size = 0;
  const auto add_kernel = [&] {
    const std::string dtype = "... * fixed_bytes(size=" + std::to_string(++size) + ")";
    table.add_general("grows", dtype + " -> " + dtype, [](auto given) { return given[0]; });
  };
  const auto fuse = [&] {
    Expr sum = x[0];
    for (int i = 0; i < 200; ++i) sum = sum + 1;
    EXPECT(sum.as<double>() == 200);
  };
  const std::vector<Use> uses{use_typedefs,
                              add_kernel,
                              fuse,
                              use_blas,
                              [&] { EXPECT(total(serial({x})) == ramp_total(1001)); },
                              [&] { texts[getpid() == parent ? 0 : 1].assign(word); },
                              [] { Block::allocate(100'000), lam_cache_trim(); },
                              [] { EXPECT(total(ramp(300'000)) == ramp_total(300'000)); }};
  for (size_t which = 0; which < uses.size(); ++which) {
    INFO("use " << which);
    std::atomic<bool> is_done = false;
    std::atomic<bool> is_busy = false;
    int failures = 0;
    CHECK(together(2, [&](int i) {
            for (; i == 0 && !is_done; uses[which]()) is_busy = true;
            while (!is_busy) std::this_thread::yield();
            for (int forks = 0; i == 1 && forks < 30 && failures == 0; ++forks) {
              if (status_of(start_child(uses[which])) != 0) ++failures;
            }
            is_done = true;
          }) == "");
    CHECK(failures == 0);
  }
}

TEST_CASE("a kernel may fork, and both sides finish the call", "[native]") {
  const FunctionTable table = FunctionTable::make();
  pid_t child = -1;
  const Function forks = table.add_element("forks", [&](double x) {
    if (child < 0) child = fork();
    return x + 1;
  });
  const Array x = ramp(3);
  bool is_right = total(forks({x})) == 6;
  is_right = is_right && together(1, [&](int) { EXPECT(total(forks({x})) == 6); }).empty();
  if (child == 0) _exit(is_right ? 0 : 1);
  CHECK(is_right);
  CHECK(status_of(child) == 0);
}

TEST_CASE("an interrupt check may fork between two matrices", "[native]") {
  const ThreadLimit limit(1);
  int forks = 0;
  const lam_interrupt_check forking = [](void* count) -> lam_bool {
    ++*static_cast<int*>(count);
    return status_of(start_child(use_blas)) == 0 ? 1 : 0;
  };
  const Array matrices = eval("eye(500)").broadcast({2, 500, 500});
  const InterruptScope scope({forking, &forks, 0});
  CHECK(text(call("det", {matrices})) == "[1.0, 1.0]");
  CHECK(forks > 0);
}

}  // namespace
}  // namespace lamina::test

#endif
