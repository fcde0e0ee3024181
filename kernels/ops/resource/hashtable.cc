// Tables from keys to values, which are filled once, and a lookup in a constant one.

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <string>

#include "core/base/sort.h"
#include "core/graph/options.h"
#include "kernels/ops/common/axes.h"
#include "kernels/ops/common/held_tensor.h"
#include "kernels/ops/common/lists.h"
#include "kernels/ops/common/mover.h"
#include "kernels/ops/op.h"
#include "kernels/ops/resource/handle.h"

namespace flatrun {
namespace {

constexpr Operand kKeys = {"keys", {kIndexTypes, Type::kString}};

bool IsBefore(const Tensor& a, int i, const Tensor& b, int j) {
  return a.type() == Type::kString ? a.StringAt(i) < b.StringAt(j) : a.IndexAt(i) < b.IndexAt(j);
}

// The index in `keys` of wanted[i], or kAbsent. `order` sorts the keys; null if they are sorted.
int Search(const Tensor& keys, const int* order, int count, const Tensor& wanted, int i) {
  for (int low = 0, high = count; low < high;) {
    const int middle = low + (high - low) / 2, key = order == nullptr ? middle : order[middle];
    if (IsBefore(keys, key, wanted, i)) {
      low = middle + 1;
    } else if (IsBefore(wanted, i, keys, key)) {
      high = middle;
    } else {
      return key;
    }
  }
  return kAbsent;
}

struct Table : Object {
  static constexpr char kKind = 0;

  Table(Type key_type, Type value_type, Allocator& allocator)
      : Object(&kKind), keys(key_type, allocator), values(value_type, allocator) {}

  HeldTensor keys, values;
  Buffer order;  // The index of the first of each distinct key, sorted by key.
  int size = 0;
};

Result<std::string> TableKey(const OpContext& op) {
  return Format("table {}", op.options<schema::HashtableOptions>().table_id());
}

// Null until it is imported.
Result<const Table*> TableOf(const OpContext& op) {
  FLATRUN_TRY_ASSIGN(Object* const resource, ResourceOf(op));
  return Object::Cast<Table>(resource);
}

// Only the first import counts.
struct Import {
  static constexpr Signature kSignature = {{kHandle, kKeys, {"values", kValueTypes}}, 0, kStateful};
  std::shared_ptr<Table> of_constants;  // It outlives a reset, since it would be built the same.

  static Status Prepare(OpContext& op) {
    const Tensor &keys = op.input(1), &values = op.input(2);
    return keys.shape() == values.shape() ? Ok() : Invalid("{} does not match {}", keys, values);
  }

  Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const Object* resource, ResourceOf(op));
    if (resource != nullptr) return Ok();
    std::shared_ptr<Table> table = of_constants;
    if (table == nullptr) {
      FLATRUN_TRY_ASSIGN(table, Build(op));
    }
    if (op.input(1).info().is_constant && op.input(2).info().is_constant) of_constants = table;
    op.state().Set(IdOf(op), std::move(table));
    return Ok();
  }

  static Result<std::shared_ptr<Table>> Build(const OpContext& op) {
    const Tensor &keys = op.input(1), &values = op.input(2);
    auto table = std::make_shared<Table>(keys.type(), values.type(), op.allocator());
    FLATRUN_TRY(table->keys.CopyFrom(keys));
    FLATRUN_TRY(table->values.CopyFrom(values));
    FLATRUN_TRY(table->order.Reserve(op.allocator(), uint64_t{sizeof(int)} * keys.count()));
    const std::span order(table->order.data<int>(), keys.count());
    const auto before = [&keys](int a, int b) { return IsBefore(keys, a, keys, b); };
    std::iota(order.begin(), order.end(), 0);
    SortIndices(order, before);
    for (const int key : order) {
      if (table->size == 0 || before(order[table->size - 1], key)) order[table->size++] = key;
    }
    return table;
  }
};

struct Find {
  static constexpr Signature kSignature = {
      {kHandle, kKeys, {"default", kValueTypes}}, 1, kStateful};

  static Status Prepare(OpContext& op) {
    FLATRUN_TRY(ExpectScalarLike(op.input(2), op.output(0)));
    return op.SetOutput(0, op.input(2).type(), op.input(1).shape());
  }

  static Status Run(OpContext& op) {
    const Tensor &wanted = op.input(1), &fallback = op.input(2);
    FLATRUN_TRY_ASSIGN(const Table* table, TableOf(op));
    if (table == nullptr) return Invalid("{} names no table that was imported", op.input(0));
    if (table->keys.type() != wanted.type() || table->values.type() != fallback.type()) {
      return Invalid("the table maps {} to {}, not {} to {}", table->keys.type(),
                     table->values.type(), wanted.type(), fallback.type());
    }
    Mover mover(op);
    for (int i = 0; i < wanted.count(); ++i) {
      const int found = Search(table->keys, table->order.data<int>(), table->size, wanted, i);
      mover.Copy(found == kAbsent ? fallback : table->values, {std::max(found, 0), i, 1});
    }
    return mover.Finish();
  }
};

struct Size {
  static constexpr Signature kSignature = {{kHandle}, 1, kStateful};

  static Status Prepare(OpContext& op) { return SetIndexOutput(op, 0, {1}); }

  static Status Run(OpContext& op) {
    FLATRUN_TRY_ASSIGN(const Table* table, TableOf(op));
    WriteIndex(op.output(0), 0, table == nullptr ? 0 : table->size);
    return Ok();
  }
};

// The row of `values` for each wanted one of the ascending `keys`, or zeros; and which were found.
struct SortedLookup {
  static constexpr Signature kSignature = {
      {{{"lookups", Type::kInt32}, {"keys", Type::kInt32}, {"values", kValueTypes}}}, 2};

  static Status Prepare(OpContext& op) {
    const auto [wanted, keys, values] = op.inputs<3>();
    FLATRUN_TRY(ExpectRank(wanted, 1));
    if (values.rank() == 0 || values.dim(0) != keys.count()) {
      return Invalid("{} must have a row for each of {}", values, keys);
    }
    FLATRUN_TRY(op.SetOutput(0, values.type(), {wanted.count(), values.dims().subspan(1)}));
    return op.SetOutput(1, Type::kUInt8, wanted.shape());
  }

  static Status Run(OpContext& op) {
    const auto [wanted, keys, values] = op.inputs<3>();
    const int row = Count(values.dims().subspan(1));
    Mover mover(op);
    mover.Fill(nullptr);
    for (int i = 0; i < wanted.count(); ++i) {
      const int found = Search(keys, nullptr, keys.count(), wanted, i);
      op.output(1).data<uint8_t>()[i] = found == kAbsent ? 0 : 1;
      if (found != kAbsent) mover.Copy(values, {found * row, i * row, row});
    }
    return mover.Finish();
  }
};

}  // namespace

FLATRUN_OP(HASHTABLE, Handle{TableKey});
FLATRUN_OP(HASHTABLE_IMPORT, Import{});
FLATRUN_OP(HASHTABLE_FIND, Find{});
FLATRUN_OP(HASHTABLE_SIZE, Size{});
FLATRUN_OP(HASHTABLE_LOOKUP, SortedLookup{});

}  // namespace flatrun
