// Assertions on the status that a C function returns.
#pragma once

#include <string>

#include "scanjit/scanjit.h"
#include "tests/support/catch.hpp"

namespace scanjit::test {

inline void check_ok(scanjit_status status) {
  INFO(scanjit_error_message());
  REQUIRE(status == SCANJIT_OK);
}

inline void check_refused(scanjit_status status, const std::string& part) {
  CHECK(status == SCANJIT_ERROR_ARGUMENT);
  CHECK_THAT(scanjit_error_message(), contains(part));
}

}  // namespace scanjit::test
