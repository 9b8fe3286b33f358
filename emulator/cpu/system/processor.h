#pragma once

#include <string>

#include "emulator/cpu/system/control_space.h"

namespace npuemu::arm {
struct Instruction;
}

namespace npuemu::cpu {

/// A core with its exception model and its two security states.
class Processor final : private Bus {
 public:
  enum class Activity : uint8_t { running, sleeping, calling_host, locked_up };

  /// A fault, for a person.
  struct Trouble {
    uint32_t pc = 0;
    std::string text;
  };

  /// The bus is that of everything outside the processor.
  Processor(Bus& bus, const Configuration& configuration);

  /// Gives every register its value at reset. Time goes on.
  void clear();
  /// Starts from that vector table, or at `entry` if it is empty.
  void start(uint32_t vector_table, uint32_t entry);

  /// Takes an exception that is due, and runs until something needs attention. A sleeping processor runs nothing.
  Activity run(uint64_t max_instructions);
  /// After a semihosting call, or to refuse it.
  void resume_from_host(bool is_served);

  /// For a debugger that has moved the program counter: it no longer sleeps, nor is it locked up.
  void wake() {
    sleep_ = Sleep::none;
    is_locked_up_ = false;
  }

  uint64_t now() const { return core.cycles() + slept_; }
  void sleep_until(uint64_t cycle) { slept_ += cycle - std::min(cycle, now()); }
  /// Of an interrupt or the NMI, by its exception's number.
  void set_line(unsigned number, bool level);
  bool has_exception_due();
  /// Ends its sleep if there is a cause, and returns whether it is awake.
  bool wakes();
  /// Whether this exception, were it to become pending, would be taken or end its sleep.
  bool would_heed(unsigned number);

  /// An interrupt whose handler has returned so often, with the line never low in between, that it will not stop.
  std::optional<unsigned> stuck_line() const { return stuck_line_; }

  /// Entering an exception counts as one.
  uint64_t control_accesses() const { return control_accesses_; }
  /// Those that ran in Thread mode.
  uint64_t thread_instructions() const { return thread_instructions_; }
  Caching caching_at(uint32_t address) { return data_caching(permissions_at(address).caching); }
  /// What an access to this address tells the bus of itself. Secure code makes Non-secure accesses to such addresses.
  bool is_access_secure(uint32_t address) const { return attribution_at(address).security != Security::nonsecure; }
  bool is_access_privileged() const { return view_.is_privileged; }
  /// The first of the faults whose handlers have not all returned.
  const std::optional<Trouble>& open_fault() const { return open_fault_; }

  /// The chip's own attribution unit, if it has one. Say Core::forget_windows when its answers change.
  std::function<Attribution(uint32_t)> idau;
  /// The bus may say here why it refuses an access.
  std::string bus_error_cause;
  Core core;
  ControlSpace control;
  /// Called when a fault has set its status bits, and before its handler is entered.
  std::function<void(const Trouble&)> on_fault;

 private:
  enum class Sleep : uint8_t { none, until_interrupt, until_event };

  /// What the SAU and the MPU make of an access by the present view.
  enum class Verdict : uint8_t { allowed, denied_by_security, denied_by_mpu };

  // In memory_view.cpp.
  Window window(uint32_t address) override;
  std::optional<uint32_t> read(uint32_t address, unsigned size) override;
  bool write(uint32_t address, unsigned size, uint32_t value) override;
  void look_as(bool is_secure, bool is_privileged);
  Mpu::Permissions permissions_at(uint32_t address) {
    return control.mpu_of(views_secure_).permissions_at(address, view_);
  }
  /// What the control registers leave of it.
  Caching data_caching(Caching of_mpu);
  /// Of the SAU and the IDAU together. It has no region.
  Attribution attribution_at(uint32_t address) const;
  Verdict judge(StopReason access, uint32_t address);

  Activity serve(const Stop& stop);
  void serve_trap(uint32_t address);
  void serve_access_fault(const Stop& stop);
  void skip(const Stop& stop);
  /// Sets bits of the fault's status register and makes it pending, or HardFault in its place. One that is banked is
  /// that of the state whose view of memory the processor has.
  void raise(ExceptionNumber number, uint32_t status, const Trouble& trouble);

  // In served_instructions.cpp: those that the core leaves to its processor. They may raise a Fault.
  /// Returns whether the instruction is one of them.
  bool serve_instruction(const Stop& stop);
  void branch_to_nonsecure(const Stop& stop, uint32_t target, bool links);
  void return_from_nonsecure_call(uint32_t return_code);
  /// Returns whether Non-secure code has come to a gateway.
  bool pass_gateway(uint32_t address);
  uint32_t test_target(uint32_t address, bool as_unprivileged, bool as_nonsecure);
  /// A write if there is a value.
  uint32_t access_nonsecure_register(unsigned number, std::optional<uint32_t> value);
  bool serve_authentication(const Stop& stop);

  // In fp_context.cpp.
  bool may_use_fp();
  bool has_fp_context();
  /// Raises the fault, unless floating point may be used.
  bool check_fp_access(const Stop& stop);
  void open_fp_context();
  bool is_fp_secret();
  /// As a frame has them: S0 to S15, FPSCR, VPR, and with `has_all` S16 to S31.
  static uint32_t fp_frame_bytes(bool has_all) { return has_all ? 0x88 : 0x48; }
  void store_fp_frame(uint32_t address, bool has_all);
  void load_fp_frame(uint32_t address, bool has_all);
  void clear_fp_registers(unsigned count);
  bool serve_fp_instruction(const Stop& stop, const arm::Instruction& instruction);
  void move_fp_context(const Stop& stop, const arm::Instruction& instruction);

  // In exception_frames.cpp.
  void enter_exception();
  /// Makes room on a stack and has `fill` write there, or raises the fault.
  void push(bool to_secure, bool is_thread, uint32_t bytes, const std::function<void(uint32_t)>& fill);
  /// `is_chained` if it follows a return that has failed, and so finds that one's frames on the stack.
  void start_handler(uint32_t return_code, bool is_chained);
  void return_from_exception(uint32_t return_code);
  /// Returns whether the exception was active, in that state.
  bool end_exception(unsigned number, bool in_secure);
  /// Returns whether the frame is intact.
  bool pop_frame(uint32_t return_code);
  void raise_for_stack(const Fault& fault, const Trouble& trouble);
  void enter(bool to_secure, unsigned exception_number);

  Bus& bus_;
  bool is_m85_;
  bool views_secure_ = true;
  Mpu::View view_;
  uint8_t window_set_ = 0;
  Sleep sleep_ = Sleep::none;
  Exceptions::Set seen_pending_;
  bool has_event_ = false;
  bool is_locked_up_ = false;
  uint64_t slept_ = 0;
  uint64_t control_accesses_ = 0;
  uint64_t thread_instructions_ = 0;
  std::array<uint16_t, Exceptions::kCount> returns_while_asserted_{};
  std::optional<unsigned> stuck_line_;
  Stop host_call_;
  std::optional<Trouble> open_fault_;
};

/// Bits of CFSR.
namespace fault_status {
inline constexpr uint32_t kFetchDenied = 1, kAccessDenied = 0x82, kPopDenied = 8, kPushDenied = 0x10;
inline constexpr int kBusShift = 8;  ///< A bus error has the same bits, in the next byte.
inline constexpr uint32_t kUndefined = 1 << 16, kInvalidState = 1 << 17, kInvalidReturn = 1 << 18,
                          kNoCoprocessor = 1 << 19, kStackOverflow = 1 << 20, kUnaligned = 1 << 24,
                          kDivisionByZero = 1 << 25;
}  // namespace fault_status

/// Bits of SFSR.
namespace secure_fault {
inline constexpr uint32_t kInvalidEntry = 1, kInvalidSignature = 2, kInvalidReturn = 4, kAccessDenied = 0x48,
                          kInvalidTransition = 0x10;
}  // namespace secure_fault

}  // namespace npuemu::cpu
