#pragma once

#include <array>
#include <string>
#include <vector>

#include "emulator/formats/relocatable/abi.h"
#include "support/bytes.h"

namespace npuemu::relocatable {

/// An address as it was linked: the top four bits say what the rest is an offset into.
struct LinkAddress {
  enum class Base : uint8_t { image = 2, ram = 4, weights = 8, external_ram = 9 };

  uint32_t word = 0;

  Base base() const { return static_cast<Base>(word >> 28); }
  uint32_t offset() const { return word & 0x0fff'ffff; }
};

struct Range {
  uint32_t start = 0;
  uint32_t end = 0;
};

/// Memory that the network was compiled to use.
struct Pool {
  enum class Place : uint8_t { with_weights, external_ram, fixed };

  std::string name;
  Place place = Place::fixed;
  bool is_filled = false;  ///< From the weights, when the binary is installed.
  bool is_cacheable = false;
  uint32_t weights_offset = 0;
  uint32_t address = 0;  ///< If it is fixed.
  uint32_t size = 0;
};

/// What a relocatable binary says of itself without being run. Every offset has been checked against the file.
struct Binary {
  std::string network;
  std::string version;
  uint32_t version_word = 0;
  uint32_t build = 0;
  uint32_t flags = 0;
  uint64_t file_bytes = 0;  ///< Up to the end of the last thing that it refers to.
  const Abi* abi = nullptr;
  const BufferLayout* buffer_layout = nullptr;
  bool has_debug_info = false;

  uint32_t code_bytes = 0;  ///< With the header and constants. The first contents of RAM follow them.
  uint32_t data_bytes = 0;
  uint32_t ram_bytes = 0;
  Range offset_table;  ///< In RAM.
  uint32_t context = 0;
  std::vector<LinkAddress> fix_ups;
  std::array<uint32_t, kEntries> entries{};  ///< In the image; 0 if the header has none.

  uint32_t weights_offset = 0;  ///< 0 if they are a file of their own.
  uint32_t weight_bytes = 0;
  uint32_t weight_crc = 0;
  uint32_t activation_bytes = 0;
  uint32_t external_ram_bytes = 0;
  std::vector<Pool> pools;

  uint32_t ram_in_place() const;
  uint32_t ram_when_copied() const;
  bool needs_weights() const { return weights_offset == 0 && weight_bytes != 0; }
  /// Fix-ups in the code can only be made in a copy.
  bool runs_in_place() const;
};

bool is_relocatable(ByteView file);
Binary read_binary(ByteView file);

}  // namespace npuemu::relocatable
