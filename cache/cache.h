#pragma once

#include <functional>
#include <memory>

#include "cache/cache_tags.h"
#include "memory/sockets.h"

namespace npuemu {

/// In the order of CACHEAXI's monitors. Each counts lines.
enum class CacheEvent : uint8_t {
  read_hit,
  read_miss,
  read_allocate_miss,
  eviction,  ///< Of a dirty line.
  write_hit,
  write_miss,
  write_allocate_miss,
  write_through,
};
using CacheCounts = EnumArray<CacheEvent, uint64_t, 8>;

/// A cache between an AXI master and its memory. It holds tags and changes only how long bursts take. Each burst says
/// whether it is cacheable and whether a miss allocates.
class Cache : public BlockingTarget {
 public:
  /// With `first_port` it is a further port of that cache: it holds the same lines, and has its own way to memory.
  Cache(const sc_core::sc_module_name& name, const CacheSettings& settings, int beat_bytes,
        const Cache* first_port = nullptr);
  ~Cache() override;

  BurstInitiator initiator{"initiator"};
  bool enabled = true;

  /// Writes back the dirty lines that hold any of these bytes, and returns when that is done.
  Cycle clean(Address first, Address last, bool invalidate, Cycle time);
  /// Dirty lines too.
  void invalidate_all();

  /// If set, it is told of both.
  std::function<void(Address first, Address last, bool cleans, bool invalidates)> on_maintenance;

  CacheTags& tags() { return tags_; }
  const CacheCounts& counts() const { return counts_; }

 private:
  struct Piece {
    Address address;
    int beats;
  };

  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
  void visit_state(StateVisitor& state) override;
  /// For the part of a burst within one line; returns when that is done, unless it needs memory.
  Cycle access(BurstTiming& burst, Address address, int beats);
  /// What one burst needs of neighbouring lines goes to memory as one burst too, and so takes one pending place.
  void gather(std::vector<Piece>& pieces, Piece piece) const;
  Cycle send_all(std::vector<Piece>& pieces, bool write, Cycle time);
  Cycle to_memory(Address address, int beats, bool write, Cycle time);

  CacheSettings settings_;
  int beat_bytes_;
  std::shared_ptr<CacheTags> shared_tags_;
  CacheTags& tags_;
  CacheCounts counts_{};
  Cycle accepted_ = 0;                   ///< When memory took the last of the current burst's addresses.
  std::array<Cycle, 2> data_free_at_{};  ///< Read, write.
  BurstTiming own_burst_;
  tlm::tlm_generic_payload own_payload_;

  // What the current burst needs of memory.
  std::vector<Piece> evictions_;
  std::vector<Piece> fills_;
  std::vector<Piece> passed_on_;
  std::vector<CacheTags::Line*> new_lines_;
};

}  // namespace npuemu
