#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/ops/text/string_list.h"

namespace flatrun {

constexpr int32_t kNoCharacter = -1, kReplacementCharacter = 0xfffd;

// Removes the first character of a text that is not empty. If it is ill-formed, this removes its
// "maximal subpart" (Unicode, section 3.9), as TensorFlow does, and gives kNoCharacter. The C
// library's decoder needs a locale, and does not say how long that part is.
int32_t TakeCharacter(std::string_view& text);

bool IsScalarValue(int64_t code);
// `code` must be a scalar value.
Status AppendCharacter(StringList& out, int32_t code);

}  // namespace flatrun
