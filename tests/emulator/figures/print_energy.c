/* Prints what the C library makes of a model and a figures file. */
#include <npuemu/npuemu.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const npuemu_model_options options = {.size = sizeof options, .figures = argv[2], .rate_hz = 10};
  npuemu_device* device = NULL;
  npuemu_model* model = NULL;
  if (npuemu_device_open(NULL, &device) || npuemu_model_from_file(device, argv[1], &options, &model)) return 1;

  const size_t bytes = npuemu_model_input(model, 0)->bytes;
  void* zeros = calloc(bytes, 1);
  const npuemu_input input = {zeros, bytes};
  const npuemu_request request = {.size = sizeof request, .inputs = &input, .input_count = 1};
  npuemu_task task = 0;
  const npuemu_profile* profile = NULL;
  const int failed = npuemu_run(model, &request, &task) || npuemu_task_profile(device, task, &profile);
  if (!failed) {
    printf("%.17g %.17g %.17g %.17g %.17g %g\n", profile->layers[0]->energy_joules, profile->energy_joules,
           profile->mean_power_watts, profile->battery_life_hours, profile->price, profile->area_mm2);
  }
  free(zeros);
  npuemu_device_close(device);
  return failed;
}
