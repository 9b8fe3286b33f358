#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace npuemu {

/// How a memory chooses among the masters that wait for it.
enum class Arbitration : uint8_t { first_come, round_robin, priority };
inline constexpr std::array<std::string_view, 3> kArbitrationNames{"first_come", "round_robin", "priority"};

struct InterconnectSettings {
  Arbitration arbitration = Arbitration::first_come;
  int npu_priority = 0;
  int npu_weight = 1;
};

/// A bus master other than the NPU: a camera, a display, or any stream. docs/platforms.md explains each member.
struct MasterSettings {
  enum class Direction : uint8_t { read, write };
  /// The rate of one that takes as much as it can get.
  static constexpr uint64_t kSaturating = UINT64_MAX;

  std::string name;
  std::string memory;
  uint64_t bytes_per_second = kSaturating;  ///< While it is active. 0 switches it off.
  int burst_bytes = 64;
  Direction direction = Direction::read;
  int priority = 0;      ///< The higher wins.
  int weight = 1;        ///< Bursts in one turn.
  int max_pending = 64;  ///< Bursts that can wait. What falls due beyond them is lost.
  /// It is active for the first part of each period; 0 for both if it always is.
  uint64_t period_ns = 0;
  uint64_t active_ns = 0;

  bool is_saturating() const { return bytes_per_second == kSaturating; }
  bool writes() const { return direction == Direction::write; }
  /// The part of the time in which it is active.
  double duty() const { return period_ns == 0 ? 1 : static_cast<double>(active_ns) / static_cast<double>(period_ns); }
};

}  // namespace npuemu
