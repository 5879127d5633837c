// What is outside the operator language or its limits is refused, at the right place.
#include <fmt/format.h>

#include <string>

#include "analysis/frontend/frontend.hpp"
#include "tests/support/catch.hpp"

namespace scanjit::analysis {
namespace {

Diagnostic refusal_of(const std::string& source) {
  try {
    lower(source, {.file = "op.cpp"});
  } catch (const Refusal& refusal) {
    return refusal.diagnostics().front();
  }
  return {.code = "accepted"};
}

// `source` is one line, with `@` before the place that the error must point to.
void check_refusal(const std::string& code, std::string source) {
  INFO(source);
  const std::size_t place = source.find('@');
  const Diagnostic error = refusal_of(source.erase(place, 1));
  INFO(error.message);
  CHECK(error.code == code);
  CHECK(error.location.line == 1);
  CHECK(error.location.column == static_cast<int>(place) + 1);
}

std::string in_step(const std::string& statements) {
  return "int step(int s, int x) { " + statements + " return s; }";
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  while (count-- > 0) result += text;
  return result;
}

TEST_CASE("an error has its place and an excerpt") {
  const Diagnostic error = refusal_of("int step(int s) {\n\treturn s + price;\n}");
  CHECK(error.code == "syntax");
  CHECK_THAT(error.message, test::contains("undeclared identifier 'price'"));
  CHECK(error.location.file == "op.cpp");
  CHECK(error.location.line == 2);
  CHECK(error.location.column == 13);
  CHECK(error.location.excerpt == "\treturn s + price;\n\t           ^~~~~");
}

TEST_CASE("errors follow #line") {
  const Location place =
      refusal_of("\n#line 40 \"model.dsl\"\n\n" + in_step("asm(\"\");")).location;
  CHECK(place.file == "model.dsl");
  CHECK(place.line == 41);
  CHECK(refusal_of("#line 7\noops oops").location.file == "op.cpp");
  CHECK(refusal_of("#line 7\noops oops").location.line == 7);
}

TEST_CASE("Clang's errors are placed in the operator") {
  check_refusal("syntax", "int step(int s) { return s;@");
  check_refusal("syntax", "int step(int s) { if (s) return 1; @}");
  check_refusal("syntax", in_step("s = x@++ + x++;"));
  check_refusal("syntax", "struct P {}; " + in_step("std::@max(P{}, P{});"));
  check_refusal("syntax", "struct S { S(int); int a; }; S step(S @s) { return s; }");
}

TEST_CASE("errors in the short forms point into the user's text") {
  check_refusal("syntax", "acc @% x");
  check_refusal("syntax", "acc + @root(x)");
  check_refusal("syntax", "acc +@");
  check_refusal("syntax", "[](int o) { return o + @x; }");
  check_refusal("unbounded-loop", "[](int o) { @while (o) o /= 2; return o; }");
  check_refusal("signature", "@[](auto o) { return o; }");
  CHECK(refusal_of("float k = 1;").code == "no-step");
}

TEST_CASE("an operator cannot reach outside itself") {
  check_refusal("include", "#include @<vector>\n" + in_step(""));
  check_refusal("include", "#include @\"helpers.hpp\"\n" + in_step(""));
  check_refusal("include", "#embed @\"table.bin\"\n" + in_step(""));
  CHECK(refusal_of("#include __FILE__\n" + in_step("")).location.line == 1);
  check_refusal("pointer", in_step("@int* p = &s;"));
  check_refusal("pointer", in_step("std::array<int, 2> a{}; s = *(@a.begin() + 1);"));
  check_refusal("pointer", "int f(int a[2]) { return a[0]; }" + in_step("int a[2]; s = f(@a);"));
  check_refusal("pointer", "int step(int s, const int* @x) { return s; }");
  check_refusal("unsupported", in_step("s = @reinterpret_cast<float&>(x);"));
  check_refusal("asm", in_step("@asm(\"nop\");"));
  check_refusal("undefined-function", "int rand(); " + in_step("s = @rand();"));
  check_refusal("undefined-function", "float sqrtf(float); " + in_step("s = @sqrtf(x);"));
  check_refusal("static-local", in_step("@static int calls = 0;"));
  check_refusal("global-write", "int k = 1; " + in_step("@k += x;"));
  check_refusal("dangling-reference", "int& f() { int a = 1; return a; }" + in_step("s = @f();"));
}

TEST_CASE("an operator cannot run for ever") {
  check_refusal("recursion", "int f(int n) { return n ? @f(n - 1) : 0; }" + in_step("s = f(x);"));
  check_refusal("unbounded-loop", in_step("@while (x) x /= 2;"));
  check_refusal("unbounded-loop", in_step("@for (;;) {}"));
  check_refusal("unbounded-loop", in_step("@for (int i = 0; i < max(x, 8); ++i) s ^= i;"));
  check_refusal("unsupported", in_step("again: if (x) @goto again;"));
}

TEST_CASE("types and statements outside the language are refused") {
  check_refusal("unsupported-type", "struct @V { virtual void f(); }; " + in_step("V v;"));
  check_refusal("unsupported-type", "union @U { int a; float b; }; " + in_step("U u;"));
  check_refusal("unsupported-type", "struct @D { ~D() {} }; " + in_step("D();"));
  check_refusal("unsupported-type", "struct B { int @a : 3; }; " + in_step("B b;"));
  check_refusal("unsupported-type", in_step("s = @2.0L * x;"));
  check_refusal("unsupported", in_step("switch (x) { case 0: break; { @case 1: s = 2; } }"));
  check_refusal("not-constant", "float k = 1; const float @j = 2 * k; " + in_step("s = j;"));
}

TEST_CASE("signatures are checked") {
  CHECK(refusal_of("").code == "no-step");
  CHECK(refusal_of("").location.line == 0);
  check_refusal("signature", "void @step(int s) {}");
  check_refusal("signature", "auto @step(auto s) { return s; }");
  check_refusal("signature", "auto @emit = [](auto s) { return -s; };" + in_step(""));
  check_refusal("signature", "int @emit(int& s) { return s++; }" + in_step(""));
  check_refusal("signature", "int @init(int x) { return x; }" + in_step(""));
  check_refusal("signature", "struct P { int a; }; P @init() { return {}; }" + in_step(""));
  check_refusal("column-type", "int first(float @x) { return x; }" + in_step(""));
  check_refusal("duplicate-name", "struct S { int a[1], a_0; }; void step(S& @s) {}");
  check_refusal("signature", "int @keep(int s) { return s; }" + in_step(""));
}

TEST_CASE("templates and types cannot multiply without end") {
  const auto refused = [](const std::string& source) {
    const Diagnostic error = refusal_of(source + in_step(""));
    return error.code == "too-large" && error.location.line == 1;
  };
  CHECK(refused(
      "template <int N, long K> struct F { static const int v = F<N - 1, 2 * K>::v + F<N - 1, 2 * "
      "K + 1>::v; };"
      "template <long K> struct F<0, K> { static const int v = 1; }; const int v = F<40, 1>::v;"));
  CHECK(
      refused("template <int N, long K> int f() { if constexpr (N == 0) return 1; else return f<N "
              "- 1, 2 * K>() + f<N - 1, 2 * K + 1>(); }"
              "int g() { return f<40, 1>(); }"));
  CHECK(refused("template <class T> struct F { typename F<pair<T, T>>::type a; }; F<int> f;"));
  std::string structs = "struct A0 { int a = 1; };";
  std::string aliases = "using A0 = int;";
  for (int i = 1; i <= 40; ++i) {
    structs += fmt::format("struct A{} {{ A{} a, b; }};", i, i - 1);
    aliases += fmt::format("using A{0} = pair<A{1}, A{1}>;", i, i - 1);
  }
  CHECK(refused(structs + "constexpr A40 a{};"));
  CHECK(refusal_of(aliases + "int f(A40& a) { return a; }").code == "too-large");
}

TEST_CASE("limits hold before the stack or memory runs out") {
  const auto code_of = [](const std::string& source) { return refusal_of(source).code; };
  CHECK(code_of(std::string(1 << 20, ' ') + in_step("")) == "too-large");
  CHECK(code_of("void step(float (&s)[257]) {}") == "too-large");
  CHECK(code_of(
            "void step(float (&s)[66'000]) {} int emit(const float (&s)[66'000]) { return 0; }") ==
        "too-large");
  CHECK(code_of("struct S { float a[100'000'000]; }; void step(S& s) {}") == "too-large");
  CHECK(code_of("void step(float& s, std::array<float, 129> x) {}") == "too-large");
  CHECK(code_of(in_step("for (int i = 0; i < 60'000; ++i) s = s * x + x;")) == "too-large");

  CHECK(code_of(in_step("for (long i = 0; i < 1L << 40; ++i) {}")) == "too-large");

  const std::string chain = "s = " + repeated("~", 200'000) + "x;";
  CHECK(code_of(in_step(chain)) == "too-deep");
  CHECK(code_of("struct S { " + in_step(chain) + "};") == "too-deep");
  CHECK(code_of(in_step("s = " + repeated("x + ", 200'000) + "x;")) == "too-deep");
  CHECK(code_of(in_step(repeated("x, ", 200'000) + "x;")) == "too-deep");
  CHECK(code_of(in_step(repeated("if (x) s = 1; else ", 20'000) + ";")) == "too-deep");
  CHECK(code_of(in_step(repeated("{", 256) + repeated("}", 256))) == "too-deep");
  CHECK(code_of(in_step(repeated("{", 255) + repeated("}", 255))) == "accepted");
  CHECK(code_of(in_step("s = " + repeated("~", 8000) + "x;")) == "accepted");
  CHECK(code_of(in_step("const int t[] = {" + repeated("-1, ", 10'000) + "};")) == "accepted");

  std::string doubling;
  for (int i = 1; i <= 40; ++i) doubling += fmt::format("#define M{0} M{1} M{1}\n", i, i - 1);
  CHECK(code_of("#define M0 ;\n" + doubling + in_step("M40")) == "too-large");
  CHECK(code_of("#define M0\n" + doubling + in_step("M40")) == "too-large");
  CHECK(code_of("#define D(a) a a\n" + in_step(repeated("D(", 40) + ";" + repeated(")", 40))) ==
        "too-large");
}

}  // namespace
}  // namespace scanjit::analysis
