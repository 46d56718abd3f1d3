// Runs a fuzz target without libFuzzer: on its seeds, its kept cases and some seeded mutations of
// those, or else on the files that are named.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include "fuzz/target.hpp"
#include "lamina/support/sanitizers.hpp"
#include "support/random_array.hpp"

namespace {

using namespace lamina::fuzz;

// Sanitizers without optimisation are far slower, and get a sample.
#ifdef LAMINA_ADDRESS_SANITIZER
constexpr size_t kMostSeeds = 100;
constexpr int kMutations = 100;
#else
constexpr size_t kMostSeeds = 10'000;
constexpr int kMutations = 1000;
#endif

std::string read_file(const std::filesystem::path& path) {
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot open " + path.string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// Replaces a few bytes of one input by nothing, by a random byte or by a piece of another.
std::string mutation(const Inputs& inputs, lamina::test::RandomArrays& random) {
  const auto below = [&](size_t bound) {
    return static_cast<size_t>(random.below(static_cast<int64_t>(bound)));
  };
  std::string input = inputs[below(inputs.size())];
  const std::string& other = inputs[below(inputs.size())];
  std::string piece = other.substr(below(other.size() + 1));
  piece.resize(std::min(piece.size(), below(8)));
  if (below(3) == 0) piece.assign(1, static_cast<char>(below(256)));
  const size_t position = below(input.size() + 1);
  return input.replace(position, below(2) == 0 ? piece.size() : below(4), piece);
}

Inputs usual_inputs(const std::string& name, const Target& target) {
  const Inputs seeds = target.seeds();
  Inputs inputs;
  for (size_t i = 0; i < seeds.size(); i += seeds.size() / kMostSeeds + 1) {
    inputs.push_back(seeds[i]);
  }
  lamina::test::RandomArrays random(7);
  for (int i = 0; i < kMutations; ++i) inputs.push_back(mutation(seeds, random));
  if (const std::string cases = "tests/fuzz/cases/" + name; std::filesystem::exists(cases)) {
    for (const auto& file : std::filesystem::directory_iterator(cases)) {
      inputs.push_back(read_file(file));
    }
  }
  return inputs;
}

/// As the shell's `printf` reads it.
std::string escaped(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) {
    char code[5] = {byte};
    if (byte < ' ' || byte > '~' || contains("\\%'", {&byte, 1})) {
      std::snprintf(code, sizeof code, "\\x%02x", static_cast<unsigned char>(byte));
    }
    text += code;
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, const Target*> targets{{"type_text", &type_text},
                                                     {"type_binary", &type_binary},
                                                     {"buffer_format", &buffer_format},
                                                     {"csv", &csv},
                                                     {"json", &json},
                                                     {"npy", &npy},
                                                     {"lam", &lam},
                                                     {"expression", &expression},
                                                     {"calls", &calls}};
  if (argc < 2 || !targets.contains(argv[1])) {
    std::fputs("Usage: fuzz-replay TARGET [FILE...]\n", stderr);
    return 2;
  }
  set_up();
  const Target& target = *targets.at(argv[1]);
  Inputs inputs = argc == 2 ? usual_inputs(argv[1], target) : Inputs();
  for (int i = 2; i < argc; ++i) inputs.push_back(read_file(argv[i]));
  int faults = 0;
  for (const std::string& input : inputs) {
    const auto fault = find_fault(target, input);
    if (!fault) continue;
    ++faults;
    std::fprintf(stderr, "FINDING: %s\nthe input: '%s'\n", fault->c_str(), escaped(input).c_str());
  }
  std::printf("%zu inputs, %d findings\n", inputs.size(), faults);
  return faults == 0 ? 0 : 1;
}
