// Which entries of a linear map are known to be zero or one, however many rows it stands for.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/algebra/linear_form.hpp"

namespace scanjit::analysis {

enum class Entry : std::uint8_t { Zero, One, Varies };

/// Shaped as a Matrix. Only the entries that vary take up fields, so a sum carries one word.
using Pattern = std::vector<std::vector<Entry>>;

/// The most specific pattern that fits `row` and every composition of maps that it fits.
/// `holds_state` makes room in the offsets for any state, as a reset needs.
Pattern closed_pattern(const Matrix& row, const Semiring& semiring, bool holds_state);

}  // namespace scanjit::analysis
