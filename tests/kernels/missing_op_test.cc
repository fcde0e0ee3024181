#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

const OpCases kMissing(
    "MissingOperator",
    {
        {"IsNamed", "NoSuchOperator", {}, {F32({1})}, Fails("does not have: NoSuchOperator")},
        {"HasNoName", "", {}, {F32({1})}, Fails("does not have: CUSTOM")},
    });

}  // namespace
}  // namespace flatrun::test
