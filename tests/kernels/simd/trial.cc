#include "tests/kernels/simd/trial.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/optimize/operators.h"
#include "core/plan/optimize_subset.h"
#include "core/runtime/placement.h"
#include "tests/support/targets.h"

namespace flatrun::test {
namespace {

constexpr int kThreads = 3;
// A value joins a chain from 192 KB on.
constexpr int kLargeCount = 50'000;

double HalfSpan(Type type) { return 1 << (BitsOf(type) - 1); }
double Middle(Type type) { return type == Type::kUInt8 ? HalfSpan(type) : 0; }

void ExpectNear(const Literal& got, const Literal& want, Trial::Tolerance tolerance) {
  if (want.type == Type::kFloat32 || want.type == Type::kComplex64) {
    EXPECT_EQ(Difference(got, want.Within(tolerance.real, tolerance.real)), "");
    return;
  }
  ASSERT_EQ(Difference(got, want.Within(tolerance.steps)), "");
  const Numbers a = got.values(), b = want.values();
  double total = 0;
  for (size_t i = 0; i < a.size(); ++i) total += std::abs(a[i] - b[i]);
  EXPECT_LE(total, tolerance.steps * (10 + 0.3 * static_cast<double>(a.size())));
}

}  // namespace

Trial::Trial(int seed, const InterpreterOptions& options, bool is_large)
    : is_large(is_large), random_(seed), options_(options) {}

// The standard's distributions differ between libraries, and a seed should mean one graph.
int Trial::Between(int least, int most) {
  return least + static_cast<int>(random_() % (most - least + 1));
}

double Trial::Real(double least, double most) {
  return least + (most - least) * static_cast<double>(random_()) * 0x1p-32;
}

Ints Trial::Dims(int rank) {
  Ints dims(rank);
  for (int& dim : dims) dim = Between(1, rank > 3 ? 4 : 7);
  if (rank == 0) return dims;
  if (OneIn(2)) dims[Between(0, rank - 1)] = OneOf({8, 16, 17, 33, 64, 70});
  while (is_large && Count(dims) < kLargeCount) {
    int& dim = dims[Between(0, rank - 1)];
    dim += dim / 3 + 1;
  }
  return dims;
}

Ints Trial::ImageDims(int channels) {
  Ints dims = {OneOf({1, 1, 2}), Between(1, 12), Between(1, 12), channels};
  const int count = kLargeCount * (type != Type::kFloat32 && OneIn(2) ? 4 : 1);
  while (is_large && Count(dims) < count) dims[OneIn(3) ? 2 : 1] += 1;
  return dims;
}

Literal Trial::Declare(Type of, double range) {
  Literal empty = Of(of, {0});
  if (!kQuantizedTypes.Has(of)) return empty;
  const auto scale = static_cast<float>(range * Real(0.8, 1.2) / HalfSpan(of));
  return empty.Quantized(scale,
                         of == Type::kInt16 ? 0 : std::lround(Middle(of)) + Between(-20, 20));
}

Literal Trial::Fill(const Literal& like, const Ints& dims, double least, double most) {
  Numbers numbers(Count(dims));
  const double middle = Middle(like.type), half = like.scales.empty() ? 0 : HalfSpan(like.type);
  for (double& x : numbers) {
    x = Real(least, most);
    if (like.scales.empty()) continue;
    x = std::clamp(std::round(x / like.scales[0]) + static_cast<double>(like.zero_points[0]),
                   middle - half, middle + half - 1);
  }
  return Of(like.type, dims, numbers).PerChannel(like.scales, like.axis, like.zero_points);
}

int Trial::Add(const Literal& value) {
  // The graph puts them just before the tensor.
  for (const Literal& scales : value.scale_tensors) values_.push_back(scales);
  values_.push_back(value);
  return graph_.AddTensor(value);
}

int Trial::Input(const Literal& value) {
  const int input = graph_.inputs.emplace_back(Add(value));
  return is_large ? Move("MAXIMUM", {}, {input, input}) : input;
}

int Trial::Constant(const Literal& value) { return Add(value.Constant()); }

int Trial::List(const Ints& values, const Ints& dims) {
  return Constant(I32(dims, {values.begin(), values.end()}));
}

Ints Trial::Apply(const std::string& op, const OpOptions& options, const Ints& operands,
                  const Literal& like, int outputs) {
  const Literal declared = Of(like.type, {1}).PerChannel(like.scales, 0, like.zero_points);
  ModelBuilder alone;
  GraphBuilder& graph = alone.AddGraph();
  NodeSpec node = {op, options};
  description_ += "\n" + op;
  for (const int operand : operands) {
    node.inputs.push_back(operand < 0 ? operand : graph.AddTensor(values_[operand].Constant()));
    if (operand < 0) continue;
    description_ +=
        Format(" {}:{}{}", operand, values_[operand].type, flatrun::Dims(DimsOf(operand)));
  }
  for (const auto& [name, value] : options.fields) {
    description_ +=
        Format(" {}={}", name, value.text.empty() ? std::to_string(value.integer) : value.text);
  }
  for (int i = 0; i < outputs; ++i) node.outputs.push_back(graph.AddTensor(declared));
  graph.outputs = node.outputs;
  graph.nodes = {node};
  Result<Literals> results = RunModel(alone.Write(), {}, Backend::kReference);
  EXPECT_TRUE(results.status.ok()) << Status::message() << description_;
  results.value.resize(outputs, declared);

  node.inputs = operands;
  for (int i = 0; i < outputs; ++i) {
    node.outputs[i] = Add(results.value[i].PerChannel(like.scales, 0, like.zero_points));
  }
  graph_.nodes.push_back(node);
  return node.outputs;
}

int Trial::Compute(const std::string& op, const OpOptions& options, const Ints& operands,
                   double range) {
  return Apply(op, options, operands, Declare(type, range), 1)[0];
}

int Trial::Move(const std::string& op, const OpOptions& options, const Ints& operands) {
  return Apply(op, options, operands, values_[operands[0]], 1)[0];
}

void Trial::Check(Ints outputs, Tolerance tolerance) {
  const TypeSet unchained = {Type::kInt32, Type::kInt64, Type::kComplex64};
  if (is_large && OneIn(2) && !unchained.Has(values_[outputs[0]].type)) {
    outputs[0] = Move("MINIMUM", {}, {outputs[0], outputs[0]});
  }
  SCOPED_TRACE(description_);
  graph_.outputs = outputs;
  const ModelFile file = model_.Finish();
  Literals inputs, first;
  for (const int input : graph_.inputs) inputs.push_back(values_[input]);
  for (options_.threads = 1; options_.threads <= kThreads; ++options_.threads) {
    const auto interpreter = Load(file, options_);
    ASSERT_TRUE(interpreter.status.ok()) << Status::message();
    const Result<Literals> got = Invoke(*interpreter.value, inputs);
    ASSERT_TRUE(got.status.ok()) << Status::message();
    const auto placements = PlacementOf(*interpreter.value);
    for (const Placement& node : placements[0]) {
      ASSERT_TRUE(node.is_folded || node.delegate != nullptr) << node.reason;
    }
    if (first.empty()) first = got.value;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (options_.threads == 1) ExpectNear(first[i], values_[outputs[i]], tolerance);
      ASSERT_TRUE(got.value[i].bytes == first[i].bytes)
          << "on " << options_.threads << " threads " << Difference(got.value[i], first[i]);
    }
  }
}

std::string Trial::Optimized(const Ints& outputs) {
  graph_.outputs = outputs;
  const auto interpreter = Load(model_.Write(), options_);
  EXPECT_TRUE(interpreter.status.ok()) << Status::message();
  Subset subset = {.subgraph = &interpreter.value->subgraph(0), .outputs = outputs};
  for (int i = 0; i < std::ssize(graph_.nodes); ++i) {
    if (subset.subgraph->node(i).known == Known::kInRun) subset.nodes.push_back(i);
  }
  const Dataflow flow = OptimizeSubset(subset).value;
  std::string names;
  for (int i = 0; i < flow.size(); ++i) {
    const Operation& operation = flow.operation(i);
    if (operation.is_removed) continue;
    const Map* map = operation.As<Map>();
    if (!names.empty()) names += " ";
    names += map != nullptr                         ? (!map->is_view()               ? "Map"
                                                       : map->operands[0].is_dense() ? "Reshape"
                                                                                     : "View")
             : operation.As<Norm>() != nullptr      ? "Norm"
             : operation.As<Attention>() != nullptr ? "Attention"
                                                    : graph_.nodes[operation.node].op;
  }
  return names;
}

void RunTrials(const Trials& trials, const std::function<void(Trial&)>& run) {
  const InterpreterOptions options = OptionsFor(Backend::kCpu, kThreads);
  const char* factor = std::getenv("FLATRUN_TRIALS");
  const int round = trials.small + trials.large;
  const int count = round * (factor == nullptr ? 1 : std::stoi(factor));
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(Format("seed {}", seed));
    Trial trial(seed, options, seed % round >= trials.small);
    trial.type = trials.types[(seed + seed / round) % trials.types.size()];
    // Targets take turns, and move on by one each time that the types have had theirs.
    OnPickedTarget(seed + seed / (6 * trials.types.size()) + trials.small, [&] { run(trial); });
  }
}

}  // namespace flatrun::test
