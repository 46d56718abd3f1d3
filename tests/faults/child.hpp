// Checks that run in child processes. The parent never calls Lamina, so each child meets its
// caches and tables unused, and a crash is a finding like any other.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lamina::test {

/// A borrowed function. It allocates nothing, and compiles far faster than std::function.
template <class Result>
class Callback {
 public:
  template <class Body>
    requires requires(const Body& body) { static_cast<Result>(body()); }
  Callback(const Body& body) noexcept
      : body_(&body), call_([](const void* kept) {
          return static_cast<Result>((*static_cast<const Body*>(kept))());
        }) {}

  Result operator()() const { return call_(body_); }

 private:
  const void* body_;
  Result (*call_)(const void*);
};

/// Runs `body` in a child, and gives what it and its own children reported, a line each. Prints
/// how many trials they counted, followed by `unit`.
std::string faults_in(std::string_view unit, Callback<void> body);

/// Runs `body` in a further child, which ends without its exit handlers, and gives its result.
std::string from_child(Callback<std::string> body);

/// Names what comes next, for reports and for a crash.
void now_trying(std::string_view what);
void report(std::string_view fault);
void count_trials(int64_t count = 1);

/// Whether LAMINA_TEST_ALL is set, which asks for the trials that CI has no time for.
bool tries_all();
/// Whether it is not, and the libraries are unoptimised or instrumented.
bool is_slow_build();

}  // namespace lamina::test
