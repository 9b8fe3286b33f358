#include "support/text.h"

#include <fast_float/fast_float.h>  // Before LLVM 20, libc++ has no from_chars for floats.

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "support/error.h"

namespace npuemu {

std::string_view decode_text(ByteView file) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  const std::string_view text = as_text(file);
  if (text.find('\0') != std::string_view::npos) {
    fail(Status::bad_input, "it holds NUL bytes, so it is binary or UTF-16; save it as UTF-8 text");
  }
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  // The next of each kind of line end. A search for one character is many times quicker than one for either.
  size_t feed = text.find('\n'), carriage = text.find('\r');
  for (size_t start = 0; start < text.size();) {
    if (feed < start) feed = text.find('\n', start);
    if (carriage < start) carriage = text.find('\r', start);
    const size_t end = std::min({feed, carriage, text.size()});
    lines.push_back(trim(text.substr(start, end - start)));
    start = end + (feed == end + 1 ? 2 : 1);
  }
  return lines;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::optional<uint64_t> parse_unsigned(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hexadecimal ? 16 : 10);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<double> parse_real(std::string_view text) {
  const char* const last = text.data() + text.size();
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.data(), last, value);
  return error == std::errc() && end == last && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    const bool starts_c1_control = byte == 0xc2 && i + 1 < text.size() && (text[i + 1] & 0xe0) == 0x80;
    if (byte < 0x20 || byte == 0x7f || starts_c1_control) {
      shown += fmt::format("\\x{:02x}", starts_c1_control ? static_cast<uint8_t>(text[++i]) : byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string with_commas(uint64_t value) {
  return value < 1000 ? std::to_string(value) : fmt::format("{},{:03}", with_commas(value / 1000), value % 1000);
}

std::string shape_text(std::span<const int64_t> shape) {
  std::string text;
  for (const int64_t extent : shape) text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  return text.empty() ? "scalar" : text;
}

}  // namespace npuemu
