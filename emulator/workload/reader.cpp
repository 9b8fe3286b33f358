#include "emulator/workload/reader.h"

#include <algorithm>

#include "support/text.h"

namespace npuemu::workload {
namespace {

constexpr std::string_view kNetworkKeys =
    "network before after arena memory_mode place method named_data weights cpu_only load_mode load_address exec_ram "
    "ext_ram";
constexpr std::string_view kOtherTaskKeys =
    "work rate_hz period_ms offset_ms triggered_by hits deadline_ms priority queue on";

constexpr size_t kMaxNpus = 3, kMaxStreams = 16, kMaxKeys = 1000, kMaxPattern = 10'000;
constexpr int64_t kMaxBytes = int64_t{1} << 40, kMaxQueue = 100'000;
/// For one release of a chain's first task.
constexpr int64_t kMaxHits = 10'000;
constexpr double kShortestMs = 1e-3, kLongestMs = 86'400e3;

Time time_in(const Node& milliseconds, double min) { return std::llround(milliseconds.real(min, kLongestMs) * 1e9); }

std::string text_in(const Node& object, std::string_view key) {
  const std::optional<Node> value = object.find(key);
  return value ? value->text() : "";
}

Strings texts_in(const Node& object, std::string_view key) {
  Strings texts;
  if (const auto list = object.find(key)) {
    for (const Node& each : list->elements(kMaxKeys)) texts.push_back(each.text());
  }
  return texts;
}

template <typename Part>
size_t index_named(const Node& name, const std::vector<Part>& parts) {
  const auto found = std::ranges::find(parts, name.word(), &Part::name);
  if (found != parts.end()) return found - parts.begin();
  std::string names;
  for (const Part& part : parts) names += (names.empty() ? "" : ", ") + part.name;
  name.refuse(fmt::format("is '{}', which is not one of {}", name.text(), names));
}

void read_mode_and_places(const Node& object, PlatformChoice& choice) {
  if (const auto mode = object.find("memory_mode")) choice.memory_mode = mode->text();
  if (const auto places = object.find("place")) places->allow_keys("constants arena cache");
  for (const Node& place : object.members("place", kMaxKeys)) {
    choice.overrides.push_back(fmt::format("place.{}={}", place.key(), place.text()));
  }
}

Npu read_npu(const Node& object, std::string name) {
  Npu npu{.name = std::move(name),
          .place = object.find("platform") ? object.at("platform").place() : object.place(),
          .platform = PlatformChoice{text_in(object, "platform"), text_in(object, "system_config")},
          .npu = lower_case(text_in(object, "npu"))};
  for (const Node& setting : object.members("set", kMaxKeys)) {
    if (setting.key() == "memory_mode") {
      npu.platform.memory_mode = setting.text();
      continue;
    }
    npu.platform.overrides.push_back(fmt::format("{}={}", setting.key(), setting.text()));
    npu.settings.push_back({setting.key(), setting.text(), setting.place()});
  }
  read_mode_and_places(object, npu.platform);
  return npu;
}

Hits read_hits(const Node& given) {
  if (given.json().is_object()) {
    given.allow_keys("probability count");
    const uint64_t count = given.find("count") ? given.at("count").whole(1, kMaxHits) : 1;
    return {{count}, given.at("probability").real(0, 1)};
  }
  Hits hits{.pattern = {}};
  for (const Node& count : given.elements(kMaxPattern)) hits.pattern.push_back(count.whole(0, kMaxHits));
  return hits;
}

class Reader {
 public:
  Reader(const Document& document, const std::string& file) : root_(document), workload_{.file = file} {}

  Description read() && {
    const std::optional<Node> version = root_.find("format_version");
    if (!version) root_.refuse("needs \"format_version\": 1");
    if (parse_real(version->text()) != 1.0) {
      version->refuse(fmt::format("is {}, and this npuemu reads 1", version->text()));
    }
    root_.allow_keys(kWorkloadKeys);
    read_options();
    read_npus();
    for (const Node& stream : root_.members("streams", kMaxStreams)) workload_.streams.push_back(read_stream(stream));
    read_tasks();
    note_idle_keys();
    return std::move(workload_);
  }

 private:
  void read_options() {
    workload_.name =
        root_.find("name") ? text_in(root_, "name") : std::filesystem::path(workload_.file).stem().string();
    workload_.description = text_in(root_, "description");
    workload_.figures = text_in(root_, "figures");
    workload_.reserve = bytes_by_memory(root_, "reserve");
    if (const auto flag = root_.find("move_weights")) workload_.moves_weights = flag->flag();
    if (const auto seed = root_.find("seed")) workload_.seed = seed->whole(0, UINT32_MAX);
    if (const auto time = root_.find("duration_s")) workload_.duration = ticks_of(time->real(1e-6, kLongestSeconds));
    if (const auto name = root_.find("scheduling")) {
      workload_.scheduling = static_cast<Scheduling>(name->choice("fixed_priority earliest_deadline"));
    }
  }

  void read_npus() {
    workload_.npus.push_back(read_npu(root_, "main"));
    for (const Node& given : root_.members("npus", kMaxNpus)) {
      given.allow_keys("platform npu system_config memory_mode set place cpu");
      if (given.key() == "main") given.refuse("has the name of the platform's own NPU");
      given.at("platform");
      Npu npu = read_npu(given, given.key_as_word());
      const std::optional<Node> cpu = given.find("cpu");
      npu.cpu = cpu ? workload_.npus[index_named(*cpu, workload_.npus)].cpu : workload_.npus.size();
      workload_.npus.push_back(std::move(npu));
    }
  }

  BytesByMemory bytes_by_memory(const Node& object, std::string_view key) {
    BytesByMemory bytes;
    for (const Node& memory : object.members(key, kMaxStreams)) {
      workload_.memory_names.push_back({memory.key(), memory.place(), key == "write"});
      if (const int64_t count = memory.whole(0, kMaxBytes)) bytes[memory.key()] = count;
    }
    return bytes;
  }

  Work read_work(const Node& given) {
    given.allow_keys("cycles ms read write");
    given.keep_apart("cycles", "ms");
    Work work{.read = bytes_by_memory(given, "read"), .write = bytes_by_memory(given, "write")};
    if (const auto cycles = given.find("cycles")) {
      work.cycles = cycles->real(1, 1e15);
    } else if (const auto time = given.find("ms")) {
      work.seconds = time->real(1e-6, kLongestMs) / 1e3;
    } else {
      given.refuse("needs cycles or ms");
    }
    return work;
  }

  Stream read_stream(const Node& given) {
    given.allow_keys(
        "memory direction bytes_per_second frame_bytes rate_hz buffer_bytes burst_bytes max_pending priority weight");
    given.keep_apart("bytes_per_second", "frame_bytes rate_hz");
    if (!given.find("bytes_per_second") && !given.find("frame_bytes")) {
      given.refuse("needs bytes_per_second, or frame_bytes and rate_hz");
    }
    const double rate = given.find("frame_bytes")
                            ? given.at("frame_bytes").real(1, 1e9) * given.at("rate_hz").real(1e-5, 1e6)
                            : given.at("bytes_per_second").real(1, 1e15);
    const bool writes = given.at("direction").choice("read write") == 1;
    workload_.memory_names.push_back({given.at("memory").word(), given.at("memory").place(), writes});

    Stream stream{given.key_as_word(), given.place()};
    stream.settings.push_back({"bytes_per_second", fmt::format("{:.0f}", std::ceil(rate)), given.place()});
    for (const char* key : {"memory", "direction", "burst_bytes", "max_pending", "priority", "weight"}) {
      if (const auto value = given.find(key)) stream.settings.push_back({key, value->text(), value->place()});
    }
    if (const auto bytes = given.find("buffer_bytes")) stream.buffer_bytes = bytes->whole(0, kMaxBytes);
    return stream;
  }

  void read_tasks() {
    given_tasks_ = root_.members("tasks", kMaxTasks);
    if (given_tasks_.empty()) root_.at("tasks").refuse("is empty");
    for (const Node& given : given_tasks_) workload_.tasks.push_back({given.key_as_word(), given.place()});
    for (size_t index = 0; index < given_tasks_.size(); ++index) {
      const Node& given = given_tasks_[index];
      given.allow_keys(fmt::format("{} {}", kNetworkKeys, kOtherTaskKeys));
      read_what_it_does(given, workload_.tasks[index]);
      read_when_it_is_due(given, workload_.tasks[index]);
    }
    for (size_t index = 0; index < given_tasks_.size(); ++index) follow_chain(index);
    if (std::ranges::none_of(given_tasks_, [](const Node& given) { return given.find("priority").has_value(); })) {
      rank_by_deadline();
    }
  }

  void read_what_it_does(const Node& given, Task& task) {
    if (const auto npu = given.find("on")) task.npu = index_named(*npu, workload_.npus);
    given.keep_apart("work", kNetworkKeys);
    if (const auto work = given.find("work")) {
      task.before = read_work(*work);
      return;
    }
    if (!given.find("network")) given.refuse("needs a network, or work for the CPU alone");
    if (const auto work = given.find("before")) task.before = read_work(*work);
    if (const auto work = given.find("after")) task.after = read_work(*work);
    if (const auto arena = given.find("arena")) task.arena = arena->word();
    task.network = {.file = text_in(given, "network"),
                    .method = text_in(given, "method"),
                    .named_data = texts_in(given, "named_data"),
                    .weights = texts_in(given, "weights"),
                    .relocatable = RelocatableOptions{text_in(given, "load_mode"), text_in(given, "load_address"),
                                                      text_in(given, "exec_ram"), text_in(given, "ext_ram")},
                    .platform = workload_.npus[task.npu].platform,
                    .cpu_only = given.find("cpu_only") && given.at("cpu_only").flag(),
                    .needs_no_results = true};
    read_mode_and_places(given, task.network.platform);
  }

  void read_when_it_is_due(const Node& given, Task& task) const {
    given.keep_apart("triggered_by", "rate_hz period_ms offset_ms");
    given.keep_apart("rate_hz", "period_ms hits");
    given.keep_apart("period_ms", "hits");
    if (const auto trigger = given.find("triggered_by")) {
      task.trigger = index_named(*trigger, workload_.tasks);
    } else if (const auto rate = given.find("rate_hz")) {
      task.period = {kTicksPerSecond, rate->real(1e3 / kLongestMs, 1e3 / kShortestMs)};
    } else if (const auto period = given.find("period_ms")) {
      task.period = {static_cast<double>(time_in(*period, kShortestMs))};
    } else {
      given.refuse("needs rate_hz, period_ms or triggered_by");
    }
    if (const auto offset = given.find("offset_ms")) task.offset = time_in(*offset, 0);
    if (const auto hits = given.find("hits")) task.hits = read_hits(*hits);
  }

  /// Gives a task what it takes from those before it in its chain, and the defaults that follow from that.
  void follow_chain(size_t index) {
    const Node& given = given_tasks_[index];
    Task& task = workload_.tasks[index];
    std::optional<Node> priority = given.find("priority");
    double mean_hits = 1, most_hits = 1;
    const Task* link = &task;
    for (size_t length = 0; const std::optional<size_t> trigger = link->trigger; ++length) {
      if (length == given_tasks_.size()) given.at("triggered_by").refuse("leads in a circle, and never to a rate");
      mean_hits *= link->hits.mean();
      most_hits *= static_cast<double>(std::ranges::max(link->hits.pattern));
      if (!priority) priority = given_tasks_[*trigger].find("priority");
      link = &workload_.tasks[*trigger];
    }
    if (most_hits > kMaxHits) {
      fail(Status::limit_reached, "{} can have over {} hits for one release of {}", task.place, kMaxHits, link->name);
    }
    task.period = link->period;
    task.offset = link->offset;
    task.releases_per_second = mean_hits / task.period.seconds();
    if (priority) task.priority = priority->whole(INT32_MIN, INT32_MAX);

    const double period = task.period.ticks / task.period.releases;
    const std::optional<Node> deadline = given.find("deadline_ms"), queue = given.find("queue");
    task.deadline = deadline ? time_in(*deadline, kShortestMs) : static_cast<Time>(std::ceil(period));
    // With this much, a release is dropped only behind one that is late already.
    const double needed = std::ceil(static_cast<double>(task.deadline - 1) / period);
    if (!queue && needed > kMaxQueue) given.at("deadline_ms").refuse(fmt::format("is over {} periods", kMaxQueue));
    task.queue = queue ? queue->whole(0, kMaxQueue) : static_cast<uint64_t>(needed);
    if (workload_.duration && *workload_.duration < task.offset + task.deadline) {
      root_.at("duration_s")
          .refuse(fmt::format("ends before the first deadline of {}, at {:g} s", task.name,
                              seconds_of(task.offset + task.deadline)));
    }
  }

  void rank_by_deadline() {
    std::set<Time> deadlines;
    for (const Task& task : workload_.tasks) deadlines.insert(task.deadline);
    for (Task& task : workload_.tasks) task.priority = std::distance(deadlines.find(task.deadline), deadlines.end());
  }

  void note_idle_keys() {
    const std::vector<Task>& tasks = workload_.tasks;
    const auto note = [&](const Node& object, std::string_view key, std::string_view why) {
      if (object.find(key)) workload_.idle_keys.push_back(fmt::format("{} {}", object.at(key).place(), why));
    };
    if (std::ranges::all_of(tasks, [](const Task& task) { return task.hits.probability == 1; })) {
      note(root_, "seed", "has no effect, since no hits have a probability");
    }
    for (size_t index = 0; index < tasks.size(); ++index) {
      if (workload_.scheduling == Scheduling::earliest_deadline) {
        note(given_tasks_[index], "priority", "has no effect, since scheduling is earliest_deadline");
      }
      if (std::ranges::count(tasks, tasks[index].arena, &Task::arena) == 1) {
        note(given_tasks_[index], "arena", "has no effect, since no other task names that arena");
      }
    }
  }

  Node root_;
  Description workload_;
  std::vector<Node> given_tasks_;
};

}  // namespace

Description read_description(const Document& document, const std::string& file) {
  return Reader(document, file).read();
}

}  // namespace npuemu::workload
