#include "core/base/format.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace flatrun {
namespace {

constexpr size_t kLongestText = 200;
constexpr size_t kLongestList = 32;

}  // namespace

// Weak, since the npm package's binaries ask JavaScript, and so need no printf.
[[gnu::weak]] int WriteReal(double value, char* text, size_t room) {
  return std::snprintf(text, room, "%g", value);
}

void AppendTo(std::string& out, std::string_view text) {
  for (const char c : text.substr(0, kLongestText)) {
    out += static_cast<unsigned char>(c) < ' ' || c == '\x7f' ? '?' : c;
  }
  if (text.size() > kLongestText) out += "...";
}

void AppendTo(std::string& out, std::span<const int32_t> list) {
  out += '[';
  for (size_t i = 0; i < std::min(list.size(), kLongestList); ++i) {
    AppendFormat(out, i == 0 ? "{}" : ",{}", {list[i]});
  }
  out += list.size() > kLongestList ? ",...]" : "]";
}

void FormatArg::AppendInteger(std::string& out, const FormatArg& arg) {
  out += std::to_string(arg.integer_);
}

void FormatArg::AppendReal(std::string& out, const FormatArg& arg) {
  std::array<char, 32> digits{};
  out.append(digits.data(), WriteReal(arg.real_, digits.data(), digits.size()));
}

void FormatArg::AppendText(std::string& out, const FormatArg& arg) {
  AppendTo(out, static_cast<const char*>(arg.object_));
}

void AppendFormat(std::string& out, const char* format, std::initializer_list<FormatArg> args) {
  const FormatArg* next = args.begin();
  for (; *format != '\0'; ++format) {
    if (format[0] == '{' && format[1] == '}' && next != args.end()) {
      (next++)->Append(out);
      ++format;
    } else {
      out += *format;
    }
  }
}

}  // namespace flatrun
