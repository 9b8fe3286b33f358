#include "emulator/cli/exif.h"

#include <algorithm>

#include "support/text.h"

namespace npuemu::cli {
namespace {

/// 0 past the end.
size_t number_at(ByteView bytes, size_t offset, size_t size, bool big_endian) {
  if (!fits_within(offset, size, bytes.size())) return 0;
  size_t value = 0;
  for (size_t i = 0; i < size; ++i) value = value << 8 | bytes[offset + (big_endian ? i : size - 1 - i)];
  return value;
}

/// From 1 to 8, or 0 for none.
size_t code_in_exif(ByteView tiff) {
  constexpr std::string_view kSignature("Exif\0\0", 6);
  constexpr size_t kOrientationTag = 0x112, kEntryBytes = 12, kValueOffset = 8, kLongType = 4;
  if (as_text(tiff).starts_with(kSignature)) tiff = tiff.subspan(kSignature.size());
  const auto number = [&](size_t at, size_t size) {
    return number_at(tiff, at, size, as_text(tiff).starts_with("MM"));
  };
  const size_t directory = number(4, 4);
  const size_t entries = std::min(number(directory, 2), tiff.size() / kEntryBytes + 1);
  for (size_t n = 0; n < entries; ++n) {
    const size_t entry = directory + 2 + n * kEntryBytes;
    if (number(entry, 2) == kOrientationTag)
      return number(entry + kValueOffset, number(entry + 2, 2) == kLongType ? 4 : 2);
  }
  return 0;
}

/// The property is an attribute or an element.
size_t code_in_xmp(std::string_view xmp) {
  for (const std::string_view start : {"tiff:Orientation=\"", "tiff:Orientation='", "<tiff:Orientation>"}) {
    const size_t found = xmp.find(start);
    if (found != std::string_view::npos) return parse_unsigned(xmp.substr(found + start.size(), 1)).value_or(0);
  }
  return 0;
}

}  // namespace

Orientation orientation_of(const PictureMetadata& metadata) {
  size_t code = code_in_exif(metadata.exif);
  if (code == 0) code = code_in_xmp(metadata.xmp);
  return {.swaps_axes = code >= 5 && code <= 8,
          .mirrors_x = code == 2 || code == 3 || code == 7 || code == 8,
          .mirrors_y = code == 3 || code == 4 || code == 6 || code == 7};
}

Bytes decode_raw_profile(std::string_view text) {
  constexpr size_t kHeadingLines = 3;
  const std::vector<std::string_view> lines = lines_of(text);
  Bytes bytes;
  for (size_t n = kHeadingLines; n < lines.size(); ++n) {
    for (size_t at = 0; at + 2 <= lines[n].size(); at += 2) {
      bytes.push_back(parse_unsigned(std::string("0x").append(lines[n].substr(at, 2))).value_or(0));
    }
  }
  return bytes;
}

}  // namespace npuemu::cli
