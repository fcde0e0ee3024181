#pragma once

#include <flatbuffers/flatbuffers.h>

#include <string>

#include "tests/support/op_options.h"

namespace flatrun::test {

// A table, with its tag in whichever of the two unions has it.
struct WrittenOptions {
  flatbuffers::Offset<void> first, second;
  int first_tag = 0, second_tag = 0;
};

// Looks names up in the binary schema. One that is not there fails the test.
WrittenOptions WriteOptions(flatbuffers::FlatBufferBuilder& builder, const OpOptions& options);

// The BuiltinOperator of that name, or else CUSTOM.
int OperatorCodeOf(const std::string& name);

}  // namespace flatrun::test
