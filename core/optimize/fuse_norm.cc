// scale * (x - mean) / sqrt(variance + epsilon) * gains + offsets -> Norm(x, gains, offsets), and
// the same for RMS norm, which has no mean.
//
// Each converter spells this in its own way. So the nodes around a sum over rows are expanded into
// polynomials in x and its statistics, and any node whose polynomial is the formula's is a norm.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/optimize/polynomial.h"
#include "core/optimize/rewrite.h"

namespace flatrun {
namespace {

// The variables. The last two are tensors with one value for each column.
enum : uint8_t { kX, kMean, kMeanOfSquares, kInverseDeviation, kFirstColumnwise, kLastColumnwise };

// How many operations a norm, with whatever is interleaved with it, may be spread over.
constexpr int kReach = 64;

Polynomial ProductOf(std::initializer_list<int> variables, double coefficient = 1) {
  return Polynomial(coefficient, Polynomial::Product(variables));
}

// The length of the rows that an operation sums or averages, or 0.
int SummedWidth(const Dataflow& flow, const Operation& operation) {
  const auto* reduction = operation.As<Reduction>();
  if (reduction == nullptr || reduction->kind > Reduction::kMean) return 0;
  const Shape& shape = flow.value(operation.inputs[0]).shape;
  int width = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if ((reduction->axes >> axis & 1) != 0) {
      width *= shape[axis];
    } else if (width > 1 && shape[axis] > 1) {
      return 0;
    }
  }
  return width;
}

class NormFinder {
 public:
  NormFinder(const Dataflow& flow, int x, int width)
      : flow_(flow),
        x_(x),
        norm_{.rows = flow.value(x).count() / width, .width = width},
        known_{{x, ProductOf({kX})}} {}

  // Looks at the operations from `first` on.
  Rewrite Find(int first) {
    const int end = std::min(first + kReach, flow_.size());
    for (int i = first; i < end; ++i) Expand(flow_.operation(i));
    for (int i = first; i < end; ++i) {
      const Operation& operation = flow_.operation(i);
      if (operation.As<Map>() == nullptr || !Match(operation.outputs[0])) continue;
      // It goes on through the gains and offsets, unless someone needs the norm without them.
      const Operation* last = &operation;
      for (const Operation* next; (next = flow_.SoleReader(last->outputs[0])) != nullptr &&
                                  next->As<Map>() != nullptr && Match(next->outputs[0]);) {
        last = next;
      }
      Match(last->outputs[0]);
      return Replace(flow_, *last, norm_, {x_, gains_, offsets_}, flow_.operation(first).node);
    }
    return Skip("nothing near it is a norm");
  }

 private:
  void Expand(const Operation& operation) {
    Polynomial result = Polynomial::Unknown();
    if (const auto* map = operation.As<Map>()) {
      const auto is_known = [&](int input) { return known_.contains(input); };
      if (std::ranges::any_of(operation.inputs, is_known)) result = OfMap(operation, *map);
    } else if (SummedWidth(flow_, operation) == norm_.width &&
               known_.contains(operation.inputs[0]) && IsFull(operation.inputs[0])) {
      const bool averages = operation.As<Reduction>()->kind == Reduction::kMean;
      result = MeanOf(known_[operation.inputs[0]]).Times(Polynomial(averages ? 1 : norm_.width));
    }
    if (result.is_known() && flow_.value(operation.outputs[0]).is_float32()) {
      known_[operation.outputs[0]] = result;
    }
  }

  // Otherwise a known tensor has one value for each row.
  bool IsFull(int tensor) const { return flow_.value(tensor).count() == norm_.rows * norm_.width; }

  Polynomial OfMap(const Operation& operation, const Map& map) {
    const Map::Instruction& instruction = map.instructions[0];
    const bool is_full = IsFull(operation.outputs[0]);
    if (instruction.clamps() || (!is_full && map.count != norm_.rows)) return Polynomial::Unknown();
    const auto argument = [&](int i) {
      const int operand = ~instruction.arguments[std::min(i, ArityOf(instruction.function) - 1)];
      return OfOperand(operation.inputs[operand], map.operands[operand], is_full);
    };
    Polynomial a = argument(0);
    const Polynomial b = argument(1);
    switch (instruction.function) {
      case Function::kMove:
        return a;
      case Function::kNegate:
        return a.Times(Polynomial(-1));
      case Function::kAdd:
        return a.Plus(b);
      case Function::kSubtract:
        return a.Plus(b, -1);
      case Function::kSquare:
      case Function::kMultiply:
        return a.Times(b);
      case Function::kSquaredDifference:
        return Power(a.Plus(b, -1), 2);
      case Function::kDivide:
        return a.Times(Power(b, -1));
      case Function::kSqrt:
        return Power(a, 0.5);
      case Function::kRsqrt:
        return Power(a, -0.5);
      case Function::kPower:
        return b.Equals(Polynomial(b.CoefficientOf({}))) ? Power(a, b.CoefficientOf({}))
                                                         : Polynomial::Unknown();
      case Function::kMaximum:
        // Flax keeps mean(x^2) - mean^2 from rounding to below 0.
        return a.Plus(b).Equals(Variance(true)) && a.Times(b).Equals({}) ? a.Plus(b)
                                                                         : Polynomial::Unknown();
      default:
        return Polynomial::Unknown();
    }
  }

  Polynomial OfOperand(int tensor, const View& view, bool is_full) {
    const Dataflow::Value& value = flow_.value(tensor);
    const int width = is_full ? norm_.width : 1;
    const Shape target = {norm_.rows, width};
    if (const auto known = known_.find(tensor); known != known_.end()) {
      const Shape own = {norm_.rows, IsFull(tensor) ? norm_.width : 1};
      const bool lines_up = own[1] <= width && view == View::Broadcasting(own, target);
      return lines_up ? known->second : Polynomial::Unknown();
    }
    if (value.scalar) return Polynomial(*value.scalar);
    if (is_full && value.is_float32() && view == View::Broadcasting(Shape{width}, target)) {
      for (const int variable : {kFirstColumnwise, kLastColumnwise}) {
        int& held = columnwise_[variable - kFirstColumnwise];
        if (held == kAbsent) held = tensor;
        if (held == tensor) return ProductOf({variable});
      }
    }
    return Polynomial::Unknown();
  }

  static Polynomial MeanOf(const Polynomial& polynomial) {
    Polynomial mean;
    for (auto [coefficient, powers] : polynomial.terms()) {
      const int of_x = std::exchange(powers[kX], 0);
      if (of_x > 2 || powers[kFirstColumnwise] != 0 || powers[kLastColumnwise] != 0) {
        return Polynomial::Unknown();
      }
      if (of_x > 0) ++powers[of_x == 1 ? kMean : kMeanOfSquares];
      mean.Add({coefficient, powers});
    }
    return mean;
  }

  static Polynomial Variance(bool subtracts_mean) {
    return ProductOf({kMeanOfSquares}).Plus(ProductOf({kMean, kMean}), subtracts_mean ? -1 : 0);
  }

  Polynomial Power(const Polynomial& base, double exponent) {
    if (exponent == 2) return base.Times(base);
    if (exponent == -1 && base.terms().size() == 1) {
      auto [coefficient, powers] = base.terms()[0];
      Polynomial::Powers inverse{};
      inverse[kInverseDeviation] =
          static_cast<int8_t>(-std::exchange(powers[kInverseDeviation], 0));
      if (powers == Polynomial::Powers{}) return Polynomial(1 / coefficient, inverse);
    }
    // (factor * (variance + epsilon))^exponent, which is what defines kInverseDeviation.
    const double factor = base.CoefficientOf(Polynomial::Product({kMeanOfSquares}));
    const bool subtracts_mean = base.CoefficientOf(Polynomial::Product({kMean, kMean})) != 0;
    const double epsilon = base.CoefficientOf({}) / factor;
    if (std::abs(exponent) != 0.5 || factor <= 0 || epsilon < 0 || has_deviation_ ||
        !base.Equals(
            Variance(subtracts_mean).Plus(Polynomial(epsilon)).Times(Polynomial(factor)))) {
      return Polynomial::Unknown();
    }
    has_deviation_ = true;
    norm_.subtracts_mean = subtracts_mean;
    norm_.epsilon = static_cast<float>(epsilon);
    Polynomial::Powers powers{};
    powers[kInverseDeviation] = exponent < 0 ? 1 : -1;
    return Polynomial(exponent < 0 ? 1 / std::sqrt(factor) : std::sqrt(factor), powers);
  }

  // Sets the scale, the gains and the offsets, if the tensor is a norm.
  bool Match(int tensor) {
    const auto known = known_.find(tensor);
    if (known == known_.end() || !IsFull(tensor)) return false;
    const Polynomial& actual = known->second;
    Polynomial expected = ProductOf({kX})
                              .Plus(ProductOf({kMean}), norm_.subtracts_mean ? -1 : 0)
                              .Times(ProductOf({kInverseDeviation}));
    double scale = actual.CoefficientOf(Polynomial::Product({kX, kInverseDeviation}));
    Polynomial offsets;
    gains_ = offsets_ = kAbsent;
    for (const int variable : {kFirstColumnwise, kLastColumnwise}) {
      const int columnwise = columnwise_[variable - kFirstColumnwise];
      const double gained =
          actual.CoefficientOf(Polynomial::Product({kX, kInverseDeviation, variable}));
      if (gained != 0 && scale == 0) {
        scale = gained;
        gains_ = columnwise;
        expected = expected.Times(ProductOf({variable}));
      }
      if (actual.CoefficientOf(Polynomial::Product({variable})) != 0) {
        offsets_ = columnwise;
        offsets = ProductOf({variable});
      }
    }
    norm_.scale = static_cast<float>(scale);
    return std::isnormal(norm_.scale) && actual.Equals(offsets.Plus(expected, scale));
  }

  const Dataflow& flow_;
  int x_;
  Norm norm_;
  int gains_ = kAbsent, offsets_ = kAbsent;
  bool has_deviation_ = false;
  std::array<int, 2> columnwise_ = {kAbsent, kAbsent};
  std::map<int, Polynomial> known_;  // By tensor.
};

}  // namespace

Rewrite FuseNorm(const Dataflow& flow, const Operation& operation) {
  const int width = SummedWidth(flow, operation);
  if (width < 2) return Skip("it is no sum over rows");
  // What is summed is x itself, or its square, which may have been reshaped.
  int x = operation.inputs[0], first = flow.IndexOf(operation);
  const int count = flow.value(x).count();
  for (int tries = 0; tries < 3 && flow.value(x).is_float32(); ++tries) {
    Rewrite found = NormFinder(flow, x, width).Find(first);
    if (found.why_not == nullptr) return found;
    const Operation* producer = flow.Producer(x);
    if (producer == nullptr || producer->As<Map>() == nullptr) break;
    x = producer->inputs[0];
    first = flow.IndexOf(*producer);
    if (flow.value(x).count() != count) break;
  }
  return Skip("its sum leads to no norm");
}

}  // namespace flatrun
