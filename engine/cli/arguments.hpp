// The grammar of the command line.
#pragma once

namespace scanjit::cli {

/// Does what the arguments ask for. Throws `BadUsage` if they make no sense.
void execute_arguments(int argc, const char* const* argv);

}  // namespace scanjit::cli
