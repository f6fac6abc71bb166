// Finds declarations: by name, by instantiating a template, and in the order of the source.

#include "glue.h"

#include <clang/Sema/TemplateDeduction.h>

using namespace clang;

namespace ferry {
namespace {

void add_functions(Session &session, Decl *declaration, json::Array &found) {
  if (auto *pattern = dyn_cast<FunctionTemplateDecl>(declaration)) {
    for (FunctionDecl *instance : pattern->specializations())
      add_functions(session, instance, found);
  } else if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
    if (!function->isDependentContext())
      found.push_back(session.declaration(function));
  }
}

bool holds_mark(Session &session, Stmt *stmt) {
  if (!stmt || isa<LambdaExpr>(stmt))
    return false;
  auto *branch = dyn_cast<IfStmt>(stmt);
  return (branch && session.marks.contains(branch->getIfLoc())) ||
         llvm::any_of(stmt->children(), [&](Stmt *child) { return holds_mark(session, child); });
}

Stmt *unevaluated_operand(Stmt *stmt) {
  if (auto *size = dyn_cast<UnaryExprOrTypeTraitExpr>(stmt))
    return size->getArgumentExpr();
  return unevaluated_operand(*stmt->child_begin());
}

class Outliner {
public:
  json::Array entries;

  explicit Outliner(Session &session) : session(session) {
    for (auto [place, mark] : session.marks)
      marked_files.insert(sources().getFileID(sources().getFileLoc(place)));
  }

  void visit_members(DeclContext *context) {
    if (!context->isDependentContext() && visited.insert(context).second)
      for (Decl *member : context->decls())
        visit(member);
  }

private:
  Session &session;
  llvm::DenseSet<FileID> marked_files;
  llvm::DenseSet<DeclContext *> visited;

  const SourceManager &sources() const { return session.compiler.getSourceManager(); }

  bool is_of_interest(Decl *declaration) const {
    SourceLocation place = sources().getFileLoc(declaration->getLocation());
    return !declaration->isImplicit() && (!sources().isInSystemHeader(place) ||
                                          marked_files.contains(sources().getFileID(place)));
  }

  /// The functions, classes and namespaces around a declaration, innermost first.
  json::Array scopes(DeclContext *context) {
    json::Array found;
    for (; context; context = context->getParent())
      if (auto *named = dyn_cast<NamedDecl>(context))
        found.push_back(session.declaration(named));
    return found;
  }

  void add(StringRef kind, json::Value entry) {
    entries.push_back(json::Object{{kind, std::move(entry)}});
  }

  void add_mark(Decl *declaration, size_t mark, json::Value operands, json::Array functions) {
    add("directive", json::Object{{"mark", mark},
                                  {"operands", std::move(operands)},
                                  {"functions", std::move(functions)},
                                  {"scopes", scopes(declaration->getDeclContext())}});
  }

  void visit(Decl *declaration) {
    if (auto *befriended = dyn_cast<FriendDecl>(declaration)) {
      if (NamedDecl *inner = befriended->getFriendDecl())
        visit(inner);
      return;
    }
    auto mark = session.marks.find(declaration->getLocation());
    if (mark != session.marks.end()) {
      if (auto *assertion = dyn_cast<StaticAssertDecl>(declaration)) {
        Stmt *operands = unevaluated_operand(assertion->getAssertExpr());
        return add_mark(declaration, mark->second, describe_node(session, operands), {});
      }
      if (auto *holder = dyn_cast<CXXRecordDecl>(declaration); holder && !holder->isImplicit())
        return add_mark(declaration, mark->second, nullptr, methods(holder));
    }
    if (is_of_interest(declaration))
      add_declared(declaration);
    visit_inside(declaration);
  }

  json::Array methods(CXXRecordDecl *holder) {
    Sema &sema = session.compiler.getSema();
    if (!sema.isCompleteType(holder->getLocation(), session.context().getCanonicalTagType(holder)))
      return {};
    json::Array found;
    for (CXXMethodDecl *method : holder->getDefinition()->methods())
      if (method->isStatic()) {
        sema.MarkFunctionReferenced(method->getLocation(), method);
        found.push_back(session.declaration(method));
      }
    return found;
  }

  void add_declared(Decl *declaration) {
    auto *variable = dyn_cast<VarDecl>(declaration);
    if (variable && variable->isFileVarDecl() && !variable->isTemplated())
      add("variable", session.declaration(variable));
    if (auto *pattern = dyn_cast<VarTemplateDecl>(declaration))
      for (VarDecl *instance : pattern->specializations())
        add_declared(instance);
    if (isa<FunctionDecl, FunctionTemplateDecl>(declaration)) {
      json::Array functions;
      add_functions(session, declaration, functions);
      add("functions", std::move(functions));
    }
  }

  void visit_inside(Decl *declaration) {
    if (auto *functions = dyn_cast<FunctionTemplateDecl>(declaration)) {
      for (FunctionDecl *instance : llvm::to_vector(functions->specializations()))
        visit_inside(instance);
    } else if (auto *classes = dyn_cast<ClassTemplateDecl>(declaration)) {
      for (CXXRecordDecl *instance : llvm::to_vector(classes->specializations()))
        visit_members(instance);
    } else if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
      function = function->getDefinition();
      if (!function || function->isDependentContext() || visited.contains(function))
        return;
      visit_members(function);
      if (holds_mark(session, function->getBody()))
        add("holder", json::Object{{"function", session.declaration(function)},
                                   {"scopes", scopes(function)}});
    } else if (auto *context = dyn_cast<DeclContext>(declaration)) {
      visit_members(context);
    }
  }
};

void finish_instantiating(Sema &sema) {
  do
    sema.PerformPendingInstantiations();
  while (sema.DefineUsedVTables());
}

} // namespace

// Templates are left out, since their instances do not exist yet.
json::Value look_up(Session &session, const json::Array &path) {
  Sema &sema = session.compiler.getSema();
  DeclContext *scope = nullptr;
  json::Array found;
  for (const json::Value &word : path) {
    found.clear();
    if (word.getAsString()->empty()) {
      scope = session.context().getTranslationUnitDecl();
      continue;
    }
    LookupResult result(sema, &session.context().Idents.get(*word.getAsString()), SourceLocation(),
                        Sema::LookupOrdinaryName);
    result.suppressDiagnostics();
    if (scope)
      sema.LookupQualifiedName(result, scope);
    else
      sema.LookupName(result, sema.getCurScope());
    for (NamedDecl *each : result) {
      found.push_back(session.declaration(each->getUnderlyingDecl()));
      if (isa<NamespaceDecl, RecordDecl>(each->getUnderlyingDecl()))
        scope = cast<DeclContext>(each->getUnderlyingDecl());
    }
    if (found.empty())
      break;
  }
  return found;
}

// The answer is null if the template's declaration does not suit the types.
json::Value instantiate(Session &session, StringRef name, const json::Array &types) {
  Sema &sema = session.compiler.getSema();
  ASTContext &context = session.context();
  auto found = context.getTranslationUnitDecl()->lookup(&context.Idents.get(name));
  auto *pattern = found.find_first<FunctionTemplateDecl>();
  if (!pattern)
    return nullptr;
  TemplateArgumentListInfo arguments;
  for (const json::Value &type : types)
    arguments.addArgument(sema.getTrivialTemplateArgumentLoc(TemplateArgument(session.types[type]),
                                                             {}, pattern->getLocation()));
  FunctionDecl *function = nullptr;
  sema::TemplateDeductionInfo deduction(pattern->getLocation());
  if (sema.DeduceTemplateArguments(pattern, &arguments, function, deduction) !=
      TemplateDeductionResult::Success)
    return nullptr;
  sema.MarkFunctionReferenced(pattern->getLocation(), function);
  finish_instantiating(sema);
  return session.declaration(function);
}

json::Value instances(Session &session, NamedDecl *declaration) {
  json::Array found;
  if (auto *pattern = dyn_cast<VarTemplateDecl>(declaration))
    for (VarDecl *instance : pattern->specializations())
      found.push_back(session.declaration(instance));
  else if (isa<FunctionTemplateDecl>(declaration))
    add_functions(session, declaration, found);
  else
    found.push_back(session.declaration(declaration));
  return found;
}

json::Value outline(Session &session) {
  Outliner outliner(session);
  if (!session.marks.empty())
    outliner.visit_members(session.context().getTranslationUnitDecl());
  // What a reduction or a mapper instantiates may hold directives too.
  Sema &sema = session.compiler.getSema();
  bool is_complete = session.marks.empty() || sema.PendingInstantiations.empty();
  finish_instantiating(sema);
  return is_complete ? std::move(outliner.entries) : outline(session);
}

} // namespace ferry
