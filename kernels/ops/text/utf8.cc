#include "kernels/ops/text/utf8.h"

#include <array>

namespace flatrun {

int32_t TakeCharacter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xc2 || lead > 0xf4) return kNoCharacter;
  const int trailing = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
  // The second byte's range rules out overlong forms, surrogates, and codes past U+10FFFF.
  int least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  int most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  int32_t code = lead & (0x3f >> trailing);
  for (int i = 0; i < trailing; ++i, least = 0x80, most = 0xbf) {
    const int byte = text.empty() ? 0 : static_cast<uint8_t>(text.front());
    if (byte < least || byte > most) return kNoCharacter;
    code = code << 6 | (byte & 0x3f);
    text.remove_prefix(1);
  }
  return code;
}

bool IsScalarValue(int64_t code) {
  return code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

Status AppendCharacter(StringList& out, int32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  std::array<char, 4> bytes{};
  for (int i = trailing; i > 0; --i, code >>= 6) bytes[i] = static_cast<char>(0x80 | (code & 0x3f));
  bytes[0] = static_cast<char>(std::array{0, 0xc0, 0xe0, 0xf0}[trailing] | code);
  return out.Append(std::string_view(bytes.data(), trailing + 1));
}

}  // namespace flatrun
