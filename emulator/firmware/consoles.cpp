#include "emulator/firmware/consoles.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "support/error.h"

namespace npuemu::firmware {
namespace {

/// A file, a pipe or the user's terminal.
class StreamInput final : public TerminalInput {
 public:
  explicit StreamInput(const std::string& name)
      : descriptor_(name == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : open(name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
    if (descriptor_ < 0)
      fail(Status::bad_input, "{}: cannot read it: {}", name, std::generic_category().message(errno));
  }
  StreamInput(const StreamInput&) = delete;
  ~StreamInput() override { close(descriptor_); }

  bool has_byte() override {
    pollfd stream{descriptor_, POLLIN, 0};
    if (has_ended_ || poll(&stream, 1, 0) != 1) return false;
    // What is typed is for the foreground, and reading it would stop a process that is not there.
    if (isatty(descriptor_) && tcgetpgrp(descriptor_) > 0 && tcgetpgrp(descriptor_) != getpgrp()) return false;
    int bytes = 0;
    has_ended_ = ioctl(descriptor_, FIONREAD, &bytes) != 0 || bytes == 0;
    return !has_ended_;
  }

  std::optional<char> take() override {
    char byte = 0;
    const ssize_t got = read(descriptor_, &byte, 1);
    has_ended_ = got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
    return got == 1 ? std::optional(byte) : std::nullopt;
  }

  bool has_ended() const override { return has_ended_; }

 private:
  int descriptor_;
  bool has_ended_ = false;
};

/// Arm's start-up code has no host to take its status, so it prints that as its last line.
int status_in(const std::string& last_text) {
  static const std::regex kExitLine(R"(Application exit code: (-?\d{1,9})\.\s*$)");
  std::smatch parts;
  return std::regex_search(last_text, parts, kExitLine) ? std::stoi(parts[1]) : 0;
}

}  // namespace

void Consoles::connect(Terminal& terminal, const UartSetup& uart, std::span<const std::string> inputs,
                       const std::function<void(int)>& stop) {
  constexpr char kEndOfTransmission = 4;
  const size_t kept_bytes = std::max<size_t>(uart.stop_text.size(), 64);
  if (!uart.input.empty()) terminal.inputs.push_back(std::make_shared<StreamInput>(uart.input));
  ConsoleLog* log = open_log(uart.output, inputs);
  const std::shared_ptr<SerialSocket> socket = open_socket(uart);
  if (socket) terminal.inputs.push_back(socket);
  const auto pseudo_terminal = uart.on_pseudo_terminal ? std::make_shared<PseudoTerminal>() : nullptr;
  if (pseudo_terminal) {
    terminal.inputs.push_back(pseudo_terminals_.emplace_back(pseudo_terminal));
    uart.on_pseudo_terminal(pseudo_terminal->name());
  }
  terminal.output = [=, recent = std::string()](char byte) mutable {
    if (byte == kEndOfTransmission && uart.stops_on_eot) return stop(status_in(recent));
    if (socket) socket->send(byte);
    if (pseudo_terminal) pseudo_terminal->send(byte);
    if (log) log->write({&byte, 1});
    recent += byte;
    if (recent.size() > kept_bytes) recent.erase(0, 1);
    if (!uart.stop_text.empty() && recent.ends_with(uart.stop_text)) stop(0);
  };
}

// UARTs that name the same file share its log.
ConsoleLog* Consoles::open_log(const std::string& name, std::span<const std::string> inputs) {
  if (name.empty()) return nullptr;
  for (ConsoleLog& log : logs_) {
    if (name == "-" || log.is_at(name)) return &log;
  }
  std::error_code unrelated;
  if (std::ranges::any_of(inputs,
                          [&](const auto& input) { return std::filesystem::equivalent(input, name, unrelated); })) {
    fail(Status::bad_input, "{}: the run reads it, so it cannot be a UART's log", name);
  }
  return &logs_.emplace_back(name);
}

std::shared_ptr<SerialSocket> Consoles::open_socket(const UartSetup& uart) {
  if (uart.port == 0) return nullptr;
  try {
    sockets_.push_back(std::make_shared<SerialSocket>(uart.port, uart.is_raw, uart.serves_protocols));
  } catch (const Error&) {
    if (uart.needs_socket) throw;
    return nullptr;
  }
  if (uart.on_listening) uart.on_listening(sockets_.back()->port());
  return sockets_.back();
}

void Consoles::flush() {
  std::ranges::for_each(logs_, &ConsoleLog::flush);
  std::ranges::for_each(sockets_, &SerialSocket::flush);
  std::ranges::for_each(pseudo_terminals_, &PseudoTerminal::flush);
}

void Consoles::close() { std::ranges::for_each(logs_, &ConsoleLog::close); }

}  // namespace npuemu::firmware
