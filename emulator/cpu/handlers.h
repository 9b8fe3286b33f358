#pragma once

#include <array>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/cpu/op.h"
#include "emulator/cpu/pipeline.h"
#include "isa/arm/decoder.h"

namespace npuemu::cpu {

/// What executes each row of the decode table.
class Handlers {
 public:
  /// Runs once, when an instruction is decoded: picks a handler for its fields, and may change them to suit it.
  /// It may also give the op a step. In an IT block, a step that tests the condition itself comes with a
  /// `step_if_passed`.
  using Chooser = Handler (*)(Op&);

  static const Handlers& all();

  void add(std::string_view row, Handler handler) { binding(row).handler = handler; }
  void add(std::string_view row, Chooser chooser) { binding(row).chooser = chooser; }

  /// For a row whose chooser leaves the op's `step` alone. This one picks that.
  void add_step(std::string_view row, Chooser chooser) { find(row).step_chooser = chooser; }

  bool has(const arm::Form& form) const;

  /// Null if the row has none.
  Handler choose(const arm::Form& form, Op& op) const;

 private:
  struct Binding {
    Handler handler = nullptr;
    Chooser chooser = nullptr;
    Chooser step_chooser = nullptr;
  };

  Handlers();
  Binding& find(std::string_view row);
  Binding& binding(std::string_view row);

  std::vector<Binding> bindings_;
};

void add_scalar_handlers(Handlers& handlers);
void add_float_handlers(Handlers& handlers);
void add_helium_handlers(Handlers& handlers);

/// An array of `make.operator()<N>()` for each N below the count, such as a handler for each condition.
template <unsigned kCount, typename Make>
constexpr auto tabulate(Make make) {
  return [&]<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
    return std::array<decltype(make.template operator()<0>()), kCount>{make.template operator()<kIndex>()...};
  }
  (std::make_integer_sequence<unsigned, kCount>{});
}

/// The instruction at `pc`, as it runs under that ITSTATE. Its `cycles` and `count` are left to its block.
struct Translation {
  Op op;
  Demand demand;
};
Translation translate(uint32_t encoding, uint32_t pc, uint8_t it);

/// Has a floating-point or Helium instruction look at Core::has_fp_context first. Returns whether it is sure to.
bool guard_fp_context(Op& op);
/// Has an indirect branch that is no return look for a landing pad at its target, while CONTROL asks for that.
void guard_branch_target(Op& op);

}  // namespace npuemu::cpu
