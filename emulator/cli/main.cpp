
#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"
#include "emulator/cli/fvp/launcher.h"
#include "emulator/cli/output_files.h"

namespace npuemu::cli {
namespace {

void dispatch(const Options& options) {
  if (!options.help.empty()) return print(options.help);
  if (options.quiet) be_quiet();
  switch (options.command) {
    case Options::Command::run:
      return run(options);
    case Options::Command::exec:
      return exec(options);
    case Options::Command::inspect:
      return inspect(options);
    case Options::Command::platforms:
      return show_platforms(options);
    case Options::Command::diff:
      return diff(options);
    case Options::Command::firmware:
      return run_firmware(options);
    case Options::Command::workload:
      return run_workload(options);
  }
}

int run_command_line(const Strings& arguments) {
  try {
    reserve_standard_streams();
    OutputFiles::end_on_signals();
    // The launchers' way in.
    if (arguments.size() > 1 && arguments[0] == "--as-fvp") {
      return launch_as_fvp(arguments[1], {arguments.begin() + 2, arguments.end()});
    }
    dispatch(parse_options(arguments));
    return 0;
  } catch (const std::exception&) {
    const Error error = current_error();
    log_error(explain(error));
    return static_cast<int>(error.status() == Status::timed_out ? Status::limit_reached : error.status());
  }
}

}  // namespace
}  // namespace npuemu::cli

int main(int argc, char** argv) { return npuemu::cli::run_command_line({argv + 1, argv + argc}); }
