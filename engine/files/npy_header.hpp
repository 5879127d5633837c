// The header of a .npy file: `{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace scanjit::files {

struct NpyHeader {
  std::string descr{};
  bool fortran_order = false;
  std::vector<std::size_t> shape{};
};

/// Refuses anything else, naming `file`.
NpyHeader parse_npy_header(std::string_view text, std::string_view file);

}  // namespace scanjit::files
