#include "dma/channels.h"

namespace npuemu {

WriteChannel::WriteChannel(const Channel& channel, int buffer_space, std::function<void(Cycle)> finished)
    : channel_(channel), buffer_(buffer_space), finished_(std::move(finished)) {
  channel_.process().start(run());
}

Task WriteChannel::run() {
  Cycle all_done = 0;
  while (true) {
    co_await requests_.ready(channel_.process());
    if (requests_.front().route != nullptr) co_await channel_.turn(*requests_.front().route, requests_.front().ready);
    const Request& request = requests_.front();
    all_done = std::max(all_done, request.ready);
    if (request.route != nullptr) {
      all_done = std::max(all_done, channel_.write(*request.route, request.burst, *request.cost));
    }
    buffer_.give_back(request.space, std::max(request.ready, channel_.time()));
    if (request.route == nullptr && request.finishes) finished_(all_done);
    requests_.drop();
  }
}

}  // namespace npuemu
