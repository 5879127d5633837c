// How the command fails, beside the errors of the library and of its files.
#pragma once

#include <stdexcept>

#include "engine/files/failure.hpp"

namespace scanjit::cli {

// The command is written in the terms of that layer: tables, columns and their messages.
using namespace files;

/// The command line is wrong, whatever the operator and the data are.
class BadUsage : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace scanjit::cli
