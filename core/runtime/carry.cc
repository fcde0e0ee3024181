#include "core/runtime/carry.h"

namespace flatrun {
namespace {

bool IsStillInInput(const Carried& carried) {
  const auto [value, input, output] = carried;
  if (output == nullptr || output == input) return true;
  return input != nullptr && input->byte_size() > 0 && output->bytes() == input->bytes();
}

}  // namespace

Status LendToInputs(std::span<const Carried> all) {
  for (const auto [value, input, output] : all) {
    if (input != nullptr) FLATRUN_TRY(input->SetShapeLike(*value));
  }
  TakeBack(all);
  return Ok();
}

// While a value is lent, its tensor holds the input's spare buffer, which no output reads. So the
// copies are right even if the subgraph hands its inputs on in another order.
Status TakeFromOutputs(std::span<const Carried> all) {
  for (const Carried& carried : all) {
    if (!IsStillInInput(carried)) FLATRUN_TRY(carried.value->CopyFrom(*carried.output));
  }
  for (const Carried& carried : all) {
    if (IsStillInInput(carried)) carried.value->SwapData(*carried.input);
  }
  return Ok();
}

void TakeBack(std::span<const Carried> all) {
  for (const auto [value, input, output] : all) {
    if (input != nullptr) value->SwapData(*input);
  }
}

}  // namespace flatrun
