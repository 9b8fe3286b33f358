// Our side of tools/cpudiff, which is its only user.

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <iterator>

#include "tools/cpudiff/cases/bench.h"
#include "tools/cpudiff/cases/cases.h"

namespace npuemu::cpudiff {
namespace {

using Arguments = std::span<const std::string>;

template <typename T>
void write_all(std::ofstream& file, std::span<const T> items) {
  file.write(reinterpret_cast<const char*>(items.data()), static_cast<std::streamsize>(items.size_bytes()));
}

/// rows: the name of each row that is modelled.
void list_rows() {
  for (const arm::Form& form : arm::forms()) {
    if (!(form.row().traits & arm::kNotModelled)) fmt::print("{}\n", form.row().name);
  }
}

/// cases SEED COUNT ROW...: writes cases.bin and ours.bin, and prints how many cases each row has.
void write_cases(Arguments arguments) {
  std::ofstream cases("cases.bin", std::ios::binary);
  std::ofstream outcomes("ours.bin", std::ios::binary);
  Batch batch = initial_memory();
  write_all<Batch>(cases, {&batch, 1});
  for (const std::string& name : arguments.subspan(2)) {
    const auto form = std::ranges::find(arm::forms(), name, [](const arm::Form& one) { return one.row().name; });
    if (form == arm::forms().end()) fail(Status::bad_input, "no row is named {}", name);
    const Trials trials = make_trials(*form, std::stoull(arguments[0]), std::stoull(arguments[1]));
    write_all<Case>(cases, trials.cases);
    write_all<Outcome>(outcomes, trials.outcomes);
    batch.cases += trials.cases.size();
    fmt::print("{}\n", trials.cases.size());
  }
  cases.seekp(0);
  write_all<Batch>(cases, {&batch, 1});
}

/// disassemble: the row and the text of each hexadecimal encoding on the standard input.
void disassemble_input() {
  for (uint32_t encoding = 0; std::cin >> std::hex >> encoding;) {
    const std::optional<arm::Instruction> instruction = arm::decode(encoding);
    fmt::print("{}\t{}\n", instruction ? instruction->form->row().name : "", arm::disassemble(encoding, 0));
  }
}

class FlatRam : public cpu::Bus {
 public:
  cpu::Window window(uint32_t /*address*/) override { return {.bytes = bytes, .writable = true, .executable = true}; }
  /// The program turns on the floating-point unit, which ours always is.
  bool write(uint32_t address, unsigned /*size*/, uint32_t /*value*/) override { return address == kCpacr; }

  Bytes bytes;
};

/// program IMAGE: runs an image at address 0 up to a breakpoint, and prints its checksum, the instructions and the
/// seconds of processor time.
void run_program(const std::string& path) {
  FlatRam ram;
  std::ifstream image(path, std::ios::binary);
  ram.bytes.assign(std::istreambuf_iterator<char>(image), {});
  ram.bytes.resize(512 << 10);
  cpu::Core core(ram);
  core.r[cpu::kSp] = load<uint32_t>(&ram.bytes[0]);
  core.set_pc(load<uint32_t>(&ram.bytes[4]));
  const std::clock_t start = std::clock();
  const cpu::Stop stop = core.run(100'000'000'000);
  const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (stop.reason != cpu::StopReason::breakpoint) throw cpu::to_error(stop);
  fmt::print("{} {} {}\n", load<uint32_t>(&ram.bytes[kChecksumAt]), core.instructions(), seconds);
}

void run_command(const std::string& command, Arguments arguments) {
  if (command == "rows") return list_rows();
  if (command == "cases" && arguments.size() >= 2) return write_cases(arguments);
  if (command == "disassemble") return disassemble_input();
  if (command == "program" && arguments.size() == 1) return run_program(arguments[0]);
  fail(Status::bad_input, "run this through python -m tools.cpudiff");
}

}  // namespace
}  // namespace npuemu::cpudiff

int main(int count, char** values) {
  try {
    const std::vector<std::string> arguments(values + std::min(count, 2), values + count);
    npuemu::cpudiff::run_command(count > 1 ? values[1] : "", arguments);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
