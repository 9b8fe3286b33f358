#include "emulator/ethos_u/function/executor.h"

#include "emulator/ethos_u/function/datapath.h"
#include "emulator/ethos_u/function/transfer.h"

namespace npuemu::ethos_u {

struct Executor::State {
  explicit State(const NpuConfig& npu) : datapath(npu), local_ram(npu.local_ram_bytes) {}

  Datapath datapath;
  Bytes local_ram;
};

Executor::Executor(const NpuConfig& npu) : state_(std::make_unique<State>(npu)) {}

Executor::~Executor() = default;

WeightWork Executor::execute(const Operation& operation, const Regions& regions) {
  return state_->datapath.run(operation, regions, ByteView(state_->local_ram).last(NpuConfig::kTableRamBytes));
}

std::vector<int32_t> Executor::execute(const Transfer& transfer, const Regions& regions) {
  return copy(transfer, regions, state_->local_ram);
}

Bytes Executor::read_output(const Operation& operation, const Regions& regions) {
  return state_->datapath.read_output(operation.ofm, regions);
}

bool Executor::result_flag() const { return state_->datapath.result_flag(); }

void Executor::reset() {
  state_->datapath.reset();
  std::ranges::fill(state_->local_ram, 0);
}

}  // namespace npuemu::ethos_u
