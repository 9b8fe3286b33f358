// The GPDMA and the HPDMA: sixteen channels with linked lists, repeated blocks and devices' requests.

#include <algorithm>

#include "emulator/peripherals/stm32n6/device.h"
#include "emulator/peripherals/stm32n6/types.h"
#include "support/integers.h"

namespace npuemu::stm32n6 {
namespace {

class Dma final : public Device {
 public:
  Dma(PeripheralHost& host, const PeripheralSettings& settings)
      : Device(host, settings, {}), has_compartments_(settings.number("compartments", 0) != 0) {}

 private:
  static constexpr uint32_t kSecure = 0, kPrivileged = 4, kRaised = 0xc, kRaisedSecure = 0x10;
  static constexpr uint32_t kFirstChannel = 0x50, kChannelBytes = 0x80, kChannels = 16;
  // Within a channel.
  static constexpr uint32_t kLbar = 0, kCid = 4, kFcr = 0xc, kSr = 0x10, kCr = 0x14, kTr1 = 0x40, kTr2 = 0x44,
                            kBr1 = 0x48, kSar = 0x4c, kDar = 0x50, kTr3 = 0x54, kBr2 = 0x58, kLlr = 0x7c;
  /// Flags of SR, whose enables are at the same places in CR.
  enum Flag : uint8_t { kDone = 8, kHalfDone, kBusError, kLinkError, kSettingError, kSuspended };
  /// Assumed: a word in each cycle at 200 MHz.
  static constexpr Picoseconds kTimeOfByte = 1250;

  struct Channel {
    uint32_t base = 0;
    uint32_t block_bytes = 0;  ///< As BNDT was given.
    Picoseconds free_at = 0;
    const Device* asker = nullptr;  ///< Null for a copy that waits for none.
    unsigned line = 0;
    Bytes fifo;
    std::array<uint32_t, 2> beats_in_burst{};  ///< Of the source, and of the destination.
  };

  uint32_t of(const Channel& channel, uint32_t offset) const { return at(channel.base + offset); }
  uint32_t bytes_left(const Channel& channel) const { return field(of(channel, kBr1), 0, 16); }
  uint32_t width(const Channel& channel, bool writes) const {
    return 1U << field(of(channel, kTr1), writes ? 16 : 0, 2);
  }
  bool is_active(const Channel& channel) const { return (of(channel, kCr) & 5) == 1; }
  void raise(const Channel& channel, Flag flag) { set_bit(channel.base + kSr, flag, true); }
  void stop(const Channel& channel) { set_bit(channel.base + kCr, 0, false); }
  void stop(const Channel& channel, Flag error) {
    raise(channel, error);
    stop(channel);
  }

  void connect() override {
    Device::connect();
    reset();
  }

  void reset() override {
    Device::reset();
    for (uint32_t n = 0; n < kChannels; ++n) channels_[n] = {kFirstChannel + kChannelBytes * n};
  }

  uint32_t read(uint32_t offset) override {
    if (offset == kRaised || offset == kRaisedSecure) {
      return interrupts() & (offset == kRaised ? ~at(kSecure) : at(kSecure));
    }
    const uint32_t number = (offset - kFirstChannel) / kChannelBytes;
    const bool is_idle = number < kChannels && offset == channels_[number].base + kSr && !is_active(channels_[number]);
    return at(offset) | uint32_t{is_idle};
  }

  void written(uint32_t offset, uint32_t value, uint32_t before) override {
    const uint32_t number = (offset - kFirstChannel) / kChannelBytes;
    if (number >= kChannels) return;
    Channel& channel = channels_[number];
    if (offset == channel.base + kSr) word(offset) = before;
    if (offset == channel.base + kFcr) word(channel.base + kSr) &= ~std::exchange(word(offset), 0);
    if (offset != channel.base + kCr) return;
    // Only a reset takes the enable back.
    word(offset) = bit(value, 1) ? value & ~7U : value | (before & 1);
    if (bit(value & ~before, 2) && bit(before, 0)) raise(channel, kSuspended);
    if (!is_active(channel) || (before & 5) == 1) return;
    channel.free_at = now();
    if (bit(before, 0)) return;
    channel.block_bytes = bytes_left(channel);
    if (channel.block_bytes == 0 && of(channel, kLlr) != 0) follow_link(channel);
    if (is_active(channel)) begin_item(channel);
  }

  Requester requester(const Channel& channel, bool is_secure) const {
    const unsigned number = (channel.base - kFirstChannel) / kChannelBytes;
    const uint32_t filter = of(channel, kCid);
    const unsigned compartment = !has_compartments_ ? 1 : bit(filter, 0) ? field(filter, 4, 3) : 0;
    return {Master::dma, is_secure && bit(at(kSecure), number), bit(at(kPrivileged), number),
            static_cast<uint8_t>(kFirstChannelMaster + compartment)};
  }

  void follow_link(Channel& channel) {
    constexpr std::array<std::pair<unsigned, uint32_t>, 8> kUpdates{
        {{31, kTr1}, {30, kTr2}, {29, kBr1}, {28, kSar}, {27, kDar}, {26, kTr3}, {25, kBr2}, {16, kLlr}}};
    const uint32_t link = of(channel, kLlr);
    uint32_t address = (of(channel, kLbar) & 0xffff0000) | (link & 0xfffc);
    word(channel.base + kBr1) |= channel.block_bytes;
    for (const auto& [number, offset] : kUpdates) {
      if (!bit(link, number)) continue;
      std::array<uint8_t, 4> bytes{};
      if (!host_.read_bus(std::exchange(address, address + 4), bytes, requester(channel, true))) {
        return stop(channel, kLinkError);
      }
      word(channel.base + offset) = load<uint32_t>(bytes.data());
    }
    channel.block_bytes = bytes_left(channel);
  }

  void begin_item(Channel& channel) {
    constexpr uint32_t kExchanges = 0x1c002000, kTriggers = 0x03000000;
    const unsigned number = (channel.base - kFirstChannel) / kChannelBytes, request = field(of(channel, kTr2), 0, 8);
    if (channel.block_bytes == 0 || channel.block_bytes % width(channel, false) != 0) {
      return stop(channel, kSettingError);
    }
    if ((of(channel, kTr1) & kExchanges) || (of(channel, kTr2) & kTriggers)) {
      fail(Status::not_modelled, "{}'s channel {} has a trigger or exchanges bytes, which is not modelled", title(),
           number);
    }
    channel.fifo.clear();
    channel.beats_in_burst = {};
    channel.asker = nullptr;
    if (bit(of(channel, kTr2), 9)) return;
    for (const Peripheral* other : host_.devices()) {
      const auto* device = dynamic_cast<const Device*>(other);
      if (const std::optional<unsigned> line = device ? device->line_of_request(request) : std::nullopt) {
        channel.asker = device;
        channel.line = *line;
        return;
      }
    }
    fail(Status::not_modelled, "{}'s channel {} waits for request {}, whose device is not modelled", title(), number,
         request);
  }

  /// When so many more of the source's bytes will have moved.
  std::optional<Picoseconds> time_of(const Channel& channel, uint32_t bytes) const {
    const Picoseconds own = channel.free_at + bytes * kTimeOfByte;
    if (channel.asker == nullptr) return own;
    const auto asked = channel.asker->time_of_requests(channel.line, ceil_div(bytes, width(channel, false)));
    return asked ? std::optional(std::max(own, *asked)) : std::nullopt;
  }

  uint32_t bytes_to_next_flag(const Channel& channel) const {
    const uint32_t left = bytes_left(channel), half = channel.block_bytes / 2;
    return round_up(std::max(left > half ? left - half : left, 1U), width(channel, false));
  }

  void catch_up() override {
    // It may write to the RCC, or to itself, and either brings it up to date first.
    if (std::exchange(is_moving_, true)) return;
    for (Channel& channel : channels_) {
      while (is_active(channel)) {
        const uint32_t bytes = channel.asker ? width(channel, false) : bytes_to_next_flag(channel);
        const Picoseconds time = time_of(channel, bytes).value_or(UINT64_MAX);
        if (time > now()) break;
        channel.free_at = time;
        for (uint32_t n = bytes / width(channel, false); n != 0 && is_active(channel); --n) move_beat(channel);
      }
    }
    is_moving_ = false;
  }

  bool access(Channel& channel, bool writes, MutableByteView bytes) {
    const uint32_t setting = of(channel, kTr1) >> (writes ? 16 : 0);
    const Requester who = requester(channel, bit(setting, 15));
    uint32_t& address = word(channel.base + (writes ? kDar : kSar));
    if (!(writes ? host_.write_bus(address, bytes, who) : host_.read_bus(address, bytes, who))) return false;
    if (!bit(setting, 3)) return true;
    address += bytes.size();
    uint32_t& beats = channel.beats_in_burst[writes];
    if (beats++ < field(setting, 4, 6)) return true;
    beats = 0;
    const uint32_t gap = field(of(channel, kTr3), writes ? 16 : 0, 13);
    address += bit(of(channel, kBr1), writes ? 29 : 28) ? -gap : gap;
    return true;
  }

  void move_beat(Channel& channel) {
    const uint32_t from = width(channel, false), to = width(channel, true), padding = field(of(channel, kTr1), 11, 2);
    const uint32_t before = bytes_left(channel), half = channel.block_bytes / 2;
    if (before < from) return stop(channel, kSettingError);
    std::array<uint8_t, 8> beat{};
    if (!access(channel, false, std::span(beat).first(from))) return stop(channel, kBusError);
    if (padding == 1) {
      const auto value = load<uint64_t>(beat.data());
      store<uint64_t>(beat.data(), to > from ? sign_extend(value, 8 * from) : value >> 8 * (from - to));
    }
    channel.fifo.insert(channel.fifo.end(), beat.begin(), beat.begin() + (padding >= 2 ? from : to));
    for (; channel.fifo.size() >= to; channel.fifo.erase(channel.fifo.begin(), channel.fifo.begin() + to)) {
      std::copy_n(channel.fifo.begin(), to, beat.begin());
      if (!access(channel, true, std::span(beat).first(to))) return stop(channel, kBusError);
      if (!is_active(channel)) return;
    }
    word(channel.base + kBr1) -= from;
    if (before > half && before - from <= half && raises_flags(channel)) raise(channel, kHalfDone);
    if (before == from) end_block(channel);
  }

  /// By TCEM: for each block, for each item of a list, or for the last.
  bool raises_flags(const Channel& channel) const {
    const uint32_t mode = field(of(channel, kTr2), 30, 2);
    return mode == 0 || (field(of(channel, kBr1), 16, 11) == 0 && (mode != 3 || of(channel, kLlr) == 0));
  }

  void end_block(Channel& channel) {
    const uint32_t sizes = of(channel, kBr1);
    if (raises_flags(channel)) raise(channel, kDone);
    if (field(sizes, 16, 11) != 0) {
      word(channel.base + kBr1) = sizes - 0x10000 + channel.block_bytes;
      for (const bool writes : {false, true}) {
        const uint32_t gap = field(of(channel, kBr2), writes ? 16 : 0, 16);
        word(channel.base + (writes ? kDar : kSar)) += bit(sizes, writes ? 31 : 30) ? -gap : gap;
      }
      return;
    }
    if (of(channel, kLlr) == 0) return stop(channel);
    follow_link(channel);
    if (bit(of(channel, kCr), 16)) stop(channel);
    if (is_active(channel)) begin_item(channel);
  }

  uint32_t interrupts() const override {
    uint32_t lines = 0;
    for (unsigned n = 0; n < kChannels; ++n) {
      lines |= uint32_t{(of(channels_[n], kSr) & of(channels_[n], kCr) & 0x7f00) != 0} << n;
    }
    return lines;
  }

  std::optional<uint64_t> next_event() const override {
    Picoseconds first = UINT64_MAX;
    for (const Channel& channel : channels_) {
      if (is_active(channel)) first = std::min(first, time_of(channel, bytes_to_next_flag(channel)).value_or(first));
    }
    return first == UINT64_MAX ? std::nullopt : event_at(first);
  }

  bool is_listening() const override {
    return std::ranges::any_of(channels_, [this](const Channel& channel) {
      return is_active(channel) && channel.asker != nullptr && channel.asker->may_request_on_input(channel.line);
    });
  }
  void poll() override { catch_up(); }
  bool acts_beyond_itself() const override { return true; }

  /// Its counts and addresses move between events too.
  ChangedBy changed_by(uint32_t offset) const override {
    const uint32_t place = (offset - kFirstChannel) % kChannelBytes;
    return place >= kBr1 && place <= kDar ? ChangedBy::anything : ChangedBy::events;
  }

  bool has_compartments_;
  bool is_moving_ = false;
  std::array<Channel, kChannels> channels_;
};

}  // namespace

PeripheralTypes dma_types() { return {{"stm32n6_dma", 0x1000, make_device<Dma>, "compartments"}}; }

}  // namespace npuemu::stm32n6
