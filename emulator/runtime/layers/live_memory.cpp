#include "emulator/runtime/layers/live_memory.h"

#include <boost/icl/interval_set.hpp>

#include "emulator/runtime/checks/neural_art_checks.h"

namespace npuemu {

LiveMemory::Span LiveMemory::span_at(Address address, uint64_t bytes, bool writes) const {
  if (installed_.program.npu == nullptr) address = NeuralArtChecks::shadowed({address}).address;
  return {address, address + bytes, writes};
}

LiveMemory::Span LiveMemory::span_of(size_t tensor, bool writes) const {
  const Slice& data = installed_.program.tensors[tensor].data;
  const Location& location = installed_.locations[data.buffer];
  return span_at(location.address + data.offset, location.role == Buffer::Role::host ? 0 : data.size, writes);
}

void LiveMemory::executed(const ethos_u::Executed& command, const ethos_u::Footprint& footprint) {
  if (footprint.empty()) return;
  // A command that does work is one word long.
  Accesses& accesses = history_.emplace_back(Accesses{recorder_.layer_at(command.end_offset - 4).value()});
  for (const ethos_u::Touch& touch : footprint) {
    if (touch.region == ethos_u::kLocalRam) continue;
    const ethos_u::Range bounds = touch.bounds();
    accesses.spans.push_back(
        span_at(job_.regions[touch.region].address + bounds.offset, bounds.length, touch.kind->writes()));
  }
}

void LiveMemory::epoch_computed(uint32_t place, const neural_art::EpochWork& work) {
  Accesses& accesses = history_.emplace_back(Accesses{recorder_.layer_at(place).value_or(0)});
  for (const neural_art::StreamWork& stream : work.streams) {
    Address start = UINT64_MAX;
    Address end = 0;
    stream.pattern.for_each_run([&](Run run) {
      start = std::min(start, run.address);
      end = std::max(end, run.address + run.bytes);
    });
    if (start < end && !stream.follows_writer) accesses.spans.push_back(span_at(start, end - start, stream.writes));
  }
}

void LiveMemory::ran(const HostOperation& operation) {
  Accesses& accesses = history_.emplace_back(Accesses{recorder_.layer_at(0).value()});
  for (const std::optional<size_t>& input : operation.inputs) {
    if (input) accesses.spans.push_back(span_of(*input, false));
  }
  for (const size_t output : operation.outputs) accesses.spans.push_back(span_of(output, true));
}

std::vector<LiveMemory::PortBytes> LiveMemory::peaks() const {
  using Set = boost::icl::interval_set<Address>;
  const auto interval = [](const Span& span) { return Set::interval_type::right_open(span.start, span.end); };
  EnumArray<Port, Set, kPortNames.size()> writable;
  for (size_t index = 0; index < installed_.locations.size(); ++index) {
    const auto& [address, port, role] = installed_.locations[index];
    if (role != Buffer::Role::arena && role != Buffer::Role::fast_scratch) continue;
    writable[port] += interval(span_at(address, installed_.program.buffers[index].size, false));
  }

  // Backwards: a read keeps bytes alive, and the write before it is where their life began.
  Set live;
  for (const size_t output : installed_.program.outputs) live += interval(span_of(output, false));
  const Set either = writable[Port::sram] + writable[Port::ext];
  std::vector<PortBytes> peaks(installed_.plan.layers.size());
  for (auto accesses = history_.rbegin(); accesses != history_.rend(); ++accesses) {
    Set reads;
    Set writes;
    for (const Span& span : accesses->spans) (span.writes ? writes : reads) += either & interval(span);
    live += reads;
    live += writes;
    for (size_t port = 0; port < writable.size(); ++port) {
      uint64_t& peak = peaks[accesses->layer][port];
      peak = std::max<uint64_t>(peak, boost::icl::length(live & writable[port]));
    }
    live -= writes - reads;
  }
  return peaks;
}

}  // namespace npuemu
