#include "kernels/ops/recurrent/recurrence.h"

#include <algorithm>

#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/reals.h"
#include "kernels/ops/layers/workspace.h"
#include "kernels/ops/recurrent/vectors.h"

namespace flatrun {
namespace {

int Width(const Tensor* sequence) { return sequence == nullptr ? 0 : sequence->dims().back(); }

}  // namespace

const Tensor& Recurrence::InputOf(const OpContext& op, bool backward) const {
  return backward && aux_input != nullptr && !has_aux_weights ? *aux_input : op.input(0);
}

Status Recurrence::Prepare(OpContext& op, Cells cells) {
  const Tensor& input = op.input(0);
  FLATRUN_TRY(ExpectRank(input, is_sequence ? 3 : 2));
  FLATRUN_TRY(ExpectScale(input));
  const Dims outer = input.dims().first(input.rank() - 1);
  steps_ = is_sequence ? outer[time_major ? 0 : 1] : 1;
  batch_ = outer[is_sequence && time_major ? 1 : 0];
  if (has_aux_weights && aux_input == nullptr) return Invalid("its auxiliary input is missing");
  if (aux_input != nullptr) {
    FLATRUN_TRY(ExpectRank(*aux_input, 3));
    if (aux_input->type() != input.type() || !SameDims(aux_input->dims().first(2), outer)) {
      return Invalid("auxiliary input {} does not match {}", *aux_input, input);
    }
  }
  const int outputs = cells[1] == nullptr || merges_outputs ? 1 : 2;
  if (op.output_count() != outputs) {
    return Invalid("it has {} outputs, not {}", op.output_count(), outputs);
  }
  int64_t scratch_count = 0, width = 0;
  for (int i = 0; i < 2 && cells[i] != nullptr; ++i) {
    Cell& cell = *cells[i];
    const int inputs = Width(&InputOf(op, i == 1)), aux = has_aux_weights ? Width(aux_input) : 0;
    FLATRUN_TRY(cell.Prepare(op, {batch_, inputs, aux}));
    if (cell.outputs == 0) return Invalid("its weights have no units");
    scratch_count = std::max(scratch_count, cell.scratch_count + inputs + aux);
    width = cell.outputs + (merges_outputs ? width : 0);
    FLATRUN_TRY(op.SetOutput(i % outputs, input.type(), {outer, width}));
    FLATRUN_TRY(ExpectScale(op.output(i % outputs)));
  }
  RequestWorkspace(op, Type::kFloat32, {}, scratch_count);
  return Ok();
}

Status Recurrence::Run(OpContext& op, Cells cells) const {
  if (op.output(0).count() == 0) return Ok();
  FLATRUN_TRY(RunCell(op, *cells[0], false));
  return cells[1] == nullptr ? Ok() : RunCell(op, *cells[1], true);
}

Status Recurrence::RunCell(OpContext& op, const Cell& cell, bool backward) const {
  const Tensor &input = InputOf(op, backward), *aux = has_aux_weights ? aux_input : nullptr;
  Tensor& output = op.output(backward ? op.output_count() - 1 : 0);
  const int width = Width(&output), offset = backward ? width - cell.outputs : 0;
  Workspace<float> workspace(op);
  const std::span input_room = workspace.Take(Width(&input)), aux_room = workspace.Take(Width(aux));
  float* scratch = workspace.Take(cell.scratch_count).data();
  for (int step = 0; step < steps_; ++step) {
    const int time = backward ? steps_ - 1 - step : step;
    for (int entry = 0; entry < batch_; ++entry) {
      FLATRUN_TRY(op.Poll());
      const int row = time_major ? time * batch_ + entry : entry * steps_ + time;
      const float* result =
          cell.Step(op, entry, ReadRow(op, input, row, input_room),
                    aux == nullptr ? nullptr : ReadRow(op, *aux, row, aux_room), scratch);
      WriteReals(output, row * width + offset, std::span(result, cell.outputs));
    }
  }
  return Ok();
}

}  // namespace flatrun
