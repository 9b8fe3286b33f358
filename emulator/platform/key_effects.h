// Refuses a setting that can change nothing, so that nobody concludes from a run that it does not matter.
#pragma once

#include "emulator/platform/platform.h"

namespace npuemu {

/// What a platform is set up for. Each use has keys that mean nothing to it.
enum class PlatformUse : uint8_t {
  any,         ///< It is not known yet, and masters may still be added.
  no_board,    ///< It is one of those below, but not firmware.
  network,     ///< npuemu is the runtime and the driver.
  firmware,    ///< Those are the firmware's own.
  machine,     ///< They are the caller's, and there is no CPU.
  tlm_module,  ///< Likewise, and the memories belong to the caller's simulation.
};

/// Fails for a key that was given with --set or its like, and can have no effect. A file's keys pass, since one file
/// may serve several NPUs and uses.
void refuse_keys_without_effect(const Platform& platform, PlatformUse use);

/// The same for a network's part that is placed, but which the network lacks.
void refuse_place_of_missing_part(const Platform& platform, PlacedPart part, std::string_view why_missing);

/// For the reason why a key does nothing while `other` is as it is. It is empty if the user set that one too, as in a
/// sweep whose first point switches a cache off and keeps its other keys.
std::string unless_user_set(const Platform& platform, std::string_view other, std::string reason);

}  // namespace npuemu
