// A workload file. One that needs no other file is also simulated, for a short time.

#include "emulator/workload/duration.h"
#include "emulator/workload/reader.h"
#include "emulator/workload/result.h"
#include "emulator/workload/views.h"
#include "fuzz/fuzzers.h"

namespace npuemu::fuzz {

void workload(ByteView input) {
  using namespace npuemu::workload;
  constexpr double kReleases = 500;
  const auto [text, setting] = split_at_nul(input);
  const Strings settings = setting.empty() ? Strings() : Strings{std::string(as_text(setting))};
  allow_refusal([&, text = text] {
    Description description = read_description(Document(decode_text(text), "/nowhere", settings), "a file");
    check_duration(description);
    const auto needs_file = [](const Npu& npu) { return find_preset(npu.platform.name_or_file) == nullptr; };
    if (std::ranges::any_of(description.tasks, &Task::has_network) || std::ranges::any_of(description.npus, needs_file))
      return;
    description.figures.clear();
    double releases_per_second = 0;
    for (const Task& task : description.tasks) releases_per_second += task.releases_per_second;
    description.duration = std::max<Time>(1, ticks_of(std::min(kReleases / releases_per_second, kLongestSeconds)));

    const Product product = assemble(std::move(description));
    Timings timings(product);
    const History history = play(product, timings);
    for (const TaskTally& tally : history.tasks) {
      if (tally.finished + tally.dropped > tally.releases || tally.missed > tally.releases) std::abort();
    }
    summary_text(result_of(product, timings, history));
  });
}

}  // namespace npuemu::fuzz
