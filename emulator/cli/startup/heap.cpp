// A short run touches megabytes of fresh heap, and page faults were a fifth of its time. So the start of the heap is
// asked for in huge pages, and what is freed there is used again, not given back.

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>

#include "support/integers.h"

namespace npuemu::cli {
namespace {

constexpr uintptr_t kHugePageBytes = 2 << 20;
/// Larger blocks get mappings of their own. Left to itself, glibc raises its threshold to this as a program goes.
constexpr uintptr_t kLargestInHeap = 32 << 20;

void* volatile before_huge_pages = nullptr;

void prepare_heap() {
  constexpr uintptr_t kBytes = kLargestInHeap - kHugePageBytes;
  mallopt(M_MMAP_THRESHOLD, kLargestInHeap);
  mallopt(M_TRIM_THRESHOLD, 2 * kLargestInHeap);
  auto* const block = static_cast<char*>(std::malloc(kBytes));
  if (block == nullptr) return;
  const auto start = reinterpret_cast<uintptr_t>(block);
  const uintptr_t lead = round_up(start + 1, kHugePageBytes) - start;
  madvise(block + lead, kBytes - kHugePageBytes, MADV_HUGEPAGE);
  // The part that cannot be in a huge page is kept, untouched, so that nothing else gets it.
  before_huge_pages = std::realloc(block, lead);
}

// It runs before the libraries' initialisers, since SystemC's clears 3 MiB.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kPrepareHeap)() = prepare_heap;

}  // namespace
}  // namespace npuemu::cli
