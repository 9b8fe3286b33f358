#include "emulator/api/tlm/inside.h"
#include "emulator/neural_art/npu.h"
#include "emulator/platform/presets.h"
#include "isa/neural_art/blob.h"

namespace npuemu::host_tlm {
namespace {

/// Copies pages in as an epoch reaches them, and copies back just the bytes that it writes.
class NeuralArtStage final : public neural_art::Inspector {
 public:
  NeuralArtStage(HostLink& first, HostLink& second) : links_{&first, &second} {}

  AddressSpace memory;

  void blob_begins(Address address) override {
    forget();
    Bytes blob(neural_art::kBlobHeaderBytes);
    if (links_[0]->transfer(tlm::TLM_READ_COMMAND, address, blob) != blob.size()) return;
    blob.resize(blob.size() + std::min<uint64_t>(uint64_t{load<uint32_t>(&blob[4])} * 4, neural_art::kMaxBlobBytes));
    blob.resize(links_[0]->transfer(tlm::TLM_READ_COMMAND, address, blob));
    memory.map(address, pages_[address] = std::move(blob));
  }

  void epoch_begins() override {
    forget();
    memory.on_miss = [this](Address address) { fetch_around(address); };
  }

  void epoch_computed(uint32_t /*place*/, const neural_art::EpochWork& work) override {
    for (const neural_art::StreamWork& stream : work.streams) {
      if (stream.writes) stream.pattern.for_each_run([&](Run run) { write_back(stream.engine, run); });
    }
  }

 private:
  static constexpr Address kPageBytes = 4096;

  void forget() {
    memory = {};
    pages_.clear();
  }

  /// A memory may start or end within a page.
  void fetch_around(Address address) {
    const Address page = address & -kPageBytes;
    const auto next = pages_.upper_bound(address);
    const Address end = std::min(page + kPageBytes, next == pages_.end() ? UINT64_MAX : next->first);
    const bool is_first = next == pages_.begin() || std::prev(next)->first < page;
    for (const Address start : {is_first ? page : address, address}) {
      for (HostLink* link : links_) {
        Bytes bytes(end - start);
        bytes.resize(link->transfer(tlm::TLM_READ_COMMAND, start, bytes));
        if (start + bytes.size() > address) return memory.map(start, pages_[start] = std::move(bytes));
      }
    }
  }

  void write_back(int engine, Run run) {
    while (run.bytes > 0) {
      const MutableByteView page = memory.from(run.address);
      const MutableByteView bytes = page.first(std::min(run.bytes, std::ssize(page)));
      const auto done = static_cast<int64_t>(
          links_[neural_art::EpochTimer::bus_of(engine)]->transfer(tlm::TLM_WRITE_COMMAND, run.address, bytes));
      run = {run.address + done, run.bytes - done};
      if (done == 0) fail(Status::guest_fault, "the bus refuses STRENG{}'s write at {:#x}", engine, run.address);
    }
  }

  std::array<HostLink*, 2> links_;
  std::map<Address, Bytes> pages_;
};

class NeuralArtInside final : public npuemu_tlm::Npu::Inside {
 public:
  NeuralArtInside(const sc_core::sc_module_name& name, npuemu_tlm::NeuralArt& outside, const Stm32n6Settings& settings,
                  const npuemu_tlm::Options& options)
      : Inside(name, outside, settings.npu_clock_hz),
        interrupts_(outside.interrupts),
        links_{HostLink("bus0", outside.bus0, domain.clock, options.sends_bursts),
               HostLink("bus1", outside.bus1, domain.clock, options.sends_bursts)},
        ports_{HostPort("port0", links_[0]), HostPort("port1", links_[1])},
        stage_(links_[0], links_[1]),
        npu_("npu", domain, {settings.timing, !options.untimed}, stage_.memory, nullptr) {
    to_npu.bind(npu_.target);
    for (int n = 0; n < neural_art::EpochTimer::kBusInterfaces; ++n) {
      for (const Port port : {Port::sram, Port::ext}) npu_.bus_interface(n).socket(port, 0).bind(ports_[n].target);
    }
    npu_.add_inspector(stage_);
    npu_.on_done = [this] { note_change(); };
  }

 private:
  void reset_npu() override {
    npu_.reset();
    for (HostLink& link : links_) link.drop_bursts();
  }
  void drive_interrupts() override {
    for (int line = 0; line < neural_art::ControlUnits::kLines; ++line) interrupts_[line].write(npu_.interrupt(line));
  }
  const std::optional<Error>& fault() const override { return npu_.fault(); }

  sc_core::sc_vector<sc_core::sc_out<bool>>& interrupts_;
  std::array<HostLink, 2> links_;
  std::array<HostPort, 2> ports_;
  NeuralArtStage stage_;
  neural_art::Npu npu_;
};

}  // namespace
}  // namespace npuemu::host_tlm

npuemu_tlm::NeuralArt::NeuralArt(const sc_core::sc_module_name& name, const Options& options) : Npu(name) {
  const npuemu::Platform platform =
      npuemu::resolve_stm32n6({.name_or_file = options.platform, .overrides = options.settings});
  inside_ = std::make_unique<npuemu::host_tlm::NeuralArtInside>("inside", *this, platform.stm32n6.value(), options);
}
