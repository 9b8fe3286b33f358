/* libnpuemu: Arm Ethos-U and ST Neural-ART NPUs inside your own process. The manual is docs/c-api.md.
 *
 * Every function may be called from any thread, and none exits, aborts, prints or throws. A program that runs a
 * SystemC simulation of its own uses npuemu/tlm.h instead.
 *
 * Structures only grow, at their end. One that you fill in starts with `size`, which you set to its sizeof; zero in any
 * other member means the default. One that the library hands out belongs to the library: do not copy or allocate it.
 */
#ifndef NPUEMU_NPUEMU_H
#define NPUEMU_NPUEMU_H

#include <stddef.h>
#include <stdint.h>

#define NPUEMU_EXPORT __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

/** One of the values below, or a later one. Those up to 5 are the command line's exit statuses. */
typedef int32_t npuemu_status;
enum {
  NPUEMU_OK = 0,
  NPUEMU_EXPECTATION_FAILED = 1,
  NPUEMU_BAD_INPUT = 2,   /**< A wrong argument or an unreadable file. */
  NPUEMU_GUEST_FAULT = 3, /**< The network or the driver broke a hardware rule, or hung. */
  NPUEMU_NOT_MODELLED = 4,
  NPUEMU_LIMIT_REACHED = 5,
  NPUEMU_CANCELLED = 6,
  NPUEMU_TIMED_OUT = 7,      /**< From npuemu_wait: the task goes on. */
  NPUEMU_OPERATOR_FAILED = 8 /**< One of your CPU operators returned an error. */
};

/** The message of this thread's latest failed call. It is valid until the thread's next failure. */
NPUEMU_EXPORT const char* npuemu_last_error(void);

/** "MAJOR.MINOR.PATCH" */
NPUEMU_EXPORT const char* npuemu_version(void);

/* Tensors */

typedef int32_t npuemu_type;
enum {
  NPUEMU_INT8 = 0,
  NPUEMU_UINT8 = 1,
  NPUEMU_INT16 = 2,
  NPUEMU_UINT16 = 3,
  NPUEMU_INT32 = 4,
  NPUEMU_UINT32 = 5,
  NPUEMU_INT64 = 6,
  NPUEMU_UINT64 = 7,
  NPUEMU_BOOL = 8,
  NPUEMU_FLOAT16 = 9,
  NPUEMU_FLOAT32 = 10,
  NPUEMU_FLOAT64 = 11
};

/** As NumPy spells it; null if there is no such type. */
NPUEMU_EXPORT const char* npuemu_type_name(npuemu_type type);

typedef struct npuemu_tensor {
  const char* name;
  npuemu_type type;
  size_t rank;
  const int64_t* shape;
  const int64_t* strides; /**< In bytes. Memory has no gaps, but its axes need not be in the shape's order. */
  size_t bytes;
  void* data; /**< Null where the tensor is only described. */

  /** real = scale * (stored - zero point). There are none, one, or one for each index along the axis. */
  size_t scale_count;
  const float* scales;
  const int64_t* zero_points;
  int32_t quantized_axis;
  /** It may be smaller on any axis. A model's inputs and outputs are described with their largest shapes. */
  int32_t is_dynamic;
} npuemu_tensor;

/* Devices */

/** A platform, with the models registered on it and a queue of tasks, which run one at a time. */
typedef struct npuemu_device npuemu_device;

enum {
  NPUEMU_UNTIMED = 1,    /**< The same outputs, sooner, with every cycle count zero. */
  NPUEMU_CHECK = 2,      /**< Look for unwritten, constant and stale memory, like --check. */
  NPUEMU_DATA_CACHE = 4, /**< Drop-in libraries: also check the upkeep of the CPU's data cache. */
  NPUEMU_RECORD = 8      /**< Machines and drop-in libraries: keep what their jobs do, so that it can be saved. */
};

/** Each text means what the command line's option does. */
typedef struct npuemu_device_options {
  size_t size;
  const char* npu;             /**< Such as "ethos-u55-128" or "neural-art". By default, each model's own. */
  const char* platform;        /**< --platform: a preset or a file. */
  const char* system_config;   /**< --system-config */
  const char* memory_mode;     /**< --memory-mode */
  const char* const* settings; /**< --set: each "KEY=VALUE", then a null. */
  uint32_t flags;
} npuemu_device_options;

/** `options` may be null. */
NPUEMU_EXPORT npuemu_status npuemu_device_open(const npuemu_device_options* options, npuemu_device** device);

/** Cancels its tasks, waits for them, and frees them and its models. No other call on the device may be under way.
 * From one of its own operators, it returns at once and the rest follows. */
NPUEMU_EXPORT void npuemu_device_close(npuemu_device* device);

/* CPU operators */

typedef struct npuemu_attribute {
  const char* name;
  size_t integer_count; /**< Whichever of integers, real, text and tensors is not null holds the value. */
  const int64_t* integers;
  const double* real;
  const char* text;
  size_t text_bytes;
  int32_t is_list; /**< Even if it has one member, or none. */
  size_t real_count;
  size_t tensor_count;
  const npuemu_tensor* const* tensors; /**< These are among the operation's inputs too, and may be null like those. */
} npuemu_attribute;

typedef struct npuemu_operation {
  const char* kind;
  const char* name;
  size_t input_count;
  const npuemu_tensor* const* inputs; /**< Null for an optional input that is left out. */
  size_t output_count;
  const npuemu_tensor* const* outputs;
  size_t attribute_count;
  const npuemu_attribute* const* attributes;
  /** For each output, its shape. One that is dynamic comes at its largest; write smaller sizes here, and fill the start
   * of its data as a tensor of that shape. */
  int64_t* const* output_shapes;
} npuemu_operation;

/** Fills the outputs and returns null, or returns a message, which is copied at once. It may use other devices. */
typedef const char* (*npuemu_operator)(void* context, const npuemu_operation* operation);

/** For models registered afterwards. `kind` is the framework's name for the operator; yours replaces a built-in one. */
NPUEMU_EXPORT npuemu_status npuemu_device_add_operator(npuemu_device* device, const char* kind,
                                                       npuemu_operator function, void* context);

/* Models */

/** A network in memories of its own. Its variable tensors keep their values from one task to the next. */
typedef struct npuemu_model npuemu_model;

/** Names the commands of a stream from `offset` up to the next entry's. Entries with one name make one layer. */
typedef struct npuemu_layer_name {
  uint32_t stream; /**< Which of the model's command streams, counting from 0. */
  uint32_t offset; /**< In bytes from the stream's first command. */
  const char* name;
} npuemu_layer_name;

typedef struct npuemu_model_options {
  size_t size;
  const char* debug_database;    /**< --debug-db */
  const char* const* named_data; /**< --named-data: paths, then a null. */
  const char* const* weights;    /**< --weights: each FILE or FILE@ADDRESS, then a null. */
  const char* layer_names_file;  /**< --layer-names */
  const npuemu_layer_name* layer_names;
  size_t layer_name_count;
  const char* method;  /**< --method */
  const char* figures; /**< --figures: for energy, area and price. */
  double rate_hz;      /**< --rate */
} npuemu_model_options;

/** Takes whatever `npuemu run` does. `options` may be null. */
NPUEMU_EXPORT npuemu_status npuemu_model_from_file(npuemu_device* device, const char* path,
                                                   const npuemu_model_options* options, npuemu_model** model);

/** The bytes of such a file, which are not needed afterwards. */
NPUEMU_EXPORT npuemu_status npuemu_model_from_memory(npuemu_device* device, const void* data, size_t bytes,
                                                     const npuemu_model_options* options, npuemu_model** model);

/** The names of an ExecuTorch program's methods, of which the first is the model's own. Null past the last. */
NPUEMU_EXPORT const char* npuemu_model_method(const npuemu_model* model, size_t index);

/** A further model on the same device, for another method of the same program. The two share the state that was
 * exported with share_mutable_buffers, and are released apart. */
NPUEMU_EXPORT npuemu_status npuemu_model_open_method(npuemu_model* model, const char* name, npuemu_model** other);

/** Tasks that were already submitted still run. */
NPUEMU_EXPORT void npuemu_model_release(npuemu_model* model);

NPUEMU_EXPORT const char* npuemu_model_npu(const npuemu_model* model);
NPUEMU_EXPORT size_t npuemu_model_input_count(const npuemu_model* model);
NPUEMU_EXPORT size_t npuemu_model_output_count(const npuemu_model* model);

/** Null past the last. Valid as long as the model. */
NPUEMU_EXPORT const npuemu_tensor* npuemu_model_input(const npuemu_model* model, size_t index);
NPUEMU_EXPORT const npuemu_tensor* npuemu_model_output(const npuemu_model* model, size_t index);

/** Gives its variable tensors their first values again, after the device's earlier tasks. */
NPUEMU_EXPORT npuemu_status npuemu_model_reset(npuemu_model* model);

/* Tasks */

/** One inference. A device numbers its tasks from 1 and never uses a number again. */
typedef uint64_t npuemu_task;

typedef struct npuemu_input {
  const void* data;
  size_t bytes;
} npuemu_input;

typedef struct npuemu_output {
  void* data;
  size_t bytes;
} npuemu_output;

enum {
  NPUEMU_KEEP_LAYER_TENSORS = 1 /**< The profile keeps a copy of each layer's results. */
};

typedef struct npuemu_request {
  size_t size;
  const npuemu_input* inputs; /**< One for each of the model's, of just its size. They are copied. */
  size_t input_count;
  const npuemu_output* outputs; /**< Likewise, or none. They must last until the task ends; only success writes them. */
  size_t output_count;
  uint32_t flags;
  /** For dynamic shapes. Each list, and each entry, may be null. An entry has a size for each axis. */
  const int64_t* const* input_shapes; /**< By default the largest. */
  int64_t* const* output_shapes;      /**< Written with the outputs, which fill the start of their buffers. */
} npuemu_request;

/** Runs on this thread, after the device's earlier tasks. If `task` is null, nothing is kept of it. */
NPUEMU_EXPORT npuemu_status npuemu_run(npuemu_model* model, const npuemu_request* request, npuemu_task* task);

/** Returns at once; the task runs on a thread of the device's. */
NPUEMU_EXPORT npuemu_status npuemu_submit(npuemu_model* model, const npuemu_request* request, npuemu_task* task);

#define NPUEMU_FOREVER UINT64_MAX
#define NPUEMU_ALL_TASKS UINT64_MAX

/** Returns how the task ended, or NPUEMU_TIMED_OUT. It may be asked again. For all tasks, it only says that they have.
 */
NPUEMU_EXPORT npuemu_status npuemu_wait(npuemu_device* device, npuemu_task task, uint64_t timeout_ms);

/** Does not wait. The task ends soon with NPUEMU_CANCELLED, unless it ends otherwise first. */
NPUEMU_EXPORT npuemu_status npuemu_cancel(npuemu_device* device, npuemu_task task);

/** Frees the task and its profile. One that has not ended is cancelled, and will not write its outputs. */
NPUEMU_EXPORT npuemu_status npuemu_task_release(npuemu_device* device, npuemu_task task);

/* Profiles */

/** In NPU cycles, counted from the model's registration. "DRAM" is all memory behind the external port. */
typedef struct npuemu_cost {
  uint64_t cycles; /**< Work overlaps in time, so this is a share: the layers' shares add up to the total. */
  uint64_t start_cycle;
  uint64_t end_cycle;
  uint64_t sram_read_bytes;
  uint64_t sram_write_bytes;
  uint64_t dram_read_bytes;
  uint64_t dram_write_bytes;
} npuemu_cost;

typedef struct npuemu_layer {
  const char* name;
  const char* kind;
  int32_t on_npu;
  const npuemu_cost* cost;
  uint64_t macs;
  const char* bound;   /**< The cause whose lifting would save most. */
  size_t tensor_count; /**< With NPUEMU_KEEP_LAYER_TENSORS. */
  const npuemu_tensor* const* tensors;
  uint64_t estimated_cpu_cycles; /**< Of its operator, or of the software around a layer of the NPU. */
  double energy_joules;          /**< Like the profile's. */
} npuemu_layer;

/** An Ethos-U operation or DMA transfer, or a Neural-ART epoch. */
typedef struct npuemu_command {
  const char* kind;
  size_t layer;
  uint32_t offset; /**< In its stream. */
  const npuemu_cost* cost;
} npuemu_command;

typedef struct npuemu_finding {
  const char* kind;
  const char* message; /**< What happened, and where. */
  const char* usual_cause;
  int64_t layer; /**< Or -1. */
} npuemu_finding;

typedef struct npuemu_profile {
  uint64_t clock_hz;
  const npuemu_cost* total;
  size_t layer_count;
  const npuemu_layer* const* layers;
  size_t command_count;
  const npuemu_command* const* commands;
  size_t finding_count;
  const npuemu_finding* const* findings;
  double latency_seconds; /**< The whole inference, which is the sum of the next three. */
  double npu_seconds;
  double cpu_operator_seconds;
  double overhead_seconds; /**< Of the driver and the runtime. */
  /** These five follow from the model's figures. Each is NaN where those do not give it. The JSON has their parts. */
  double energy_joules;
  double mean_power_watts;
  double battery_life_hours;
  double area_mm2;
  double price;
  const char* not_counted; /**< The parts that the energy leaves out for lack of a figure, with spaces between them. */
  const char* calibration; /**< How far the figures can be trusted. Null without figures, like the one before. */
} npuemu_profile;

/** Of a task that has ended, as far as it got. Valid until the task is released. */
NPUEMU_EXPORT npuemu_status npuemu_task_profile(npuemu_device* device, npuemu_task task,
                                                const npuemu_profile** profile);

/** The same as the text that --profile writes, which has every counter. */
NPUEMU_EXPORT npuemu_status npuemu_task_profile_json(npuemu_device* device, npuemu_task task, const char** json);

/** A file that shows a run. */
typedef int32_t npuemu_file_kind;
enum {
  NPUEMU_PROFILE_FILE = 0, /**< --profile */
  NPUEMU_TRACE_FILE = 1,   /**< --trace: the path's ending chooses the format. */
  NPUEMU_REPORT_FILE = 2   /**< --report */
};

/** Of a task that has ended. The file is whole or untouched. A report waits for the device's other tasks. */
NPUEMU_EXPORT npuemu_status npuemu_task_save(npuemu_device* device, npuemu_task task, npuemu_file_kind kind,
                                             const char* path);

/* Batches */

enum {
  NPUEMU_SEQUENCE = 1 /**< The samples are frames: they run in turn on the model itself, whose state carries on. */
};

/** Hears of each of a sample's findings with NPUEMU_OK, and then of its failure, if it had one, with another status. */
typedef void (*npuemu_sample_listener)(void* context, size_t sample, npuemu_status status,
                                       const npuemu_finding* finding);

typedef struct npuemu_batch {
  size_t size;
  size_t sample_count;
  const npuemu_input* inputs; /**< One for each of the model's, which holds the samples' tensors one after another. */
  size_t input_count;
  const npuemu_output* outputs; /**< Likewise. A sample that fails leaves its part as it was. */
  size_t output_count;
  uint32_t flags;
  npuemu_sample_listener listener; /**< May be null. It is called on this thread, in the samples' order, at the end. */
  void* context;
  const int64_t* const* input_shapes; /**< As in a request, and the same for all samples. */
  int64_t* const* output_shapes;      /**< Each has a shape for each sample, whose values fill the start of its part. */
} npuemu_batch;

/** Runs many samples for their outputs, after the device's earlier tasks. Each starts from the state in which the model
 * was registered, on an untimed copy of it, and all cores are used. Returns the status of the first that failed; the
 * others still run. */
NPUEMU_EXPORT npuemu_status npuemu_run_batch(npuemu_model* model, const npuemu_batch* batch);

/* Machines */

/** An NPU as its driver sees it: registers, memory and interrupt lines. */
typedef struct npuemu_machine npuemu_machine;

/** The options must name the NPU. It starts with no memory mapped. */
NPUEMU_EXPORT npuemu_status npuemu_machine_open(const npuemu_device_options* options, npuemu_machine** machine);
NPUEMU_EXPORT void npuemu_machine_close(npuemu_machine* machine);

/** Lets the NPU reach your buffer at a bus address, until you unmap it. It is not copied. An Ethos-U that is
 * running keeps its memory, so unmapping is refused then. A Neural-ART reaches only the part for which
 * its platform has memory. */
NPUEMU_EXPORT npuemu_status npuemu_machine_map(npuemu_machine* machine, uint64_t address, void* data, size_t bytes);
NPUEMU_EXPORT npuemu_status npuemu_machine_unmap(npuemu_machine* machine, uint64_t address);

/** An Ethos-U's registers are at offsets from 0; a Neural-ART's and its cache's are at the STM32N6's addresses. */
NPUEMU_EXPORT npuemu_status npuemu_machine_read(npuemu_machine* machine, uint32_t address, uint32_t* value);
NPUEMU_EXPORT npuemu_status npuemu_machine_write(npuemu_machine* machine, uint32_t address, uint32_t value);

/** Lets so many cycles pass, or fewer if an interrupt line is or goes high. With NPUEMU_FOREVER it also returns when
 * nothing is left to happen. */
NPUEMU_EXPORT npuemu_status npuemu_machine_advance(npuemu_machine* machine, uint64_t cycles);

/** Bit N is line N. An Ethos-U has one line and a Neural-ART four. */
NPUEMU_EXPORT uint32_t npuemu_machine_interrupts(npuemu_machine* machine);
NPUEMU_EXPORT uint64_t npuemu_machine_cycle(npuemu_machine* machine);

/** NPUEMU_OK, or why the registers show a fault; npuemu_last_error then explains it. */
NPUEMU_EXPORT npuemu_status npuemu_machine_fault(npuemu_machine* machine);

/** What the CPU does to memory, which a machine cannot see for itself. */
typedef int32_t npuemu_memory_event;
enum {
  NPUEMU_UNWRITTEN = 0, /**< These bytes have no value yet. Memory that is mapped counts as written until then. */
  NPUEMU_CONSTANT = 1,  /**< Nothing should write them. */
  NPUEMU_FILLED = 2,    /**< They were written, but not through a data cache. */
  NPUEMU_CPU_WROTE = 3, /**< Through its data cache, like the next. */
  NPUEMU_CPU_READ = 4,
  NPUEMU_CPU_CLEANED = 5,
  NPUEMU_CPU_INVALIDATED = 6
};

/** It only matters with NPUEMU_CHECK. The bytes must be mapped. */
NPUEMU_EXPORT npuemu_status npuemu_machine_tell(npuemu_machine* machine, npuemu_memory_event event, uint64_t address,
                                                size_t bytes);

typedef struct npuemu_findings {
  size_t count;
  const npuemu_finding* const* items;
} npuemu_findings;

/** Those since the last call, which are valid until this thread next takes any. */
NPUEMU_EXPORT npuemu_status npuemu_machine_take_findings(npuemu_machine* machine, npuemu_findings* findings);

/** With NPUEMU_RECORD: all its jobs so far, as one inference. */
NPUEMU_EXPORT npuemu_status npuemu_machine_save(npuemu_machine* machine, npuemu_file_kind kind, const char* path);

/* Workloads: several networks on one chip, over time. docs/workloads.md has the file and the JSON. */

typedef struct npuemu_workload_options {
  size_t size;
  const char* file;
  const char* text;            /**< In place of a file. Its paths start at the current folder. */
  const char* const* settings; /**< --set: each "KEY=VALUE" for a key of the file or the platform, then a null. */
  const char* trace;           /**< --trace */
  const char* report;          /**< --report */
} npuemu_workload_options;

/** Gives the result as JSON, which is valid until this thread's next call about a workload. One that does not pass
 * returns NPUEMU_EXPECTATION_FAILED, and has its JSON and its files too, unless it could not run; then `*json` is null.
 */
NPUEMU_EXPORT npuemu_status npuemu_workload_run(const npuemu_workload_options* options, const char** json);

/** Only checks the file. Its JSON has what that says, with the settings applied, and lists its networks. */
NPUEMU_EXPORT npuemu_status npuemu_workload_read(const npuemu_workload_options* options, const char** json);

/* Drop-in libraries: ethosu_driver.h and ll_aton_runtime.h. Unlike the rest, they log to standard error. */

/** For drivers and networks that are set up afterwards, in place of the NPUEMU_* environment variables. */
NPUEMU_EXPORT npuemu_status npuemu_drop_in_configure(const npuemu_device_options* options);

/** Like npuemu_machine_take_findings, for all of them. */
NPUEMU_EXPORT npuemu_status npuemu_drop_in_take_findings(npuemu_findings* findings);

/** With NPUEMU_RECORD: all that the driver or network which ran last has done. */
NPUEMU_EXPORT npuemu_status npuemu_drop_in_save(npuemu_file_kind kind, const char* path);

/** With NPUEMU_DATA_CACHE, call these where a board calls SCB_CleanDCache_by_Addr and SCB_InvalidateDCache_by_Addr. */
NPUEMU_EXPORT void npuemu_drop_in_clean_cache(const void* data, size_t bytes);
NPUEMU_EXPORT void npuemu_drop_in_invalidate_cache(const void* data, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
