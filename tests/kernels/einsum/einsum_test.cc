#include "tests/support/op_cases.h"

namespace flatrun::test {
namespace {

OpOptions Equation(const char* text) { return FlexAttributes("Einsum", {{"equation", text}}); }

const Literal kSquare = F32({2, 2}, {1, 2, 3, 4});
const Literal kDigits = F32({2}, {10, 1});

const OpCases kEinsum(
    "Einsum",
    {
        {"Transposed",
         "FlexEinsum",
         Equation("ij,jk->ki"),
         {kSquare, kSquare},
         F32({2, 2}, {7, 15, 10, 22})},
        {"Trace", "FlexEinsum", Equation("ii->"), {kSquare}, F32({}, {5})},
        {"OntoTheDiagonal", "FlexEinsum", Equation("i->ii"), {kDigits}, F32({2, 2}, {10, 0, 0, 1})},
        {"SummedAway", "FlexEinsum", Equation("ij,k->k"), {kSquare, kDigits}, F32({2}, {100, 10})},
        {"EllipsisBroadcasts",
         "FlexEinsum",
         Equation("i...,...i->..."),
         {F32({2, 2, 1}, {1, 2, 3, 4}), F32({2, 2}, {10, 1, 1, 10})},
         F32({2, 2}, {13, 31, 24, 42})},
        {"Int64IsExact",
         "FlexEinsum",
         Equation("i,i->"),
         {I64({2}, {1LL << 60, 1}), I64({2}, {2, 3})},
         I64({}, {(1LL << 61) + 3})},
        {"Complex",
         "FlexEinsum",
         Equation("i,i->i"),
         {C64({1}, {1, 2}), C64({1}, {3, 4})},
         C64({1}, {-5, 10})},
        {"NothingToSum", "FlexEinsum", Equation("ij->i"), {F16({2, 0})}, F16({2}, {0, 0})},
        {"SizesDiffer",
         "FlexEinsum",
         Equation("i,i->"),
         {kDigits, F32({1})},
         Fails("must have the size 2")},
        {"WrongRank", "FlexEinsum", Equation("ijk->"), {kSquare}, Fails("does not fit")},
        {"OneTermForTwo",
         "FlexEinsum",
         Equation("i->i"),
         {kDigits, kDigits},
         Fails("does not fit 2 inputs")},
        {"NewLabel", "FlexEinsum", Equation("i->j"), {kDigits}, Fails("on no input")},
        {"LostEllipsis", "FlexEinsum", Equation("...i->i"), {kSquare}, Fails("must keep the axes")},
        {"DotGeneral",
         "STABLEHLO_DOT_GENERAL",
         {"StablehloDotGeneralOptions",
          {{"lhs_batching_dimensions", Ints{1}},
           {"rhs_batching_dimensions", Ints{0}},
           {"lhs_contracting_dimensions", Ints{0}},
           {"rhs_contracting_dimensions", Ints{2}}}},
         {kSquare, F32({2, 2, 2}, {10, 1, 1, 10, 1, 0, 0, 1})},
         F32({2, 2}, {13, 31, 2, 4})},
        {"DotGeneralNoSuchAxis",
         "STABLEHLO_DOT_GENERAL",
         {"StablehloDotGeneralOptions",
          {{"lhs_contracting_dimensions", Ints{2}}, {"rhs_contracting_dimensions", Ints{0}}}},
         {kSquare, kSquare},
         Fails("not distinct axes")},
    });

}  // namespace
}  // namespace flatrun::test
