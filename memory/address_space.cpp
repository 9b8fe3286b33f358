#include "memory/address_space.h"

#include "support/error.h"

namespace npuemu {

void AddressSpace::map(Address address, MutableByteView bytes, bool is_writable) {
  if (bytes.empty()) return;
  if (!fits_within(address, bytes.size(), UINT64_MAX)) {
    fail(Status::bad_input, "{} bytes at {:#x} pass the end of the address space", bytes.size(), address);
  }
  const auto next = buffers_.lower_bound(address);
  if (!look_up(address).bytes.empty() || (next != buffers_.end() && next->first - address < bytes.size())) {
    fail(Status::bad_input, "{} bytes at {:#x} overlap memory that is already there", bytes.size(), address);
  }
  buffers_.emplace(address, Mapping{bytes, is_writable});
}

void AddressSpace::unmap(Address address) { buffers_.erase(address); }

MutableByteView AddressSpace::from(Address address) const { return rest_from(address).bytes; }

MutableByteView AddressSpace::writable_from(Address address) const {
  const Mapping rest = rest_from(address);
  return rest.is_writable ? rest.bytes : MutableByteView{};
}

AddressSpace::Mapping AddressSpace::rest_from(Address address) const {
  const Mapping found = look_up(address);
  if (!found.bytes.empty() || !on_miss) return found;
  on_miss(address);
  return look_up(address);
}

AddressSpace::Mapping AddressSpace::look_up(Address address) const {
  const auto next = buffers_.upper_bound(address);
  if (next == buffers_.begin()) return {};
  const auto& [start, whole] = *std::prev(next);
  return address - start < whole.bytes.size() ? Mapping{whole.bytes.subspan(address - start), whole.is_writable}
                                              : Mapping{};
}

}  // namespace npuemu
