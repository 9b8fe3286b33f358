#include <algorithm>
#include <cmath>
#include <map>

#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "support/files.h"
#include "support/text.h"
#include "traces/json_text.h"
#include "traces/table.h"

namespace npuemu::cli {
namespace {

/// A layer is known by its name and by how many of that name come before it.
using LayerKey = std::pair<std::string, size_t>;

/// A profile's means for one inference.
struct SavedProfile {
  struct Row {
    double cycles = 0;
    std::string bound;
  };

  std::map<std::string, std::string> settings;
  std::vector<LayerKey> order;
  std::map<LayerKey, Row> layers;
  double cycles = 0;
};

SavedProfile summarise(const Json& root) {
  if (root.at("format_version") != 1) {
    fail(Status::bad_input, "its format_version is {}, and this release reads 1", json_text(root["format_version"]));
  }
  if (!root.value("timed", true)) fail(Status::bad_input, "it is of an --untimed run, so it has no cycles");
  const double inferences = std::max(1.0, root.at("counters").at("inferences").get<double>());
  SavedProfile profile{.settings = {{"npu", root.at("npu")}},
                       .cycles = root["counters"].at("npu_active_cycles").get<double>() / inferences};
  for (const auto& [key, value] : root.at("platform").items()) {
    profile.settings[key == "name" ? "platform" : key] =
        value.is_string() ? value.get<std::string>() : json_text(value);
  }
  std::map<std::pair<uint64_t, std::string>, size_t> uses;
  for (const Json& layer : root.at("layers")) {
    const std::string name = layer.at("name");
    const auto [row, is_new] = profile.layers.try_emplace({name, uses[{layer.value("inference", 0U), name}]++});
    if (is_new) profile.order.push_back(row->first);
    row->second = {row->second.cycles + layer.at("cycles").get<double>() / inferences, layer.value("bound", "")};
  }
  return profile;
}

SavedProfile read_profile(const std::string& path) {
  constexpr int kMaxDepth = 16;
  const Bytes file = read_file(path);
  return with_place(path, [&] {
    try {
      return summarise(Json::parse(decode_text(file), [](int depth, Json::parse_event_t, const Json&) {
        if (depth > kMaxDepth) fail(Status::bad_input, "it is nested deeper than a profile");
        return true;
      }));
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      fail(Status::bad_input, "it is not what --profile writes: {}", message.substr(message.find(' ') + 1));
    }
  });
}

std::string settings_table(const SavedProfile& before, const SavedProfile& after) {
  std::map<std::string, std::array<std::string, 2>> values;
  for (const auto& [key, value] : before.settings) values[key] = {value, "-"};
  for (const auto& [key, value] : after.settings)
    values.try_emplace(key, std::array<std::string, 2>{"-"}).first->second[1] = value;
  std::erase_if(values, [](const auto& entry) { return entry.second[0] == entry.second[1]; });
  if (values.empty()) return "The settings are the same.\n";
  Table table({"setting", ">before", ">after"});
  for (const auto& [key, pair] : values) table.add({key, pair[0], pair[1]});
  return table.text();
}

double percent_more(double before, double after) { return before == after ? 0 : 100 * (after - before) / before; }

std::vector<std::string> change_cells(const std::string& name, double before, double after) {
  const auto count = [](double cycles) { return with_commas(std::llround(std::abs(cycles))); };
  return {name, count(before), count(after), (after < before ? "-" : "+") + count(after - before),
          before == 0 ? "" : fmt::format("{:+.1f}%", percent_more(before, after))};
}

}  // namespace

void diff(const Options& options) {
  const SavedProfile before = read_profile(options.file);
  const SavedProfile after = read_profile(options.second_file);
  std::string failure;
  const auto hold_to = [&](double threshold, const std::string& what, double old_cycles, double new_cycles) {
    // Dividing rounds, and a change of exactly the threshold must pass.
    if (threshold < 0 || !failure.empty() || 100 * (new_cycles - old_cycles) <= threshold * old_cycles) return;
    failure = fmt::format("{} takes {:.2f}% more cycles, and the threshold is {}%", what,
                          percent_more(old_cycles, new_cycles), threshold);
  };
  hold_to(options.threshold, "the network", before.cycles, after.cycles);

  const auto is_shared = [&](const LayerKey& key) { return after.layers.contains(key); };
  if (options.layer_threshold >= 0 && std::ranges::none_of(before.order, is_shared)) {
    fail(Status::bad_input, "{} and {} share no layer's name, so --layer-threshold can check nothing", options.file,
         options.second_file);
  }

  Table table({"layer", ">before", ">after", ">change", ">", "bound"});
  size_t unchanged = 0;
  for (const LayerKey& key : before.order) {
    const SavedProfile::Row& old_row = before.layers.at(key);
    const auto found = after.layers.find(key);
    if (found == after.layers.end()) {
      table.add({key.first, with_commas(std::llround(old_row.cycles)), "-", "removed"});
    } else if (const SavedProfile::Row& new_row = found->second; new_row.cycles == old_row.cycles) {
      ++unchanged;
    } else {
      std::vector<std::string> cells = change_cells(key.first, old_row.cycles, new_row.cycles);
      cells.push_back(old_row.bound == new_row.bound ? new_row.bound : old_row.bound + " -> " + new_row.bound);
      table.add(std::move(cells));
      hold_to(options.layer_threshold, "layer " + key.first, old_row.cycles, new_row.cycles);
    }
  }
  for (const LayerKey& key : after.order) {
    if (!before.layers.contains(key))
      table.add({key.first, "-", with_commas(std::llround(after.layers.at(key).cycles)), "added"});
  }
  table.add(change_cells("total", before.cycles, after.cycles));
  print(fmt::format("{}\n{}{} layer{} unchanged\n", settings_table(before, after), table.text(), unchanged,
                    unchanged == 1 ? "" : "s"));
  if (!failure.empty()) fail(Status::expectation_failed, "{}: {}", options.second_file, failure);
}

}  // namespace npuemu::cli
