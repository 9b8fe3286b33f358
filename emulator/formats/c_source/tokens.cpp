#include "emulator/formats/c_source/tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "support/text.h"

namespace npuemu::c_source {
namespace {

constexpr size_t kMaxComments = 1 << 22;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// Where the letters and digits from `first` on end. Those of a blob are as good as random, hence the table.
size_t word_end(std::string_view text, size_t first) {
  static constexpr auto kInWord = [] {
    std::array<bool, 256> table{};
    for (char c = 0; c <= 'z'; ++c) table[static_cast<uint8_t>(c)] = is_letter(c) || is_digit(c);
    return table;
  }();
  while (first < text.size() && kInWord[static_cast<uint8_t>(text[first])]) ++first;
  return first;
}

size_t number_length(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  size_t length = word_end(text, 1);
  for (; length < text.size(); length = word_end(text, length + 1)) {
    const char c = text[length];
    const bool is_exponent_sign = (c == '-' || c == '+') && !is_hex && (text[length - 1] | 0x20) == 'e';
    if (c != '.' && !is_exponent_sign) break;
  }
  return length;
}

/// Whether the two make one operator.
bool is_pair(char first, char second) {
  const bool compares = first == '<' || first == '>';
  if (second == '=') return compares || first == '=' || first == '!';
  return second == first && (compares || first == '&' || first == '|');
}

/// Of a string or a character. If its line does not close it, that is all the rest of the line.
size_t quoted_length(std::string_view text, bool& is_closed) {
  size_t n = 1;
  while (n < text.size() && text[n] != text[0] && text[n] != '\n' && text[n] != '\r') {
    n += text[n] != '\\' ? 1 : text.substr(n + 1).starts_with("\r\n") ? 3 : 2;
  }
  is_closed = n < text.size() && text[n] == text[0];
  return std::min(n + (is_closed ? 1 : 0), text.size());
}

/// Takes what follows a backslash off the front of `text`.
std::optional<char> take_escape(std::string_view& text) {
  constexpr std::string_view kLetters = "abefnrtv";
  constexpr std::string_view kMeanings = "\a\b\x1b\f\n\r\t\v";
  const char first = text.front();
  if (first != 'x' && !is_digit(first)) {
    text.remove_prefix(1);
    const size_t letter = kLetters.find(first);
    return letter == std::string_view::npos ? first : kMeanings[letter];
  }
  const std::string_view digits = first == 'x' ? text.substr(1) : text.substr(0, 3);
  uint8_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, first == 'x' ? 16 : 8);
  if (error != std::errc()) return std::nullopt;
  text.remove_prefix(end - text.data());
  return static_cast<char>(value);
}

}  // namespace

std::optional<uint64_t> integer_literal(std::string_view text) {
  while (!text.empty() && ((text.back() | 0x20) == 'u' || (text.back() | 0x20) == 'l')) text.remove_suffix(1);
  const int mark = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  const int base = mark == 'x' ? 16 : mark == 'b' ? 2 : mark != 0 ? 8 : 10;
  if (base == 16 || base == 2) text.remove_prefix(2);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> real_literal(std::string_view text) {
  return parse_real(text.substr(0, text.find_last_not_of("fFlL") + 1));
}

bool append_unescaped(const Token& literal, std::string& bytes) {
  std::string_view rest = literal.text.substr(1, literal.text.size() - 2);
  while (!rest.empty()) {
    const char c = rest.front();
    rest.remove_prefix(1);
    if (c != '\\') {
      bytes += c;
    } else if (rest.starts_with('\n') || rest.starts_with('\r')) {
      rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    } else if (const std::optional<char> escaped = take_escape(rest)) {
      bytes += *escaped;
    } else {
      return false;
    }
  }
  return true;
}

Lexer::Lexer(const std::string& file, std::string_view text, std::vector<Comment>* comments)
    : rest_(text), place_{&file, 1}, comments_(comments) {
  take();
  next_.starts_line = true;
}

Token Lexer::take() {
  const Token taken = next_;
  next_.starts_line = skip_blanks() || rest_.empty();
  next_.place = place_;
  next_.text = rest_.substr(0, token_length(next_.kind));
  const bool may_span_lines = next_.kind != Token::Kind::name && next_.kind != Token::Kind::number;
  may_span_lines ? skip(next_.text.size()) : rest_.remove_prefix(next_.text.size());
  return taken;
}

void Lexer::skip(size_t count) {
  for (size_t n = 0; n < count; ++n) {
    if (rest_[n] == '\n' || (rest_[n] == '\r' && !rest_.substr(n + 1).starts_with('\n'))) ++place_.line;
  }
  rest_.remove_prefix(count);
}

bool Lexer::skip_blanks() {
  bool line_ended = false;
  while (!rest_.empty()) {
    const char c = rest_.front();
    if (c == ' ') {
      rest_.remove_prefix(1);
    } else if (c >= '\t' && c <= '\r') {
      line_ended = line_ended || c == '\n' || c == '\r';
      skip(1);
    } else if (c == '\\' && (rest_.starts_with("\\\n") || rest_.starts_with("\\\r"))) {
      skip(rest_.starts_with("\\\r\n") ? 3 : 2);
    } else if (c == '/' && rest_.starts_with("//")) {
      skip(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (c == '/' && rest_.starts_with("/*")) {
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) fail_at(place_, Status::bad_input, "this comment never ends");
      if (comments_ != nullptr && comments_->size() == kMaxComments) {
        fail_at(place_, Status::limit_reached, "the file passes the limit of {} comments", kMaxComments);
      }
      if (comments_ != nullptr) comments_->push_back({rest_.substr(2, end - 2), place_});
      skip(end + 2);
    } else {
      break;
    }
  }
  return line_ended;
}

size_t Lexer::token_length(Token::Kind& kind) const {
  if (rest_.empty()) {
    kind = Token::Kind::end;
    return 0;
  }
  const char first = rest_.front();
  if (is_letter(first)) {
    kind = Token::Kind::name;
    return word_end(rest_, 1);
  }
  if (is_digit(first) || (first == '.' && rest_.size() > 1 && is_digit(rest_[1]))) {
    kind = Token::Kind::number;
    return number_length(rest_);
  }
  if (first == '"' || first == '\'') {
    bool is_closed = false;
    const size_t length = quoted_length(rest_, is_closed);
    if (!is_closed && comments_ != nullptr && first == '"')
      fail_at(place_, Status::bad_input, "this string never ends");
    kind = !is_closed ? Token::Kind::symbol : first == '"' ? Token::Kind::string : Token::Kind::character;
    return length;
  }
  kind = Token::Kind::symbol;
  return rest_.size() > 1 && is_pair(first, rest_[1]) ? 2 : 1;
}

}  // namespace npuemu::c_source
