#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <clocale>
#include <csignal>
#include <thread>

#include "files/text_files.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

namespace fs = std::filesystem;

/// About 5 MB as text.
Array long_table() {
  std::string bytes = "n,name\n";
  for (int i = 0; i < 100000; ++i)
    bytes += std::to_string(i) + ",some words to fill the row of this table\n";
  return csv(bytes);
}

/// Stands in for a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &old_);
    const rlimit lower{bytes, old_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lower);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &old_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit old_{};
};

}  // namespace

TEST_CASE("the format comes from its name, the extension or the content") {
  const ScratchFolder folder;
  const Array table = array(R"([{"a": 1, "b": "x"}, {"a": 2, "b": "z"}])");
  for (const char* name : {"t.csv", "t.TSV", "t.json", "é (2).jsonl", "t.ndjson"}) {
    CAPTURE(name);
    save(folder.path(name), table);
    CHECK(same(load(folder.path(name)), table));
    CHECK(same(load(folder.write("plain", file_content(folder.path(name)))), table));
  }
  save(folder.path("t.csv"), table, {.format = "json"});
  CHECK(same(load(folder.path("t.csv"), {.format = "json"}), table));
  CHECK(save_bytes(table, {.name = "x.tsv"}) == "a\tb\n1\tx\n2\tz\n");
  CHECK(described(load_bytes("2.5\n")) == "float64 = 2.5");

  CHECK_FAILS(save(folder.path("t.xlsx"), table), VALUE, "the formats are");
  CHECK_FAILS(load_bytes("1", {.format = "xml"}), VALUE, "unknown format 'xml'");
  CHECK_FAILS(load_bytes("\x01\x02\x03\x04"), VALUE, "no format that Lamina reads");
  CHECK_FAILS(load(folder.write("z.csv", "\x1F\x8B\x08")), UNSUPPORTED,
              "z.csv: the file is compressed");
  CHECK_FAILS(load_bytes("PK\x03\x04"), UNSUPPORTED, "ZIP");
}

TEST_CASE("options are listed, and checked against the list") {
  for (int32_t i = 0; const lam_format_info* format = lam_format_at(i); ++i) {
    for (int32_t k = 0; const auto* setting = lam_format_setting_at(format->name, k); ++k) {
      CAPTURE(format->name, setting->name);
      if ((setting->flags & LAM_SETTING_LOAD) == 0) continue;
      CHECK_FAILS(load_bytes("", {.format = format->name, .settings = {{"what", "1"}}}), VALUE,
                  setting->name);
    }
  }
  CHECK(lam_format_setting_at("csv", 0)->name == std::string("delimiter"));
  CHECK(lam_format_setting_at("xml", 0) == nullptr);
  CHECK(lam_format_at(-1) == nullptr);
  CHECK_FAILS(saved(array("[1]"), "csv", {{"skip", "1"}}), VALUE,
              "unknown option 'skip' for saving csv");
  CHECK_FAILS(csv("a\n", {{"header", "maybe"}}), VALUE, "takes 'true' or 'false', not 'maybe'");
  CHECK_FAILS(csv("a\n", {{"skip", "-1"}}), VALUE, "whole number");
  CHECK_FAILS(csv("a\n", {{"delimiter", "::"}}), VALUE, "one character");
}

TEST_CASE("the system's errors have the path and errno") {
  const ScratchFolder folder;
  CHECK_FAILS(load(folder.path("no.csv")), IO, "no.csv: cannot open");
  CHECK_FAILS(load(folder.path()), IO, "cannot read");
  CHECK_FAILS(save(folder.path("no/x.csv"), array("[1]")), IO, "x.csv: cannot create");
  CHECK_FAILS(save(folder.path(), array("[1]"), {.format = "csv"}), IO, "cannot open");
  CHECK_FAILS(load(folder.write("a.json", "1") + '\0'), VALUE, "NUL");
  lam_array* result = nullptr;
  lam_error* error = lam_load(folder.path("no.csv").c_str(), nullptr, &result);
  CHECK(lam_error_code(error) == ENOENT);
  lam_error_release(error);
  CHECK_FAILS(check(lam_load(nullptr, nullptr, &result)), VALUE, "'path' is NULL");
}

TEST_CASE("descriptors are read from their position, and pipes work both ways") {
  const ScratchFolder folder;
  const int file = ::open(folder.write("x", "skip[1, 2]").c_str(), O_RDONLY);
  ::lseek(file, 4, SEEK_SET);
  CHECK(text(load_fd(file)) == "[1, 2]");
  CHECK(::lseek(file, 0, SEEK_CUR) == 10);
  ::close(file);

  const Array table = long_table();
  const std::string fifo = folder.path("pipe.csv");
  REQUIRE(::mkfifo(fifo.c_str(), 0600) == 0);
  std::jthread writer([&] { save(fifo, table); });
  CHECK(same(load(fifo), table));
  CHECK(fs::is_fifo(fifo));
}

TEST_CASE("saving keeps permissions and follows links") {
  const ScratchFolder folder;
  const std::string path = folder.write("data.json", "old");
  fs::permissions(path, fs::perms(0640));
  fs::create_symlink("data.json", folder.path("link.json"));
  save(folder.path("link.json"), array("[1]"));
  CHECK(file_content(path) == "[1]\n");
  CHECK(fs::is_symlink(folder.path("link.json")));
  CHECK(fs::status(path).permissions() == fs::perms(0640));

  fs::create_symlink("new.json", folder.path("dangling.json"));
  save(folder.path("dangling.json"), array("[2]"));
  CHECK(file_content(folder.path("new.json")) == "[2]\n");
  CHECK(folder.file_count() == 4);

  const int open = ::open(path.c_str(), O_WRONLY | O_APPEND);
  save("/dev/fd/" + std::to_string(open), array("[3]"), {.format = "json"});
  save_fd(open, array("[4]"), {.format = "json"});
  ::close(open);
  CHECK(file_content(path) == "[1]\n[3]\n[4]\n");
}

TEST_CASE("a save that fails leaves the old file, and no other") {
  const Array table = long_table();
  for (const char* name : {"t.csv", "t.json", "t.jsonl"}) {
    const ScratchFolder folder;
    const std::string path = folder.write(name, "old");
    const auto save_to_full_disk = [&] {
      const FileSizeLimit limit(100000);
      save(path, table);
    };
    CHECK_FAILS(save_to_full_disk(), IO, "cannot write");
    const auto half_way = [](int64_t done, int64_t) { return done < 2000000; };
    CHECK_FAILS(save(path, table, {.progress = half_way}), CANCELLED, "cancelled");
    const auto at_the_end = [](int64_t done, int64_t total) { return done != total; };
    CHECK_FAILS(save(path, table, {.progress = at_the_end}), CANCELLED, "cancelled");
    CHECK_FAILS(save(path, array(R"([{"a": [nan]}])"), {.settings = {{"nonfinite", "error"}}}),
                VALUE, "");
    CHECK(file_content(path) == "old");
    CHECK(folder.file_count() == 1);
  }
}

TEST_CASE("loading reports progress on the calling thread, and can be cancelled") {
  const ScratchFolder folder;
  const Array table = long_table();
  for (const char* name : {"t.csv", "t.json", "t.jsonl"}) {
    CAPTURE(name);
    const std::string path = folder.path(name);
    save(path, table);
    const auto size = static_cast<int64_t>(fs::file_size(path));
    const auto caller = std::this_thread::get_id();
    std::vector<int64_t> reports;
    bool sound = true;
    load(path, {.progress = [&](int64_t done, int64_t total) {
           sound = sound && total == size && std::this_thread::get_id() == caller;
           reports.push_back(done);
           return true;
         }});
    CHECK(sound);
    CHECK(std::is_sorted(reports.begin(), reports.end()));
    CHECK(reports.back() == size);

    int refusals = 0;
    const auto cancel = [&](int64_t done, int64_t) { return done < size / 3 || ++refusals == 0; };
    CHECK_FAILS(load(path, {.progress = cancel}), CANCELLED, name);
    CHECK(refusals == 1);
    const auto raise = [](int64_t, int64_t) -> bool { throw std::range_error("stop"); };
    CHECK_THROWS_AS(load(path, {.progress = raise}), std::range_error);
  }
}

TEST_CASE("a locale with a decimal comma has no effect") {
  const ScratchFolder folder;
  // Only the numbers of this locale are defined, so localedef warns, and writes it all the same.
  const std::string source = folder.write(
      "source",
      "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  const std::string command =
      "localedef -c -i '" + source + "' '" + folder.path("comma") + "' >/dev/null 2>&1";
  const int status = std::system(command.c_str());
  ::setenv("LOCPATH", folder.path().c_str(), 1);
  const bool found = std::setlocale(LC_NUMERIC, "comma") != nullptr;
  ::unsetenv("LOCPATH");
  if (!found) {
    WARN("skipped: localedef made no locale, with status " << status);
    return;
  }
  const std::string from_json = saved(load_bytes("[1.5,2,25e-1]"), "json");
  const std::string from_csv = saved(csv("x\n1.5\n2\n25e-1\n"), "csv");
  const std::string printed = load_bytes("[1.5,2,25e-1]").str();
  const std::string type = Type("categorical(1.5,2,25e-1)").str();
  const std::string mark = std::localeconv()->decimal_point;
  std::setlocale(LC_NUMERIC, "C");
  CHECK(from_json == "[1.5, 2.0, 2.5]\n");
  CHECK(from_csv == "x\n1.5\n2.0\n2.5\n");
  CHECK(printed == "[1.5, 2.0, 2.5]");
  CHECK(type == "categorical(1.5, 2, 2.5)");
  CHECK(mark == ",");
}
