#include "emulator/platform/machine.h"

#include <string>
#include <vector>

#include "cache/cache.h"
#include "emulator/ethos_u/npu.h"
#include "emulator/platform/context.h"
#include "memory/targets.h"

namespace npuemu {
namespace {

/// The NPU, an adapter and a memory behind each of its AXI sockets, and the socket through which a driver reaches it.
class Board : public sc_core::sc_module {
 public:
  Board(const sc_core::sc_module_name& name, const Domain& domain, const MachineSettings& settings,
        const AddressSpace& memory, ethos_u::Observer* observer)
      : sc_module(name), npu("npu", domain, {*settings.npu, settings.timing, settings.timed}, memory, observer) {
    driver_.bind(npu.target);
    attach(Port::sram, settings.npu->sram_ports, settings);
    attach(Port::ext, settings.npu->ext_ports, settings);
  }

  uint32_t access_register(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    sc_core::sc_time delay;
    driver_->b_transport(payload, delay);
    if (payload.is_response_error()) fail(Status::guest_fault, "the register offset {:#x} is not aligned", offset);
    return value;
  }

  void configure(Port port, const PortSettings& settings) {
    for (const auto& [its_port, adapter] : adapters_) {
      if (its_port == port) adapter->configure(settings);
    }
  }

  ethos_u::Npu npu;

 private:
  void attach(Port port, int sockets, const MachineSettings& machine) {
    const PortSettings& settings = port == Port::sram ? machine.sram : machine.ext;
    for (int n = 0; n < sockets; ++n) {
      const std::string name = fmt::format("{}{}", kPortNames[static_cast<size_t>(port)], n);
      TimingAdapter& adapter =
          *adapters_.emplace_back(port, std::make_unique<TimingAdapter>((name + "_adapter").c_str(), settings)).second;
      memories_.push_back(std::make_unique<Memory>(name.c_str()));
      BlockingTarget* first = &adapter;
      if (port == Port::ext && machine.cache.size_bytes != 0) {
        caches_.push_back(std::make_unique<Cache>((name + "_cache").c_str(), machine.cache, machine.npu->beat_bytes()));
        caches_.back()->initiator.bind(std::exchange(first, caches_.back().get())->target);
      }
      npu.axi().socket(port, n).bind(first->target);
      adapter.initiator.bind(memories_.back()->target);
    }
  }

  BlockingInitiator driver_{"driver"};
  std::vector<std::unique_ptr<Cache>> caches_;
  std::vector<std::pair<Port, std::unique_ptr<TimingAdapter>>> adapters_;
  std::vector<std::unique_ptr<Memory>> memories_;
};

}  // namespace

struct Machine::Parts {
  ~Parts() {
    const SimulationContext::Scope scope(context);
    board.reset();
  }

  SimulationContext context;
  AddressSpace memory;
  std::optional<Clock> clock;
  std::unique_ptr<Board> board;
};

Machine::Machine(const MachineSettings& settings, ethos_u::Observer* observer) : parts_(std::make_unique<Parts>()) {
  const SimulationContext::Scope scope(parts_->context);
  const Domain domain{parts_->clock.emplace(settings.npu_clock_hz), parts_->context};
  parts_->board = std::make_unique<Board>("board", domain, settings, parts_->memory, observer);
  parts_->board->npu.on_interrupt = SimulationContext::pause;
  parts_->context.elaborate();
}

Machine::~Machine() = default;

AddressSpace& Machine::memory() { return parts_->memory; }

void Machine::add_inspector(ethos_u::Inspector& inspector) { parts_->board->npu.add_inspector(inspector); }

void Machine::watch_bursts(const std::function<void(const BurstEvent&)>& watcher) {
  parts_->board->npu.axi().on_burst = watcher;
}

void Machine::cancel_on(std::stop_token cancellation) { parts_->context.cancellation = std::move(cancellation); }

uint32_t Machine::read_register(uint32_t offset) {
  const SimulationContext::Scope scope(parts_->context);
  return parts_->board->access_register(tlm::TLM_READ_COMMAND, offset, 0);
}

void Machine::write_register(uint32_t offset, uint32_t value) {
  const SimulationContext::Scope scope(parts_->context);
  parts_->board->access_register(tlm::TLM_WRITE_COMMAND, offset, value);
}

bool Machine::interrupt() const { return parts_->board->npu.interrupt(); }

void Machine::advance(std::optional<Cycle> cycles) {
  parts_->context.advance(parts_->clock.value(), cycles, [this] { return interrupt(); });
}

void Machine::pass(Cycle cycles) {
  parts_->context.advance(parts_->clock.value(), cycles, [] { return false; });
}

void Machine::configure_port(Port port, const PortSettings& settings) { parts_->board->configure(port, settings); }

void Machine::run_until_interrupt() {
  advance(std::nullopt);
  if (interrupt()) return;
  fail(FindingKind::deadlock, "the NPU will never raise its interrupt (STATUS {:#x}, QREAD {:#x})",
       read_register(ethos_u::reg::kStatus), read_register(ethos_u::reg::kQueueRead));
}

std::optional<Error> Machine::fault() const { return parts_->board->npu.fault(); }

Cycle Machine::now() const {
  const SimulationContext::Scope scope(parts_->context);
  return parts_->clock->cycles(sc_core::sc_time_stamp());
}

}  // namespace npuemu
