#include "emulator/firmware/debug/gdb_port.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/loopback.h"

namespace npuemu::firmware {
namespace {

constexpr timeval kLongestSend{5, 0};

/// Any web page can have a browser send a request here, with packets inside it.
bool is_from_browser(std::string_view start) {
  return start.starts_with("GET ") || start.starts_with("POST ") || start.starts_with("HEAD ") ||
         start.starts_with("OPTIONS ");
}

}  // namespace

GdbPort::GdbPort(uint16_t number) : listener_(listen_on_loopback(number)) {
  if (listener_ < 0) {
    fail(Status::bad_input, "cannot listen on port {}: {}", number, std::generic_category().message(errno));
  }
  number_ = port_of(listener_);
}

GdbPort::~GdbPort() {
  hang_up();
  close(listener_);
}

void GdbPort::await(std::chrono::milliseconds longest) const {
  std::array<pollfd, 2> both{{{listener_, POLLIN, 0}, {client_, POLLIN, 0}}};
  poll(both.data(), both.size(), static_cast<int>(longest.count()));
}

bool GdbPort::accept(bool is_wanted) {
  const int newcomer = accept_client(listener_, Waits::yes);
  if (newcomer >= 0 && !is_wanted) close(newcomer);
  if (newcomer < 0 || !is_wanted) return false;
  hang_up();
  client_ = newcomer;
  is_client_new_ = true;
  setsockopt(client_, SOL_SOCKET, SO_SNDTIMEO, &kLongestSend, sizeof kLongestSend);
  return true;
}

std::optional<std::string> GdbPort::receive() {
  std::string bytes(4096, 0);
  const ssize_t size = recv(client_, bytes.data(), bytes.size(), MSG_DONTWAIT);
  if (size < 0 && errno == EAGAIN) return "";
  if (size <= 0 || (std::exchange(is_client_new_, false) && is_from_browser(bytes))) return std::nullopt;
  bytes.resize(size);
  return bytes;
}

bool GdbPort::send(std::string_view bytes) const {
  return bytes.empty() || ::send(client_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

void GdbPort::hang_up() {
  if (client_ < 0) return;
  // Closing with bytes unread resets the connection, and the client might then lose the last reply.
  receive();
  close(std::exchange(client_, -1));
}

}  // namespace npuemu::firmware
