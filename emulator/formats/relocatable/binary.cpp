#include "emulator/formats/relocatable/binary.h"

#include <algorithm>

#include "emulator/formats/byte_reader.h"
#include "support/integers.h"

namespace npuemu::relocatable {
namespace {

using Base = LinkAddress::Base;

constexpr uint32_t kShortHeaderBytes = 96;
constexpr uint32_t kInterfaceVersion = 0x80;
constexpr uint32_t kCortexM55 = 0xd22;
constexpr size_t kMaxPools = 9;
constexpr size_t kMaxNameLength = 256;

uint32_t offset_in(Base base, uint32_t word, std::string_view what) {
  const LinkAddress address{word};
  if (address.base() == base) return address.offset();
  fail(Status::bad_input, "the address of {} is {:#x}, which is not in its {}", what, word,
       base == Base::image ? "image" : "RAM");
}

/// Whole words that end by `limit`.
Range table_range(Base base, uint32_t start, uint32_t end, uint64_t limit, std::string_view what) {
  const Range range{offset_in(base, start, what), offset_in(base, end, what)};
  if (range.start > range.end || range.end > limit || (range.end - range.start) % 4 != 0) {
    fail(Status::bad_input, "{} lies from {:#x} to {:#x}, which are not whole words within {} bytes", what, range.start,
         range.end, limit);
  }
  return range;
}

std::string name_at(ByteView file, uint32_t word) {
  const std::string_view rest =
      as_text(file).substr(std::min<size_t>(LinkAddress{word}.offset(), file.size()), kMaxNameLength);
  return std::string(rest.substr(0, rest.find('\0')));
}

void check_flags(uint32_t flags) {
  if (flags >> 24 != kInterfaceVersion) {
    fail(Status::not_modelled, "it has version {}.{} of ST's relocatable interface; only 8.0, Neural-ART's, is known",
         flags >> 28, bits(flags, 24, 4));
  }
  if (bits(flags, 0, 12) != kCortexM55) {
    fail(Status::not_modelled, "it is built for CPU {:#x}, not the Cortex-M55 ({:#x})", bits(flags, 0, 12), kCortexM55);
  }
}

/// Both headers have one version number, but the shorter has its context, in RAM, where the longer has a function.
uint32_t read_entries(ByteReader& header, Binary& binary) {
  constexpr auto kFirstOptional = static_cast<size_t>(Entry::weight_encryption);
  std::vector<uint32_t> words(kFirstOptional + 2);
  for (uint32_t& word : words) word = header.read<uint32_t>();
  if (LinkAddress{words.back()}.base() == Base::ram) {
    words.insert(words.begin() + kFirstOptional, 2, 0);
  } else {
    while (words.size() <= kEntries) words.push_back(header.read<uint32_t>());
  }
  const bool is_short = header.offset() == kShortHeaderBytes;
  for (size_t entry = 0; entry < kEntries; ++entry) {
    if (is_short && entry >= kFirstOptional && entry < kFirstOptional + 2) continue;
    const std::string what = fmt::format("entry point {}", entry);
    binary.entries[entry] = offset_in(Base::image, words[entry], what);
    if (binary.entries[entry] >= binary.code_bytes || binary.entries[entry] % 2 == 0) {
      fail(Status::bad_input, "{} is at {:#x}, which is not Thumb code in its image", what, binary.entries[entry]);
    }
  }
  return words.back();
}

void read_context(ByteView file, ByteView data, size_t header_bytes, Binary& binary) {
  const auto word = [&](uint32_t offset) {
    return load<uint32_t>(checked_view(data, binary.context + offset, 4, "its context").data());
  };
  binary.network = name_at(file, word(context::kName));
  binary.version_word = word(context::kVersion);
  binary.build = word(context::kBuild);
  binary.version = version_text(binary.version_word, binary.build);
  binary.abi = &abi_of(binary.version_word, binary.build);
  if (binary.abi->header_bytes != header_bytes) {
    fail(Status::bad_input, "its header has {} bytes, but that of version {} has {}", header_bytes, binary.version,
         binary.abi->header_bytes);
  }
  word(binary.abi->instance_offset());
  binary.activation_bytes = word(context::kActivationBytes);
  binary.external_ram_bytes = word(context::kExternalBytes);
  binary.weight_bytes = word(context::kWeightBytes);
  binary.weight_crc = word(context::kWeightCrc);

  constexpr uint32_t kGccBufferBytes = 56;
  const uint32_t block_bytes = binary.has_debug_info ? block::kBytesWithDebugInfo : block::kBytes;
  const uint32_t sizes =
      binary.abi->states_structure_sizes ? word(context::kStructureSizes) : block_bytes << 8 | kGccBufferBytes;
  binary.buffer_layout = &buffer_layout_of(bits(sizes, 0, 8));
  if (bits(sizes, 8, 8) != block_bytes) {
    fail(Status::not_modelled, "its epoch blocks have {} bytes, not the {} that are known", bits(sizes, 8, 8),
         block_bytes);
  }
}

Pool read_pool(ByteView file, uint32_t name, uint32_t flags, ByteReader& rest) {
  constexpr uint32_t kRelocated = 1, kCopied = 2, kCleared = 3, kMixed = 3, kWritable = 2, kCacheable = 4;
  const uint64_t type = bits(flags, 24, 8), id = bits(flags, 0, 8), access = bits(flags, 8, 8);
  const bool is_mixed = bits(flags, 16, 8) == kMixed;
  Pool pool{.name = name_at(file, name), .is_cacheable = (access & kCacheable) != 0};
  pool.weights_offset = rest.read<uint32_t>();
  pool.address = rest.read<uint32_t>();
  pool.size = rest.read<uint32_t>();
  if (type == kRelocated && id == 0 && !is_mixed && (access & kWritable) == 0) {
    pool.place = Pool::Place::with_weights;
  } else if (type == kRelocated && id == 1) {
    pool.place = Pool::Place::external_ram;
    pool.is_filled = is_mixed;
  } else if (type == kCopied || type == kCleared) {
    pool.is_filled = type == kCopied;
  } else {
    fail(Status::bad_input, "pool {} has the flags {:#x}, which describe no kind of pool", pool.name, flags);
  }
  return pool;
}

void read_pools(ByteView file, ByteView table, Binary& binary) {
  ByteReader reader(table, "its table of pools");
  while (true) {
    const auto name = reader.read<uint32_t>();
    const auto flags = name == 0 ? 0 : reader.read<uint32_t>();
    if (flags == 0) return;
    if (binary.pools.size() == kMaxPools) fail(Status::bad_input, "it lists more than {} pools", kMaxPools);
    const Pool& pool = binary.pools.emplace_back(read_pool(file, name, flags, reader));
    if (pool.place == Pool::Place::external_ram)
      binary.external_ram_bytes = std::max(binary.external_ram_bytes, pool.size);
    const bool has_weights = pool.is_filled || pool.place == Pool::Place::with_weights;
    if (has_weights && pool.weights_offset > binary.weight_bytes) {
      fail(Status::bad_input, "pool {} starts at byte {} of weights that have {}", pool.name, pool.weights_offset,
           binary.weight_bytes);
    }
  }
}

void read_fix_ups(ByteView file, Range table, Binary& binary) {
  for (uint32_t at = table.start; at < table.end; at += 4) {
    const LinkAddress site{load<uint32_t>(&file[at])};
    const uint32_t limit = site.base() == Base::image ? binary.code_bytes
                           : site.base() == Base::ram ? binary.ram_bytes
                                                      : 0;
    if (!fits_within(site.offset(), 4, limit)) {
      fail(Status::bad_input, "the relocation at offset {:#x} is for {:#x}, outside its image and its RAM", at,
           site.word);
    }
    binary.fix_ups.push_back(site);
  }
}

}  // namespace

uint32_t Binary::ram_in_place() const { return round_up(ram_bytes, 8); }

uint32_t Binary::ram_when_copied() const { return ram_in_place() + round_up(code_bytes, 8); }

bool Binary::runs_in_place() const { return std::ranges::count(fix_ups, Base::image, &LinkAddress::base) == 0; }

bool is_relocatable(ByteView file) { return has_magic(file, 0, "NBIN"); }

Binary read_binary(ByteView file) {
  ByteReader header(file, "its header");
  header.take(4);
  const auto flags = header.read<uint32_t>();
  check_flags(flags);
  struct Sections {
    uint32_t data_start, data_end, data_source, bss_start, bss_end, got_start, got_end, rel_start, rel_end, pools,
        weights;
  };
  const auto sections = header.read<Sections>();

  Binary binary{.flags = flags, .has_debug_info = bits(flags, 21, 1) != 0};
  binary.code_bytes = offset_in(Base::image, sections.data_source, "its data");
  binary.data_bytes = offset_in(Base::ram, sections.bss_start, "its zeroed data");
  binary.ram_bytes = offset_in(Base::ram, sections.bss_end, "its zeroed data");
  if (binary.data_bytes > binary.ram_bytes) fail(Status::bad_input, "its zeroed data ends before it starts");
  binary.context = offset_in(Base::ram, read_entries(header, binary), "its context");
  checked_view(file, 0, binary.code_bytes, "its code");
  const ByteView data = checked_view(file, binary.code_bytes, binary.data_bytes, "its data");
  read_context(file, data, header.offset(), binary);

  binary.offset_table = table_range(Base::ram, sections.got_start, sections.got_end, data.size(), "its offset table");
  checked_view(file, 0, LinkAddress{sections.rel_end}.offset(), "its list of relocations");
  read_fix_ups(file,
               table_range(Base::image, sections.rel_start, sections.rel_end, file.size(), "its list of relocations"),
               binary);
  binary.weights_offset = LinkAddress{sections.weights}.offset();
  if (binary.weights_offset != 0)
    checked_view(file, binary.weights_offset, binary.weight_bytes, "its block of weights");
  read_pools(file, data.subspan(std::min<size_t>(offset_in(Base::ram, sections.pools, "its pools"), data.size())),
             binary);
  binary.file_bytes =
      std::max<uint64_t>({binary.code_bytes + binary.data_bytes, LinkAddress{sections.rel_end}.offset(),
                          binary.weights_offset == 0 ? 0 : uint64_t{binary.weights_offset} + binary.weight_bytes});
  return binary;
}

}  // namespace npuemu::relocatable
