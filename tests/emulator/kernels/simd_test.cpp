#include <gtest/gtest.h>

#include "emulator/kernels/byte_convolution.h"
#include "tests/emulator/kernels/properties.h"
#include "tests/emulator/kernels/trapped_avx_vnni.h"

namespace npuemu::kernels {

std::ostream& operator<<(std::ostream& out, const Property& property) { return out << property.name; }

namespace {

class SimdKernels : public testing::TestWithParam<Property> {};

TEST_P(SimdKernels, EqualThePlainOnes) { EXPECT_EQ(GetParam().failure(Simd::supported()), ""); }

INSTANTIATE_TEST_SUITE_P(, SimdKernels, testing::ValuesIn(properties().begin(), properties().end()),
                         testing::PrintToStringParamName());

#if defined(__x86_64__) && defined(__linux__) && !defined(__AVX__)
std::string names_of(const InstructionSets& sets) {
  std::string names;
  for (const Simd& simd : Simd::supported(sets)) names.append(simd.name()).append(" ");
  return names;
}

TEST(SimdTargets, FollowTheHostsInstructionSets) {
  EXPECT_EQ(names_of({}), "plain ");
  if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "this host has no AVX2";
  EXPECT_TRUE(names_of(host_instruction_sets()).ends_with("AVX2 SSE4 plain "));
}

TEST(SimdTargets, AvxVnniIsRightOnAHostThatLacksIt) {
  if (!host_instruction_sets().avx2 || host_instruction_sets().avx_vnni) GTEST_SKIP() << "this host is not such a one";
  const TrappedAvxVnni trap;
  const std::vector<Simd> targets = Simd::supported({.avx_vnni = true});
  ASSERT_EQ(targets[0].name(), "AVX-VNNI");
  for (const Property& property : properties()) {
    if (!std::string_view(property.name).starts_with("convolve_bytes")) continue;
    const int64_t before = TrappedAvxVnni::count();
    EXPECT_EQ(property.failure(targets, 25), "") << property.name;
    EXPECT_GT(TrappedAvxVnni::count(), before) << property.name;
  }
}
#endif

TEST(ByteMap, OverlapsAnotherThatSharesAByteOfATile) {
  std::array<uint8_t, 200> memory{};
  const auto map = [&](int top, int bottom) {
    return ByteMap{{2, 2, 3}, {&memory[top], &memory[bottom]}, 1, 6, 3, 16};
  };
  EXPECT_FALSE(map(100, 0).may_overlap(map(6, 94)));
  EXPECT_TRUE(map(100, 0).may_overlap(map(5, 94)));
  EXPECT_TRUE(map(100, 0).may_overlap(map(6, 95)));
}

}  // namespace
}  // namespace npuemu::kernels
