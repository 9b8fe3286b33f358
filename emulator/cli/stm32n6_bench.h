// What a run of firmware has around an STM32N6: its way of starting, a camera, a display and a microphone.
#pragma once

#include "emulator/cli/camera.h"
#include "emulator/cli/output_files.h"
#include "emulator/cli/sound.h"
#include "emulator/firmware/stm32n6/npu_traps.h"
#include "emulator/firmware/stm32n6/starter.h"
#include "emulator/firmware/system.h"
#include "emulator/monitor/monitor.h"

namespace npuemu::cli {

class Stm32n6Bench {
 public:
  struct Parts {
    Board& board;
    Chip& chip;
    firmware::System& system;
    Monitor& monitor;
    OutputFiles& files;
  };

  /// It is made before the images are loaded.
  Stm32n6Bench(const Options& options, const Platform& platform, const firmware::Images& images, const Parts& parts);
  Stm32n6Bench(const Stm32n6Bench&) = delete;

  void job_starts();
  /// These two are for the end of the run.
  void note_findings();
  void save();

 private:
  void connect_devices();
  std::shared_ptr<const stm32n6::Frame> show_camera(Camera& camera);
  std::string_view lack_at_end() const;
  void save_for_picture(const Camera& camera);
  void save_if_changed();
  void save_frame(const std::string& name, const stm32n6::Frame& frame);

  Parts parts_;
  bool checks_memory_;
  firmware::stm32n6::Starter starter_;
  firmware::stm32n6::NpuTraps npu_traps_;
  std::optional<Camera> camera_;
  std::optional<Clip> clip_;
  std::filesystem::path display_folder_;  ///< Empty if frames are not saved.
  std::optional<stm32n6::Frame> last_saved_;
  size_t frames_saved_ = 0;
  std::optional<size_t> last_picture_saved_;
  uint64_t signs_at_last_frame_ = 0;
  uint64_t frames_worked_on_ = 0;
  bool is_winding_up_ = false;
  bool has_had_job_ = false;
  bool has_had_job_for_picture_ = false;
};

}  // namespace npuemu::cli
