#include "emulator/chip/ethos_u/hazards.h"

#include <algorithm>

#include "emulator/chip/ethos_u/last_writers.h"

namespace npuemu::ethos_u {
namespace {

bool intersect(const Box& one, const Box& other) {
  const auto along = [](int32_t start, int32_t length, int32_t other_start, int32_t other_length) {
    return std::max(start, other_start) < std::min(start + length, other_start + other_length);
  };
  return along(one.y, one.size.height, other.y, other.size.height) &&
         along(one.x, one.size.width, other.x, other.size.width) &&
         along(one.channel, one.size.depth, other.channel, other.size.depth);
}

/// What is read of an input for a block of outputs, of which `of_ifm` is the IFM's part.
Box box_read(const Operation& op, const FeatureMap& input, const Box& block, const Box& of_ifm) {
  if (op.kind != Operation::Kind::elementwise && &input == &op.ifm) return of_ifm;
  const Box columns{0, block.channel, 0, {1, block.size.depth, input.size.depth}};
  return operand_box(input, op.kind == Operation::Kind::matmul ? columns : block);
}

}  // namespace

// Only the channels that are used, unlike the bursts that move them.
std::vector<Run> Hazards::runs_of(const FeatureMap& map, const Box& box) const {
  std::vector<Run> runs;
  const int32_t x_end = box.x + box.size.width;
  const int32_t channel_end = box.channel + box.size.depth;
  for (int32_t y = box.y; y < box.y + box.size.height; ++y) {
    for (int32_t channel = box.channel, next = 0; channel < channel_end; channel = next) {
      next = map.layout == Layout::nhwc ? channel_end : std::min(channel_end, (channel & -kBrickDepth) + kBrickDepth);
      const int64_t pixel_bytes = int64_t{next - channel} * map.element_bytes();
      for (int32_t x = box.x; x < x_end;) {
        const int32_t tile_end = x < map.left_width ? std::min(x_end, map.left_width) : x_end;
        const int32_t pixels = pixel_bytes == map.stride_x ? tile_end - x : 1;
        const Address address = job_.regions[map.region].address + map.offset(y, x, channel);
        if (runs.empty() || runs.back().address + runs.back().bytes != address) runs.push_back({address, 0});
        runs.back().bytes += pixels * pixel_bytes;
        x += pixels;
      }
    }
  }
  return runs;
}

bool Hazards::are_laid_alike(const FeatureMap& one, const FeatureMap& other) const {
  const auto layout = [&](const FeatureMap& map) {
    const bool is_one_tile = map.left_width >= map.size.width && map.top_left_height >= map.size.height;
    return std::tuple(is_one_tile, job_.regions[map.region].address + map.bases[0], map.size, map.element_bytes(),
                      map.size.height > 1 ? map.stride_y : 0, map.size.width > 1 ? map.stride_x : 0,
                      map.size.depth > kBrickDepth ? map.stride_brick : 0);
  };
  return std::get<0>(layout(one)) && layout(one) == layout(other);
}

bool Hazards::share_bytes(const FeatureMap& one, const Box& of_one, const FeatureMap& other,
                          const Box& of_other) const {
  if (are_laid_alike(one, other)) return intersect(of_one, of_other);
  std::vector<Run> sorted = runs_of(one, of_one);
  std::ranges::sort(sorted, {}, &Run::address);
  return std::ranges::any_of(runs_of(other, of_other), [&](const Run& run) {
    const auto after = std::ranges::lower_bound(sorted, run.address + run.bytes, {}, &Run::address);
    return after != sorted.begin() && std::prev(after)->address + std::prev(after)->bytes > run.address;
  });
}

std::optional<Hazards::Overwrite> Hazards::overwritten_input(const Operation& op, const FeatureMap& input) const {
  const bool is_pointwise = op.kind != Operation::Kind::resize && op.kind != Operation::Kind::matmul &&
                            op.window_y.extent == 1 && op.window_x.extent == 1 && !op.padded() &&
                            op.upscale == Upscale::none && op.reverse == Reverse::none &&
                            op.transpose == std::array{0, 1, 2};
  if (is_pointwise && are_laid_alike(input, op.ofm)) return std::nullopt;

  const BlockWalk walk(npu_, timing_, op);
  // The blocks of one position can share an input that is read once.
  const int64_t sharing = op.reduces_depth() && &input == &op.ifm ? walk.blocks() / walk.positions() : 1;
  LastWriters<int64_t> writers;
  std::optional<Overwrite> worst;
  for (int64_t block = 0; block < walk.blocks(); ++block) {
    const Box box = walk.block_box(block);
    const Box read = block % sharing == 0 ? box_read(op, input, box, walk.whole_input(box)) : Box{};
    for (const Run& run : runs_of(input, read)) {
      writers.for_each(0, run.address, run.address + run.bytes, [&](int64_t start, int64_t writer) {
        if (!worst || block - writer > worst->reader - worst->writer)
          worst = {static_cast<Address>(start), writer, block};
      });
    }
    for (const Run& run : runs_of(op.ofm, stored_box(op, box)))
      writers.write(0, run.address, run.address + run.bytes, block);
  }
  return worst;
}

// Job n of an operation may start while BLOCKDEP - n blocks of the one before are unwritten.
int Hazards::safe_blockdep(Kernel previous, const Operation& op) const {
  const BlockWalk before(npu_, timing_, previous.first);
  const std::vector<BlockWalk::Job> jobs = BlockWalk(npu_, timing_, op).first_jobs(op.blockdep);
  int safe = op.blockdep;
  for (int job = 0; job < std::ssize(jobs); ++job) {
    for (int from_end = 0; job + from_end < safe && from_end < before.blocks(); ++from_end) {
      const Box written = stored_box(previous.last, before.block_box(before.blocks() - 1 - from_end));
      for (const FeatureMap* input : {&op.ifm, &op.ifm2}) {
        if (input->storage != Storage::memory) continue;
        const Box read = box_read(op, *input, jobs[job].block, jobs[job].input);
        if (share_bytes(previous.last.ofm, written, *input, read)) safe = std::min(safe, job + from_end);
      }
    }
  }
  return safe;
}

}  // namespace npuemu::ethos_u
