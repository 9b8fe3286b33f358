#include "emulator/firmware/semihosting.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace npuemu::firmware {
namespace {

namespace fs = std::filesystem;

enum Operation : uint8_t {
  kOpen = 1,
  kClose,
  kWriteCharacter,
  kWriteString,
  kWrite,
  kRead,
  kReadCharacter,
  kIsError,
  kIsTerminal,
  kSeek,
  kLength = 0x0c,
  kTemporaryName,
  kRemove,
  kRename,
  kClock,
  kTime,
  kSystem,
  kErrorNumber,
  kCommandLine = 0x15,
  kHeapInfo,
  kExit = 0x18,
  kExitWithStatus = 0x20,
  kElapsed = 0x30,
  kTickFrequency,
};

constexpr uint32_t kFailed = UINT32_MAX, kApplicationExit = 0x20026;
constexpr uint32_t kMaxHandles = 256, kMaxNameBytes = 4096, kChunkBytes = 1 << 16;

std::shared_ptr<std::FILE> owned(std::FILE* file) {
  return file ? std::shared_ptr<std::FILE>(file, std::fclose) : nullptr;
}

/// Says that an exit may have a status, and that there is a standard error.
std::shared_ptr<std::FILE> features() {
  static std::array<char, 5> bytes{'S', 'H', 'F', 'B', 3};
  return owned(fmemopen(bytes.data(), bytes.size(), "r"));
}

}  // namespace

Semihosting::Semihosting(HostAccess access, cpu::Core& core) : access_(std::move(access)), core_(core) {
  if (access_.directory.empty()) return;
  std::error_code error;
  if (!fs::is_directory(access_.directory, error))
    fail(Status::bad_input, "{}: it is no folder", access_.directory.string());
  access_.directory = fs::canonical(access_.directory);
}

bool Semihosting::would_block() {
  constexpr int kMomentMilliseconds = 50;
  try {
    const auto handle = core_.r[0] == kRead ? handles_.find(argument(0)) : handles_.end();
    if (core_.r[0] != kReadCharacter && (handle == handles_.end() || handle->second.file)) return false;
  } catch (const cpu::Fault&) {
    return false;  // `serve` reports it
  }
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, kMomentMilliseconds) == 0;
}

std::optional<int> Semihosting::serve(const Now& now) {
  const uint32_t operation = core_.r[0];
  try {
    if (operation == kExit) return core_.r[1] == kApplicationExit ? 0 : 1;
    if (operation == kExitWithStatus) return argument(0) == kApplicationExit ? static_cast<int>(argument(1)) : 1;
    core_.r[0] = call(operation, now);
  } catch (const cpu::Fault& fault) {
    fail(Status::guest_fault, "semihosting call {:#x} points at {:#010x}, which it cannot use", operation,
         fault.address);
  }
  return std::nullopt;
}

uint32_t Semihosting::refuse(int number) {
  error_number_ = number;
  return kFailed;
}

uint32_t Semihosting::result_of(int64_t returned) { return returned < 0 ? refuse(errno) : returned; }

std::string Semihosting::read_text(uint32_t address, uint32_t size) {
  std::string text(size, 0);
  for (char& character : text) character = core_.memory.read<char>(address++);
  return text;
}

void Semihosting::write_bytes(uint32_t address, std::string_view bytes) {
  for (const char byte : bytes) core_.memory.write<uint8_t>(address++, byte);
}

std::optional<fs::path> Semihosting::path_at(unsigned name_argument, unsigned size_argument, bool follows_link) {
  const std::string name = read_text(argument(name_argument), std::min(argument(size_argument), kMaxNameBytes)).c_str();
  const fs::path& root = access_.directory;
  // The folder must exist, so that every link in it is resolved. So is the last part, here or not at all.
  std::error_code error;
  const fs::path target = follows_link ? fs::canonical(root / name, error) : fs::path();
  const fs::path wanted = target.empty() ? root / name : target, folder = fs::canonical(wanted.parent_path(), error);
  const bool is_inside = std::ranges::mismatch(root, folder).in1 == root.end() && wanted.filename() != "..";
  if (!root.empty() && !error && is_inside) return folder / wanted.filename();
  if ((root.empty() || !error) && !std::exchange(has_warned_, true)) {
    access_.warn(fmt::format("the firmware is refused '{}', which is {}", name,
                             root.empty() ? "a file, while no --directory is given" : "outside " + root.string()));
  }
  refuse(error && !root.empty() ? error.value() : EACCES);
  return std::nullopt;
}

Semihosting::Handle Semihosting::open_file(uint32_t mode) {
  constexpr std::array kModes{"r", "r+", "w", "w+", "a", "a+"};
  constexpr std::array kFlags{0, O_CREAT | O_TRUNC, O_CREAT | O_APPEND};
  const std::optional<fs::path> path = path_at(0, 2, true);
  if (!path) return {};
  const int access = mode & 2 ? O_RDWR : mode < 4 ? O_RDONLY : O_WRONLY;
  const int descriptor = ::open(path->c_str(), access | kFlags[mode / 4] | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
  if (result_of(descriptor) == kFailed) return {};
  return {.file = owned(fdopen(descriptor, kModes[mode / 2]))};
}

uint32_t Semihosting::open() {
  constexpr uint32_t kModes = 12;
  const uint32_t mode = argument(1);
  if (mode >= kModes || handles_.size() == kMaxHandles) return refuse(mode >= kModes ? EINVAL : EMFILE);
  const std::string name = read_text(argument(0), std::min(argument(2), kMaxNameBytes));
  Handle handle;
  if (name != ":tt") {
    handle = name == ":semihosting-features" ? Handle{features()} : open_file(mode);
    if (!handle.file) return kFailed;
  }
  uint32_t number = 1;
  while (!handles_.emplace(number, handle).second) ++number;
  return number;
}

// Both return how many bytes are left over.
uint32_t Semihosting::read(const Handle& handle) {
  uint32_t address = argument(1), left = argument(2);
  std::string chunk(std::min(left, kChunkBytes), 0);
  if (handle.file) std::fseek(handle.file.get(), 0, SEEK_CUR);  // C asks for this between writing and reading
  while (left != 0) {
    const uint32_t wanted = std::min(left, kChunkBytes);
    const int64_t got = handle.file ? static_cast<int64_t>(std::fread(chunk.data(), 1, wanted, handle.file.get()))
                                    : ::read(STDIN_FILENO, chunk.data(), wanted);
    if (got <= 0) break;
    write_bytes(std::exchange(address, address + got), std::string_view(chunk).substr(0, got));
    left -= got;
    if (!handle.file) break;
  }
  return left;
}

uint32_t Semihosting::write(const Handle& handle) {
  if (handle.file) std::fseek(handle.file.get(), 0, SEEK_CUR);
  for (uint32_t address = argument(1), left = argument(2); left != 0;) {
    const std::string chunk = read_text(address, std::min(left, kChunkBytes));
    if (!handle.file) {
      access_.print(chunk);
    } else if (std::fwrite(chunk.data(), 1, chunk.size(), handle.file.get()) != chunk.size() ||
               std::fflush(handle.file.get()) != 0) {
      refuse(errno);
      return left;
    }
    address += chunk.size();
    left -= chunk.size();
  }
  return 0;
}

uint32_t Semihosting::use_handle(uint32_t operation) {
  const auto found = handles_.find(argument(0));
  if (found == handles_.end()) {
    refuse(EBADF);
    return operation == kRead || operation == kWrite ? argument(2) : kFailed;
  }
  std::FILE* file = found->second.file.get();
  switch (operation) {
    case kRead:
      return read(found->second);
    case kWrite:
      return write(found->second);
    case kIsTerminal:
      return file ? 0 : 1;
    case kSeek:
      return file ? result_of(std::fseek(file, argument(1), SEEK_SET)) : refuse(ESPIPE);
    case kLength: {
      if (!file) return 0;
      const int64_t place = std::ftell(file);
      const uint32_t length = result_of(std::fseek(file, 0, SEEK_END) == 0 ? std::ftell(file) : -1);
      std::fseek(file, place, SEEK_SET);
      return length;
    }
    default:
      handles_.erase(found);
      return 0;
  }
}

uint32_t Semihosting::call(uint32_t operation, const Now& now) {
  const uint32_t block = core_.r[1];
  switch (operation) {
    case kOpen:
      return open();
    case kClose:
    case kRead:
    case kWrite:
    case kIsTerminal:
    case kSeek:
    case kLength:
      return use_handle(operation);
    case kWriteCharacter:
      access_.print(read_text(block, 1));
      return 0;
    case kWriteString:
      for (uint32_t at = block; core_.memory.read<char>(at) != 0; ++at) access_.print(read_text(at, 1));
      return 0;
    case kReadCharacter: {
      uint8_t byte = 0;
      return ::read(STDIN_FILENO, &byte, 1) == 1 ? byte : kFailed;
    }
    case kIsError:
      return argument(0) >> 31;
    case kRemove: {
      const auto path = path_at(0, 1);
      return path ? result_of(unlink(path->c_str())) : kFailed;
    }
    case kRename: {
      const auto from = path_at(0, 1), to = path_at(2, 3);
      return from && to ? result_of(std::rename(from->c_str(), to->c_str())) : kFailed;
    }
    case kClock:
      return now.time / std::chrono::milliseconds(10);
    case kTime:
      return now.time / std::chrono::seconds(1);
    case kElapsed:
      core_.memory.write<uint32_t>(block, now.cycles);
      core_.memory.write<uint32_t>(block + 4, now.cycles >> 32);
      return 0;
    case kTickFrequency:
      return now.clock_hz;
    case kErrorNumber:
      return error_number_;
    case kCommandLine:
      if (access_.command_line.size() >= argument(1)) return refuse(E2BIG);
      write_bytes(argument(0), access_.command_line + '\0');
      core_.memory.write<uint32_t>(block + 4, access_.command_line.size());
      return 0;
    case kHeapInfo:
      for (uint32_t n = 0; n < 4; ++n) core_.memory.write(argument(0) + 4 * n, access_.heap_and_stack[n]);
      return 0;
    case kSystem:
    case kTemporaryName:
      return refuse(EPERM);
    default:
      fail(Status::not_modelled, "semihosting call {:#x} is not modelled", operation);
  }
}

}  // namespace npuemu::firmware
