// Random bytes against a plain reading of CSV, and random numbers against the C library.
#include <optional>
#include <random>

#include "files/text_files.hpp"
#include "lamina/builder.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

using Rows = std::vector<std::vector<std::string>>;

/// A byte at a time. Nothing if quotes are broken.
std::optional<Rows> plain_rows(const std::string& bytes) {
  enum class In : uint8_t { kStart, kBare, kQuotes, kAfterQuotes } in = In::kStart;
  Rows rows;
  std::vector<std::string> row(1);
  bool blank = true;
  const std::string ended = bytes + "\n";
  for (size_t i = 0; i < ended.size(); ++i) {
    const char c = ended[i];
    std::string& cell = row.back();
    if (in == In::kQuotes) {
      if (c != '"' || ended[i + 1] == '"') {
        cell += c;
        i += c == '"' ? 1 : 0;
      } else {
        in = In::kAfterQuotes;
      }
    } else if (c == ',' || c == '\n' || c == '\r') {
      if (in == In::kBare) cell.erase(cell.find_last_not_of(' ') + 1);
      in = In::kStart;
      if (c != ',') {
        if (!std::exchange(blank, true)) rows.push_back(row);
        row.clear();
      }
      row.emplace_back();
    } else if (c != ' ' || in == In::kBare) {
      if (in == In::kAfterQuotes) return {};
      blank = false;
      in = in == In::kStart && c == '"' ? In::kQuotes : In::kBare;
      if (in == In::kBare) cell += c;
    }
  }
  if (in == In::kQuotes) return {};
  return rows;
}

Array matrix_of(const Rows& rows) {
  Builder builder;
  builder.begin_list();
  for (const auto& row : rows) {
    builder.begin_list();
    for (const std::string& cell : row) builder.add(cell);
    builder.end();
  }
  return builder.end().finish();
}

std::string random_text(std::mt19937_64& random, std::string_view letters, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = letters[random() % letters.size()];
  return text;
}

}  // namespace

TEST_CASE("random bytes are cut into cells as a plain loop cuts them") {
  const Pairs settings{{"delimiter", ","}, {"header", "false"},    {"skip", "0"},
                       {"footer", "0"},    {"empty_rows", "skip"}, {"quotes", "text"}};
  std::mt19937_64 random(8);
  int accepted = 0;
  for (int i = 0; i < 6000; ++i) {
    // The filler moves the rest across the parser's 64-byte windows.
    const std::string bytes =
        std::string(random() % 70, 'w') + random_text(random, "a ,,\"\"\n\r", 12);
    CAPTURE(bytes);
    const auto rows = plain_rows(bytes);
    const auto is_regular = [&](const auto& row) { return row.size() == rows->front().size(); };
    if (rows && !rows->empty() && std::all_of(rows->begin(), rows->end(), is_regular)) {
      REQUIRE(text(csv(bytes, settings, "string")) == text(matrix_of(*rows)));
      ++accepted;
    } else {
      CHECK_FAILS(csv(bytes, settings, "string"), SYNTAX, "");
    }
  }
  CHECK(accepted > 1000);
}

TEST_CASE("random bytes load, or are refused as the user's fault") {
  std::mt19937_64 random(9);
  for (int i = 0; i < 6000; ++i) {
    const std::string bytes = random_text(random, "0112a.,,;\t \"\"\n\n\r#-'e(\xC3\xA9", 40);
    CAPTURE(bytes);
    try {
      saved(csv(bytes), "json");
    } catch (const Error& error) {
      CAPTURE(error.what());
      REQUIRE((error.kind() == LAM_ERROR_SYNTAX || error.kind() == LAM_ERROR_VALUE));
      REQUIRE(std::string(error.what()).find("does not fit") == std::string::npos);
    }
  }
}

TEST_CASE("random decimals are rounded as strtod rounds them") {
  std::mt19937_64 random(10);
  std::string rows = "k;x\n";
  std::vector<double> expected;
  for (int i = 0; i < 20000; ++i) {
    const std::string number = (i % 2 == 0 ? "-" : "") +
                               std::to_string(random() >> (random() % 64)) + ".5" +
                               random_text(random, "0123456789", 18) + (i % 9 == 0 ? "e-7" : "");
    rows += "0;" + number + "\n";
    expected.push_back(std::strtod(number.c_str(), nullptr));
  }
  const Array column = Builder().begin_list().add_items(expected).end().finish();
  CHECK(same(csv(rows)["x"], column));
  CHECK(same(csv(replaced(rows, ".", ","))["x"], column));
}
