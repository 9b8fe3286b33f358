#include "emulator/operators/cost.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "emulator/operators/work.h"

namespace npuemu {
namespace {

constexpr std::pair<std::string_view, std::string_view> kCostFiles[] = {
#include "operator-costs.inc"
};

/// Stands in for an operator that no table knows, such as a caller's own.
constexpr std::string_view kPlainestKind = "NEG";

struct CostTable {
  std::map<std::string, Measures, std::less<>> rows;
  /// An operator without a row takes so many times the cycles that were measured for another library, and so many more.
  double other_factor = 1;
  double other_call_cycles = 0;
};

struct CostTables {
  std::map<std::string, CostTable, std::less<>> by_name;
  std::map<std::string, std::string, std::less<>> like;  ///< A measured kind for each that is not.
};

CostTable read_cost_table(const nlohmann::json& file) {
  CostTable table{{}, file.value("other_factor", 1.0), file.value("other_call_cycles", 0.0)};
  for (const auto& [name, cycles] : file.at("rows").items()) {
    for (const auto& [key, measure] : kMeasures) table.rows[name].*measure = cycles.value(key, 0.0);
  }
  return table;
}

const CostTables& cost_tables() {
  static const CostTables tables = [] {
    CostTables all;
    for (const auto& [name, text] : kCostFiles) {
      const auto file = nlohmann::json::parse(text, nullptr, true, true);
      if (name != "derived") {
        all.by_name.emplace(name, read_cost_table(file));
        continue;
      }
      for (const auto& [measured, kinds] : file.at("like").items()) {
        for (const auto& kind : kinds) all.like.emplace(kind, measured);
      }
    }
    return all;
  }();
  return tables;
}

/// The measured type whose kernels are most alike.
std::string_view like_type(ElementType type) {
  return traits(type).bytes == 1 ? "int8" : traits(type).bytes == 2 ? "int16" : "float32";
}

const Measures* find_rates(const CostTable& table, std::string_view kind, const Work& work) {
  for (const std::string_view type :
       std::to_array<std::string_view>({traits(work.type).name, like_type(work.type), "", "int8", "float32"})) {
    for (const std::string_view variant : {work.variant, std::string_view()}) {
      if (const auto row = table.rows.find(row_name(kind, type, variant)); row != table.rows.end()) return &row->second;
    }
  }
  return nullptr;
}

double cycles_at(const Measures& rates, const Work& work) {
  double cycles = 0;
  for (const auto& [name, measure] : kMeasures) cycles += rates.*measure * work.amounts.*measure;
  return cycles;
}

/// The library's own table comes first. The file decides which framework runs, so the measured ones follow it.
double estimate(std::string_view kind, const Work& work, const CpuKernels& kernels) {
  const auto& [tables, like] = cost_tables();
  const std::string_view core = kernels.model == "cortex-m85" ? kernels.model : "cortex-m55";
  const auto measured = [&](std::string_view library) { return fmt::format("{}.{}", library, core); };
  auto found = tables.find(kernels.library);
  if (found == tables.end()) found = tables.find(measured(kernels.library));
  const CostTable& micro = tables.at(measured("tflite-micro"));
  const CostTable& own = found == tables.end() ? micro : found->second;

  const auto alike = like.find(kind);
  const std::string_view measured_kind = alike == like.end() ? kind : std::string_view(alike->second);
  for (const std::string_view name : {kind, measured_kind, kPlainestKind}) {
    if (const Measures* rates = find_rates(own, name, work)) return cycles_at(*rates, work);
    for (const CostTable* other : {&micro, &tables.at(measured("executorch")), &tables.at("assumed")}) {
      if (const Measures* rates = find_rates(*other, name, work)) {
        return own.other_call_cycles + own.other_factor * cycles_at(*rates, work);
      }
    }
  }
  throw std::logic_error(fmt::format("the cost tables have no row for {}", kPlainestKind));
}

}  // namespace

std::string row_name(std::string_view kind, std::string_view type, std::string_view variant) {
  std::string name(kind);
  for (const std::string_view part : {type, variant}) {
    if (!part.empty()) name.append(" ").append(part);
  }
  return name;
}

uint64_t estimate_cpu_cycles(const HostOperation& operation, const Program& program, const CpuKernels& kernels) {
  constexpr double kMostCycles = 0x1p48;  // Days, and no sum of them overflows.
  const double cycles = estimate(operation.kind, measure_work(operation, program), kernels);
  return static_cast<uint64_t>(std::clamp(std::round(cycles), 1.0, kMostCycles));
}

}  // namespace npuemu
