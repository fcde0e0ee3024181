#pragma once

#include <cstddef>

#include "kernels/simd/micro/recode.h"
#include "kernels/simd/plan/layer.h"

namespace flatrun::simd {

// A layer that maps each element of one input by itself, whatever the shape.
class FlatLayer : public Layer {
 public:
  // `vector_cost` is the instructions for four elements.
  FlatLayer(int value, size_t count, size_t in_size, size_t out_size, double vector_cost);

  void Run(const Job& job) const final;

 private:
  static constexpr size_t kRowElements = 64;

  virtual void Map(const std::byte* in, size_t count, std::byte* out) const = 0;

  size_t count_, in_size_, out_size_;
};

class RecodeLayer final : public FlatLayer {
 public:
  RecodeLayer(int value, const Coding& from, int count, const Finish& finish);

 private:
  void Map(const std::byte* in, size_t count, std::byte* out) const override;

  Coding from_;
  Finish finish_;
};

class CopyLayer final : public FlatLayer {
 public:
  CopyLayer(int value, size_t bytes) : FlatLayer(value, bytes, 1, 1, 0.5) {}

 private:
  void Map(const std::byte* in, size_t count, std::byte* out) const override;
};

}  // namespace flatrun::simd
