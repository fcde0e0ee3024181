#include "kernels/simd/micro/fourier.h"

#include "kernels/simd/micro/vector.h"

namespace flatrun::simd::FLATRUN_ISA {
namespace {

// A complex number in each lane.
struct Point {
  FLATRUN_INLINE Point operator+(Point z) const { return {real + z.real, imaginary + z.imaginary}; }
  FLATRUN_INLINE Point operator-(Point z) const { return {real - z.real, imaginary - z.imaginary}; }
  FLATRUN_INLINE Point operator*(Point z) const {
    return {real * z.real - imaginary * z.imaginary, real * z.imaginary + imaginary * z.real};
  }

  VecF32 real, imaginary;
};

FLATRUN_INLINE Point RootAt(const FourierArgs& args, int k) {
  return {Splat(args.roots[2 * k]), Splat(args.roots[2 * k + 1])};
}

// Point j is x[2j] + i x[2j + 1]. It goes where the bits of j, reversed, say.
void ReadSignals(const FourierArgs& args, const float* in, int signals, Point* points) {
  const int count = args.length / 2, shift = std::countl_zero<uint32_t>(count - 1);
  for (int j = 0; j < count; ++j) {
    Point& point = points[__builtin_bitreverse32(j) >> shift];
    point = {};
    const float* x = in + 2 * j;
    for (int lane = 0; lane < signals && 2 * j < args.samples; ++lane, x += args.stride) {
      auto* const parts = reinterpret_cast<float*>(&point) + lane;
      parts[0] = x[0];
      parts[kLanes] = 2 * j + 1 < args.samples ? x[1] : 0;
    }
  }
}

// Cooley and Tukey's method: each pass joins pairs of transforms of `span` points.
void JoinHalves(const FourierArgs& args, Point* points) {
  const int count = args.length / 2;
  for (int span = 1, root_step = count; span < count; span *= 2, root_step /= 2) {
    for (int k = 0; k < span; ++k) {
      const Point root = RootAt(args, k * root_step);
      for (Point* z = points + k; z < points + count; z += 2 * span) {
        const Point even = z[0], odd = z[span] * root;
        z[0] = even + odd;
        z[span] = even - odd;
      }
    }
  }
}

// The spectra of the even and the odd samples are told apart by their symmetry, and then joined.
void Unpair(const FourierArgs& args, Point* points) {
  const int count = args.length / 2;
  const VecF32 half = Pinned(0.5F);
  points[count] = points[0];
  for (int k = 0; k <= count / 2; ++k) {
    const Point z = points[k], mirror = points[count - k];
    const Point even = {(z.real + mirror.real) * half, (z.imaginary - mirror.imaginary) * half};
    const Point odd =
        Point{(z.imaginary + mirror.imaginary) * half, (mirror.real - z.real) * half} *
        RootAt(args, k);
    points[k] = even + odd;
    points[count - k] = {even.real - odd.real, odd.imaginary - even.imaginary};
  }
}

}  // namespace

void TransformReals(const FourierArgs& args, const float* in, int signals, std::byte* room,
                    float* out) {
  auto* const points = reinterpret_cast<Point*>(room);
  ReadSignals(args, in, signals, points);
  JoinHalves(args, points);
  Unpair(args, points);
  for (int lane = 0; lane < signals; ++lane) {
    const float* parts = reinterpret_cast<const float*>(points) + lane;
    for (int k = 0; k <= args.length / 2; ++k, parts += 2 * kLanes, out += 2) {
      out[0] = parts[0];
      out[1] = parts[kLanes];
    }
  }
}

}  // namespace flatrun::simd::FLATRUN_ISA
