#include "emulator/api/boundary.h"

namespace npuemu::api {
namespace {

thread_local std::string last_error;

}  // namespace

npuemu_status status_of(const Error& error) {
  last_error = explain(error);
  return static_cast<npuemu_status>(error.status());
}

Strings texts_of(const char* const* list) {
  Strings texts;
  while (list != nullptr && *list != nullptr) texts.emplace_back(*list++);
  return texts;
}

FileKind file_kind_of(npuemu_file_kind kind) {
  if (kind < 0 || kind > NPUEMU_REPORT_FILE) fail(Status::bad_input, "{} is no kind of file", kind);
  return static_cast<FileKind>(kind);
}

Request request_of(const npuemu_device_options& options) {
  if ((options.flags & ~(NPUEMU_UNTIMED | NPUEMU_CHECK | NPUEMU_DATA_CACHE | NPUEMU_RECORD)) != 0) {
    fail(Status::bad_input, "the flags {:#x} are not all known", options.flags);
  }
  Request request{.platform = PlatformChoice{text_or_empty(options.platform), text_or_empty(options.system_config),
                                             text_or_empty(options.memory_mode), texts_of(options.settings)},
                  .npu = text_or_empty(options.npu),
                  .untimed = (options.flags & NPUEMU_UNTIMED) != 0,
                  .check = (options.flags & (NPUEMU_CHECK | NPUEMU_DATA_CACHE)) != 0};
  if (!request.npu.empty()) requested_platform(request);
  return request;
}

}  // namespace npuemu::api

const char* npuemu_last_error() { return npuemu::api::last_error.c_str(); }

const char* npuemu_version() { return NPUEMU_VERSION; }

const char* npuemu_type_name(npuemu_type type) {
  return static_cast<size_t>(type) < npuemu::kElementTraits.size() ? npuemu::kElementTraits[type].name.data() : nullptr;
}
