#include "emulator/checks/diagnostics.h"

#include <gtest/gtest.h>

namespace npuemu {
namespace {

TEST(Diagnostics, ManyFindingsOfOneKindHideNoOtherKind) {
  Diagnostics diagnostics(false);
  for (int n = 0; n < 150; ++n) diagnostics.add(0, FindingKind::uninitialised_read, std::to_string(n));
  for (const char* message : {"first", "second"}) diagnostics.add(0, FindingKind::cpu_race, message);
  ASSERT_EQ(diagnostics.findings().size(), 101);
  EXPECT_EQ(diagnostics.findings().back().message, "first");
}

TEST(Diagnostics, FirmwareReportsALayersFindingOnce) {
  Diagnostics diagnostics(false);
  Races races;
  diagnostics.races = &races;
  size_t first_layer = 0;
  diagnostics.locate = [&](uint32_t offset) { return Diagnostics::Place{first_layer + offset / 2, "conv"}; };
  for (; first_layer < 6; first_layer += 2) {
    for (const uint32_t offset : {0, 1, 2}) diagnostics.add(offset, FindingKind::uninitialised_read, "unwritten");
  }
  EXPECT_EQ(diagnostics.findings().size(), 2);
}

}  // namespace
}  // namespace npuemu
