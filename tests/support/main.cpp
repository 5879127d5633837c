// The entry point of every test program.
#define CATCH_CONFIG_RUNNER
#include "tests/support/catch.hpp"

#include <cstdio>
#include <cstdlib>

void scanjit::test::skip_program(const std::string& reason) {
  constexpr int kSkipped = 77;
  std::printf("skipped: %s\n", reason.c_str());
  std::fflush(stdout);
  std::_Exit(kSkipped);
}

int main(int argc, char** argv) { return Catch::Session().run(argc, argv); }
