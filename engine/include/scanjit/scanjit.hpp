// scanjit: the sequential step of a loop, as a C++ string, becomes a parallel segmented scan.
#pragma once

#include "scanjit/analysis.hpp"    // IWYU pragma: export
#include "scanjit/array.hpp"       // IWYU pragma: export
#include "scanjit/column.hpp"      // IWYU pragma: export
#include "scanjit/config.hpp"      // IWYU pragma: export
#include "scanjit/device.hpp"      // IWYU pragma: export
#include "scanjit/engine.hpp"      // IWYU pragma: export
#include "scanjit/error.hpp"       // IWYU pragma: export
#include "scanjit/explain.hpp"     // IWYU pragma: export
#include "scanjit/keys.hpp"        // IWYU pragma: export
#include "scanjit/request.hpp"     // IWYU pragma: export
#include "scanjit/scan.hpp"        // IWYU pragma: export
#include "scanjit/scratch.hpp"     // IWYU pragma: export
#include "scanjit/segments.hpp"    // IWYU pragma: export
#include "scanjit/stream.hpp"      // IWYU pragma: export
#include "scanjit/summariser.hpp"  // IWYU pragma: export
#include "scanjit/times.hpp"       // IWYU pragma: export
#include "scanjit/types.hpp"       // IWYU pragma: export
#include "scanjit/warm.hpp"        // IWYU pragma: export
