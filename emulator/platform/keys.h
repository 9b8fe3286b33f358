// The names by which files and --set reach the members of a platform, with their ranges and meanings.
#pragma once

#include <variant>

#include "emulator/platform/platform.h"
#include "traces/profile.h"

namespace npuemu {

/// The origin of a value that was given with --set or its like, and not in a file.
inline constexpr std::string_view kSetByUser = "set by the user";

struct Key {
  std::string name;
  /// A byte is an enumeration, whose values are in the order of the choices.
  std::variant<int*, uint64_t*, std::string*, uint8_t*> value;
  uint64_t min = 0;
  uint64_t max = 0;
  std::string_view meaning;
  std::string_view origin = "default";  ///< Of its value until it is set.
  std::string_view choices;  ///< Each between spaces; empty for any text. Of a number, a word for UINT64_MAX.
  bool is_rare = false;      ///< It is listed only if it was set.
  std::string stands_for;    ///< The key that gives the same figure in other units. The later one holds.
};

/// The keys of one platform. It points into that, so nobody else may add a part to it while it lasts.
class Keys {
 public:
  static constexpr uint64_t kMaxCycles = 1'000'000;

  /// Those that decide how long an inference takes, and with `has_board` also those of the memory map, CPU and
  /// peripherals.
  explicit Keys(Platform& platform, bool has_board = true);

  /// An unknown key or a value outside the key's range is an error that names it. A master is made by its first key.
  void set(std::string_view key, std::string_view value, std::string_view origin);
  bool has_group(std::string_view group) const;
  std::vector<Setting> list() const;
  /// The rare ones too.
  const std::vector<Key>& all() const { return keys_; }

  // For NpuFamily::add_keys. A key that is there already stays as it is.

  void add(std::initializer_list<Key> keys);
  void add_cache_and_clock();
  /// Its rate, its latency and the mechanism of its kind.
  void add_speed(MemoryDescription& memory);
  /// A row for each constant of a timing model.
  template <typename Rows, typename Parameters>
  void add_timing(const Rows& rows, Parameters& parameters) {
    for (const auto& row : rows) {
      add({{"npu." + std::string(row.name), &(parameters.*row.member), static_cast<uint64_t>(row.min),
            static_cast<uint64_t>(row.max), row.meaning, row.origin}});
    }
  }

 private:
  void add_all();
  void add_cpu();
  void add_masters();
  void add_board();
  [[noreturn]] void fail_unknown(std::string_view name) const;

  Platform& platform_;
  bool has_board_;
  std::vector<Key> keys_;
};

/// The keys with their values. A profile leaves out the board.
std::vector<Setting> list_settings(Platform platform, bool has_board = false);

/// Fails if the figures of a memory's speed contradict each other.
void check_speed(const MemoryDescription& memory);

void require_power_of_two(std::string_view key, unsigned value);

}  // namespace npuemu
