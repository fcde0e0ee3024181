#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/function_ref.h"
#include "core/graph/graph.h"

namespace flatrun {

// The attributes in a Flex node's NodeDef. TensorFlow may leave out one that has its default value,
// so each reader takes that value.
class FlexAttributes {
 public:
  // Fails if the options hold no well-formed NodeDef. No options at all are no attributes.
  static Result<FlexAttributes> Read(const Node& node);

  bool Has(std::string_view name) const { return Find(name).data() != nullptr; }
  int64_t Int(std::string_view name, int64_t absent = 0) const;
  bool Bool(std::string_view name, bool absent = false) const;
  float Float(std::string_view name, float absent = 0) const;
  std::string_view Text(std::string_view name, std::string_view absent = {}) const;
  // Fails if it is absent, or names a type that no tensor of ours has.
  Result<Type> ElementType(std::string_view name) const;
  // Empty if it is absent. Refuses more than kMaxRank values, or one that is no int32.
  Result<Shape> Ints(std::string_view name) const;
  // These two visit each item of a list.
  void ForEachFloat(std::string_view name, FunctionRef<void(float)> visit) const;
  void ForEachText(std::string_view name, FunctionRef<void(std::string_view)> visit) const;

  std::string_view node_name() const;

 private:
  // The serialised AttrValue, or null.
  std::string_view Find(std::string_view name) const;

  std::string_view node_def_;
};

}  // namespace flatrun
