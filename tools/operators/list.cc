// Prints a line of JSON for each registered kernel, from which table.mjs writes the manual's table.

#include <cstdio>
#include <string>

#include "kernels/ops/builtin_ops.h"
#include "kernels/simd/plan/rule.h"

int main() {
  for (const flatrun::OpEntry& entry : flatrun::BuiltinOps()) {
    const flatrun::Node node = {.op = entry.op,
                                .custom_name = entry.custom_name ? entry.custom_name : ""};
    std::printf(R"({"name": "%s", "isCustom": %s, "isTuned": %s, "inputs": [)",
                node.OpName().c_str(), node.is_custom() ? "true" : "false",
                flatrun::simd::RuleFor(node, entry.create()->description()) ? "true" : "false");
    const char* separator = "";
    for (const flatrun::Operand& operand : entry.create()->signature().inputs) {
      if (operand.name == nullptr) break;
      std::string types;
      AppendTo(types, operand.types);
      std::printf(R"(%s{"name": "%s", "types": "%s"})", separator, operand.name, types.c_str());
      separator = ", ";
    }
    std::puts("]}");
  }
}
