// What the files of `ferry-clang` share.
//
// That program runs Clang for the `cxx` crate. It answers questions about the syntax tree, makes
// the edits that it is asked for, and writes bitcode. It decides nothing. src/clang.rs lists the
// requests, and src/tree.rs the answers.

#pragma once

#include "clang.h"

namespace ferry {

namespace json = llvm::json;

/// Gives things numbers, in the order in which they are met.
template <class Thing> class Numbering {
public:
  size_t number(Thing thing) {
    auto [entry, is_new] = numbers.try_emplace(thing, things.size());
    if (is_new)
      things.push_back(thing);
    return entry->second;
  }
  Thing operator[](const json::Value &number) const { return things.at(*number.getAsUINT64()); }
  /// The next thing that has not been described yet.
  std::optional<Thing> next_new() {
    return told < things.size() ? std::optional(things[told++]) : std::nullopt;
  }

private:
  std::vector<Thing> things;
  llvm::DenseMap<Thing, size_t> numbers;
  size_t told = 0;
};

/// A statement or an expression, and the pointer by which its parent holds it, if it has one.
struct Node {
  clang::Stmt *stmt;
  clang::Stmt **slot;
};

struct Session {
  clang::CompilerInstance &compiler;
  clang::CodeGenerator *generator = nullptr;
  Numbering<clang::NamedDecl *> declarations;
  Numbering<clang::QualType> types;
  Numbering<clang::FileID> files;
  std::vector<Node> nodes;
  /// The directives by their places, which are also those of the code that stands for them.
  llvm::DenseMap<clang::SourceLocation, size_t> marks;

  explicit Session(clang::CompilerInstance &compiler) : compiler(compiler) {}
  clang::ASTContext &context() const { return compiler.getASTContext(); }
  size_t declaration(clang::NamedDecl *declaration);
  size_t type(clang::QualType type) { return types.number(type.getCanonicalType()); }
  Node node(const json::Value &number) const { return nodes.at(*number.getAsUINT64()); }
};

// conversation.cpp

/// Sends an answer, and serves questions until one comes that lets Clang go on. Returns that.
json::Object converse(Session &session, json::Value answer);
void send(Session &session, json::Value answer);

// pragmas.cpp

/// Hands each directive of these standards, `omp` or `acc`, to the other side.
void watch_directives(Session &session, llvm::ArrayRef<llvm::StringRef> standards);

// names.cpp

json::Value look_up(Session &session, const json::Array &path);
json::Value instantiate(Session &session, llvm::StringRef name, const json::Array &types);
json::Value instances(Session &session, clang::NamedDecl *declaration);
json::Value outline(Session &session);

// declarations.cpp

json::Value describe_place(Session &session, clang::SourceRange range);
json::Value describe_declaration(Session &session, clang::NamedDecl *declaration);
json::Value describe_type(Session &session, clang::QualType type);
json::Value describe_layout(Session &session, clang::QualType type);

// statements.cpp

json::Value describe_node(Session &session, clang::Stmt *stmt, clang::Stmt **slot = nullptr);
json::Value describe_body(Session &session, clang::NamedDecl *owner);

// edits.cpp

/// Returns the functions that the edits have made.
std::vector<clang::FunctionDecl *> apply_edits(Session &session, const json::Array &edits);

// symbols.cpp

json::Value describe_symbols(Session &session, const json::Array &names);

} // namespace ferry
