#include <cerrno>
#include <cstring>
#include <deque>
#include <vector>

#include "exchange/values.hpp"
#include "lamina/exchange.hpp"
#include "lamina/parts.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;
using namespace std::string_literals;

namespace {

/// An Arrow array, written out. An empty buffer stands for NULL.
struct Spec {
  std::string format;
  int64_t length = 0;
  std::vector<std::string> buffers{};
  std::vector<Spec> children{};
  std::vector<Spec> dictionary{};
  std::string name{};
  int64_t offset = 0;

  Spec named(std::string field) const {
    Spec result = *this;
    result.name = std::move(field);
    return result;
  }
  Spec slice(int64_t start, int64_t count) const {
    Spec result = *this;
    result.offset += start;
    result.length = count;
    return result;
  }
};

/// "101" has rows 0 and 2.
std::string bits(std::string_view rows) {
  std::string bytes((rows.size() + 7) / 8, '\0');
  for (size_t i = 0; i < rows.size(); ++i) {
    bytes[i / 8] = static_cast<char>(bytes[i / 8] | (rows[i] - '0') << (i % 8));
  }
  return bytes;
}

Spec ints(std::initializer_list<int32_t> values, std::string_view valid = "") {
  return {"i", std::ssize(values), {bits(valid), raw(values)}};
}

Spec strings(std::initializer_list<std::string> values, std::string_view valid = "") {
  std::string offsets = raw({0});
  std::string characters;
  for (const std::string& value : values) {
    characters += value;
    offsets += raw({static_cast<int32_t>(characters.size())});
  }
  return {"u", std::ssize(values), {bits(valid), offsets, characters}};
}

Spec lists(std::initializer_list<int64_t> offsets, Spec items, std::string_view valid = "") {
  return {"+L", std::ssize(offsets) - 1, {bits(valid), raw(offsets)}, {std::move(items)}};
}

Spec coded(std::initializer_list<int8_t> indices, Spec entries, std::string_view valid = "") {
  return {"c", std::ssize(indices), {bits(valid), raw(indices)}, {}, {std::move(entries)}};
}

/// Makes the C structs, with every field nullable as PyArrow has it, and counts their releases.
/// Buffers have their exact sizes, so that sanitizers see a read past one.
class Producer {
 public:
  Producer() = default;
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer() { CHECK(released == made); }

  ArrowSchema schema(const Spec& given) {
    const Spec& spec = specs_.emplace_back(given);
    std::vector<ArrowSchema*>& children = schema_lists_.emplace_back();
    for (const Spec& child : spec.children)
      children.push_back(&schemas_.emplace_back(schema(child)));
    return {spec.format.c_str(),
            spec.name.c_str(),
            nullptr,
            ARROW_FLAG_NULLABLE,
            std::ssize(children),
            children.data(),
            spec.dictionary.empty() ? nullptr : &schemas_.emplace_back(schema(spec.dictionary[0])),
            [](ArrowSchema* self) { self->release = nullptr; },
            nullptr};
  }

  ArrowArray data(const Spec& spec) {
    ArrowArray result = child_data(spec);
    ++made;
    result.private_data = this;
    result.release = [](ArrowArray* self) {
      ++static_cast<Producer*>(self->private_data)->released;
      self->release = nullptr;
    };
    return result;
  }

  Array import(const Spec& spec, int32_t optional = LAM_ARROW_OPTIONAL_IF_NULLS) {
    auto options = default_options<lam_arrow_import_options>();
    options.optional = optional;
    const ArrowSchema type = schema(spec);
    last = data(spec);
    return from_arrow(&type, &last, &options);
  }

  /// A stream that ends with `code` after its chunks.
  Array import_chunks(const Spec& type, std::vector<Spec> chunks, int code = 0) {
    stream_ = {type, std::move(chunks), code};
    ++made;
    ArrowArrayStream stream{[](ArrowArrayStream* self, ArrowSchema* out) {
                              *out = of(self).schema(of(self).stream_.type);
                              return 0;
                            },
                            [](ArrowArrayStream* self, ArrowArray* out) {
                              Stream& state = of(self).stream_;
                              const bool more = state.next < state.chunks.size();
                              *out =
                                  more ? of(self).data(state.chunks[state.next++]) : ArrowArray{};
                              return more ? 0 : state.code;
                            },
                            [](ArrowArrayStream*) { return "the source went away"; },
                            [](ArrowArrayStream* self) {
                              ++of(self).released;
                              self->release = nullptr;
                            },
                            this};
    return from_arrow(&stream);
  }

  ArrowArray last{};
  int made = 0;
  int released = 0;

 private:
  static Producer& of(ArrowArrayStream* stream) {
    return *static_cast<Producer*>(stream->private_data);
  }

  ArrowArray child_data(const Spec& spec) {
    std::vector<const void*>& buffers = buffer_lists_.emplace_back();
    for (const std::string& bytes : spec.buffers) {
      buffers.push_back(buffers_.emplace_back(bytes.begin(), bytes.end()).data());
    }
    std::vector<ArrowArray*>& children = array_lists_.emplace_back();
    for (const Spec& child : spec.children) {
      children.push_back(&arrays_.emplace_back(child_data(child)));
    }
    return {
        spec.length,
        -1,
        spec.offset,
        std::ssize(buffers),
        std::ssize(children),
        buffers.data(),
        children.data(),
        spec.dictionary.empty() ? nullptr : &arrays_.emplace_back(child_data(spec.dictionary[0])),
        [](ArrowArray*) { FAIL_CHECK("a consumer releases only the whole"); },
        nullptr};
  }

  struct Stream {
    Spec type;
    std::vector<Spec> chunks;
    int code = 0;
    size_t next = 0;
  } stream_;
  std::deque<Spec> specs_;
  std::deque<ArrowSchema> schemas_;
  std::deque<ArrowArray> arrays_;
  std::deque<std::vector<char>> buffers_;
  std::deque<std::vector<const void*>> buffer_lists_;
  std::deque<std::vector<ArrowSchema*>> schema_lists_;
  std::deque<std::vector<ArrowArray*>> array_lists_;
};

std::string described(const Array& imported) { return type_of(imported) + " = " + text(imported); }

std::string imported(const Spec& spec, int32_t optional = LAM_ARROW_OPTIONAL_IF_NULLS) {
  Producer producer;
  return described(producer.import(spec, optional));
}

std::string joined(const std::vector<Spec>& chunks) {
  Producer producer;
  return described(producer.import_chunks(chunks[0], chunks));
}

std::string slot(int32_t size, std::string prefix, int32_t block = 0, int32_t offset = 0) {
  prefix.resize(size > 12 ? 4 : 12);
  return raw({size}) + prefix + (size > 12 ? raw({block, offset}) : "");
}

}  // namespace

TEST_CASE("a table of numbers and large lists is shared, read-only, until its last view goes") {
  Producer producer;
  Array table = producer.import(
      {"+s",
       2,
       {""},
       {ints({1, 2}, "01").named("a"), lists({0, 1, 3}, ints({4, 5, 6})).named("b")}});
  CHECK(producer.last.release == nullptr);
  CHECK(type_of(table) == "2 * {a : ?int32, b : var * int32}");
  ArrowArray** columns = producer.last.children;
  CHECK(table["a"].data() == columns[0]->buffers[1]);
  CHECK(validity(table["a"]).bitmap.data() == columns[0]->buffers[0]);
  CHECK(unnest(table["b"]).offsets.data() == columns[1]->buffers[1]);
  CHECK_FAILS(table["a"].assign(array("0")), VALUE, "read-only");

  Array row = table(1, "b");
  table = {};
  CHECK(row.data() == static_cast<const int32_t*>(columns[1]->children[0]->buffers[1]) + 1);
  CHECK(producer.released == 0);
  row = {};
  CHECK(producer.released == 1);
}

TEST_CASE("a level is optional if a null shows in it, or on request if it is nullable") {
  const Spec holed = ints({1, 2, 3}, "110");
  CHECK(imported(holed) == "3 * ?int32 = [1, 2, null]");
  CHECK(imported(holed.slice(0, 2)) == "2 * int32 = [1, 2]");
  CHECK(imported(ints({1}), LAM_ARROW_OPTIONAL_IF_NULLABLE) == "1 * ?int32 = [1]");
  CHECK(imported({"n", 2}) == "2 * ?float64 = [null, null]");
  CHECK(imported({"+s", 3, {bits("110")}, {holed.named("a")}}) ==
        R"(3 * ?{a : int32} = [{"a": 1}, {"a": 2}, null])");

  const Spec pairs{"+w:2", 2, {bits("10")}, {ints({1, 2, 0, 0}, "1100")}};
  CHECK(imported(pairs) == "2 * ?var * int32 = [[1, 2], null]");
  CHECK(imported(pairs.slice(0, 1)) == "1 * 2 * int32 = [[1, 2]]");
  CHECK(imported(pairs.slice(0, 1), LAM_ARROW_OPTIONAL_IF_NULLABLE) ==
        "1 * ?var * ?int32 = [[1, 2]]");
}

TEST_CASE("sliced lists and the values hidden under null ones") {
  Producer producer;
  Spec spec = lists({0, 2, 3, 3, 3, 6}, ints({1, 2, 3, 4, 5, 6}), "11011");
  Spec hidden = lists({0, 1, 3, 4}, ints({1, 50, 60, 2}), "101");
  if (GENERATE(false, true)) {
    spec.format = hidden.format = "+l";
    spec.buffers[1] = raw({0, 2, 3, 3, 3, 6});
    hidden.buffers[1] = raw({0, 1, 3, 4});
  }
  const Array sliced = producer.import(spec.slice(1, 4));
  CHECK(text(sliced) == "[[3], null, [], [4, 5, 6]]");
  CHECK(text(unnest(sliced).values) == "[3, 4, 5, 6]");
  CHECK(text(producer.import(hidden)) == "[[1], null, [2]]");
  CHECK(text(unnest(producer.import(hidden)).values) == "[1, 2]");
}

TEST_CASE("offsets add up at every level") {
  const Spec flags{"b", 11, {bits("11111111101"), bits("00000000101")}};
  const Spec pairs{"+w:2", 4, {""}, {ints({9, 0, 1, 2, 3, 4, 5, 6, 7}).slice(1, 8)}};
  const Spec records{"+s", 3, {""}, {flags.slice(8, 3).named("f"), pairs.slice(1, 3).named("p")}};
  CHECK(imported(lists({0, 0, 0, 2}, records.slice(1, 2)).slice(2, 1)) ==
        "1 * var * {f : ?bool, p : 2 * int32} = "
        R"([[{"f": null, "p": [4, 5]}, {"f": true, "p": [6, 7]}]])");
}

TEST_CASE("strings keep their NULs, and only binary may be invalid UTF-8") {
  Producer producer;
  CHECK(values_of(producer.import(strings({"k\0"s, "k", "k\0z"s}))) == "['k\0' 'k' 'k\0z' ] "s);
  Spec latin = strings({"ok", "c\xE9"});
  CHECK_FAILS(producer.import({"+s", 2, {""}, {latin.named("city")}}), VALUE, "column 'city'");
  CHECK_FAILS(producer.import(latin), VALUE, "UTF-8");
  CHECK_FAILS(producer.import(strings({"\xC3", "\xA9"})), VALUE, "UTF-8");
  CHECK(imported(strings({"ok", "c\xE9"}, "10")) == R"(2 * ?string = ["ok", null])");
  latin.format = "z";
  CHECK(values_of(producer.import(latin)) == "['ok' 'c\xE9' ] ");
}

TEST_CASE("large, view and fixed-size text") {
  const std::string long_text = "more than twelve bytes";
  CHECK(imported(Spec{"U", 3, {"", raw<int64_t>({0, 1, 23, 23}), "a" + long_text}}.slice(1, 2)) ==
        R"(2 * string = ["more than twelve bytes", ""])");
  CHECK(imported({"u", 2, {"", raw({0, 0, 0}), ""}}) == R"(2 * string = ["", ""])");
  CHECK(imported({"u", 0, {"", "", ""}}) == "0 * string = []");
  CHECK(imported(Spec{"w:2", 2, {"", "abcd"}}.slice(1, 1)) ==
        R"(1 * fixed_bytes(size=2) = [b"cd"])");

  // The null's slot holds nonsense.
  Spec views{"vu",
             3,
             {bits("110"), slot(2, "hi") + slot(22, long_text, 1, 2) + slot(99, "junk", 7, 7),
              "unused", "--" + long_text, raw<int64_t>({6, 24})}};
  CHECK(imported(views) == R"(3 * ?string = ["hi", "more than twelve bytes", null])");
  Producer producer;
  const Array shared = producer.import(views.slice(0, 2));
  CHECK(shared.data() == producer.last.buffers[1]);
  CHECK(text(shared) == R"(["hi", "more than twelve bytes"])");
  views.buffers[4] = raw<int64_t>({6, 23});
  CHECK_FAILS(producer.import(views), VALUE, "outside");
  CHECK_FAILS(producer.import(views.slice(0, 2)), VALUE, "do not exist");
}

TEST_CASE("list views, maps and runs") {
  CHECK(imported({"+vl", 3, {bits("101"), raw({1, 77, 0}), raw({2, 77, 2})}, {ints({1, 2, 3})}}) ==
        "3 * ?var * int32 = [[2, 3], null, [1, 2]]");
  const Spec entries{"+s", 1, {""}, {strings({"k"}).named("key"), ints({7}).named("value")}};
  CHECK(imported({"+m", 2, {"", raw({0, 0, 1})}, {entries}}) ==
        R"(2 * var * {key : string, value : int32} = [[], [{"key": "k", "value": 7}]])");
  const Spec runs{"+r", 6, {}, {ints({2, 3, 6}), ints({7, 8, 9}, "101")}};
  CHECK(imported(runs.slice(1, 4)) == "4 * ?int32 = [7, null, 9, 9]");
  CHECK_FAILS(imported(runs.slice(1, 6)), VALUE, "run ends");
}

TEST_CASE("dictionaries become categoricals") {
  CHECK(imported(coded({1, 0, 1}, strings({"b", "a", "unused"}))) ==
        R"(3 * categorical('a', 'b', 'unused') = ["a", "b", "a"])");
  CHECK(imported(coded({2, 1, 0, 99}, strings({"x", "", "x"}, "101"), "1110")) ==
        R"(4 * ?categorical('x') = ["x", null, "x", null])");
  CHECK(imported(coded({1, 0}, ints({5, 6, 7}).slice(1, 2))) == "2 * categorical(6, 7) = [7, 6]");
  CHECK(joined({coded({0, 1}, strings({"a", "b"})), coded({0, 1}, strings({"c", "a"}))}) ==
        R"(4 * categorical('a', 'b', 'c') = ["a", "b", "c", "a"])");
  CHECK_FAILS(imported(coded({0, 2}, strings({"a", "b"}))), VALUE, "row 1 has index 2");
  CHECK_FAILS(imported(coded({-1}, strings({"a"}))), VALUE, "index -1");
}

TEST_CASE("dictionaries that cannot be levels are decoded") {
  CHECK(imported(coded({1, 5, 0}, lists({0, 1, 3}, ints({1, 2, 3})), "101")) ==
        "3 * ?var * int32 = [[2, 3], null, [1]]");
  CHECK(imported(coded({0}, strings({}), "0")) == "1 * ?string = [null]");
  CHECK(imported(coded({0, 0}, {"L", 1, {"", raw({UINT64_MAX})}})) ==
        "2 * uint64 = [18446744073709551615, 18446744073709551615]");
}

TEST_CASE("sparse and dense unions") {
  const std::string expected = R"(2 * [N of int32 | S of string] = [("S", "b"), ("N", 3)])";
  Spec sparse{"+us:7,4",
              3,
              {raw<int8_t>({7, 4, 7})},
              {ints({1, 0, 3}, "101").named("N"), strings({"", "b", ""}, "010").named("S")}};
  CHECK(imported(sparse.slice(1, 2)) == expected);
  Spec dense{"+ud:7,4",
             3,
             {raw<int8_t>({7, 4, 7}), raw({0, 0, 1})},
             {ints({1, 3}).named("N"), strings({"b"}).named("S")}};
  CHECK(imported(dense.slice(1, 2)) == expected);
  sparse.buffers[0] = raw<int8_t>({7, 5, 7});
  CHECK_FAILS(imported(sparse), VALUE, "row 1 has a type id");
  dense.buffers[1] = raw({0, 1, 1});
  CHECK_FAILS(imported(dense), VALUE, "column 'S'");
}

TEST_CASE("types that Lamina lacks are refused by name and column") {
  const auto table = [](const char* format) {
    const Spec inner{"+s", 0, {""}, {Spec{format, 0, {"", ""}}.named("when")}};
    return Spec{"+s", 0, {""}, {inner.named("event")}};
  };
  CHECK_FAILS(imported(table("tsu:UTC")), UNSUPPORTED,
              "column 'event'.'when': Lamina has no timestamp type (format 'tsu:UTC'); cast it");
  CHECK_FAILS(imported(table("tdD")), UNSUPPORTED, "no date type");
  CHECK_FAILS(imported(table("ttm")), UNSUPPORTED, "no time type");
  CHECK_FAILS(imported(table("tDs")), UNSUPPORTED, "no duration type");
  CHECK_FAILS(imported(table("d:9,2")), UNSUPPORTED, "no decimal type");
  CHECK_FAILS(imported(table("?")), UNSUPPORTED, "unknown");
}

TEST_CASE("malformed arrays are refused, and released once") {
  CHECK_FAILS(imported(lists({0, 2, 1}, ints({1, 2}))), VALUE, "offset 2 is 1");
  CHECK_FAILS(imported(lists({-1, 1}, ints({1, 2}))), VALUE, "offset 0 is -1");
  CHECK_FAILS(imported(lists({0, 3}, ints({1, 2}))), VALUE, "has 2 values, but 3");
  CHECK_FAILS(imported({"u", 2, {"", raw({0, 2, 1}), "ab"}}), VALUE, "offset 2 is 1");
  CHECK_FAILS(imported({"u", 1, {"", raw({0, 2}), ""}}), VALUE, "buffer 2 is NULL");
  CHECK_FAILS(imported({"+s", 2, {""}, {ints({1}).named("a")}}), VALUE, "column 'a'");
  CHECK_FAILS(imported({"+w:3", 1, {""}, {ints({1, 2})}}), VALUE, "has 2 values, but 3");
  CHECK_FAILS(imported({"+w:-3", 1, {""}, {ints({1, 2})}}), VALUE, "'-3'");
  CHECK_FAILS(imported({"+l", 0, {"", ""}}), VALUE, "number of children");
  CHECK_FAILS(imported({"i", 1, {"", ""}}), VALUE, "buffer 1 is NULL");
  CHECK_FAILS(imported({"i", 1, {""}}), VALUE, "1 buffers in place of 2");
  CHECK_FAILS(imported(ints({1}).slice(0, -1)), VALUE, "length is -1");
  CHECK_FAILS(imported(ints({1}).slice(INT64_MAX, 1)), VALUE, "offset");
  CHECK_FAILS(imported({"+s", 1, {""}, {ints({1}).named("a"), ints({1}).named("a")}}), VALUE, "a");
  CHECK_FAILS(imported(ints({1}), 9), VALUE, "'optional'");

  Producer producer;
  ArrowSchema schema = producer.schema(lists({0}, ints({})));
  ArrowArray data = producer.data(ints({1}));
  CHECK_FAILS(from_arrow(&schema, &data), VALUE, "do not match");
  CHECK_FAILS(from_arrow(&schema, &data), VALUE, "released");
  data = producer.data(ints({1}));
  CHECK_FAILS(from_arrow(nullptr, &data), VALUE, "'schema'");
  data = producer.data(ints({1}));
  schema.children[0] = &schema;
  CHECK_FAILS(from_arrow(&schema, &data), VALUE, "limit of 256");
}

TEST_CASE("a stream's chunks are joined, and a single one is shared") {
  const Spec first = lists({0, 1, 1, 3}, strings({"a", "b", "more than twelve bytes"}));
  const Spec second = lists({1, 2, 2}, strings({"x", "y"}, "10"), "10");
  CHECK(joined({first.slice(1, 2), first.slice(0, 0), second}) ==
        R"(4 * ?var * ?string = [[], ["b", "more than twelve bytes"], [null], null])");

  Producer producer;
  CHECK(described(producer.import_chunks(first, {})) == "0 * var * string = []");
  const Array copied = producer.import_chunks(ints({}), {ints({1}), ints({2, 3}, "01")});
  CHECK(text(copied) == "[1, null, 3]");
  CHECK(producer.released == producer.made);
  const Array shared = producer.import_chunks(ints({}), {ints({}), ints({1, 2}), ints({})});
  CHECK(text(shared) == "[1, 2]");
  CHECK(producer.released == producer.made - 1);
}

TEST_CASE("a failing stream gives its message, and all is released") {
  Producer producer;
  CHECK_FAILS(producer.import_chunks(ints({}), {ints({1}), ints({2})}, EIO), IO, "went away");
  CHECK_FAILS(producer.import_chunks({"tdD"}, {ints({1})}), UNSUPPORTED, "date");
  CHECK_FAILS(producer.import_chunks(ints({}), {ints({1}), strings({"a"})}), VALUE, "3 buffers");
}
