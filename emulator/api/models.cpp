// The model level of the C API: devices, models and tasks.

#include "emulator/api/batch.h"
#include "emulator/api/boundary.h"
#include "emulator/api/operators.h"
#include "support/files.h"

using namespace npuemu;
using namespace npuemu::api;

struct npuemu_model {
  npuemu_device& device;
  std::shared_ptr<LoadedModel> loaded;
  std::function<Program(std::string_view)> load_method;
};

struct npuemu_device {
  Request request;
  BriefMutex mutex;  ///< For the next two.
  CustomOperators operators;
  std::map<npuemu_model*, std::unique_ptr<npuemu_model>> models;
  TaskQueue tasks;
};

namespace {

Request request_for_model(const npuemu_device& device, std::string name, const npuemu_model_options* given) {
  const npuemu_model_options options = read_sized(given, "options");
  Request request = device.request;
  request.file = std::move(name);
  request.debug_database = text_or_empty(options.debug_database);
  request.method = text_or_empty(options.method);
  request.figures = text_or_empty(options.figures);
  if (options.rate_hz < 0) fail(Status::bad_input, "the rate is {:g}, but must be above 0", options.rate_hz);
  if (options.rate_hz != 0) request.rate_hz = options.rate_hz;
  request.named_data = texts_of(options.named_data);
  request.weights = texts_of(options.weights);
  request.layer_names_file = text_or_empty(options.layer_names_file);
  for (const npuemu_layer_name& row : required(options.layer_names, options.layer_name_count, "layer_names")) {
    request.layer_names.add(row.stream, row.offset, text_or_empty(row.name));
  }
  return request;
}

npuemu_model* add_model(npuemu_device& device, const Request& request, Program program,
                        const npuemu_model* relative = nullptr) {
  auto load_method = std::exchange(program.load_method, {});
  // One copy of the file serves all its methods.
  if (relative != nullptr) load_method = relative->load_method;
  Installation installation = install_requested(request, std::move(program));
  if (relative != nullptr) installation.description.figures = relative->loaded->device.description().figures;
  {
    const std::lock_guard lock(device.mutex);
    installation.operators = device.operators;
  }
  auto loaded = with_place(request.file, [&] {
    return std::make_shared<LoadedModel>(request.file, std::move(installation),
                                         relative == nullptr ? nullptr : relative->loaded.get());
  });
  auto model = std::make_unique<npuemu_model>(npuemu_model{device, std::move(loaded), std::move(load_method)});
  npuemu_model* const handle = model.get();
  const std::lock_guard lock(device.mutex);
  device.models.emplace(handle, std::move(model));
  return handle;
}

std::shared_ptr<Inference> inference_of(npuemu_model* model, const npuemu_request* request, bool keeps_profile) {
  return std::make_shared<Inference>(required(model, "model").loaded,
                                     read_sized(&required(request, "request"), "request"), keeps_profile);
}

void run_and_forget(TaskQueue& tasks, std::shared_ptr<Job> job) {
  const TaskQueue::Id id = tasks.run_here(std::move(job));
  const auto release = [id](TaskQueue* queue) { queue->release(id); };
  const std::unique_ptr<TaskQueue, decltype(release)> releaser(&tasks, release);
  tasks.wait(id, std::nullopt);
}

TaskProfile& profile_of(npuemu_device* device, npuemu_task task) {
  return static_cast<Inference&>(*required(device, "device").tasks.ended_job(task)).profile();
}

}  // namespace

npuemu_status npuemu_device_open(const npuemu_device_options* options, npuemu_device** device) {
  return guarded([&] {
    required(device, "device") = nullptr;
    *device = new npuemu_device{request_of(read_sized(options, "options"))};
  });
}

void npuemu_device_close(npuemu_device* device) {
  if (device == nullptr) return;
  if (!device->tasks.is_running_here()) return delete device;
  device->tasks.cancel_all();
  guarded([&] {
    std::thread([device] {
      device->tasks.wait(std::nullopt, std::nullopt);
      delete device;
    }).detach();
  });
}

npuemu_status npuemu_device_add_operator(npuemu_device* device, const char* kind, npuemu_operator function,
                                         void* context) {
  return guarded([&] {
    const std::lock_guard lock(required(device, "device").mutex);
    device->operators.insert_or_assign(&required(kind, "kind"),
                                       adapt_operator(required(function, "function"), context));
  });
}

npuemu_status npuemu_model_from_file(npuemu_device* device, const char* path, const npuemu_model_options* options,
                                     npuemu_model** model) {
  return guarded([&] {
    required(model, "model") = nullptr;
    const Request request = request_for_model(required(device, "device"), &required(path, "path"), options);
    *model = add_model(*device, request, load_requested(request));
  });
}

npuemu_status npuemu_model_from_memory(npuemu_device* device, const void* data, size_t bytes,
                                       const npuemu_model_options* options, npuemu_model** model) {
  return guarded([&] {
    required(model, "model") = nullptr;
    const Request request = request_for_model(required(device, "device"), "the model in memory", options);
    const ByteView given = required(static_cast<const uint8_t*>(data), bytes, "data");
    if (bytes > kMaxFileBytes) fail(Status::limit_reached, "{} bytes pass a model's limit of {}", bytes, kMaxFileBytes);
    *model = add_model(*device, request, load_requested(request, Bytes(given.begin(), given.end())));
  });
}

const char* npuemu_model_method(const npuemu_model* model, size_t index) {
  if (model == nullptr) return nullptr;
  const Program& program = model->loaded->device.program();
  if (program.method.empty() || index > program.other_methods.size()) return nullptr;
  return (index == 0 ? program.method : program.other_methods[index - 1]).c_str();
}

npuemu_status npuemu_model_open_method(npuemu_model* model, const char* name, npuemu_model** other) {
  return guarded([&] {
    required(other, "other") = nullptr;
    const npuemu_model& given = required(model, "model");
    const Request request = request_for_model(given.device, given.loaded->name, nullptr);
    Program program = with_place(request.file, [&] {
      if (!given.load_method) fail(Status::bad_input, "it has no other method");
      return given.load_method(&required(name, "name"));
    });
    *other = add_model(given.device, request, std::move(program), model);
  });
}

void npuemu_model_release(npuemu_model* model) {
  if (model == nullptr) return;
  npuemu_device& device = model->device;
  const std::lock_guard lock(device.mutex);
  device.models.erase(model);
}

const char* npuemu_model_npu(const npuemu_model* model) {
  return model == nullptr ? nullptr : model->loaded->device.description().npu.c_str();
}

size_t npuemu_model_input_count(const npuemu_model* model) {
  return model == nullptr ? 0 : model->loaded->inputs.size();
}

size_t npuemu_model_output_count(const npuemu_model* model) {
  return model == nullptr ? 0 : model->loaded->outputs.size();
}

const npuemu_tensor* npuemu_model_input(const npuemu_model* model, size_t index) {
  return model == nullptr ? nullptr : model->loaded->inputs.at(index);
}

const npuemu_tensor* npuemu_model_output(const npuemu_model* model, size_t index) {
  return model == nullptr ? nullptr : model->loaded->outputs.at(index);
}

npuemu_status npuemu_model_reset(npuemu_model* model) {
  return guarded([&] {
    const npuemu_model& given = required(model, "model");
    run_and_forget(given.device.tasks, std::make_shared<Reset>(given.loaded));
  });
}

npuemu_status npuemu_run(npuemu_model* model, const npuemu_request* request, npuemu_task* task) {
  return guarded([&] {
    if (task != nullptr) *task = 0;
    std::shared_ptr<Inference> inference = inference_of(model, request, task != nullptr);
    if (task == nullptr) return run_and_forget(model->device.tasks, std::move(inference));
    *task = model->device.tasks.run_here(std::move(inference));
    model->device.tasks.wait(*task, std::nullopt);
  });
}

npuemu_status npuemu_run_batch(npuemu_model* model, const npuemu_batch* batch) {
  return guarded([&] {
    const npuemu_model& given = required(model, "model");
    const auto job = std::make_shared<Batch>(given.loaded, read_sized(&required(batch, "batch"), "batch"));
    run_and_forget(given.device.tasks, job);
    job->report();
  });
}

npuemu_status npuemu_submit(npuemu_model* model, const npuemu_request* request, npuemu_task* task) {
  return guarded([&] {
    required(task, "task") = 0;
    std::shared_ptr<Inference> inference = inference_of(model, request, true);
    *task = model->device.tasks.submit(std::move(inference));
  });
}

npuemu_status npuemu_wait(npuemu_device* device, npuemu_task task, uint64_t timeout_ms) {
  // A longer time would overflow the clock's nanoseconds.
  constexpr uint64_t kLongest = uint64_t{1} << 42;
  const auto timeout = timeout_ms > kLongest ? std::nullopt : std::optional(std::chrono::milliseconds(timeout_ms));
  return guarded([&] {
    required(device, "device").tasks.wait(task == NPUEMU_ALL_TASKS ? std::nullopt : std::optional(task), timeout);
  });
}

npuemu_status npuemu_cancel(npuemu_device* device, npuemu_task task) {
  return guarded([&] {
    TaskQueue& tasks = required(device, "device").tasks;
    task == NPUEMU_ALL_TASKS ? tasks.cancel_all() : tasks.cancel(task);
  });
}

npuemu_status npuemu_task_release(npuemu_device* device, npuemu_task task) {
  return guarded([&] { required(device, "device").tasks.release(task); });
}

npuemu_status npuemu_task_profile(npuemu_device* device, npuemu_task task, const npuemu_profile** profile) {
  return guarded([&] { required(profile, "profile") = &profile_of(device, task).view(); });
}

npuemu_status npuemu_task_profile_json(npuemu_device* device, npuemu_task task, const char** json) {
  return guarded([&] { required(json, "json") = profile_of(device, task).json().c_str(); });
}

npuemu_status npuemu_task_save(npuemu_device* device, npuemu_task task, npuemu_file_kind kind, const char* path) {
  return guarded([&] {
    TaskQueue& tasks = required(device, "device").tasks;
    const std::shared_ptr<Job> job = tasks.ended_job(task);
    static_cast<Inference&>(*job).save(file_kind_of(kind), &required(path, "path"), tasks);
  });
}
