#include "emulator/cli/relocatable.h"

#include <fmt/format.h>

#include "support/text.h"
#include "traces/table.h"

namespace npuemu::cli {

std::string describe_binary(const relocatable::Binary& binary) {
  using Place = relocatable::Pool::Place;
  Table needs({"it needs", ">bytes"});
  needs.add({"RAM to run in place (xip)", binary.runs_in_place() ? with_commas(binary.ram_in_place()) : "it cannot"});
  needs.add({"RAM to run as a copy", with_commas(binary.ram_when_copied())});
  needs.add({"external RAM", with_commas(binary.external_ram_bytes)});
  needs.add({"activations", with_commas(binary.activation_bytes)});
  needs.add({binary.needs_weights() ? "weights, in a file of their own" : "weights", with_commas(binary.weight_bytes)});
  Table pools({"pool", ">bytes", "place", "at first", "cacheable"});
  for (const relocatable::Pool& pool : binary.pools) {
    const bool is_weights = pool.place == Place::with_weights;
    pools.add({pool.name, with_commas(pool.size),
               pool.place == Place::fixed ? fmt::format("{:#x}", pool.address)
               : is_weights               ? "with the weights"
                                          : "external RAM",
               pool.is_filled || is_weights ? "weights" : "empty", pool.is_cacheable ? "yes" : "no"});
  }
  return fmt::format("network {}, for runtime {}, with a header of {} bytes\n\n{}\n{}", printable(binary.network),
                     binary.version, binary.abi->header_bytes, needs.text(), pools.text());
}

}  // namespace npuemu::cli
