// Fits a figures file to one chip.

#include <fmt/format.h>

#include <algorithm>

#include "emulator/figures/chip_options.h"
#include "support/text.h"

namespace npuemu {
namespace {

/// A file that has sections must have this chip's, or a mistyped name would silently leave its figures out.
FiguresSection own_section(const FiguresFile& file, const Platform& platform) {
  if (file.platforms.empty()) return {};
  for (const std::string& name : {lower_case(platform.name), std::string(platform.preset)}) {
    if (const auto own = file.platforms.find(name); own != file.platforms.end()) return own->second;
  }
  std::string names;
  for (const auto& section : file.platforms) names.append(names.empty() ? "" : ", ").append(section.first);
  fail(Status::bad_input, "its platforms are {}, but this one is {}", names, platform.name);
}

/// The platform's own terms take the place of the common ones for the same options.
std::vector<Term> joined_terms(const std::string& name, const FiguresSection& common, const FiguresSection& own) {
  std::vector<Term> terms = own.totals.contains(name) ? own.totals.at(name).terms : std::vector<Term>{};
  if (!common.totals.contains(name)) return terms;
  for (const Term& term : common.totals.at(name).terms) {
    if (std::ranges::count(terms, term.key, &Term::key) == 0) terms.push_back(term);
  }
  return terms;
}

void require_memory(const Figures& figures, const std::string& part, const Formula& formula) {
  const size_t dot = part.find('.');
  if (dot == std::string::npos || std::ranges::count(figures.memories, part.substr(0, dot)) != 0) return;
  fail(Status::bad_input, "{}: the chip has no memory '{}'; there are {}", formula.place, part.substr(0, dot),
       fmt::format("{}", fmt::join(figures.memories, ", ")));
}

/// They replace those that `figures` has.
void take_energies(const FiguresSection& section, ChipOptions& chip, Figures& figures) {
  std::set<std::string> parts;
  for (const auto& [name, formula] : section.picojoules) {
    const std::string part = chip.own_name_of(name);
    require_memory(figures, part, formula);
    if (!parts.insert(part).second) fail(Status::bad_input, "{}: {} is given twice, once as ext", formula.place, part);
    figures.picojoules.erase(part);
    if (const std::optional<double> amount = chip.add_up(formula.terms).total()) figures.picojoules[part] = *amount;
  }
  for (const auto& [state, formula] : section.milliwatts) {
    const std::optional<double> milliwatts = chip.add_up(formula.terms).total();
    (state == "idle" ? figures.idle_watts : figures.sleep_watts) =
        milliwatts ? std::optional(*milliwatts / 1000) : std::nullopt;
  }
  figures.has_energy |= !section.picojoules.empty() || !section.milliwatts.empty();
}

/// Without a figure for sleep a chip stays idle, so one that cannot be worked out must not pass for none.
void require_sleep(const FiguresSection& section, ChipOptions& chip) {
  const auto sleep = section.milliwatts.find("sleep");
  if (sleep == section.milliwatts.end()) return;
  const Itemised sum = chip.add_up(sleep->second.terms);
  if (sum.missing.empty()) return;
  fail(Status::bad_input, "{} has no figure for {}", sleep->second.place, sum.missing.front());
}

}  // namespace

Figures figures_for(const FiguresFile& file, const Platform& platform) {
  Figures figures{.name = file.name,
                  .calibration = file.calibration,
                  .currency = file.currency,
                  .battery_joules = file.battery_joules,
                  .rate_hz = file.rate_hz};
  for (const MemoryDescription& memory : platform.memories) figures.memories.push_back(memory.name);
  figures.memories.emplace_back(Figures::kCache);
  with_place(file.name, [&] {
    const FiguresSection own = own_section(file, platform);
    ChipOptions chip(platform);
    take_energies(file.common, chip, figures);
    take_energies(own, chip, figures);
    require_sleep(own.milliwatts.contains("sleep") ? own : file.common, chip);
    const auto total = [&](const std::string& name) -> std::optional<Itemised> {
      const std::vector<Term> terms = joined_terms(name, file.common, own);
      if (terms.empty()) return std::nullopt;
      Itemised sum = chip.add_up(terms);
      std::ranges::move(chip.chosen_without(terms), std::back_inserter(sum.missing));
      return sum;
    };
    figures.area_mm2 = total("area_mm2");
    figures.price = total("price");
  });
  return figures;
}

}  // namespace npuemu
