#include "cache/cache.h"

#include <algorithm>

namespace npuemu {

Cache::Cache(const sc_core::sc_module_name& name, const CacheSettings& settings, int beat_bytes,
             const Cache* first_port)
    : BlockingTarget(name),
      settings_(settings),
      beat_bytes_(beat_bytes),
      shared_tags_(first_port != nullptr ? first_port->shared_tags_ : std::make_shared<CacheTags>(settings)),
      tags_(*shared_tags_) {
  own_payload_.set_command(tlm::TLM_IGNORE_COMMAND);
  own_payload_.set_extension(&own_burst_);
}

// The payload would free an extension that is still attached.
Cache::~Cache() { own_payload_.clear_extension(&own_burst_); }

Cycle Cache::to_memory(Address address, int beats, bool write, Cycle time) {
  own_burst_.write = write;
  own_burst_.beats = beats;
  own_burst_.accepted = own_burst_.time = time;
  own_payload_.set_address(address);
  own_payload_.set_data_length(beats * beat_bytes_);
  sc_core::sc_time delay;
  initiator.send(own_payload_, delay);
  accepted_ = std::max(accepted_, own_burst_.accepted);
  return own_burst_.time;
}

void Cache::gather(std::vector<Piece>& pieces, Piece piece) const {
  if (!pieces.empty() &&
      pieces.back().address + static_cast<Address>(pieces.back().beats) * beat_bytes_ == piece.address) {
    pieces.back().beats += piece.beats;
  } else {
    pieces.push_back(piece);
  }
}

Cycle Cache::send_all(std::vector<Piece>& pieces, bool write, Cycle time) {
  Cycle done = time;
  for (const Piece& piece : pieces) done = std::max(done, to_memory(piece.address, piece.beats, write, time));
  pieces.clear();
  return done;
}

void Cache::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
  BurstTiming& burst = *payload.get_extension<BurstTiming>();
  if (!enabled || !burst.cacheable) return initiator.send(payload, delay);

  own_burst_.clock = burst.clock;
  accepted_ = burst.accepted;
  Cycle done = burst.time;
  Address address = payload.get_address() & -static_cast<Address>(beat_bytes_);
  for (const Address end = address + static_cast<Address>(burst.beats) * beat_bytes_; address < end;) {
    const Address next = std::min(end, (address | (settings_.line_bytes - 1)) + 1);
    done = std::max(done, access(burst, address, static_cast<int>(next - address) / beat_bytes_));
    address = next;
  }
  const Cycle evicted = send_all(evictions_, true, burst.time);
  const Cycle filled = std::max(evicted, send_all(fills_, false, burst.time));
  for (CacheTags::Line* line : new_lines_) line->filled_at = filled;
  new_lines_.clear();
  burst.time = std::max({done, filled, send_all(passed_on_, burst.write, burst.time)});
  burst.accepted = accepted_;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

Cycle Cache::access(BurstTiming& burst, Address address, int beats) {
  const Address start = address & -static_cast<Address>(settings_.line_bytes);
  const int line_beats = settings_.line_bytes / beat_bytes_;
  const bool writes_through = burst.write && settings_.write_back == 0;
  CacheTags::Line* line = tags_.find(start);
  ++(line != nullptr ? burst.cache_hits : burst.cache_misses);
  if (CacheWork* work = burst.cache_work; work != nullptr && !writes_through && (line != nullptr || burst.allocates)) {
    work->served += beats;
    if (line == nullptr && (!burst.write || beats < line_beats)) work->filled += line_beats;
    if (burst.write && (line == nullptr || !line->dirty)) work->dirtied += line_beats;
  }
  const auto count = [&](CacheEvent read, CacheEvent write) { ++counts_[burst.write ? write : read]; };
  if (line != nullptr) {
    count(CacheEvent::read_hit, CacheEvent::write_hit);
  } else {
    count(CacheEvent::read_miss, CacheEvent::write_miss);
  }
  if (writes_through) ++counts_[CacheEvent::write_through];
  if (writes_through || (line == nullptr && !burst.allocates)) {
    gather(passed_on_, {address, beats});
    return burst.time;
  }

  if (line == nullptr) {
    count(CacheEvent::read_allocate_miss, CacheEvent::write_allocate_miss);
    line = &tags_.victim(start);
    if (line->valid && line->dirty) {
      ++counts_[CacheEvent::eviction];
      gather(evictions_, {line->address, line_beats});
    }
    // A line that is written whole need not be read first.
    if (!burst.write || beats < line_beats) gather(fills_, {start, line_beats});
    *line = {.address = start, .valid = true};
    new_lines_.push_back(line);
  }
  line->dirty |= burst.write;
  // A burst that waits for its line does not hold up the hits behind it.
  Cycle& free_at = data_free_at_[burst.write];
  free_at = std::max(free_at, burst.time + settings_.hit_cycles) + beats;
  return std::max(free_at, line->filled_at);
}

void Cache::visit_state(StateVisitor& state) {
  state.setting(enabled ? 1 : 0);
  state.times(data_free_at_);
  for (uint64_t& count : counts_) state.count(count);
  tags_.visit_state(state);
}

Cycle Cache::clean(Address first, Address last, bool invalidate, Cycle time) {
  if (on_maintenance) on_maintenance(first, last, true, invalidate);
  Cycle done = time;
  for (CacheTags::Line& line : tags_.lines()) {
    if (!line.valid || line.address > last || line.address + settings_.line_bytes <= first) continue;
    if (line.dirty) done = std::max(done, to_memory(line.address, settings_.line_bytes / beat_bytes_, true, time));
    line.dirty = false;
    line.valid = !invalidate;
  }
  return done;
}

void Cache::invalidate_all() {
  if (on_maintenance) on_maintenance(0, UINT32_MAX, false, true);
  std::ranges::fill(tags_.lines(), CacheTags::Line{});
}

}  // namespace npuemu
