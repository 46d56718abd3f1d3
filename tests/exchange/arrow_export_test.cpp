#include <vector>

#include "exchange/values.hpp"
#include "lamina/exchange.hpp"
#include "lamina/parts.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"
#include "support/random_array.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Such as "+s(a=?l, b=+L(item=g))", with `?` for nullable and a dictionary in brackets.
std::string outline(const ArrowSchema& schema) {
  std::string result = (schema.flags & ARROW_FLAG_NULLABLE) != 0 ? "?" : "";
  result += schema.format;
  for (int64_t i = 0; i < schema.n_children; ++i) {
    const ArrowSchema& child = *schema.children[i];
    result += (i == 0 ? "(" : ", ") + std::string(child.name) + "=" + outline(child);
  }
  if (schema.n_children > 0) result += ")";
  return schema.dictionary != nullptr ? result + "[" + outline(*schema.dictionary) + "]" : result;
}

ArrowOwner<ArrowSchema> schema_of(const Array& source,
                                  const lam_arrow_export_options* options = nullptr) {
  ArrowOwner<ArrowSchema> schema;
  check(lam_array_to_arrow(source.get(), options, schema.get(), nullptr));
  return schema;
}

std::string outline(const std::string& row) {
  return outline(*schema_of(array("[]", "0 * " + row)).get());
}

template <class T>
std::vector<T> buffer(const ArrowArray& data, int position, int count) {
  const T* first = static_cast<const T*>(data.buffers[position]);
  return {first, first + count};
}

Array back(ArrowExport exported) { return from_arrow(exported.schema.get(), exported.data.get()); }

lam_arrow_export_options with_text(int32_t form) {
  auto options = default_options<lam_arrow_export_options>();
  options.text = form;
  return options;
}

}  // namespace

TEST_CASE("types have Arrow's formats") {
  CHECK(outline("(bool, int8, uint16, >int32, uint64, float16, bfloat16, ?float64)") ==
        "+s(0=b, 1=c, 2=S, 3=i, 4=L, 5=e, 6=f, 7=?g)");
  CHECK(outline("{s : ?string, b : bytes, f : fixed_string(3), w : fixed_bytes(size=5)}") ==
        "+s(s=?U, b=Z, f=U, w=w:5)");
  CHECK(outline("?var * 3 * complex64") == "?+L(item=+w:3(item=+s(real=f, imag=f)))");
  CHECK(outline("?ref(Pair(2 * array * int8))") == "?+w:2(item=+L(item=c))");
  CHECK(outline("categorical('a', NA)") == "?i[U]");
  CHECK(outline("categorical(1.5, 2.5)") == "i[g]");
  CHECK(outline("?[missing of int8 | B of string]") == "?+us:0,1,2(missing=c, B=U, missing_=?n)");
}

TEST_CASE("numbers and lists of them are exported without a copy") {
  const Array table = array(R"([{"a": 1, "b": [1.5]}, {"a": null, "b": [2.5, 3.5]},
                                {"a": 3, "b": []}])");
  const ArrowExport whole = to_arrow(table);
  CHECK(whole.data->children[1]->buffers[1] == unnest(table["b"]).offsets.data());

  const ArrowExport tail = to_arrow(table[Slice{1}]);
  const ArrowArray& numbers = *tail.data->children[0];
  const ArrowArray& lists = *tail.data->children[1];
  CHECK(numbers.length == 2);
  CHECK(numbers.null_count == 1);
  CHECK(buffer<uint8_t>(numbers, 0, 1)[0] == 0b10);
  CHECK(numbers.buffers[1] == table["a"][1].data());
  CHECK(buffer<int64_t>(lists, 1, 3) == std::vector<int64_t>{0, 2, 2});
  CHECK(lists.children[0]->buffers[1] == table(1, "b").data());
}

TEST_CASE("exported booleans, strings and categoricals have Arrow's buffers") {
  const ArrowExport flags = to_arrow(array("[true, false, true, true]").flip());
  CHECK(buffer<uint8_t>(*flags.data.get(), 1, 1)[0] == 0b1011);

  const ArrowExport words = to_arrow(array(R"(["ab", null, "c"])"));
  CHECK(buffer<int64_t>(*words.data.get(), 1, 4) == std::vector<int64_t>{0, 2, 2, 3});
  CHECK(buffer<char>(*words.data.get(), 2, 3) == std::vector{'a', 'b', 'c'});

  const ArrowExport coded = to_arrow(array(R"(["y", null, "x"])", "3 * categorical('x', NA, 'y')"));
  CHECK(buffer<int32_t>(*coded.data.get(), 1, 3) == std::vector{1, 0, 0});
  CHECK(coded.data->null_count == 1);
  CHECK(coded.data->dictionary->length == 2);
}

TEST_CASE("exported strings stay as they were when the array is assigned to") {
  const auto options =
      with_text(GENERATE(as<int32_t>{}, LAM_ARROW_TEXT_LARGE, LAM_ARROW_TEXT_VIEW));
  const std::string before = R"(["a string that is not inline", null, "short"])";
  Array words = array(before);
  ArrowExport exported = to_arrow(words, &options);
  for (int i = 0; i < 50; ++i) words.assign(array('"' + std::string(1000, 'x') + '"'));
  words = {};
  const Array imported = back(std::move(exported));
  CHECK(text(imported) == before);
}

TEST_CASE("a moved child outlives its parent, and memory is released once") {
  int released = 0;
  int32_t values[] = {7, 8};
  ArrowExport child;
  {
    const Block block = Block::from(
        lam_block_wrap, values, 8, 0U, +[](void* count) { ++*static_cast<int*>(count); },
        &released);
    const Array column = Array::wrap(Type("int32"), {2}, {block.get(), 0, nullptr});
    ArrowExport parent = to_arrow(record_of({2}, {{"a", column}, {"b", column}}));
    child.schema = ArrowOwner(*parent.schema->children[1]);
    child.data = ArrowOwner(*parent.data->children[1]);
    parent.data->release(parent.data.get());
    CHECK(parent.data->release == nullptr);
  }
  CHECK(released == 0);
  CHECK(std::string(child.schema->name) == "b");
  const std::string read = text(back(std::move(child)));
  CHECK(read == "[7, 8]");
  CHECK(released == 1);
}

TEST_CASE("a requested schema is followed where it asks for the same values") {
  const Array table = array(R"([{"n": 1, "s": ["a"], "c": "x", "p": [1, 2], "f": true}])",
                            "1 * {n : ?int64, s : var * string, c : categorical('x'), "
                            "p : 2 * int8, f : bool}");
  ArrowOwner<ArrowSchema> wanted = schema_of(table);
  ArrowSchema** fields = wanted->children;
  auto options = default_options<lam_arrow_export_options>();
  options.requested = wanted.get();
  fields[0]->format = "c";
  fields[0]->flags = 0;
  fields[1]->format = "+l";
  fields[1]->children[0]->format = "vu";
  fields[2]->format = "u";
  fields[2]->dictionary = nullptr;
  fields[3]->format = "+l";
  fields[4]->format = "tdD";
  fields[4]->flags = ARROW_FLAG_NULLABLE;
  std::swap(fields[0], fields[3]);  // fields go by name
  ArrowExport exported = to_arrow(table, &options);
  CHECK(outline(*exported.schema.get()) == "+s(n=c, s=+l(item=vu), c=u, p=+l(item=c), f=?b)");
  const Array imported = back(std::move(exported));
  CHECK(text(imported) == text(table));

  table["n"].assign(array("300"));
  CHECK_FAILS(to_arrow(table, &options), VALUE, "column 'n'");
  table["n"].assign(array("null"));
  CHECK_FAILS(to_arrow(table, &options), VALUE, "fill_missing");
}

TEST_CASE("what Arrow cannot hold is refused") {
  CHECK_FAILS(to_arrow(array("5")), TYPE, "needs a dimension");
  CHECK_FAILS(to_arrow(array("null", "?var * int8")), VALUE, "missing as a whole");
  CHECK_FAILS(outline("{k : categorical(1, 'a')}"), UNSUPPORTED, "column 'k'");
  CHECK_FAILS(to_arrow(record_of({1}, {{std::string("a\0b", 3), array("[1]")}})), UNSUPPORTED,
              "NUL");
  const auto options = with_text(5);
  CHECK_FAILS(to_arrow(array("[1]"), &options), VALUE, "'text'");
}

TEST_CASE("types come back from Arrow as they left, with or without missing values") {
  for (const char* type : {"?int8", "?(float32, ?complex64)", "{a : ?var * ?string, b : 2 * bool}",
                           "?[A of ?int8 | B of bytes]", "?categorical('b', 'a')"}) {
    const Array source = array("[]", std::string("0 * ") + type);
    CHECK(type_of(back(to_arrow(source))) == type_of(source));
  }
}

TEST_CASE("an inactive member's bytes are neither read nor exported") {
  const Array source = array(R"([("B", [("C", 1), ("C", 2)]), ("A", 77)])",
                             "2 * [A of int8 | B of 2 * [C of int8]]");
  ArrowExport exported = to_arrow(source);
  CHECK(buffer<int8_t>(*exported.data->children[1]->children[0]->children[0], 1, 4) ==
        std::vector<int8_t>{1, 2, 0, 0});
  const Array imported = back(std::move(exported));
  CHECK(text(imported) == text(source));
}

TEST_CASE("many strings of every short size come back, and a bad one is found") {
  Builder builder;
  builder.begin_list();
  for (size_t row = 0; row < 20000; ++row) builder.add("é" + std::string(row % 15, 'x'));
  const Array source = builder.end().finish();
  CHECK(back(to_arrow(source)).equals(source));
  ArrowExport spoiled = to_arrow(source);
  ++static_cast<int64_t*>(const_cast<void*>(spoiled.data->buffers[1]))[GENERATE(8192, 19000)];
  CHECK_FAILS(back(std::move(spoiled)), VALUE, "not UTF-8");
}

TEST_CASE("a stream has one chunk, which outlives it") {
  ArrowOwner<ArrowArrayStream> stream = to_arrow_stream(array("[[1], [2, 3]]"));
  ArrowExport first;
  ArrowExport second;
  for (ArrowExport* part : {&first, &second}) {
    CHECK(stream->get_schema(stream.get(), part->schema.get()) == 0);
    CHECK(stream->get_next(stream.get(), part->data.get()) == 0);
  }
  stream = {};
  CHECK(second.data->release == nullptr);
  CHECK(text(from_arrow(second.schema.get(), first.data.get())) == "[[1], [2, 3]]");
}

TEST_CASE("random views come back from Arrow") {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    RandomArrays random(seed);
    const Array view = random.view(random.array());
    const Array source = view.ndim() > 0 && view.shape()[0] >= 0 ? view : view[new_axis];
    INFO("seed " << seed << ": " << type_of(source));
    const auto options = with_text(static_cast<int32_t>(seed % 2));
    ArrowExport exported = to_arrow(source, &options);
    CHECK(outline(*schema_of(source, &options).get()) == outline(*exported.schema.get()));
    const Array result = back(std::move(exported));
    CHECK(values_of(result) == values_of(source));
    // What has been through Arrow once does not change again.
    const Array again = from_arrow(to_arrow_stream(result, &options).get());
    CHECK(type_of(again) == type_of(result));
    CHECK(values_of(again) == values_of(source));
  }
}

TEST_CASE("random arrays come back from a stream of their slices") {
  struct Source {
    Array array;
    std::vector<Array> parts;
    lam_arrow_export_options options;
    size_t next = 0;
  };
  for (uint64_t seed = 0; seed < 400; ++seed) {
    RandomArrays random(seed);
    const Array whole = random.array(Type::fixed(7, random.type()));
    INFO("seed " << seed << ": " << type_of(whole));
    Source source{whole, whole.split(3), with_text(static_cast<int32_t>(seed % 2))};
    ArrowArrayStream stream{
        [](ArrowArrayStream* self, ArrowSchema* out) {
          const Source& state = *static_cast<Source*>(self->private_data);
          *out = schema_of(state.array, &state.options).release();
          return 0;
        },
        [](ArrowArrayStream* self, ArrowArray* out) {
          Source& state = *static_cast<Source*>(self->private_data);
          *out = {};
          if (state.next < 3)
            *out = to_arrow(state.parts[state.next++], &state.options).data.release();
          return 0;
        },
        nullptr, [](ArrowArrayStream* self) { self->release = nullptr; }, &source};
    CHECK(values_of(from_arrow(&stream)) == values_of(whole));
  }
}
