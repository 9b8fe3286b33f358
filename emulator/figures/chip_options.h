// The choices that make a chip what it is, and what a figure's terms come to for them.
#pragma once

#include "emulator/figures/figures_file.h"
#include "emulator/platform/keys.h"

namespace npuemu {

class ChipOptions {
 public:
  /// The platform must outlive it.
  explicit ChipOptions(const Platform& platform) : platform_(platform), scratch_(platform), keys_(scratch_) {}

  /// A term that has nothing for this chip's value is missing. An unknown key, or a value that it cannot have, is an
  /// error.
  Itemised add_up(const std::vector<Term>& terms);

  /// The hardware that the user chose and the terms say nothing of. It is not free for that.
  std::vector<std::string> chosen_without(const std::vector<Term>& terms);

  /// The same option has one name: keys of `ext` are those of the memory behind that port.
  std::string own_name_of(const std::string& key) const;

 private:
  using Value = decltype(Setting::value);

  Setting setting_of(const std::string& key);
  Value read_value(const std::string& key, const std::string& text);
  bool is_unbounded(const Setting& setting) const;
  std::optional<double> amount_of(const Term& term, const Setting& setting);

  const Platform& platform_;
  Platform scratch_;  ///< Takes a table's values in turn, which checks them as --set would.
  Keys keys_;
};

}  // namespace npuemu
