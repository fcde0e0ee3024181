// The linear attention of Qwen3.5, by the gated delta rule (Yang, Kautz and Hatamizadeh, 2024).
// Each head has a matrix S that maps keys to values, and each step does:
//   S = exp(g) S;   S += k (beta (v - S^T k))^T;   output = S^T q

#include <algorithm>
#include <cmath>

#include "kernels/ops/common/blocks.h"
#include "kernels/ops/common/lanes.h"
#include "kernels/ops/op.h"

namespace flatrun {
namespace {

// row = fade * row + weight * addend, and then sums += factor * row.
[[gnu::flatten]] void UpdateRow(float* row, float fade, float weight, const float* addend,
                                float factor, float* sums, int width) {
  for (int i = 0; i < width; i += kLanes) {
    const int left = width - i;
    const Lanes<float> x = fade * LoadLanes(row + i, left) + weight * LoadLanes(addend + i, left);
    StoreLanes<float>(row + i, x, left);
    StoreLanes<float>(sums + i, LoadLanes(sums + i, left) + factor * x, left);
  }
}

struct GatedDeltaUpdate {
  static constexpr Signature kSignature = {.inputs = {{{"query", Type::kFloat32},
                                                       {"key", Type::kFloat32},
                                                       {"value", Type::kFloat32},
                                                       {"beta", Type::kFloat32},
                                                       {"gate", Type::kFloat32},
                                                       {"state", Type::kFloat32}}},
                                           .outputs = 2};

  static Status Prepare(OpContext& op) {
    const auto [query, key, value, beta, gate, state] = op.inputs<6>();
    if (key.rank() != 4 || value.rank() != 4 || query.shape() != key.shape() ||
        key.dim(0) != value.dim(0) || key.dim(2) != value.dim(2) || key.dim(1) == 0 ||
        value.dim(1) % key.dim(1) != 0) {
      return Invalid(
          "{}, {} and {} must be [batch, heads, steps, depth], where whole groups of "
          "value heads share a key head",
          query, key, value);
    }
    const Shape steps = {value.dim(0), value.dim(1), value.dim(2)};
    const Shape matrices = {value.dim(0), value.dim(1), key.dim(3), value.dim(3)};
    if (beta.shape() != steps || gate.shape() != steps || state.shape() != matrices) {
      return Invalid("{} and {} must be {}, and {} must be {}", beta, gate, steps.dims(), state,
                     matrices.dims());
    }
    op.RequestScratch(uint64_t{sizeof(float)} * value.dim(3));
    FLATRUN_TRY(op.SetOutput(0, Type::kFloat32, value.shape()));
    return op.SetOutput(1, Type::kFloat32, matrices);
  }

  static Status Run(OpContext& op) {
    const auto [query, key, value, beta, gate, state] = op.inputs<6>();
    const int steps = value.dim(2), depth = key.dim(3), width = value.dim(3);
    const int group = value.dim(1) / key.dim(1);
    std::copy_n(state.data<float>(), state.count(), op.output(1).data<float>());
    auto* delta = op.scratch<float>();
    Pacer pacer(op);
    for (int n = 0; n < beta.count() && width > 0; ++n) {
      const int head = n / steps, key_at = (head / group * steps + n % steps) * depth;
      const float *q = query.data<float>() + key_at, *k = key.data<float>() + key_at;
      const float* v = value.data<float>() + n * width;
      float* matrix = op.output(1).data<float>() + head * depth * width;
      float* out = op.output(0).data<float>() + n * width;
      const float fade = std::exp(gate.data<float>()[n]);
      std::copy_n(v, width, delta);
      std::fill_n(out, width, 0);
      for (int i = 0; i < depth; ++i) {
        UpdateRow(matrix + i * width, fade, 0, out, -k[i], delta, width);
      }
      for (int i = 0; i < depth; ++i) {
        UpdateRow(matrix + i * width, 1, k[i] * beta.data<float>()[n], delta, q[i], out, width);
      }
      FLATRUN_TRY(pacer.Spend((int64_t{depth} + 1) * width));
    }
    return Ok();
  }
};

}  // namespace

FLATRUN_CUSTOM_OP(gated_delta_update, GatedDeltaUpdate{});

}  // namespace flatrun
