#pragma once

// Stands in for RE2's own header, whose messages would link iostreams and write to stderr. RE2
// reports each failure through its results as well.

#include <cstdlib>

#include "util/util.h"

namespace flatrun {

struct DiscardedLog {
  template <typename T>
  const DiscardedLog& operator<<(const T& /*part*/) const {
    return *this;
  }
};

}  // namespace flatrun

#define LOG(severity) \
  while (false) flatrun::DiscardedLog()
#define CHECK(condition) \
  while (!(condition)) std::abort(), flatrun::DiscardedLog()
#define CHECK_EQ(a, b) CHECK((a) == (b))
#define DCHECK(condition) LOG(DFATAL)
#define DCHECK_EQ(a, b) LOG(DFATAL)
#define DCHECK_NE(a, b) LOG(DFATAL)
#define DCHECK_GE(a, b) LOG(DFATAL)
#define DCHECK_LE(a, b) LOG(DFATAL)
