#include "traces/perfetto.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <protozero/pbf_writer.hpp>

namespace npuemu {
namespace {

using Message = protozero::pbf_writer;

// Field numbers of Perfetto's protos/perfetto/trace.
constexpr int kTracePacket = 1;
namespace packet_field {
constexpr int kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kTrackDescriptor = 60;
}
namespace track_field {
constexpr int kUuid = 1, kName = 2, kParentUuid = 5, kChildOrdering = 11, kSiblingOrderRank = 12;
}
namespace event_field {
constexpr int kAnnotation = 4, kType = 9, kTrackUuid = 11, kName = 23;
}
namespace annotation_field {
constexpr int kUnsigned = 3, kString = 6, kName = 10;
}
constexpr int kExplicitOrdering = 3;
enum class EventType : uint8_t { begin = 1, end = 2, instant = 3 };

constexpr uint64_t kRootUuid = 1;

void annotate(Message& event, std::string_view name, const std::variant<uint64_t, std::string_view>& value) {
  Message annotation(event, event_field::kAnnotation);
  annotation.add_string(annotation_field::kName, name.data(), name.size());
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    annotation.add_string(annotation_field::kString, text->data(), text->size());
  } else {
    annotation.add_uint64(annotation_field::kUnsigned, std::get<uint64_t>(value));
  }
}

/// Slices of one Perfetto track must not overlap, so a row is as many lanes, all of one name, as it needs.
struct Row {
  struct Lane {
    uint64_t uuid;
    Cycle free_at;
  };

  std::string_view name;
  int rank = 0;
  std::vector<Lane> lanes;
};

class PerfettoWriter final : public TraceSink {
 public:
  PerfettoWriter(const RunDescription& run, std::ostream& out) : run_(run), out_(out) {
    write_packet(packet_field::kTrackDescriptor, 0, [&](Message& track) {
      track.add_uint64(track_field::kUuid, kRootUuid);
      track.add_string(track_field::kName, fmt::format("{} on {}", run.npu, run.platform));
      track.add_enum(track_field::kChildOrdering, kExplicitOrdering);
    });
    for (size_t engine = 0; engine < engines_.size(); ++engine) {
      engines_[engine] = {kEngineNames[engine], cpu_.rank + 1 + static_cast<int>(engine)};
      free_lane(engines_[engine], 0);
    }
  }

  void found(const Finding& finding) override {
    write_event(free_lane(findings_, finding.cycle).uuid, EventType::instant, finding.cycle, [&](Message& event) {
      event.add_string(event_field::kName, finding.kind);
      annotate(event, "message", finding.message);
      annotate(event, "usual_cause", finding.usual_cause);
    });
  }

  void command_done(const CommandEvent& command, const Cost& cost) override {
    for (size_t engine = 0; engine < engines_.size(); ++engine) {
      const Activity& activity = cost.engines[engine];
      if (activity.end == activity.start) continue;
      write_slice(engines_[engine], run_.layers[command.layer].name, activity.start, activity.end, [&](Message& event) {
        annotate(event, "command", command.kind);
        annotate(event, "command_offset", command.offset);
        if (activity.busy != 0) annotate(event, "busy_cycles", activity.busy);
      });
    }
  }

  void cpu_work_done(size_t layer, const CpuWork& work) override {
    write_slice(cpu_, run_.layers[layer].name, work.start, work.end, [&](Message& event) {
      annotate(event, "instructions", work.instructions);
      annotate(event, "estimated_cpu_cycles", work.cycles);
    });
  }

  void inference_done(const std::vector<LayerCost>& layers) override {
    std::vector<size_t> order(layers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t layer) { return layers[layer].start; });
    LayerCost total;
    for (const size_t layer : order) {
      write_layer(run_.layers[layer], layers[layer]);
      total += layers[layer];
    }
    write_slice(inferences_, fmt::format("inference {}", inferences_done_++), total.start, total.end,
                [&](Message& event) { annotate_cost(event, total); });
  }

 private:
  void write_layer(const Layer& layer, const LayerCost& cost) {
    if (layer.unit == Layer::Unit::cpu && run_.cpu_clock_hz == 0) {
      write_event(free_lane(cpu_, cost.start).uuid, EventType::instant, cost.start, [&](Message& event) {
        event.add_string(event_field::kName, layer.name);
        annotate(event, "kind", layer.kind);
      });
    } else if (cost.end != cost.start) {
      write_slice(layers_, layer.name, cost.start, cost.end, [&](Message& event) {
        annotate(event, "kind", layer.kind);
        annotate_cost(event, cost);
      });
    }
  }

  void annotate_cost(Message& event, const LayerCost& cost) const {
    annotate(event, "cycles", cost.share());
    annotate(event, "macs", cost.macs);
    annotate(event, "bound", cost.bound());
    for (size_t cause = 0; cause < kCauseNames.size(); ++cause) {
      if (cost.cycles[cause] != 0) annotate(event, fmt::format("{}_cycles", kCauseNames[cause]), cost.cycles[cause]);
    }
    for (size_t port = 0; port < kPortNames.size(); ++port) {
      const Traffic& traffic = cost.traffic[port];
      annotate(event, fmt::format("{}_read_bytes", kPortNames[port]), traffic.read.beats * run_.beat_bytes);
      annotate(event, fmt::format("{}_write_bytes", kPortNames[port]), traffic.write.beats * run_.beat_bytes);
    }
  }

  Row::Lane& free_lane(Row& row, Cycle start) {
    const auto lane = std::ranges::find_if(row.lanes, [&](const Row::Lane& lane) { return lane.free_at <= start; });
    if (lane != row.lanes.end()) return *lane;
    row.lanes.push_back({++last_uuid_, 0});
    write_packet(packet_field::kTrackDescriptor, 0, [&](Message& track) {
      track.add_uint64(track_field::kUuid, last_uuid_);
      track.add_string(track_field::kName, row.name.data(), row.name.size());
      track.add_uint64(track_field::kParentUuid, kRootUuid);
      track.add_int32(track_field::kSiblingOrderRank, row.rank);
    });
    return row.lanes.back();
  }

  template <typename Fill>
  void write_slice(Row& row, const std::string& name, Cycle start, Cycle end, const Fill& fill) {
    Row::Lane& lane = free_lane(row, start);
    lane.free_at = end;
    write_event(lane.uuid, EventType::begin, start, [&](Message& event) {
      event.add_string(event_field::kName, name);
      annotate(event, "start_cycle", start);
      annotate(event, "end_cycle", end);
      fill(event);
    });
    write_event(lane.uuid, EventType::end, end, [](Message&) {});
  }

  template <typename Fill>
  void write_event(uint64_t track_uuid, EventType type, Cycle when, const Fill& fill) {
    write_packet(packet_field::kTrackEvent, when, [&](Message& event) {
      event.add_enum(event_field::kType, static_cast<int>(type));
      event.add_uint64(event_field::kTrackUuid, track_uuid);
      fill(event);
    });
  }

  template <typename Fill>
  void write_packet(int field, Cycle when, const Fill& fill) {
    constexpr uint64_t kNanosecondsPerSecond = 1'000'000'000;
    buffer_.clear();
    {
      Message trace(buffer_);
      Message packet(trace, kTracePacket);
      packet.add_uint64(packet_field::kTimestamp, when / run_.clock_hz * kNanosecondsPerSecond +
                                                      when % run_.clock_hz * kNanosecondsPerSecond / run_.clock_hz);
      packet.add_uint32(packet_field::kSequenceId, 1);
      Message body(packet, field);
      fill(body);
    }
    out_ << buffer_;
  }

  const RunDescription& run_;
  std::ostream& out_;
  std::string buffer_;
  uint64_t last_uuid_ = kRootUuid;
  uint64_t inferences_done_ = 0;
  Row findings_{"findings", -1};
  Row inferences_{"inferences", 0};
  Row layers_{"layers", 1};
  Row cpu_{"cpu", 2};
  std::array<Row, kEngineNames.size()> engines_;
};

}  // namespace

std::unique_ptr<TraceSink> make_perfetto_writer(const RunDescription& run, std::ostream& out) {
  return std::make_unique<PerfettoWriter>(run, out);
}

}  // namespace npuemu
