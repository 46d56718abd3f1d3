// The binary form of a type. docs/types.md has its layout, which can only be added to.
#include <bit>
#include <unordered_map>
#include <vector>

#include "lamina/support/checked.hpp"
#include "lamina/type_serial.h"
#include "match/compare.hpp"
#include "tree/build.hpp"

namespace lamina {
namespace {

constexpr std::string_view kMagic = "LAMT";
constexpr uint8_t kVersion = 1;
constexpr size_t kChecksumSize = 8;

/// 64-bit FNV-1a.
uint64_t checksum(std::string_view bytes) {
  uint64_t hash = 0xCBF29CE484222325U;
  for (const char byte : bytes) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3U;
  return hash;
}

class Writer {
 public:
  std::string run(const Node& type) {
    out_ = kMagic;
    out_ += static_cast<char>(kVersion);
    write(type);
    word(checksum(out_));
    return std::move(out_);
  }

 private:
  struct Hash {
    size_t operator()(const Node* node) const noexcept { return node->hash(); }
  };
  struct Equal {
    Comparer* comparer;
    bool operator()(const Node* left, const Node* right) const noexcept {
      return comparer->equal(*left, *right);
    }
  };

  void natural(uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_ += static_cast<char>(value | 0x80);
    out_ += static_cast<char>(value);
  }
  void integer(int64_t value) {
    natural(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
  }
  void word(uint64_t value) {
    for (int shift = 0; shift < 64; shift += 8) out_ += static_cast<char>(value >> shift);
  }
  void text(std::string_view value) {
    natural(value.size());
    out_ += value;
  }

  /// Writes a node after its children, unless an equal one is written, and returns its number.
  size_t write(const Node& type) {
    if (const auto found = numbers_.find(&type); found != numbers_.end()) return found->second;
    std::vector<size_t> children;
    if (type.tag == LAM_TAG_TYPEDEF && &type.item() != type.definition) {
      children.push_back(write(find_typedef(type.name)));
    }
    for (const Child& child : type.children) children.push_back(write(*child.type));

    natural(type.tag);
    natural(type.flags & kMarks);
    natural(children.size());
    for (const size_t child : children) natural(child);
    parameters(type);
    return numbers_.emplace(&type, numbers_.size()).first->second;
  }

  void parameters(const Node& type) {
    switch (type.tag) {
      case LAM_TAG_CHAR: return natural(type.encoding);
      case LAM_TAG_FIXED_STRING: natural(type.number); return natural(type.encoding);
      case LAM_TAG_FIXED_BYTES: natural(type.number); return natural(type.align);
      case LAM_TAG_BYTES:
      case LAM_TAG_SIGNATURE: return natural(type.number);
      case LAM_TAG_CATEGORICAL: return levels(type);
      case LAM_TAG_TUPLE:
      case LAM_TAG_RECORD:
      case LAM_TAG_UNION: return members(type);
      case LAM_TAG_FIXED_DIM:
        natural(type.number);
        natural(has_own_step(type) ? 1 : 0);
        if (has_own_step(type)) integer(type.step);
        return;
      case LAM_TAG_VAR_DIM: {
        natural(type.offsets.size());
        int64_t previous = 0;
        for (const int64_t offset : type.offsets) natural(offset - std::exchange(previous, offset));
        return;
      }
      case LAM_TAG_CONSTRUCTOR:
      case LAM_TAG_TYPEDEF:
      case LAM_TAG_SYMBOLIC_DIM:
      case LAM_TAG_ELLIPSIS_DIM:
      case LAM_TAG_VARIABLE:
      case LAM_TAG_MODULE: return text(type.name);
      default: return;
    }
  }

  void levels(const Node& type) {
    natural(type.levels.size());
    for (const lam_level& level : type.levels) {
      natural(level.kind);
      if (level.kind == LAM_LEVEL_INTEGER) integer(level.integer);
      if (level.kind == LAM_LEVEL_FLOAT) word(std::bit_cast<uint64_t>(level.real));
      if (level.kind == LAM_LEVEL_TEXT) text({level.text, level.size});
    }
  }

  void members(const Node& type) {
    if (type.tag != LAM_TAG_TUPLE) {
      for (const Child& child : type.children) text(child.name);
    }
    if (type.tag == LAM_TAG_UNION || !type.concrete() || type.children.empty()) return;
    for (const Child& child : type.children) {
      natural(child.offset);
      natural(child.align);
    }
    natural(type.datasize);
    natural(type.align);
  }

  std::string out_;
  Comparer comparer_;
  std::unordered_map<const Node*, size_t, Hash, Equal> numbers_{0, Hash(), Equal{&comparer_}};
};

/// Trusts nothing: counts are held against the bytes that are left, and every node is made by the
/// constructors.
class Reader {
 public:
  explicit Reader(std::string_view data) : data_(data) {}

  NodeRef run() {
    try {
      open();
      do {
        nodes_.push_back(read());
      } while (position_ < data_.size());
    } catch (const Error& error) {
      if (error.kind() == LAM_ERROR_UNSUPPORTED) throw;
      throw Error(LAM_ERROR_SYNTAX,
                  fmt::format("damaged binary type at byte {}: {}", position_, error.what()),
                  LAM_CODE_NONE, static_cast<int64_t>(position_));
    }
    import_typedefs(nominals_);
    return nodes_.back();
  }

 private:
  [[noreturn]] static void damaged(std::string_view cause) { fail(LAM_ERROR_SYNTAX, "{}", cause); }

  void open() {
    if (!data_.starts_with(kMagic)) damaged("it does not begin with 'LAMT'");
    position_ = kMagic.size();
    if (const uint8_t version = byte(); version != kVersion) {
      fail(LAM_ERROR_UNSUPPORTED, "the binary type has version {}, but Lamina {} reads version {}",
           version, lam_version(), kVersion);
    }
    const size_t first = position_;
    position_ = std::max(first + kChecksumSize, data_.size()) - kChecksumSize;
    const std::string_view body = data_.substr(0, position_);
    if (word() != checksum(body)) damaged("its checksum is wrong");
    data_ = body;
    position_ = first;
  }

  uint8_t byte() {
    if (position_ == data_.size()) damaged("it ends too soon");
    return static_cast<uint8_t>(data_[position_++]);
  }
  uint64_t varint() {
    uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const uint64_t next = byte();
      if (shift == 63 && next > 1) damaged("a number is too large");
      value |= (next & 0x7F) << shift;
      if (next < 0x80) return value;
    }
  }
  int64_t natural(int64_t most = INT64_MAX) {
    const uint64_t value = varint();
    if (value > static_cast<uint64_t>(most)) damaged("a number is too large");
    return static_cast<int64_t>(value);
  }
  int32_t code() { return static_cast<int32_t>(natural(INT32_MAX)); }
  int64_t integer() {
    const uint64_t value = varint();
    return static_cast<int64_t>(value >> 1 ^ (0 - (value & 1)));
  }
  uint64_t word() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 8) value |= uint64_t{byte()} << shift;
    return value;
  }
  /// A number of things that follow, each of at least one byte.
  size_t count() {
    const uint64_t value = varint();
    if (value > data_.size() - position_) damaged("a count is larger than the data");
    return value;
  }
  std::string_view text() {
    const size_t size = count();
    return data_.substr(std::exchange(position_, position_ + size), size);
  }

  NodeRef read() {
    const int32_t tag = code();
    const auto marks = static_cast<uint32_t>(code());
    const size_t size = count();
    if (size > LAM_MAX_TYPE_NODES) fail_nodes();
    std::vector<lam_member> children(size);
    for (lam_member& child : children) {
      const uint64_t number = varint();
      if (number >= nodes_.size()) damaged("a node refers to a later one");
      child.type = nodes_[number].get();
    }

    NodeRef node = children.empty() ? leaf(tag, marks) : parent(tag, marks, children);
    if ((marks & kDemands) != 0) node = make_demand(marks & kDemands, *node);
    node = with_optional(*node, (marks & LAM_TYPE_OPTIONAL) != 0);
    if ((node->flags & kMarks) != marks) damaged("a node has marks that it cannot take");
    return node;
  }

  NodeRef leaf(int32_t tag, uint32_t marks) {
    switch (tag) {
      case LAM_TAG_CHAR: return make_char(code());
      case LAM_TAG_FIXED_STRING: {
        const int64_t units = natural();
        return make_fixed_string(units, code());
      }
      case LAM_TAG_FIXED_BYTES: {
        const int64_t size = natural();
        return make_fixed_bytes(size, natural());
      }
      case LAM_TAG_BYTES: return make_bytes(natural());
      case LAM_TAG_CATEGORICAL: return categorical();
      case LAM_TAG_VARIABLE: return make_variable(text());
      default: break;
    }
    const Node* plain = primitive(tag, marks);
    return plain != nullptr ? share(*plain) : parent(tag, marks, {});
  }

  NodeRef parent(int32_t tag, uint32_t marks, std::span<lam_member> children) {
    switch (tag) {
      case LAM_TAG_TUPLE:
      case LAM_TAG_RECORD:
      case LAM_TAG_UNION: return members(tag, marks, children);
      case LAM_TAG_SIGNATURE: return make_signature(children, natural(std::ssize(children)));
      default: break;
    }
    if (tag == LAM_TAG_TYPEDEF && children.size() == 2) {
      return instance(*children[0].type, *children[1].type);
    }
    if (children.size() != 1) damaged("a node has an unknown tag or a wrong number of children");
    const Node& item = *children[0].type;
    switch (tag) {
      case LAM_TAG_REF: return make_ref(item);
      case LAM_TAG_CONSTRUCTOR: return make_constructor(text(), item);
      case LAM_TAG_MODULE: return make_module(text(), item);
      case LAM_TAG_TYPEDEF: {
        NodeRef nominal = make_typedef(text(), item);
        nominals_.push_back(nominal.get());  // kept alive by the node, or its optional twin
        return nominal;
      }
      case LAM_TAG_FIXED_DIM: {
        const int64_t extent = natural();
        return natural(1) != 0 ? make_fixed(extent, integer(), item) : make_fixed(extent, item);
      }
      case LAM_TAG_VAR_DIM: {
        std::vector<int64_t> offsets(count());
        int64_t sum = 0;
        for (int64_t& offset : offsets) offset = sum = checked_add(sum, natural());
        return offsets.empty() ? make_var(item) : make_var(offsets, item);
      }
      case LAM_TAG_ARRAY_DIM: return make_array(item);
      case LAM_TAG_SYMBOLIC_DIM: return make_symbolic(text(), item);
      case LAM_TAG_ELLIPSIS_DIM: return make_ellipsis(tag, text(), item);
      case LAM_TAG_VAR_ELLIPSIS_DIM:
      case LAM_TAG_ARRAY_ELLIPSIS_DIM: return make_ellipsis(tag, {}, item);
      default: damaged("a node has an unknown tag or a wrong number of children");
    }
  }

  NodeRef instance(const Node& nominal, const Node& content) {
    if (nominal.tag != LAM_TAG_TYPEDEF || nominal.name != text()) {
      damaged("an instance does not follow its typedef");
    }
    // Matching takes time, and a few bytes can ask for it again and again.
    matched_ += content.weight;
    if (matched_ > 16 * int64_t{LAM_MAX_TYPE_NODES}) fail_nodes();
    return make_instance(nominal, content);
  }

  NodeRef categorical() {
    std::vector<lam_level> levels;
    for (size_t left = count(); left > 0; --left) {
      lam_level& level = levels.emplace_back();
      level.kind = natural(LAM_LEVEL_TEXT);
      if (level.kind == LAM_LEVEL_INTEGER) level.integer = integer();
      if (level.kind == LAM_LEVEL_FLOAT) level.real = std::bit_cast<double>(word());
      if (level.kind != LAM_LEVEL_TEXT) continue;
      const std::string_view value = text();
      level.text = value.data();
      level.size = value.size();
    }
    return make_categorical(levels);
  }

  NodeRef members(int32_t tag, uint32_t marks, std::span<lam_member> children) {
    lam_struct_options options{};
    options.variadic = (marks & LAM_TYPE_VARIADIC) != 0 ? 1 : 0;
    bool has_layout = options.variadic == 0 && !children.empty();
    for (lam_member& child : children) {
      has_layout &= child.type->concrete();
      if (tag == LAM_TAG_TUPLE) continue;
      const std::string_view name = text();
      child.name = name.data();
      child.name_size = name.size();
    }
    if (tag == LAM_TAG_UNION) return make_union(children);
    std::vector<int64_t> offsets;
    if (has_layout) {
      for (lam_member& child : children) {
        offsets.push_back(natural());
        child.pack = natural();
      }
      options.offsets = offsets.data();
      options.size = natural();
      options.align = natural();
    }
    return make_struct(tag, children, options);
  }

  std::string_view data_;
  size_t position_ = 0;
  int64_t matched_ = 0;
  std::vector<NodeRef> nodes_;
  std::vector<const Node*> nominals_;
};

}  // namespace
}  // namespace lamina

using namespace lamina;

lam_error* lam_type_serialize(const lam_type* type, lam_string** out) {
  return produce_string(out, [&] { return Writer().run(required(type, "type")); });
}

lam_error* lam_type_deserialize(const void* data, size_t size, lam_type** out) {
  return produce(out, [&] {
    return Reader(required_text(static_cast<const char*>(data), size, "data")).run();
  });
}
