#include "traces/figures_json.h"

namespace npuemu {
namespace {

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

Json parts_of(const Itemised& sum) {
  Json parts = Json::object();
  for (const Itemised::Part& part : sum.parts) parts[part.name] = part.amount;
  return parts;
}

Json json_of_total(const Itemised& sum) {
  return {{"total", or_null(sum.total())}, {"parts", parts_of(sum)}, {"missing", sum.missing}};
}

Json json_of_duty(const Duty& duty) {
  return {{"rate_hz", duty.rate_hz},
          {"busy_share", duty.busy_share},
          {"mean_power_watts", duty.watts ? or_null(duty.watts->counted()) : Json()},
          {"parts_watts", duty.watts ? parts_of(*duty.watts) : Json::object()},
          {"battery_life_hours", or_null(duty.battery_hours)}};
}

}  // namespace

Json json_of_chip(const Figures& figures) {
  Json members{{"figures", {{"name", figures.name}, {"calibration", figures.calibration}}}};
  if (figures.area_mm2) members["area_mm2"] = json_of_total(*figures.area_mm2);
  if (figures.price) (members["price"] = json_of_total(*figures.price))["currency"] = figures.currency;
  return members;
}

Json json_of_figures(const Profile& profile) {
  const RunDescription& run = *profile.run;
  if (!run.figures) return Json::object();
  Json members = json_of_chip(*run.figures);
  if (!counts_energy(run) || profile.inferences == 0) return members;
  const Usage usage = usage_of(run, profile.total(), profile.inferences);
  const Itemised energy = energy_of(*run.figures, usage);
  members["energy"] = {
      {"joules", or_null(energy.counted())}, {"parts_joules", parts_of(energy)}, {"not_counted", energy.missing}};
  if (const std::optional<double> rate = run.figures->rate_hz) {
    members["energy"]["at_rate"] = json_of_duty(duty_of(*run.figures, usage, *rate));
  }
  return members;
}

void add_energy_of_layer(const RunDescription& run, const LayerCost& cost, Json& layer) {
  if (!counts_energy(run)) return;
  const Usage usage = usage_of(run, cost);
  const Itemised energy = energy_of(*run.figures, usage);
  layer["energy_joules"] = or_null(energy.counted());
  layer["energy_parts_joules"] = parts_of(energy);
  layer["memory_bytes"] = Json::object();
  for (const auto& [name, bytes] : usage.memories) {
    layer["memory_bytes"][name] = {{"read", static_cast<uint64_t>(bytes.read)},
                                   {"written", static_cast<uint64_t>(bytes.written)}};
  }
}

}  // namespace npuemu
