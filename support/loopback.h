// TCP sockets that only this computer can reach. A failure gives a negative number, with its cause in errno.
#pragma once

#include <cstdint>

namespace npuemu {

/// Accepting on it never waits.
int listen_on_loopback(uint16_t port);

uint16_t port_of(int listener);

enum class Waits : bool { no, yes };

/// The next client, if there is one. `waits` is for its sends and receives.
int accept_client(int listener, Waits waits);

}  // namespace npuemu
