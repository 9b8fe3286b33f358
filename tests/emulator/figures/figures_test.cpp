#include <gmock/gmock.h>

#include "emulator/chip/families.h"
#include "emulator/figures/figures_file.h"
#include "tests/expect_error.h"
#include "traces/figures_text.h"

namespace npuemu {
namespace {

using testing::ElementsAre;

Figures figures_on(const std::string& members, const PlatformChoice& choice = {"corstone-300-u55"},
                   std::string_view npu = "ethos-u55-128") {
  return figures_for(parse_figures(R"({"format_version": 1, )" + members + "}", "f.json"), platform_for(choice, npu));
}

PlatformChoice corstone_with(std::vector<std::string> settings) {
  return {.name_or_file = "corstone-300-u55", .overrides = std::move(settings)};
}

Itemised price_on(const std::string& terms, std::vector<std::string> settings = {},
                  std::string_view npu = "ethos-u55-128") {
  return figures_on(R"("price": {)" + terms + "}", corstone_with(std::move(settings)), npu).price.value_or(Itemised{});
}

TEST(Energy, EachPartIsItsCountTimesItsFigure) {
  const Figures figures = figures_on(R"(
      "energy_pj": {"mac": 2, "padded_mac": 3, "npu_cycle": 5, "mac_array_cycle": 7, "output_unit_cycle": 11,
                    "weight_decoder_cycle": 13, "cpu_cycle": 17, "sram": {"read_byte": 19, "write_byte": 23},
                    "cache.read_byte": 29},
      "power_mw": {"idle": 4, "sleep": 0.5})");
  const Itemised energy =
      energy_of(figures, {1, 10, 100, 1e3, 1e4, 1e5, 1e6, {{"sram", {1e7, 1e8}}, {"cache", {1e9, 0}}}, 2, 6});
  EXPECT_DOUBLE_EQ(energy.amount_of("output_unit_cycle"), 11e-8);
  EXPECT_DOUBLE_EQ(energy.amount_of("sram.write_byte"), 23e-4);
  EXPECT_DOUBLE_EQ(energy.amount_of("idle"), 8e-3);
  EXPECT_DOUBLE_EQ(energy.amount_of("sleep"), 3e-3);
  EXPECT_NEAR(energy.total().value_or(0), 31'508'417'532e-12 + 11e-3, 1e-15);
}

TEST(Energy, WorkWithoutAFigureIsListedAndNoWorkIsNot) {
  const Figures figures = figures_on(R"("energy_pj": {"mac": 1, "npu_cycle": 0})");
  const Itemised energy =
      energy_of(figures, {.macs = 5, .npu_cycles = 9, .memories = {{"ext", {8, 0}}}, .awake_seconds = 1});
  EXPECT_THAT(energy.missing, ElementsAre("ext.read_byte", "idle"));
  EXPECT_EQ(energy.total(), std::nullopt);
  EXPECT_EQ(energy_of(figures, {.cpu_cycles = 1}).counted(), std::nullopt);
}

TEST(Energy, MeanPowerAndBatteryLifeFollowTheDuty) {
  const std::string rest = R"("energy_pj": {"mac": 1000}, "battery": {"capacity_mah": 100, "volts": 3}, )";
  const Usage once{.macs = 1e6, .awake_seconds = 0.01};
  // Ten times 1 mJ, a tenth of 20 mW, and nine tenths of 1 mW, from 300 mWh.
  const Duty duty = duty_of(figures_on(rest + R"("power_mw": {"idle": 20, "sleep": 1})"), once, 10);
  EXPECT_DOUBLE_EQ(duty.watts.value_or(Itemised{}).sum(), 12.9e-3);
  EXPECT_DOUBLE_EQ(duty.battery_hours.value_or(0), 300 / 12.9);

  const Figures never_sleeps = figures_on(rest + R"("power_mw": {"idle": 20})");
  EXPECT_DOUBLE_EQ(duty_of(never_sleeps, once, 10).watts.value_or(Itemised{}).sum(), 30e-3);
  EXPECT_TRUE(duty_of(never_sleeps, once, 100).watts);
  EXPECT_FALSE(duty_of(never_sleeps, once, 101).watts);
  EXPECT_FALSE(duty_of(never_sleeps, once, 101).battery_hours);
}

TEST(Energy, TheStm32n6FiguresGiveBackWhatStMeasured) {
  const Figures figures = figures_for(read_figures("STM32N6"), platform_for({"stm32n6"}));
  EXPECT_NEAR(energy_of(figures, {.npu_cycles = 30.46e6, .awake_seconds = 30.46e-3}).sum(), 8068.1e-6, 0.2e-6);
  EXPECT_NEAR(energy_of(figures, {.cpu_cycles = 0.96e6, .awake_seconds = 1.2e-3}).sum(), 180.60e-6, 0.01e-6);
  const Platform slower = platform_for({.name_or_file = "stm32n6", .overrides = {"npu.clock_hz=5e8"}});
  EXPECT_THAT(energy_of(figures_for(read_figures("stm32n6"), slower), {.npu_cycles = 1}).missing,
              ElementsAre("npu_cycle"));
}

TEST(Figures, TheExampleFitsEveryEthosUPresetAndIsMarked) {
  for (const Preset& preset : presets()) {
    const Platform platform = platform_for({std::string(preset.name)});
    if (!platform.memory_mode) continue;
    const Figures figures = figures_for(read_figures("literature"), platform);
    EXPECT_EQ(figures.picojoules.at(platform.ext_memory + ".read_byte"), 160) << preset.name;
    EXPECT_THAT(chip_text(figures), testing::HasSubstr("NOT CALIBRATED"));
  }
}

TEST(Price, AddsTablesProportionsAndTheBase) {
  const std::string terms = R"("base": 1, "npu": {"u55-128": 0.25, "Ethos-U55-256": 0.5},
      "sram.size_bytes": {"each": 2, "per": 1048576}, "npu.clock_hz": {"2e8": 8, "500000000": 16},
      "cache.size_bytes": {"0": 0, "0x10000": 32})";
  EXPECT_EQ(price_on(terms, {"sram.size_bytes=524288", "npu.clock_hz=200e6"}).total(), 10.25);
  EXPECT_EQ(price_on(terms, {"sram.size_bytes=2097152", "npu.clock_hz=5e8", "cache.size_bytes=65536"}, "ethos-u55-256")
                .total(),
            53.5);
}

TEST(Price, AnOptionIsNeverFreeByOversight) {
  EXPECT_THAT(price_on(R"("npu": {"ethos-u55-64": 1})").missing, ElementsAre("npu=ethos-u55-128"));
  EXPECT_THAT(price_on(R"("base": 1)").missing, ElementsAre("npu=ethos-u55-128"));
  EXPECT_THAT(price_on(R"("npu": 1)", {"cache.size_bytes=4096"}).missing, ElementsAre("cache.size_bytes=4096"));
  EXPECT_THAT(price_on(R"("npu": 1, "sram.size_bytes": {"each": 1, "per": 1})", {"sram.size_bytes=0"}).missing,
              ElementsAre("sram.size_bytes=0 (no limit)"));
  EXPECT_EQ(price_on(R"("npu": 1, "cache.size_bytes": 0)", {"cache.size_bytes=4096", "place.constants=sram"}).total(),
            1);
}

TEST(Figures, APlatformsSectionReplacesEnergiesAndJoinsPrices) {
  const std::string file = R"("energy_pj": {"mac": 1, "ext.read_byte": 2}, "price": {"base": 1, "npu": 2},
      "platforms": {"nuvoton-m55m1": {"energy_pj": {"flash": {"read_byte": 7}}, "price": 4}, "corstone-300-u55": {}})";
  const Figures nuvoton = figures_on(file, {"nuvoton-m55m1"}, "ethos-u55-256");
  EXPECT_THAT(nuvoton.picojoules, ElementsAre(std::pair("flash.read_byte", 7.0), std::pair("mac", 1.0)));
  EXPECT_EQ(nuvoton.price.value_or(Itemised{}).total(), 6);
  EXPECT_EQ(figures_on(file).price.value_or(Itemised{}).total(), 3);
  EXPECT_TRUE(fails_with(Status::bad_input, "but this one is himax-we2", [&] { figures_on(file, {"himax-we2"}); }));
}

TEST(Figures, AMistakeNamesItsPlace) {
  const std::pair<std::string, std::string> cases[] = {
      {R"("energy_pj": {"macs": 1})", "unknown key 'energy_pj.macs'"},
      {R"("energy_pj": {"mac": -1})", "energy_pj.mac is -1, but must be a number from 0"},
      {R"("energy_pj": {"mac": null})", "energy_pj.mac is null"},
      {R"("energy_pj": {"mac": [1]})", "energy_pj.mac is an array"},
      {R"("energy_pj": {"mac": 1, "MAC": 2})", "is given twice"},
      {R"("energy_pj": {"sram": {"read": 1}})", "unknown key 'energy_pj.sram.read'"},
      {R"("energy_pj": {"sram": {"read_byte": 1}, "sram.read_byte": 1})", "energy_pj.sram.read_byte is given twice"},
      {R"("energy_pj": {"psram": {"read_byte": 1}})",
       "f.json: energy_pj.psram.read_byte: the chip has no memory 'psram'"},
      {R"("power_mw": {"standby": 1})", "unknown key 'power_mw.standby'; there are idle, sleep"},
      {R"("price": 1, "battery": {"capacity_mah": 1})", "battery needs \"volts\""},
      {R"("price": 1, "rate_hz": 0)", "rate_hz is 0"},
      {R"("price": {"sram.size": 1})", "price.sram.size: unknown key 'sram.size'"},
      {R"("price": {"npu": {"ethos-u55-100": 1}})", "price.npu: "},
      {R"("price": {"npu": {"each": 1, "per": 1}})", "price.npu: npu is no number"},
      {R"("price": {"npu.clock_hz": {"fast": 1}})", "price.npu.clock_hz: npu.clock_hz is 'fast'"},
      {R"("price": {"npu.clock_hz": {"2e8": 1, "200000000": 2}})", "twice"},
      {R"("price": {"sram.size_bytes": {"each": 1}})", "price.sram.size_bytes needs \"per\""},
      {R"("prices": 1)", "unknown key 'prices'"},
      {R"("description": "nothing")", "it has no figure"},
      {"\n\"price\": ,", "line 2"},
  };
  for (const auto& mistake : cases) {
    EXPECT_TRUE(fails_with(Status::bad_input, mistake.second, [&] { figures_on(mistake.first); })) << mistake.first;
  }
  EXPECT_TRUE(fails_with(Status::bad_input, "needs \"format_version\"", [] { parse_figures("{}", ""); }));
  EXPECT_TRUE(fails_with(Status::bad_input, "nested deeper", [] { parse_figures(std::string(100'000, '['), ""); }));
}

}  // namespace
}  // namespace npuemu
