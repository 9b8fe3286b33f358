#include "emulator/chip/board_devices.h"

#include <boost/tokenizer.hpp>

#include "emulator/chip/peripheral_types.h"
#include "emulator/peripherals/stand_ins.h"
#include "emulator/peripherals/types.h"
#include "support/error.h"

namespace npuemu {
namespace {

const PeripheralType& type_of(const PeripheralDescription& description) {
  const std::span<const PeripheralType> types = peripheral_types();
  const auto found = std::ranges::find(types, description.type, &PeripheralType::name);
  if (found != types.end()) return *found;
  std::string known = "none";
  for (const PeripheralType& type : types) known.append(", ").append(type.name);
  fail(Status::bad_input, "{}.type is '{}', but must be one of: {}", description.name, description.type, known);
}

std::map<std::string, std::string, std::less<>> options_of(const PeripheralDescription& description) {
  std::map<std::string, std::string, std::less<>> options;
  for (const std::string& word : boost::tokenizer(description.options, boost::char_separator(" "))) {
    const std::string name = word.substr(0, word.find('='));
    const auto reads_it = [&](const PeripheralType& type) {
      return fmt::format(" {} ", type.options).find(fmt::format(" {} ", name)) != std::string::npos;
    };
    if (name.empty() || name == word || std::ranges::none_of(peripheral_types(), reads_it)) {
      fail(Status::bad_input, "{}.options has '{}', which is not NAME=VALUE with a name that a device reads",
           description.name, word);
    }
    options[name] = word.substr(name.size() + 1);
  }
  return options;
}

}  // namespace

std::string BoardDevices::Device::name_register(uint32_t offset) const {
  const std::string name = model->register_name(offset);
  return name.empty() ? fmt::format("register {:#x} of {}", offset, settings.name)
                      : fmt::format("register {} ({:#x}) of {}", name, offset, settings.name);
}

BoardDevices::BoardDevices(const Platform& platform, const BoardMemories& memories, PeripheralHost& host,
                           PeripheralType::Make make_npu)
    : host_(host), alias_mask_(platform.cpu.device_alias_mask) {
  const PeripheralType npu{"npu", platform.npu.register_bytes, make_npu};
  with_place(platform.name, [&] {
    for (const PeripheralDescription& description : platform.peripherals) {
      if (devices_.empty() || description.type != "none") {
        add(description, devices_.empty() ? npu : type_of(description), memories);
      }
    }
  });
}

void BoardDevices::add(const PeripheralDescription& description, const PeripheralType& type,
                       const BoardMemories& memories) {
  const auto base = static_cast<uint32_t>(description.base_address);
  const auto bytes = static_cast<uint32_t>(description.size_bytes != 0 ? description.size_bytes : type.bytes);
  if (base == 0 || base % 4 != 0 || !memories.view_at(base).bytes.empty()) {
    fail(Status::bad_input, "{}.base_address is {:#x}, but must be set, a multiple of 4, and in no memory",
         description.name, base);
  }
  for (const Device& other : devices_) {
    if (base - other.settings.base >= other.settings.bytes && other.settings.base - base >= bytes) continue;
    fail(Status::bad_input, "the registers of {} and {} overlap", other.settings.name, description.name);
  }
  const bool is_modelled = std::ranges::count(stand_in_types(), type.name, &PeripheralType::name) == 0;
  devices_.push_back({PeripheralSettings{description.name, base, bytes, options_of(description)}, type.make,
                      description.interrupt_lines(), is_modelled});
  by_address_[base] = &devices_.back();
}

void BoardDevices::make_all() {
  models_.clear();
  guards_.clear();
  listeners_.clear();
  raisers_ = {};
  for (Device& device : devices_) {
    device.model.reset();
    device.raised = 0;
    device.has_interrupted = device.is_written = false;
  }
  for (Device& device : devices_) {
    device.model = device.make(host_, device.settings);
    models_.push_back(device.model.get());
    if (BusGuard* guard = device.model->as_guard()) guards_.push_back(guard);
  }
  std::ranges::for_each(models_, &Peripheral::connect);
  update_all();
}

BoardDevices::Device* BoardDevices::listed_at(uint32_t address) {
  const auto above = by_address_.upper_bound(address);
  Device* below = above == by_address_.begin() ? nullptr : std::prev(above)->second;
  return below && address - below->settings.base < below->settings.bytes ? below : nullptr;
}

BoardDevices::Device* BoardDevices::at(uint32_t address) {
  constexpr uint32_t kPageBytes = 0x1000;
  // Some subsystems have one device at an address, and another at its Secure alias.
  for (const uint32_t place : {address, address & ~alias_mask_, address | alias_mask_}) {
    if (Device* device = listed_at(place)) return device;
  }
  // Outside the architecture's regions for peripherals.
  if (address >> 29 != 2 && address >> 20 != 0xe00) return nullptr;
  const uint32_t page = address & ~alias_mask_ & -kPageBytes;
  Device& device = unlisted_[page];
  if (!device.model) {
    device.settings = {fmt::format("the device at {:#010x}", page), page, kPageBytes};
    device.model = std::make_unique<IgnoredDevice>(host_, device.settings);
  }
  return &device;
}

const BoardDevices::Device* BoardDevices::source_of(unsigned line) const {
  const auto found = std::ranges::find_if(devices_, [&](const Device& device) { return device.drives(line); });
  return found == devices_.end() ? nullptr : &*found;
}

bool BoardDevices::update(Device& device) {
  const uint32_t raised = device.model->interrupts(), changed = raised ^ std::exchange(device.raised, raised);
  device.has_interrupted = device.has_interrupted || raised != 0;
  for (size_t n = 0; changed != 0 && n < device.lines.size(); ++n) {
    if (!(changed >> n & 1)) continue;
    const unsigned line = device.lines[n];
    raisers_[line] += raised >> n & 1 ? 1 : -1;
    drive_line(line, raisers_[line] != 0);
  }
  const bool listens = device.model->is_listening(), listened = std::ranges::count(listeners_, &device) != 0;
  if (listens && !listened) listeners_.push_back(&device);
  if (listened && !listens) std::erase(listeners_, &device);

  const uint64_t event = device.model->next_event().value_or(kNever), first_before = next_event_;
  if (std::exchange(device.event, event) != event)
    next_event_ = std::ranges::min_element(devices_, {}, &Device::event)->event;
  return (changed & raised) != 0 || next_event_ < first_before || listens != listened;
}

void BoardDevices::update_all() {
  for (Device& device : devices_) update(device);
}

void BoardDevices::attend(uint64_t now) {
  if (now >= next_event_) {
    for (Device& device : devices_) {
      if (now < device.event) continue;
      device.model->catch_up();
      update(device);
    }
  }
  // From the end, since one that stops listening leaves the list.
  for (size_t n = listeners_.size(); n-- != 0;) {
    Device& device = *listeners_[n];
    device.model->poll();
    update(device);
  }
}

}  // namespace npuemu
