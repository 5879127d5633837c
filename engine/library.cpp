// The shared library's identity.
#include "scanjit/device.hpp"

const char* scanjit::version() { return SCANJIT_VERSION; }
