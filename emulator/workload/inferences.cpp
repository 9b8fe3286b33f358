#include "emulator/workload/inferences.h"

#include <algorithm>
#include <bit>

#include "emulator/runtime/random_inputs.h"

namespace npuemu::workload {
namespace {

/// The ways in which networks can follow one another through a cache double with each network.
constexpr size_t kMaxSimulations = 4096;

/// Divides an inference into the NPU's jobs and the CPU's work between them. A job is a step that used the NPU.
class JobSplitter final : public ChipObserver, public TraceSink {
 public:
  explicit JobSplitter(Inference& inference) : inference_(inference) { inference.cpu_cycles = {0}; }

  void step_ended() { is_in_job_ = false; }

 private:
  void add_to_job(const Cost& cost) {
    if (!std::exchange(is_in_job_, true)) {
      inference_.npu_cycles.push_back(0);
      inference_.cpu_cycles.push_back(0);
    }
    inference_.npu_cycles.back() += cost.share();
  }

  void command_done(const FinishedCommand& /*command*/, const Cost& cost) override { add_to_job(cost); }
  void rest_of_job(const Cost& rest) override { add_to_job(rest); }
  void cpu_work_done(size_t /*layer*/, const CpuWork& work) override { inference_.cpu_cycles.back() += work.cycles; }
  void command_done(const CommandEvent& /*command*/, const Cost& /*cost*/) override {}
  void inference_done(const std::vector<LayerCost>& /*layers*/) override {}

  Inference& inference_;
  bool is_in_job_ = false;
};

/// Networks that are compiled for fixed addresses may have their weights at the same ones. So that one does not hit on
/// another's, a line of weights carries its owner above any address. It stays in its set, and is never written back.
class Ownership {
 public:
  explicit Ownership(const Network& network)
      : installed_(network.installed), mark_(Address{network.weights_of + 1} << kShift) {}

  void mark(CacheTags& tags) const {
    const Address line_bytes = installed_.platform.cache.line_bytes;
    for (size_t index = 0; index < installed_.locations.size(); ++index) {
      const Location& location = installed_.locations[index];
      if (location.role != Buffer::Role::constants) continue;
      const Address first = location.address & -line_bytes,
                    end = location.address + installed_.program.buffers[index].size;
      for (CacheTags::Line& line : tags.lines()) {
        if (line.valid && !line.dirty && line.address >= first && line.address < end) line.address |= mark_;
      }
    }
  }

  void unmark(CacheTags& tags) const {
    for (CacheTags::Line& line : tags.lines()) {
      if (line.address >> kShift << kShift == mark_) line.address ^= mark_;
      line.filled_at = 0;
    }
  }

 private:
  static constexpr int kShift = 48;

  const Installation& installed_;
  Address mark_;
};

std::vector<CacheTags> saved_caches(Device& device, const Network& network) {
  std::vector<CacheTags> contents;
  for (const CacheTags* tags : device.caches()) Ownership(network).mark(contents.emplace_back(*tags));
  return contents;
}

bool holds_anything(std::vector<CacheTags>& contents) {
  return std::ranges::any_of(
      contents, [](CacheTags& tags) { return std::ranges::any_of(tags.lines(), &CacheTags::Line::valid); });
}

}  // namespace

Inference Inferences::simulate(size_t task, TaskSet evictors, const std::vector<MasterSettings>& masters) {
  Contents contents = contents_after(task, evictors);
  return run(task, contents, masters);
}

bool Inferences::uses_cache(size_t task) {
  Contents contents = contents_after(task, 0);
  return holds_anything(contents);
}

const Inferences::Contents& Inferences::contents_after(size_t task, TaskSet evictors) {
  if (const auto known = contents_.find({task, evictors}); known != contents_.end()) return known->second;
  const Network& network = *product_.network_of(task);
  Contents contents;
  if (evictors != 0) {
    const TaskSet last = std::bit_floor(evictors);
    contents = contents_after(task, evictors - last);
    run(std::countr_zero(last), contents, {});
  } else if (network.installed.platform.cache.size_bytes != 0) {
    with_place(product_.task_of(network).place, [&] {
      Device device(network.installed);
      contents = saved_caches(device, network);
    });
    // Some devices start warm.
    if (!holds_anything(contents)) run(task, contents, {});
  }
  return contents_[{task, evictors}] = std::move(contents);
}

Inference Inferences::run(size_t task, Contents& contents, const std::vector<MasterSettings>& masters) {
  if (++simulations_ > kMaxSimulations) {
    fail(
        Status::limit_reached,
        "its networks meet in so many ways that over {} inferences would have to be simulated; fewer tasks, or periods "
        "that divide one another, meet in fewer",
        kMaxSimulations);
  }
  const Network& network = *product_.network_of(task);
  Installation installed = network.installed;
  installed.platform.masters = masters;
  Inference inference;
  JobSplitter splitter(inference);
  with_place(product_.task_of(network).place, [&] {
    Device device(std::move(installed));
    const std::vector<CacheTags*> caches = device.caches();
    for (size_t cache = 0; cache < caches.size(); ++cache)
      Ownership(network).unmark(*caches[cache] = contents.at(cache));
    // The inputs are those of `run`, since they can steer loops and branches.
    set_random_inputs(device, 0);
    const Program& program = device.program();
    for (size_t input = 0; input < program.inputs.size(); ++input) {
      device.write(program.tensors[program.inputs[input]].data, device.input(input));
    }
    device.monitor().listeners.push_back(&splitter);
    device.monitor().add_sink(splitter);
    device.begin();
    while (device.advance() != nullptr) splitter.step_ended();

    LayerCost total;
    for (const LayerCost& layer : device.costs()) total += layer;
    inference.usage = usage_of(device.description(), total);
    inference.masters = total.masters;
    inference.findings = device.findings();
    contents = saved_caches(device, network);
  });
  return inference;
}

}  // namespace npuemu::workload
