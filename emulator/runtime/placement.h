// Decides where a program's buffers lie on a platform, and finds what does not fit.
#pragma once

#include "emulator/formats/program.h"
#include "emulator/platform/platform.h"
#include "traces/profile.h"

namespace npuemu {

/// Where the NPU finds a buffer.
struct Location {
  Address address = 0;
  Port port = Port::sram;
  Buffer::Role role = Buffer::Role::host;
  bool is_counted = false;  ///< All of it is among the bytes that the program uses.
  std::string memory;       ///< The names of those that hold it, with + between them.
};

struct Placement {
  std::vector<Location> locations;  ///< For each buffer.
  EnumArray<Port, uint64_t, kPortNames.size()> used_bytes{};
  std::vector<MemoryUse> memories;    ///< Those that it uses.
  std::vector<MemoryWindow> windows;  ///< For the platform.
  /// Why the places that the user chose cannot hold the program; empty if they can.
  std::string refusal;
  std::vector<Finding> findings;
};

/// By the platform's places and memory mode, clear of those to which `fixed` gives an address. A platform has no mode
/// if its networks are compiled for fixed addresses, and then each buffer has its own.
Placement place_buffers(const Program& program, const Platform& platform, const std::map<size_t, Address>& fixed);

/// The bytes that the program uses of a buffer at a fixed address. They may overlap one another.
std::vector<Run> runs_in_use(const Program& program, size_t buffer, const Location& location);

}  // namespace npuemu
