// A platform of an Ethos-U55, a flash, an SRAM, and a thread that stands for the CPU and its driver.

#include <npuemu/tlm.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <tlm_utils/simple_target_socket.h>

#include "digits.h"

using namespace sc_core;

/// It offers no DMI, and annotates its latency.
struct Memory : sc_module {
  Memory(const sc_module_name& name, uint32_t address, size_t size, const sc_time& delay)
      : sc_module(name), base(address), bytes(size), latency(delay) {
    socket.register_b_transport(this, &Memory::transport);
  }

  void transport(tlm::tlm_generic_payload& payload, sc_time& delay) {
    const uint64_t offset = payload.get_address() - base;
    const unsigned length = payload.get_data_length();
    if (offset > bytes.size() || length > bytes.size() - offset) {
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    }
    if (payload.is_read()) std::copy_n(&bytes[offset], length, payload.get_data_ptr());
    if (payload.is_write()) std::copy_n(payload.get_data_ptr(), length, &bytes[offset]);
    delay += latency;
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  tlm_utils::simple_target_socket<Memory> socket{"socket"};
  uint32_t base;
  std::vector<uint8_t> bytes;
  sc_time latency;
};

struct Platform : sc_module {
  explicit Platform(const sc_module_name& name) : sc_module(name) {
    cpu.bind(npu.registers);
    npu.sram.bind(sram.socket);
    npu.ext.bind(flash.socket);
    npu.interrupt.bind(interrupt);
    npu.reset.bind(reset);
    using SC_CURRENT_USER_MODULE [[maybe_unused]] = Platform;  // SystemC 2 needs it
    SC_THREAD(drive);
  }

  void write(uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_write();
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    sc_time delay;
    cpu->b_transport(payload, delay);
  }

  void drive() {
    constexpr uint32_t kCmd = 0x08, kQueueBase = 0x10, kQueueConfig = 0x1c, kQueueSize = 0x20, kRegionConfig = 0x3c;
    constexpr uint32_t kAxiLimit = 0x40, kBasePointer = 0x80;
    constexpr uint32_t kThroughExt = 2, kManyPendingBursts = 15 << 24 | 31 << 16;
    for (uint32_t n = 0; n < 4; ++n) write(kAxiLimit + 4 * n, kManyPendingBursts);
    write(kQueueBase, flash.base + kPayloadOffset + kPayloadHeaderBytes);
    write(kQueueSize, kPayloadBytes - kPayloadHeaderBytes);
    write(kQueueConfig, kThroughExt);
    write(kBasePointer, flash.base + kConstantsOffset);
    write(kBasePointer + 8, sram.base);
    write(kRegionConfig, kThroughExt);
    write(kCmd, 1);
    wait(interrupt.posedge_event());
    print_result(&sram.bytes[kOutputOffset], static_cast<uint64_t>(sc_time_stamp() / sc_time(2, SC_NS)));
  }

  static npuemu_tlm::Options options() {
    // This preset's adapters add no delay, so all the latency is the memories' own.
    npuemu_tlm::Options chosen{"corstone-310-u55"};
    chosen.record = true;
    return chosen;
  }

  npuemu_tlm::EthosU npu{"npu", "ethos-u55-128", options()};
  Memory flash{"flash", 0x7000'0000, kFileBytes, sc_time(100, SC_NS)};
  Memory sram{"sram", 0x3100'0000, kArenaBytes, sc_time(4, SC_NS)};
  tlm_utils::simple_initiator_socket<Platform> cpu{"cpu"};
  sc_signal<bool> interrupt{"interrupt"};
  sc_signal<bool> reset{"reset"};
};

int sc_main(int argc, char** argv) {
  Platform platform("platform");
  read_example(argc, argv, "digits_vela.tflite", platform.flash.bytes.data(), kFileBytes);
  read_example(argc, argv, "seven.bin", &platform.sram.bytes[kInputOffset], kInputBytes);
  sc_start();
  // Three more arguments name files that show the job.
  if (argc == 5) {
    platform.npu.save_profile(argv[2]);
    platform.npu.save_trace(argv[3]);
    platform.npu.save_report(argv[4]);
  }
  return 0;
}
