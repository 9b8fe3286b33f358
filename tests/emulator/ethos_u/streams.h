#pragma once

#include <fmt/format.h>

#include <string>

#include "isa/ethos_u/config.h"

namespace npuemu::ethos_u {

inline const NpuConfig& u65() { return npu_by_name("u65-256"); }

/// Commands that copy the first bytes of region 0 to region 1, without waiting.
inline std::string copy_in(int bytes) {
  return fmt::format("DMA0_DST_REGION region=1; DMA0_LEN {}; DMA_START;", bytes);
}

/// Commands for a 3x3 maximum over 8-bit bricks in region 1, with 32x32x16 outputs in blocks of 8x8x16.
inline std::string max_pool(const NpuConfig& npu, int from, int to, int blockdep) {
  std::string text;
  for (const auto& [map, base] : {std::pair("IFM", from), std::pair("OFM", to)}) {
    text += fmt::format(
        "{0}_REGION 1; {0}_BASE0 {1}; {0}_PRECISION layout=nhcwb16; {0}_DEPTH_M1 15; {0}_HEIGHT0_M1 31;"
        "{0}_WIDTH0_M1 31; {0}_STRIDE_Y 512; {0}_STRIDE_C 512;",
        map, base);
  }
  const std::string buffers = npu.is_u85()      ? fmt::format("ACC_FORMAT micro_block={}x2", npu.micro_block.height)
                              : npu.macs >= 256 ? "IFM_IB_END 10; AB_START 30"
                                                : "IFM_IB_END 6; AB_START 8";
  return text + fmt::format(
                    "OFM_PRECISION layout=nhcwb16 global_scale=1;"
                    "OFM_HEIGHT_M1 31; OFM_WIDTH_M1 31; OFM_BLK_HEIGHT_M1 7; OFM_BLK_WIDTH_M1 7; OFM_BLK_DEPTH_M1 15;"
                    "KERNEL_HEIGHT_M1 2; KERNEL_WIDTH_M1 2; IFM_PAD_TOP 1; IFM_PAD_LEFT 1; IFM_PAD_BOTTOM 1;"
                    "IFM_PAD_RIGHT 1; ACTIVATION_MAX 255; OFM_SCALE multiplier=1; BLOCKDEP {}; {}; POOL max;",
                    blockdep, buffers);
}

}  // namespace npuemu::ethos_u
