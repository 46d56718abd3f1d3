// A text file's content as UTF-8, whatever encoding it was saved in.
#pragma once

#include <cstdint>
#include <string_view>

#include "files/input.hpp"
#include "files/settings.hpp"

namespace lamina::files {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline constexpr lam_setting_info kEncodingSetting =
    setting_info("encoding", LAM_SETTING_LOAD,
                 "such as utf-8, utf-16le, windows-1250 or shift-jis; by default it is detected");

class Text {
 public:
  /// `legacy` lets text that is not UTF-8 be Windows-1252, if it reads well as that.
  Text(Input input, const Settings& settings, bool legacy);

  /// Valid UTF-8 without a byte order mark. kPadding bytes past its end can be read.
  std::string_view view() const noexcept { return view_; }

  /// Throws an error that has the line, column and byte of `place`, and shows it.
  [[noreturn]] void fail_at(const char* place, int32_t kind, std::string_view cause,
                            int32_t code = LAM_CODE_NONE) const;

 private:
  void transcode(const char* encoding);

  Block block_;
  std::string_view view_;
  bool transcoded_ = false;  // so positions are not those of the file
};

/// Whether the bytes begin as text does, in any encoding.
bool looks_like_text(std::string_view bytes);

/// Describes the well-known format that the bytes begin as, if Lamina does not read it.
std::string_view foreign_format(std::string_view bytes);
/// Throws if there is one.
void refuse_foreign_format(std::string_view bytes);

}  // namespace lamina::files
