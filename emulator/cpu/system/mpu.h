#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "emulator/cpu/bus.h"

namespace npuemu::cpu {

/// How the data cache treats an address.
struct Caching {
  CachePolicy policy = CachePolicy::none;
  bool allocates_on_read = true;
  bool allocates_on_write = true;
};

/// The memory protection unit of Armv8-M, with the default map behind it.
class Mpu {
 public:
  /// What holds from `first` to `last`, which are around the address asked for.
  struct Permissions {
    uint32_t first = 0;
    uint32_t last = 0;
    bool reads = false;
    bool writes = false;
    bool executes = false;
    Caching caching;
    std::optional<uint32_t> region;
  };

  /// Who is asking.
  struct View {
    bool is_privileged = true;
    bool has_negative_priority = false;

    bool operator==(const View&) const = default;
  };

  static constexpr uint32_t kRegisterBytes = 0x38;

  explicit Mpu(unsigned regions) : regions_(regions) {}

  bool is_enabled() const { return control_ & kEnabled; }
  Permissions permissions_at(uint32_t address, View view) const;

  /// Offsets are from MPU_TYPE.
  uint32_t read(uint32_t offset);
  void write(uint32_t offset, uint32_t value);

 private:
  static constexpr uint32_t kEnabled = 1, kEnabledInFaults = 2, kDefaultMapBehind = 4;

  struct Region {
    uint32_t base = 0;
    uint32_t limit = 0;
  };

  /// Null for one that holds nothing.
  uint32_t* register_at(uint32_t offset);
  Caching caching_of(const Region& region) const;

  std::vector<Region> regions_;
  uint32_t control_ = 0;
  uint32_t selected_ = 0;
  std::array<uint32_t, 2> attributes_{};
};

}  // namespace npuemu::cpu
