// Comparisons of numbers, and of strings for equality.

#include "core/graph/options.h"
#include "kernels/ops/common/blocks.h"
#include "kernels/ops/elementwise/binary.h"

namespace flatrun {
namespace {

template <auto kHolds>
constexpr Loops<BinaryLoop> kTruthOf = OrderedLoops<[]<typename T>(T x, T y) {
  const T one = 1, zero = 0;
  return kHolds(x, y) ? one : zero;
}>();

template <auto kHolds>
constexpr BinaryRule kComparison = {
    .loops = kTruthOf<kHolds>, .more_types = Type::kBool, .compares = true};

constexpr auto kEqual = [](auto x, auto y) { return x == y; };
constexpr auto kNotEqual = [](auto x, auto y) { return x != y; };
constexpr auto kLess = [](auto x, auto y) { return x < y; };
constexpr auto kLessEqual = [](auto x, auto y) { return x <= y; };
constexpr auto kGreater = [](auto x, auto y) { return x > y; };
constexpr auto kGreaterEqual = [](auto x, auto y) { return x >= y; };

struct Equality {
  static constexpr TypeSet kTypes = {kFloatTypes, kIntegerTypes, Type::kBool, Type::kString};
  static constexpr Signature kSignature = {{{{"x", kTypes}, {"y", kTypes}}}};
  Binary numbers;

  Status Prepare(OpContext& op) {
    FLATRUN_TRY(numbers.Prepare(op));
    if (op.input(0).type() == Type::kString) op.RequestScratch(0);
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [x, y] = op.inputs<2>();
    if (x.type() != Type::kString) return numbers.Run(op);
    Tensor& output = op.output(0);
    const bool wants_equal = numbers.rule == &kComparison<kEqual>;
    const Walk walk = Walk::Broadcasting(output.dims(), {x.dims(), y.dims()});
    const Walk::Offsets& steps = walk.row().steps;
    bool* out = output.data<bool>();
    Pacer pacer(op);
    return ForEachPiece(op, walk, output.count(), [&](const Piece& piece) {
      for (int i = 0; i < piece.count; ++i) {
        const std::string_view text = x.StringAt(piece.at[0] + i * steps[0]);
        *out++ = (text == y.StringAt(piece.at[1] + i * steps[1])) == wants_equal;
        FLATRUN_TRY(pacer.Spend(text.size()));
      }
      return Ok();
    });
  }
};

struct StablehloCompare {
  Binary binary;

  Signature signature() const { return binary.signature(); }

  Status Prepare(OpContext& op) {
    // In the order of schema::StablehloComparisonDirection.
    static constexpr std::array kRules = {&kComparison<kEqual>,        &kComparison<kNotEqual>,
                                          &kComparison<kGreaterEqual>, &kComparison<kGreater>,
                                          &kComparison<kLessEqual>,    &kComparison<kLess>};
    const auto& options = op.options<schema::StablehloCompareOptions>();
    const uint32_t direction = options.comparison_direction();
    if (direction >= kRules.size()) return Invalid("direction {} is unknown", direction);
    if (options.compare_type() ==
        schema::StablehloComparisonType_STABLEHLO_COMPARISON_TYPE_FLOAT_TOTAL_ORDER) {
      return Unsupported("it compares by FLOAT_TOTAL_ORDER");
    }
    binary.rule = kRules[direction];
    return binary.Prepare(op);
  }

  Status Run(OpContext& op) const { return binary.Run(op); }
};

}  // namespace

FLATRUN_OP(EQUAL, Equality{{&kComparison<kEqual>}});
FLATRUN_OP(NOT_EQUAL, Equality{{&kComparison<kNotEqual>}});
FLATRUN_OP(LESS, Binary{&kComparison<kLess>});
FLATRUN_OP(LESS_EQUAL, Binary{&kComparison<kLessEqual>});
FLATRUN_OP(GREATER, Binary{&kComparison<kGreater>});
FLATRUN_OP(GREATER_EQUAL, Binary{&kComparison<kGreaterEqual>});
FLATRUN_OP(STABLEHLO_COMPARE, StablehloCompare{{&kComparison<kEqual>}});

}  // namespace flatrun
