#include <algorithm>
#include <cstring>

#include "emulator/neural_art/function/lanes.h"
#include "emulator/neural_art/function/units.h"
#include "memory/data_caches.h"

namespace npuemu::neural_art {
namespace {

using namespace streng;

constexpr int64_t kEndless = INT64_MAX;

using UnfilledBytes = std::vector<uint8_t, Unfilled<uint8_t>>;

int element_bytes(const UnitRegisters& registers) {
  const std::array sizes{registers[kSize0], registers[kSize1], registers[kSize2]};
  const auto bytes = std::ranges::count(sizes, 8);
  if (bytes == 0 || std::count(sizes.begin() + bytes, sizes.end(), 0) != 3 - bytes) {
    fail(Status::not_modelled, "lanes of {}, {} and {} bits are not modelled", sizes[0], sizes[1], sizes[2]);
  }
  return static_cast<int>(bytes);
}

/// With as many frames as its limit allows.
StreamPattern pattern_of(const UnitRegisters& registers, int bytes) {
  StreamPattern pattern{.base = registers[kAddr],
                        .frames = kEndless,
                        .frame_offset = registers[kFoffset],
                        .repeat = registers[kFrameRpt],
                        .repeat_offset = registers[kFrptOff]};
  if (registers.is_set(kFrameLimit) && registers[kLimit] != 0) pattern.frames = registers[kLimit];
  if (registers.is_set(kSingle)) pattern.frames = 1;
  if (registers.is_set(kRaw)) {
    pattern.run_bytes = int64_t{registers[kFsize]} * bytes;
  } else {
    pattern.lines = registers[kHeight];
    pattern.line_offset = registers[kLineOffset] + (int64_t{registers[kLineOffsetHigh]} << 16);
    pattern.runs = registers[kWidth];
    pattern.run_offset = registers[kDepthOffset] + (int64_t{registers[kDepthOffsetHigh]} << 16);
    pattern.run_bytes = int64_t{registers[kDepthSize]} * bytes;
  }
  if (registers.is_set(kCont) && pattern.frames > 1) {
    if (!registers.is_set(kRaw) || pattern.repeat != 0)
      fail(Status::not_modelled, "CONT with raster or repeated frames is not modelled");
    pattern.frame_offset = pattern.run_bytes;
  }
  if (pattern.frame_bytes() == 0) fail(Status::guest_fault, "its frames are empty");
  check_frame_size(pattern.frame_bytes() / bytes);
  return pattern;
}

/// A copy of a few bytes is quicker when their number is known at compile time; 0 is any number.
template <int kRunBytes>
void copy_runs(const uint8_t* from, int64_t from_step, uint8_t* to, int64_t to_step, int64_t runs, int64_t run_bytes) {
  for (int64_t run = 0; run < runs; ++run)
    std::memcpy(to + run * to_step, from + run * from_step, kRunBytes == 0 ? run_bytes : kRunBytes);
}

auto run_copier(int64_t run_bytes) {
  if (run_bytes == 1) return copy_runs<1>;
  if (run_bytes == 2) return copy_runs<2>;
  if (run_bytes == 4) return copy_runs<4>;
  if (run_bytes == 8) return copy_runs<8>;
  return run_bytes == 16 ? copy_runs<16> : copy_runs<0>;
}

/// An engine's side towards memory.
class Walker {
 public:
  Walker(const UnitRegisters& registers, const Graph& graph)
      : registers_(registers),
        memory_(graph.memory()),
        caches_(graph.caches()),
        cache_use_(!registers.is_set(kCacheable) ? CacheUse::none
                   : registers.is_set(kAlloc)    ? CacheUse::allocates
                                                 : CacheUse::hits),
        bytes_(element_bytes(registers)),
        pattern_(pattern_of(registers, bytes_)) {
    for (const Field& field :
         {kNoInc, kSubsample, kDescr, kRound, kSerdes, kFrontGap, kBackGap, kStopTagEn, kEncrypted, kExtSyncEn}) {
      require_clear(registers, field);
    }
    if (kLaneOrder.get(registers[kPos]) != kLaneOrder.get(kPos.reset))
      fail(Status::not_modelled, "swapped lanes or bytes (POS) are not modelled");
  }

  int bytes() const { return bytes_; }
  const StreamPattern& pattern() const { return pattern_; }
  int64_t frame_beats() const { return pattern_.frame_bytes() / bytes_; }

  /// Moves a frame between memory and `packed`, in the engine's direction.
  void move(int64_t frame, uint8_t* packed) const {
    const auto copy = run_copier(pattern_.run_bytes);
    const int64_t span = (pattern_.runs - 1) * pattern_.run_offset + pattern_.run_bytes;
    for (int64_t line = 0; line < pattern_.lines; ++line, packed += pattern_.runs * pattern_.run_bytes) {
      const Address start = pattern_.run(frame, line, 0).address;
      const MutableByteView bytes = reach(start);
      if (std::ssize(bytes) < span || start + span > end()) {
        for (int64_t run = 0; run < pattern_.runs; ++run)
          move_run(pattern_.run(frame, line, run), packed + run * pattern_.run_bytes);
      } else if (caches_ && caches_->concern(start, bytes.first(span), cache_use_)) {
        const int64_t piece = pattern_.run_offset == pattern_.run_bytes ? span : pattern_.run_bytes;
        for (int64_t at = 0, done = 0; done < pattern_.runs * pattern_.run_bytes;
             at += pattern_.run_offset, done += piece)
          move_through_caches(start + at, bytes.subspan(at, piece), packed + done);
      } else if (pattern_.runs == 1 || pattern_.run_offset == pattern_.run_bytes) {
        std::memcpy(writes() ? bytes.data() : packed, writes() ? packed : bytes.data(), span);
      } else if (writes()) {
        copy(packed, pattern_.run_bytes, bytes.data(), pattern_.run_offset, pattern_.runs, pattern_.run_bytes);
      } else {
        copy(bytes.data(), pattern_.run_offset, packed, pattern_.run_bytes, pattern_.runs, pattern_.run_bytes);
      }
    }
  }

  /// Where a frame can be read as it lies in memory; null if it must be moved.
  const uint8_t* in_one_piece(int64_t frame) const {
    if (caches_ || pattern_.frame_bytes() != pattern_.run_bytes) return nullptr;
    const Run run = pattern_.run(frame, 0, 0);
    const MutableByteView bytes = reach(run.address);
    return std::ssize(bytes) >= run.bytes && run.address + run.bytes <= end() ? bytes.data() : nullptr;
  }

  StreamWork work(int64_t frames) const {
    StreamWork work{.engine = registers_.unit().number,
                    .writes = writes(),
                    .cacheable = registers_.is_set(kCacheable),
                    .allocates = registers_.is_set(kAlloc),
                    .pattern = pattern_,
                    .beats = frames * frame_beats()};
    work.pattern.frames = frames;
    return work;
  }

 private:
  bool writes() const { return registers_.is_set(kDir); }
  MutableByteView reach(Address address) const {
    return writes() ? memory_.writable_from(address) : memory_.from(address);
  }
  /// The address limiter lets through the whole bus word that holds its address.
  Address end() const { return Address{registers_.is_set(kAddrLimit) ? registers_[kLimitAddr] | 7 : UINT32_MAX} + 1; }

  void move_through_caches(Address address, MutableByteView place, uint8_t* packed) const {
    writes() ? caches_->npu_writes(address, place, packed, cache_use_)
             : caches_->npu_reads(address, place, packed, cache_use_);
  }

  /// A run may lie in several buffers.
  void move_run(Run run, uint8_t* packed) const {
    const auto refuse = [&](Address address, std::string_view why, FindingKind kind = FindingKind::fault) {
      fail(kind, "{} {} address {:#010x}, {}", registers_.unit().name(), writes() ? "writes" : "reads", address, why);
    };
    if (run.address + run.bytes > end()) refuse(std::max(run.address, end()), "which is past its address limit");
    while (run.bytes > 0) {
      const MutableByteView bytes = reach(run.address);
      if (bytes.empty()) {
        if (memory_.from(run.address).empty()) refuse(run.address, "where there is no memory");
        refuse(run.address, "which is read-only", FindingKind::write_to_constant);
      }
      const int64_t count = std::min(run.bytes, std::ssize(bytes));
      if (caches_) {
        move_through_caches(run.address, bytes.first(count), packed);
      } else {
        std::memcpy(writes() ? bytes.data() : packed, writes() ? packed : bytes.data(), count);
      }
      packed += count;
      run = {run.address + count, run.bytes - count};
    }
  }

  const UnitRegisters& registers_;
  const AddressSpace& memory_;
  DataCaches* caches_;
  CacheUse cache_use_;
  int bytes_;
  StreamPattern pattern_;
};

class MemoryReader : public Node {
 public:
  MemoryReader(Graph& graph, const UnitRegisters& registers)
      : Node(graph, registers), walker_(registers, graph), trigger_(trigger_source(registers)) {
    if (trigger_ >= kStreng.count) require_clear(registers, kFrameTriggerSource);
  }

  void report(EpochWork& work) const override {
    work.streams.push_back(walker_.work(frames()));
    work.streams.back().feeds_kernels = consumer(kConvacc, convacc::kKernelPort).has_value();
    work.streams.back().follows_writer = follows_writer_;
  }

 private:
  Frame produce() override {
    if (frames() == walker_.pattern().frames) graph_.hang(fmt::format("has sent its last frame, number {}", frames()));
    follow_writer();
    const uint8_t* bytes = walker_.in_one_piece(frames());
    if (bytes == nullptr) {
      packed_.resize(walker_.pattern().frame_bytes());
      walker_.move(frames(), packed_.data());
      bytes = packed_.data();
    }
    Frame frame = graph_.new_frame(walker_.frame_beats());
    const bool is_signed = registers_.is_set(kLsbMode) && registers_.is_set(kSignExt);
    std::array{unpack_lanes<1>, unpack_lanes<2>, unpack_lanes<3>}[walker_.bytes() - 1](bytes, is_signed, frame);
    return frame;
  }

  /// The engine that writes where this one reads.
  std::optional<int> writer_of_same_buffer() const {
    for (int engine = 0; engine < kStreng.count; ++engine) {
      const UnitRegisters& other = graph_.registers()[{&kStreng, engine}];
      if (other.running() && other.is_set(kDir) && other[kAddr] == registers_[kAddr]) return engine;
    }
    return std::nullopt;
  }

  /// With a frame trigger, each frame that the other engine ends lets this one start a frame. Partial sums in long
  /// frames loop through memory without one: by the time that a frame starts, the writer is far enough into the last.
  void follow_writer() {
    const std::optional<Unit> summer = consumer(kConvacc, convacc::kSumPort);
    const std::optional<int> engine = summer && !trigger_ ? writer_of_same_buffer() : trigger_;
    if (!engine) return;
    follows_writer_ = true;
    // A convolution that adds to its very first frame finds those sums in memory already.
    const auto skips_first = [](const UnitRegisters& unit) {
      return unit.is_set(convacc::kNo1Sum) || unit.is_set(convacc::kGen1Sum);
    };
    const int64_t needed = frames() + (!summer || skips_first(graph_.registers()[*summer]) ? 1 : 0);
    Node* other = graph_.add(kStreng.source(*engine));
    while (!other || other->frames() < needed) graph_.advance(kStreng.source(*engine));
    if (auto* writer = dynamic_cast<Writer*>(other)) writer->flush();
  }

  Walker walker_;
  std::optional<int> trigger_;
  bool follows_writer_ = false;
  UnfilledBytes packed_;
};

class MemoryWriter : public Writer {
 public:
  MemoryWriter(Graph& graph, const UnitRegisters& registers)
      : Writer(graph, registers), walker_(registers, graph), input_(connect(0)) {
    require_clear(registers, kFrameTriggerEn);
    if (frame_limit() != kEndless) return;
    if (registers.is_set(kAddrLimit))
      fail(Status::not_modelled, "stopping at the address limit, without a frame limit, is not modelled");
    fail(FindingKind::deadlock, "it has no frame limit, so the epoch can never finish");
  }

  int64_t frame_limit() const override { return walker_.pattern().frames; }

  void flush() override {
    for (size_t done = 0; done < held_.size(); done += walker_.pattern().frame_bytes())
      walker_.move(stored_++, &held_[done]);
    graph_.count_held_bytes(-std::ssize(held_));
    held_.clear();
  }

  void report(EpochWork& work) const override { work.streams.push_back(walker_.work(frames())); }

 private:
  Frame produce() override {
    if (frames() == frame_limit()) graph_.hang(fmt::format("has written its last frame, number {}", frames()));
    const std::span<const Beat> beats = input_.take(walker_.frame_beats());
    const int64_t bytes = walker_.pattern().frame_bytes();
    graph_.count_held_bytes(bytes);
    held_.resize(held_.size() + bytes);
    std::array{pack_lanes<1>, pack_lanes<2>, pack_lanes<3>}[walker_.bytes() - 1](beats, &held_[held_.size() - bytes]);
    return {};
  }

  Walker walker_;
  Input& input_;
  UnfilledBytes held_;
  int64_t stored_ = 0;
};

}  // namespace

std::optional<int> trigger_source(const UnitRegisters& registers) {
  if (registers.unit().type != &kStreng || !registers.is_set(kFrameTriggerEn)) return std::nullopt;
  return registers[kFrameTriggerSource];
}

std::unique_ptr<Node> make_stream_engine(Graph& graph, const UnitRegisters& registers) {
  if (registers.is_set(kDir)) return std::make_unique<MemoryWriter>(graph, registers);
  return std::make_unique<MemoryReader>(graph, registers);
}

std::optional<StreamWork> planned_stream(const UnitRegisters& engine) {
  try {
    StreamPattern pattern = pattern_of(engine, element_bytes(engine));
    if (pattern.repeat != 0 && pattern.repeat_offset == 0) pattern.frames = std::min(pattern.frames, pattern.repeat);
    if (pattern.repeat == 0 && pattern.frame_offset == 0) pattern.frames = 1;
    if (pattern.frames == kEndless) pattern.frames = 0;
    return StreamWork{.engine = engine.unit().number,
                      .writes = engine.is_set(kDir),
                      .cacheable = engine.is_set(kCacheable),
                      .allocates = engine.is_set(kAlloc),
                      .pattern = pattern};
  } catch (const Error&) {
    return std::nullopt;  // The NPU reports it when it gets there.
  }
}

std::vector<StreamWork> planned_streams(std::span<const Access> accesses) {
  std::vector<StreamWork> streams;
  RegisterBank registers;
  for (const Access& access : accesses) {
    const Unit unit = unit_at(access.offset / kPageBytes);
    if (access.kind != Access::Kind::write || unit.type != &kStreng) continue;
    registers.write(access.offset, (registers.read(access.offset) & ~access.mask) | (access.value & access.mask));
    const bool starts = access.offset % kPageBytes == kCtrl.offset && kEn.get(access.value & access.mask) != 0;
    if (const auto stream = starts ? planned_stream(registers[unit]) : std::nullopt) streams.push_back(*stream);
  }
  return streams;
}

std::vector<StreamWork> allocating_streams(std::span<const Access> accesses) {
  std::vector<StreamWork> streams = planned_streams(accesses);
  std::erase_if(streams,
                [](const StreamWork& one) { return !one.cacheable || !one.allocates || one.pattern.frames == 0; });
  return streams;
}

}  // namespace npuemu::neural_art
