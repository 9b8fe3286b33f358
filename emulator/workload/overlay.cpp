// Lays networks that were compiled for fixed addresses over one another, and finds where they collide.

#include <algorithm>
#include <boost/icl/interval_set.hpp>

#include "emulator/workload/product.h"

namespace npuemu::workload {
namespace {

using Addresses = boost::icl::interval_set<Address>;

Addresses::interval_type interval_of(const Platform& platform, Address start, uint64_t bytes) {
  const Address first = platform.canonical({start, static_cast<int64_t>(bytes)}).address;
  return Addresses::interval_type::right_open(first, first + bytes);
}

/// The addresses that a network uses.
struct Claims {
  Addresses tensors;  ///< Needed only during an inference.
  Addresses weights;
  Addresses movable;    ///< Constants that the application puts where it likes.
  Addresses variables;  ///< Of a relocatable binary's code, which it also puts where it likes.
};

Claims claims_of(const Installation& installed, bool moves_weights) {
  const Program& program = installed.program;
  Claims claims;
  for (size_t index = 0; index < program.buffers.size(); ++index) {
    const Buffer& buffer = program.buffers[index];
    if (buffer.role == Buffer::Role::host || buffer.role == Buffer::Role::commands) continue;
    const Location& location = installed.locations[index];
    Addresses* kind = &claims.tensors;
    if (buffer.role == Buffer::Role::constants)
      kind = moves_weights || program.guest ? &claims.movable : &claims.weights;
    if (program.guest && program.guest->is_private(location.address, buffer.size)) kind = &claims.variables;
    for (const Run run : runs_in_use(program, index, location))
      *kind += interval_of(installed.platform, run.address, run.bytes);
  }
  if (program.guest) {
    for (const auto& [start, end] : program.guest->filled)
      claims.weights += interval_of(installed.platform, start, end - start);
    claims.tensors -= claims.weights;
  }
  return claims;
}

void count_addresses(Product& product, const std::string& user, const Addresses& addresses) {
  for (const MemoryDescription& memory : product.chip.memories) {
    const uint64_t bytes = length(addresses & interval_of(product.chip, memory.base_address, memory.size_bytes));
    if (bytes != 0) product.memories[memory.name].users[user] += bytes;
  }
}

void join_arenas(Product& product, const Network& one, const Network& other, Address where) {
  const size_t kept = std::min(product.arena_of[one.task], product.arena_of[other.task]);
  const size_t gone = std::max(product.arena_of[one.task], product.arena_of[other.task]);
  if (kept == gone) return;
  std::ranges::replace(product.arena_of, gone, kept);
  product.findings.push_back({product.task_of(other).name, "shared_arena",
                              fmt::format("its tensors overlap those of {} at {:#x}, so the two take turns",
                                          product.task_of(one).name, where)});
}

}  // namespace

void overlay(Product& product) {
  const std::vector<Network>& networks = product.networks;
  std::vector<Claims> claims;
  claims.reserve(networks.size());
  for (const Network& network : networks)
    claims.push_back(claims_of(network.installed, product.description.moves_weights));

  for (size_t later = 0; later < networks.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const Claims &one = claims[earlier], &other = claims[later];
      if (const Addresses both = one.tensors & other.tensors; !both.empty()) {
        join_arenas(product, networks[earlier], networks[later], lower(both));
      }
      const Addresses clash = (one.weights & (other.weights | other.tensors)) | (other.weights & one.tensors);
      if (clash.empty() || networks[earlier].weights_of == networks[later].weights_of) continue;
      product.misfits.push_back(
          fmt::format("{} and {} both need {:#x}, where one has its weights; compile one for other addresses, or say "
                      "\"move_weights\": true if you will",
                      product.task_of(networks[earlier]).name, product.task_of(networks[later]).name, lower(clash)));
    }
  }

  std::map<size_t, Addresses> arenas;
  for (size_t index = 0; index < networks.size(); ++index) {
    const std::string& name = product.task_of(networks[index]).name;
    arenas[product.arena_of[networks[index].task]] += claims[index].tensors;
    count_addresses(product, "the variables and stack of " + name, claims[index].variables);
    if (networks[index].weights_of != index) continue;
    count_addresses(product, "the constants of " + name, claims[index].weights | claims[index].movable);
  }
  for (const auto& [first_task, addresses] : arenas)
    count_addresses(product, product.name_of_arena(first_task), addresses);
}

}  // namespace npuemu::workload
