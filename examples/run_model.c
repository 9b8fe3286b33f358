/* Runs a network through the C API, and prints its layers. */

#include <npuemu/npuemu.h>

#include "digits.h"

static void check(npuemu_status status) {
  if (status == NPUEMU_OK) return;
  fprintf(stderr, "%s\n", npuemu_last_error());
  exit(status);
}

int main(int argc, char** argv) {
  static uint8_t file[kFileBytes], image[kInputBytes], scores[kOutputBytes];
  const size_t file_bytes = read_example(argc, argv, "digits_vela.tflite", file, sizeof file);
  read_example(argc, argv, "seven.bin", image, sizeof image);

  npuemu_device* device;
  npuemu_model* model;
  check(npuemu_device_open(NULL, &device));
  check(npuemu_model_from_memory(device, file, file_bytes, NULL, &model));

  const npuemu_input input = {image, sizeof image};
  const npuemu_output output = {scores, sizeof scores};
  const npuemu_request request = {sizeof request, &input, 1, &output, 1, 0};
  npuemu_task task;
  check(npuemu_submit(model, &request, &task));
  check(npuemu_wait(device, task, NPUEMU_FOREVER));

  const npuemu_profile* profile;
  check(npuemu_task_profile(device, task, &profile));
  for (size_t n = 0; n < profile->layer_count; ++n) {
    const npuemu_layer* layer = profile->layers[n];
    printf("%-12s %6llu cycles, bound by %s\n", layer->name, (unsigned long long)layer->cost->cycles, layer->bound);
  }
  print_result(scores, profile->total->cycles);
  npuemu_device_close(device);
  return 0;
}
