#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "emulator/neural_art/function/fabric.h"
#include "emulator/neural_art/function/register_bank.h"

namespace npuemu::neural_art {
namespace {

std::string context_text(bool enabled, uint32_t source, uint32_t frames) {
  const std::string name = source < strswitch::kSources ? unit_of_source(static_cast<int>(source)).name() : "?";
  if (frames == 0) return enabled ? name : "nothing";
  return fmt::format("{} {} of {}", enabled ? "take" : "drop", frames, name);
}

std::string route_text(uint32_t route) {
  using namespace strswitch;
  std::string first = context_text(kEn0.get(route) != 0, kLink0.get(route), kFrames0.get(route));
  if (kFrames0.get(route) == 0) return first;
  return fmt::format("({}, {})", first, context_text(kEn1.get(route) != 0, kLink1.get(route), kFrames1.get(route)));
}

std::string engine_text(const UnitRegisters& unit) {
  using namespace streng;
  const std::string shape = unit.is_set(kRaw) ? std::to_string(unit[kFsize])
                                              : fmt::format("{}x{}x{}", unit[kHeight], unit[kWidth], unit[kDepthSize]);
  std::string text =
      fmt::format("{} {:#010x}, {} x {} of {} bits", unit.is_set(kDir) ? "write" : "read", unit[kAddr],
                  unit.is_set(kSingle) ? 1 : unit[kLimit], shape, unit[kSize0] + unit[kSize1] + unit[kSize2]);
  if (unit.is_set(kFrameTriggerEn)) text += fmt::format(", after STRENG{}", unit[kFrameTriggerSource]);
  if (unit.is_set(kCacheable)) text += unit.is_set(kAlloc) ? ", cached" : ", cacheable";
  return text;
}

std::string convolution_text(const UnitRegisters& unit) {
  using namespace convacc;
  constexpr std::array kMultipliers{"16x16", "8x8", "16x8", "?"};
  std::string text =
      fmt::format("{} kernels of {}x{} on {}x{}x{}, stride {}x{}, {} bits", unit[kKernels], unit[kKernelHeight],
                  unit[kKernelWidth], unit[kHeight], unit[kWidth] / std::max(1, unit[kBatchDepth]), unit[kBatchDepth],
                  unit[kStrideY], unit[kStrideX], kMultipliers[unit[kSimd]]);
  if (unit.is_set(kDeepMode)) text += ", deep";
  if (unit.is_set(kDss2Mode)) text += ", stride-2 depthwise";
  if (unit.is_set(kFstat)) text += fmt::format(", features held for {} frames", unit[kFstatCount]);
  return text;
}

std::string arithmetic_text(const UnitRegisters& unit) {
  using namespace arith;
  constexpr std::array kFirst{"Ax + By + C", "min(x, y)", "max(x, y)"};
  constexpr std::array kEveryFourth{"?",     "x * y",  "x and y", "x or y", "not x",  "x xor y", "x = y",
                                    "x < y", "x <= y", "x > y",   "x >= y", "abs(x)", "sign(x)", "x between A and C",
                                    "?",     "?"};
  const int code = unit[kOp];
  std::string text = code < std::ssize(kFirst) ? kFirst[code] : kEveryFourth[code % 4 == 3 ? code / 4 : 0];
  if (code == 0 && !unit.is_set(kDualIn)) text = "Ax + C";
  if (unit.is_set(kVectorA) || unit.is_set(kVectorB) || unit.is_set(kVectorC)) text += " from a table";
  text += fmt::format(", >> {} to {} bits", unit[kResShift], 8 * unit[kOBytes]);
  if (unit.is_set(kClipOut))
    text += fmt::format(", clipped to {}..{}", unit.signed_value(kClipMin), unit.signed_value(kClipMax));
  return text;
}

std::string activation_text(const UnitRegisters& unit) {
  return std::array{"ReLU", "PReLU", "thresholded ReLU", "piecewise quadratic"}[unit[activ::kType]];
}

std::string pooling_text(const UnitRegisters& unit) {
  using namespace pool;
  const int global = static_cast<int>(Function::global_maximum);
  const char* name = std::array{"maximum", "minimum", "average", "?"}[std::min(unit[kType] % global, 3)];
  const std::string shape =
      fmt::format("{}x{}x{}", unit[kHeight], unit[kWidth] / std::max(1, unit[kBatchSize]), unit[kBatchSize]);
  if (unit[kType] >= global) return fmt::format("global {} of {}", name, shape);
  return fmt::format("{}x{} {} on {}, stride {}x{}", unit[kWindowHeight], unit[kWindowWidth], name, shape,
                     unit[kStrideY], unit[kStrideX]);
}

std::string unit_text(const UnitRegisters& unit) {
  const UnitType* type = unit.unit().type;
  if (type == &kStreng) return engine_text(unit);
  if (type == &kConvacc) return convolution_text(unit);
  if (type == &kArith) return arithmetic_text(unit);
  if (type == &kActiv) return activation_text(unit);
  return type == &kPool ? pooling_text(unit) : "not modelled";
}

/// Writes a line for each running unit, after those of its sources.
class GraphText {
 public:
  explicit GraphText(const RegisterBank& registers) : registers_(registers) {
    for (int engine = 0; engine < kStreng.count; ++engine) {
      if (registers[{&kStreng, engine}].is_set(streng::kDir)) visit(kStreng.source(engine));
    }
    for (int source = 0; source < strswitch::kSources; ++source) visit(source);
  }

  const std::string& text() const { return text_; }

 private:
  void visit(uint32_t source) {
    if (source >= strswitch::kSources) return;
    const Unit unit = unit_of_source(static_cast<int>(source));
    if (visited_[unit.page()] || !registers_[unit].running()) return;
    visited_[unit.page()] = true;
    std::string sources;
    for (int port = 0; port < unit.type->inputs; ++port) {
      const uint32_t route = registers_.route(unit, port);
      if (strswitch::kEn0.get(route) != 0) visit(strswitch::kLink0.get(route));
      if (strswitch::kEn1.get(route) != 0) visit(strswitch::kLink1.get(route));
      if (route != 0) sources += (sources.empty() ? " <- " : ", ") + route_text(route);
    }
    text_ += fmt::format("{}{}: {}\n", unit.name(), sources, unit_text(registers_[unit]));
  }

  const RegisterBank& registers_;
  std::array<bool, kPages> visited_{};
  std::string text_;
};

class Outliner {
 public:
  void take(const Access& access) {
    const bool writes = access.kind == Access::Kind::write;
    const uint32_t value = writes ? (registers_.read(access.offset) & ~access.mask) | (access.value & access.mask) : 0;
    const bool controls_engine =
        access.offset % kPageBytes == kCtrl.offset && unit_at(access.offset / kPageBytes).type == &kStreng;
    // The graph is whole when something waits for it or starts to take it down.
    const bool waits = access.kind == Access::Kind::poll && controls_engine && (access.mask & kRunning.mask()) != 0;
    const bool disables =
        writes && controls_engine && kEn.get(value) == 0 && kRunning.get(registers_.read(access.offset)) != 0;
    if (waits || disables || access.kind == Access::Kind::label) finish();
    if (access.kind == Access::Kind::label) epochs_.push_back({access.value, access.place, "copy", ""});
    if (!writes) return;
    registers_.write(access.offset, value);
    if (controls_engine && kEn.get(value) != 0) started_ = true;
  }

  std::vector<EpochOutline> result(uint32_t first_place) {
    finish();
    if (unlabelled_) epochs_.front().place = first_place;
    return std::move(epochs_);
  }

 private:
  void finish() {
    if (!std::exchange(started_, false)) return;
    if (epochs_.empty()) {
      epochs_.push_back({0, 0, "copy", ""});
      unlabelled_ = true;
    }
    epochs_.back().graph += GraphText(registers_).text();
    constexpr std::array<std::pair<const UnitType*, const char*>, 4> kKinds{
        {{&kConvacc, "conv"}, {&kPool, "pool"}, {&kArith, "arith"}, {&kActiv, "activ"}}};
    for (const auto& [type, kind] : kKinds) {
      for (int number = 0; number < type->count; ++number) {
        if (registers_[{type, number}].running()) epochs_.back().kind = kind;
      }
      if (epochs_.back().kind == kind) break;
    }
    for (int engine = 0; engine < kStreng.count; ++engine) registers_[{&kStreng, engine}].stop();
  }

  RegisterBank registers_;
  std::vector<EpochOutline> epochs_;
  bool started_ = false;
  bool unlabelled_ = false;
};

}  // namespace

std::vector<EpochOutline> outline_epochs(std::span<const Access> accesses) {
  Outliner outliner;
  for (const Access& access : accesses) outliner.take(access);
  return outliner.result(accesses.empty() ? 0 : accesses.front().place);
}

}  // namespace npuemu::neural_art
