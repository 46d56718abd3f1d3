#include "source.hpp"

#include <algorithm>
#include <iterator>

#include "engine/numbers.hpp"
#include "lamina/support/format.hpp"

namespace lamina::cuda {
namespace {

using backend::kNone;
using backend::Register;
using backend::Step;

constexpr const char* kTypeNames[kTagLimit] = {
    "void",    "bool",     "int8_t",          "int16_t",       "int32_t",        "int64_t",
    "uint8_t", "uint16_t", "uint32_t",        "uint64_t",      "BFloat",         "Half",
    "float",   "double",   "Complex<BFloat>", "Complex<Half>", "Complex<float>", "Complex<double>"};

class Text {
 public:
  template <class... Arguments>
  void add(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
    // Not vformat_to, whose symbol has another name with Clang 19 than in a libfmt made by GCC.
    text += fmt::vformat(format_text(format), fmt::make_format_args(arguments...));
  }

  std::string text;
};

/// Register n is the array `rn`, with a value for each element of the packet.
class Writer {
 public:
  Writer(const backend::Program& program, const Layout& layout)
      : program_(program), layout_(layout) {
    for (size_t i = 0; i < program.step_count; ++i) write(program.steps[i], i);
  }

  std::string finish(const Skeleton& skeleton, const backend::Fold* fold, const char* fold_name) {
    Text all;
    all.add("#include \"{}\"\n", skeleton.header);
    all.add("{}\nnamespace lamina::formula {{\n{}\nstruct Element {{\n", foreign_.text,
            formulas_.text);
    all.add("  using Place = Packet<uint{}_t, {}, {}>;\n", layout_.has_narrow_index() ? 32 : 64,
            layout_.shape().size(), layout_.width());
    all.add("  static constexpr int W = Place::kWidth;\n");
    if (layout_.is_tiled()) {
      all.add("  struct Tiles {{\n{}  }};\n", tiles_.text);
      all.add("  static __forceinline__ void stage(const Place& at) {{\n{}  }}\n", staging_.text);
    }
    if (fold != nullptr) give(*fold);
    all.add("  static __forceinline__ auto run(const Place& at) {{\n{}  }}\n}};\n", body_.text);
    const std::string types = fold == nullptr
                                  ? ""
                                  : fmt::format(", {}<{}>, {}", fold_name, type_of(fold->values),
                                                kTypeNames[fold->result_tag]);
    for (const char* kernel : skeleton.kernels) {
      if (kernel == nullptr) continue;
      // Unless it is told that one block is enough, ptxas spills to make room for more.
      all.add(
          "\nextern \"C\" __global__ void __launch_bounds__(kThreads, 1)\n"
          "{0}(const __grid_constant__ Parameters<{1}, {2}> parameters) {{\n"
          "  run_{0}<Element{3}>(parameters.words(), parameters.arguments);\n}}\n",
          kernel, skeleton.arguments, layout_.words().size(), types);
    }
    all.add("}}\n");
    return std::move(all.text);
  }

 private:
  static constexpr const char* kEach = "    _Pragma(\"unroll\") for (int i = 0; i < W; ++i)";

  static std::span<const Register> inputs_of(const Step& step) {
    return std::span(step.registers).first(step.input_count);
  }
  static std::span<const Register> outputs_of(const Step& step) {
    return std::span(step.registers).subspan(step.input_count, step.output_count);
  }
  static std::string name_or_null(Register which) {
    return which == kNone ? "nullptr" : fmt::format("r{}", which);
  }
  /// Each register in a form, after a comma.
  static std::string listed(std::span<const Register> registers,
                            fmt::format_string<const Register&> form) {
    Text list;
    for (const Register which : registers) list.add(form, which);
    return std::move(list.text);
  }
  const char* type_of(Register which) const { return kTypeNames[program_.tags[which]]; }

  void write(const Step& step, size_t number) {
    for (const Register output : outputs_of(step))
      body_.add("    {} r{}[W];\n", type_of(output), output);
    switch (step.kind) {
      case Step::kLoad:
      case Step::kStore: return access(step);
      case Step::kConvert:
        return body_.add("{} r{}[i] = converted<{}>(r{}[i]);\n", kEach, step.registers[1],
                         type_of(step.registers[1]), step.registers[0]);
      case Step::kCall:
        return body_.add("{} assign(call(f{}::formula{}){});\n", kEach, define(step),
                         listed(inputs_of(step), ", r{}[i]"), listed(outputs_of(step), ", r{}[i]"));
      case Step::kCallForeign: return call_foreign(step);
      case Step::kRefuse:
        return body_.add("{} if (r{}[i]) refuse(at, i, {}{});\n", kEach, step.when, number,
                         listed(inputs_of(step), ", r{}[i]"));
    }
  }

  void access(const Step& step) {
    constexpr const char* kSuffixes[] = {"", "_bits", "_positions", "_constant"};
    const uint32_t how = layout_.access(step.operand);
    const Register own = step.registers[0];
    const bool is_staged = (how & kernel::kStaged) != 0;
    if (is_staged) {
      tiles_.add("    Tile<{}> t{};\n", type_of(own), own);
      staging_.add("    {} r{}[W];\n", type_of(own), own);
    }
    (is_staged ? staging_ : body_)
        .add("    {}{}<{}>(r{}, at, at.words + {}, {}, {});\n",
             step.kind == Step::kLoad ? "load" : "store",
             kSuffixes[program_.operands[step.operand].sort], how, own,
             layout_.first_word(step.operand), name_or_null(step.index), name_or_null(step.when));
    if (!is_staged) return;
    staging_.add("    static_cast<Tiles*>(at.tiles)->t{0}[at.slot] = r{0}[0];\n", own);
    body_.add("    r{0}[0] = static_cast<Tiles*>(at.tiles)->t{0}[at.slot];\n", own);
  }

  /// The number of the namespace that has the step's function.
  size_t define(const Step& step) {
    const auto first_of = [&](const Step& call) {
      return call.input_count > 0 ? program_.tags[call.registers[0]] : 0;
    };
    const auto known = std::find_if(defined_.begin(), defined_.end(), [&](const Step* other) {
      return other->formula == step.formula && other->tag == step.tag &&
             first_of(*other) == first_of(step);
    });
    const auto number = static_cast<size_t>(known - defined_.begin());
    if (known != defined_.end()) return number;
    defined_.push_back(&step);
    if (step.kind == Step::kCallForeign) {
      // Outside our namespace, whose functions would hide CUDA's.
      foreign_.add(
          "namespace f{} {{\nusing lamina::formula::Complex;\n{}\n}}\n#line 1 \"kernel.cu\"\n",
          number, step.formula);
    } else {
      formulas_.add("namespace f{} {{\nusing T = {};\nusing First = {};\n__forceinline__ {}\n}}\n",
                    number, kTypeNames[step.tag], kTypeNames[first_of(step)], step.formula);
    }
    return number;
  }

  /// One result is returned, and several are written to references.
  void call_foreign(const Step& step) {
    const std::span<const Register> outputs = outputs_of(step);
    const std::string inputs = listed(inputs_of(step), ", widened(r{}[i])");
    body_.add("{} {{\n", kEach);
    if (outputs.size() == 1) {
      body_.add("      const auto o{} = ::f{}::element({});\n", outputs[0], define(step),
                inputs.substr(std::min<size_t>(inputs.size(), 2)));
    } else {
      for (const Register output : outputs)
        body_.add("      Wide<{}> o{}{{}};\n", type_of(output), output);
      body_.add("      ::f{}::element({});\n", define(step),
                (inputs + listed(outputs, ", o{}")).substr(2));
    }
    for (const Register output : outputs) {
      body_.add("      r{0}[i] = converted<{1}>(o{0});\n", output, type_of(output));
    }
    body_.add("    }}\n");
  }

  void give(const backend::Fold& fold) {
    body_.add(
        "    Outcome<{}, W> outcome;\n{} outcome.values[i] = r{}[i], outcome.present[i] = {};\n",
        type_of(fold.values), kEach, fold.values,
        fold.present == kNone ? "true" : fmt::format("r{}[i]", fold.present));
    body_.add("    return outcome;\n");
  }

  const backend::Program& program_;
  const Layout& layout_;
  std::vector<const Step*> defined_;
  Text foreign_;
  Text formulas_;
  Text tiles_;
  Text staging_;
  Text body_;
};

}  // namespace

std::string write_source(const backend::Program& program, const Layout& layout,
                         const Skeleton& skeleton, const backend::Fold* fold,
                         const char* fold_name) {
  return Writer(program, layout).finish(skeleton, fold, fold_name);
}

}  // namespace lamina::cuda
