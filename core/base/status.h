#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "core/base/format.h"

namespace flatrun {

enum class Code : uint8_t {
  kOk,
  kInvalid,      // The model or an input is at fault.
  kUnsupported,  // flatrun is at fault.
  kLimit,        // Out of memory, or past a limit in limits.h.
  kTimeout,
  kCancelled,
  kFailed,     // A custom operator or a delegate gave up.
  kPaused,     // No failure: the host has work to do, and then resumes the run.
  kStateLost,  // An earlier run ended part-way through changing the state.
};

// Only a code, so that passing one on costs a single register. Like errno, the message belongs to
// the thread and is that of its latest failure.
class [[nodiscard]] Status {
 public:
  constexpr Status() = default;
  constexpr explicit Status(Code code) : code_(code) {}

  bool ok() const { return code_ == Code::kOk; }
  Code code() const { return code_; }
  static std::string& message();

  // Puts the place of a failure before its message.
  template <typename... Args>
  Status At(const char* format, const Args&... args) const {
    if (!ok()) Prepend(format, {args...});
    return *this;
  }

 private:
  static void Prepend(const char* format, std::initializer_list<FormatArg> args);

  Code code_ = Code::kOk;
};

constexpr Status Ok() { return {}; }

Status Fail(Code code, const char* format, std::initializer_list<FormatArg> args = {});

template <typename... Args>
[[gnu::always_inline]] inline Status Invalid(const char* format, const Args&... args) {
  return Fail(Code::kInvalid, format, {args...});
}

template <typename... Args>
[[gnu::always_inline]] inline Status Unsupported(const char* format, const Args&... args) {
  return Fail(Code::kUnsupported, format, {args...});
}

template <typename... Args>
[[gnu::always_inline]] inline Status OverLimit(const char* format, const Args&... args) {
  return Fail(Code::kLimit, format, {args...});
}

// A value, or the reason why there is none.
template <typename T>
struct [[nodiscard]] Result {
  Result(T result) : value(std::move(result)) {}
  Result(Status failure) : status(failure) {}

  Status status;
  T value{};
};

}  // namespace flatrun

#define FLATRUN_TRY(...)                                                          \
  do {                                                                            \
    if (const ::flatrun::Status tried = (__VA_ARGS__); !tried.ok()) return tried; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is a declaration.
#define FLATRUN_JOIN_TOKENS(a, b) a##b
#define FLATRUN_JOIN(a, b) FLATRUN_JOIN_TOKENS(a, b)
#define FLATRUN_TRY_ASSIGN(target, ...)                 \
  auto FLATRUN_JOIN(result_, __LINE__) = (__VA_ARGS__); \
  FLATRUN_TRY(FLATRUN_JOIN(result_, __LINE__).status);  \
  target = std::move(FLATRUN_JOIN(result_, __LINE__).value)
// NOLINTEND(bugprone-macro-parentheses)
