// What a run's figures add to its profile. Each gives nothing for a run that has none.
#pragma once

#include "traces/figures.h"
#include "traces/json_text.h"

namespace npuemu {

/// The members `figures`, `area_mm2` and `price`, which depend on the chip alone.
Json json_of_chip(const Figures& figures);
/// Those and `energy`.
Json json_of_figures(const Profile& profile);
/// A layer's `energy_joules` and `energy_parts_joules`.
void add_energy_of_layer(const RunDescription& run, const LayerCost& cost, Json& layer);

}  // namespace npuemu
