#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"

namespace npuemu::c_source {

inline constexpr int kMaxNesting = 128;

struct Place {
  const std::string* file = nullptr;
  uint32_t line = 0;

  /// "network.c:12"
  std::string text() const { return fmt::format("{}:{}", *file, line); }
};

template <typename... Arguments>
[[noreturn]] void fail_at(Place place, Status status, fmt::format_string<const Arguments&...> format,
                          const Arguments&... arguments) {
  throw Error(status, fmt::format(format, arguments...)).at(place.text());
}

struct Token {
  enum class Kind : uint8_t {
    end,
    name,
    number,
    string,
    character,
    symbol,
    file,  ///< The string of an #include or #embed, from a LooseLexer.
  };

  Kind kind = Kind::end;
  bool starts_line = false;
  std::string_view text;  ///< A string or a character keeps its quotes.
  Place place;

  bool is(std::string_view spelling) const { return text == spelling; }
};

/// Empty unless the number is an integer of up to 64 bits.
std::optional<uint64_t> integer_literal(std::string_view text);
std::optional<double> real_literal(std::string_view text);
/// Adds the bytes that a string or a character stands for. It stops, and returns false, at an escape that is no byte.
bool append_unescaped(const Token& literal, std::string& bytes);

/// Without its delimiters. The generator says some things only in comments.
struct Comment {
  std::string_view text;
  Place place;
};

/// Splits one file of C into tokens. They point into `text` and at `file`.
class Lexer {
 public:
  /// Without `comments`, the text may be any C or C++, so a string that its line does not close is a symbol.
  Lexer(const std::string& file, std::string_view text, std::vector<Comment>* comments = nullptr);

  const Token& peek() const { return next_; }
  Token take();

 private:
  /// Returns whether a line ended.
  bool skip_blanks();
  void skip(size_t count);
  size_t token_length(Token::Kind& kind) const;

  std::string_view rest_;
  Place place_;
  std::vector<Comment>* comments_;
  Token next_;
};

}  // namespace npuemu::c_source
