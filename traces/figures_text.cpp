#include "traces/figures_text.h"

#include <fmt/format.h>

#include <cmath>

#include "support/text.h"
#include "traces/table.h"

namespace npuemu {
namespace {

std::string life_text(double hours) {
  if (hours < 48) return fmt::format("{:.1f} hours", hours);
  return hours < 24 * 730 ? fmt::format("{:.1f} days", hours / 24) : fmt::format("{:.1f} years", hours / 24 / 365.25);
}

std::string duty_text(const Figures& figures, const Duty& duty) {
  std::string text = fmt::format("at {:g} a second: ", duty.rate_hz);
  if (!duty.watts) {
    return text + fmt::format("that rate cannot be kept, since it takes {:.1f}% of the time\n", 100 * duty.busy_share);
  }
  if (duty.watts->parts.empty()) return text + "no part of the power has a figure\n";
  const bool is_whole = duty.watts->missing.empty();
  text +=
      fmt::format("{}{} mean power, busy for {:.3g}% of the time and {} for the rest", is_whole ? "" : "at least ",
                  with_prefix(duty.watts->sum(), "W"), 100 * duty.busy_share, figures.sleep_watts ? "asleep" : "idle");
  if (duty.battery_hours) {
    text += fmt::format("\nbattery life: {}{}", is_whole ? "" : "at most ", life_text(*duty.battery_hours));
  }
  return text + "\n";
}

std::string energy_text(const Profile& profile) {
  const Figures& figures = *profile.run->figures;
  if (!figures.has_energy) return "";
  if (!profile.run->timed) return "energy: unknown, since the run is untimed\n";
  const Usage usage = usage_of(*profile.run, profile.total(), profile.inferences);
  const Itemised energy = energy_of(figures, usage);
  std::string text = "energy: unknown\n";
  if (!energy.parts.empty()) {
    text = fmt::format("energy: {}{} an inference, {} while it runs\n", energy.missing.empty() ? "" : "at least ",
                       with_prefix(energy.sum(), "J"), with_prefix(energy.sum() / usage.awake_seconds, "W"));
  }
  text += parts_text(energy, "J");
  if (figures.rate_hz) return text + duty_text(figures, duty_of(figures, usage, *figures.rate_hz));
  return text + (figures.battery_joules ? "battery life: it needs a rate, which --rate gives\n" : "");
}

std::string total_text(std::string_view title, const std::optional<Itemised>& sum, std::string_view unit) {
  if (!sum) return "";
  if (!sum->missing.empty()) {
    return printable(fmt::format("{}: none, since there is no figure for {}", title, fmt::join(sum->missing, ", "))) +
           "\n";
  }
  std::vector<std::string> parts;
  for (const Itemised::Part& part : sum->parts) parts.push_back(fmt::format("{} {:g}", part.name, part.amount));
  return printable(fmt::format("{}: {:g}{}{} ({})", title, sum->sum(), unit.empty() ? "" : " ", unit,
                               fmt::join(parts, ", "))) +
         "\n";
}

}  // namespace

std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 5> kPrefixes{"", "m", "u", "n", "p"};
  size_t prefix = 0;
  for (; value != 0 && value < 0.9995 && prefix + 1 < kPrefixes.size(); ++prefix) value *= 1000;
  const int decimals = value == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}{}", value, decimals, kPrefixes[prefix], unit);
}

std::string parts_text(const Itemised& sum, std::string_view unit) {
  const double whole = sum.sum();
  Table table({"", "part", ">counted", ">share"});
  for (const Itemised::Part& part : sum.parts) {
    if (part.amount == 0) continue;
    table.add({"", part.name, with_prefix(part.amount, unit), fmt::format("{:.1f}%", 100 * part.amount / whole)});
  }
  const std::string text = whole == 0 ? "" : table.text();
  return sum.missing.empty()
             ? text
             : text + fmt::format("  not counted, for lack of a figure: {}\n", fmt::join(sum.missing, ", "));
}

std::string energy_table(const Profile& profile) {
  const auto energy_in = [&](const LayerCost& cost) {
    return energy_of(*profile.run->figures, usage_of(*profile.run, cost, profile.inferences));
  };
  Itemised whole = energy_in(profile.total());
  std::erase_if(whole.parts, [](const Itemised::Part& part) { return part.amount == 0; });
  std::vector<std::string> headings{">#"};
  for (const Itemised::Part& part : whole.parts) headings.push_back(">" + part.name);
  Table table(headings);
  const auto add_row = [&](std::string name, const Itemised& energy) {
    std::vector<std::string> cells{std::move(name)};
    for (const Itemised::Part& part : whole.parts) cells.push_back(with_prefix(energy.amount_of(part.name), "J"));
    table.add(std::move(cells));
  };
  for (size_t layer = 0; layer < profile.sums.size(); ++layer)
    add_row(std::to_string(layer), energy_in(profile.sums[layer]));
  add_row("total", whole);
  return table.text();
}

std::string chip_text(const Figures& figures) {
  return total_text("area", figures.area_mm2, "mm2") + total_text("price", figures.price, figures.currency) +
         fmt::format("figures: {}, {}\n", printable(figures.name), printable(figures.calibration));
}

std::string figures_text(const Profile& profile) {
  return profile.run->figures ? energy_text(profile) + chip_text(*profile.run->figures) : "";
}

}  // namespace npuemu
