#pragma once

// The kernels that serve an alias where its twin does not: as a rule, on float64, complex numbers,
// plain integers and strings. They are apart from the builtin ones, which every page downloads.

#include <memory>

#include "core/runtime/kernel.h"

namespace flatrun::flex {

// In functions.cc.
std::unique_ptr<Kernel> WideNeg();
std::unique_ptr<Kernel> WideSquare();
std::unique_ptr<Kernel> WideSqrt();
std::unique_ptr<Kernel> WideRsqrt();
std::unique_ptr<Kernel> WideExp();
std::unique_ptr<Kernel> WideLog();
std::unique_ptr<Kernel> WideSin();
std::unique_ptr<Kernel> WideCos();
std::unique_ptr<Kernel> WideTanh();
std::unique_ptr<Kernel> WideSigmoid();
std::unique_ptr<Kernel> WideRelu();
std::unique_ptr<Kernel> WideRelu6();
std::unique_ptr<Kernel> WideLeakyRelu();
std::unique_ptr<Kernel> WideElu();
std::unique_ptr<Kernel> WidePow();
std::unique_ptr<Kernel> SignKeepingNan();
std::unique_ptr<Kernel> RoundIntegers();
std::unique_ptr<Kernel> TruncateDivReals();

// In other_types.cc.
std::unique_ptr<Kernel> CompareComplex();
std::unique_ptr<Kernel> WideSoftmax();
std::unique_ptr<Kernel> RangeOfReals();
std::unique_ptr<Kernel> SelectStrings();

// Beside the kernels of their families.
std::unique_ptr<Kernel> AddStrings();
std::unique_ptr<Kernel> RunningProduct();
std::unique_ptr<Kernel> ExactMatMul();
std::unique_ptr<Kernel> AdjointMatMul();
std::unique_ptr<Kernel> WideMaxPool();
std::unique_ptr<Kernel> BilinearToFloat();
std::unique_ptr<Kernel> BicubicToFloat();

}  // namespace flatrun::flex
