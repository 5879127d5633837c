// Holds a whole plan to the loop that it came from.
#pragma once

#include "tests/analysis/support/reference.hpp"

namespace scanjit::test {

/// Scans `rows` with maps of several lengths and shapes, and gives the number of failed seams.
/// Fails the test if a scan in which none failed is not the loop, or if a delay remembers too much.
int check_against_loop(const analysis::Plan& plan, const Rows& rows);

}  // namespace scanjit::test
