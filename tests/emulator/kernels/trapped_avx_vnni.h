#pragma once

#if defined(__x86_64__) && defined(__linux__)

#include <ucontext.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "support/bytes.h"

namespace npuemu::kernels {

/// While this lives, a host with AVX2 can run the code for AVX-VNNI, which differs by one instruction: the handler of
/// SIGILL carries out `vpdpbusd ymm, ymm, ymm` on the saved registers. Neither QEMU 7.2 nor Bochs 2.7 offers it.
class TrappedAvxVnni {
 public:
  TrappedAvxVnni() {
    struct sigaction action {};
    action.sa_sigaction = carry_out;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGILL, &action, &earlier_);
  }
  ~TrappedAvxVnni() { sigaction(SIGILL, &earlier_, nullptr); }

  static int64_t count() { return count_; }

 private:
  // In the XSAVE area. A clear bit of the header means that the registers' lower or upper halves are all zero.
  static constexpr int kHeader = 512;
  static constexpr std::array<int, 2> kHalves{160, 576};

  static void carry_out(int /*signal*/, siginfo_t* info, void* context) {
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    const auto* code = static_cast<const uint8_t*>(info->si_addr);
    // VEX.256.66.0F38.W0 50 /r, between registers.
    if (code[0] != 0xc4 || (code[1] & 0x1f) != 2 || (code[2] & 0x87) != 5 || code[3] != 0x50 || code[4] < 0xc0) {
      std::abort();
    }
    const int sums = (code[4] >> 3 & 7) | (~code[1] >> 4 & 8);
    const int inputs = ~code[2] >> 3 & 15;
    const int weights = (code[4] & 7) | (~code[1] >> 2 & 8);
    auto* state = reinterpret_cast<uint8_t*>(machine.fpregs);
    for (int half = 0; half < 2; ++half) {
      if ((state[kHeader] >> (1 + half) & 1) == 0) continue;
      for (int lane = 0; lane < 4; ++lane) {
        uint8_t* lanes = state + kHalves[half] + 4 * lane;
        auto sum = load<uint32_t>(lanes + 16 * sums);
        for (int n = 0; n < 4; ++n) sum += lanes[16 * inputs + n] * static_cast<int8_t>(lanes[16 * weights + n]);
        store(lanes + 16 * sums, sum);
      }
    }
    machine.gregs[REG_RIP] += 5;
    count_ = count_ + 1;
  }

  static inline volatile int64_t count_ = 0;
  struct sigaction earlier_ {};
};

}  // namespace npuemu::kernels

#endif
