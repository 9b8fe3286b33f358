// Energy, area and price for a terminal.
#pragma once

#include "traces/figures.h"

namespace npuemu {

/// With three digits and the prefix that suits it, such as "1.25 mJ".
std::string with_prefix(double value, std::string_view unit);

/// The parts of an energy or a power with their shares, and then what is not counted.
std::string parts_text(const Itemised& sum, std::string_view unit);

/// Each layer's mean energy by part, for a run that counts energy.
std::string energy_table(const Profile& profile);

/// The area, the price, and how far the figures can be trusted.
std::string chip_text(const Figures& figures);

/// The energy of a mean inference, its power and battery life at the rate, and the above. Empty without figures.
std::string figures_text(const Profile& profile);

}  // namespace npuemu
