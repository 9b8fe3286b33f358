#include "emulator/formats/c_source/syntax.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/text.h"

namespace npuemu::c_source {
namespace {

using Kind = Node::Kind;

constexpr size_t kMaxNodes = 1 << 22;

/// From 1, the loosest; 0 if the token is not a binary operator.
int precedence(const Token& token) {
  static constexpr auto kOperators = std::to_array<std::pair<std::string_view, int>>({{"||", 1},
                                                                                      {"&&", 2},
                                                                                      {"|", 3},
                                                                                      {"^", 4},
                                                                                      {"&", 5},
                                                                                      {"==", 6},
                                                                                      {"!=", 6},
                                                                                      {"<", 7},
                                                                                      {">", 7},
                                                                                      {"<=", 7},
                                                                                      {">=", 7},
                                                                                      {"<<", 8},
                                                                                      {">>", 8},
                                                                                      {"+", 9},
                                                                                      {"-", 9},
                                                                                      {"*", 10},
                                                                                      {"/", 10},
                                                                                      {"%", 10}});
  if (token.is(",") || token.is(")") || token.is("}")) return 0;
  const auto* found = std::ranges::find(kOperators, token.text, &std::pair<std::string_view, int>::first);
  return found == kOperators.end() ? 0 : found->second;
}

bool is_type_word(std::string_view word) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"const", "volatile", "unsigned", "signed", "char", "short", "int", "long", "float", "double", "void", "ECAddr"});
  return word.ends_with("_t") || std::ranges::count(kWords, word) != 0;
}

class Parser {
 public:
  explicit Parser(const TokenStream& tokens) : tokens_(tokens) {}

  void declarations(Source& source) {
    while (peek().kind != Token::Kind::end) {
      if (!accept(";")) declaration(source.variables, &source);
    }
  }

  Node whole_expression() {
    Node result = expression();
    if (peek().kind != Token::Kind::end) unexpected("the end of the line");
    return result;
  }

 private:
  /// Bounds the depth of the tree, and with it every recursion over it.
  class Level {
   public:
    explicit Level(Parser& parser) : parser_(parser), outer_(parser.depth_) { deepen(); }
    ~Level() { parser_.depth_ = outer_; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;

    void deepen() {
      if (++parser_.depth_ <= kMaxNesting) return;
      fail_at(parser_.peek().place, Status::limit_reached, "this passes the limit of {} levels of nesting",
              kMaxNesting);
    }

   private:
    Parser& parser_;
    int outer_;
  };

  const Token& peek(size_t ahead = 0) {
    if (taken_ + ahead >= read_) read_until(taken_ + ahead);
    return ring_[(taken_ + ahead) % ring_.size()];
  }

  [[gnu::noinline]] void read_until(size_t last) {
    for (; read_ <= last; ++read_) ring_[read_ % ring_.size()] = tokens_();
  }

  Token take() {
    const Token token = peek();
    ++taken_;
    return token;
  }

  /// Inlined, it compares a character or two in place of a call of memcmp.
  [[gnu::always_inline]] bool at(std::string_view text) {
    const std::string_view next = peek().text;
    return next.size() == text.size() && std::memcmp(next.data(), text.data(), text.size()) == 0;
  }

  [[gnu::always_inline]] bool accept(std::string_view text) {
    if (!at(text)) return false;
    ++taken_;
    return true;
  }

  [[gnu::always_inline]] void expect(std::string_view text) {
    if (!accept(text)) missing(text);
  }

  [[noreturn]] void missing(std::string_view text) { unexpected(fmt::format("'{}'", text)); }

  [[noreturn]] void unexpected(std::string_view wanted) {
    const Token& token = peek();
    if (token.kind == Token::Kind::end)
      fail_at(token.place, Status::bad_input, "expected {}, but the text ends", wanted);
    fail_at(token.place, Status::bad_input, "expected {}, not '{}'", wanted, printable(token.text.substr(0, 60)));
  }

  template <typename... Children>
  Node make(Kind kind, const Token& token, Children&&... children) {
    if (++nodes_ > kMaxNodes)
      fail_at(token.place, Status::limit_reached, "this passes the limit of {} terms", kMaxNodes);
    Node node;
    node.kind = kind;
    node.place = token.place;
    node.text = token.text;
    (node.children.push_back(std::forward<Children>(children)), ...);
    return node;
  }

  void skip_brackets(std::string_view open, std::string_view close) {
    expect(open);
    for (size_t depth = 1; depth > 0; take()) {
      if (peek().kind == Token::Kind::end) expect(close);
      if (at(open)) ++depth;
      if (at(close)) --depth;
    }
  }

  /// `source` is null within a function.
  void declaration(Variables& variables, Source* source) {
    Token name;
    bool of_words = false;
    bool is_float = false;
    while (peek().kind == Token::Kind::name || at("*")) {
      const Token word = take();
      if (word.is("__attribute__") || word.is("LL_ATON_ALIGNED")) {
        skip_brackets("(", ")");
      } else if (word.kind == Token::Kind::name) {
        of_words = of_words || word.is("uint64_t");
        is_float = is_float || word.is("float");
        name = word;
      }
    }
    if (name.kind != Token::Kind::name) unexpected("a declaration");
    if (source != nullptr && at("(")) return function(name, *source);
    const bool is_array = at("[");
    while (at("[")) skip_brackets("[", "]");
    Variable& variable = variables[std::string(name.text)];
    variable.is_float = is_float;
    if (accept("=")) {
      if (variable.value || !variable.words.empty())
        fail_at(name.place, Status::bad_input, "{} is defined twice", name.text);
      if (of_words && is_array) {
        variable.words = words();
      } else {
        variable.value = initialiser();
      }
    }
    expect(";");
  }

  void function(const Token& name, Source& source) {
    skip_brackets("(", ")");
    if (accept(";")) return;
    const auto [entry, is_new] = source.functions.try_emplace(std::string(name.text));
    if (!is_new) fail_at(name.place, Status::bad_input, "{} is defined twice", name.text);
    if (!at("{")) unexpected("'{'");
    entry->second.body = statement(entry->second);
  }

  Bytes words() {
    Bytes bytes;
    expect("{");
    while (!accept("}")) {
      const std::optional<uint64_t> word = integer_literal(peek().text);
      if (!word) unexpected("a 64-bit number");
      take();
      bytes.resize(bytes.size() + sizeof *word);
      store(&bytes[bytes.size() - sizeof *word], *word);
      if (!at("}")) expect(",");
    }
    return bytes;
  }

  Node statement(Function& function) {
    const Level level(*this);
    const Token first = peek();
    if (accept("{")) {
      Node block = make(Kind::list, first);
      while (!at("}")) {
        const bool declares =
            peek().kind == Token::Kind::name && !at("return") && (peek(1).kind == Token::Kind::name || peek(1).is("*"));
        if (declares) {
          declaration(function.variables, nullptr);
        } else if (!accept(";")) {
          block.children.push_back(statement(function));
        }
      }
      function.last_line = take().place.line;
      return block;
    }
    if (accept("if")) {
      expect("(");
      Node branch = make(Kind::branch, first, expression());
      expect(")");
      branch.children.push_back(statement(function));
      if (accept("else")) branch.children.push_back(statement(function));
      return branch;
    }
    if (first.is("for") || first.is("while") || first.is("do") || first.is("switch")) {
      fail_at(first.place, Status::not_modelled, "'{}' is not among the statements that are read", first.text);
    }
    Node result = accept("return") ? make(Kind::exit, first) : expression();
    if (result.kind == Kind::exit && !at(";")) result.children.push_back(expression());
    if (at("=")) {
      const Token sign = take();
      result = make(Kind::binary, sign, std::move(result), expression());
    }
    expect(";");
    return result;
  }

  Node initialiser() {
    if (!at("{")) return expression();
    const Level level(*this);
    Node list = make(Kind::list, take());
    while (!accept("}")) {
      list.children.push_back(element());
      if (!at("}")) expect(",");
    }
    return list;
  }

  Node element() {
    const Token first = peek();
    std::string designator;
    if (first.is(".")) {
      while (accept(".")) {
        if (peek().kind != Token::Kind::name) unexpected("a field's name");
        designator.append(designator.empty() ? "" : ".").append(take().text);
      }
    } else {
      Node value = initialiser();
      if (value.kind != Kind::call || !at("=")) return value;
      // The switch's tables name their fields with macros.
      designator = value.text + (value.children.empty() ? "" : value.children.front().text);
    }
    expect("=");
    Node field = make(Kind::field, first, initialiser());
    field.text = std::move(designator);
    return field;
  }

  Node expression() {
    const Level level(*this);
    Node condition = binary(1);
    if (!at("?")) return condition;
    const Token sign = take();
    Node choice = make(Kind::choice, sign, std::move(condition), expression());
    expect(":");
    choice.children.push_back(expression());
    return choice;
  }

  Node binary(int loosest) {
    Level level(*this);
    Node left = unary();
    for (int own = precedence(peek()); own >= loosest; own = precedence(peek())) {
      level.deepen();
      const Token sign = take();
      left = make(Kind::binary, sign, std::move(left), binary(own + 1));
    }
    return left;
  }

  bool at_cast() {
    if (!at("(") || peek(1).kind != Token::Kind::name) return false;
    return is_type_word(peek(1).text) || (peek(2).is("*") && peek(3).is(")"));
  }

  Node unary() {
    Level level(*this);
    while (at_cast()) skip_brackets("(", ")");
    const Token first = peek();
    if (accept("-") || accept("+") || accept("!") || accept("~") || accept("&") || accept("*"))
      return make(Kind::unary, first, unary());
    Node value = primary();
    while (at("[")) {
      level.deepen();
      const Token bracket = take();
      value = make(Kind::binary, bracket, std::move(value), expression());
      expect("]");
    }
    return value;
  }

  Node primary() {
    if (accept("(")) {
      Node inner = expression();
      expect(")");
      return inner;
    }
    if (peek().kind == Token::Kind::number) return number(take());
    if (peek().kind == Token::Kind::string) {
      Node string = make(Kind::string, take());
      string.text = string.text.substr(1, string.text.size() - 2);
      return string;
    }
    if (peek().kind != Token::Kind::name) unexpected("a value");
    Node named = make(Kind::name, take());
    if (named.text == "sizeof") {
      if (peek(2).is(")")) named.children.push_back(make(Kind::name, peek(1)));
      skip_brackets("(", ")");
    } else if (accept("(")) {
      named.kind = Kind::call;
      while (!accept(")")) {
        if (!named.children.empty()) expect(",");
        named.children.push_back(expression());
      }
    }
    return named;
  }

  Node number(const Token& token) {
    Node node = make(Kind::integer, token);
    if (const std::optional<uint64_t> integer = integer_literal(token.text)) {
      node.integer = static_cast<int64_t>(*integer);
      return node;
    }
    const std::optional<double> real = real_literal(token.text);
    if (!real) fail_at(token.place, Status::bad_input, "{} is not a number", token.text.substr(0, 60));
    node.kind = Kind::real;
    node.real = *real;
    return node;
  }

  const TokenStream& tokens_;
  std::array<Token, 4> ring_;  ///< As far as the grammar looks ahead.
  size_t taken_ = 0;
  size_t read_ = 0;
  int depth_ = 0;
  size_t nodes_ = 0;
};

}  // namespace

void parse_declarations(const TokenStream& tokens, Source& source) { Parser(tokens).declarations(source); }

Node parse_expression(const TokenStream& tokens) { return Parser(tokens).whole_expression(); }

}  // namespace npuemu::c_source
