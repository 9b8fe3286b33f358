#include "isa/ethos_u/stream.h"

#include "support/error.h"

namespace npuemu::ethos_u {
namespace {

std::string show(const Field& field, uint64_t operand) {
  const int64_t value = field.get(operand);
  if (const std::string_view label = field.label(value); !label.empty()) return std::string(label);
  if (!field.labels.empty()) return fmt::format("reserved({})", value);
  const bool hexadecimal = field.kind == Field::Kind::hexadecimal || field.kind == Field::Kind::address;
  return hexadecimal ? fmt::format("{:#x}", value) : std::to_string(value);
}

}  // namespace

Command read_command(Family family, ByteView stream, uint32_t offset) {
  if (!fits_within(offset, 4, stream.size())) fail(Status::guest_fault, "the stream ends without a STOP command");
  const auto word = load<uint32_t>(&stream[offset]);
  Command command{find_command(family, static_cast<Opcode>(word & 0xffff)), offset, word >> 16};
  if (command.spec == nullptr)
    fail(Status::guest_fault, "unknown opcode {:#06x} in word {:#010x}", word & 0xffff, word);
  // Without a branch on the command's length, which is hard to predict.
  const uint64_t more_words = (word & kTwoWords) / kTwoWords;
  const uint64_t last = offset + 4 * more_words;
  if (last + 4 > stream.size()) fail(Status::guest_fault, "the stream ends inside {}", command.spec->name);
  command.operand |= more_words * load<uint32_t>(&stream[last]) << 16;
  return command;
}

std::string disassemble(const Command& command) {
  std::string text(command.spec->name);
  for (const Field* field : command.spec->fields) {
    if (field == nullptr) break;
    text += fmt::format(" {}{}{}", field->name, field->name.empty() ? "" : "=", show(*field, command.operand));
  }
  return text;
}

std::string disassemble(Family family, ByteView stream) {
  std::string text;
  for (uint32_t offset = 0; offset + 4 <= stream.size();) {
    try {
      const Command command = read_command(family, stream, offset);
      // Indenting the register writes lets the operations stand out.
      text += fmt::format("{:#08x}  {}{}\n", offset, sets_register(command.opcode()) ? "  " : "", disassemble(command));
      offset = command.end();
    } catch (const Error&) {
      text += fmt::format("{:#08x}  .word {:#010x}\n", offset, load<uint32_t>(&stream[offset]));
      offset += 4;
    }
  }
  return text;
}

}  // namespace npuemu::ethos_u
