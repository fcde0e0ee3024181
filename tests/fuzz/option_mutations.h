#pragma once

#include "tests/fuzz/dice.h"
#include "tests/support/op_options.h"

namespace flatrun::test {

// Changes a field of the table, which the schema describes; or the custom options.
void MutateOptions(Dice& dice, OpOptions& options);

}  // namespace flatrun::test
