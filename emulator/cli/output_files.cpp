#include "emulator/cli/output_files.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "support/error.h"
#include "support/text.h"

namespace npuemu::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};

std::atomic<const OutputFiles*> current = nullptr;

[[noreturn]] void fail_to_write(const std::string& name, int error) {
  fail(Status::bad_input, "{}: cannot write it: {}", name, std::generic_category().message(error));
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
  if (!stream_.is_open()) stream_.open(temporary_.empty() ? name_ : temporary_, std::ios::binary | std::ios::app);
  check();
  return stream_;
}

void OutputFile::write(ByteView bytes) {
  stream() << as_text(bytes);
  close();
}

void OutputFile::check() const {
  if (stream_.fail()) fail_to_write(name_, errno);
}

void OutputFile::close() {
  if (stream_.is_open()) stream_.close();
  check();
}

OutputFiles::OutputFiles(const Options& options) {
  for (const Strings& names : {options.inputs, options.expected, options.named_data,
                               Strings{options.file, options.labels, options.debug_database, options.layer_names_file,
                                       options.platform.name_or_file}}) {
    for (const std::string& name : names) protect(name);
  }
  current = this;
  for (const int number : kEndingSignals) {
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  // A reader that stops early, as head does, must not end the run between its files.
  std::signal(SIGPIPE, SIG_IGN);
}

OutputFiles::~OutputFiles() {
  remove_temporaries();
  current = nullptr;
}

void OutputFiles::on_signal(int number) {
  if (const OutputFiles* files = current) files->remove_temporaries();
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void OutputFiles::remove_temporaries() const {
  for (const OutputFile& file : files_) {
    if (!file.temporary_.empty()) unlink(file.temporary_.c_str());
  }
  for (const fs::path& folder : made_folders_) rmdir(folder.c_str());
}

void OutputFiles::make_folder(const std::string& name) {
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

OutputFile& OutputFiles::add(const std::string& name) {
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

  const fs::path temporary = file.target_.parent_path() / fmt::format(".npuemu-{}-{}.tmp", getpid(), files_.size());
  const int descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor < 0) fail_to_write(name, errno);
  ::close(descriptor);
  file.temporary_ = temporary;
  if (exists(status)) fs::permissions(temporary, status.permissions(), error);
  return file;
}

void OutputFiles::keep_only(std::span<const OutputFile* const> kept) {
  const SignalsHeld held;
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
}

}  // namespace npuemu::cli
