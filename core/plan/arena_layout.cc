#include "core/plan/arena_layout.h"

#include <algorithm>
#include <map>

#include "core/plan/planner.h"
#include "core/runtime/subgraph.h"

namespace flatrun {
namespace {

struct Use {
  int last_step = 0;
  int block = kAbsent;
  int target = kAbsent;  // The tensor from outside the stage whose memory it has.
};

bool IsReadOnce(const Subgraph& subgraph, const Subset& subset, int tensor) {
  int64_t reads = 0;
  for (const int node : subset.nodes) {
    reads += std::ranges::count(subgraph.graph().nodes[node].inputs, tensor);
  }
  return reads == 1;
}

// The input that a step may write this output over, or kAbsent. A delegate that optimises may get
// the two ends of a carried value in the same memory, and no others.
int Overwritable(const Subgraph& subgraph, const Step& step, int output) {
  const NodeState& state = subgraph.node(subgraph.tensor_state(output).producer);
  if (!state.may_run_in_place) return kAbsent;
  const int input = state.op.node().inputs[0];
  const TensorState& use = subgraph.tensor_state(input);
  const bool fits = (step.delegate == nullptr || (step.delegate->optimizes() && use.is_carried)) &&
                    use.may_be_overwritten && kByteSizedTypes.Has(state.op.input(0).type()) &&
                    IsReadOnce(subgraph, step.subset, input);
  return fits ? input : kAbsent;
}

}  // namespace

Status LayOutArena(Subgraph& subgraph, const Stage& stage, Plan& plan) {
  const int steps = static_cast<int>(plan.steps.size());
  std::map<int, Use> uses;
  for (int i = 0; i < steps; ++i) {
    const Subset& subset = plan.steps[i].subset;
    for (const std::vector<int>* ends : {&subset.inputs, &subset.outputs}) {
      for (const int tensor : *ends) {
        uses[tensor].last_step = subgraph.tensor_state(tensor).last_reader < stage.end ? i : steps;
      }
    }
  }

  // Each step's scratch, and then the tensors.
  std::vector<Block> blocks(steps);
  for (int i = 0; i < steps; ++i) {
    Step& step = plan.steps[i];
    // Keeps the sum of the sizes from wrapping round.
    if (step.scratch_bytes > UINT32_MAX)
      return OverLimit("a step needs {} bytes", step.scratch_bytes);
    blocks[i] = {step.scratch_bytes, i, i};
    for (const int output : step.subset.outputs) {
      const Tensor& tensor = subgraph.tensor(output);
      if (tensor.type() == Type::kString || tensor.info().is_variable) continue;
      const int input = Overwritable(subgraph, step, output);
      Use& use = uses[output];
      if (input == kAbsent || uses[input].last_step != i) {
        use.block = static_cast<int>(blocks.size());
        blocks.push_back({tensor.byte_size(), i, use.last_step});
      } else if (uses[input].block != kAbsent) {
        use.block = uses[input].block;
        blocks[use.block].last = use.last_step;
      } else {
        use.target = uses[input].target == kAbsent ? input : uses[input].target;
        plan.aliases.push_back({output, use.target});
        // An alias from an earlier stage has said so already.
        step.overwrites_state |= subgraph.tensor_state(use.target).is_carried;
      }
    }
  }

  for (Block& block : blocks) block.bytes += kArenaGap;
  plan.arena_bytes = PlanArena(blocks);
  for (int i = 0; i < steps; ++i) plan.steps[i].scratch_offset = blocks[i].offset;
  for (const auto& [tensor, use] : uses) {
    if (use.block != kAbsent) plan.homes.push_back({tensor, blocks[use.block].offset});
  }
  return Ok();
}

}  // namespace flatrun
