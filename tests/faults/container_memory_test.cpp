// Types, arrays, files and exchange, with each allocation refused in turn.
#include <iconv.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include "faults/sweep.hpp"
#include "lamina/builder.hpp"
#include "lamina/dlpack_structs.h"
#include "lamina/exchange.hpp"
#include "lamina/file.hpp"
#include "lamina/parts.hpp"
#include "lamina/preview.hpp"
#include "lamina/reader.hpp"
#include "lamina/runtime.h"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

/// Sweeps `body` if it works, and its refusal if it does not.
void sweep_either(const std::string& name, Callback<Array> body) {
  now_trying(name);
  try {
    body();
  } catch (const Error&) {
    return sweep_refusal(name, body);
  }
  sweep_array(name, body);
}

void sweep_types() {
  Type::define("pair", Type("2 * T"));
  for (const char* source : {"3 * {a: ?&int8, 'b c': 2 * string, pack=1}",
                             "var(offsets=[0, 2]) * var(offsets=[0, 1, 3]) * ?bytes",
                             "[A of (int8, float32) | B of Meters(categorical('x', 1, 2.5, NA))]",
                             "!2 * 3 * fixed_string(3, 'utf16')",
                             "Dims... * N * T, C[Dims... * N * pair] -> Dims... * {x: T, ...}"}) {
    const Type type(source);
    const std::string stored = type.serialize();
    sweep_text(source, [&] { return Type(source).str(LAM_STYLE_LOSSLESS); });
    sweep_text("printing", [&] { return type.str(LAM_STYLE_INDENTED) + type.str(LAM_STYLE_TREE); });
    sweep_text("binary form", [&] { return Type::deserialize(stored).serialize(); });
    sweep_refusal("damaged form", [&] { Type::deserialize({stored.data(), stored.size() - 1}); });
  }
  for (const char* source : {"3 * {a: int8, a: int8}", "2 * (int8, ", "3 * flaot64"}) {
    sweep_refusal(source, [&] { return Type(source); });
  }
  const Type record("2 * 3 * {a: int8, b: ?float32}");
  const Type other("2 * 3 * {a: uint8, b: float64}");
  const Type pattern("... * N * {a: T, b: ?S}");
  const Type signature("... * N * M * float64, ... * M * float64 -> ... * N * float64");
  const std::array operands{Type("5 * 2 * 3 * float64"), Type("3 * float64")};
  sweep_text("match", [&] { return std::string(pattern.match(record) ? "yes" : "no"); });
  sweep_text("unify", [&] { return record.unify(other).str(); });
  sweep_text("apply", [&] { return signature.apply(operands).output().str(); });
  sweep_refusal("apply", [&] { signature.apply(std::array{record, other}); });
  sweep_text("Numba's form", [&] { return signature.to_nbformat().second; });
  sweep_text("instance", [&] { return Type::instantiate("pair", record).str(LAM_STYLE_LOSSLESS); });
  sweep_text("parts",
             [&] { return Type::var(record.fortran().at(1).with_optional(false).dtype()).str(); });
  sweep_text("formats",
             [&] { return Type::from_format("T{<i:id:(3)d:xyz:b:c:}", 29).to_format(); });
  sweep_refusal("formats", [&] { Type::from_format("T{i:a:O:b:}"); });
}

void sweep_building(const Samples& samples) {
  auto lenient = default_options<lam_build_options>();
  lenient.lenient = 1;
  // A call that fails leaves the builder as it was, so each is attempted on its own.
  sweep("recording", [&] {
    const std::string long_text(3000, 'x');
    const std::vector<int64_t> numbers(600, 7);
    Builder builder;
    Builder other;
    attempt([&] { builder.begin_list(); });
    attempt([&] { other.begin_list(); });
    for (int i = 0; i < 12; ++i) {
      Builder& into = i < 8 ? builder : other;
      attempt([&] { into.begin_record(); });
      attempt([&] { into.field(i % 2 == 0 ? "a name past fifteen bytes" : "odd"); });
      attempt([&] { into.add(i % 4 == 0 ? std::string_view(long_text) : "short"); });
      attempt([&] { into.field("list"); });
      attempt([&] { into.begin_list(); });
      attempt([&] { into.add(0.5); });
      attempt([&] { into.add_items(std::span(numbers).first(i == 3 ? 600 : 2)); });
      attempt([&] { into.add(std::nullopt); });
      attempt([&] { into.end(); });
      attempt([&] { into.end(); });
    }
    attempt([&] { other.end(); });
    attempt([&] { builder.splice(other); });
    attempt([&] { builder.end(); });
    return describe(builder.finish(&lenient));
  });
  Builder mixed;
  record(R"([{"a": 1, "b": [1, [2]]}, {"b": "text", "c": null}, 5])", mixed);
  sweep_array("lenient inference", [&] { return mixed.finish(&lenient); });
  sweep_refusal("inference", [&] { mixed.finish(); });
  for (const auto& [name, sample, description] : samples) {
    const Type pattern = sample.pattern();
    Builder builder;
    builder.add(sample);
    sweep_array("building " + name, [&] { return Builder().add(sample).finish(pattern); });
    sweep_either("inferring " + name, [&] { return builder.finish(); });
  }
}

void sweep_views(const Samples& samples) {
  auto columns = default_options<lam_copy_options>();
  columns.storage = LAM_STORAGE_COLUMNS;
  auto page = default_options<lam_preview_options>();
  page.form = LAM_PREVIEW_HTML;
  page.count_missing = 1;
  for (const Samples::Sample& sample : samples) {
    const std::string& name = sample.name;
    const Array& x = sample.array;
    const Array back = x[Slice{{}, {}, -1}];
    sweep_array("slicing " + name, [&] { return x(new_axis, Slice{{}, {}, 2}).squeeze({0})[-1]; });
    sweep_either("indexing " + name, [&] { return x(Slice{}, Slice{1, {}}).flip(); });
    sweep_either("transposing " + name, [&] { return back.transpose().as_readonly(); });
    sweep_array("reshaping " + name, [&] { return back.reshape({1, -1}, LAM_RESHAPE_MAY_COPY); });
    sweep_array("splitting " + name, [&] { return x.split(2)[0]; });
    sweep_array("copying " + name, [&] { return plain(back).copy(&columns); });
    sweep_text("type of " + name, [&] { return back.type().str(LAM_STYLE_LOSSLESS); });
    sweep_text("showing " + name, [&] { return x.str() + preview(x) + preview(x, &page); });
    sweep_text("comparing " + name, [&] { return std::string(x.equals(back) ? "yes" : "no"); });
    sweep("reading " + name, [&] {
      Reader reader(x);
      std::string events;
      for (const lam_event* event = nullptr; event == nullptr || event->kind != LAM_EVENT_END;) {
        attempt([&] { event = &reader.next(); });
        events += std::to_string(event->kind) + "x" + std::to_string(event->count) + " ";
      }
      return events;
    });
  }
  const Array& holes = samples["holes"];
  const Array& unions = samples["unions"];
  const Type wide("{id: float32, name: ?string, mass: ?complex128}");
  const Type named("Meters(3 * float64)");
  const Type nested("3 * {a: ?string, b: 2 * ?int8, c: ref(array * int8)}");
  sweep_array("empty", [&] { return Array::empty(nested); });
  sweep_array("converting", [&] { return samples["columns"].copy(wide); });
  sweep_array("fields", [&] { return samples["structs"].fields({"mass", "name"})["name"]; });
  sweep_refusal("fields", [&] { samples["structs"]["nmae"]; });
  sweep_array("broadcast", [&] { return samples["strings"].broadcast({2, 3}); });
  sweep_array("lists", [&] {
    const Unnested parts = unnest(holes.flip({0}));
    return with_validity(nest(parts.offsets.copy(), parts.values), validity(holes.flip({0})));
  });
  sweep_array("columns", [&] { return record_of({3}, {{"a", holes}, {"b", unions}}); });
  sweep_array("members", [&] {
    return union_of(tags(unions), {{"X", member(unions, 0)}, {"Y", member(unions, 1)}});
  });
  sweep_array("content", [&] { return content(from_content(samples["matrix"], named)); });
  sweep_array("slots", [&] {
    const Array strings = without_validity(samples["strings"]);
    lam_place slots{};
    lam_array_places(strings.get(), &slots, nullptr);
    const Block copy = Block::wrap(strings.data(), 48, LAM_BLOCK_READONLY);
    slots = {copy.get(), 0, nullptr};
    const lam_block* const block = lam_array_text_block(strings.get(), 0);
    return Array::from(lam_array_from_slots, lam_type_primitive(LAM_TAG_STRING, 0), 3, &slots,
                       nullptr, &block, 1, 0);
  });
}

void sweep_assignments(const Samples& samples) {
  for (const Samples::Sample& sample : samples) {
    const Array& x = sample.array;
    // The first and the last of ragged rows differ in length, so those stay in their places.
    const bool is_ragged = x.pattern().is(LAM_TYPE_HAS_VAR);
    const auto moved = [&](const Array& array) { return is_ragged ? array : array.flip({0}); };
    Builder value;
    value.add(moved(x));
    for (const int source : {0, 1, 2}) {
      sweep("assigning " + sample.name + " " + std::to_string(source), [&] {
        const Array target = x.copy();
        const Array from = moved(source == 0 ? x : target);
        attempt([&] { source == 2 ? value.assign_to(target) : target.assign(from); }, target);
        return describe(target);
      });
    }
  }
  const auto sweep_into = [&](const char* name, const Array& source) {
    sweep(std::string("assigning to ") + name, [&] {
      const Array target = samples[name].copy();
      attempt([&] { target.assign(source); }, target);
      return describe(target);
    });
  };
  sweep_into("holes", array("7"));
  sweep_into("holes", array("[[[null, 8]], null, [[], [9]]]", "3 * ?var * var * ?int8"));
  sweep_into("optional", samples["strided"]);
  sweep_into("strings", array('"' + std::string(9000, 'x') + '"'));
  sweep_into("structs", samples["columns"].flip());
  sweep_into("unions", samples["unions"][1]);
  sweep_into("nested", array(R"([{"tags": ["new and past twelve bytes", "c"], "at": (7, 8)},
      {"tags": [], "at": (9, 1)}, {"tags": ["also past twelve bytes"], "at": (4, 5)}])"));

  // More dimensions than are held without allocating, and none that can be merged.
  const Array deep = Array::empty(Type("?int8"), {2, 2, 2, 2, 2, 2, 2, 2});
  deep.assign(array("[1, null]"));
  const Array fields = record_of({1}, {{"a", deep[Slice{0, 1}]}, {"b", deep[Slice{1, 2}]}});
  for (const Array& source : {deep.transpose(), fields}) {
    sweep("assigning " + source.pattern().str(), [&] {
      const Array target = Array::empty(source.dtype(), source.shape());
      attempt([&] { target.assign(source); }, target);
      return describe(target);
    });
  }
}

class Folder {
 public:
  Folder() {
    const char* const parent = std::getenv("TMPDIR");
    // In memory if it can be, since each save waits for the disk.
    const char* const usual = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    path_ = std::string(parent != nullptr ? parent : usual) + "/lamina-faults-XXXXXX";
    if (mkdtemp(path_.data()) == nullptr) report("there is no folder for files");
    file_ = path_ + "/data";
  }
  ~Folder() {
    unlink(file_.c_str());
    if (rmdir(path_.c_str()) != 0) report("left a temporary file in " + path_);
  }
  const std::string& file() const { return file_; }

 private:
  std::string path_;
  std::string file_;
};

void sweep_files(const Samples& samples) {
  const Folder folder;
  for (int32_t i = 0; const lam_format_info* format = lam_format_at(i); ++i) {
    const FileOptions options{.format = format->name};
    for (const Samples::Sample& sample : samples) {
      const std::string name = sample.name + " as " + format->name;
      const auto store = [&] { return save_bytes(sample.array, options); };
      std::string bytes;
      try {
        bytes = store();
      } catch (const Error&) {
        sweep_refusal("saving " + name, store);
        continue;
      }
      sweep_text("saving " + name, store);
      sweep_either("loading " + name, [&] { return load_bytes(bytes, options); });
      if (&sample > samples.begin() + 1) continue;
      sweep_either("loading half of " + name,
                   [&] { return load_bytes({bytes.data(), bytes.size() / 2}, options); });
    }
    const Array old = samples["structs"].fields({"id"});
    const Array fresh = old.flip();
    const std::string old_bytes = save_bytes(old, options);
    const auto restore = [&] {
      std::FILE* const file = std::fopen(folder.file().c_str(), "w");
      std::fwrite(old_bytes.data(), 1, old_bytes.size(), file);
      std::fclose(file);
    };
    restore();
    const std::string old_value = describe(load(folder.file(), options));
    sweep(std::string("replacing a file of ") + format->name, [&] {
      int calls = 0;
      attempt([&] {
        if (calls++ > 0 && describe(load(folder.file(), options)) != old_value) report("harmed it");
        save(folder.file(), fresh, options);
      });
      const std::string value = describe(load(folder.file(), options));
      restore();
      return value;
    });
    sweep_array(std::string("a file of ") + format->name,
                [&] { return load(folder.file(), options); });
    if (format->name != std::string_view("npy") && format->name != std::string_view("lam"))
      continue;
    const FileOptions mapped{.settings = {{"mmap", "true"}}};
    sweep_array(std::string("mapping ") + format->name,
                [&] { return load(folder.file(), mapped); });
  }
  // The C library loads and unloads its converters as it likes, unless they are in use.
  const iconv_t converters[] = {iconv_open("UTF-8", "UTF-16LE"), iconv_open("UTF-8", "CP1252")};
  const auto sweep_load = [](std::string_view bytes, const FileOptions& options) {
    sweep_array("loading odd " + options.format, [&] { return load_bytes(bytes, options); });
  };
  sweep_load("Report\n\nname;price;share\n\"M\xFCller \"\"x\"\" and sons\";1.234,5;5%\nb;NA;7%\n",
             {.format = "csv"});
  sweep_load(std::string_view("\xFF\xFE"
                              "a\0,\0b\0\n\0"
                              "1\0,\0x\0\n\0",
                              18),
             {.format = "csv"});
  sweep_load("a,b\n1,x\n2,y\n",
             {.format = "csv", .dtype = Type("{b: categorical('x', 'y'), ...}")});
  sweep_load(R"({"a": [[1, NaN], [[2]]], "b": [{"x": "\u00e9"}, {"y": null}]})",
             {.format = "json"});
  sweep_load("{\"a\": 1}\n{\"b\": [2]}\n", {.format = "jsonl"});
  sweep_refusal("bad JSON", [] { load_bytes(R"([{"a": 1}, {"a": tru}])", {.format = "json"}); });
  for (const iconv_t converter : converters) iconv_close(converter);
  sweep_refusal("no file", [&] { load(folder.file() + ".csv"); });
}

/// Stands between a consumer and the release callback of an Arrow struct, to count its calls.
template <class Struct>
struct Watched {
  static inline int unreleased = 0;
  static inline void (*release)(Struct*) = nullptr;

  static Struct* watch(Struct* given) {
    ++unreleased;
    release = std::exchange(given->release, [](Struct* own) {
      --unreleased;
      release(own);
    });
    return given;
  }
};

template <class Tensor>
void sweep_tensor(const Array& array) {
  static int unreleased = 0;
  static void (*deleter)(Tensor*) = nullptr;
  sweep_array("DLPack", [&] {
    if (unreleased != 0) report("a deleter did not run exactly once");
    Tensor* const tensor = to_dlpack<Tensor>(array).release();
    ++unreleased;
    deleter = std::exchange(tensor->deleter, [](Tensor* own) {
      --unreleased;
      deleter(own);
    });
    return from_dlpack(tensor);
  });
}

/// A stream that gives the same array twice.
struct TwoChunks {
  static int next(ArrowArrayStream* stream, ArrowArray* out) {
    TwoChunks& self = *static_cast<TwoChunks*>(stream->private_data);
    *out = self.given < 2 ? self.chunks[self.given++].data.release() : ArrowArray{};
    return 0;
  }
  static int schema(ArrowArrayStream* stream, ArrowSchema* out) {
    *out = static_cast<TwoChunks*>(stream->private_data)->chunks[0].schema.release();
    return 0;
  }

  ArrowExport chunks[2];
  int given = 0;
};

void sweep_exchange(const Samples& samples) {
  const auto check_releases = [] {
    if (Watched<ArrowArray>::unreleased != 0 || Watched<ArrowArrayStream>::unreleased != 0) {
      report("a release callback did not run exactly once");
    }
  };
  auto views = default_options<lam_arrow_export_options>();
  views.text = LAM_ARROW_TEXT_VIEW;
  for (const Samples::Sample& sample : samples) {
    sweep_either("Arrow of " + sample.name, [&] {
      check_releases();
      ArrowExport exported = to_arrow(sample.array, &views);
      return from_arrow(exported.schema.get(), Watched<ArrowArray>::watch(exported.data.get()));
    });
    sweep_either("Arrow stream of " + sample.name, [&] {
      check_releases();
      auto stream = to_arrow_stream(sample.array.flip({0}));
      return from_arrow(Watched<ArrowArrayStream>::watch(stream.get()));
    });
  }
  for (const char* name : {"holes", "nested", "unions", "levels"}) {
    sweep_array(std::string("Arrow chunks of ") + name, [&] {
      check_releases();
      TwoChunks source{{to_arrow(samples[name]), to_arrow(samples[name])}};
      Watched<ArrowArray>::watch(source.chunks[1].data.get());
      ArrowArrayStream stream{TwoChunks::schema, TwoChunks::next, nullptr,
                              [](ArrowArrayStream* own) { own->release = nullptr; }, &source};
      stream.get_last_error = [](ArrowArrayStream*) { return ""; };
      return from_arrow(Watched<ArrowArrayStream>::watch(&stream));
    });
  }
  check_releases();
  for (const char* name : {"matrix", "strided", "deep"}) {
    sweep_tensor<DLManagedTensorVersioned>(samples[name]);
    sweep_tensor<DLManagedTensor>(samples[name].as_readonly());
  }
  static constexpr lam_allocator kAllocator{sizeof(lam_allocator),
                                            [](void*, size_t size, size_t align) {
                                              return ::operator new(size, std::align_val_t{align},
                                                                    std::nothrow);
                                            },
                                            [](void*, void* data, size_t, size_t align) {
                                              ::operator delete(data, std::align_val_t{align});
                                            },
                                            nullptr};
  auto borrowed = default_options<lam_copy_options>();
  borrowed.allocator = &kAllocator;
  sweep_array("an allocator", [&] { return samples["optional"].copy(&borrowed); });
}

std::string faults_of(std::string_view subject, void (*sweep_all)(const Samples&)) {
  return faults_in("allocation points in " + std::string(subject), [&] {
    check(lam_set_thread_limit(1));
    sweep_all(Samples());
  });
}

}  // namespace

TEST_CASE("types run out of memory") {
  CHECK(faults_in("allocation points in types", [] { sweep_types(); }) == "");
}
TEST_CASE("building runs out of memory") { CHECK(faults_of("building", sweep_building) == ""); }
TEST_CASE("views run out of memory") { CHECK(faults_of("views", sweep_views) == ""); }
TEST_CASE("assignment runs out of memory") {
  CHECK(faults_of("assignment", sweep_assignments) == "");
}
TEST_CASE("files run out of memory") { CHECK(faults_of("files", sweep_files) == ""); }
TEST_CASE("exchange runs out of memory") { CHECK(faults_of("exchange", sweep_exchange) == ""); }
