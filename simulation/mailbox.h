#pragma once

#include <algorithm>
#include <cstdint>

#include "simulation/process.h"
#include "simulation/queue.h"

namespace npuemu {

/// An unbounded queue from one process to another. Items carry their own times; a Pool gives back-pressure.
template <typename Item>
class Mailbox {
 public:
  /// A new last item, for the caller to fill.
  Item& append() {
    filled_.notify();
    return items_.append();
  }
  void push(const Item& item) { append() = item; }

  /// Waits until there is an item.
  [[nodiscard]] Process::Pause ready(Process& process) {
    return items_.empty() ? filled_.wait(process) : Process::Pause{process, true};
  }
  Item& front() { return items_.front(); }
  Item take() { return items_.take(); }
  void drop() { items_.pop(); }

  /// `co_await mailbox.pop(process)` waits for the oldest item and takes it.
  [[nodiscard]] auto pop(Process& process) {
    struct Pop : Process::Pause {
      Mailbox& mailbox;

      Item await_resume() const { return mailbox.take(); }
    };
    return Pop{ready(process), *this};
  }

 private:
  Queue<Item> items_;
  Signal filled_;
};

/// The space in a buffer. One process takes it, and it comes back at times that may lie in the future.
class Pool {
 public:
  explicit Pool(int64_t capacity) : capacity_(capacity), free_(capacity) {}

  /// False until enough has been given back: `while (!pool.take(n)) co_await pool.refilled(process);`
  bool take(int64_t amount) {
    for (; free_ < amount && !returns_.empty(); returns_.pop()) {
      free_ += returns_.front().amount;
      ready_at_ = std::max(ready_at_, returns_.front().time);
    }
    if (free_ < amount) return false;
    free_ -= amount;
    return true;
  }

  /// False until everything has been given back.
  bool drained() {
    if (!take(capacity_)) return false;
    free_ = capacity_;
    return true;
  }

  /// When what was last taken became free.
  Cycle ready_at() const { return ready_at_; }

  void give_back(int64_t amount, Cycle time) {
    if (amount == 0) return;
    returns_.push({time, amount});
    refilled_.notify();
  }

  [[nodiscard]] Process::Pause refilled(Process& process) { return refilled_.wait(process); }

 private:
  struct Return {
    Cycle time;
    int64_t amount;
  };

  int64_t capacity_;
  int64_t free_;
  Cycle ready_at_ = 0;
  Queue<Return> returns_;
  Signal refilled_;
};

}  // namespace npuemu
