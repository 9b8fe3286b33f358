
#include "emulator/cli/commands.h"
#include "emulator/cli/console.h"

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
  }
}

Status run_command_line(int argc, char** argv) {
  try {
    dispatch(parse_options({argv + 1, argv + argc}));
    return Status::ok;
  } catch (const std::exception&) {
    const Error error = current_error();
    log_error(explain(error));
    return error.status();
  }
}

}  // namespace
}  // namespace npuemu::cli

int main(int argc, char** argv) { return static_cast<int>(npuemu::cli::run_command_line(argc, argv)); }
