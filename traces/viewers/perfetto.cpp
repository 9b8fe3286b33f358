#include <ostream>
#include <protozero/pbf_writer.hpp>

#include "traces/viewers/timeline.h"

namespace npuemu {
namespace {

using Message = protozero::pbf_writer;

// Field numbers of Perfetto's protos/perfetto/trace.
constexpr int kTracePacket = 1;
namespace packet_field {
constexpr int kTimestamp = 8, kSequenceId = 10, kTrackEvent = 11, kTrackDescriptor = 60;
}
namespace track_field {
constexpr int kUuid = 1, kName = 2, kParentUuid = 5, kCounter = 8, kChildOrdering = 11, kSiblingOrderRank = 12;
}
namespace event_field {
constexpr int kAnnotation = 4, kType = 9, kTrackUuid = 11, kName = 23, kCounterValue = 44, kFlow = 47, kEndingFlow = 48;
}
namespace annotation_field {
constexpr int kUnsigned = 3, kString = 6, kName = 10;
}
constexpr int kExplicitOrdering = 3;
enum class EventType : uint8_t { begin = 1, end = 2, instant = 3, counter = 4 };

/// Above every lane's number. The counters follow it.
constexpr uint64_t kRootUuid = uint64_t{1} << 20;
constexpr int kRankOfCounters = 100;

class PerfettoWriter final : public Timeline {
 public:
  explicit PerfettoWriter(const TraceTarget& target) : Timeline(target) {
    write_packet(packet_field::kTrackDescriptor, 0, [&](Message& track) {
      track.add_uint64(track_field::kUuid, kRootUuid);
      track.add_string(track_field::kName, fmt::format("{} on {}", run.npu, run.platform));
      track.add_enum(track_field::kChildOrdering, kExplicitOrdering);
    });
    if (target.level == TraceLevel::layers) return;
    for (int rate = 0; rate < std::ssize(kRateNames); ++rate) {
      write_track(kRootUuid + 1 + rate, kRateNames[rate], kRankOfCounters + rate, true);
    }
  }

 private:
  void declare(Lane lane, std::string_view name, int rank) override { write_track(lane, name, rank, false); }

  void write(Lane lane, const Slice& slice) override {
    write_event(lane, slice.end ? EventType::begin : EventType::instant, slice.start, [&](Message& event) {
      event.add_string(event_field::kName, slice.name.data(), slice.name.size());
      for (const auto& [name, value] : slice.arguments) {
        Message annotation(event, event_field::kAnnotation);
        annotation.add_string(annotation_field::kName, name.data(), name.size());
        if (const auto* text = std::get_if<std::string_view>(&value)) {
          annotation.add_string(annotation_field::kString, text->data(), text->size());
        } else {
          annotation.add_uint64(annotation_field::kUnsigned, std::get<uint64_t>(value));
        }
      }
    });
    // A viewer joins a flow's ends in the order of time, and the consumer may be issued before the DMA starts.
    if (!slice.end) return;
    write_event(lane, EventType::end, *slice.end, [&](Message& event) {
      if (slice.flow_out) event.add_fixed64(event_field::kFlow, *slice.flow_out);
      for (const uint64_t flow : slice.flows_in) event.add_fixed64(event_field::kEndingFlow, flow);
    });
  }

  void sample(size_t rate, Cycle time, double value) override {
    write_event(kRootUuid + 1 + rate, EventType::counter, time,
                [&](Message& event) { event.add_double(event_field::kCounterValue, value); });
  }

  void write_track(uint64_t uuid, std::string_view name, int rank, bool is_counter) {
    write_packet(packet_field::kTrackDescriptor, 0, [&](Message& track) {
      track.add_uint64(track_field::kUuid, uuid);
      track.add_string(track_field::kName, name.data(), name.size());
      track.add_uint64(track_field::kParentUuid, kRootUuid);
      track.add_int32(track_field::kSiblingOrderRank, rank);
      if (is_counter) track.add_message(track_field::kCounter, "", 0);
    });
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
    buffer_.clear();
    {
      Message trace(buffer_);
      Message packet(trace, kTracePacket);
      packet.add_uint64(packet_field::kTimestamp, time_of(when, run, 1'000'000'000));
      packet.add_uint32(packet_field::kSequenceId, 1);
      Message body(packet, field);
      fill(body);
    }
    out << buffer_;
  }

  std::string buffer_;
};

}  // namespace

std::unique_ptr<TraceSink> make_perfetto_writer(const TraceTarget& target) {
  return std::make_unique<PerfettoWriter>(target);
}

}  // namespace npuemu
