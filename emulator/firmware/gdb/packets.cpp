#include "emulator/firmware/gdb/packets.h"

#include <fmt/format.h>

#include <charconv>

namespace npuemu::gdb {
namespace {

constexpr char kInterrupt = 3, kEscape = '}', kEscapeFlips = 0x20;

}  // namespace

PacketReader::Event PacketReader::take(char byte) {
  // No packet holds a '$', so one that was cut short does not swallow the next.
  if (byte == '$') {
    part_ = Part::body;
    packet_.clear();
    sum_ = 0;
    return Event::none;
  }
  if (part_ == Part::between)
    return byte == kInterrupt ? Event::interrupt : byte == '-' ? Event::repeat_wanted : Event::none;
  if (part_ == Part::second_digit) {
    part_ = Part::between;
    return hex_number(std::string{first_digit_, byte}) == sum_ ? Event::packet : Event::damaged;
  }
  if (part_ == Part::first_digit) {
    first_digit_ = byte;
    part_ = Part::second_digit;
  } else if (byte == '#') {
    part_ = Part::first_digit;
  } else if (packet_.size() == kMaxPacketBytes) {
    part_ = Part::between;
    return Event::damaged;
  } else {
    sum_ += byte;
    const bool is_escaped = part_ == Part::escaped;
    part_ = byte == kEscape && !is_escaped ? Part::escaped : Part::body;
    if (part_ == Part::body) packet_ += static_cast<char>(is_escaped ? byte ^ kEscapeFlips : byte);
  }
  return Event::none;
}

std::string framed(std::string_view packet) {
  std::string body;
  for (const char byte : packet) {
    const bool is_special = byte == '$' || byte == '#' || byte == '*' || byte == kEscape;
    if (is_special) body += kEscape;
    body += static_cast<char>(is_special ? byte ^ kEscapeFlips : byte);
  }
  uint8_t sum = 0;
  for (const char byte : body) sum += byte;
  return fmt::format("${}#{:02x}", body, sum);
}

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string digits;
  for (const unsigned char byte : bytes) digits += {kDigits[byte >> 4], kDigits[byte & 15]};
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  std::string bytes;
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const std::optional<uint32_t> byte = hex_number(digits.substr(0, 2));
    if (!byte) return std::nullopt;
    bytes += static_cast<char>(*byte);
  }
  return digits.empty() ? std::optional(bytes) : std::nullopt;
}

std::optional<uint32_t> hex_number(std::string_view digits) {
  uint32_t number = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number, 16);
  return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace npuemu::gdb
