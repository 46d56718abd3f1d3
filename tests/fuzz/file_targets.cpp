// CSV and the binary formats. Whatever loads must be a sound array, and survive being saved.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "fuzz/file_input.hpp"
#include "support/random_array.hpp"

namespace lamina::fuzz {
namespace {

using namespace std::string_view_literals;

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

/// Files of random arrays, as far as the format takes them.
Inputs written(const char* format, uint32_t sorts, int tries) {
  test::RandomArrays random(4, sorts);
  Inputs files;
  for (int i = 0; i < tries; ++i) {
    const Array array = random.view(random.array());
    const auto file = attempt([&] { return save_bytes(array, {.format = format}); });
    if (file && file->size() < 3000) files.push_back(*file);
  }
  return files;
}

// ---- CSV ----

/// Whether the manual says that this table, which was inferred, reads back equal without options.
bool reads_back(const Array& table) {
  const Type row = table.dtype();
  if (row.tag() != LAM_TAG_RECORD || table.ndim() != 1 || table.length() == 0) return false;
  const Tree rows = tree_of(table);
  for (int64_t i = 0; i < row.child_count(); ++i) {
    const auto present = [&](const Tree& one) { return one.items[i].kind != LAM_EVENT_MISSING; };
    if (row.child(i).tag() == LAM_TAG_UINT64 || std::ranges::none_of(rows.items, present)) {
      return false;
    }
  }
  return true;
}

void run_csv(std::string_view input) {
  const FileInput file(input, "csv");
  const auto table = file.try_load(file.content);
  if (!table) return;
  check_array(*table);
  const FileOptions plain{.format = input.size() % 4 == 0 ? "tsv" : "csv"};
  const auto saved = attempt([&] { return save_bytes(*table, plain); });
  if (file.is_typed() || (file.options.format != "csv" && file.options.format != "tsv")) return;
  expect(saved.has_value(), "a table that was loaded can be saved");
  if (!reads_back(*table)) return;
  try {
    expect_same(*table, load_bytes(*saved, plain), "a table reads back from\n" + *saved);
  } catch (const Error& error) {
    expect(error.kind() == LAM_ERROR_VALUE && contains(error.what(), "option"),
           "a saved table is at worst ambiguous", *saved + error.what());
  }
}

Inputs csv_seeds() {
  Inputs seeds = written("csv", test::kOptional | test::kText | test::kStructs, 400);
  for (const char* options :
       {"", "%format=\n", "%format=tsv\n", "%header=false\n", "%decimal=,\n%thousands=.\n",
        "%accounting=true\n", "%missing=-,x\n%empty_rows=keep\n", "%quotes=none\n",
        "%skip=1\n%footer=1\n", "%units=true\n%formula_guard=false\n", "%encoding=latin1\n",
        "%dtype={a: ?float16, ...}\n", "%dtype=(int8, fixed_string(3))\n",
        "%dtype={a: categorical(1, NA), b: bool}\n", "%type=N * M * ?float32\n"}) {
    for (const std::string_view content :
         {"a,b\n1,2\n3,NA\n"sv, "sep=;\r\na;b\r\n1.234,5;\"x\"\"y\"\r\n(5);'=1\r\n"sv,
          "# Title\n\na\tb\nkg\tm\n1e3\tyes\n-inf\tno\nTotal\t4\n"sv, "a|b|\n007|caf\xE9|\n"sv,
          "\xFF\xFE\x61\0,\0\x62\0\n\0\x31\0,\0\x32\0"sv}) {
      seeds.push_back(options + std::string(content));
    }
  }
  return seeds;
}

// ---- .npy ----

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The number after `words` in the message with which the file is refused, or 0.
size_t number_in_refusal(const FileInput& file, std::string_view bytes, std::string_view words) {
  size_t number = 0;
  try {
    file.load(bytes);
  } catch (const Error& error) {
    std::string_view message = error.what();
    take_until(message, words);
    std::from_chars(message.data(), message.data() + message.size(), number);
  }
  return number;
}

/// Content without the magic is a header's line, and bytes to repeat for as long as it calls for.
std::string npy_file(const FileInput& file) {
  std::string_view data = file.content;
  if (data.starts_with(kNpyMagic[0])) return std::string(data);
  const std::string header = std::string(take_until(data, "\n")) + '\n';
  const auto version = static_cast<uint16_t>(header.size() % 3 + 1);
  std::string bytes = std::string(kNpyMagic) + bytes_of(version) +
                      bytes_of(header.size()).substr(0, version == 1 ? 2 : 4) + header;
  const size_t size = std::min<size_t>(number_in_refusal(file, bytes, "calls for "), 4096);
  for (size_t i = 0; i < size; ++i) bytes += data.empty() ? '\0' : data[i % data.size()];
  return bytes;
}

void run_npy(std::string_view input) {
  const FileInput file(input, "npy");
  const auto array = file.try_load(npy_file(file));
  if (!array) return;
  check_array(*array);
  const FileOptions plain{.format = "npy"};
  const auto saved = attempt([&] { return save_bytes(*array, plain); });
  if (file.is_typed() || file.options.format != "npy") return;
  if (!attempt([&] { return tree_of(*array); })) return;
  expect(saved.has_value(), "an array that was loaded can be saved");
  expect(same(tree_of(*array), tree_of(load_bytes(*saved, plain))), ".npy keeps the values");
}

Inputs npy_seeds() {
  Inputs seeds = written("npy", test::kRareNumbers | test::kFixedText | test::kStructs, 200);
  for (size_t i = 4; i < seeds.size(); ++i) {
    std::string_view data = std::string_view(seeds[i]).substr(seeds[i].find("{'descr"));
    const std::string_view header = take_until(data, "\n");
    seeds[i] = std::string(header.substr(0, header.rfind('}') + 1)) + '\n' +
               std::string(data.substr(0, 32));
  }
  seeds.emplace_back(
      "{'descr': [(('title', u'\\xe9'), '>U2', (2,)), ('', '|V3'), ('b', [('c', '<i2')], 2)], "
      "'fortran_order': True, 'shape': (2L, 1)}");
  seeds.emplace_back("%dtype=float32\n{'descr': '>i2', 'fortran_order': False, 'shape': (3,)}\nab");
  return seeds;
}

// ---- .lam. Sections are given between marks, so that one can grow or shrink. ----

constexpr std::string_view kLamMagic = "\x89LAM\r\n\x1A\n";
constexpr std::string_view kMark = "\xFE\xED";
constexpr char kTypeSection = 1;
constexpr char kTypeAsText = 'T';

std::string checksum(std::string_view bytes, size_t seed = 0) {
  return bytes_of(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

size_t next_header(size_t position) { return (position + 32 + 63) / 64 * 64 - 32; }

/// Content without the magic is the file's flags and its sections. The first byte of a section has
/// its kind and, in the top bit, its flags. All sizes and checksums are then made right.
std::string lam_file(std::string_view content) {
  if (content.starts_with(kLamMagic[0])) return std::string(content);
  std::string flags(take_until(content, kMark));
  flags.resize(12);
  std::string bytes = std::string(kLamMagic) + bytes_of(uint32_t{1}) + flags;
  bytes += checksum(bytes);
  while (!content.empty()) {
    const std::string_view section = take_until(content, kMark);
    if (section.empty()) continue;
    auto first = static_cast<uint8_t>(section[0]);
    std::string data(section.substr(1));
    if (first == kTypeSection) data = with_type_checksum(data);
    if (first == kTypeAsText) {
      data = attempt([&] { return Type(data).serialize(); }).value_or("");
      first = kTypeSection;
    }
    bytes.resize(next_header(bytes.size()));
    const std::string header =
        bytes_of(first & 0x7F) + bytes_of(first >> 7) + bytes_of(data.size()) + checksum(data);
    bytes += header + checksum(header, bytes.size()) + data;
  }
  return bytes;
}

void run_lam(std::string_view input) {
  const FileInput file(input, "lam");
  const auto array = file.try_load(lam_file(file.content));
  if (!array) return;
  check_array(*array);
  const char* const others[] = {"csv", "json", "npy"};
  attempt([&] { return save_block(*array, {.format = others[input.size() % 3]}); });
}

Inputs lam_seeds() {
  Inputs seeds = written("lam", test::kAllSorts, 400);
  for (size_t i = 2; i < seeds.size(); ++i) {
    const std::string file = seeds[i];
    std::string& seed = seeds[i] = file.substr(12, 1);
    uint64_t size = 0;
    for (size_t at = 32; at < file.size(); at = next_header(at + 32 + size)) {
      std::memcpy(&size, &file[at + 8], sizeof size);
      const std::string data = file.substr(at + 32, size);
      seed += kMark;
      if (file[at] != kTypeSection) {
        seed += file[at] + data;
      } else if (i % 4 == 0) {
        seed += kTypeSection + data.substr(0, size - sizeof(uint64_t));
      } else {
        seed += kTypeAsText + Type::deserialize(data).str(LAM_STYLE_LOSSLESS);
      }
    }
    expect(contains(seed.substr(0, 4), "T") || lam_file(seed) == file || contains(file, kMark),
           "sections make up the file that they came from");
  }
  return seeds;
}

}  // namespace

const Target csv{run_csv, csv_seeds};
const Target npy{run_npy, npy_seeds};
const Target lam{run_lam, lam_seeds};

}  // namespace lamina::fuzz
