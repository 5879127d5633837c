// What the runtime's tests share.
#pragma once

#include "runtime/failure.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::test {

/// Checks that `call` throws a `Failure` of that cause, whose message has `part`.
template <class Call>
void check_failure(runtime::Failure::Cause cause, const std::string& part, Call call) {
  try {
    call();
    FAIL_CHECK("no failure that mentions " << part);
  } catch (const runtime::Failure& failure) {
    CHECK_THAT(failure.what(), contains(part));
    CHECK(failure.cause() == cause);
  }
}

}  // namespace scanjit::test
