#include "core/base/status.h"

namespace flatrun {

std::string& Status::message() {
  thread_local std::string latest;
  return latest;
}

void Status::Prepend(const char* format, std::initializer_list<FormatArg> args) {
  std::string place;
  AppendFormat(place, format, args);
  message().insert(0, place + ": ");
}

Status Fail(Code code, const char* format, std::initializer_list<FormatArg> args) {
  std::string text;
  AppendFormat(text, format, args);
  Status::message().swap(text);
  return Status(code);
}

}  // namespace flatrun
