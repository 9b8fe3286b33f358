#include "emulator/firmware/boards.h"

#include "support/text.h"

namespace npuemu::firmware {
namespace {

constexpr uint32_t kKiB = 1 << 10, kMiB = 1 << 20;

// clang-format off
constexpr std::array<BoardLayout, 3> kBoards{{
    {"corstone-300", "ethos-u55-128", {false, 0x10000000}, 512 * kKiB, 512 * kKiB, 2 * kMiB, 0, 2 * kMiB,
     0x48102000, 56, 0x48103000, 0x48103200, 0x49300000, 0x4930a000},
    {"corstone-310", "ethos-u55-256", {true, 0x11000000}, 32 * kKiB, 32 * kKiB, 2 * kMiB, 0, 4 * kMiB,
     0x40004000, 16, 0x48103000, 0x48103200, 0x49300000, 0x4930a000},
    {"corstone-320", "ethos-u85-256", {true, 0x11000000}, 32 * kKiB, 32 * kKiB, 128 * kKiB, 2 * kMiB, 4 * kMiB,
     0x40004000, 16, 0x40006000, 0x40006800, 0x48200000, 0x40310000},
}};
// clang-format on

}  // namespace

BoardLayout board_named(std::string_view name) {
  const std::string word = lower_case(name);
  for (const BoardLayout& board : kBoards) {
    const std::string number(board.name.substr(board.name.find('-') + 1));
    if (word == board.name || word == number || word == "sse-" + number) return board;
  }
  fail(Status::bad_input, "unknown board '{}'; choose from corstone-300, corstone-310, corstone-320", name);
}

}  // namespace npuemu::firmware
