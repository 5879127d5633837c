// Marks what libscanjit.so exports.
#pragma once

#define SCANJIT_API __attribute__((visibility("default")))
