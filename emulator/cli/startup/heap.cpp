// A short run touches megabytes of fresh heap, and page faults were a fifth of its time. So the start of the heap is
// asked for in huge pages, and what is freed there is used again, not given back.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdint>
#include <cstdlib>

#include "support/integers.h"

namespace npuemu::cli {
namespace {

constexpr uintptr_t kHugePageBytes = 2 << 20;
/// Enough for the decoded weights of a large network. Untouched pages cost nothing, unless addresses are limited.
constexpr int kStartBytes = 256 << 20;
/// Once that is used, larger blocks get mappings of their own. Left to itself, glibc raises its threshold to this.
constexpr int kLargestInHeap = 32 << 20;
constexpr int kUsualTopPad = 128 << 10;

void* volatile before_huge_pages = nullptr;

void prepare_heap() {
  rlimit addresses{};
  const bool is_limited = getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY;
  const int bytes = is_limited ? kLargestInHeap : kStartBytes;
  mallopt(M_MMAP_THRESHOLD, kLargestInHeap);
  mallopt(M_TRIM_THRESHOLD, bytes + kLargestInHeap);
  // The first block makes the heap, with so much to spare.
  mallopt(M_TOP_PAD, bytes);
  auto* const block = static_cast<char*>(std::malloc(1));
  mallopt(M_TOP_PAD, kUsualTopPad);
  if (block == nullptr) return;
  const auto start = reinterpret_cast<uintptr_t>(block);
  const uintptr_t lead = round_up(start + 1, kHugePageBytes) - start;
  madvise(block + lead, bytes - kHugePageBytes, MADV_HUGEPAGE);
  // The part that cannot be in a huge page is kept, untouched, so that nothing else gets it.
  before_huge_pages = std::realloc(block, lead);
}

// It runs before the libraries' initialisers, since SystemC's clears 3 MiB.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kPrepareHeap)() = prepare_heap;

}  // namespace
}  // namespace npuemu::cli
