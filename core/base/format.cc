#include "core/base/format.h"

#include <algorithm>
#include <array>
#include <cstdio>

namespace flatrun {
namespace {

constexpr size_t kLongestText = 200;
constexpr size_t kLongestList = 32;

template <typename T>
void AppendNumber(std::string& out, const char* format, T value) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::snprintf(digits.data(), digits.size(), format, value));
}

}  // namespace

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
  AppendNumber(out, "%lld", static_cast<long long>(arg.integer_));
}

void FormatArg::AppendReal(std::string& out, const FormatArg& arg) {
  AppendNumber(out, "%g", arg.real_);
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
