// The files that describe a chip or a run.

#include <cmath>

#include "emulator/chip/families.h"
#include "emulator/cli/fvp/parameters.h"
#include "emulator/cli/saved_profile.h"
#include "emulator/figures/figures_file.h"
#include "emulator/formats/vela_summary.h"
#include "emulator/monitor/debug_database.h"
#include "emulator/monitor/layer_names.h"
#include "emulator/platform/platform_files.h"
#include "fuzz/fuzzers.h"
#include "traces/figures_text.h"

namespace npuemu::fuzz {

void platform(ByteView input) {
  static const Platform ethos_u = platform_for({}, "ethos-u55-128");
  static const Platform neural_art = platform_for({}, "neural-art");
  allow_refusal([&] {
    const std::string_view text = decode_text(input);
    Platform changed = is_mpool(text) ? neural_art : ethos_u;
    if (text.starts_with('[')) {
      apply_vela_ini(changed, text, {.memory_mode = "Mode"});
    } else {
      (is_mpool(text) ? apply_mpool : apply_json)(changed, text, "a file");
    }
    changed.family->settle(changed);
  });
}

void figures(ByteView input) {
  static const std::array chips{platform_for({}, "ethos-u55-128"), platform_for({"nuvoton-m55m1"}),
                                platform_for({"stm32n6"})};
  const Usage usage{.macs = 1e6, .npu_cycles = 1e4, .memories = {{"sram", {1e5, 1e4}}}, .awake_seconds = 1e-3};
  allow_refusal([&] {
    const auto file = parse_figures(decode_text(input), "a file");
    for (const Platform& chip : chips) {
      allow_refusal([&] {
        const Figures resolved = figures_for(file, chip);
        chip_text(resolved);
        const Duty duty = duty_of(resolved, usage, resolved.rate_hz.value_or(1));
        if (duty.watts && !(duty.watts->sum() >= 0 && std::isfinite(duty.watts->sum()))) std::abort();
      });
    }
  });
}

void summary(ByteView input) {
  allow_refusal([&] { parse_vela_summary(input); });
}

void debug_database(ByteView input) {
  allow_refusal([&] {
    if (as_text(input).starts_with('<')) {
      read_debug_database(input);
    } else {
      LayerNames().add_file(input);
    }
  });
}

void profile(ByteView input) {
  allow_refusal([&] { cli::parse_saved_profile(input); });
}

void fvp(ByteView input) {
  static const cli::FvpParameters defaults(platform_for({"corstone-300-u55"}));
  allow_refusal([&] { cli::FvpParameters(defaults).set_from_file(scratch_file("parameters.txt", input)); });
}

}  // namespace npuemu::fuzz
