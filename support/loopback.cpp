#include "support/loopback.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace npuemu {
namespace {

void turn_on(int socket, int level, int option) {
  const int yes = 1;
  setsockopt(socket, level, option, &yes, sizeof yes);
}

int set_up_socket(int socket, Waits waits) {
  if (socket < 0) return socket;
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  fcntl(socket, F_SETFL, waits == Waits::yes ? 0 : O_NONBLOCK);
  turn_on(socket, IPPROTO_TCP, TCP_NODELAY);
  return socket;
}

}  // namespace

int listen_on_loopback(uint16_t port) {
  const int listener = set_up_socket(socket(AF_INET, SOCK_STREAM, 0), Waits::no);
  if (listener < 0) return listener;
  turn_on(listener, SOL_SOCKET, SO_REUSEADDR);
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener, SOMAXCONN) == 0) {
    return listener;
  }
  const int cause = errno;
  close(listener);
  errno = cause;
  return -1;
}

uint16_t port_of(int listener) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

int accept_client(int listener, Waits waits) { return set_up_socket(accept(listener, nullptr, nullptr), waits); }

}  // namespace npuemu
