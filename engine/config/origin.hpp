// Where in its file a config entry was written.
#pragma once

#include "engine/config/document.hpp"
#include "scanjit/config.hpp"

namespace scanjit {

struct ConfigEntry::Origin {
  std::shared_ptr<const config::Document> document;
  config::Node table;
};

}  // namespace scanjit
