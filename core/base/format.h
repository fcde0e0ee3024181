#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace flatrun {

// Text from a file may hold anything: it is cut short, and control characters become '?'.
void AppendTo(std::string& out, std::string_view text);
void AppendTo(std::string& out, std::span<const int32_t> list);

// One argument of Format: a number, text, or anything with an AppendTo overload.
class FormatArg {
 public:
  template <typename T>
  FormatArg(const T& value) {
    if constexpr (std::is_floating_point_v<T>) {
      real_ = value;
      append_ = AppendReal;
    } else if constexpr (requires(std::string& out) { AppendTo(out, value); }) {
      object_ = &value;
      append_ = AppendObject<T>;
    } else {
      integer_ = static_cast<int64_t>(value);
      append_ = AppendInteger;
    }
  }
  FormatArg(const char* text) : object_(text), append_(AppendText) {}

  void Append(std::string& out) const { append_(out, *this); }

 private:
  static void AppendInteger(std::string& out, const FormatArg& arg);
  static void AppendReal(std::string& out, const FormatArg& arg);
  static void AppendText(std::string& out, const FormatArg& arg);
  template <typename T>
  static void AppendObject(std::string& out, const FormatArg& arg) {
    AppendTo(out, *static_cast<const T*>(arg.object_));
  }

  union {
    int64_t integer_;
    double real_;
    const void* object_;
  };
  void (*append_)(std::string&, const FormatArg&);
};

// Writes a number as "%g" does, and returns its length.
int WriteReal(double value, char* text, size_t room);

// Replaces each "{}" by the next argument.
void AppendFormat(std::string& out, const char* format, std::initializer_list<FormatArg> args);

template <typename... Args>
std::string Format(const char* format, const Args&... args) {
  std::string out;
  AppendFormat(out, format, {args...});
  return out;
}

}  // namespace flatrun
