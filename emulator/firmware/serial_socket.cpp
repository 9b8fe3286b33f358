#include "emulator/firmware/serial_socket.h"

#include <sys/socket.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/loopback.h"

namespace npuemu::firmware {
namespace {

constexpr uint8_t kEndOfDetails = 240, kDetails = 250, kCommand = 255;

}  // namespace

SerialSocket::SerialSocket(uint16_t first_port, bool is_raw, bool serves_protocols)
    : is_raw_(is_raw), serves_protocols_(serves_protocols), port_(first_port) {
  while ((listener_ = listen_on_loopback(port_)) < 0 && errno == EADDRINUSE && port_ != UINT16_MAX) ++port_;
  if (listener_ < 0)
    fail(Status::bad_input, "cannot listen on port {}: {}", port_, std::generic_category().message(errno));
}

SerialSocket::~SerialSocket() {
  serves_protocols_ = false;
  flush();
  hang_up();
  close(listener_);
}

void SerialSocket::send(char byte) {
  constexpr size_t kMaxWaitingBytes = 1 << 20;
  const bool is_doubled = !is_raw_ && static_cast<uint8_t>(byte) == kCommand;
  if (waiting_.size() < kMaxWaitingBytes) waiting_.append(is_doubled ? 2 : 1, byte);
  if (client_ >= 0) flush();
}

bool SerialSocket::is_greeting() {
  constexpr std::chrono::milliseconds kLongestGreeting{500};
  if (!serves_protocols_ || bytes_before_client_ == 0) return false;
  uint8_t first = 0;
  const bool has_spoken = recv(client_, &first, 1, MSG_PEEK) == 1;
  if (!has_spoken && std::chrono::steady_clock::now() - connected_at_ < kLongestGreeting) return true;
  if (has_spoken && first < ' ' && first != '\r' && first != '\n') waiting_.erase(0, bytes_before_client_);
  bytes_before_client_ = 0;
  return false;
}

void SerialSocket::flush() {
  if (client_ < 0) {
    client_ = accept_client(listener_, Waits::no);
    bytes_before_client_ = waiting_.size();
    connected_at_ = std::chrono::steady_clock::now();
  }
  if (client_ < 0 || is_greeting() || waiting_.empty()) return;
  const ssize_t sent = ::send(client_, waiting_.data(), waiting_.size(), MSG_NOSIGNAL);
  if (sent < 0 && errno != EAGAIN) hang_up();
  waiting_.erase(0, std::max<ssize_t>(sent, 0));
}

bool SerialSocket::has_byte() {
  constexpr int kMostDroppedAtOnce = 4096;
  if (!received_) flush();
  if (client_ >= 0 && is_greeting()) return received_.has_value();
  for (int n = 0; !received_ && client_ >= 0 && n < kMostDroppedAtOnce; ++n) {
    char byte = 0;
    const ssize_t got = recv(client_, &byte, 1, 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) hang_up();
    if (got != 1) break;
    if (is_raw_ || follow_telnet(byte)) received_ = byte;
  }
  return received_.has_value();
}

std::optional<char> SerialSocket::take() { return std::exchange(received_, std::nullopt); }

// RFC 854. A client's requests are left unanswered, so it stays in its line mode.
bool SerialSocket::follow_telnet(uint8_t byte) {
  using enum Telnet;
  switch (std::exchange(telnet_, text)) {
    case after_return:
      if (byte == 0) return false;
      [[fallthrough]];
    case text:
      telnet_ = byte == kCommand ? command : byte == '\r' ? after_return : text;
      return byte != kCommand;
    case command:
      telnet_ = byte == kDetails ? details : byte > kDetails && byte != kCommand ? option : text;
      return byte == kCommand;
    case details:
      telnet_ = byte == kCommand ? end_of_details : details;
      return false;
    case end_of_details:
      telnet_ = byte == kEndOfDetails ? text : details;
      return false;
    case option:
      break;
  }
  return false;
}

void SerialSocket::hang_up() {
  if (client_ >= 0) close(std::exchange(client_, -1));
  telnet_ = Telnet::text;
}

}  // namespace npuemu::firmware
