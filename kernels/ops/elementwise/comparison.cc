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
constexpr BinaryRule Comparison(Function function) {
  return {
      .loops = kTruthOf<kHolds>, .more_types = Type::kBool, .compares = true, .function = function};
}

constexpr BinaryRule kEqual = Comparison<[](auto x, auto y) { return x == y; }>(Function::kEqual);
constexpr BinaryRule kNotEqual =
    Comparison<[](auto x, auto y) { return x != y; }>(Function::kNotEqual);
constexpr BinaryRule kLess = Comparison<[](auto x, auto y) { return x < y; }>(Function::kLess);
constexpr BinaryRule kLessEqual =
    Comparison<[](auto x, auto y) { return x <= y; }>(Function::kLessEqual);
constexpr BinaryRule kGreater =
    Comparison<[](auto x, auto y) { return x > y; }>(Function::kGreater);
constexpr BinaryRule kGreaterEqual =
    Comparison<[](auto x, auto y) { return x >= y; }>(Function::kGreaterEqual);

struct Equality {
  static constexpr TypeSet kTypes = {kFloatTypes, kIntegerTypes, Type::kBool, Type::kString};
  static constexpr Signature kSignature = {{{{"x", kTypes}, {"y", kTypes}}}};
  Binary numbers;

  Description description() const { return numbers.description(); }

  Status Prepare(OpContext& op) {
    FLATRUN_TRY(numbers.Prepare(op));
    if (op.input(0).type() == Type::kString) op.RequestScratch(0);
    return Ok();
  }

  Status Run(OpContext& op) const {
    const auto [x, y] = op.inputs<2>();
    if (x.type() != Type::kString) return numbers.Run(op);
    Tensor& output = op.output(0);
    const bool wants_equal = numbers.rule == &kEqual;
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
  Description description() const { return binary.description(); }

  Status Prepare(OpContext& op) {
    // In the order of schema::StablehloComparisonDirection.
    static constexpr std::array kRules = {&kEqual,   &kNotEqual,  &kGreaterEqual,
                                          &kGreater, &kLessEqual, &kLess};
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

FLATRUN_OP(EQUAL, Equality{{&kEqual}});
FLATRUN_OP(NOT_EQUAL, Equality{{&kNotEqual}});
FLATRUN_OP(LESS, Binary{&kLess});
FLATRUN_OP(LESS_EQUAL, Binary{&kLessEqual});
FLATRUN_OP(GREATER, Binary{&kGreater});
FLATRUN_OP(GREATER_EQUAL, Binary{&kGreaterEqual});
FLATRUN_OP(STABLEHLO_COMPARE, StablehloCompare{{&kEqual}});

}  // namespace flatrun
