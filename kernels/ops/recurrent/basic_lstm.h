#pragma once

#include "core/runtime/op_context.h"

namespace flatrun {

// The LSTM operator's BASIC kernel type, whose operands are quite unlike the full one's.
Status PrepareBasicLstm(OpContext& op);
Status RunBasicLstm(OpContext& op);

}  // namespace flatrun
