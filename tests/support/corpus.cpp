#include "support/corpus.hpp"

#include <fstream>
#include <stdexcept>

#include "lamina/type.hpp"

namespace lamina::test {
namespace {

std::vector<nlohmann::json> read_lines(const std::string& file) {
  const std::string path = "tests/conformance/" + file;
  std::ifstream stream(path);
  if (!stream) throw std::runtime_error("cannot open " + path + ": run from the project's root");
  std::vector<nlohmann::json> cases;
  for (std::string line; std::getline(stream, line);) cases.push_back(nlohmann::json::parse(line));
  return cases;
}

}  // namespace

void register_corpus_typedefs() {
  [[maybe_unused]] static const bool registered = [] {
    for (const nlohmann::json& line : read_lines("typedefs.jsonl")) {
      const std::string name = line.at("name");
      const Type definition(line.at("type").get<std::string>());
      check(lam_typedef(name.data(), name.size(), definition.get()));
    }
    return true;
  }();
}

std::vector<nlohmann::json> load_corpus(const std::string& file) {
  register_corpus_typedefs();
  return read_lines(file);
}

}  // namespace lamina::test
