// The C API's options and requests, as those of C++.
#pragma once

#include <memory>

#include "scanjit/engine.hpp"
#include "scanjit/scanjit.h"

namespace scanjit::c {

struct OwnedRequest {
  Request request;
  std::unique_ptr<MemoryResource> resource;  ///< What `request.scratch` may point to.
};

/// Null options are the defaults.
EngineOptions from_c(const scanjit_engine_options* given);
Options from_c(const scanjit_options* given);
MutableColumn column(const scanjit_column& given, std::string_view name);
std::optional<Column> optional_column(const scanjit_column& given, std::string_view name);
Window from_c(const scanjit_window* given);
OwnedRequest from_c(const scanjit_request* given);
Gradients from_c(const scanjit_gradients* given);
const Scan& scan_of(const scanjit_scan* scan);

}  // namespace scanjit::c
