#include "emulator/api/drop_in/host_ethos_u.h"

#include "emulator/formats/ethos_u_payload.h"
#include "emulator/formats/program_builder.h"

namespace npuemu::api::drop_in {
namespace {

namespace reg = ethos_u::reg;

constexpr Cycle kCyclesOfAPoll = 10'000;

void require_aligned(ByteView bytes, const std::string& name) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % reg::kBaseAlignment == 0) return;
  throw Error(Status::bad_input,
              fmt::format("{} is at {}, which is not a multiple of 16", name, static_cast<const void*>(bytes.data())),
              FindingKind::misaligned_region);
}

Platform first_platform(const Request& request, const ethosu_device_desc* product) {
  // It must have the most counters that the real one can, to hold whatever is set up for that.
  constexpr std::array kPlaceholders{"ethos-u55-128", "ethos-u65-256", "ethos-u85-128"};
  const uint32_t number = product == nullptr ? ETHOSU_PRODUCT_U85 : product->npuemu_product;
  if (number >= kPlaceholders.size()) fail(Status::bad_input, "the device's description is none of the library's");
  if (request.npu.empty()) return platform_for({}, kPlaceholders[number]);
  Platform platform = requested_platform(request);
  if (platform.family != &ethos_u::family())
    fail(Status::bad_input, "the NPU is set to {}, but this is the Ethos-U driver", request.npu);
  if (product != nullptr && product_of(*ethos_u::settings_of(platform).config) != number) {
    throw Error(Status::bad_input,
                fmt::format("the NPU is set to {}, but this driver is for an {}", request.npu, product->name),
                FindingKind::wrong_npu);
  }
  return platform;
}

}  // namespace

HostEthosU::Hardware::Hardware(const Platform& platform, const Settings& settings)
    : monitor(platform, settings.request.check), chip(platform, monitor) {
  monitor.record("the Ethos-U driver's jobs", settings.records);
}

HostEthosU::HostEthosU(ethosu_driver& driver, Settings settings, bool brings_fast_memory)
    : driver_(driver),
      settings_(std::move(settings)),
      brings_fast_memory_(brings_fast_memory),
      hardware_(std::make_unique<Hardware>(first_platform(settings_.request, driver.dev.desc), settings_)),
      named_(settings_.request.npu.empty() ? nullptr : &npu()) {
  driver.job = {};
  driver.power_request_counter = 0;
  driver.emulator = this;
  show_capabilities();
}

void HostEthosU::show_capabilities() {
  driver_.dev.caps.product = product_of(npu());
  driver_.dev.caps.log2_macs = log2_macs_of(npu());
}

bool HostEthosU::can_be(const ethos_u::NpuConfig& wanted) const {
  if (named_ != nullptr) return named_ == &wanted;
  return driver_.dev.desc == nullptr || driver_.dev.desc->npuemu_product == product_of(wanted);
}

HostEthosU& HostEthosU::of(ethosu_driver* driver) {
  if (required(driver, "drv").emulator == nullptr) fail(Status::bad_input, "ethosu_init has not set this driver up");
  return *static_cast<HostEthosU*>(driver->emulator);
}

void HostEthosU::request_power() {
  if (driver_.power_request_counter++ == 0) reset();
}

/// The counters keep their set-up and their values.
void HostEthosU::become_if_it_can(const ethos_u::NpuConfig& wanted) {
  if (!can_be(wanted) || (!is_placeholder_ && &wanted == &npu())) return;
  std::vector<uint32_t> offsets{reg::kPmuControl,      reg::kPmuEnableSet, reg::kPmuInterruptSet,
                                reg::kPmuCyclesConfig, reg::kPmuCycles,    reg::kPmuCycles + 4};
  for (uint32_t n = 0; n < event_counters(); ++n) {
    offsets.insert(offsets.end(), {reg::kPmuEventType + 4 * n, reg::kPmuEventCount + 4 * n});
  }
  std::vector<uint32_t> values(offsets.size());
  std::ranges::transform(offsets, values.begin(), [this](uint32_t offset) { return read_pmu(offset); });
  hardware_ = std::make_unique<Hardware>(requested_platform(settings_.request, wanted.name), settings_);
  is_placeholder_ = false;
  show_capabilities();
  for (size_t n = 0; n < offsets.size(); ++n) write_pmu(offsets[n], values[n]);
}

// TFLite Micro passes the arena again for region 2, and counts on the driver to put the fast memory in its place.
void HostEthosU::settle_fast_memory(std::vector<MutableByteView>& regions, uint64_t needed) {
  if (needed == 0 || regions.size() <= kFastScratchRegion) return;
  const auto start = [&](int region) { return reinterpret_cast<uintptr_t>(regions[region].data()); };
  if (start(kFastScratchRegion) - start(kArenaRegion) >= regions[kArenaRegion].size()) return;
  if (brings_fast_memory_) {
    fast_memory_.resize(std::min(needed, kMaxImageBytes));
    regions[kFastScratchRegion] = fast_memory_;
    return;
  }
  diagnostics().add(0, FindingKind::null_region,
                    fmt::format("region 2 lies within the arena, but the stream needs {} bytes of its own there; give "
                                "ethosu_init a fast memory",
                                needed));
}

void HostEthosU::prepare(ByteView payload, std::vector<MutableByteView> regions) {
  const EthosUPayload parsed = parse_ethos_u_payload(payload);
  require_aligned(parsed.commands, "the command stream");
  for (size_t n = 0; n < regions.size(); ++n) require_aligned(regions[n], fmt::format("base address {}", n));
  become_if_it_can(ethos_u::npu_by_config_word(parsed.config_word));
  job_ = {.commands = {0, 0, parsed.commands.size()}, .config_word = parsed.config_word, .id_word = parsed.id_word};
  hardware_->driver.check(job_);

  // The NPU only reads the commands, and their bytes are the application's.
  std::vector<MutableByteView> buffers{{const_cast<uint8_t*>(parsed.commands.data()), parsed.commands.size()}};
  Program program{.npu = npu().name, .buffers = {{"the commands", Buffer::Role::commands, parsed.commands.size()}}};
  const RegionUsage usage = region_usage(npu(), parsed.commands);
  settle_fast_memory(regions, usage[kFastScratchRegion]);
  for (int n = 0; n < std::ssize(regions); ++n) {
    if (usage[n] == 0 || regions[n].empty()) continue;
    job_.regions[n] = Slice{buffers.size(), 0, regions[n].size()};
    buffers.push_back(regions[n]);
    program.buffers.push_back({fmt::format("region {}", n),
                               n == kConstantsRegion     ? Buffer::Role::constants
                               : n == kFastScratchRegion ? Buffer::Role::fast_scratch
                                                         : Buffer::Role::arena,
                               regions[n].size()});
  }
  map(program, buffers, parsed.commands);
}

void HostEthosU::map(const Program& program, std::span<const MutableByteView> buffers, ByteView commands) {
  ShadowMemory* shadow = diagnostics().shadow();
  for (const Window& window : std::exchange(windows_, {})) {
    hardware_->chip.unmap(window.address);
    if (shadow != nullptr) shadow->forget(window.run());
  }
  const Outline outline = outline_stream(npu(), commands);
  Platform platform = hardware_->chip.platform();
  platform.memory_mode =
      choose_memory_mode(platform, program, {outline.uses_fast_scratch, outline.has_weights_in_arena}).held;
  Placement placement = place_buffers(program, platform, {});
  report(placement.findings);
  locations_ = std::move(placement.locations);

  for (size_t index = 0; index < buffers.size(); ++index) {
    const Window& window = windows_.emplace_back(Window{buffers[index], locations_[index].address});
    hardware_->chip.map(window.address, window.bytes);
    if (shadow == nullptr) continue;
    const Buffer::Role role = program.buffers[index].role;
    if (role == Buffer::Role::commands || role == Buffer::Role::constants) shadow->declare_constant(window.run());
    // The CPU may have written any of it.
    if (role == Buffer::Role::arena && settings_.has_data_cache)
      diagnostics().write(ShadowMemory::Agent::cpu, window.run(), "");
  }
}

void HostEthosU::start() {
  // A job that was abandoned has left these.
  watched_.clear();
  races_ = {};
  diagnostics().races = nullptr;
  if (ShadowMemory* shadow = diagnostics().shadow(); settings_.has_data_cache) apply_cache_calls(*shadow, windows_);
  note_use(hardware_->monitor);
  hardware_->chip.begin_inference();
  hardware_->driver.start(job_, locations_);
}

void HostEthosU::watch_memory() {
  for (const Window& window : windows_) watched_.emplace_back(window.bytes.begin(), window.bytes.end());
}

void HostEthosU::note_changes() {
  const std::vector<Bytes> copies = std::exchange(watched_, {});
  for (size_t index = 0; index < copies.size(); ++index) {
    const ByteView now = windows_[index].bytes;
    if (std::ranges::equal(now, copies[index])) continue;
    diagnostics().races = &races_;
    for (size_t n = 0; n < now.size(); ++n) {
      if (now[n] != copies[index][n]) races_.cpu_accessed(&now[n], 1, n, true, index);
    }
  }
  races_.report = [this](uint32_t offset, const std::string& message) {
    diagnostics().add(offset, FindingKind::cpu_race, message);
  };
  races_.describe = [this](uint32_t window, std::string_view /*verb*/, uint32_t offset) {
    return fmt::format("the application changed {}", static_cast<const void*>(&windows_[window].bytes[offset]));
  };
}

bool HostEthosU::poll() {
  note_changes();
  hardware_->chip.advance(kCyclesOfAPoll);
  return hardware_->driver.has_stopped();
}

void HostEthosU::finish() {
  note_changes();
  hardware_->driver.finish();
}

void HostEthosU::report_findings() {
  if (ShadowMemory* shadow = diagnostics().shadow(); settings_.has_data_cache) {
    apply_cache_calls(*shadow, windows_);
    for (int region = 0; region < reg::kRegions; ++region) {
      const std::optional<Slice>& slice = job_.regions[region];
      if (!slice) continue;
      const Window& window = windows_[slice->buffer];
      ShadowMemory::Problems problems{};
      shadow->read_results(window.run(), problems);
      diagnostics().add(UINT32_MAX, "the application's read of the results", problems,
                        [&](Address at) { return fmt::format("region {} + {:#x}", region, at - window.address); });
    }
  }
  report(diagnostics().take());
}

}  // namespace npuemu::api::drop_in
