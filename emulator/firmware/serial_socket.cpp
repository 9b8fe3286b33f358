#include "emulator/firmware/serial_socket.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>
#include <utility>

#include "support/error.h"

namespace npuemu::firmware {
namespace {

class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  ~Connection() {
    hang_up();
    close(listener_);
  }

  void listen_on(uint16_t port) {
    const int yes = 1;
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(listener_, 1) != 0) {
      fail(Status::bad_input, "cannot listen on port {}: {}", port, std::generic_category().message(errno));
    }
  }

  void send(char byte) {
    constexpr size_t kMaxWaitingBytes = 1 << 20;
    if (waiting_.size() < kMaxWaitingBytes) waiting_ += byte;
    flush();
  }

  std::optional<char> receive() {
    flush();
    char byte = 0;
    const ssize_t got = client_ < 0 ? -1 : recv(client_, &byte, 1, 0);
    if (got == 0 || (got < 0 && errno == ECONNRESET)) hang_up();
    return got == 1 ? std::optional(byte) : std::nullopt;
  }

 private:
  void flush() {
    if (client_ < 0) client_ = accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client_ < 0 || waiting_.empty()) return;
    const ssize_t sent = ::send(client_, waiting_.data(), waiting_.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN) hang_up();
    waiting_.erase(0, std::max<ssize_t>(sent, 0));
  }

  void hang_up() {
    if (client_ >= 0) close(std::exchange(client_, -1));
  }

  int listener_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  int client_ = -1;
  std::string waiting_;
};

}  // namespace

Terminal listen_on_port(uint16_t port) {
  const auto connection = std::make_shared<Connection>();
  connection->listen_on(port);
  return {[connection](char byte) { connection->send(byte); }, [connection] { return connection->receive(); }};
}

}  // namespace npuemu::firmware
