// Runs the command that the arguments name, and turns its failure into an exit status.
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <new>
#include <system_error>

#include "engine/cli/arguments.hpp"
#include "engine/cli/failure.hpp"

namespace scanjit::cli {
namespace {

enum class Status : std::uint8_t { Done, BadInput, BadUsage, SystemFailure };

Status report(Status status, const char* message) {
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

Status report_usage(const char* message) {
  std::fprintf(stderr, "error: %s\nRun with --help for the options.\n", message);
  return Status::BadUsage;
}

Status execute(int argc, const char* const* argv) {
  try {
    execute_arguments(argc, argv);
    return Status::Done;
  } catch (const BadUsage& error) {
    return report_usage(error.what());
  } catch (const Error& error) {
    if (error.code() == "usage") return report_usage(error.diagnostics().front().message.c_str());
    std::fprintf(stderr, "%s\n", error.what());
    const bool bad_input =
        error.kind() == Error::Kind::Operator || error.kind() == Error::Kind::Argument;
    return bad_input ? Status::BadInput : Status::SystemFailure;
  } catch (const std::system_error& error) {
    // A reader such as `head` has seen enough, which is no news to the user.
    if (error.code() == std::errc::broken_pipe) return Status::SystemFailure;
    return report(Status::SystemFailure, error.what());
  } catch (const std::bad_alloc&) {
    return report(Status::SystemFailure, "out of memory");
  } catch (const std::exception& error) {
    return report(Status::SystemFailure, error.what());
  }
}

}  // namespace
}  // namespace scanjit::cli

int main(int argc, char** argv) {
  // A write that fails has to return, so that what was half written can be removed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(scanjit::cli::execute(argc, argv));
}
