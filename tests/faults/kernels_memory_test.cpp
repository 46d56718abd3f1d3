// Functions, selection, fusion, expression text and registration, with each allocation refused in
// turn.
#include <algorithm>
#include <cstring>

#include "faults/sweep.hpp"
#include "lamina/eval.hpp"
#include "lamina/expr.h"
#include "lamina/file.hpp"
#include "lamina/kernel.h"
#include "lamina/parts.hpp"
#include "lamina/preview.hpp"
#include "lamina/runtime.h"
#include "lamina/select.hpp"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

using Table = std::unique_ptr<lam_table, Releaser<lam_table_release>>;
using Pending = std::unique_ptr<lam_expr, Releaser<lam_expr_release>>;

bool takes(const lam_parameter& parameter, const Value& value) {
  return (parameter.accepts >> value.kind & 1) != 0;
}

/// A call of a function, whose arguments are found by trying.
class Invocation {
 public:
  explicit Invocation(Function function) : function_(function) {}

  /// Gives `first` to the first required parameter, and `rest` to the others.
  bool bind(const Value& first, const Value& rest) {
    arguments_.clear();
    named_.clear();
    for (const lam_parameter* parameter : function_.parameters()) {
      if (parameter->name == std::string_view("seed")) named_.emplace_back("seed", 1);
      const bool is_repeated = (parameter->flags & LAM_PARAMETER_REPEATED) != 0;
      if (parameter->default_value != nullptr && !is_repeated) continue;
      for (int i = is_repeated && arguments_.empty() ? 2 : 1; i > 0; --i) {
        arguments_.push_back(arguments_.empty() ? first : rest);
        if (!takes(*parameter, arguments_.back())) return false;
      }
    }
    return works();
  }

  /// Sweeps it with one more argument, if it works so.
  bool sweep_with(const std::string& name, const char* keyword, const Value& value) {
    named_.emplace_back(keyword, value);
    const bool worked = works();
    if (worked) sweep_call(name + " with " + keyword);
    named_.pop_back();
    return worked;
  }

  void sweep_call(const std::string& name) const {
    sweep(name, [&] {
      std::vector<Array> results;
      attempt([&] { results = function_.results(arguments_, named_); });
      std::string text;
      // The values of `empty` are whatever the memory held.
      const bool has_values = !function_.name().starts_with("empty");
      for (const Array& result : results) {
        text += has_values ? describe(result) : result.pattern().str();
      }
      return text;
    });
  }

  void sweep_into_out(const std::string& name) {
    const std::vector<Array> results = function_.results(arguments_, named_);
    std::vector<Array> blanks;
    for (const Array& result : results) {
      const bool is_numbers = result.dtype().tag() <= LAM_TAG_COMPLEX128;
      blanks.push_back(is_numbers ? call("full_like", {result, 1}) : result.copy());
    }
    named_.emplace_back("out", Value::arrays(blanks));
    if (blanks.size() == 1) named_.back().value = Value(blanks[0]);
    const std::vector<Array> unwritten = copies(blanks);
    if (works()) {
      sweep(name + " into out", [&] {
        const std::vector<Array> out = copies(unwritten);
        named_.back().value = out.size() == 1 ? Value(out[0]) : Value::arrays(out);
        std::vector<Column> columns;
        for (const Array& array : out) columns.push_back({"", array});
        const Array all = tuple_of({}, columns);
        attempt([&] { function_.results(arguments_, named_); }, all);
        return describe(all);
      });
    }
    named_.pop_back();
  }

 private:
  static std::vector<Array> copies(std::vector<Array> arrays) {
    for (Array& array : arrays) array = array.copy();
    return arrays;
  }

  bool works() const {
    lam_array* results[8];
    int64_t count = 0;
    lam_error* const error =
        lam_function_call(function_.get(), arguments_.data(), std::ssize(arguments_), named_.data(),
                          std::ssize(named_), results, 8, &count);
    for (int64_t i = 0; error == nullptr && i < count; ++i) lam_array_release(results[i]);
    lam_error_release(error);
    return error == nullptr;
  }

  Function function_;
  std::vector<Value> arguments_;
  std::vector<Named> named_;
};

void sweep_function(Function function, const Samples& samples, int64_t turn) {
  const std::vector<const lam_parameter*> parameters = function.parameters();
  const int64_t shape[] = {3, 3};
  const Value others[] = {samples["integers"], samples["flags"], samples["vector"], 1, 0,
                          Value::ints(shape),  "float32"};
  Invocation invocation(function);
  bool has_worked = false;
  // Functions take turns with the samples. The element-wise ones differ only in their loops,
  // and in how many results they have.
  const bool is_like_add = function.is(LAM_FUNCTION_ELEMENTWISE) && function.name() != "add";
  const bool takes_all = tries_all() || (function.name() == "divmod" && !is_slow_build());
  const int64_t period = takes_all ? 1 : is_like_add || is_slow_build() ? 16 : 3;
  for (const Samples::Sample& sample : samples) {
    if (has_worked && ++turn % period != 0) continue;
    const std::string name = std::string(function.name()) + " of " + sample.name;
    now_trying(name);
    const Value x = sample.array;
    const Array pair[] = {sample.array, sample.array};
    bool bound = invocation.bind(x, x) || invocation.bind(Value::arrays(pair), x) ||
                 invocation.bind(Function("add"), x);
    for (const Value& other : others) {
      bound = bound || invocation.bind(x, other) || invocation.bind(other, x) ||
              (!has_worked && invocation.bind(other, other));
    }
    if (!bound) continue;
    invocation.sweep_call(name);
    for (const lam_parameter* parameter : parameters) {
      const std::string_view keyword = parameter->name;
      const lam_value* const usual = parameter->default_value;
      if (keyword == "out") {
        invocation.sweep_into_out(name);
      } else if (keyword == "axis") {
        invocation.sweep_with(name, parameter->name,
                              usual != nullptr && usual->integer != 0 ? 0 : -1);
      } else if (usual != nullptr && (!has_worked || sample.name == "optional")) {
        if (usual->kind == LAM_VALUE_BOOL) {
          invocation.sweep_with(name, parameter->name, usual->integer == 0);
          continue;
        }
        for (const Value& other : others) {
          if (takes(*parameter, other) && invocation.sweep_with(name, parameter->name, other))
            break;
        }
      }
    }
    has_worked = true;
  }
  if (!has_worked) report("no sample suits this function; add one");
}

std::vector<Named> names_of(const Samples& samples) {
  std::vector<Named> names;
  for (const Samples::Sample& sample : samples) names.emplace_back(sample.name, sample.array);
  return names;
}

void sweep_texts(const Samples& samples) {
  const std::vector<Named> names = names_of(samples);
  for (const char* text :
       {"sum((matrix - mean(matrix, axis=0)) ** 2 * optional, axis=1) / 2 ** 70",
        "where(ragged > 1, ragged * 2.5, None)[::-1] + max(ragged, axis=1)[:, None]",
        R"({"low": min(columns.mass), "names": structs[structs.id > 1][["name", "id"]], "n": 1})",
        "sort(strided.T.reshape(-1))[[0, 2]] @ [[1, 2], [3, 4]], len(holes), holes.shape",
        R"(array([["a\u00e9"], []], type="var * var * string"), exp(deep) + deep)"}) {
    sweep_array(text, [&] { return eval(text, names); });
  }
  sweep_text("explaining", [&] { return eval_explain("sum(sin(matrix) * 2) + vector", names); });
  for (const char* text : {"maen(vector)", "(1 + ", "vector + strings * 2", "2 ** -integers + 1"}) {
    sweep_refusal(text, [&] { eval(text, names); });
  }
}

Pending deferred(const char* name, List<Value> arguments) {
  lam_expr* result = nullptr;
  attempt([&] {
    check(lam_expr_call(Function(name).get(), arguments.data(), std::ssize(arguments), nullptr, 0,
                        &result, 1, nullptr));
  });
  return Pending(result);
}

Value operand(const Pending& expr) { return lam_value{LAM_VALUE_EXPR, expr.get(), 0, 0, 0, 0}; }

/// Expressions that failed stay pending, so each step is attempted on its own.
std::string fuse_in_steps(const Array& x) {
  const Array target = x.copy();
  const Pending twice = deferred("add", {target, target});
  const Pending total = deferred("sum", {operand(twice)});
  const Pending square = deferred("multiply", {operand(twice), operand(twice)});
  const Pending less = deferred("subtract", {operand(square), x});
  const lam_expr* const held[] = {total.get(), square.get()};
  attempt([&] { check(lam_expr_evaluate_readers(held, 1, target.get())); }, target);
  attempt([&] { check(lam_expr_evaluate(held, 2)); }, target);
  const Pending last = deferred("add", {operand(less), target});
  attempt([&] { check(lam_expr_store(last.get(), target.get(), nullptr)); }, target);
  const Pending stored = deferred("negative", {target});
  lam_expr* written = nullptr;
  attempt([&] { check(lam_expr_store(stored.get(), target.get(), &written)); }, target);
  lam_expr_release(written);
  return describe(target) + describe(Array::borrow(lam_expr_array(total.get())));
}

void sweep_selections(const Samples& samples) {
  const Array& flags = samples["flags"];
  const Array& integers = samples["integers"];
  for (const char* name :
       {"matrix", "optional", "holes", "strings", "structs", "columns", "nested", "unions"}) {
    const Array& x = samples[name];
    const bool is_ragged = x.pattern().is(LAM_TYPE_HAS_VAR);
    for (const Array& key : {flags, integers}) {
      sweep_array(std::string("selecting of ") + name, [&] { return select(x, {key}); });
      const Array source = is_ragged ? select(x, {key}) : select(x, {key}).flip({0});
      Builder value;
      value.add(source);
      for (const bool recorded : {false, true}) {
        sweep(std::string("assigning to a selection of ") + name, [&] {
          const Array target = x.copy();
          const Selector item(key);
          attempt(
              [&] {
                recorded ? select_assign(target, {item}, value)
                         : select_assign(target, {item}, source);
              },
              target);
          return describe(target);
        });
      }
    }
  }
  const Array large = call("greater", {samples["ragged"], 1});
  sweep_array("selecting in rows", [&] { return select(samples["ragged"], {large}); });
  sweep_array("selecting points",
              [&] { return select(samples["optional"], {integers, integers}); });
  sweep("assigning in rows", [&] {
    const Array target = samples["ragged"].copy();
    attempt([&] { select_assign(target, {large}, Builder().add(9)); }, target);
    return describe(target);
  });
}

Table new_table(uint32_t flags) {
  lam_table* table = nullptr;
  check(lam_table_new(flags, &table));
  return Table(table);
}

Table table_with_plugin(uint32_t flags) {
  Table table = new_table(flags);
  check(lam_table_load_plugin(table.get(), EXAMPLE_PLUGIN));
  return table;
}

/// Registers two kernels of one function, and calls it.
std::string register_kernels() {
  int releases = 0;
  Table table;
  attempt([&] { table = new_table(0); });
  auto kernel = default_options<lam_kernel>();
  kernel.name = "a_function_with_a_long_name";
  kernel.description = "Each element as it is.";
  kernel.element = [](void*, void* const* tiles, int64_t count) -> lam_error* {
    std::memcpy(tiles[1], tiles[0], 8 * static_cast<size_t>(count));
    return nullptr;
  };
  kernel.context = &releases;
  kernel.release = [](void* count) { ++*static_cast<int*>(count); };
  for (const char* signature : {"... * int64 -> ... * int64", "... * float64 -> ... * float64"}) {
    kernel.signature = signature;
    attempt([&] { check(lam_table_add_kernel(table.get(), &kernel)); });
  }
  const Function function(kernel.name, table.get());
  Array result;
  attempt([&] { result = function({2.5}); });
  const std::string listing = std::to_string(lam_table_function_count(table.get())) +
                              " function, " + std::to_string(function.kernels().size()) +
                              " kernels, ";
  table.reset();
  return listing + std::to_string(releases) + " releases, " + describe(result);
}

void sweep_user_kernels(const Samples& samples) {
  sweep("registering", [] { return register_kernels(); });
  const Table table = table_with_plugin(LAM_TABLE_BUILTINS);
  auto options = default_options<lam_eval_options>();
  options.table = table.get();
  const std::vector<Named> names = names_of(samples);
  for (const char* text :
       {"divmod10(ragged)", "add_scalar(ragged, 2)", "euclidian_pdist(strided)",
        R"(count_valid_missing(array([[{"index": 1, "name": "a", "value": None}]],
           dtype="{index: int64, name: string, value: ?int64}")))"}) {
    sweep_array(text, [&] { return eval(text, names, &options); });
  }
  sweep_refusal("no kernel", [&] { eval("divmod10(strings)", names, &options); });
}

/// Large enough for mapped blocks, several threads, and the methods that small inputs do without.
void sweep_large() {
  check(lam_set_thread_limit(3));
  Samples samples;
  const Array x = samples.add("x", eval("random_uniform(40000, seed=1)"));
  samples.add("keys", eval("astype(x * 1000, int32)", {{"x", x}}));
  samples.add("square", x[Slice{0, 1600}].reshape({40, 40}));
  const std::vector<Named> names = names_of(samples);
  for (const char* text :
       {"exp(x) * x", "sum(x.reshape(200, 200) * 2, axis=0)", "argsort(x)", "unique(keys)",
        "median(x)", "cumsum(x)", "x[x > 0.5]", "sum(group_by(x, keys)[1], axis=1)", "rfft(x)",
        "fft(x[:1031])", "convolve(x, x[:300])"}) {
    sweep_array(text, [&] { return eval(text, names); }, 5);
  }
  // An update is cut into tasks, or into blocks, of which a later one may be refused its memory.
  const Array grid = x.reshape({200, 200});
  for (const Array& step : {grid(Slice{}, Slice{0, 1}), grid.transpose()}) {
    sweep("updating by " + step.type().str(), [&] {
      const Array target = grid.copy();
      attempt([&] { call("add", {target, step}, {{"out", target}}); }, target);
      return target.equals(call("add", {grid, step})) ? "updated" : "wrong";
    });
  }
  const Array table = record_of({40000}, {{"key", samples["keys"]}});
  for (const char* format : {"csv", "jsonl"}) {
    const FileOptions options{.format = format};
    const Block file = save_block(table, options);
    sweep_array(
        std::string("loading much ") + format, [&] { return load_block(file, options)["key"]; },
        11);
  }
  check(lam_set_thread_limit(1));  // for OpenBLAS to start none
  for (const char* text : {"inv(square) @ square", "svd(square)[1]", "eigvals(square)"}) {
    sweep_array(text, [&] { return eval(text, names); });
  }
}

void sweep_first_uses() {
  check(lam_set_thread_limit(1));
  const auto sweep_once = [](const char* name, Callback<Array> body, int64_t step = 1) {
    const auto trial = [&] {
      Array result;
      attempt([&] { result = body(); });
      return describe(result);
    };
    sweep_first_use(name, trial, step);
  };
  const auto type_name = [](Callback<Type> body) {
    Type type;
    attempt([&] { type = body(); });
    return type.str(LAM_STYLE_TREE);
  };
  const std::string stored = from_child([] {
    Type::define("point", Type("(int8, int8)"));
    return Type::define("line", Type("2 * point")).serialize();
  });
  sweep_first_use("stored typedefs",
                  [&] { return type_name([&] { return Type::deserialize(stored); }); });
  sweep_first_use("a typedef", [&] {
    const Type definition("3 * int8");
    attempt([&] { check(lam_typedef("triple", 6, definition.get())); });
    return type_name([] { return Type("triple"); });
  });

  const Samples samples;
  const Array& matrix = samples["matrix"];
  sweep_first_use(
      "a preview",
      [&] {
        const Array wide = array(R"([{"a": "日本語"}, {"a": "b"}])");
        std::string text;
        attempt([&] { text = preview(wide); });
        return text;
      },
      1, Keeper::kSystem);
  // Its many allocations repeat a few patterns.
  sweep_once("the default table", [&] { return call("add", {matrix, 1}); }, 211);
  call("add", {matrix, 1});
  sweep_once("a plan", [&] { return eval("sum(x * 2 + 1)", {{"x", matrix}}); });
  sweep_once("a transform", [&] { return call("rfft", {matrix}); });
  sweep_first_use(
      "a plug-in",
      [&] {
        const Table table = new_table(0);
        attempt([&] { check(lam_table_load_plugin(table.get(), EXAMPLE_PLUGIN)); });
        return std::to_string(lam_table_function_count(table.get()));
      },
      5, Keeper::kSystem);
  sweep_first_use(
      "looking for GPUs",
      [] {
        std::string found = "a GPU";
        attempt(
            [&] { found = unless_fails([] { Device("cuda"); }, LAM_ERROR_DEVICE, "cannot use"); });
        return found;
      },
      3, Keeper::kSystem);
}

}  // namespace

TEST_CASE("every function runs out of memory") {
  const auto sweep_all = [] {
    check(lam_set_thread_limit(1));
    const Samples samples;
    int64_t turn = 0;
    for (const Function function : Function::all()) {
      if (!function.is(LAM_FUNCTION_ALIAS)) sweep_function(function, samples, turn++);
    }
  };
  CHECK(faults_in("allocation points in functions", sweep_all) == "");
}

TEST_CASE("expressions, selections and kernels run out of memory") {
  const auto sweep_all = [] {
    check(lam_set_thread_limit(1));
    const Samples samples;
    sweep_texts(samples);
    for (const char* name : {"matrix", "optional", "ragged", "holes"}) {
      sweep(std::string("fusing ") + name, [&] { return fuse_in_steps(samples[name]); });
    }
    sweep_selections(samples);
    sweep_user_kernels(samples);
  };
  CHECK(faults_in("allocation points in expressions, selections and kernels", sweep_all) == "");
}

TEST_CASE("large calls run out of memory") {
  CHECK(faults_in("allocation points in large calls", [] { sweep_large(); }) == "");
}

TEST_CASE("first uses run out of memory") {
  CHECK(faults_in("allocation points in first uses", [] { sweep_first_uses(); }) == "");
}
