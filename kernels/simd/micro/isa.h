#pragma once

// This folder is compiled once for each instruction set, into the namespace that FLATRUN_ISA names.
// All other code is compiled once, and reaches it through a Target.

#ifndef FLATRUN_ISA
#define FLATRUN_ISA baseline
#endif

namespace flatrun::simd::FLATRUN_ISA {

// The 4-byte words of a vector.
#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif

// The vector registers that a tile is sized for. V8 has 15 to give on x64.
#if defined(__AVX512F__) || defined(__aarch64__)
constexpr int kRegisters = 32;
#elif defined(__AVX2__)
constexpr int kRegisters = 16;
#else
constexpr int kRegisters = 15;
#endif

// Whether floats have a tile of 6 rows x 2 vectors, which has no room for a product that is not
// fused.
#ifdef __wasm_relaxed_simd__
constexpr bool kHasTallTile = true;
#else
constexpr bool kHasTallTile = kRegisters > 15;
#endif

// Whether 3 x 3 fits, and there may be an int8 dot product. Node 20 loads all of a step's operands
// first, and then only 4 x 2 does.
#if defined(__wasm__) && !defined(__wasm_relaxed_simd__)
constexpr bool kHasWideTile = false, kMayHaveInt8Dot = false;
#else
constexpr bool kHasWideTile = true, kMayHaveInt8Dot = true;
#endif

// Whether storing a part of a vector costs no more than storing all of it.
#ifdef __AVX512F__
constexpr bool kHasMaskedStores = true;
#else
constexpr bool kHasMaskedStores = false;
#endif

// The vectors of the widest panel of weights.
constexpr int kWidestPanel = kRegisters == 32 ? 4 : 3;

}  // namespace flatrun::simd::FLATRUN_ISA
