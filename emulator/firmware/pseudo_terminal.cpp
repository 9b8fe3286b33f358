#include "emulator/firmware/pseudo_terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>
#ifdef __APPLE__
#include <util.h>
#else
#include <pty.h>
#endif

#include <array>
#include <climits>
#include <system_error>
#include <thread>
#include <utility>

#include "support/error.h"

namespace npuemu::firmware {

PseudoTerminal::PseudoTerminal() {
  termios mode{.c_cflag = CREAD};
  cfmakeraw(&mode);
  cfsetspeed(&mode, B115200);
  std::array<char, PATH_MAX> name{};
  if (openpty(&own_end_, &other_end_, name.data(), &mode, nullptr) != 0) {
    fail(Status::bad_input, "cannot make a pseudo-terminal: {}", std::generic_category().message(errno));
  }
  fcntl(own_end_, F_SETFL, O_NONBLOCK);
  name_ = name.data();
}

// Closing our end discards what has not been read.
PseudoTerminal::~PseudoTerminal() {
  for (int tries = 0, unread = 1; tries < 100 && (unread > 0 || !waiting_.empty()); ++tries) {
    flush();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (ioctl(other_end_, FIONREAD, &unread) != 0) break;
  }
  close(own_end_);
  close(other_end_);
}

void PseudoTerminal::send(char byte) {
  constexpr size_t kMaxWaitingBytes = 1 << 20;
  if (waiting_.size() < kMaxWaitingBytes) waiting_ += byte;
  flush();
}

void PseudoTerminal::flush() {
  if (!waiting_.empty()) waiting_.erase(0, std::max<ssize_t>(write(own_end_, waiting_.data(), waiting_.size()), 0));
}

bool PseudoTerminal::has_byte() {
  flush();
  if (char byte = 0; !received_ && read(own_end_, &byte, 1) == 1) received_ = byte;
  return received_.has_value();
}

std::optional<char> PseudoTerminal::take() { return std::exchange(received_, std::nullopt); }

}  // namespace npuemu::firmware
