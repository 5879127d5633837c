// Types, scalars and diagnostics: the parts of the public API that need no engine.
#include <cmath>
#include <cstdint>
#include <limits>

#include "scanjit/error.hpp"
#include "scanjit/types.hpp"
#include "tests/support/catch.hpp"

namespace scanjit {
namespace {

template <class T>
using Limits = std::numeric_limits<T>;

template <class T>
void check_type(const std::string& name) {
  CHECK(std::string(to_string(type_of<T>)) == name);
  CHECK(type_named(name) == type_of<T>);
  CHECK(size_of(type_of<T>) == sizeof(T));
  CHECK(Scalar(Limits<T>::lowest()).template as<T>() == Limits<T>::lowest());
}

TEST_CASE("types have NumPy's names") {
  check_type<bool>("bool");
  check_type<std::int8_t>("int8");
  check_type<std::int16_t>("int16");
  check_type<std::int32_t>("int32");
  check_type<std::int64_t>("int64");
  check_type<std::uint8_t>("uint8");
  check_type<std::uint16_t>("uint16");
  check_type<std::uint32_t>("uint32");
  check_type<std::uint64_t>("uint64");
  check_type<float>("float32");
  check_type<double>("float64");
  CHECK_FALSE(type_named("float"));
}

TEST_CASE("a scalar becomes an integer only if it is one and fits") {
  CHECK(Scalar(-128).as<std::int8_t>() == std::int8_t{-128});
  CHECK(Scalar(3.0).as<int>() == 3);
  CHECK(Scalar(-0x1p63).as<std::int64_t>() == Limits<std::int64_t>::min());
  CHECK(Scalar(Limits<std::int64_t>::max()).as<std::uint64_t>() == (1ULL << 63) - 1);
  CHECK_FALSE(Scalar(128).to(Type::Int8));
  CHECK_FALSE(Scalar(-1).to(Type::UInt64));
  CHECK_FALSE(Scalar(1ULL << 63).to(Type::Int64));
  CHECK_FALSE(Scalar(0x1p63).to(Type::Int64));
  CHECK_FALSE(Scalar(0x1p64).to(Type::UInt64));
  CHECK_FALSE(Scalar(2.5).to(Type::Int32));
  CHECK_FALSE(Scalar(Limits<double>::quiet_NaN()).to(Type::Int32));
  CHECK_FALSE(Scalar(Limits<float>::infinity()).to(Type::Int64));
}

TEST_CASE("16-bit floats round to even, and print as the shortest text that reads back") {
  const auto through = [](double value, Type type) { return Scalar(value).to(type)->as<double>(); };
  CHECK(type_named("bfloat16") == Type::BFloat16);
  CHECK(size_of(Type::Float16) == 2);
  CHECK(through(2049, Type::Float16) == 2048);
  CHECK(through(2051, Type::Float16) == 2052);
  CHECK(through(0x1.8p-25, Type::Float16) == 0x1p-24);
  CHECK(through(65519, Type::Float16) == 65504);
  CHECK_FALSE(Scalar(65520).to(Type::Float16));
  CHECK(through(-259, Type::BFloat16) == -260);
  CHECK(to_string(*Scalar(0.1).to(Type::Float16)) == "0.1");
  CHECK(to_string(*Scalar(-Limits<float>::infinity()).to(Type::BFloat16)) == "-inf");

  const std::uint16_t bits = 0x3FC0;
  CHECK(Scalar(Type::Float16, &bits).as<float>() == 1.9375F);
  CHECK(Scalar(Type::BFloat16, &bits).as<float>() == 1.5F);
}

TEST_CASE("only 0 and 1 become bool") {
  CHECK(Scalar(0).as<bool>() == false);
  CHECK(Scalar(1.0).as<bool>() == true);
  CHECK(Scalar(true).as<float>() == 1.0F);
  CHECK_FALSE(Scalar(2).to(Type::Bool));
  CHECK_FALSE(Scalar(-1).to(Type::Bool));
  CHECK_FALSE(Scalar(0.5).to(Type::Bool));

  const std::uint8_t byte = 0x80;
  CHECK(Scalar(Type::Bool, &byte).as<int>() == 1);
}

TEST_CASE("floating-point types round once, and refuse overflow") {
  CHECK(Scalar(0.1).as<float>() == 0.1F);
  // Rounding through double would make this a tie, and then round it down.
  CHECK(Scalar((1LL << 60) + (1LL << 36) + 1).as<float>() == 0x1p60F + 0x1p37F);
  CHECK(Scalar(-Limits<double>::infinity()).as<float>() == -Limits<float>::infinity());
  CHECK(std::isnan(Scalar(Limits<double>::quiet_NaN()).as<float>().value_or(0)));
  CHECK(std::signbit(Scalar(-0.0).as<float>().value_or(0)));
  CHECK_FALSE(Scalar(1e39).to(Type::Float32));
}

TEST_CASE("a scalar prints as the shortest text that reads back") {
  CHECK(to_string(Scalar(0.1F)) == "0.1");
  CHECK(to_string(Scalar(double{0.1F})) == "0.10000000149011612");
  CHECK(to_string(Scalar(std::int8_t{-65})) == "-65");
  CHECK(to_string(Scalar(Limits<std::uint64_t>::max())) == "18446744073709551615");
  CHECK(to_string(Scalar(true)) == "true");
}

TEST_CASE("an error's text has every diagnostic, with what is known of its place") {
  const Error located(Error::Kind::Operator,
                      {{Severity::Error, "syntax", "expected ';'", "ema.cpp", 2, 3, "ab\n  ^"},
                       {Severity::Note, "hint", "about it all", "ema.cpp"}});
  CHECK(std::string(located.what()) ==
        "ema.cpp:2:3: error: expected ';'\nab\n  ^\nema.cpp: note: about it all");
  CHECK(located.code() == "syntax");

  const Error plain(Error::Kind::Argument, "column-type", "wrong type");
  CHECK(std::string(plain.what()) == "error: wrong type");
  CHECK(plain.code() == "column-type");
  CHECK(plain.kind() == Error::Kind::Argument);
}

}  // namespace
}  // namespace scanjit
