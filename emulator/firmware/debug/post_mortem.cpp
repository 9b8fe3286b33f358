#include "emulator/firmware/debug/post_mortem.h"

#include "support/text.h"

namespace npuemu::firmware {
namespace {

std::string frame_text(size_t number, const StackFrame& frame, const CodeMap& code) {
  const uint32_t address = frame.pc - (frame.is_in_call ? 1 : 0);
  const std::vector<SourcePlace> places = code.places_at(address);
  std::string text;
  for (const SourcePlace& place : places) {
    const bool is_inlined = &place != &places.back();
    std::string line = fmt::format("  #{:<2} {:#010x}", number, frame.pc);
    if (!place.function.empty()) line += " in " + place.function;
    if (const Symbol* symbol = code.symbol_at(address); symbol && !is_inlined && place.line.number == 0) {
      line += fmt::format("+{:#x}", frame.pc - symbol->address);
    }
    if (place.line.number != 0) line += fmt::format(" at {}:{}", place.line.file, place.line.number);
    text += printable(line) + (is_inlined ? " (inlined)\n" : frame.is_guessed ? " (a guess)\n" : "\n");
  }
  return text;
}

}  // namespace

PostMortem::PostMortem(Board& board, const CodeMap& code, const NpuWatch& npu) : board_(board), code_(code), npu_(npu) {
  board.processor.on_fault = [this](const cpu::Processor::Trouble& trouble) { note(trouble); };
  board.on_npu_fault = [this](const Error& fault) {
    if (at_npu_fault_.empty()) at_npu_fault_ = text();
    if (on_fault) on_fault({gdb::Signal::bus, fmt::format("The NPU has faulted: {}\n", printable(fault.what()))});
  };
}

void PostMortem::note(const cpu::Processor::Trouble& trouble) {
  const Fault fault{trouble.text, board_.processor.core.state(), FaultStatus::of(board_.processor)};
  if (board_.processor.open_fault()) {
    latest_ = fault;
  } else {
    first_ = fault;
    latest_.reset();
  }
  if (on_fault) on_fault({fault.status.signal(), fmt::format("A fault: {}\n{}", fault.text, fault.status.text())});
}

std::vector<StackFrame> PostMortem::frames_of(const cpu::State& state) const {
  const MemoryFinder memory = [this](uint32_t address) {
    const BoardMemories::View view = board_.memories.view_at(address);
    return std::pair<uint32_t, ByteView>(view.base, view.bytes);
  };
  return backtrace(code_, memory, unwind_state_of(state, board_.processor.control));
}

std::string PostMortem::backtrace_text(const std::vector<StackFrame>& frames) const {
  // After an endless recursion, both ends matter.
  constexpr size_t kInnermost = 32, kOutermost = 16;
  std::string text;
  for (size_t number = 0; number < frames.size(); ++number) {
    if (number == kInnermost && frames.size() > kInnermost + kOutermost) {
      number = frames.size() - kOutermost;
      text += fmt::format("      ... {} more ...\n", with_commas(number - kInnermost));
    }
    text += frame_text(number, frames[number], code_);
    const unsigned exception = frames[number].exception;
    if (number + 1 < frames.size() && frames[number + 1].exception != exception && exception > kHiddenException) {
      text += fmt::format("      <{}>\n", exception_name(exception, board_));
    }
  }
  return text;
}

std::string PostMortem::text() const {
  const cpu::Processor& processor = board_.processor;
  cpu::State present = processor.core.state();
  present.r[cpu::kPc] = processor.core.pc();
  std::vector<StackFrame> frames = frames_of(present);
  std::string text = fmt::format("Post-mortem, {} cycles after power-on\n", with_commas(processor.now()));
  const std::optional<cpu::Processor::Trouble>& open = processor.open_fault();
  const bool has_fault = open && open->text == first_.text;
  if (has_fault) {
    text += fmt::format("Fault\n  {}\n{}", first_.text, first_.status.text());
    if (latest_)
      text += fmt::format("Latest fault, before that was handled\n  {}\n{}", latest_->text, latest_->status.text());
    const auto is_of_later_handler = [&](const StackFrame& frame) {
      const auto is_active = [&](bool in_secure) {
        return processor.control.exceptions.active[cpu::Exceptions::slot_of(frame.exception, in_secure)];
      };
      return frame.exception != first_.state.exception_number && frame.exception < cpu::Exceptions::kCount &&
             (is_active(true) || is_active(false));
    };
    frames.erase(std::ranges::find_if_not(frames, is_of_later_handler), frames.end());
    std::ranges::copy(frames_of(first_.state), std::back_inserter(frames));
  }
  return text + fmt::format("Registers{}\n{}Backtrace\n{}Interrupts\n{}NPU\n{}{}", has_fault ? " at the fault" : "",
                            registers_text(has_fault ? first_.state : present), backtrace_text(frames),
                            exceptions_text(board_), npu_.status_text(), npu_.commands_text());
}

}  // namespace npuemu::firmware
