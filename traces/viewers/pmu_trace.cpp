#include <boost/iostreams/filter/gzip.hpp>
#include <boost/iostreams/filtering_stream.hpp>

#include "traces/viewers/formats.h"

namespace npuemu {
namespace {

/// The reader times an operation from one QREAD that is an operation's offset to the next, in words. So an operation's
/// event is put where the share of the one before it ends.
class PmuTraceWriter final : public TraceSink {
 public:
  explicit PmuTraceWriter(const TraceTarget& target) {
    if (!target.run.npu.starts_with("ethos-u")) fail(Status::bad_input, "the FVP's PMU trace is for Ethos-U networks");
    out_.push(boost::iostreams::gzip_compressor());
    out_.push(target.out);
    out_ << R"({"traceEvents":[)";
  }

 private:
  void command_done(const CommandEvent& command, const Cost& cost) override {
    // The reader would give the time between jobs to the next operation.
    if (std::exchange(is_between_jobs_, false))
      idle_ += command.share_start - std::exchange(last_share_end_, command.share_start);
    past_last_ = command.offset + 4;
    if (command.is_transfer()) return;
    write_qread(command.offset, last_share_end_);
    last_share_end_ = command.share_start + cost.share();
  }

  void job_done(Cycle end) override {
    write_qread(past_last_, last_share_end_ = end);
    is_between_jobs_ = true;
  }
  void inference_done(const std::vector<LayerCost>& /*layers*/) override {}

  void write_qread(uint32_t offset, Cycle time) {
    out_ << fmt::format(R"({}{{"name":"qread","ph":"C","pid":"npu","tid":"qread","ts":{},"args":{{"qread":{}}}}})",
                        std::exchange(separator_, ",\n"), time - idle_, offset / 4);
  }

  void finish() override {
    out_ << "\n]}\n";
    out_.reset();
  }

  boost::iostreams::filtering_ostream out_;
  const char* separator_ = "\n";
  Cycle last_share_end_ = 0;
  Cycle idle_ = 0;
  bool is_between_jobs_ = true;
  uint32_t past_last_ = 0;
};

}  // namespace

std::unique_ptr<TraceSink> make_pmu_trace_writer(const TraceTarget& target) {
  return std::make_unique<PmuTraceWriter>(target);
}

}  // namespace npuemu
