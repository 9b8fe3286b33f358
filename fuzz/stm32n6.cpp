// An STM32N6's ways of starting from an image, the options of its devices, and what firmware writes to them.

#include <bit>

#include "emulator/firmware/board_choice.h"
#include "emulator/firmware/stm32n6/starter.h"
#include "emulator/peripherals/stm32n6/wiring.h"
#include "fuzz/fuzzers.h"

namespace npuemu::fuzz {
namespace {

/// A smaller flash is erased sooner.
const Platform& small_stm32n6() {
  static const Platform platform = [] {
    Platform made = firmware::choose_board({"stm32n6"}, "", "");
    std::ranges::find(made.memories, "xspi2", &MemoryDescription::name)->size_bytes = 2 << 20;
    return made;
  }();
  return platform;
}

struct BareBoard {
  explicit BareBoard(const Platform& platform) : chip(platform, observer), board(chip, observer.diagnostics) {
    board.races.describe = [](uint32_t, std::string_view verb, uint32_t) { return std::string(verb); };
  }

  ChipObserver observer;
  Chip chip;
  Board board;
};

}  // namespace

void stm32n6_image(ByteView input) {
  for (const char* way : {"", "rom"}) {
    allow_refusal([&] {
      const firmware::ImageSource source{scratch_file("image", input)};
      const firmware::Images images = firmware::read_images({&source, 1});
      BareBoard bare(small_stm32n6());
      firmware::stm32n6::Starter starter(bare.board, small_stm32n6(), images, way);
      load_images(images, bare.board.memories);
      starter.start();
      bare.board.start(images.entry);
    });
  }
}

/// A device's name and its options, a NUL, and then words in pairs: an offset in that device, and a value.
void stm32n6_devices(ByteView input) {
  constexpr uint32_t kAllGates = 0x56028a50, kLastGates = 0x56028a7c;
  constexpr uint64_t kPauseCycles = 100;
  const auto [text, writes] = split_at_nul(input);
  const std::string_view name = as_text(text).substr(0, as_text(text).find(' '));
  Platform platform = small_stm32n6();
  const auto device = std::ranges::find(platform.peripherals, name, &PeripheralDescription::name);
  // The NPU, which comes first, has a fuzzer of its own.
  if (device == platform.peripherals.end() || device == platform.peripherals.begin()) return;
  device->options += as_text(text).substr(name.size());
  allow_refusal([&, writes = writes] {
    BareBoard bare(platform);
    const auto write = [&](uint32_t address, uint32_t value) {
      bare.board.host().write_bus(address, std::bit_cast<std::array<uint8_t, 4>>(value), {});
    };
    for (uint32_t gates = kAllGates; gates <= kLastGates; gates += 4) write(gates, UINT32_MAX);
    for (size_t at = 0; at + 8 <= writes.size(); at += 8) {
      const uint32_t address = device->base_address + (load<uint32_t>(&writes[at]) & 0xffc);
      write(address, load<uint32_t>(&writes[at + 4]));
      std::array<uint8_t, 4> read_back{};
      bare.board.host().read_bus(address, read_back, {});
      bare.board.sleep_until(bare.board.processor.now() + kPauseCycles);
      bare.board.catch_up();
    }
    stm32n6::displayed_frame(bare.board.host());
  });
}

}  // namespace npuemu::fuzz
