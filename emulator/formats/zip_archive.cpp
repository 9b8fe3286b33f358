#include "emulator/formats/zip_archive.h"

#include <zip.h>

#include "emulator/formats/program_builder.h"
#include "support/error.h"

namespace npuemu {
namespace {

std::shared_ptr<zip_t> open_zip(const std::function<zip_source_t*(zip_error_t*)>& make_source) {
  zip_error_t error;
  zip_error_init(&error);
  const std::unique_ptr<zip_error_t, void (*)(zip_error_t*)> release_error(&error, zip_error_fini);
  zip_source_t* source = make_source(&error);
  zip_t* archive = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  if (archive != nullptr) return {archive, zip_discard};
  zip_source_free(source);
  if (error.zip_err == ZIP_ER_NOENT || error.zip_err == ZIP_ER_OPEN)
    fail(Status::bad_input, "it cannot be opened: {}", zip_error_strerror(&error));
  fail(Status::bad_input, "the .npz archive is truncated or corrupt: {}", zip_error_strerror(&error));
}

}  // namespace

ZipArchive::ZipArchive(ByteView file)
    : zip_(open_zip([&](zip_error_t* error) { return zip_source_buffer_create(file.data(), file.size(), 0, error); })) {
}

ZipArchive::ZipArchive(const std::filesystem::path& path)
    : zip_(open_zip([&](zip_error_t* error) { return zip_source_file_create(path.c_str(), 0, 0, error); })) {}

std::vector<std::string> ZipArchive::names() const {
  std::vector<std::string> all;
  for (zip_int64_t index = 0; index < zip_get_num_entries(zip_.get(), 0); ++index) {
    if (const char* name = zip_get_name(zip_.get(), index, 0)) all.emplace_back(name);
  }
  return all;
}

bool ZipArchive::has(const std::string& name) const { return zip_name_locate(zip_.get(), name.c_str(), 0) >= 0; }

std::function<size_t(MutableByteView)> ZipArchive::open(const std::string& name) const {
  zip_file_t* opened = zip_fopen(zip_.get(), name.c_str(), 0);
  if (opened == nullptr) fail(Status::bad_input, "cannot unpack it: {}", zip_strerror(zip_.get()));
  const std::shared_ptr<zip_file_t> file(opened, [archive = zip_](zip_file_t* member) { zip_fclose(member); });
  return [file](MutableByteView piece) -> size_t {
    const zip_int64_t got = zip_fread(file.get(), piece.data(), piece.size());
    if (got < 0) fail(Status::bad_input, "cannot unpack it: {}", zip_file_strerror(file.get()));
    return got;
  };
}

// In pieces, since the size that the archive states may be a lie.
Bytes ZipArchive::read(const std::string& name) const {
  constexpr size_t kPiece = size_t{1} << 16;
  const auto fill = open(name);
  Bytes bytes;
  for (size_t got = 1; got > 0;) {
    const size_t size = bytes.size();
    if (size > kMaxImageBytes) fail(Status::limit_reached, "it unpacks to more than {} bytes", kMaxImageBytes);
    bytes.resize(size + kPiece);
    got = fill(std::span(bytes).subspan(size));
    bytes.resize(size + got);
  }
  return bytes;
}

}  // namespace npuemu
