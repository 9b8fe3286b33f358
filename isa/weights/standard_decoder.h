#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "isa/weights/bit_reader.h"
#include "support/instruction_sets.h"

namespace npuemu::ethos_u {

/// Decodes the Golomb-Rice weight streams of every Ethos-U, a slice at a time. The weights lie within +-255.
class StandardWeightDecoder {
 public:
  /// A bit of a zero run can stand for eight weights, and nothing is denser.
  static constexpr int kMaxWeightsPerByte = 64;

  struct Counts {
    uint64_t slices = 0;
    uint64_t palettes = 0;
    uint64_t chunks = 0;
  };

  explicit StandardWeightDecoder(ByteView stream, const InstructionSets& sets = host_instruction_sets())
      : reader_(stream), uses_avx2_(sets.avx2) {}

  /// Appends the next slice's weights, or returns false at the end of the stream. A bad slice is a guest fault.
  bool decode_slice(std::vector<int16_t>& weights);

  const Counts& counts() const { return counts_; }

 private:
  static constexpr int kIndexLimit = 512;

  struct Slice {
    int values = 0;
    int runs = 0;  ///< Of zeros: one after each value, and one more in front if the palette is new. Or none.
    int value_remainder_bits = 0;
    int run_remainder_bits = 0;
    bool uncompressed = false;
    bool truncated = false;  ///< No quotient is above 2.
  };

  bool read_header(Slice& slice);
  void read_palette();
  void read_chunks(const Slice& slice);
  void append_weights(const Slice& slice, std::vector<int16_t>& weights);
  [[noreturn]] void fail_slice(std::string_view cause) const;

  BitReader reader_;
  [[maybe_unused]] bool uses_avx2_;
  uint64_t slice_offset_ = 0;
  bool has_palette_ = false;
  bool has_runs_ = false;
  int uncompressed_bits_ = 0;
  int index_count_ = 0;
  int code_less_index_ = 0;  ///< Beyond the palette.
  std::array<int16_t, kIndexLimit> weight_of_index_{};
  std::vector<uint16_t> quotients_;
  std::vector<uint16_t> remainders_;
  std::vector<uint32_t> runs_;
  Counts counts_;
};

}  // namespace npuemu::ethos_u
