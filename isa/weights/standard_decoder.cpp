#include "isa/weights/standard_decoder.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "support/error.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace npuemu::ethos_u {
namespace {

constexpr int kMaxRunDivisor = 3;
constexpr int kNoRuns = 6;
constexpr int kEndOfStream = 7;
constexpr int kMaxValueDivisor = 5;
constexpr int kUncompressed = 7;
constexpr int kChunkSymbols = 12;
constexpr int kShortChunkSymbols = 8;
/// Values may be this far ahead of their zero runs before a chunk leaves them out.
constexpr int kMaxValueLead = 8;
/// Far above any run that a valid stream holds, and low enough that no quotient overflows when it is shifted.
constexpr uint32_t kMaxRunQuotient = 1 << 22;
/// A larger one gives an index of more than nine bits.
constexpr uint32_t kMaxValueQuotient = 511;

/// Remainders are decoded four at a time, as the 16-bit lanes of a word.
constexpr int kLanes = 4;
/// Quotients are looked up for half a chunk at a time.
constexpr int kStepSymbols = kChunkSymbols / 2;
constexpr int kStepCodes = 1 << kStepSymbols;

/// What the symbols of half a chunk say. It is copied whole.
struct alignas(16) UnaryStep {
  std::array<uint16_t, kStepSymbols + 1> quotients{};  ///< Those that end here, then the start of the next.
  uint16_t ended = 0;
};
/// What lists need after their last symbol, since whole steps and vectors are written.
constexpr int kRoom = 16;

/// Each set bit of a value's first unary field takes a bit of the second, and only two set bits let a quotient go on.
/// So a symbol is one of three, and the steps of each first field lie together, in the order of their second fields.
struct ValueSteps {
  static constexpr int kCount = 3 * 3 * 3 * 3 * 3 * 3;

  struct FirstField {
    uint16_t first_step = 0;
    uint8_t second_bits = 0;
    uint8_t second_mask = 0;
  };

  constexpr explicit ValueSteps(bool truncated) {
    uint16_t count = 0;
    for (unsigned first = 0; first < kStepCodes; ++first) {
      const int second_bits = std::popcount(first);
      fields[first] = {count, static_cast<uint8_t>(second_bits), static_cast<uint8_t>((1 << second_bits) - 1)};
      for (int second = 0; second < 1 << second_bits; ++second, ++count) {
        for (int n = 0, taken = 0; n < kStepSymbols; ++n) {
          const int one = static_cast<int>(bits(first, n, 1));
          const int two = one & second >> taken;
          taken += one;
          UnaryStep& step = steps[count];
          step.quotients[step.ended] += one + two;
          step.ended += two == 0 || truncated ? 1 : 0;
        }
      }
    }
  }

  std::array<FirstField, kStepCodes> fields{};
  std::array<UnaryStep, kCount> steps{};
};

constexpr std::array<ValueSteps, 2> kValueSteps{ValueSteps(false), ValueSteps(true)};

#ifdef __x86_64__
/// For remainders that start at one bit of a byte: the two bytes that hold each, and the factor that moves it to their
/// top.
struct alignas(32) RemainderPhase {
  std::array<uint16_t, 16> bytes{};
  std::array<uint16_t, 16> factors{};
};
using RemainderLanes = std::array<RemainderPhase, 8>;

/// By the remainders' width.
constexpr auto kRemainderLanes = [] {
  std::array<RemainderLanes, kMaxValueDivisor + 1> all{};
  for (int width = 1; width <= kMaxValueDivisor; ++width) {
    for (int phase = 0; phase < 8; ++phase) {
      for (int n = 0; n < kChunkSymbols; ++n) {
        const int bit = phase + n * width;
        all[width][phase].bytes[n] = static_cast<uint16_t>(bit / 8 * 0x101 + 0x100);
        all[width][phase].factors[n] = static_cast<uint16_t>(1 << (16 - width - bit % 8));
      }
    }
  }
  return all;
}();

/// Shuffles that move one 16-bit lane to the first and clear the others.
constexpr auto kOnlyLane = [] {
  std::array<std::array<uint16_t, 8>, kStepSymbols + 1> all{};
  for (size_t lane = 0; lane < all.size(); ++lane) {
    all[lane].fill(0x8080);
    all[lane][0] = static_cast<uint16_t>(lane * 0x202 + 0x100);
  }
  return all;
}();

/// Gives the first indices their weights, sixteen at a time, and returns how many. `weight_of_index` is used only for
/// the indices that a palette can have. A later index plus `code_less_index` is its weight's code.
[[gnu::target("avx2")]] int look_up_weights(const uint16_t* indices, int count, const int16_t* weight_of_index,
                                            int code_less_index, int16_t* weights) {
  constexpr int kPerVector = 16, kPerTable = 8, kTables = 4;
  const auto* tables = reinterpret_cast<const __m128i*>(weight_of_index);
  const __m256i one = _mm256_set1_epi16(1), offset = _mm256_set1_epi16(static_cast<int16_t>(code_less_index));
  int done = 0;
  for (; done + kPerVector <= count; done += kPerVector) {
    const __m256i index = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(indices + done));
    const __m256i code = _mm256_add_epi16(index, offset);
    const __m256i sign = _mm256_cmpeq_epi16(_mm256_and_si256(code, one), one);
    __m256i weight = _mm256_sub_epi16(_mm256_xor_si256(_mm256_srli_epi16(code, 1), sign), sign);
    const __m256i in_table = _mm256_and_si256(index, _mm256_set1_epi16(kPerTable - 1));
    const __m256i bytes =
        _mm256_add_epi16(_mm256_mullo_epi16(in_table, _mm256_set1_epi16(0x202)), _mm256_set1_epi16(0x100));
#pragma GCC unroll 4
    for (int table = kTables; table > 0; --table) {
      const __m256i entry =
          _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128(tables + table - 1)), bytes);
      const __m256i end = _mm256_set1_epi16(static_cast<int16_t>(table * kPerTable));
      weight = _mm256_blendv_epi8(weight, entry, _mm256_cmpgt_epi16(end, index));
    }
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(weights + done), weight);
  }
  return done;
}
#endif

void store_lanes(uint16_t* to, uint64_t lanes) { std::memcpy(to, &lanes, sizeof lanes); }

/// Golomb-Rice symbols, whose quotients arrive a chunk before their remainders. Branches that depend on the bits are
/// avoided, since they would be mispredicted half of the time.
struct Symbols {
  int wanted;
  int remainder_bits;
  int started = 0;
  int finished = 0;
  uint32_t quotient = 0;  ///< So far; it may go on in the next chunk.
};

struct Values : Symbols {
  uint16_t* quotients;  ///< With room for a chunk more than are wanted, like the next.
  uint16_t* remainders;

  /// Returns how many bits of `second` it took.
  [[gnu::always_inline]] int read_quotients(uint64_t first, uint64_t second, const ValueSteps& table) {
    int taken = 0;
#pragma GCC unroll 2
    for (int n = 0; n < kChunkSymbols; n += kStepSymbols) {
      const ValueSteps::FirstField& field = table.fields[bits(first, n, kStepSymbols)];
      const UnaryStep& step = table.steps[field.first_step + (second >> taken & field.second_mask)];
      std::memcpy(quotients + started, &step, sizeof step);
      quotients[started] = static_cast<uint16_t>(step.quotients[0] + quotient);
      started += step.ended;
      quotient = (step.ended == 0 ? quotient : 0) + step.quotients[step.ended];
      taken += field.second_bits;
    }
    return taken;
  }

#ifdef __x86_64__
  /// Reads the chunks of a compressed slice without zero runs, as far as none can reach the end of the slice or of the
  /// stream. That is nearly all of a dense network, and here it takes a third of the instructions. Returns their
  /// number.
  [[gnu::target("avx2,bmi2")]] uint64_t read_inner_chunks(BitReader& reader, const ValueSteps& table) {
    constexpr uint64_t kMargin = kChunkSymbols * 2 + 8 * 16;  // For the unary fields, and a vector after them.
    const uint8_t* const bytes = reader.bytes().data();
    const uint64_t stream_bits = 8 * reader.bytes().size();
    const uint64_t end = stream_bits - std::min(stream_bits, kMargin);
    const uint64_t width = remainder_bits;
    const RemainderLanes& lanes = kRemainderLanes[width];
    const __m256i to_bottom = _mm256_set1_epi16(static_cast<int16_t>(1 << width));
    uint16_t* const first_quotient = quotients;
    uint16_t* const first_remainder = remainders;
    uint64_t position = reader.position();
    uint64_t begun = 0, done = 0, chunks = 0;
    __m128i carry = _mm_setzero_si128();
    for (const uint64_t count = wanted; begun < count && position < end; ++chunks) {
      const uint64_t earlier = begun;
      const uint64_t unary = load<uint64_t>(bytes + position / 8) >> position % 8;
      uint64_t taken = kChunkSymbols;
#pragma GCC unroll 2
      for (int n = 0; n < kChunkSymbols; n += kStepSymbols) {
        const ValueSteps::FirstField& field = table.fields[bits(unary, n, kStepSymbols)];
        const UnaryStep& step = table.steps[field.first_step + (unary >> taken & field.second_mask)];
        const uint64_t ended = step.ended;
        taken += field.second_bits;
        const __m128i sums = _mm_add_epi16(carry, _mm_load_si128(reinterpret_cast<const __m128i*>(&step)));
        _mm_storeu_si128(reinterpret_cast<__m128i*>(first_quotient + begun), sums);
        carry = _mm_shuffle_epi8(sums, _mm_loadu_si128(reinterpret_cast<const __m128i*>(&kOnlyLane[ended])));
        begun += ended;
      }
      position += taken;
      const __m256i both =
          _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + position / 8)));
      const auto* phase = reinterpret_cast<const __m256i*>(&lanes[position % 8]);
      const __m256i at_top = _mm256_mullo_epi16(_mm256_shuffle_epi8(both, phase[0]), phase[1]);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(first_remainder + done), _mm256_mulhi_epu16(at_top, to_bottom));
      position += (earlier - done) * width;
      done = earlier;
      if (static_cast<uint32_t>(_mm_cvtsi128_si32(carry)) > kMaxValueQuotient) break;
    }
    started = static_cast<int>(begun);
    finished = static_cast<int>(done);
    quotient = _mm_cvtsi128_si32(carry);
    reader.move_to(position);
    return chunks;
  }
#endif

  void read_remainders(BitReader& reader, int until) {
    const int count = std::min(until, wanted) - finished;
    const int width = remainder_bits;
    const uint64_t even_lanes = bits(UINT64_MAX, 0, width) * (uint64_t{1} << 32 | 1);
    BitReader ahead = reader;
#pragma GCC unroll 3
    for (int n = 0; n < kChunkSymbols; n += kLanes, ahead.skip(kLanes * width)) {
      const uint64_t word = ahead.peek();
      const uint64_t halves = static_cast<uint32_t>(word) | word >> 2 * width << 32;
      store_lanes(remainders + finished + n, (halves & even_lanes) | (halves >> width & even_lanes) << 16);
    }
    finished += count;
    reader.skip(count * width);
  }
};

/// What four bits of the runs' quotients say. A set bit adds one to the quotient and a clear bit ends it.
struct RunStep {
  std::array<uint32_t, kLanes> quotients{};
  int ended = 0;
  uint32_t rest = 0;  ///< The start of the next.
};
constexpr auto kRunSteps = [] {
  std::array<RunStep, 1 << kLanes> steps{};
  for (unsigned code = 0; code < steps.size(); ++code) {
    RunStep& step = steps[code];
    for (int n = 0; n < kLanes; ++n) {
      ++step.rest;
      if (bits(code, n, 1) == 0) step.quotients[step.ended++] = std::exchange(step.rest, 0) - 1;
    }
  }
  return steps;
}();

struct Runs : Symbols {
  uint32_t* lengths;  ///< With room for a chunk more than are wanted.

  void read_quotients(BitReader& reader) {
    const int width = remainder_bits < kMaxRunDivisor ? kChunkSymbols : kShortChunkSymbols;
    for (uint32_t code = reader.read(width) | 1U << width; code != 1; code >>= kLanes) {
      const RunStep& step = kRunSteps[bits(code, 0, kLanes)];
      std::memcpy(lengths + started, step.quotients.data(), sizeof step.quotients);
      lengths[started] = step.quotients[0] + quotient;
      started += step.ended;
      quotient = (step.ended == 0 ? quotient : 0) + step.rest;
    }
  }

  void read_remainders(BitReader& reader, int until) {
    static_assert(kChunkSymbols * kMaxRunDivisor <= BitReader::kPeekBits);
    const int count = std::min(until, wanted) - finished;
    uint64_t word = reader.peek();
    for (int n = finished; remainder_bits != 0 && n < finished + count; ++n, word >>= remainder_bits) {
      lengths[n] = lengths[n] << remainder_bits | bits(word, 0, remainder_bits);
    }
    finished += count;
    reader.skip(count * remainder_bits);
  }
};

}  // namespace

bool StandardWeightDecoder::decode_slice(std::vector<int16_t>& weights) {
  Slice slice;
  if (!read_header(slice)) return false;
  read_chunks(slice);
  append_weights(slice, weights);
  ++counts_.slices;
  return true;
}

bool StandardWeightDecoder::read_header(Slice& slice) {
  int run_divisor = kEndOfStream;
  while (run_divisor == kEndOfStream) {
    if (reader_.at_end()) return false;
    slice_offset_ = reader_.byte_offset();
    run_divisor = reader_.read(3);
    if (run_divisor == kEndOfStream) {
      reader_.align_to_byte();
      has_palette_ = false;
    }
  }
  slice.values = reader_.read(15) + 1;
  const int value_divisor = reader_.read(3);
  slice.truncated = reader_.read(1) != 0;
  const bool new_palette = reader_.read(1) != 0;
  const bool has_runs = run_divisor != kNoRuns;
  slice.uncompressed = value_divisor == kUncompressed;

  if (reader_.overran()) fail_slice("is cut short");
  if (has_runs && run_divisor > kMaxRunDivisor) fail_slice("has a reserved zero-run divisor");
  if (!slice.uncompressed && value_divisor > kMaxValueDivisor) fail_slice("has a reserved weight divisor");
  if (new_palette) {
    read_palette();
  } else if (!has_palette_) {
    fail_slice("comes first but has no palette");
  } else if (has_runs != has_runs_) {
    fail_slice("turns zero runs on or off without a new palette");
  }
  has_runs_ = has_runs;
  slice.runs = has_runs ? slice.values + (new_palette ? 1 : 0) : 0;
  slice.run_remainder_bits = run_divisor;
  slice.value_remainder_bits = slice.uncompressed ? uncompressed_bits_ : value_divisor;
  return true;
}

void StandardWeightDecoder::read_palette() {
  const int direct_offset = reader_.read(5);
  const unsigned last_entry = reader_.read(5);
  const int entries = last_entry == 0 ? 0 : static_cast<int>(last_entry) + 1;
  const int entry_bits = reader_.read(3) + 2;
  uncompressed_bits_ = entries == 0 ? entry_bits : static_cast<int>(std::bit_width(last_entry));
  // Indices past the palette stand for weights directly, as far as nine bits reach.
  index_count_ = std::min(kIndexLimit, kIndexLimit + entries - direct_offset);
  code_less_index_ = direct_offset - entries;
  for (int index = 0; index < index_count_; ++index) {
    const int code = index < entries ? reader_.read(entry_bits) : index + code_less_index_;
    weight_of_index_[index] = from_sign_and_magnitude(code);
  }
  has_palette_ = true;
  ++counts_.palettes;
}

void StandardWeightDecoder::read_chunks(const Slice& slice) {
  const auto make_room = [](auto& list, size_t count) { list.resize(std::max(list.size(), count + kRoom)); };
  make_room(quotients_, slice.values);
  make_room(remainders_, slice.values);
  make_room(runs_, slice.runs);
  if (slice.uncompressed) std::fill_n(quotients_.begin(), slice.values, 0);
  Values values{{slice.values, slice.value_remainder_bits}, quotients_.data(), remainders_.data()};
  Runs runs{{slice.runs, slice.run_remainder_bits}, runs_.data()};
  const auto& steps = kValueSteps[slice.truncated ? 1 : 0];
  const bool uncompressed = slice.uncompressed;
  const int uncompressed_count = slice.value_remainder_bits > kMaxValueDivisor ? kShortChunkSymbols : kChunkSymbols;
#ifdef __x86_64__
  if (uses_avx2_ && slice.runs == 0 && !uncompressed) {
    counts_.chunks += values.read_inner_chunks(reader_, steps);
    if (values.quotient > kMaxValueQuotient) fail_slice("has a code that does not end");
  }
#endif
  BitReader reader = reader_;  // A local copy stays in registers.
  uint64_t chunks = 0;
  for (bool more = true; more; ++chunks) {
    const int earlier_values = values.started;
    const int earlier_runs = runs.started;
    const int lead = runs.wanted == 0 ? 0 : earlier_values - earlier_runs;
    const bool with_values = lead < kMaxValueLead && earlier_values < values.wanted;
    const bool with_runs = lead >= 0 && earlier_runs < runs.wanted;

    const int value_code = with_values && !uncompressed ? reader.read(kChunkSymbols) : 0;
    if (with_runs) runs.read_quotients(reader);
    if (with_values && uncompressed) values.started += uncompressed_count;
    if (with_values && !uncompressed) reader.skip(values.read_quotients(value_code, reader.peek(), steps));
    values.read_remainders(reader, earlier_values);
    if (runs.wanted != 0) runs.read_remainders(reader, earlier_runs);

    if (reader.overran()) fail_slice("is cut short");
    if (values.quotient > kMaxValueQuotient || runs.quotient > kMaxRunQuotient)
      fail_slice("has a code that does not end");
    more = with_values || with_runs;
  }
  if (values.finished < slice.values || runs.finished < slice.runs) fail_slice("has too few zero runs");
  reader_ = reader;
  counts_.chunks += chunks;
}

void StandardWeightDecoder::append_weights(const Slice& slice, std::vector<int16_t>& weights) {
  // Each quotient becomes its index. Blocks of a fixed size are what compilers vectorise at -O2.
  constexpr int kBlock = 8;
  static_assert(kBlock <= kRoom && (kMaxValueQuotient + 2 * kChunkSymbols) << kMaxValueDivisor <= INT16_MAX);
  const int count = slice.values;
  uint16_t* indices = quotients_.data();
  std::fill_n(indices + count, kBlock, 0);
  std::fill_n(&remainders_[count], kBlock, 0);
  const auto scale = static_cast<uint16_t>(1 << slice.value_remainder_bits);
  std::array<int16_t, kBlock> largest{};
  for (int first = 0; first < count; first += kBlock) {
    std::array<int16_t, kBlock> block;
    for (int n = 0; n < kBlock; ++n) {
      block[n] = static_cast<int16_t>(indices[first + n] * scale | remainders_[first + n]);
      largest[n] = std::max(largest[n], block[n]);
    }
    std::memcpy(indices + first, block.data(), sizeof block);
  }
  if (std::ranges::max(largest) >= index_count_) fail_slice("has a weight of more than nine bits");

  const size_t first = weights.size();
  weights.resize(first + std::accumulate(runs_.begin(), runs_.begin() + slice.runs, uint64_t{0}) + count);
  const auto weight = [&](int64_t n) { return weight_of_index_[indices[n]]; };
  int16_t* to = &weights[first];
  if (slice.runs == 0) {
    int64_t done = 0;
#ifdef __x86_64__
    if (uses_avx2_) done = look_up_weights(indices, count, weight_of_index_.data(), code_less_index_, to);
#endif
#pragma GCC unroll 8
    for (int64_t n = done; n < count; ++n) to[n] = weight(n);
    return;
  }
  const uint32_t* run = runs_.data();
  if (slice.runs > slice.values) to += *run++;
  for (int n = 0; n < slice.values; to += 1 + run[n++]) *to = weight(n);
}

void StandardWeightDecoder::fail_slice(std::string_view cause) const {
  fail(Status::guest_fault, "the slice at byte {} {}", slice_offset_, cause);
}

}  // namespace npuemu::ethos_u
