// The conformance corpus in tests/conformance.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lamina::test {

/// Registers the typedefs that the corpus uses. Only the first call does anything.
void register_corpus_typedefs();

/// The cases of one file, such as "values.jsonl", with the typedefs registered.
std::vector<nlohmann::json> load_corpus(const std::string& file);

}  // namespace lamina::test
