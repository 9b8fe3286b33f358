#pragma once

#include <iosfwd>
#include <memory>
#include <span>

#include "traces/trace_sink.h"

namespace npuemu {

/// Something that the user can do on this chip, measured by doing it.
struct Advice {
  std::string title;
  std::string options;  ///< That do it on the command line.
  double latency_seconds = 0;
};

/// What a report shows that a run does not tell by itself.
struct ReportExtras {
  std::vector<Advice> advice;   ///< The fastest first.
  std::optional<size_t> tried;  ///< How many changes were measured; nothing if none could be looked for.
  bool fits = true;             ///< If the network does not, the advice is whatever does, even if that is slower.
  std::vector<EnumArray<Port, uint64_t, kPortNames.size()>> live_bytes;  ///< For each layer.
  EnumArray<Port, double, kPortNames.size()> peak_bytes_per_cycle{};
};

/// Keeps the first inference of a run, and makes a page of it that needs no other file.
class Report final : public TraceSink {
 public:
  /// The description must outlive it.
  Report(std::string title, const RunDescription& run);
  ~Report() override;

  /// `findings` are those of all inferences.
  void write(std::span<const Finding> findings, const ReportExtras& extras, std::ostream& out);

 private:
  void command_done(const CommandEvent& command, const Cost& cost) override;
  void cpu_work_done(size_t layer, const CpuWork& work) override;
  void layer_ran(size_t layer, const LayerCost& cost) override;
  void inference_done(const std::vector<LayerCost>& layers) override;

  struct Kept;
  std::unique_ptr<Kept> kept_;
};

/// An offline page in the report's style. The script draws it from the JSON `data`, with the charts and the timeline.
void write_page(std::string data, std::string_view script, std::ostream& out);

}  // namespace npuemu
