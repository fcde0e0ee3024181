// softmax(map(query x key^T)) x value -> Attention, which never holds all the scores at once. It
// reads its operands through their transposes, and writes its result through the one that follows.
#include <algorithm>
#include <optional>
#include <utility>

#include "core/optimize/rewrite.h"

namespace flatrun {
namespace {

struct Operand {
  int tensor;
  View view;
};

const View* ViewIn(const Operation* operation) {
  const Map* map = operation == nullptr ? nullptr : operation->As<Map>();
  return map != nullptr && map->is_view() ? map->operands.data() : nullptr;
}

// The left side of a product as [batch, rows, depth], or the right as [batch, columns, depth].
// Nothing if it is not float32, or has broadcast to too many elements to count.
std::optional<Operand> SideOf(const Dataflow& flow, const Operation& product, bool is_right) {
  const MatMul& sizes = *product.As<MatMul>();
  const int lines = is_right ? sizes.columns : sizes.rows;
  const bool is_depth_first = is_right ? !sizes.right_is_transposed : sizes.left_is_transposed;
  Operand side = {product.inputs[is_right ? 1 : 0],
                  View::Broadcasting(is_right ? sizes.right_batch : sizes.left_batch, sizes.batch,
                                     lines * sizes.depth)};
  if (!flow.value(side.tensor).is_float32() ||
      1.0 * Count(sizes.batch) * lines * sizes.depth * sizeof(float) > kMaxTensorSize) {
    return std::nullopt;
  }
  side.view.AddAxis(lines, is_depth_first ? 1 : sizes.depth);
  side.view.AddAxis(sizes.depth, is_depth_first ? lines : 1);

  const Operation* producer = flow.Producer(side.tensor);
  const View* inner = ViewIn(producer);
  const std::optional<View> composed = inner == nullptr ? std::nullopt : side.view.Through(*inner);
  return composed ? Operand{producer->inputs[0], *composed} : side;
}

// The product that writes a tensor for one reader alone.
const Operation* SoleProduct(const Dataflow& flow, int tensor) {
  const Operation* producer = flow.Producer(tensor);
  const bool fits = producer != nullptr && producer->As<MatMul>() != nullptr &&
                    flow.SoleReader(tensor) != nullptr && flow.value(tensor).is_float32();
  return fits ? producer : nullptr;
}

// Finds the product behind the softmax's input. The Map between them becomes `scores`, and its
// other operands are appended to `inputs`.
const Operation* TakeScores(const Dataflow& flow, int logits, Map& scores,
                            std::vector<int>& inputs) {
  const Operation* between = flow.Producer(logits);
  const Map* map = between == nullptr ? nullptr : between->As<Map>();
  if (map == nullptr || flow.SoleReader(logits) == nullptr) return SoleProduct(flow, logits);
  for (int i = 0; i < std::ssize(between->inputs); ++i) {
    const int tensor = between->inputs[i];
    const Operation* product = SoleProduct(flow, tensor);
    if (product == nullptr || map->operands[i] != View::Dense(flow.value(tensor).count()) ||
        std::ranges::count(between->inputs, tensor) > 1) {
      continue;
    }
    if (map->is_view()) return product;
    scores = *map;
    std::vector<int> others = between->inputs;
    std::swap(scores.operands[0], scores.operands[i]);
    std::swap(others[0], others[i]);
    for (Map::Instruction& instruction : scores.instructions) {
      for (Map::Id& id : instruction.arguments) id = id == ~i ? ~0 : id == ~0 ? ~i : id;
    }
    inputs.insert(inputs.end(), others.begin() + 1, others.end());
    return product;
  }
  return nullptr;
}

}  // namespace

Rewrite FuseAttention(const Dataflow& flow, const Operation& operation) {
  const auto* softmax = operation.As<Softmax>();
  if (softmax == nullptr || softmax->takes_log) return Skip("it is no softmax");
  const int weights = operation.outputs[0];
  if (!flow.value(weights).is_float32()) return Skip("it is not float32");

  Attention attention = {.beta = softmax->beta};
  std::vector<int> inputs(3);
  const Operation* first = TakeScores(flow, operation.inputs[0], attention.scores, inputs);
  if (first == nullptr) return Skip("its input is not a product's alone");
  const MatMul& sizes = *first->As<MatMul>();
  if (sizes.columns != flow.value(weights).shape.dims().back()) return Skip("its rows are others");

  const Operation* second = flow.SoleReader(weights);
  if (ViewIn(second) != nullptr) second = flow.SoleReader(second->outputs[0]);
  if (second == nullptr || second->As<MatMul>() == nullptr ||
      !flow.value(second->outputs[0]).is_float32()) {
    return Skip("its output is not a product's alone");
  }
  const MatMul& mixing = *second->As<MatMul>();
  const auto query = SideOf(flow, *first, false), key = SideOf(flow, *first, true);
  auto mixed = SideOf(flow, *second, false), value = SideOf(flow, *second, true);
  // value^T x weights^T is the transpose of the usual result.
  const bool is_transposed = value && value->tensor == weights;
  if (is_transposed) std::swap(mixed, value);
  if (!query || !key || !mixed || !value || mixed->tensor != weights || value->tensor == weights ||
      mixed->view != View::Dense(flow.value(weights).count()) || mixing.depth != sizes.columns ||
      Count(mixing.batch) != Count(sizes.batch)) {
    return Skip("its two products do not line up");
  }

  attention.heads = Count(sizes.batch);
  attention.queries = sizes.rows;
  attention.keys = sizes.columns;
  attention.depth = sizes.depth;
  attention.value_depth = is_transposed ? mixing.rows : mixing.columns;
  attention.query = query->view;
  attention.key = key->view;
  attention.value = value->view;
  inputs[0] = query->tensor;
  inputs[1] = key->tensor;
  inputs[2] = value->tensor;

  const Operation* last = second;
  const int count = flow.value(second->outputs[0]).count();
  attention.output = is_transposed ? View::Transposing(attention.heads, mixing.rows, mixing.columns)
                                   : View::Dense(count);
  const Operation* next = flow.SoleReader(second->outputs[0]);
  if (const View* order = ViewIn(next); order != nullptr && order->count() == count) {
    const std::optional<View> inverse = order->Inverse();
    if (const auto placed = inverse ? attention.output.Through(*inverse) : std::nullopt) {
      attention.output = *placed;
      last = next;
    }
  }
  return Replace(flow, *last, std::move(attention), std::move(inputs), first->node);
}

}  // namespace flatrun
