// Directives, as pragmas and as attributes. Each is sent as tokens, and Clang's parser reads what
// comes back in its place.

#include "glue.h"

using namespace clang;

namespace ferry {
namespace {

using Tokens = std::vector<Token>;

bool is_word(const Token &token, StringRef word) {
  return !token.isAnnotation() && token.getIdentifierInfo() &&
         token.getIdentifierInfo()->getName() == word;
}

class Watcher : public PPCallbacks {
public:
  Watcher(Session &session, ArrayRef<StringRef> standards)
      : session(session), preprocessor(session.compiler.getPreprocessor()), standards(standards) {
    preprocessor.setTokenWatcher([this](const Token &token) { watch(token); });
  }

  // The parser has installed handlers of its own by the time that the first file opens.
  void FileChanged(SourceLocation, FileChangeReason, SrcMgr::CharacteristicKind, FileID) override {
    if (std::exchange(is_installed, true))
      return;
    for (StringRef standard : standards) {
      EmptyPragmaHandler namesake(standard);
      preprocessor.RemovePragmaHandler(&namesake);
      preprocessor.AddPragmaHandler(new Handler(standard, *this));
    }
  }

private:
  struct Handler : PragmaHandler {
    Watcher &watcher;
    Handler(StringRef standard, Watcher &watcher) : PragmaHandler(standard), watcher(watcher) {}
    void HandlePragma(Preprocessor &, PragmaIntroducer introducer, Token &first) override {
      watcher.pragma(introducer.Loc, first);
    }
  };

  Session &session;
  Preprocessor &preprocessor;
  std::vector<StringRef> standards;
  bool is_installed = false;
  bool is_reading = false;
  /// For each open brace, whether it is that of a namespace or of `extern "C"`.
  std::vector<bool> braces;
  bool expects_namespace = false;
  tok::TokenKind previous = tok::unknown;

  void pragma(SourceLocation start, Token token) {
    Tokens directive;
    for (; token.isNot(tok::eod); preprocessor.Lex(token))
      directive.push_back(token);
    Tokens replacement;
    replace(start, directive, replacement);
    enter(replacement, start, token.getLocation());
  }

  void watch(const Token &token) {
    if (is_reading)
      return;
    if (token.is(tok::l_brace))
      braces.push_back(expects_namespace || previous == tok::string_literal);
    else if (token.is(tok::r_brace) && !braces.empty())
      braces.pop_back();
    expects_namespace = token.is(tok::kw_namespace) ||
                        (expects_namespace && !token.isOneOf(tok::l_brace, tok::semi));
    previous = token.getKind();
    // The token is the parser's own, so it can still become another.
    if (token.is(tok::l_square) && begins_attribute(token))
      attributes(const_cast<Token &>(token));
  }

  bool begins_attribute(const Token &token) const {
    static const llvm::Regex opening(R"(^\[[[:space:]]*\[[[:space:]]*(using[[:space:]]+)?omp *:)");
    const char *text = preprocessor.getSourceManager().getCharacterData(token.getLocation());
    return llvm::is_contained(standards, "omp") &&
           opening.match(StringRef(text, strnlen(text, 64)));
  }

  /// `[[omp::directive(...)]]`, alone or in any lists and sequences.
  void attributes(Token &token) {
    is_reading = true;
    SourceLocation start = token.getLocation();
    Tokens replacement;
    Token standard = token;
    for (int depth = 1; depth > 0 && token.isNot(tok::eof);) {
      preprocessor.Lex(token);
      depth += int(token.is(tok::l_square)) - int(token.is(tok::r_square));
      if (is_word(token, "omp")) {
        standard = token;
      } else if (is_word(token, "directive") || is_word(token, "decl")) {
        Tokens directive{standard};
        if (is_word(token, "decl"))
          directive.push_back(token);
        SourceLocation place = token.getLocation();
        read_parenthesized(token, directive);
        replace(place, directive, replacement);
      }
    }
    if (token.isNot(tok::eof)) {
      enter(replacement, start, token.getLocation());
      preprocessor.Lex(token);
    }
    is_reading = false;
  }

  void read_parenthesized(Token &token, Tokens &inside) {
    preprocessor.Lex(token);
    for (int depth = int(token.is(tok::l_paren)); depth > 0 && token.isNot(tok::eof);) {
      preprocessor.Lex(token);
      depth += int(token.is(tok::l_paren)) - int(token.is(tok::r_paren));
      // A comma may stand after a directive's name.
      if (depth > 0)
        inside.push_back(token);
    }
  }

  void replace(SourceLocation place, const Tokens &directive, Tokens &replacement) {
    json::Array tokens;
    for (const Token &token : directive) {
      bool is_name = !token.isAnnotation() && token.getIdentifierInfo();
      bool is_string = tok::isStringLiteral(token.getKind());
      tokens.push_back(json::Object{{"text", json::fixUTF8(preprocessor.getSpelling(token))},
                                    {"kind", is_name     ? "word"
                                             : is_string ? "string"
                                                         : "other"},
                                    {"at", describe_place(session, token.getLocation())}});
    }
    session.marks.try_emplace(place, session.marks.size());
    json::Object pragma{{"mark", session.marks[place]},
                        {"tokens", std::move(tokens)},
                        {"is_outermost", !llvm::is_contained(braces, false)}};
    json::Object reply = converse(session, json::Object{{"directive", std::move(pragma)}});
    if (std::optional<StringRef> last = reply.getString("skip"))
      return skip_to(*last);
    for (const json::Value &part : *reply.getArray("replace")) {
      if (auto text = part.getAsString())
        lex(*text, place, replacement);
      else
        replacement.push_back(directive.at(*part.getAsUINT64()));
    }
  }

  void skip_to(StringRef last) {
    Token token;
    do {
      preprocessor.Lex(token);
      // The other side reports the missing end.
      if (token.is(tok::eof))
        std::_Exit(1);
    } while (!is_word(token, last));
  }

  /// All the tokens get one place, so that no message shows their text.
  void lex(StringRef given, SourceLocation place, Tokens &tokens) {
    StringRef text = llvm::StringSaver(preprocessor.getPreprocessorAllocator()).save(given);
    Lexer lexer(SourceLocation(), preprocessor.getLangOpts(), text.begin(), text.begin(),
                text.end());
    for (Token token; lexer.LexFromRawLexer(token), token.isNot(tok::eof);) {
      if (token.is(tok::raw_identifier))
        preprocessor.LookUpIdentifierInfo(token);
      token.setLocation(place);
      // Clang finds no indentation misleading after a macro's `else`.
      if (token.is(tok::kw_else))
        token.setLocation(preprocessor.getSourceManager().createExpansionLoc(
            preprocessor.getSourceManager().getSpellingLoc(place), place, place, 1));
      tokens.push_back(token);
    }
  }

  /// No warning is given about the code between `start` and `end`, which the user did not write.
  void enter(const Tokens &tokens, SourceLocation start, SourceLocation end) {
    // After `_Pragma`, Clang looks at a stream's last token.
    if (tokens.empty())
      return;
    DiagnosticsEngine &diagnostics = preprocessor.getDiagnostics();
    diagnostics.pushMappings(start);
    diagnostics.setSeverity(diag::warn_dangling_else, diag::Severity::Ignored, start);
    diagnostics.setIgnoreAllWarnings(true);
    diagnostics.popMappings(end);
    auto copy = std::make_unique<Token[]>(tokens.size());
    llvm::copy(tokens, copy.get());
    preprocessor.EnterTokenStream(std::move(copy), tokens.size(), /*DisableMacroExpansion=*/true,
                                  /*IsReinject=*/false);
  }
};

} // namespace

void watch_directives(Session &session, ArrayRef<StringRef> standards) {
  session.compiler.getPreprocessor().addPPCallbacks(std::make_unique<Watcher>(session, standards));
}

} // namespace ferry
