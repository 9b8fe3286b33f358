#pragma once

#include "emulator/ethos_u/inspector.h"
#include "emulator/neural_art/inspector.h"
#include "emulator/runtime/installation.h"
#include "emulator/runtime/layers/recorder.h"

namespace npuemu {

/// Finds how much writable memory holds data that is still to be read. An access counts from its lowest byte to its
/// highest.
class LiveMemory final : public ethos_u::Inspector, public neural_art::Inspector {
 public:
  using PortBytes = EnumArray<Port, uint64_t, kPortNames.size()>;

  /// Both must outlive it.
  LiveMemory(const Installation& installed, const Recorder& recorder) : installed_(installed), recorder_(recorder) {}

  void ran(const HostOperation& operation);
  /// For each layer, the most during any of its commands.
  std::vector<PortBytes> peaks() const;

 private:
  struct Span {
    Address start;
    Address end;
    bool writes;
  };
  struct Accesses {
    size_t layer;
    std::vector<Span> spans;
  };

  void job_begins(const ethos_u::JobSetup& job) override { job_ = job; }
  void executed(const ethos_u::Executed& command, const ethos_u::Footprint& footprint) override;
  void epoch_computed(uint32_t place, const neural_art::EpochWork& work) override;
  Span span_of(size_t tensor, bool writes) const;
  Span span_at(Address address, uint64_t bytes, bool writes) const;

  const Installation& installed_;
  const Recorder& recorder_;
  ethos_u::JobSetup job_;
  std::vector<Accesses> history_;
};

}  // namespace npuemu
