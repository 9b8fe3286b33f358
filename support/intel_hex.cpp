#include "support/intel_hex.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "support/error.h"
#include "support/text.h"

namespace npuemu {
namespace {

enum RecordType : uint8_t { kData, kEnd, kSegmentBase, kSegmentStart, kLinearBase, kLinearStart };

constexpr size_t kHeadBytes = 4;  // count, address, type
constexpr size_t kMaxSegments = 1 << 16;

constexpr uint8_t kNoDigit = 0xff;
constexpr auto kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (uint8_t n = 0; n < 16; ++n) {
    values[static_cast<uint8_t>("0123456789abcdef"[n])] = values[static_cast<uint8_t>("0123456789ABCDEF"[n])] = n;
  }
  return values;
}();

/// False unless the line is a colon and pairs of hexadecimal digits.
bool decode(std::string_view line, Bytes& record) {
  if (!line.starts_with(':') || line.size() % 2 == 0) return false;
  record.resize(line.size() / 2);
  const char* digits = line.data() + 1;
  unsigned all = 0;
  for (uint8_t& byte : record) {
    const unsigned high = kDigitValues[static_cast<uint8_t>(*digits++)];
    const unsigned low = kDigitValues[static_cast<uint8_t>(*digits++)];
    all |= high | low;
    byte = static_cast<uint8_t>(high << 4 | low);
  }
  return all != kNoDigit && record.size() > kHeadBytes;
}

}  // namespace

bool is_intel_hex(ByteView file) {
  const ByteView head = file.first(std::min<size_t>(file.size(), 64));
  Bytes record;
  return std::ranges::count(head, 0) == 0 && decode(trim(decode_text(head)).substr(0, 11), record);
}

std::vector<Segment> read_intel_hex(const std::string& name, ByteView file) {
  std::vector<Segment> segments;
  size_t number = 0;
  uint64_t base = 0;
  Bytes record;
  for (const std::string_view line : lines_of(with_place(name, [&] { return decode_text(file); }))) {
    ++number;
    if (line.empty()) continue;
    if (!decode(line, record) || record.size() != kHeadBytes + record[0] + 1) {
      fail(Status::bad_input, "{}:{}: this is not a whole record of Intel HEX", name, number);
    }
    if (std::accumulate(record.begin(), record.end(), 0) % 256 != 0) {
      fail(Status::bad_input, "{}:{}: this record's checksum is wrong", name, number);
    }
    const ByteView data = ByteView(record).subspan(kHeadBytes, record[0]);
    const uint8_t type = record[3];
    if (type == kEnd) return segments;
    if (type == kData) {
      const uint64_t address = base + (record[1] << 8 | record[2]);
      if (segments.empty() || segments.back().end() != address) segments.push_back({address, {}});
      if (segments.size() > kMaxSegments) {
        fail(Status::limit_reached, "{}:{}: this has over {} gaps", name, number, kMaxSegments);
      }
      segments.back().bytes.insert(segments.back().bytes.end(), data.begin(), data.end());
    } else if ((type == kSegmentBase || type == kLinearBase) && data.size() == 2) {
      base = (uint64_t{data[0]} << 8 | data[1]) << (type == kLinearBase ? 16 : 4);
    } else if (type != kSegmentStart && type != kLinearStart) {
      fail(Status::bad_input, "{}:{}: Intel HEX has no record of type {} with {} bytes", name, number, type,
           data.size());
    }
  }
  fail(Status::bad_input, "{}: the end record is missing, so the file has been cut short", name);
}

}  // namespace npuemu
