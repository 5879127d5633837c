// One call of iconv.
#include "engine/files/encoding.hpp"

#include <iconv.h>

#include <cstdint>

#include "engine/files/failure.hpp"

namespace scanjit::files {

Recoder::Recoder(std::string from, const char* to) : from_(std::move(from)) {
  iconv_t converter = iconv_open(to, from_.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    refuse_usage(fmt::format("there is no encoding '{}'; `iconv -l` lists them", from_));
  }
  converter_.reset(converter, iconv_close);
}

std::string Recoder::operator()(std::string_view bytes, std::string_view source) {
  std::string text(4 * bytes.size(), '\0');  // No character takes more, in UTF-8 or UTF-32.
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  if (unread > 0) iconv(converter_.get(), &in, &unread, &out, &room);
  if (unread > 0) refuse("{} holds text that is not {}", source, from_);
  text.resize(text.size() - room);
  return text;
}

}  // namespace scanjit::files
