#pragma once

// Functions of `count` floats, each by itself.

#include <cstddef>

namespace flatrun::simd {

using UnaryKernel = void (*)(const float* in, size_t count, float* out);

void Abs(const float* in, size_t count, float* out);
void Negate(const float* in, size_t count, float* out);
void Square(const float* in, size_t count, float* out);
void Sqrt(const float* in, size_t count, float* out);
void InverseSqrt(const float* in, size_t count, float* out);
void Exp(const float* in, size_t count, float* out);
void Log(const float* in, size_t count, float* out);
void Sin(const float* in, size_t count, float* out);
void Cos(const float* in, size_t count, float* out);
void Logistic(const float* in, size_t count, float* out);
void Silu(const float* in, size_t count, float* out);
void Gelu(const float* in, size_t count, float* out);
void TanhGelu(const float* in, size_t count, float* out);

void LeakyRelu(const float* in, size_t count, float alpha, float* out);

}  // namespace flatrun::simd
