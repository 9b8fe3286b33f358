// The register level of the C API.

#include <mutex>

#include "emulator/api/boundary.h"
#include "emulator/api/views.h"
#include "emulator/chip/chip.h"
#include "emulator/monitor/monitor.h"
#include "emulator/platform/key_effects.h"

using namespace npuemu;
using namespace npuemu::api;

struct npuemu_machine {
  npuemu_machine(const Platform& platform, bool checks_memory)
      : monitor(platform, checks_memory), chip(platform, monitor) {}

  WorkMutex mutex;
  Monitor monitor;
  Chip chip;
  std::map<Address, size_t> mapped_bytes;
};

namespace {

template <typename Work>
npuemu_status with_machine(npuemu_machine* machine, const Work& work) {
  return guarded([&] {
    const std::lock_guard lock(required(machine, "machine").mutex);
    work();
  });
}

}  // namespace

npuemu_status npuemu_machine_open(const npuemu_device_options* options, npuemu_machine** machine) {
  return guarded([&] {
    required(machine, "machine") = nullptr;
    const npuemu_device_options given = read_sized(options, "options");
    const Request request = request_of(given);
    if (request.npu.empty()) fail(Status::bad_input, "a machine's options must name its NPU");
    const Platform platform = requested_platform(request);
    refuse_keys_without_effect(platform, PlatformUse::machine);
    auto made = std::make_unique<npuemu_machine>(platform, request.check);
    made->monitor.record("a machine's jobs", (given.flags & NPUEMU_RECORD) != 0);
    *machine = made.release();
  });
}

void npuemu_machine_close(npuemu_machine* machine) {
  if (machine != nullptr && !machine->mutex.is_abandoned()) delete machine;
}

npuemu_status npuemu_machine_map(npuemu_machine* machine, uint64_t address, void* data, size_t bytes) {
  return with_machine(machine, [&] {
    if (bytes == 0) fail(Status::bad_input, "the memory for {:#x} is empty", address);
    machine->chip.map(address, required(static_cast<uint8_t*>(data), bytes, "data"));
    machine->mapped_bytes[address] = bytes;
  });
}

npuemu_status npuemu_machine_unmap(npuemu_machine* machine, uint64_t address) {
  return with_machine(machine, [&] {
    const auto found = machine->mapped_bytes.find(address);
    if (found == machine->mapped_bytes.end()) fail(Status::bad_input, "nothing was mapped at {:#x}", address);
    // An NPU that is given a region's base looks its bytes up once for the whole job.
    if (machine->chip.is_running() && !machine->chip.platform().npu.routes_by_address) {
      fail(Status::bad_input, "the NPU is running; let it stop, or reset it, before unmapping its memory");
    }
    machine->chip.unmap(address);
    if (ShadowMemory* shadow = machine->monitor.diagnostics.shadow()) {
      shadow->forget(machine->chip.platform().canonical({address, static_cast<int64_t>(found->second)}));
    }
    machine->mapped_bytes.erase(found);
  });
}

npuemu_status npuemu_machine_read(npuemu_machine* machine, uint32_t address, uint32_t* value) {
  return with_machine(machine, [&] { required(value, "value") = machine->chip.read_register(address); });
}

npuemu_status npuemu_machine_write(npuemu_machine* machine, uint32_t address, uint32_t value) {
  return with_machine(machine, [&] { machine->chip.write_register(address, value); });
}

npuemu_status npuemu_machine_advance(npuemu_machine* machine, uint64_t cycles) {
  return with_machine(machine, [&] {
    const bool had_fault = machine->chip.fault().has_value();
    machine->chip.advance(cycles == NPUEMU_FOREVER ? std::nullopt : std::optional(cycles));
    if (const std::optional<Error> fault = machine->chip.fault(); fault && !had_fault)
      machine->monitor.diagnostics.add_fault(*fault);
  });
}

uint32_t npuemu_machine_interrupts(npuemu_machine* machine) {
  uint32_t lines = 0;
  with_machine(machine, [&] { lines = machine->chip.interrupts(); });
  return lines;
}

uint64_t npuemu_machine_cycle(npuemu_machine* machine) {
  Cycle now = 0;
  with_machine(machine, [&] { now = machine->chip.now(); });
  return now;
}

npuemu_status npuemu_machine_fault(npuemu_machine* machine) {
  return with_machine(machine, [&] {
    if (const std::optional<Error> fault = machine->chip.fault()) throw Error(*fault);
  });
}

npuemu_status npuemu_machine_tell(npuemu_machine* machine, npuemu_memory_event event, uint64_t address, size_t bytes) {
  return with_machine(machine, [&] {
    if (event < 0 || event > NPUEMU_CPU_INVALIDATED) fail(Status::bad_input, "{} is no memory event", event);
    if (machine->chip.memory().from(address).size() < bytes) {
      fail(Status::bad_input, "{} bytes at {:#x} are not within one mapping", bytes, address);
    }
    const Run run = machine->chip.platform().canonical({address, static_cast<int64_t>(bytes)});
    machine->monitor.diagnostics.tell(static_cast<MemoryEvent>(event), run);
  });
}

npuemu_status npuemu_machine_take_findings(npuemu_machine* machine, npuemu_findings* findings) {
  return with_machine(machine, [&] {
    npuemu_findings& result = required(findings, "findings");
    result = hand_out(machine->monitor.diagnostics.take());
  });
}

npuemu_status npuemu_machine_save(npuemu_machine* machine, npuemu_file_kind kind, const char* path) {
  return with_machine(machine,
                      [&] { machine->monitor.recording()->save(file_kind_of(kind), &required(path, "path")); });
}
