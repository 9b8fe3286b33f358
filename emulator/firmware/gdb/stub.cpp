#include "emulator/firmware/gdb/stub.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/text.h"

namespace npuemu::gdb {
namespace {

constexpr const char *kOk = "OK", *kUnknown = "", *kMalformed = "E01", *kRefused = "E02";
constexpr size_t kMostWaitingPackets = 16;
/// That fit in a packet as digits.
constexpr uint32_t kMostBytesInReply = kMaxPacketBytes / 2 - 1;

/// What is before the first separator, and what is after it.
std::pair<std::string_view, std::string_view> split_at(std::string_view text, char separator) {
  const size_t at = std::min(text.find(separator), text.size());
  return {text.substr(0, at), text.substr(std::min(at + 1, text.size()))};
}

struct Range {
  uint32_t address;
  uint32_t size;
};

/// "ADDRESS,SIZE", cut off at the last address.
std::optional<Range> range_in(std::string_view text) {
  const auto [first, second] = split_at(text, ',');
  const std::optional<uint32_t> address = hex_number(first), size = hex_number(second);
  if (!address || !size) return std::nullopt;
  return Range{*address, static_cast<uint32_t>(std::min<uint64_t>(*size, (uint64_t{1} << 32) - *address))};
}

/// Those whose answer never changes, by their names.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kFixedAnswers{{
    {"qAttached", "1"},
    {"qC", "QC1"},
    {"qfThreadInfo", "m1"},
    {"qsThreadInfo", "l"},
    {"qSymbol", "OK"},
    {"vCont?", "vCont;c;C;s;S"},
}};

}  // namespace

void Stub::receive(std::string_view bytes) {
  bool has_repeated = false;
  for (const char byte : bytes) {
    switch (reader_.take(byte)) {
      case PacketReader::Event::packet:
        has_heard_ = true;
        if (acknowledges_) output_ += '+';
        if (waiting_.size() < kMostWaitingPackets) waiting_.push_back(reader_.packet());
        serve_waiting();
        break;
      case PacketReader::Event::damaged:
        if (acknowledges_) output_ += '-';
        break;
      case PacketReader::Event::repeat_wanted:
        if (acknowledges_ && !std::exchange(has_repeated, true)) output_ += last_sent_;
        break;
      case PacketReader::Event::interrupt:
        if (is_awaited()) wish_ = Wish::interrupt;
        break;
      case PacketReader::Event::none:
        break;
    }
  }
}

void Stub::serve_waiting() {
  for (; wish_ == Wish::stay && !waiting_.empty(); waiting_.pop_front()) {
    if (const Reply reply = serve(waiting_.front())) send(*reply);
  }
}

void Stub::halted(const Halt& halt) {
  constexpr std::array<std::string_view, 5> kReasons{"", "", "watch", "rwatch", "awatch"};
  last_halt_ = fmt::format("T{:02x}thread:1;", static_cast<int>(halt.signal));
  if (halt.watchpoint) {
    last_halt_ +=
        fmt::format("{}:{:x};", kReasons[static_cast<size_t>(halt.watchpoint->kind)], halt.watchpoint->address);
  }
  if (!is_awaited()) return;
  print(halt.message);
  send(last_halt_);
  wish_ = Wish::stay;
  serve_waiting();
}

void Stub::exited(int status) {
  if (is_awaited()) send(fmt::format("W{:02x}", status % 256 == 0 && status != 0 ? 1 : status & 0xff));
  wish_ = Wish::detach;
}

void Stub::print(std::string_view text) {
  for (size_t at = 0; at < text.size(); at += kMostBytesInReply) send('O' + to_hex(text.substr(at, kMostBytesInReply)));
}

Stub::Reply Stub::serve(std::string_view packet) {
  if (packet.empty()) return kUnknown;
  const std::string_view rest = packet.substr(1);
  const size_t registers = target_.registers().size();
  switch (packet[0]) {
    case '?':
      return last_halt_;
    case '!':
    case 'H':
    case 'T':
      return kOk;
    case 'c':
    case 's':
      return resume(packet[0], rest);
    case 'C':
    case 'S':  // The signal means nothing to firmware.
      return resume(packet[0], split_at(rest, ';').second);
    case 'D':
      wish_ = Wish::detach;
      return kOk;
    case 'k':
      wish_ = Wish::kill;
      return std::nullopt;
    case 'g': {
      std::string digits;
      for (size_t number = 0; number < registers; ++number) digits += register_in_hex(number);
      return digits;
    }
    case 'G':
      return write_registers(0, registers, rest);
    case 'p':
    case 'P': {
      const size_t number = hex_number(split_at(rest, '=').first).value_or(registers);
      if (number >= registers) return kMalformed;
      return packet[0] == 'p' ? register_in_hex(number) : write_registers(number, 1, split_at(rest, '=').second);
    }
    case 'm':
      return read_memory(rest);
    case 'M':
      return write_memory(split_at(rest, ':').first, from_hex(split_at(rest, ':').second));
    case 'X':
      return write_memory(split_at(rest, ':').first, std::string(split_at(rest, ':').second));
    case 'Z':
    case 'z':
      return set_point(rest, packet[0] == 'Z');
    default:
      return serve_named(packet);
  }
}

Stub::Reply Stub::serve_named(std::string_view packet) {
  constexpr std::string_view kDescription = "features:read:target.xml:";
  const std::string_view name = packet.substr(0, packet.find_first_of(":;,"));
  const std::string_view rest = packet.substr(std::min(name.size() + 1, packet.size()));
  for (const auto& [known, answer] : kFixedAnswers) {
    if (name == known) return std::string(answer);
  }
  if (name == "qSupported") {
    return fmt::format("PacketSize={:x};qXfer:features:read+;QStartNoAckMode+;vContSupported+", kMaxPacketBytes);
  }
  if (name == "qXfer" && rest.starts_with(kDescription)) return read_description(rest.substr(kDescription.size()));
  // The first action is that of the only thread.
  if (name == "vCont") return resume(rest.empty() ? ' ' : rest[0], "");
  if (name == "QStartNoAckMode") {
    acknowledges_ = false;
  } else if (name == "vKill") {
    wish_ = Wish::kill;
  } else if (name == "qRcmd") {
    const std::optional<std::string> command = from_hex(rest);
    if (!command) return kMalformed;
    print(target_.monitor(trim(*command)));
  } else {
    return kUnknown;
  }
  return kOk;
}

Stub::Reply Stub::resume(char action, std::string_view address) {
  const bool steps = action == 's' || action == 'S';
  const std::optional<uint32_t> start = hex_number(address);
  if ((!steps && action != 'c' && action != 'C') || (!address.empty() && !start)) return kMalformed;
  const std::span<const Register> registers = target_.registers();
  const auto pc = std::ranges::find(registers, "pc", &Register::name);
  if (start && pc != registers.end()) target_.write_register(pc - registers.begin(), *start);
  wish_ = steps ? Wish::step : Wish::run;
  return std::nullopt;
}

std::string Stub::register_in_hex(size_t number) const {
  std::array<uint8_t, sizeof(uint64_t)> bytes{};
  store(bytes.data(), target_.read_register(number));
  return to_hex(as_text(bytes).substr(0, target_.registers()[number].bytes));
}

std::string Stub::write_registers(size_t first, size_t count, std::string_view digits) {
  const std::string bytes = from_hex(digits).value_or("");
  // Some are views of others, so one that is written as it was must not undo a change.
  std::vector<std::pair<size_t, uint64_t>> changes;
  size_t at = 0;
  for (size_t number = first; number < first + count; ++number) {
    const size_t size = target_.registers()[number].bytes;
    if (size > bytes.size() - at) return kMalformed;
    uint64_t value = 0;
    std::memcpy(&value, &bytes[std::exchange(at, at + size)], size);
    if (value != target_.read_register(number)) changes.emplace_back(number, value);
  }
  if (at != bytes.size()) return kMalformed;
  for (const auto& [number, value] : changes) target_.write_register(number, value);
  return kOk;
}

std::string Stub::read_memory(std::string_view range) const {
  const std::optional<Range> wanted = range_in(range);
  if (!wanted) return kMalformed;
  const std::string bytes = target_.read_memory(wanted->address, std::min(wanted->size, kMostBytesInReply));
  return bytes.empty() ? kRefused : to_hex(bytes);
}

std::string Stub::write_memory(std::string_view range, const std::optional<std::string>& bytes) {
  const std::optional<Range> wanted = range_in(range);
  if (!wanted || !bytes || bytes->size() != wanted->size) return kMalformed;
  return bytes->empty() || target_.write_memory(wanted->address, *bytes) ? kOk : kRefused;
}

std::string Stub::set_point(std::string_view text, bool is_wanted) {
  const std::optional<uint32_t> kind = hex_number(split_at(text, ',').first);
  const std::optional<Range> range = range_in(split_at(split_at(text, ',').second, ';').first);
  if (!kind || !range || range->size == 0) return kMalformed;
  if (*kind > static_cast<uint32_t>(Point::Kind::access)) return kUnknown;
  return target_.set_point({static_cast<Point::Kind>(*kind), range->address, range->size}, is_wanted) ? kOk : kRefused;
}

std::string Stub::read_description(std::string_view range) const {
  const std::optional<Range> wanted = range_in(range);
  const std::string text = description_of(target_.registers());
  if (!wanted || wanted->address > text.size()) return kMalformed;
  const std::string part = text.substr(wanted->address, std::min(wanted->size, kMostBytesInReply));
  return (wanted->address + part.size() == text.size() ? 'l' : 'm') + part;
}

}  // namespace npuemu::gdb
