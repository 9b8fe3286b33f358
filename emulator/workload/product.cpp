#include "emulator/workload/product.h"

#include <fmt/format.h>

#include <algorithm>

#include "emulator/figures/figures_file.h"
#include "emulator/platform/homes.h"
#include "emulator/platform/key_effects.h"
#include "emulator/platform/keys.h"
#include "emulator/platform/masters.h"
#include "support/text.h"

namespace npuemu::workload {
namespace {

/// A memory has one size and one rate. Only the latency of the way to it is each NPU's own.
void share_memories(const Platform& chip, Platform& platform) {
  for (MemoryDescription& own : platform.memories) {
    const MemoryDescription* shared = chip.find_memory(own.name);
    if (shared == nullptr) continue;
    const BankSettings way = std::exchange(own.timing, shared->timing);
    own.base_address = shared->base_address;
    own.size_bytes = shared->size_bytes;
    const std::string latency = own.name + ".latency_ns";
    if (chip.users_keys.contains(latency) && !platform.users_keys.contains(latency)) continue;
    own.timing.latency_ns = way.latency_ns;
    own.timing.write_latency_ns = way.write_latency_ns;
  }
}

class Assembler {
 public:
  explicit Assembler(Description description) : product_{std::move(description)}, workload_(product_.description) {}

  Product assemble() && {
    load_networks();
    for (size_t npu = 0; npu < workload_.npus.size(); ++npu) add_npu(npu);
    add_figures();
    for (const Description::MemoryName& memory : workload_.memory_names) check_memory(memory);
    for (const Stream& stream : workload_.streams) add_stream(stream);
    for (const auto& [memory, bytes] : workload_.reserve) count(memory, "reserved", bytes);
    for (const Task& task : workload_.tasks) {
      const auto first = task.arena.empty() ? workload_.tasks.begin() + std::ssize(product_.arena_of)
                                            : std::ranges::find(workload_.tasks, task.arena, &Task::arena);
      product_.arena_of.push_back(first - workload_.tasks.begin());
    }
    for (Network& network : product_.networks) {
      with_place(product_.task_of(network).place, [&] { install_alone(network); });
    }
    product_.chip.memory_mode ? link_together(product_) : overlay(product_);
    check_sizes();
    for (const std::string& sentence : workload_.idle_keys) product_.findings.push_back({"", "no_effect", sentence});
    if (workload_.moves_weights && product_.chip.memory_mode) {
      product_.findings.push_back({"", "no_effect", "move_weights has no effect, since an Ethos-U's can lie anywhere"});
    }
    return std::move(product_);
  }

 private:
  void load_networks() {
    for (size_t index = 0; index < workload_.tasks.size(); ++index) {
      const Task& task = workload_.tasks[index];
      if (!task.has_network()) continue;
      Program program = with_place(task.place, [&] { return load_requested(task.network, &product_.files_read); });
      product_.files_read.emplace_back(task.network.file);
      product_.files_read.insert(product_.files_read.end(), task.network.named_data.begin(),
                                 task.network.named_data.end());
      product_.networks.push_back({index, {std::move(program)}});
    }
  }

  /// That which the file names, or else that of its first network.
  std::string name_of_npu(size_t npu) const {
    if (!workload_.npus[npu].npu.empty()) return workload_.npus[npu].npu;
    for (const Network& network : product_.networks) {
      const std::string_view name = network.installed.program.npu;
      if (product_.task_of(network).npu == npu && !name.empty()) return std::string(name);
    }
    return "";
  }

  /// Makes it a part of the chip.
  Platform joined(Platform platform, size_t npu) const {
    platform.masters.clear();
    platform.interconnect = product_.chip.interconnect;
    if (npu != 0) share_memories(product_.chip, platform);
    if (const size_t owner = workload_.npus[npu].cpu; owner != npu) {
      platform.cpu.model = product_.platforms[owner].cpu.model;
      platform.cpu.kernels = product_.platforms[owner].cpu.kernels;
      platform.cpu.clock_hz = product_.platforms[owner].cpu_clock_hz();
    }
    return platform;
  }

  void refuse_idle_keys(Platform platform) const {
    const auto has_traffic = [](const Task& task) { return task.before.has_traffic() || task.after.has_traffic(); };
    const bool has_rivals =
        workload_.npus.size() > 1 || !workload_.streams.empty() || std::ranges::any_of(workload_.tasks, has_traffic);
    // The interconnect's keys matter if masters are yet to come.
    if (has_rivals) platform.masters.emplace_back();
    refuse_keys_without_effect(platform, PlatformUse::network);
  }

  /// Whether `joined` replaces what this key of a further NPU sets.
  bool is_shared(const std::string& key, const Platform& platform, bool shares_cpu) const {
    constexpr std::array<std::string_view, 14> kOfMemory{"size_bytes",
                                                         "base_address",
                                                         "bytes_per_second",
                                                         "write_bytes_per_second",
                                                         "bytes_per_kilocycle",
                                                         "command_ns",
                                                         "seek_ns",
                                                         "seek_cycles",
                                                         "word_bytes",
                                                         "row_ns",
                                                         "row_bytes",
                                                         "row_banks",
                                                         "refresh_ns",
                                                         "refresh_interval_ns"};
    const std::string group = key.substr(0, key.find('.')), name = key.substr(key.find('.') + 1);
    if (group == "cpu") return shares_cpu && (name == "model" || name == "kernels" || name == "clock_hz");
    const std::string memory = group == "ext" && platform.memory_mode ? platform.memory_behind(Port::ext).name : group;
    return group == "interconnect" || group == "masters" ||
           (product_.chip.find_memory(memory) != nullptr && std::ranges::count(kOfMemory, name) != 0);
  }

  void add_npu(size_t index) {
    const Npu& npu = workload_.npus[index];
    Platform platform;
    try {
      platform = platform_for(npu.platform, name_of_npu(index));
      refuse_idle_keys(platform);
    } catch (const Error& error) {
      const auto is_named = [&](const PlacedSetting& setting) { return strstr(error.what(), setting.key.c_str()); };
      const auto culprit = std::ranges::find_if(npu.settings, is_named);
      const std::string& place = culprit == npu.settings.end() ? npu.place : culprit->place;
      throw place.empty() ? error : error.at(place);
    }
    product_.files_read.emplace_back(npu.platform.name_or_file);
    Platform& chip = product_.chip;
    if (index == 0) chip = platform;
    if (platform.family != chip.family) {
      fail(Status::not_modelled, "{}: {} and {} cannot be on one chip", npu.place, chip.npu.name, platform.npu.name);
    }
    for (const PlacedSetting& setting : npu.settings) {
      if (index != 0 && is_shared(setting.key, platform, npu.cpu != index))
        fail(Status::bad_input, "{} is shared, so it belongs in the set at the top", setting.place);
    }
    for (const MemoryDescription& memory : platform.memories) {
      if (chip.find_memory(memory.name) == nullptr) chip.memories.push_back(memory);
    }
    product_.platforms.push_back(joined(std::move(platform), index));
  }

  void add_figures() {
    const FiguresFile file = workload_.figures.empty() ? FiguresFile() : read_figures(workload_.figures);
    product_.files_read.emplace_back(workload_.figures);
    for (const Platform& platform : product_.platforms) {
      product_.figures.push_back(figures_for(file, platform));
    }
  }

  void check_memory(const Description::MemoryName& given) const {
    with_place(given.place, [&] {
      const MemoryDescription& memory = meeting_place(product_.chip, given.name);
      if (given.is_written && !memory.is_writable()) fail(Status::bad_input, "{} is read-only", memory.name);
    });
  }

  void add_stream(const Stream& stream) {
    Platform& chip = product_.chip;
    if (std::ranges::count(chip.masters, stream.name, &MasterSettings::name) != 0) {
      fail(Status::bad_input, "{} has the name of one of the platform's masters", stream.place);
    }
    // A stream is no option of the chip, which its price would have to cover.
    Platform scratch = chip;
    Keys keys(scratch, false);
    for (const PlacedSetting& setting : stream.settings) {
      with_place(setting.place, [&] {
        keys.set(fmt::format("masters.{}.{}", stream.name, setting.key), setting.value, kSetByUser);
        refuse_keys_without_effect(scratch, PlatformUse::any);
      });
    }
    chip.masters = scratch.masters;
    count(chip.masters.back().memory, "the buffer of " + stream.name, stream.buffer_bytes);
  }

  void count(const std::string& memory, const std::string& user, uint64_t bytes) {
    if (bytes != 0) product_.memories[meeting_place(product_.chip, memory).name].users[user] += bytes;
  }

  static bool has_same_places(const PlatformChoice& one, const PlatformChoice& other) {
    return one.memory_mode == other.memory_mode && one.overrides == other.overrides;
  }

  static bool is_same_network(const Task& one, const Task& other) {
    const Request &a = one.network, &b = other.network;
    std::error_code inside_a_file;
    return one.npu == other.npu && (a.file == b.file || std::filesystem::equivalent(a.file, b.file, inside_a_file)) &&
           a.method == b.method && a.named_data == b.named_data && a.weights == b.weights &&
           a.relocatable == b.relocatable && has_same_places(a.platform, b.platform);
  }

  void install_alone(Network& network) {
    const Task& task = product_.task_of(network);
    const std::string& file = task.network.file;
    Platform platform = product_.platforms[task.npu];
    if (!has_same_places(task.network.platform, workload_.npus[task.npu].platform)) {
      platform = joined(platform_for(task.network.platform, platform.npu.name), task.npu);
    }
    Program program = std::move(network.installed.program);
    if (!program.npu.empty() && program.npu != platform.npu.name) {
      throw Error(Status::bad_input,
                  fmt::format("{}: it was compiled for {}, but the NPU {} is {}", file, program.npu,
                              workload_.npus[task.npu].name, platform.npu.name),
                  FindingKind::wrong_npu);
    }
    // Whether the user's places are large enough is for the sum to say.
    std::erase_if(platform.users_keys, [](const std::string& key) { return key.starts_with("place."); });
    // A run counts the bytes of each memory only for energy, but the loads need them too.
    const auto counting = std::make_shared<Figures>(product_.figures[task.npu]);
    counting->has_energy = true;
    InstallOptions options{.figures = counting};
    if (platform.memory_mode) options.summaries = read_summaries_beside(file);
    network.installed = with_place(file, [&] { return install(std::move(program), std::move(platform), options); });
    const auto is_same = [&](const Network& other) { return is_same_network(task, product_.task_of(other)); };
    network.weights_of = std::ranges::find_if(product_.networks, is_same) - product_.networks.begin();
    note_findings(task, network.installed);
  }

  void note_findings(const Task& task, const Installation& installed) {
    const RunDescription& run = installed.description;
    for (const Finding& finding : run.findings) {
      if (finding.kind != text_of(FindingKind::does_not_fit).name) {
        product_.findings.push_back({task.name, finding.kind, finding.message});
      } else if (!installed.platform.memory_mode) {
        product_.misfits.push_back(fmt::format("{}: {}", task.name, finding.message));
      }
    }
    if (run.other_memory_modes.empty()) return;
    product_.findings.push_back({task.name, "open_memory_mode",
                                 fmt::format("it is taken to be for {}, but may be for {}; memory_mode settles that",
                                             run.memory_mode, fmt::join(run.other_memory_modes, " or "))});
  }

  void check_sizes() {
    for (const MemoryDescription& memory : product_.chip.memories) {
      const auto found = product_.memories.find(memory.name);
      if (found == product_.memories.end() || memory.size_bytes == 0) continue;
      const MemoryTally& tally = found->second;
      if (!tally.fits_in(memory)) {
        product_.misfits.push_back(fmt::format("it needs {} bytes of {}, which has {}", with_commas(tally.used_bytes()),
                                               memory.name, with_commas(memory.size_bytes)));
      } else if (tally.used_bytes() + tally.runtime_bytes > memory.size_bytes) {
        product_.findings.push_back({"", "little_room",
                                     fmt::format("{} has no room left for the runtime's tables, of about {} bytes",
                                                 memory.name, with_commas(tally.runtime_bytes))});
      }
    }
  }

  Product product_;
  const Description& workload_;
};

}  // namespace

const Network* Product::network_of(size_t task) const {
  const auto found = std::ranges::find(networks, task, &Network::task);
  return found == networks.end() ? nullptr : &*found;
}

std::string Product::name_of_arena(size_t first_task) const {
  Strings names;
  for (size_t task = 0; task < arena_of.size(); ++task) {
    if (arena_of[task] == first_task) names.push_back(description.tasks[task].name);
  }
  return fmt::format("the arena of {}", fmt::join(names, " and "));
}

Product assemble(Description description) { return Assembler(std::move(description)).assemble(); }

}  // namespace npuemu::workload
