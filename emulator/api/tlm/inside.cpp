#include "emulator/api/tlm/inside.h"

namespace npuemu_tlm {
namespace {

constexpr const char* kReportType = "/npuemu";
/// The arithmetic keeps tables and strips on its stack.
constexpr size_t kStackBytes = 4 << 20;

}  // namespace

Npu::Npu(const sc_core::sc_module_name& name) : sc_module(name) {
  on_finding = [this](const std::string& /*kind*/, const std::string& text) {
    SC_REPORT_WARNING(kReportType, (std::string(this->name()) + ": " + text).c_str());
  };
}

class Npu::Inside::Registers final : public tlm::tlm_fw_transport_if<> {
 public:
  Registers(Inside& inside, uint32_t base, uint32_t bytes) : inside_(inside), base_(base), bytes_(bytes) {}

 private:
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    if (const uint8_t* enables = payload.get_byte_enable_ptr()) {
      const unsigned count = std::min(payload.get_byte_enable_length(), payload.get_data_length());
      if (std::count(enables, enables + count, TLM_BYTE_ENABLED) != count) {
        return payload.set_response_status(tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
      }
    }
    if (payload.get_data_length() != 4 || payload.get_address() % 4 != 0) {
      return payload.set_response_status(tlm::TLM_BURST_ERROR_RESPONSE);
    }
    const bool is_done = payload.get_command() == tlm::TLM_IGNORE_COMMAND ||
                         access(payload.is_write(), payload.get_address(), payload.get_data_ptr());
    payload.set_response_status(is_done ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }

  // A debugger reads any bytes, but only whole registers can be written.
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override {
    if (!payload.is_read() && !payload.is_write()) return 0;
    unsigned done = 0;
    while (done < payload.get_data_length()) {
      const uint64_t offset = payload.get_address() + done;
      const unsigned skipped = offset % 4, count = std::min(4 - skipped, payload.get_data_length() - done);
      if (payload.is_write() && count != 4) break;
      std::array<uint8_t, 4> word{};
      if (payload.is_write()) std::copy_n(payload.get_data_ptr() + done, count, word.begin());
      if (!access(payload.is_write(), offset - skipped, word.data())) break;
      if (payload.is_read()) std::copy_n(&word[skipped], count, payload.get_data_ptr() + done);
      done += count;
    }
    return done;
  }

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& /*phase*/,
                                     sc_core::sc_time& delay) override {
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }

  bool access(bool writes, uint64_t offset, uint8_t* word) {
    if (offset >= bytes_) return false;
    const auto value =
        inside_.access(base_ + offset, writes ? std::optional(npuemu::load<uint32_t>(word)) : std::nullopt);
    if (value && !writes) npuemu::store(word, *value);
    return value.has_value();
  }

  Inside& inside_;
  uint32_t base_;
  uint32_t bytes_;
};

Npu::Inside::Inside(const sc_core::sc_module_name& name, Npu& outside, const npuemu::Platform& platform,
                    const Options& options, const std::vector<tlm::tlm_initiator_socket<>*>& buses,
                    std::vector<sc_core::sc_out<bool>*> interrupts)
    : sc_module(name),
      monitor(platform, options.check),
      outside_(outside),
      domain_{npuemu::Clock(platform.clock_hz), *this},
      interrupts_(std::move(interrupts)) {
  monitor.record(outside.name(), options.record);
  npuemu::ChipHost host{domain_, [this] { note_change(); }};
  for (tlm::tlm_initiator_socket<>* bus : buses) {
    links_.push_back(
        std::make_unique<npuemu::host_tlm::HostLink>(bus->basename(), *bus, domain_.clock, options.sends_bursts));
    host.links.push_back(links_.back().get());
  }
  chip_ = std::make_unique<npuemu::Chip>(platform, monitor, &host);
  outside.registers.bind(add_registers(platform.npu.register_base, platform.npu.register_bytes));
  using SC_CURRENT_USER_MODULE [[maybe_unused]] = Inside;  // SystemC 2 needs it
  SC_METHOD(on_reset);
  sensitive << outside.reset.pos();
  dont_initialize();
  SC_METHOD(on_change);
  sensitive << changed_;
  SC_THREAD(do_arithmetic);
  set_stack_size(kStackBytes);
}

Npu::Inside::~Inside() = default;

tlm::tlm_fw_transport_if<>& Npu::Inside::add_registers(uint32_t base, uint32_t bytes) {
  return *registers_.emplace_back(std::make_unique<Registers>(*this, base, bytes));
}

std::optional<uint32_t> Npu::Inside::access(uint32_t address, std::optional<uint32_t> value) {
  if (!value) return chip_->access_register(address, std::nullopt);
  if (!outside_.reset.read()) when_idle([this, address, value] { chip_->access_register(address, value); });
  return value;
}

void Npu::Inside::tell(npuemu::MemoryEvent event, npuemu::Run run) {
  monitor.diagnostics.tell(event, chip_->platform().canonical(run));
  if (waiting_ == nullptr && !chip_->is_running()) pass_on_findings();
}

// Nothing may change under arithmetic that is waiting for a target.
void Npu::Inside::when_idle(std::function<void()> action) {
  if (waiting_ != nullptr) return postponed_.push_back(std::move(action));
  action();
  note_change();
}

void Npu::Inside::on_reset() {
  when_idle([this] {
    chip_->reset_npu();
    for (const auto& link : links_) link->drop_bursts();
  });
}

void Npu::Inside::on_change() {
  for (size_t line = 0; line < interrupts_.size(); ++line)
    interrupts_[line]->write((chip_->interrupts() >> line & 1) != 0);
  const std::optional<npuemu::Error> fault = chip_->fault();
  if (!std::exchange(had_fault_, fault.has_value()) && fault) monitor.diagnostics.add_fault(*fault);
  pass_on_findings();
}

void Npu::Inside::pass_on_findings() {
  for (const npuemu::Finding& finding : monitor.diagnostics.take()) {
    if (outside_.on_finding) outside_.on_finding(finding.kind, finding.text());
  }
}

void Npu::Inside::run_aside(std::function<void()> work, npuemu::Process& process) {
  work_ = std::move(work);
  waiting_ = &process;
  work_given_.notify(sc_core::SC_ZERO_TIME);
}

void Npu::Inside::do_arithmetic() {
  while (true) {
    while (waiting_ == nullptr) wait(work_given_);
    work_();
    std::exchange(waiting_, nullptr)->wake();
    for (std::function<void()>& action : std::exchange(postponed_, {})) when_idle(std::move(action));
  }
}

void Npu::Inside::report(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const std::exception& error) {
    SC_REPORT_ERROR(kReportType, error.what());
  }
}

}  // namespace npuemu_tlm
