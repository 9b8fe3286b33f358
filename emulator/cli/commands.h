#pragma once

#include "emulator/cli/options.h"
#include "emulator/formats/program.h"

namespace npuemu::cli {

void run(const Options& options);
void exec(const Options& options);
void inspect(const Options& options);
void diff(const Options& options);
void run_firmware(const Options& options);
void run_workload(const Options& options);
void show_platforms(const Options& options);

/// A program of one job with no regions, from a driver payload, a Neural-ART blob or, given --npu, a bare stream.
Program load_stream(ByteView file, const Options& options);

}  // namespace npuemu::cli
