// The input of a file's target: lines of the form `%name=value`, and then the content.
#pragma once

#include "fuzz/values.hpp"
#include "lamina/file.hpp"

namespace lamina::fuzz {

struct FileInput {
  /// The names are the format's options, and `format`, `type` and `dtype`.
  FileInput(std::string_view input, const char* format) : content(input) {
    options.format = format;
    while (content.starts_with('%')) {
      std::string_view line = take_until(content, "\n").substr(1);
      std::string_view value = take_until(line, kNul);
      const std::string_view name = take_until(value, "=");
      if (name == "format") {
        options.format = value;
      } else if (name == "type" || name == "dtype") {
        (name == "type" ? options.type : options.dtype) =
            attempt([&] { return Type(value); }).value_or(Type());
      } else if (name != "max_expansion") {
        options.settings.emplace_back(name, value);
      }
    }
  }

  bool is_typed() const { return options.type || options.dtype; }

  /// Loads from memory with no room to spare, and by turns unaligned or read-only.
  Array load(std::string_view bytes, size_t turn = 0) const {
    const size_t skip = turn % 4 == 3 ? 1 : 0;
    std::vector<char> memory(skip + bytes.size());
    char* const data = memory.data() + skip;
    bytes.copy(data, bytes.size());
    const Block block = Block::wrap(data, std::ssize(bytes), turn % 4 == 2 ? LAM_BLOCK_READONLY : 0,
                                    std::move(memory));
    Array array = load_block(block, options);
    expect(std::string_view(data, bytes.size()) == bytes, "loading leaves the file unchanged");
    return array;
  }
  std::optional<Array> try_load(std::string_view bytes) const {
    return attempt([&] { return load(bytes, content.size()); });
  }

  FileOptions options;
  std::string_view content;
};

}  // namespace lamina::fuzz
