// An axis that TraceAxes opens gives the start of what the file's own size does, on the plain
// kernels. One that it cannot follow stays fixed.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "core/plan/trace_axes.h"
#include "tests/support/runner.h"

namespace flatrun::test {
namespace {

Literal Wave(const Ints& dims, double phase = 0) {
  Numbers values(Count(dims));
  for (size_t i = 0; i < values.size(); ++i) values[i] = std::sin(phase + 1.7 * i * i);
  return F32(dims, values).Within(1e-5);
}

// The first `length` along an axis.
Literal Cut(const Literal& whole, int axis, int length) {
  const Numbers all = whole.values();
  const int inner = Count(Dims(whole.dims).subspan(axis + 1));
  Numbers kept;
  for (int i = 0; i < std::ssize(all); ++i) {
    if (i / inner % whole.dims[axis] < length) kept.push_back(all[i]);
  }
  Ints dims = whole.dims;
  dims[axis] = length;
  return F32(dims, kept).Within(1e-5);
}

// Adds nodes whose outputs are float32, and whose declared shapes say nothing.
struct Sketch : ModelBuilder {
  int List(const Ints& values) {
    return graph.AddTensor(
        I32({static_cast<int>(values.size())}, {values.begin(), values.end()}).Constant());
  }
  int Constant(const Ints& dims) { return graph.AddTensor(Wave(dims, 1).Constant()); }
  int Op(const char* op, const Ints& operands, const OpOptions& options = {}) {
    return graph.Apply(op, options, operands, F32({1}));
  }
  int Reshape(int x, const Ints& dims) { return Op("RESHAPE", {x, List(dims)}); }
  int Transpose(int x, const Ints& order) { return Op("TRANSPOSE", {x, List(order)}); }
  int Join(const Ints& parts, int axis) {
    return Op("CONCATENATION", parts, {"ConcatenationOptions", {{"axis", axis}}});
  }
  int TimesTransposed(int a, int b) {
    return Op("BATCH_MATMUL", {a, b}, {"BatchMatMulOptions", {{"adj_y", true}}});
  }

  GraphBuilder& graph = AddGraph();
};

std::unique_ptr<Interpreter> Open(const ModelBuilder& builder, std::vector<InputAxis> wanted,
                                  const std::vector<CarriedEnds>& carried = {}) {
  const auto model = Read(builder.Finish()).value;
  InterpreterOptions options = OptionsFor(Backend::kCpu);
  options.carried = carried;
  Result<OpenAxes> open = TraceAxes(model, options, wanted);
  EXPECT_TRUE(open.status.ok()) << Status::message();
  options.open_axes = std::make_shared<OpenAxes>(std::move(open.value));
  return Interpreter::Create(model, options).value;
}

// For each input, a bit for each axis that is open.
Ints OpenBits(const Interpreter& interpreter, int subgraph = 0) {
  Subgraph& graph = interpreter.subgraph(subgraph);
  Ints bits;
  for (int i = 0; i < graph.input_count(); ++i) bits.push_back(graph.input(i).info().dynamic_axes);
  return bits;
}

constexpr int kStaysFixed = -1;

// Each reads x[6, 6], whose rows are wanted. All its sizes are 6, so they tell nothing apart.
const struct {
  const char* name;
  int (*build)(Sketch& s, int x);
  int output_axis;  // That the rows become.
} kCases[] = {
    {"heads",
     [](Sketch& s, int x) { return s.Transpose(s.Reshape(x, {1, 6, 2, 3}), {0, 2, 1, 3}); }, 2},
    {"merged and split again",
     [](Sketch& s, int x) {
       const int merged = s.Reshape(s.Transpose(s.Reshape(x, {6, 2, 3}), {1, 0, 2}), {12, 3});
       return s.Reshape(s.Op("FULLY_CONNECTED", {merged, s.Constant({6, 3}), -1}), {2, 6, 6});
     },
     1},
    {"joined along itself",
     [](Sketch& s, int x) { return s.Reshape(s.Join({x, x}, 0), {2, 6, 6}); }, 1},
    {"a shape in the options",
     [](Sketch& s, int x) {
       return s.Op("RESHAPE", {x}, {"ReshapeOptions", {{"new_shape", {6, 1, 6}}}});
     },
     0},
    {"a slice of another axis",
     [](Sketch& s, int x) { return s.Op("SLICE", {x, s.List({0, 2}), s.List({6, 3})}); }, 0},
    {"a strided slice of another axis",
     [](Sketch& s, int x) {
       return s.Op("STRIDED_SLICE", {x, s.List({0, 1}), s.List({6, 6}), s.List({1, 2})});
     },
     0},
    {"its first row",
     [](Sketch& s, int x) {
       return s.Op("SUB", {x, s.Op("SLICE", {x, s.List({0, 0}), s.List({1, 6})})});
     },
     0},
    {"a mean of each row",
     [](Sketch& s, int x) { return s.Reshape(s.Op("MEAN", {x, s.List({1})}), {1, 6}); }, 1},
    {"a broadcast", [](Sketch& s, int x) { return s.Op("BROADCAST_TO", {x, s.List({6, 6, 6})}); },
     1},
    {"a broadcast to meet it",
     [](Sketch& s, int x) {
       const int first = s.Op("SLICE", {x, s.List({0, 0}), s.List({1, 6})});
       return s.Join({x, s.Op("BROADCAST_TO", {first, s.List({6, 6})})}, 1);
     },
     0},
    {"a table by position", [](Sketch& s, int x) { return s.Op("ADD", {s.Constant({6, 6}), x}); },
     0},
    {"the columns of a product",
     [](Sketch& s, int x) { return s.TimesTransposed(s.Constant({6, 6}), x); }, 1},

    {"split in two", [](Sketch& s, int x) { return s.Reshape(x, {2, 3, 6}); }, kStaysFixed},
    {"mixed with the columns", [](Sketch& s, int x) { return s.Reshape(x, {4, 9}); }, kStaysFixed},
    {"a row in the middle",
     [](Sketch& s, int x) { return s.Op("SLICE", {x, s.List({4, 0}), s.List({1, 6})}); },
     kStaysFixed},
    {"reversed",
     [](Sketch& s, int x) {
       return s.Op("STRIDED_SLICE", {x, s.List({5, 0}), s.List({-7, 6}), s.List({-1, 1})});
     },
     kStaysFixed},
    {"a mean over it", [](Sketch& s, int x) { return s.Op("MEAN", {x, s.List({0})}); },
     kStaysFixed},
    {"one row more", [](Sketch& s, int x) { return s.Join({s.Constant({1, 6}), x}, 0); },
     kStaysFixed},
    {"the depth of a layer",
     [](Sketch& s, int x) {
       return s.Op("FULLY_CONNECTED", {s.Transpose(x, {1, 0}), s.Constant({6, 6}), -1});
     },
     kStaysFixed},
    {"the depth of a product with a constant",
     [](Sketch& s, int x) { return s.Op("BATCH_MATMUL", {s.Constant({6, 6}), x}); }, kStaysFixed},
    {"a node that is not understood",
     [](Sketch& s, int x) { return s.Op("REVERSE_V2", {x, s.List({0})}); }, kStaysFixed},
};

TEST(OpenAxes, FollowAnAxisOnlyWhereThatIsSure) {
  for (const auto& [name, build, output_axis] : kCases) {
    SCOPED_TRACE(name);
    Sketch sketch;
    const Literal x = Wave({6, 6});
    sketch.graph.outputs = {build(sketch, sketch.graph.AddInput(x))};
    const Result<Literals> whole = RunModel(sketch.Write(), {x}, Backend::kReference);
    ASSERT_TRUE(whole.status.ok()) << Status::message();
    const auto interpreter = Open(sketch, {{.subgraph = 0, .tensor = 0, .axis = 0}});
    ASSERT_EQ(OpenBits(*interpreter), Ints{output_axis == kStaysFixed ? 0 : 1});
    for (const int rows : output_axis == kStaysFixed ? Ints{} : Ints{4, 1, 6, 4}) {
      ExpectOutputs(Invoke(*interpreter, {Cut(x, 0, rows)}),
                    {Cut(whole.value[0], output_axis, rows)});
    }
  }
}

TEST(OpenAxes, KeepASliceOfTheLastRowAtTheEnd) {
  Sketch sketch;
  const int x = sketch.graph.AddInput(F32({6, 3}));
  sketch.graph.outputs = {sketch.Op("SLICE", {x, sketch.List({5, 1}), sketch.List({1, 2})})};
  const auto interpreter = Open(sketch, {{.subgraph = 0, .tensor = 0, .axis = 0}});
  for (const int rows : {4, 1, 6}) {
    ExpectOutputs(Invoke(*interpreter, {F32({rows, 3}, Iota(3 * rows))}),
                  {F32({1, 2}, {3.0 * rows - 1, 3.0 * rows})});
  }
}

// One layer of attention with two queries to a head, as LiteRT's exporter writes it. Its inputs are
// x[rows, 16], the mask, a corner in each cache, and then the caches, which are carried.
constexpr int kRows = 8, kKeys = 40, kDepth = 8;
enum : uint8_t { kX, kMask, kKeyCorner, kValueCorner, kKeyCache, kValueCache };

struct Decoder : Sketch {
  Decoder() {
    for (const Literal& input : {F32({kRows, 2 * kDepth}), F32({1, kRows, kKeys}), I32({3}),
                                 I32({3}), F32({1, kKeys, kDepth}), F32({1, kDepth, kKeys})}) {
      graph.AddInput(input);
    }
    const int fresh = Reshape(Op("FULLY_CONNECTED", {kX, Constant({kDepth, 2 * kDepth}), -1}),
                              {1, kRows, kDepth});
    keys = Op("DYNAMIC_UPDATE_SLICE", {kKeyCache, fresh, kKeyCorner});
    values = Op("DYNAMIC_UPDATE_SLICE", {kValueCache, Transpose(fresh, {0, 2, 1}), kValueCorner});
    const int queries =
        Reshape(Transpose(Reshape(kX, {kRows, 2, kDepth}), {1, 0, 2}), {1, 2 * kRows, kDepth});
    const int scores = Op("ADD", {TimesTransposed(queries, keys), Join({kMask, kMask}, 1)});
    const int weights = Op("SOFTMAX", {scores}, {"SoftmaxOptions", {{"beta", 1.0}}});
    graph.outputs = {Reshape(TimesTransposed(weights, values), {2, kRows, kDepth}), keys, values};
  }

  std::vector<CarriedEnds> carried() const {
    return {{0, 0, kKeyCache, keys}, {1, 0, kValueCache, values}};
  }

  int keys, values;
};

// Feeds `rows` tokens from position `start`, with a mask of so many `keys`.
Result<Literals> Step(Interpreter& interpreter, int start, int rows, int keys) {
  Numbers mask(size_t{1} * rows * keys);
  for (int i = 0; i < rows * keys; ++i) mask[i] = i % keys > start + i / keys ? -1e38 : 0;
  return Invoke(interpreter, {Cut(Wave({kRows, 2 * kDepth}, start), 0, rows),
                              F32({1, rows, keys}, mask), I32({3}, {0, 1.0 * start, 0}),
                              I32({3}, {0, 0, 1.0 * start}), F32({1, 1, 1}), F32({1, 1, 1})});
}

const std::vector<InputAxis> kRowsAndKeys = {{0, kMask, 1, 0}, {0, kMask, 2, 6}};

TEST(OpenAxes, FeedFewerRowsToACacheThatGrows) {
  const Decoder decoder;
  const auto interpreter = Open(decoder, kRowsAndKeys, decoder.carried());
  EXPECT_EQ(OpenBits(*interpreter), (Ints{0b1, 0b110, 0, 0, 0b10, 0b100}));
  InterpreterOptions plain = OptionsFor(Backend::kReference);
  plain.carried = decoder.carried();
  const auto reference = Load(decoder.Write(), plain).value;
  for (const auto [start, rows, keys] :
       {std::array{0, 5, 6}, {5, 1, 6}, {6, 8, 20}, {14, 3, 17}, {17, 8, kKeys}}) {
    SCOPED_TRACE(start);
    if (start > 0) ASSERT_TRUE(interpreter->ResizeCarried(keys).ok()) << Status::message();
    const Result<Literals> got = Step(*interpreter, start, rows, keys);
    ASSERT_TRUE(got.status.ok()) << Status::message();
    const Literal want = Cut(Step(*reference, start, kRows, kKeys).value[0], 1, rows);
    EXPECT_EQ(Difference(got.value[0], want), "");
    EXPECT_EQ(interpreter->carried(1).shape(), (Shape{1, kDepth, keys}));
  }
  ASSERT_TRUE(interpreter->Reset().ok());
  ExpectFailure(Step(*interpreter, 0, 2, kKeys).status, "ADD");
  EXPECT_TRUE(Step(*interpreter, 0, 2, 6).status.ok()) << Status::message();
}

TEST(OpenAxes, KeepACacheThatCannotGrow) {
  const Decoder decoder;
  const auto interpreter = Open(decoder, kRowsAndKeys, decoder.carried());
  ASSERT_TRUE(Step(*interpreter, 0, 3, 6).status.ok());
  const Result<Literals> before = Step(*interpreter, 3, 2, 6);
  EXPECT_EQ(interpreter->ResizeCarried(1 << 30).code(), Code::kLimit);
  ExpectOutputs(Step(*interpreter, 3, 2, 6), before.value);
}

TEST(OpenAxes, FixACarriedValueThatAnySignatureFixes) {
  Decoder decoder;
  GraphBuilder& other = decoder.AddGraph();
  const int cache = other.AddInput(F32({1, kKeys, kDepth}));
  const int axis = other.AddTensor(I32({1}, {1}).Constant());
  other.outputs = {other.Apply("REVERSE_V2", {}, {cache, axis}, F32({1, kKeys, kDepth}))};
  decoder.signatures = {{"other", 1}};
  std::vector<CarriedEnds> carried = decoder.carried();
  carried.push_back({0, 1, cache, other.outputs[0]});
  EXPECT_EQ(OpenBits(*Open(decoder, kRowsAndKeys, carried)), (Ints{0b1, 0b10, 0, 0, 0, 0}));
}

TEST(OpenAxes, LeaveACarriedValueToAnAxisThatHasALength) {
  const Decoder decoder;
  EXPECT_EQ(OpenBits(*Open(decoder, {{0, kMask, 2, 0}}, decoder.carried())), Ints(6));
}

}  // namespace
}  // namespace flatrun::test
