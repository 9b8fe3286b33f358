// A user's figures for energy, area and price. docs/energy.md describes the file.
#pragma once

#include "emulator/platform/platform.h"
#include "traces/figures.h"

namespace npuemu {

/// What one option of the chip adds to a figure. It has a table, or else a number for any value or for `per` of it.
struct Term {
  std::string place;  ///< In the file, for errors.
  std::string key;    ///< "base", "npu", "platform" or a key of the platform.
  std::map<std::string, double> table;
  double amount = 0;
  double per = 0;
};

/// A figure as the file gives it, which is the sum of its terms.
struct Formula {
  std::string place;
  std::vector<Term> terms;
};

/// The figures for every chip, or those for one platform.
struct FiguresSection {
  std::map<std::string, Formula> picojoules;  ///< By part.
  std::map<std::string, Formula> milliwatts;  ///< "idle" and "sleep".
  std::map<std::string, Formula> totals;      ///< "area_mm2" and "price".
};

struct FiguresFile {
  std::string name;
  std::string calibration;
  std::string currency;
  std::optional<double> battery_joules;
  std::optional<double> rate_hz;
  FiguresSection common;
  std::map<std::string, FiguresSection> platforms;
};

/// Checks all that does not depend on the chip. Errors give the place within the text.
FiguresFile parse_figures(std::string_view text, std::string name);

/// One of models/figures by its name, or a file. Errors name it.
FiguresFile read_figures(const std::string& name_or_file);

/// The figures for this chip and its NPU, with its area and price. One that names nothing on the chip is an error.
Figures figures_for(const FiguresFile& file, const Platform& platform);

}  // namespace npuemu
