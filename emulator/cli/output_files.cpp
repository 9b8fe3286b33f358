#include "emulator/cli/output_files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <iostream>

#include "emulator/cli/console.h"
#include "support/error.h"
#include "support/text.h"

namespace npuemu::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};

std::atomic<const OutputFiles*> current = nullptr;

[[noreturn]] void fail_to_write(const std::string& name, int error) {
  fail(Status::bad_input, "{}: cannot write it: {}", name, std::generic_category().message(error));
}

/// Such as /dev/stdout. A terminal and /dev/null may be shared, since no program reads them.
bool is_standard_output(const std::string& name) {
  struct stat named {
  }, standard{};
  return name == "-" || (stat(name.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino && !S_ISCHR(named.st_mode));
}

bool has_reader_left() {
  pollfd output{.fd = STDOUT_FILENO};
  return poll(&output, 1, 0) == 1 && (output.revents & POLLERR) != 0;
}

/// Keeps the signal handler away from a list that is being changed, and from a commit that is half done.
class SignalsHeld {
 public:
  SignalsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int number : kEndingSignals) sigaddset(&held, number);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  SignalsHeld(const SignalsHeld&) = delete;
  ~SignalsHeld() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::ostream& OutputFile::stream() {
  if (is_standard_output_) return std::cout;
  if (!stream_.is_open()) stream_.open(temporary_.empty() ? name_ : temporary_, std::ios::binary | std::ios::app);
  check();
  return stream_;
}

void OutputFile::write(ByteView bytes) {
  stream() << as_text(bytes);
  close();
}

void OutputFile::check() const {
  if (is_standard_output_ && std::cout.fail() && !has_reader_left()) fail_to_write("standard output", errno);
  if (stream_.fail()) fail_to_write(name_, errno);
}

void OutputFile::close() {
  if (is_standard_output_) std::cout.flush();
  if (stream_.is_open()) stream_.close();
  check();
}

OutputFiles::OutputFiles(const Options& options)
    : guest_has_standard_output_(options.command == Options::Command::firmware) {
  if (options.output == "-") fail(Status::bad_input, "-o takes the start of files' names, so it cannot be '-'");
  for (const Strings& names : {options.inputs, options.expected, options.named_data,
                               Strings{options.file, options.labels, options.debug_database, options.layer_names_file,
                                       options.platform.name_or_file, options.figures}}) {
    for (const std::string& name : names) protect(name);
  }
  current = this;
  // A reader that stops early, as head does, must not end the run between its files.
  std::signal(SIGPIPE, SIG_IGN);
}

OutputFiles::~OutputFiles() {
  remove_temporaries();
  current = nullptr;
}

void OutputFiles::end_on_signals() {
  for (const int number : kEndingSignals) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

void OutputFiles::on_signal(int number) {
  if (const OutputFiles* files = current) files->remove_temporaries();
  std::signal(number, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  // A container's first process is immune to its own signals, and under qemu-user it would wait for this one for ever.
  if (getpid() != 1) std::raise(number);
  _exit(128 + number);  // what shells give to a process that a signal ended
}

void OutputFiles::remove_temporaries() const {
  for (const OutputFile& file : files_) {
    if (!file.temporary_.empty()) unlink(file.temporary_.c_str());
  }
  for (const fs::path& folder : made_folders_) rmdir(folder.c_str());
}

void OutputFiles::make_folder(const std::string& name) {
  if (name == "-") fail(Status::bad_input, "'-' is standard output, which cannot be a folder; ./- names one");
  const SignalsHeld held;
  fs::path folder;
  for (const fs::path& part : fs::path(name)) {
    std::error_code error;
    if (fs::create_directory(folder /= part, error)) made_folders_.push_front(folder);
    if (error) fail(Status::bad_input, "{}: cannot make the folder: {}", name, error.message());
  }
}

void OutputFiles::protect(const std::string& name) {
  std::error_code missing;
  read_.insert(fs::canonical(name, missing));
}

OutputFile& OutputFiles::add_standard_output(const std::string& name) {
  if (guest_has_standard_output_) {
    fail(Status::bad_input, "'{}' is standard output, which is the firmware's console; name a file", name);
  }
  if (!written_.insert("-").second) fail(Status::bad_input, "'{}' is standard output, which another output has", name);
  print_to_standard_error();
  const SignalsHeld held;
  OutputFile& file = files_.emplace_back();
  file.is_standard_output_ = true;
  return file;
}

/// A name may be taken, by a run that was killed or by one in another container with the same process id.
std::string OutputFiles::make_temporary(const OutputFile& file) {
  while (true) {
    const fs::path name =
        file.target_.parent_path() / fmt::format(".npuemu-{}-{}.tmp", getpid(), ++temporary_names_tried_);
    if (const int descriptor = open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666); descriptor >= 0) {
      ::close(descriptor);
      return name;
    }
    if (errno != EEXIST) fail_to_write(file.name_, errno);
  }
}

OutputFile& OutputFiles::add(const std::string& name) {
  if (is_standard_output(name)) return add_standard_output(name);
  std::error_code error;
  const fs::file_status status = fs::status(name, error);
  if (is_directory(status) || name.ends_with('/')) fail_to_write(name, EISDIR);
  if (status.type() == fs::file_type::none) fail_to_write(name, error.value());
  if (exists(status) && access(name.c_str(), W_OK) != 0) fail_to_write(name, errno);

  const SignalsHeld held;
  OutputFile& file = files_.emplace_back();
  file.name_ = name;
  if (is_other(status) || name.starts_with("/dev/std") || name.starts_with("/dev/fd/")) return file;

  file.target_ = fs::weakly_canonical(fs::absolute(name), error);
  if (error) fail_to_write(name, error.value());
  if (read_.contains(file.target_)) fail(Status::bad_input, "{}: the run reads it, so it cannot be an output", name);
  if (!written_.insert(file.target_).second) fail(Status::bad_input, "{}: two outputs have this name", name);

  file.temporary_ = make_temporary(file);
  if (exists(status)) fs::permissions(file.temporary_, status.permissions(), error);
  return file;
}

void OutputFiles::supersede(const fs::path& name) {
  std::error_code missing;
  const fs::path target = fs::canonical(name, missing);
  if (missing) return;
  if (read_.contains(target)) fail(Status::bad_input, "{}: the run reads it, so it cannot replace it", name.string());
  superseded_.push_back(name);
}

void OutputFiles::keep_only(std::span<const OutputFile* const> kept) {
  const SignalsHeld held;
  superseded_.clear();
  files_.remove_if([&](const OutputFile& file) {
    if (std::ranges::count(kept, &file) != 0) return false;
    if (!file.temporary_.empty()) unlink(file.temporary_.c_str());
    return true;
  });
}

void OutputFiles::flush() {
  for (OutputFile& file : files_) file.close();
}

void OutputFiles::commit() {
  flush();
  const SignalsHeld held;
  for (OutputFile& file : files_) {
    if (file.temporary_.empty()) continue;
    if (std::rename(file.temporary_.c_str(), file.target_.c_str()) != 0) fail_to_write(file.name_, errno);
    file.temporary_.clear();
  }
  for (const fs::path& name : superseded_) {
    std::error_code error;
    if (!written_.contains(fs::canonical(name, error))) fs::remove(name, error);
    if (error) fail(Status::bad_input, "{}: cannot remove this earlier result: {}", name.string(), error.message());
  }
}

}  // namespace npuemu::cli
