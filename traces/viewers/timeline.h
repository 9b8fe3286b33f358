#pragma once

#include <span>
#include <variant>

#include "traces/viewers/code_time.h"
#include "traces/viewers/formats.h"
#include "traces/viewers/rates.h"

namespace npuemu {

/// Lays a run out as tracks of slices that follow or hold one another, for the formats that are made of those.
class Timeline : public TraceSink {
 public:
  explicit Timeline(const TraceTarget& target);

  /// For a caller that has tracks of its own, and no layers. Tracks are shown in the order that they are added, and
  /// their names must outlive the timeline.
  size_t add_track(std::string_view name);
  void add_slice(size_t own_track, std::string_view name, Cycle start, std::optional<Cycle> end);

 protected:
  /// Numbered from 1. A track has as many, all of its name, as its slices need.
  using Lane = uint64_t;

  struct Argument {
    std::string_view name;
    std::variant<uint64_t, std::string_view> value;
  };
  using Arguments = std::vector<Argument>;

  struct Slice {
    std::string_view name;
    Cycle start = 0;
    std::optional<Cycle> end;  ///< An instant has none.
    Arguments arguments;
    std::optional<uint64_t> flow_out;
    std::span<const uint64_t> flows_in;
  };

  /// Tracks are shown in the order of their ranks.
  virtual void declare(Lane lane, std::string_view name, int rank) = 0;
  virtual void write(Lane lane, const Slice& slice) = 0;
  virtual void sample(size_t rate, Cycle time, double value) = 0;

  const RunDescription& run;
  std::ostream& out;

 private:
  struct Track {
    std::string_view name;
    int rank = 0;
    std::vector<std::pair<Lane, Cycle>> lanes;  ///< Each with the time from which it is free.
  };

  bool wants_bursts() const override { return level_ == TraceLevel::bursts; }
  void burst_sent(const BurstEvent& burst) override;
  void command_done(const CommandEvent& command, const Cost& cost) override;
  void cpu_work_done(size_t layer, const CpuWork& work) override;
  void layer_ran(size_t layer, const LayerCost& cost) override;
  void found(const Finding& finding) override;
  void inference_done(const std::vector<LayerCost>& layers) override;

  Track track(std::string_view name) { return {name, tracks_++}; }
  void add(Track& to, Slice slice);
  void add_command(const CommandEvent& command, const Cost& cost);
  void add_span(Track& to, std::string_view name, std::string_view kind, const LayerCost& cost);
  void add_code(const CodeProfile::Track& spans, int rank);
  Arguments arguments_of(std::string_view kind, const LayerCost& cost) const;

  TraceLevel level_;
  int tracks_ = 0;
  Track findings_ = track("findings"), inferences_ = track("inferences"), layers_ = track("layers"),
        cpu_ = track("cpu"), interrupts_ = track("interrupts"), sleep_ = track("sleep"),
        operations_ = track("operations"), transfers_ = track("dma"), stalls_ = track("stalls");
  std::vector<Track> engines_;
  std::vector<Track> bursts_;
  std::vector<Track> own_tracks_;
  Lane lanes_ = 0;
  uint64_t inferences_done_ = 0;
  uint64_t flows_ = 0;
  std::map<uint32_t, std::vector<uint64_t>> flows_to_;  ///< By the offset of their consumer.
  Horizon horizon_;
  Rates rates_;
};

}  // namespace npuemu
