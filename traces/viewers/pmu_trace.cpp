#define ZLIB_CONST
#include <zlib.h>

#include <array>
#include <ostream>

#include "traces/viewers/formats.h"

namespace npuemu {
namespace {

class GzipWriter {
 public:
  explicit GzipWriter(std::ostream& out) : out_(out) {
    constexpr int kGzipHeader = 16, kMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kGzipHeader, kMemoryLevel,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter() { deflateEnd(&stream_); }

  void write(std::string_view text, bool is_last = false) {
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = text.size();
    do {
      std::array<char, 4096> packed;
      stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
      stream_.avail_out = packed.size();
      deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
      out_.write(packed.data(), std::ssize(packed) - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

 private:
  std::ostream& out_;
  z_stream stream_{};
};

/// The reader times an operation from one QREAD that is an operation's offset to the next, in words. So an operation's
/// event is put where the share of the one before it ends.
class PmuTraceWriter final : public TraceSink {
 public:
  explicit PmuTraceWriter(const TraceTarget& target) : out_(target.out) {
    if (!target.run.npu.starts_with("ethos-u")) fail(Status::bad_input, "the FVP's PMU trace is for Ethos-U networks");
    out_.write(R"({"traceEvents":[)");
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
    out_.write(fmt::format(R"({}{{"name":"qread","ph":"C","pid":"npu","tid":"qread","ts":{},"args":{{"qread":{}}}}})",
                           std::exchange(separator_, ",\n"), time - idle_, offset / 4));
  }

  void finish() override { out_.write("\n]}\n", true); }

  GzipWriter out_;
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
