#include "emulator/api/task_queue.h"

namespace npuemu::api {

TaskQueue::~TaskQueue() { cancel_all(); }

TaskQueue::Id TaskQueue::add(const std::shared_ptr<Entry>& entry) {
  entries_.emplace(++last_id_, entry);
  unfinished_.push_back(entry);
  return last_id_;
}

std::shared_ptr<TaskQueue::Entry> TaskQueue::find(Id id) const {
  const auto found = entries_.find(id);
  if (found == entries_.end()) fail(Status::bad_input, "this device has no task {}, or it was released", id);
  return found->second;
}

void TaskQueue::refuse_to_wait_for_self() const {
  if (running_thread_ != std::this_thread::get_id()) return;
  throw Error(Status::bad_input, "a CPU operator waits for its own device, which waits for that operator",
              FindingKind::deadlock);
}

TaskQueue::Id TaskQueue::submit(std::shared_ptr<Job> job) {
  const Lock lock(mutex_);
  if (!worker_.joinable()) worker_ = std::jthread([this](const std::stop_token& closing) { work(closing); });
  changed_.notify_all();
  return add(std::make_shared<Entry>(Entry{std::move(job)}));
}

TaskQueue::Id TaskQueue::run_here(std::shared_ptr<Job> job) {
  Lock lock(mutex_);
  refuse_to_wait_for_self();
  const auto entry = std::make_shared<Entry>(Entry{.job = std::move(job), .runs_on_caller = true});
  const Id id = add(entry);
  changed_.wait(lock, [&] { return unfinished_.front() == entry; });
  run_first(lock);
  return id;
}

void TaskQueue::work(const std::stop_token& closing) {
  Lock lock(mutex_);
  while (changed_.wait(lock, closing, [&] { return !unfinished_.empty() && !unfinished_.front()->runs_on_caller; })) {
    run_first(lock);
  }
}

void TaskQueue::run_first(Lock& lock) {
  const std::shared_ptr<Entry> entry = unfinished_.front();
  running_thread_ = std::this_thread::get_id();
  lock.unlock();
  std::optional<Error> error;
  try {
    entry->job->run(entry->cancellation.get_token());
  } catch (const std::exception&) {
    error = current_error();
  }
  lock.lock();
  if (!error && !entry->is_released) entry->job->deliver();
  entry->error = std::move(error);
  entry->has_ended = true;
  running_thread_ = {};
  unfinished_.pop_front();
  changed_.notify_all();
}

bool TaskQueue::is_running_here() {
  const Lock lock(mutex_);
  return running_thread_ == std::this_thread::get_id();
}

void TaskQueue::wait(std::optional<Id> id, std::optional<std::chrono::milliseconds> timeout) {
  Lock lock(mutex_);
  const std::shared_ptr<Entry> entry = id ? find(*id) : nullptr;
  const auto has_ended = [&] { return entry ? entry->has_ended : unfinished_.empty(); };
  if (!has_ended()) refuse_to_wait_for_self();
  if (!timeout) {
    changed_.wait(lock, has_ended);
  } else if (!changed_.wait_for(lock, *timeout, has_ended)) {
    fail(Status::timed_out, "the task has not ended within {} ms", timeout->count());
  }
  if (!entry) return;
  if (const std::optional<Error>& error = entry->error) throw Error(*error);
}

std::shared_ptr<Job> TaskQueue::ended_job(Id id) {
  const Lock lock(mutex_);
  const std::shared_ptr<Entry> entry = find(id);
  if (!entry->has_ended) fail(Status::bad_input, "task {} has not ended; wait for it first", id);
  return entry->job;
}

void TaskQueue::cancel(Id id) {
  const Lock lock(mutex_);
  find(id)->cancellation.request_stop();
}

void TaskQueue::cancel_all() {
  const Lock lock(mutex_);
  for (const std::shared_ptr<Entry>& entry : unfinished_) entry->cancellation.request_stop();
}

void TaskQueue::release(Id id) {
  const Lock lock(mutex_);
  const std::shared_ptr<Entry> entry = find(id);
  entry->is_released = true;
  entry->cancellation.request_stop();
  entries_.erase(id);
}

}  // namespace npuemu::api
