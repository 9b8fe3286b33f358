#include <ostream>

#include "traces/json_text.h"
#include "traces/viewers/timeline.h"

namespace npuemu {
namespace {

class ChromeWriter final : public Timeline {
 public:
  explicit ChromeWriter(const TraceTarget& target) : Timeline(target) {
    out << R"({"displayTimeUnit":"ns","traceEvents":[)" << '\n'
        << R"({"ph":"M","pid":1,"name":"process_name","args":{"name":)"
        << json_text(fmt::format("{} on {}", run.npu, run.platform)) << "}}";
  }

 private:
  /// Whole nanoseconds, so that a viewer's own rounding cannot make neighbours overlap.
  uint64_t nanoseconds(Cycle time) const { return time_of(time, run, 1'000'000'000); }
  static std::string microseconds(uint64_t nanoseconds) {
    return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
  }

  void event(char phase, Lane lane, Cycle time, std::string_view name, std::string_view more) {
    out << fmt::format(",\n{{\"ph\":\"{}\",\"pid\":1,\"tid\":{},\"ts\":{},\"name\":{},{}}}", phase, lane,
                       microseconds(nanoseconds(time)), json_text(name), more);
  }

  void declare(Lane lane, std::string_view name, int rank) override {
    event('M', lane, 0, "thread_name", fmt::format(R"("args":{{"name":"{}"}})", name));
    event('M', lane, 0, "thread_sort_index", fmt::format(R"("args":{{"sort_index":{}}})", rank));
  }

  void write(Lane lane, const Slice& slice) override {
    std::string more =
        slice.end ? "\"dur\":" + microseconds(nanoseconds(*slice.end) - nanoseconds(slice.start)) : R"("s":"t")";
    more += R"(,"args":{)";
    for (const auto& [name, value] : slice.arguments) {
      const auto* text = std::get_if<std::string_view>(&value);
      more += fmt::format("{}\"{}\":{}", more.back() == '{' ? "" : ",", name,
                          text != nullptr ? json_text(*text) : std::to_string(std::get<uint64_t>(value)));
    }
    event(slice.end ? 'X' : 'i', lane, slice.start, slice.name, more + '}');
    // Each end of a flow is just inside the end of its slice, where the DMA is surely the earlier.
    const auto flow = [&](char phase, uint64_t id) {
      event(phase, lane, std::max(slice.start + 1, slice.end.value_or(0)) - 1, "dma",
            fmt::format(R"("cat":"dma","id":{},"bp":"e")", id));
    };
    if (slice.flow_out) flow('s', *slice.flow_out);
    for (const uint64_t id : slice.flows_in) flow('f', id);
  }

  void sample(size_t rate, Cycle time, double value) override {
    event('C', 0, time, kRateNames[rate], fmt::format(R"("args":{{"value":{}}})", value));
  }

  void finish() override { out << "\n]}\n"; }
};

}  // namespace

std::unique_ptr<TraceSink> make_chrome_writer(const TraceTarget& target) {
  return std::make_unique<ChromeWriter>(target);
}

}  // namespace npuemu
