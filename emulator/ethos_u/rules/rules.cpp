#include "emulator/ethos_u/rules/rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "emulator/ethos_u/rules/block_space.h"

namespace npuemu::ethos_u {
namespace {

using Kind = Operation::Kind;
using Npu = const NpuConfig&;
using Op = const Operation&;
using Dma = const Transfer&;

template <typename... Arguments>
Breach unless(bool holds, fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return holds ? Breach() : fmt::format(format, arguments...);
}

Breach multiple(std::string_view prefix, std::string_view name, int64_t value, int64_t unit) {
  return unless(value % unit == 0, "{}{} is {:#x}, not a multiple of {}", prefix, name, value, unit);
}

template <typename... Breaches>
Breach first_of(Breach first, Breaches... rest) {
  ((first.empty() ? first.swap(rest) : void()), ...);
  return first;
}

template <typename Check>
Breach of_stored_maps(Op op, Check check) {
  const auto of = [&](std::string_view name, const FeatureMap& map) {
    const int unit = map.layout == Layout::nhcwb16 ? 16 : map.element_bytes();
    return map.storage == Storage::memory ? check(name, map, unit) : Breach();
  };
  return first_of(of("IFM", op.ifm), of("IFM2", op.ifm2), of("OFM", op.ofm));
}

Breach tile_bases(std::string_view name, const FeatureMap& map, int unit) {
  const bool has_right = map.size.width > map.left_width;
  return first_of(
      multiple(name, "_BASE0", map.bases[0], unit), multiple(name, "_BASE1", has_right ? map.bases[1] : 0, unit),
      multiple(name, "_BASE2", map.size.height > map.top_left_height ? map.bases[2] : 0, unit),
      multiple(name, "_BASE3", has_right && map.size.height > map.top_right_height ? map.bases[3] : 0, unit));
}

Breach strides(std::string_view name, const FeatureMap& map, int unit) {
  return first_of(multiple(name, "_STRIDE_X", map.stride_x, unit), multiple(name, "_STRIDE_Y", map.stride_y, unit),
                  multiple(name, "_STRIDE_C", map.stride_brick, unit));
}

template <size_t Count, typename Check>
Breach of_streams(const std::array<Range, Count>& streams, Check check) {
  constexpr std::array<std::string_view, 4> kNumbers{"", "1", "2", "3"};
  for (size_t n = 0; n < Count; ++n) {
    if (Breach breach = check(kNumbers[n], streams[n]); !breach.empty()) return breach;
  }
  return {};
}

Breach whole_words(std::string_view name, std::string_view number, std::string_view part, int64_t value) {
  return unless(value % 16 == 0, "{}{}_{} is {:#x}, not a multiple of 16", name, number, part, value);
}

std::string text_of(Extent size) { return fmt::format("{}x{}x{}", size.height, size.width, size.depth); }

bool uses_mac_unit(Op op) { return op.kind != Kind::elementwise && op.kind != Kind::resize; }
bool is_pool(Op op, PoolMode mode) { return op.kind == Kind::pool && op.pool_mode == mode; }
bool is_transposed(Op op) { return op.transpose != std::array{0, 1, 2}; }

Breach fits_banks(std::string_view what, Op op, int64_t needed, std::string_view from, int start, std::string_view to,
                  int end) {
  if (needed <= end - start) return {};
  return fmt::format("{} of a {} block need {} bytes of SHRAM, and there are {} from {} (bank {}) to {} (bank {})",
                     what, text_of(op.block), needed * kBankBytes, std::max(0, end - start) * kBankBytes, from, start,
                     to, end);
}

Breach fits_ram(std::string_view what, Op op, RamUse use) {
  if (use.needed <= use.present) return {};
  return fmt::format("{} of a {} block need {} bytes, and their RAM has {}", what, text_of(op.block), use.needed,
                     use.present);
}

Breach input_space(Npu npu, Op op) {
  const int64_t banks = input_banks(npu, op);
  const auto fits = [&](std::string_view from, int start, std::string_view to, int end) {
    return fits_banks("the inputs", op, banks, from, start, to, end);
  };
  // Regor gives no buffer to one 8 or 16-bit value that is broadcast from memory.
  const bool is_one_value = op.ifm2.size.volume() == 1 && op.ifm2.element_bytes() <= 2;
  if (op.ifm2.storage != Storage::memory || is_one_value)
    return fits("the output buffer", kOutputBanks, "IFM_IB_END", op.input_end_bank);
  return first_of(fits("the output buffer", kOutputBanks, "IFM2_IB_START", op.ifm2_start_bank),
                  fits("IFM2_IB_START", op.ifm2_start_bank, "IFM_IB_END", op.input_end_bank));
}

Breach known_micro_block(Npu npu, Op op) {
  const auto is = [&](int height, int width) {
    return op.micro_block.height == height && op.micro_block.width == width;
  };
  const bool of_all_but_128 = npu.macs > 128 && (is(2, 2) || is(1, 4));
  const bool of_this_size = (npu.macs == 128 && is(1, 1)) || (npu.macs <= 256 && is(1, 2)) ||
                            (npu.macs == 1024 && is(2, 4)) || (npu.macs == 2048 && is(4, 4));
  return unless(of_all_but_128 || of_this_size, "ACC_FORMAT asks for a {}x{} micro-block, which {} lacks",
                op.micro_block.height, op.micro_block.width, npu.name);
}

Breach suitable_micro_block(Npu npu, Op op) {
  if (!uses_mac_unit(op) || op.ifm.storage == Storage::none) return {};
  const bool is_16_deep = op.micro_block.depth == 16, is_8_bit = op.ifm.element_bytes() == 1;
  const bool is_convolution = op.kind == Kind::conv;
  bool suits = true;
  if (npu.macs <= 256) suits = is_8_bit ? is_16_deep != op.reduces_depth() : !is_16_deep || is_convolution;
  if (npu.macs >= 1024) suits = is_convolution || is_16_deep != (op.kind == Kind::matmul);
  return suits ? Breach()
               : fmt::format("a {} of {} has a {} micro-block", op.kind_name(), traits(op.ifm.type).name,
                             text_of(op.micro_block));
}

Breach transposed_block(Npu /*npu*/, Op op) {
  if (!is_transposed(op)) return {};
  const std::array sides{op.block.height, op.block.width, op.block.depth};
  const Extent stored{sides[op.transpose[0]], sides[op.transpose[1]], sides[op.transpose[2]]};
  const bool cuts_bricks = op.ofm.layout == Layout::nhcwb16 && op.transpose[2] != 2 && stored.depth % kBrickDepth != 0;
  const bool holds = stored.height <= 128 && stored.width <= 128 && !cuts_bricks;
  return holds ? Breach() : "the transposed block is " + text_of(stored);
}

Breach resize_offset(std::string_view name, const ResizeAxis& axis) {
  return unless(-axis.denominator <= axis.offset && axis.offset < axis.denominator,
                "RESIZE_{}_OFFSET is {}, and the scale's numerator is {}", name, axis.offset, axis.denominator);
}

Breach internal_end(std::string_view name, const Transfer::End& end) {
  return multiple("DMA0_", name, end.internal ? end.offset : 0, 16);
}

using enum Rule::Families;
using enum Rule::Weight;

// clang-format off
constexpr Rule kRules[] = {
    {"feature_map_base", all, fault,
     "Each tile in use starts at a multiple of 16 in NHCWB16, and of the element's size in NHWC.",
     "Vela: `check_addresses`, and both of Regor's generators",
     "u55-128", "OFM_BASE0 0x1008; POOL max",
     [](Npu, Op op) { return of_stored_maps(op, tile_bases); }},
    {"feature_map_stride", all, fault,
     "Strides are multiples of 16 in NHCWB16, and of the element's size in NHWC.",
     "Vela: `check_strides`",
     "u85-256", "IFM_STRIDE_Y 0x88; POOL sum",
     [](Npu, Op op) { return of_stored_maps(op, strides); }},
    {"weight_stream", all, fault,
     "A weight stream's address and length are multiples of 16.",
     "Vela: `generate_weights`, and Regor's generator for U85",
     "u55-128", "WEIGHT_BASE 8; WEIGHT_LENGTH 16; CONV",
     [](Npu, Op op) {
       return of_streams(op.weights.streams, [](std::string_view number, Range stream) {
         return first_of(whole_words("WEIGHT", number, "BASE", stream.offset),
                         whole_words("WEIGHT", number, "LENGTH", stream.length));
       });
     }},
    {"scale_stream", u55_u65, fault,
     "A scale stream's length is a multiple of 16.",
     "Vela: `generate_biases`",
     "u55-128", "OFM_PRECISION layout=nhcwb16; SCALE_LENGTH 170; POOL average",
     [](Npu, Op op) {
       return of_streams(op.channel_scales.streams, [](std::string_view number, Range stream) {
         return whole_words("SCALE", number, "LENGTH", stream.length);
       });
     }},

    {"whole_micro_blocks", u55_u65, fault,
     "A block is a whole number of micro-blocks along each axis.",
     "Vela: `try_block_config`",
     "u55-128", "OFM_BLK_WIDTH_M1 2; POOL max",
     [](Npu npu, Op op) {
       const Extent unit = npu.micro_block, block = op.block;
       const bool holds = block.height % unit.height == 0 && block.width % unit.width == 0 && block.depth % unit.depth == 0;
       return holds ? Breach() : fmt::format("the block is {} and the micro-block {}", text_of(block), text_of(unit));
     }},
    {"shram_order", u55_u65, fault,
     "The input buffers end before the accumulators and the table's two banks. With 16 banks, those two are free if no table is used.",
     "Vela: `_try_block_config`",
     "u55-128", "IFM_IB_END 16; POOL max",
     [](Npu npu, Op op) {
       const int end = op.input_end_bank;
       return first_of(unless(end <= end_bank(npu, op), "IFM_IB_END is {}, and only {} banks can be used", end, end_bank(npu, op)),
                       unless(!uses_mac_unit(op) || end <= op.accumulator_start_bank, "IFM_IB_END is {}, above AB_START, {}",
                              end, op.accumulator_start_bank));
     }},
    {"accumulator_banks", u55_u65, fault,
     "Two blocks of accumulators fit from `AB_START` on.",
     "Vela: `_try_block_config`",
     "u55-128", "AB_START 20; POOL max",
     [](Npu npu, Op op) {
       return !uses_mac_unit(op) ? Breach() : fits_banks("the accumulators", op, accumulator_banks(npu, op), "AB_START",
                                                         op.accumulator_start_bank, "the end", end_bank(npu, op));
     }},
    {"input_banks", u55_u65, fault,
     "Two blocks of each input, with their halos, fit its buffer.",
     "Vela: `_try_block_config`",
     "u55-128", "IFM_IB_END 2; POOL max",
     input_space},

    {"micro_block_exists", u85, fault,
     "The micro-block is one of this size of NPU.",
     "Regor: the table of U85's configurations",
     "u85-512", "ACC_FORMAT micro_block=4x4; ELEMENTWISE abs",
     known_micro_block},
    {"micro_block_suits", u85, doubtful,
     "The micro-block is one that the operation has for its input's type.",
     "Regor: `SetupOfmUBlockToOpTable`",
     "u85-256", "ACC_FORMAT micro_block=2x2; POOL max",
     suitable_micro_block},
    {"block_of_micro_blocks", u85, doubtful,
     "Except in a resize, a block is a whole number of micro-blocks high and wide.",
     "Regor: `FindBlockConfig`",
     "u85-256", "OFM_BLK_WIDTH_M1 2; POOL max",
     [](Npu, Op op) {
       const Extent unit = op.micro_block, block = op.block;
       const bool holds = op.kind == Kind::resize || (block.height % unit.height == 0 && block.width % unit.width == 0);
       return holds ? Breach() : fmt::format("the block is {} and the micro-block {}", text_of(block), text_of(unit));
     }},
    {"accumulator_ram", u85, fault,
     "A block's accumulators fit their RAM.",
     "Regor: `TryBlockConfig` and `FindDepthwiseConfig`",
     "u85-256", "OFM_BLK_DEPTH_M1 1023; POOL max",
     [](Npu npu, Op op) { return uses_mac_unit(op) ? fits_ram("the accumulators", op, accumulator_ram_use(npu, op)) : Breach(); }},
    {"input_ram", u85, fault,
     "One slice of a block's input, with its halo, fits the input RAM.",
     "Regor: `TryBlockConfig` and `FindDepthwiseConfig`",
     "u85-128", "OFM_BLK_HEIGHT_M1 7; OFM_BLK_WIDTH_M1 15; KERNEL_STRIDE x_high=1 y_high=1; CONV",
     [](Npu npu, Op op) {
       return uses_mac_unit(op) && op.ifm.storage == Storage::memory ? fits_ram("the inputs", op, input_ram_use(npu, op)) : Breach();
     }},

    {"multiplier_inputs", all, fault,
     "Convolutions and matrix products take 8 and 16-bit values.",
     "Vela: its checks of operators",
     "u85-256", "IFM2_PRECISION bits=32; IFM2_STRIDE_X 64; ACC_FORMAT micro_block=2x2; CONV weights_from_ifm2=1",
     [](Npu, Op op) {
       if (!op.has_weight_stream() && op.kind != Kind::matmul) return Breach();
       const FeatureMap& wider = op.kind == Kind::matmul && op.ifm.element_bytes() <= 2 ? op.ifm2 : op.ifm;
       return unless(wider.element_bytes() <= 2, "the MAC unit multiplies 8 and 16-bit values, not {}", traits(wider.type).name);
     }},
    {"pooling_inputs", u55_u65, doubtful,
     "Maximum and average pooling take 8 and 16-bit values.",
     "Regor: its generator for U55 copies wider values as pairs",
     "u55-128", "IFM_PRECISION bits=32 layout=nhcwb16; POOL max",
     [](Npu, Op op) {
       return unless(op.kind != Kind::pool || op.reduces_depth() || op.ifm.element_bytes() <= 2, "a pool reads {}",
                     traits(op.ifm.type).name);
     }},
    {"wide_table_output", u55_u65, doubtful,
     "A table or another activation function does not take a pool from 16 bits to 32.",
     "Regor: its checks of types, since Vela 4.5",
     "u55-128", "IFM_PRECISION bits=16 layout=nhcwb16; OFM_PRECISION bits=32 layout=nhcwb16 global_scale=1; ACTIVATION tanh range=int16; POOL max",
     [](Npu, Op op) {
       const bool widens = op.kind == Kind::pool && op.ifm.element_bytes() == 2 && op.ofm.element_bytes() == 4;
       return unless(!widens || op.activation.function == Activation::Function::none,
                     "an activation function goes from 16 bits to 32");
     }},
    {"operand_widths", all, doubtful,
     "The operands of an elementwise operation are equally wide.",
     "Regor: both generators",
     "u55-128", "IFM2_PRECISION bits=16 layout=nhcwb16; ELEMENTWISE max",
     [](Npu, Op op) {
       const bool has_two = op.kind == Kind::elementwise && op.ifm2.storage != Storage::none;
       return unless(!has_two || op.ifm.element_bytes() == op.ifm2.element_bytes(), "IFM is {} and IFM2 is {}",
                     traits(op.ifm.type).name, traits(op.ifm2.type).name);
     }},
    {"one_scalar", u85, fault,
     "At most one operand is a scalar.",
     "Regor: its generator for U85",
     "u85-256", "IFM_BROADCAST scalar; IFM2_BROADCAST scalar; ELEMENTWISE add",
     [](Npu, Op op) {
       return unless(op.ifm.storage != Storage::scalar || op.ifm2.storage != Storage::scalar,
                     "both operands are scalars, but there is only one OP_SCALAR");
     }},
    {"reduce_sum_40_bits", u55_u65, fault,
     "A REDUCE_SUM of 32-bit values has 32-bit accumulators.",
     "Regor: its generator for U55",
     "u55-128", "IFM_PRECISION bits=32 layout=nhcwb16; ACC_FORMAT int40; AB_START 10; POOL reduce_sum",
     [](Npu, Op op) {
       return unless(!is_pool(op, PoolMode::reduce_sum) || op.ifm.element_bytes() < 4 || op.accumulator_bits == 32,
                     "a REDUCE_SUM of 32-bit values has 40-bit accumulators");
     }},
    {"reduce_sum_48_bits", u85, fault,
     "A REDUCE_SUM has 32-bit accumulators. Vela 4.5 and 5.0 break this in an int16 softmax or sum.",
     "Vela's issue 23 and its fix; ExecuTorch's tests expect the zeros on Arm's FVP",
     "u85-256", "ACC_FORMAT type=int48 micro_block=2x2; POOL reduce_sum",
     [](Npu, Op op) {
       return unless(!is_pool(op, PoolMode::reduce_sum) || op.accumulator_bits == 32,
                     "a REDUCE_SUM with 48-bit accumulators gives zeros on the NPU; compile with Vela 5.1.0 or later");
     }},
    {"loaded_accumulators", u85, fault,
     "Accumulators are loaded from an IFM2 that is int32 for 32 bits or int64 for 48, and that holds no weights.",
     "Regor: `GenerateAccFormat`",
     "u85-256", "ACC_FORMAT input=ifm2 micro_block=1x2; POOL sum",
     [](Npu, Op op) {
       if (op.accumulator_input != AccumulatorInput::ifm2 || !uses_mac_unit(op)) return Breach();
       return first_of(unless(op.kind != Kind::matmul, "IFM2 cannot supply both the weights and the accumulators"),
                       unless(op.ifm2.element_bytes() == (op.accumulator_bits == 32 ? 4 : 8),
                              "{}-bit accumulators are loaded from {}", op.accumulator_bits, traits(op.ifm2.type).name));
     }},

    {"dividing_average", all, fault,
     "An average that the NPU divides has a kernel of at most 8x8. U55 and U65 divide only if there is padding.",
     "Vela: its checks of operators, and Regor's choice of SUM",
     "u55-128", "KERNEL_WIDTH_M1 8; IFM_PAD_LEFT 4; IFM_PAD_RIGHT 4; POOL average",
     [](Npu npu, Op op) {
       const bool divides = is_pool(op, PoolMode::average) && (npu.is_u85() || op.padded());
       return unless(!divides || std::max(op.window_y.extent, op.window_x.extent) <= 8, "the average's kernel is {}x{}",
                     op.window_y.extent, op.window_x.extent);
     }},
    {"kernel_stride", all, doubtful,
     "A stride is at most 3.",
     "Vela: its checks of operators",
     "u55-128", "KERNEL_STRIDE x_low=1 x_high=1; OFM_WIDTH_M1 1; POOL max",
     [](Npu, Op op) {
       return unless((op.window_y.stride <= 3 || op.size.height == 1) && (op.window_x.stride <= 3 || op.size.width == 1),
                     "the strides are {} and {}", op.window_y.stride, op.window_x.stride);
     }},
    {"kernel_size", u55_u65, doubtful,
     "A convolution's dilated kernel is at most 64 high and 4,096 in area, and a pool's 256 and 65,536.",
     "Vela: its checks of operators",
     "u55-128", "KERNEL_HEIGHT_M1 256; IFM_PAD_TOP 127; IFM_PAD_BOTTOM 129; POOL max",
     [](Npu, Op op) {
       const int64_t most = op.has_weight_stream() ? 64 : 256, height = op.window_y.extent;
       return unless(height <= most && height * op.window_x.extent <= most * most, "the kernel is {}x{}", height,
                     op.window_x.extent);
     }},

    {"output_order", u85, fault,
     "An output is at most one of transposed, reversed and chained.",
     "Regor: `GenerateOFMPrecision`",
     "u85-256", "OFM_PRECISION global_scale=1 reverse=h transpose=whc; POOL max",
     [](Npu, Op op) {
       const bool reversed = op.reverse != Reverse::none;
       return first_of(unless(!is_transposed(op) || !reversed, "OFM_PRECISION cannot both transpose and reverse the output"),
                       unless(op.ofm.storage != Storage::chained || !(is_transposed(op) || reversed),
                              "OFM_PRECISION cannot transpose or reverse a chained output"));
     }},
    {"transposed_block", u85, fault,
     "A transposed block is at most 128 high and wide. In NHCWB16, the axis that becomes its depth is a multiple of 16.",
     "Regor: `GenerateBlockConfig`",
     "u85-256", "OFM_PRECISION global_scale=1 layout=nhcwb16 transpose=hcw; POOL max",
     transposed_block},
    {"reversed_block", u85, fault,
     "If the channels are reversed, a block has at most 16.",
     "Regor: `FindBlockConfig`",
     "u85-256", "OFM_PRECISION global_scale=1 reverse=c; OFM_BLK_DEPTH_M1 31; POOL max",
     [](Npu, Op op) {
       return unless(op.reverse != Reverse::depth || op.block.depth <= kBrickDepth, "the block has {} channels", op.block.depth);
     }},
    {"resize_buffer", u85, fault,
     "The input of a resize's block has at most 16 channels, and fits a chain buffer.",
     "Regor: `CalcResizeMaxOfmBlockWidth`",
     "u85-256", "OFM_BLK_HEIGHT_M1 0; OFM_BLK_DEPTH_M1 31; RESIZE nearest",
     [](Npu npu, Op op) {
       if (op.kind != Kind::resize) return Breach();
       const int64_t widest = widest_resize_block(npu, op);
       return unless(op.block.depth <= kBrickDepth && op.block.width <= widest, "the block is {}, and at most 1x{}x16 fits",
                     text_of(op.block), widest);
     }},
    {"resize_block", u85, fault,
     "A resize has blocks of one row, and is not transposed.",
     "Regor: `GenerateResizeOp`",
     "u85-256", "RESIZE nearest",
     [](Npu, Op op) {
       return op.kind != Kind::resize ? Breach() : first_of(unless(op.block.height == 1, "the block is {} high", op.block.height),
                                                            unless(!is_transposed(op), "the output is transposed"));
     }},
    {"resize_offset", u85, fault,
     "A resize starts less than one input pixel from the first.",
     "Regor: `GenerateResizeOp`",
     "u85-256", "OFM_BLK_HEIGHT_M1 0; RESIZE_X_OFFSET 1; RESIZE nearest",
     [](Npu, Op op) {
       return op.kind != Kind::resize ? Breach() : first_of(resize_offset("X", op.resize_x), resize_offset("Y", op.resize_y));
     }},

    {"dma_address", u55, fault,
     "Both addresses of a DMA are multiples of 16.",
     "Vela: `check_dma_op`",
     "u55-128", "DMA0_SRC 13; DMA_START", nullptr,
     [](Npu, Dma dma) {
       return first_of(multiple("DMA0_", "SRC", dma.source.offset, 16), multiple("DMA0_", "DST", dma.destination.offset, 16));
     }},
    {"dma_length", u55, doubtful,
     "The length of a DMA from one region to another, or to SHRAM, is a multiple of 16.",
     "Vela: `check_dma_op` asks it of every DMA, but Regor and Arm's own example copy any length within a region",
     "u55-128", "DMA0_LEN 1; DMA_START", nullptr,
     [](Npu, Dma dma) {
       const bool stays = dma.source.region == dma.destination.region && !dma.source.internal && !dma.destination.internal;
       return multiple("DMA0_", "LEN", stays ? 0 : dma.length, 16);
     }},
    {"dma_in_shram", u65, fault,
     "A DMA's address in SHRAM is a multiple of 16, and so is the length of one that writes there.",
     "Vela: `check_dma_op`",
     "u65-256", "DMA0_DST_REGION region=3 internal=1; DMA0_DST 0xb808; DMA_START", nullptr,
     [](Npu, Dma dma) {
       return first_of(internal_end("SRC", dma.source), internal_end("DST", dma.destination),
                       multiple("DMA0_", "LEN", dma.destination.internal ? dma.length : 0, 16));
     }},
    {"dma_not_empty", u85, doubtful,
     "A DMA has at least one byte, row and plane.",
     "Regor: `GenerateDMA`",
     "u85-256", "DMA0_LEN 0; DMA_START", nullptr,
     [](Npu, Dma dma) { return unless(dma.length > 0 && dma.rows > 0 && dma.planes > 0, "the DMA moves nothing"); }},
};
// clang-format on

template <typename Work, typename Check>
std::vector<std::string> breaches_of(Npu npu, const Work& work, Rule::Weight weight, Check Rule::*check) {
  std::vector<std::string> messages;
  for (const Rule& rule : kRules) {
    if (rule.weight != weight || rule.*check == nullptr || (rule.families >> static_cast<int>(npu.family) & 1) == 0)
      continue;
    const Breach breach = (rule.*check)(npu, work);
    if (!breach.empty()) messages.push_back(fmt::format("{} (rule {})", breach, rule.name));
  }
  return messages;
}

}  // namespace

std::span<const Rule> rules() { return kRules; }

std::vector<std::string> breaches(const NpuConfig& npu, const Operation& operation, Rule::Weight weight) {
  return breaches_of(npu, operation, weight, &Rule::of_operation);
}

std::vector<std::string> breaches(const NpuConfig& npu, const Transfer& transfer, Rule::Weight weight) {
  return breaches_of(npu, transfer, weight, &Rule::of_transfer);
}

}  // namespace npuemu::ethos_u
