#include "emulator/checks/diagnostics.h"

#include "support/text.h"

namespace npuemu {
namespace {

struct ProblemText {
  FindingKind kind;
  std::string_view which;
};

constexpr std::array<ProblemText, 7> kProblemTexts{{
    {FindingKind::uninitialised_read, "were never written"},
    {FindingKind::write_to_constant, "are constants"},
    {FindingKind::stale_cpu_cache, "the CPU wrote and did not clean from its data cache"},
    {FindingKind::stale_cpu_cache, "the NPU wrote while the CPU's data cache held them"},
    {FindingKind::stale_npu_cache, "the NPU wrote and that were not cleaned from its cache"},
    {FindingKind::stale_npu_cache, "were written in memory while the NPU's cache held them"},
    {FindingKind::stale_cpu_cache,
     "were lost when a dirty cache line was invalidated, or cleaned over the NPU's result"},
}};

}  // namespace

Diagnostics::Diagnostics(bool checks_memory) {
  if (checks_memory) shadow_.emplace();
}

void Diagnostics::add(uint32_t offset, FindingKind kind, const std::string& message) {
  // Many findings of one kind must not hide the first of another.
  const auto of_kind = seen_.lower_bound({kind, 0});
  if (findings_.size() >= kMaxFindings && of_kind != seen_.end() && of_kind->first == kind) return;
  const std::optional<Place> place = locate ? locate(offset) : std::nullopt;
  if (!seen_.emplace(kind, place ? place->layer : std::hash<std::string>()(message)).second) return;
  // Firmware's layers get new numbers in each inference.
  if (races != nullptr && place &&
      !seen_.emplace(kind, std::hash<std::string>()(fmt::format("{} {}", offset, place->name))).second) {
    return;
  }
  findings_.emplace_back(kind, place ? fmt::format("layer {} ({}): {}", place->layer, place->name, message) : message);
  if (place) findings_.back().layer = place->layer;
  if (on_finding) on_finding(findings_.back());
}

void Diagnostics::add(uint32_t offset, std::string_view access, const ShadowMemory::Problems& problems,
                      const std::function<std::string(Address)>& name) {
  for (size_t problem = 0; problem < problems.size(); ++problem) {
    const auto [first, bytes] = problems[problem];
    if (bytes == 0) continue;
    add(offset, kProblemTexts[problem].kind,
        fmt::format("{} meets {} bytes that {}, the first at {}", access, with_commas(bytes),
                    kProblemTexts[problem].which, name ? name(first) : fmt::format("{:#x}", first)));
  }
}

void Diagnostics::add_fault(const Error& error) {
  findings_.emplace_back(error);
  if (on_finding) on_finding(findings_.back());
}

void Diagnostics::read(ShadowMemory::Agent agent, Run run, std::string_view access) {
  ShadowMemory::Problems problems{};
  if (shadow_) shadow_->read(agent, run, problems);
  add(0, access, problems);
}

void Diagnostics::write(ShadowMemory::Agent agent, Run run, std::string_view access) {
  ShadowMemory::Problems problems{};
  if (shadow_) shadow_->write(agent, run, problems);
  add(0, access, problems);
}

void Diagnostics::tell(MemoryEvent event, Run run) {
  using enum MemoryEvent;
  if (!shadow_) return;
  ShadowMemory::Problems loading_constants{};
  switch (event) {
    case unwritten:
      return shadow_->declare_unwritten(run);
    case constant:
      return shadow_->declare_constant(run);
    case filled:
      return shadow_->write(ShadowMemory::Agent::runtime, run, loading_constants);
    case cpu_wrote:
      return write(ShadowMemory::Agent::cpu, run, "the CPU's write");
    case cpu_read:
      return read(ShadowMemory::Agent::cpu, run, "the CPU's read");
    case cpu_cleaned:
    case cpu_invalidated:
      return shadow_->maintain(ShadowMemory::Owner::cpu, run, event == cpu_cleaned, event == cpu_invalidated);
  }
}

std::vector<Finding> Diagnostics::take() {
  seen_.clear();
  return std::exchange(findings_, {});
}

}  // namespace npuemu
