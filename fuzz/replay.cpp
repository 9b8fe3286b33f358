// replay FUZZER FILE|FOLDER [COUNT]: gives a fuzzer its inputs without libFuzzer, so with any compiler.
// With a count, it gives that many random changes of them instead. A finding leaves its input in `last-input`.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <random>

#include "fuzz/fuzzers.h"
#include "support/files.h"

namespace npuemu::fuzz {
namespace {

namespace fs = std::filesystem;

using Fuzzer = void (*)(ByteView);

Fuzzer fuzzer_named(std::string_view name) {
  const std::map<std::string_view, Fuzzer> fuzzers{
#define NPUEMU_FUZZER(name) {#name, name},
#include "fuzzer_list.inc"
  };
  if (!fuzzers.contains(name)) fail(Status::bad_input, "there is no fuzzer '{}'", name);
  return fuzzers.at(name);
}

std::vector<fs::path> files_in(const fs::path& inputs) {
  std::vector<fs::path> files{inputs};
  if (is_directory(inputs)) files.assign(fs::directory_iterator(inputs), {});
  if (files.empty()) fail(Status::bad_input, "{} is empty", inputs.string());
  std::ranges::sort(files);
  return files;
}

void change(Bytes& input, std::mt19937& random) {
  constexpr std::array<uint8_t, 8> kEdges{0, 1, 0x7f, 0x80, 0xff, '0', '9', '-'};
  constexpr size_t kLongestPiece = 16;
  if (input.empty()) input.push_back(0);
  const auto place = [&] { return input.begin() + static_cast<ptrdiff_t>(random() % input.size()); };
  const auto first = place();
  const auto last = first + std::min(input.end() - first, static_cast<ptrdiff_t>(1 + random() % kLongestPiece));
  const Bytes piece(first, last);
  switch (random() % 6) {
    case 0:
      *first = static_cast<uint8_t>(random());
      break;
    case 1:
      *first ^= 1U << random() % 8;
      break;
    case 2:
      *first = kEdges[random() % kEdges.size()];
      break;
    case 3:
      std::fill(first, last, kEdges[random() % kEdges.size()]);
      break;
    case 4:
      input.erase(first, last);
      break;
    default:
      input.insert(place(), piece.begin(), piece.end());
  }
}

void replay(Fuzzer fuzzer, const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    std::cerr << file.string() << '\n';
    fuzzer(read_file(file));
  }
}

void replay_changed(Fuzzer fuzzer, const std::vector<fs::path>& files, size_t count) {
  constexpr unsigned kMostChanges = 4;
  std::vector<Bytes> seeds;
  seeds.reserve(files.size());
  for (const fs::path& file : files) seeds.push_back(read_file(file));
  std::mt19937 random(count);
  for (size_t run = 0; run < count; ++run) {
    Bytes input = seeds[random() % seeds.size()];
    for (size_t left = 1 + random() % kMostChanges; left > 0; --left) change(input, random);
    std::ofstream("last-input", std::ios::binary) << as_text(input);
    fuzzer(Bytes(input));  // A copy has no spare room, which would hide a read past its end.
  }
  fs::remove("last-input");
}

}  // namespace
}  // namespace npuemu::fuzz

int main(int count, char** arguments) {
  using namespace npuemu::fuzz;
  try {
    if (count != 3 && count != 4) throw std::runtime_error("usage: replay FUZZER FILE|FOLDER [COUNT]");
    const Fuzzer fuzzer = fuzzer_named(arguments[1]);
    if (count == 3) {
      replay(fuzzer, files_in(arguments[2]));
    } else {
      replay_changed(fuzzer, files_in(arguments[2]), std::stoull(arguments[3]));
    }
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
