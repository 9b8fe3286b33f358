// Firmware's files, and what a debugger sends.

#include "emulator/firmware/elf_image.h"
#include "emulator/firmware/gdb/stub.h"
#include "emulator/firmware/image.h"
#include "emulator/firmware/symbols/code_map.h"
#include "fuzz/fuzzers.h"
#include "support/intel_hex.h"

namespace npuemu::fuzz {
namespace {

/// Aborts if it is asked for what the stub promises not to ask for.
class SmallTarget : public gdb::Target {
 public:
  std::span<const gdb::Register> registers() const override { return registers_; }
  uint64_t read_register(size_t number) override { return values_.at(number); }
  void write_register(size_t number, uint64_t value) override { values_.at(number) = value; }

  std::string read_memory(uint32_t address, uint32_t size) override {
    check_range(address, size);
    return std::string(std::min<uint32_t>(size, 32), '#');
  }

  bool write_memory(uint32_t address, std::string_view bytes) override {
    check_range(address, bytes.size());
    return address % 2 == 0;
  }

  bool set_point(const gdb::Point& point, bool /*is_wanted*/) override {
    check_range(point.address, point.bytes);
    return point.address % 2 == 0;
  }

  std::string monitor(std::string_view command) override { return std::string(command); }

 private:
  static void check_range(uint64_t address, uint64_t size) {
    if (!fits_within(address, size, uint64_t{1} << 32)) std::abort();
  }

  std::vector<gdb::Register> registers_{16, {"r", "m-profile"}};
  std::array<uint64_t, 16> values_{};
};

}  // namespace

void intel_hex(ByteView input) {
  allow_refusal([&] { read_intel_hex("image.hex", input); });
}

void signed_image(ByteView input) {
  allow_refusal([&] {
    const firmware::ImageSource source{scratch_file("image", input)};
    firmware::read_images({&source, 1});
  });
}

void elf(ByteView input) {
  allow_refusal([&] {
    Bytes file(input.begin(), input.end());
    const uint32_t entry = firmware::read_elf(file).entry & ~1U;
    firmware::CodeMap code;
    code.add(std::move(file));
    code.name_of(entry + 2);
    code.places_at(entry + 2);
    code.frame_rule_at(entry + 2);
  });
}

/// Each line is sent in a frame, so that its checksum is right. All the bytes are sent as they are, too.
void gdb(ByteView input) {
  static SmallTarget target;
  gdb::Stub stub(target);
  for (const std::string_view line : lines_of(as_text(input))) {
    stub.receive(gdb::framed(line));
    if (stub.wish() == gdb::Stub::Wish::step) stub.halted({});
  }
  stub.receive(as_text(input));
  stub.take_output();
}

}  // namespace npuemu::fuzz
