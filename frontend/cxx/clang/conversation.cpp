// Lines of JSON on the standard input and output.

#include "glue.h"

using namespace clang;

namespace ferry {

size_t Session::declaration(NamedDecl *declaration) {
  return declarations.number(cast<NamedDecl>(declaration->getCanonicalDecl()));
}

// An answer brings along all that it is the first to mention. Declarations and types wait until the
// parser has finished, since a class may yet be completed, or a variable defined.
void send(Session &session, json::Value answer) {
  json::Array declarations;
  json::Array types;
  json::Array files;
  static bool is_parsed = false;
  is_parsed = is_parsed || (answer.getAsObject() && answer.getAsObject()->get("parsed"));
  while (is_parsed) {
    if (auto declaration = session.declarations.next_new())
      declarations.push_back(describe_declaration(session, *declaration));
    else if (auto type = session.types.next_new())
      types.push_back(describe_type(session, *type));
    else
      break;
  }
  while (auto file = session.files.next_new()) {
    const SourceManager &sources = session.compiler.getSourceManager();
    SourceLocation start = sources.getLocForStartOfFile(*file);
    files.push_back(json::Object{{"name", json::fixUTF8(sources.getBufferName(start))},
                                 {"is_system", sources.isInSystemHeader(start)}});
  }
  llvm::outs() << json::Value(json::Object{{"answer", std::move(answer)},
                                           {"declarations", std::move(declarations)},
                                           {"types", std::move(types)},
                                           {"files", std::move(files)}})
               << '\n';
  llvm::outs().flush();
}

static json::Value never_fold(FunctionDecl *function) {
  for (FunctionDecl *each : function->redecls())
    if (!each->isConsteval())
      each->setConstexprKind(ConstexprSpecKind::Unspecified);
  return nullptr;
}

json::Object converse(Session &session, json::Value answer) {
  for (;;) {
    send(session, std::move(answer));
    std::string line;
    // The other side hangs up when it has all that it wants.
    if (!std::getline(std::cin, line))
      std::_Exit(0);
    json::Object request = std::move(*llvm::cantFail(json::parse(line)).getAsObject());
    if (const json::Array *path = request.getArray("look_up"))
      answer = look_up(session, *path);
    else if (const json::Value *pattern = request.get("instances"))
      answer = instances(session, session.declarations[*pattern]);
    else if (const json::Value *base = request.get("never_fold"))
      answer = never_fold(cast<FunctionDecl>(session.declarations[*base]));
    else if (request.get("outline"))
      answer = outline(session);
    else if (const json::Value *owner = request.get("body"))
      answer = describe_body(session, session.declarations[*owner]);
    else if (const json::Value *type = request.get("layout"))
      answer = describe_layout(session, session.types[*type]);
    else if (const json::Object *wanted = request.getObject("instantiate"))
      answer = instantiate(session, *wanted->getString("name"), *wanted->getArray("types"));
    else
      return request;
  }
}

} // namespace ferry
