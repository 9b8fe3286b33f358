#pragma once

#include "memory/address_space.h"

namespace npuemu {

/// What an access asks of the NPU's own cache.
enum class CacheUse : uint8_t { none, hits, allocates };

/// The caches of a board that runs firmware, which may hold other bytes than memory does. A `place` is what the
/// address space has at the address.
class DataCaches {
 public:
  virtual ~DataCaches() = default;

  /// If not, the NPU may use the bytes of the place as they are.
  virtual bool concern(Address address, ByteView place, CacheUse use) const = 0;
  virtual void npu_reads(Address address, ByteView place, uint8_t* to, CacheUse use) = 0;
  virtual void npu_writes(Address address, MutableByteView place, const uint8_t* from, CacheUse use) = 0;

  virtual void enable_npu_cache(bool is_enabled) = 0;
  virtual void maintain_npu_cache(Address first, Address last, bool cleans, bool invalidates) = 0;
};

}  // namespace npuemu
