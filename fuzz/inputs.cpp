// Pictures, sounds and data sets.

#include <algorithm>

#include "emulator/cli/camera.h"
#include "emulator/cli/dataset/archive_roles.h"
#include "emulator/cli/dataset/classes.h"
#include "emulator/cli/picture.h"
#include "emulator/cli/sound.h"
#include "emulator/formats/byte_reader.h"
#include "fuzz/fuzzers.h"

namespace npuemu::fuzz {
namespace {

/// It takes four 16-bit samples, and gives the scores of three classes.
const Program& small_classifier() {
  static const Program program = [] {
    Program made;
    made.tensors = {{.name = "sound", .type = ElementType::int16, .shape = {1, 4}, .data = {.size = 8}},
                    {.name = "scores", .shape = {1, 3}, .data = {.size = 3}}};
    made.inputs = {0};
    made.outputs = {1};
    return made;
  }();
  return program;
}

/// A few bytes can be a valid picture of millions of pixels, which would stall the search. A PNG's checksums keep its
/// size.
bool may_be_large(ByteView picture) {
  const auto passes_a_byte = [&](size_t at) { return at < picture.size() && picture[at] != 0 && picture[at] != 0xff; };
  if (has_magic(picture, 0, "BM")) return std::ranges::any_of(std::array{19, 20, 21, 23, 24, 25}, passes_a_byte);
  for (size_t at = 0; at + 7 < picture.size(); ++at) {
    const bool starts_frame = picture[at] == 0xff && picture[at + 1] >> 4 == 0xc && picture[at + 1] != 0xc4;
    if (starts_frame && (passes_a_byte(at + 5) || passes_a_byte(at + 7))) return true;
  }
  return false;
}

void read_samples(const std::string& array) {
  constexpr size_t kSamplesRead = 4;
  const cli::Column column = cli::tensor_column(array, small_classifier().tensors[0]);
  for (size_t sample = 0; sample < std::min(column.count, kSamplesRead); ++sample) column.next();
}

}  // namespace

void picture(ByteView input) {
  if (may_be_large(input)) return;
  allow_refusal([&] {
    if (has_magic(input, 1, "PNG")) {
      turned_upright(cli::decode_png(input));
    } else if (has_magic(input, 0, "\xff\xd8")) {
      turned_upright(cli::decode_jpeg(input));
    } else if (has_magic(input, 0, "BM")) {
      turned_upright(cli::decode_bmp(input));
    } else {
      // A PNG's checksums keep changes from reaching its metadata.
      cli::orientation_of({input, as_text(input)});
      cli::decode_raw_profile(as_text(input));
      return;
    }
    cli::Camera(scratch_file("picture", input), 1).next_frame();
  });
}

void sound(ByteView input) {
  if (!cli::is_wav(input)) return;
  allow_refusal([&] { return cli::Clip(scratch_file("sound.wav", input)); });
  allow_refusal([&] {
    cli::Sound sound(scratch_file("sound.wav", input), small_classifier().tensors[0], {});
    sound.note();
    if (sound.length() > 0) sound.frame(sound.length() - 1);
  });
}

void dataset(ByteView input) {
  const Program& program = small_classifier();
  allow_refusal([&] {
    if (has_magic(input, 0, "PK")) {
      for (const std::string& array : cli::roles_in(scratch_file("set.npz", input), program).inputs)
        read_samples(array);
      return;
    }
    const auto [labels, lines] = is_npy(input) ? std::pair(ByteView(), input) : split_at_nul(input);
    const auto classifier = cli::Classifier::of(program, labels.empty() ? "" : scratch_file("labels.txt", labels));
    const cli::Column samples{.name = "set", .count = 2, .files = {"set/a.png", "set/dog/b.png"}};
    if (classifier)
      read_classes(scratch_file(is_npy(input) ? "classes.npy" : "classes.csv", lines), *classifier, samples);
  });
}

}  // namespace npuemu::fuzz
