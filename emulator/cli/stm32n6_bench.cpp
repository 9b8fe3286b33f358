#include "emulator/cli/stm32n6_bench.h"

#include "emulator/cli/console.h"
#include "emulator/cli/picture.h"
#include "emulator/peripherals/scaling.h"
#include "emulator/peripherals/stm32n6/rcc.h"

namespace npuemu::cli {
namespace {

/// They could be taken for results of this run, but may be somebody's own pictures, so they are left.
void note_earlier_frames(const std::filesystem::path& folder) {
  std::error_code unreadable;
  if (std::filesystem::is_empty(folder, unreadable) || unreadable) return;
  log_warning(fmt::format("{} is not empty, so files in it may be of an earlier run", folder.string()));
}

}  // namespace

Stm32n6Bench::Stm32n6Bench(const Options& options, const Platform& platform, const firmware::Images& images,
                           const Parts& parts)
    : parts_(parts),
      checks_memory_(options.check),
      starter_(parts.board, platform, images, lower_case(options.stm32n6.boot)),
      npu_traps_(parts.board, parts.chip.memory(), parts.monitor, images),
      display_folder_(options.stm32n6.display) {
  const Stm32n6Options& own = options.stm32n6;
  if (!own.camera.empty()) {
    for (const auto& file : camera_.emplace(own.camera, own.camera_frames).files()) parts.files.protect(file);
  }
  if (!own.microphone.empty()) {
    clip_.emplace(own.microphone);
    parts.files.protect(own.microphone);
  }
  if (!own.display.empty()) {
    parts.files.make_folder(own.display);
    note_earlier_frames(own.display);
  }
  parts.board.on_job_end = [this] { npu_traps_.job_has_ended(); };
  parts.board.on_start = [this] {
    starter_.start();
    connect_devices();
  };
}

void Stm32n6Bench::connect_devices() {
  PeripheralHost& host = parts_.board.host();
  if (camera_) {
    stm32n6::connect_camera(host, [this, &camera = *camera_] { return show_camera(camera); });
  } else if (!display_folder_.empty()) {
    stm32n6::connect_display(host, [this] { save_if_changed(); });
  }
  if (!clip_) return;
  stm32n6::connect_microphone(host, [&clip = *clip_](uint64_t number, uint64_t hz) {
    // The mean of the clip's samples that fall within this one.
    const uint64_t first = scale_down(number, clip.rate, hz);
    const uint64_t end = std::max(scale_down(number + 1, clip.rate, hz), first + 1);
    float sum = 0;
    for (uint64_t n = first; n < std::min(end, clip.samples.size()); ++n) sum += clip.samples[n];
    return sum / static_cast<float>(end - first);
  });
}

std::shared_ptr<const stm32n6::Frame> Stm32n6Bench::show_camera(Camera& camera) {
  if (is_winding_up_) return camera.next_frame();
  const uint64_t signs = parts_.system.signs_of_life();
  if (std::exchange(signs_at_last_frame_, signs) != signs && camera.current()) ++frames_worked_on_;
  // A preview may be all that it is for: it starts the camera and the display, and leaves the rest to them.
  parts_.system.may_rest = frames_worked_on_ < 2 && !parts_.board.all_devices().npu().is_written;
  if (camera.is_picture_over()) save_for_picture(camera);
  if (camera.is_over()) {
    is_winding_up_ = true;
    parts_.system.wind_up([this] { return lack_at_end(); });
  } else if (camera.is_picture_over() && has_had_job_ && !std::exchange(has_had_job_for_picture_, false)) {
    log_warning(fmt::format("{}: the NPU began no job meanwhile, so the firmware may need more --camera-frames",
                            camera.files()[camera.current().value_or(0)].string()));
  }
  return camera.next_frame();
}

// Frames go on by themselves, so their end does not show that the firmware still works.
std::string_view Stm32n6Bench::lack_at_end() const {
  const firmware::System& system = parts_.system;
  if (has_had_job_ && !has_had_job_for_picture_) return "began no job of the NPU during the last picture";
  // Under an RTOS, the thread that would infer can stop while the others work on.
  const auto* rcc = parts_.board.host().find<stm32n6::Rcc>();
  if (!has_had_job_ && rcc != nullptr && rcc->why_stopped(parts_.board.all_devices().npu().settings).empty())
    return "turned the NPU on but began no job during any picture";
  if (system.signs_of_life() != signs_at_last_frame_ || (system.may_rest && system.could_be_at_rest())) return {};
  return "did nothing but serve interrupts after the last picture";
}

void Stm32n6Bench::save_for_picture(const Camera& camera) {
  const std::optional<size_t> number = camera.current();
  if (display_folder_.empty() || !number || std::exchange(last_picture_saved_, number) == number) return;
  if (const auto frame = stm32n6::displayed_frame(parts_.board.host())) {
    save_frame(fmt::format("{:04}-{}.png", *number, camera.files()[*number].stem().string()), *frame);
  }
}

void Stm32n6Bench::save_if_changed() {
  constexpr size_t kMaxFrames = 10'000;
  if (frames_saved_ == kMaxFrames) {
    return parts_.board.host().warn_once(fmt::format("--display saves only the first {} frames", kMaxFrames));
  }
  std::optional<stm32n6::Frame> frame = stm32n6::displayed_frame(parts_.board.host());
  if (!frame || frame == last_saved_) return;
  save_frame(fmt::format("{:04}.png", frames_saved_), *frame);
  last_saved_ = std::move(frame);
}

void Stm32n6Bench::save_frame(const std::string& name, const stm32n6::Frame& frame) {
  parts_.files.add(display_folder_ / name).write(encode_png({frame.width, frame.height}, frame.rgb));
  ++frames_saved_;
}

void Stm32n6Bench::job_starts() {
  npu_traps_.job_starts();
  has_had_job_for_picture_ = true;
  const Platform& now = parts_.chip.platform();
  const RunDescription& run = parts_.monitor.description();
  if (!std::exchange(has_had_job_, true)) {
    parts_.monitor.update_clocks(now);
  } else if (now.clock_hz != run.clock_hz || now.cpu_clock_hz() != run.cpu_clock_hz) {
    parts_.board.host().warn_once("the clocks have changed, but profiles and traces keep to those of the first job");
  }
}

void Stm32n6Bench::note_findings() {
  constexpr std::array<std::pair<FindingKind, const char*>, 2> kRemedies{{
      {FindingKind::stale_cpu_cache,
       "write each line's address to the CPU's DCCMVAC before the NPU reads it, and to DCIMVAC before the CPU reads "
       "what the NPU wrote"},
      {FindingKind::stale_npu_cache,
       "give the range in CACHEAXI_CMDRSADDRR and CACHEAXI_CMDREADDRR, and set CACHECMD to 3 and STARTCMD in "
       "CACHEAXI_CR2"},
  }};
  // The findings of --check do not know the chip.
  Diagnostics& diagnostics = parts_.monitor.diagnostics;
  for (const auto& [kind, remedy] : kRemedies) {
    if (checks_memory_ && std::ranges::count(diagnostics.findings(), text_of(kind).name, &Finding::kind) != 0)
      diagnostics.add(0, kind, remedy);
  }
  if (!has_had_job_) parts_.monitor.update_clocks(parts_.chip.platform());
  if (camera_ && !camera_->current()) log_warning("the firmware captured no frame of the camera");
  if (camera_ && !has_had_job_) log_warning("the firmware gave the NPU no job");
}

void Stm32n6Bench::save() {
  if (display_folder_.empty()) return;
  camera_ && camera_->current() ? save_for_picture(*camera_) : save_if_changed();
  if (frames_saved_ == 0) log_warning("the display was never on, so no frame is saved");
}

}  // namespace npuemu::cli
