// Text from one encoding to another.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace scanjit::files {

class Recoder {
 public:
  /// The names are iconv's. One that it does not know is refused.
  Recoder(std::string from, const char* to);

  /// Refuses bytes that are not in the encoding, naming their `source`.
  std::string operator()(std::string_view bytes, std::string_view source);

 private:
  std::string from_;
  std::shared_ptr<void> converter_;
};

}  // namespace scanjit::files
