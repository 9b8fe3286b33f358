#include "emulator/firmware/image.h"

#include "emulator/firmware/stm32n6/signed_image.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace npuemu::firmware {
namespace {

/// Adds an ELF file's entry point and symbols to the images'.
std::vector<Segment> segments_of(const ImageSource& source, Images& images) {
  Bytes file = read_file(source.file);
  if (const std::optional<uint64_t> address = source.address ? source.address : stm32n6::usual_place_of(file)) {
    std::vector<Segment> whole;
    whole.push_back({*address, std::move(file)});
    return whole;
  }
  if (!as_text(file).starts_with("\177ELF")) {
    if (is_intel_hex(file)) return read_intel_hex(source.file, file);
    if (as_text(file).starts_with("STM2")) {
      fail(Status::bad_input,
           "{}: its header of ST's signing tool is cut short or not of version 2.3; give the file before signing, as "
           "an ELF file or as FILE@ADDRESS",
           source.file);
    }
    fail(Status::bad_input, "{}: it is not an ELF or Intel HEX file; plain bytes need an address, as in FILE@ADDRESS",
         source.file);
  }
  ElfImage elf = with_place(source.file, [&] { return read_elf(file); });
  if (images.entry == 0) images.entry = elf.entry;
  images.code.add(std::move(file));
  return std::move(elf.segments);
}

}  // namespace

Images read_images(std::span<const ImageSource> sources) {
  Images images;
  for (const ImageSource& source : sources) images.files.push_back({source, segments_of(source, images)});
  return images;
}

void load_images(const Images& images, const BoardMemories& memories) {
  for (const Image& image : images.files) {
    with_place(image.source.file, [&] {
      for (const Segment& segment : image.segments) memories.load(segment.address, segment.bytes);
    });
  }
}

}  // namespace npuemu::firmware
