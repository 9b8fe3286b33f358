#include "emulator/firmware/memories.h"

#include <sys/mman.h>

#include "support/text.h"

namespace npuemu::firmware {
namespace {

constexpr uint32_t kItcm = 0, kCode = 0x01000000, kMoreCode = 0x02000000, kDtcm = 0x20000000, kSram = 0x21000000,
                   kFlash = 0x28000000, kDdr = 0x60000000;
constexpr uint32_t kItcmPort = 0x0a000000, kDtcmPort = 0x24000000;
constexpr uint32_t kFlashBytes = 8 << 20, kDdrBytes = 1U << 31;

}  // namespace

Memories::Memories(const BoardLayout& layout) {
  const std::array<std::pair<uint32_t, uint32_t>, 7> spans{{{kItcm, layout.itcm_bytes},
                                                            {kCode, layout.code_bytes},
                                                            {kMoreCode, layout.more_code_bytes},
                                                            {kDtcm, layout.dtcm_bytes},
                                                            {kSram, layout.sram_bytes},
                                                            {kFlash, kFlashBytes},
                                                            {kDdr, kDdrBytes}}};
  size_t total = 0;
  for (const auto& [base, size] : spans) total += size;
  void* pages = mmap(nullptr, total, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED)
    fail(Status::limit_reached, "the host gives no {} bytes of address space", with_commas(total));
  pages_ = {static_cast<uint8_t*>(pages), total};

  size_t used = 0;
  for (const auto& [base, size] : spans) {
    const Bank bank{base, pages_.subspan(std::exchange(used, used + size), size), base == kItcm || base == kDtcm};
    banks_.push_back(bank);
    if (base != kDdr) banks_.push_back({base | kSecureAlias, bank.bytes, bank.is_tightly_coupled});
  }
}

Memories::~Memories() { munmap(pages_.data(), pages_.size()); }

Memories::Bank Memories::bank_at(uint32_t address) const {
  const auto found =
      std::ranges::find_if(banks_, [&](const Bank& bank) { return address - bank.base < bank.bytes.size(); });
  return found == banks_.end() ? Bank{} : *found;
}

MutableByteView Memories::bytes_at(uint64_t address, uint64_t size) const {
  const Bank bank = bank_at(address);
  if (!fits_within(address - bank.base, size, bank.bytes.size()) && size != 0) {
    fail(Status::bad_input, "no memory of this board holds {} bytes at {:#x}", with_commas(size), address);
  }
  return size == 0 ? MutableByteView{} : bank.bytes.subspan(address - bank.base, size);
}

void Memories::show_to_npu(AddressSpace& space) const {
  for (const Bank& bank : banks_) {
    const uint32_t port = (bank.base & kDtcm ? kDtcmPort : kItcmPort) | (bank.base & kSecureAlias);
    space.map(bank.is_tightly_coupled ? port : bank.base, bank.bytes);
  }
}

}  // namespace npuemu::firmware
