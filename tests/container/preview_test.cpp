#include "lamina/preview.hpp"

#include <clocale>
#include <string>

#include "support/catch.hpp"
#include "support/literal.hpp"

namespace lamina::test {
namespace {

std::string show(const Array& value, lam_preview_options options = {}) {
  options.struct_size = sizeof options;
  return preview(value, &options);
}

/// What follows the type.
std::string body(const Array& value, const lam_preview_options& options = {}) {
  const std::string all = show(value, options);
  return all.substr(all.find("\n\n") + 2);
}

lam_preview_options with(auto member, auto value) {
  lam_preview_options options{};
  options.*member = value;
  return options;
}

bool holds(const std::string& whole, std::string_view part) {
  return whole.find(part) != std::string::npos;
}

TEST_CASE("preview: a table lines up wide and combining characters, and decimal points") {
  const Array table = array(R"([{"city": "札幌市内", "t": 10.25}, {"city": "Co)"
                            "\u0301"
                            R"(rdoba", "t": null}, {"city": "", "t": -3.5}])");
  const locale_t before = uselocale(nullptr);
  CHECK(show(table) ==
        "3 * {city : string, t : ?float64}\n"
        "\n"
        "   city             t\n"
        "   string    ?float64\n"
        "-  --------  --------\n"
        "0  札幌市内     10.25\n"
        "1  Co\u0301rdoba       null\n"
        "2  \"\"           -3.5");
  CHECK(uselocale(nullptr) == before);
}

TEST_CASE("preview: text is never taken for a missing value, a control or markup") {
  const Array table = array(R"([{"<b>": "null"}, {"<b>": null}, {"<b>": "a\nb)"
                            "\x1b[2J\u0085"
                            R"("}, {"<b>": "<i x='1'>&"}])");
  const std::string plain = body(table);
  CHECK(holds(plain, "0  \"null\"\n1  null\n2  a\\nb\\u001b[2J\\u0085\n"));
  CHECK(holds(body(table, with(&lam_preview_options::dialect, LAM_DIALECT_PYTHON)),
              "0  null\n1  None\n"));

  const std::string html = show(table, with(&lam_preview_options::form, LAM_PREVIEW_HTML));
  CHECK(holds(html, ">&lt;i x=&#39;1&#39;&gt;&amp;</td>"));
  CHECK(holds(html, ">&lt;b&gt;</th>"));
  CHECK_FALSE(holds(html, "<b>"));
  CHECK(holds(show(array(R"(["<b>"])"), with(&lam_preview_options::form, LAM_PREVIEW_HTML)),
              "<pre>[&quot;&lt;b&gt;&quot;]</pre>"));
}

TEST_CASE("preview: limits leave out the middle, at no cost for what is left out") {
  lam_preview_options options{};
  options.rows = 3;
  options.columns = 2;
  CHECK(body(array("7").broadcast({1'000'000'000, 1'000'000}), options) ==
        "           0  …  999999\n"
        "---------  -  -  ------\n"
        "        0  7  …       7\n"
        "        1  7  …       7\n"
        "        …  …  …       …\n"
        "999999999  7  …       7");

  const Array wide = array(R"([{"a": "札幌市内です", "b": 1.25e-300}])");
  CHECK(holds(body(wide, with(&lam_preview_options::cell_width, 6)), "0  札幌…   1.25e-300"));
  CHECK(holds(body(wide, with(&lam_preview_options::width, 20)), "0  札幌市内です\n\n"));
  CHECK_FAILS(show(wide, with(&lam_preview_options::rows, -2)), VALUE, "rows");
  CHECK_FAILS(show(wide, with(&lam_preview_options::form, 9)), VALUE, "form");
}

TEST_CASE("preview: other shapes") {
  CHECK(show(array("1.5")) == "float64\n\n1.5");
  CHECK(body(array("[[1], [], [2, 3]]")) == "[[1], [], [2, 3]]");
  CHECK(body(array("[[], []]", "2 * 0 * int8")) == "[[], []]");
  CHECK(body(array("[]", "0 * {a: int8}")) == "     a\n  int8\n  ----");
  CHECK(holds(body(array("[(1, [2, 3])]")), "0      1  [2, 3]"));
}

TEST_CASE("preview: missing values are counted at any depth") {
  const auto note = [](std::string_view value) {
    const std::string all = show(array(value), with(&lam_preview_options::count_missing, 1));
    return all.substr(all.rfind('\n') + 1);
  };
  CHECK(note("[1, 2]") == "missing: none");
  CHECK(note("[[1, null], null, [null]]") == "missing: 3");
  CHECK(note(R"([{"a": null, "b": 1, "c": [null, 1]}, {"a": "x", "b": 2, "c": [null]}])") ==
        "missing: 1 in a, 2 in c");
}

}  // namespace
}  // namespace lamina::test
