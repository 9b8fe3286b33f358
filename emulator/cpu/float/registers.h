#pragma once

#include <string>

#include "emulator/cpu/handlers.h"
#include "emulator/cpu/steps.h"

namespace npuemu::cpu::fp {

/// A half is the low part of an S register, and writing it clears the rest.
template <typename T>
T get(const Core& core, unsigned number) {
  return core.fp<T>(sizeof(T) == 2 ? 2 * number : number);
}

template <typename T>
void set(Core& core, unsigned number, uint64_t value) {
  core.set_fp<std::conditional_t<sizeof(T) == 2, uint32_t, T>>(number, static_cast<T>(value));
}

template <typename Body, typename T>
void run_in_precision(Core& core, const Op& op) {
  Body{}.template operator()<T>(core, op);
}

/// Binds a row, and its twin for doubles, to `Body`: a lambda whose template argument is the type that holds a number.
/// A body that is short, and reaches no memory, can be its own step.
template <bool kIsStep = false, typename Body>
void add_precisions(Handlers& handlers, const std::string& row, Body /*body*/) {
  const Handlers::Chooser choose = [](Op& op) -> Handler {
    if (op.z == 1) return run_in_precision<Body, uint16_t>;
    if constexpr (kIsStep) {
      return op.z == 2 ? pure<run_in_precision<Body, uint32_t>>(op) : pure<run_in_precision<Body, uint64_t>>(op);
    } else {
      return op.z == 2 ? run_in_precision<Body, uint32_t> : run_in_precision<Body, uint64_t>;
    }
  };
  handlers.add(row, choose);
  handlers.add(row + ".f64", choose);
}

/// Moves, loads, stores and system registers.
void add_transfer_handlers(Handlers& handlers);
void add_shortcuts(Handlers& handlers);

}  // namespace npuemu::cpu::fp
