#include "kernels/simd/products/dynamic_range.h"

#include <algorithm>

#include "kernels/simd/micro/target.h"

namespace flatrun::simd {
namespace {

class QuantizeRowsLayer final : public Layer {
 public:
  QuantizeRowsLayer(int value, int count, int length, const Levels& levels)
      : length_(length), levels_(levels) {
    rows = count;
    row_bytes = QuantizedRowBytes(length, levels.is_int16);
    inputs = {{value, length * sizeof(float)}};
    cost = (2.0 * length + 20) * count;
  }

  void Run(const Job& job) const override {
    CurrentTarget().QuantizeRows(job.input<float>(0, job.rows.begin * inputs[0].row_bytes), length_,
                                 job.rows.size(), length_, levels_,
                                 job.output(job.rows.begin * row_bytes));
  }

 private:
  int length_;
  Levels levels_;
};

// The MinMax of each line.
class RangeLayer final : public Layer {
 public:
  RangeLayer(int value, int lines, int length) {
    rows = lines;
    row_bytes = sizeof(MinMax);
    inputs = {{value, length * sizeof(float)}};
    cost = (1.0 * length + 40) * lines;
  }

  void Run(const Job& job) const override {
    const size_t line_bytes = inputs[0].row_bytes;
    for (int line = job.rows.begin; line < job.rows.end; ++line) {
      *job.output<MinMax>(line * row_bytes) = CurrentTarget().FindMinMax(
          job.input<float>(0, line * line_bytes), line_bytes / sizeof(float));
    }
  }
};

// The RowTerms of each image, from the ranges of its lines.
class TermsLayer final : public Layer {
 public:
  TermsLayer(int ranges, int images, int lines, const Levels& levels) : levels_(levels) {
    rows = images;
    row_bytes = sizeof(RowTerms);
    inputs = {{ranges, lines * sizeof(MinMax)}};
    cost = (2.0 * lines + 60) * images;
  }

  void Run(const Job& job) const override {
    const size_t bytes = inputs[0].row_bytes;
    for (int image = job.rows.begin; image < job.rows.end; ++image) {
      const MinMax range =
          CurrentTarget().FindMinMax(job.input<float>(0, image * bytes), bytes / sizeof(float));
      *job.output<RowTerms>(image * row_bytes) = CurrentTarget().TermsFor(range, levels_);
    }
  }

 private:
  Levels levels_;
};

class QuantizeLinesLayer final : public Layer {
 public:
  QuantizeLinesLayer(int value, int terms, int images, int lines, int length, const Levels& levels)
      : lines_(lines), length_(length), levels_(levels) {
    rows = images * lines;
    row_bytes = size_t{1} * length * (levels.is_int16 ? 2 : 1);
    inputs = {{value, length * sizeof(float)}, {terms}};
    cost = 1.0 * rows * length;
  }

  void Run(const Job& job) const override {
    for (int line = job.rows.begin, count = 0; line < job.rows.end; line += count) {
      count = std::min(lines_ - line % lines_, job.rows.end - line);
      CurrentTarget().QuantizeRun(
          job.input<float>(0, line * inputs[0].row_bytes), size_t{1} * count * length_,
          job.input<RowTerms>(1)[line / lines_], levels_, job.output(line * row_bytes));
    }
  }

 private:
  int lines_, length_;
  Levels levels_;
};

}  // namespace

int AddQuantizedRows(Lowering& lowering, int value, int rows, int length, const Levels& levels) {
  return lowering.AddOnce({value, length, levels.greatest}, [&] {
    return lowering.Add<QuantizeRowsLayer>(value, rows, length, levels);
  });
}

QuantizedImages AddQuantizedImages(Lowering& lowering, int value, int images, int lines,
                                   int line_length, const Levels& levels) {
  const int ranges = lowering.Add<RangeLayer>(value, images * lines, line_length);
  const int terms = lowering.Add<TermsLayer>(ranges, images, lines, levels);
  return {lowering.Add<QuantizeLinesLayer>(value, terms, images, lines, line_length, levels),
          terms};
}

}  // namespace flatrun::simd
