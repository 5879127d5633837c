// Marks what libscanjit.so exports.
#pragma once

#define SCANJIT_API __attribute__((visibility("default")))

/// Renames a function in binaries, so that the loader refuses a caller that was built for other
/// layouts of the public structs. docs/development.md says when to raise the number.
#define SCANJIT_ABI __attribute__((abi_tag("abi3")))
