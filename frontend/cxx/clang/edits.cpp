// Changes the syntax tree before any code is made of it. `Edit` in src/clang.rs says how.

#include "glue.h"

using namespace clang;

namespace ferry {
namespace {

/// Makes nodes that are already checked, as the code generator expects them.
struct Maker {
  ASTContext &context;
  SourceLocation place;

  Expr *cast(Expr *operand, QualType type, CastKind kind) const {
    return ImplicitCastExpr::Create(context, type, kind, operand, nullptr, VK_PRValue, {});
  }

  Expr *unary(UnaryOperatorKind kind, Expr *operand, QualType type, ExprValueKind value) const {
    return UnaryOperator::Create(context, operand, kind, type, value, OK_Ordinary, place, false,
                                 {});
  }

  Expr *name(ValueDecl *declaration, NonOdrUseReason reason = NOUR_None) const {
    return DeclRefExpr::Create(context, {}, {}, declaration, false, place,
                               declaration->getType().getNonReferenceType(), VK_LValue, nullptr,
                               nullptr, reason);
  }

  Expr *address(Expr *object) const {
    return unary(UO_AddrOf, object, context.getPointerType(object->getType()), VK_PRValue);
  }

  Expr *whole(Expr *expr) const { return ExprWithCleanups::Create(context, expr, true, {}); }

  Stmt *give(Expr *value) const { return ReturnStmt::Create(context, place, value, nullptr); }

  Stmt *give_number(uint64_t number) const {
    return give(IntegerLiteral::Create(context, llvm::APInt(32, number), context.IntTy, place));
  }

  Stmt *block(ArrayRef<Stmt *> stmts) const {
    return CompoundStmt::Create(context, stmts, {}, place, place);
  }

  ParmVarDecl *parameter(StringRef name, QualType type) const {
    return ParmVarDecl::Create(context, context.getTranslationUnitDecl(), place, place,
                               &context.Idents.get(name), type, nullptr, SC_None, nullptr);
  }

  FunctionDecl *function(StringRef symbol, QualType result, ArrayRef<ParmVarDecl *> parameters,
                         bool may_throw) const {
    std::vector<QualType> types;
    for (ParmVarDecl *parameter : parameters)
      types.push_back(parameter->getType());
    FunctionProtoType::ExtProtoInfo details;
    if (!may_throw && context.getLangOpts().CPlusPlus11)
      details.ExceptionSpec.Type = EST_BasicNoexcept;
    auto *made = FunctionDecl::Create(
        context, context.getTranslationUnitDecl(), place, place, &context.Idents.get(symbol),
        context.getFunctionType(result, types, details), nullptr, SC_None);
    for (auto [position, parameter] : llvm::enumerate(parameters)) {
      parameter->setScopeInfo(0, position);
      parameter->setOwningFunction(made);
    }
    made->setParams(parameters);
    made->addAttr(AsmLabelAttr::CreateImplicit(context, symbol));
    return made;
  }
};

class Editor {
public:
  std::vector<FunctionDecl *> made;

  explicit Editor(Session &session) : session(session), make{session.context(), {}} {}

  /// Puts a call of a function that the other side defines in place of some statements.
  void replace(const json::Object &edit) {
    const json::Array &nodes = *edit.getArray("nodes");
    make.place = session.node(nodes.front()).stmt->getBeginLoc();
    std::vector<Expr *> arguments;
    std::vector<ParmVarDecl *> parameters;
    for (const json::Value &each : *edit.getArray("arguments")) {
      arguments.push_back(argument(*each.getAsObject()));
      parameters.push_back(make.parameter("argument", arguments.back()->getType()));
    }
    const json::Value &returned = *edit.get("returns");
    QualType result = returned.getAsNull() ? make.context.VoidTy : session.types[returned];
    FunctionDecl *function = make.function(*edit.getString("symbol"), result, parameters, false);
    Expr *callee = make.cast(make.name(function), make.context.getPointerType(function->getType()),
                             CK_FunctionToPointerDecay);
    Expr *call = CallExpr::Create(make.context, callee, arguments, result.getNonReferenceType(),
                                  Expr::getValueKindForType(result), make.place, {});
    for (const json::Value &node : nodes)
      *session.node(node).slot = new (make.context) NullStmt(make.place);
    *session.node(nodes.front()).slot = returned.getAsNull() ? call : make.give(call);
  }

  /// Makes a function of some statements or of an expression, for the other side to call.
  void cut(const json::Object &edit) {
    const json::Array &nodes = *edit.getArray("nodes");
    Stmt *first = session.node(nodes.front()).stmt;
    make.place = first->getBeginLoc();
    for (auto [code, exits] : llvm::enumerate(*edit.getArray("exits")))
      for (const json::Value &exit : *exits.getAsArray())
        *session.node(exit).slot = make.give_number(code + 1);
    std::vector<Stmt *> body;
    for (const json::Value &number : nodes) {
      Node node = session.node(number);
      body.push_back(node.slot ? *node.slot : node.stmt);
    }
    std::vector<ParmVarDecl *> parameters = redirect(*edit.getArray("variables"), body);
    QualType result = shape(*edit.getString("form"), body, parameters);
    FunctionDecl *function = make.function(*edit.getString("symbol"), result, parameters, false);
    // Code for a richer processor cannot be inlined into its region, which is for the usual one.
    const json::Value &holder = *edit.get("holder");
    auto *richer = holder.getAsNull()
                       ? nullptr
                       : session.declarations[holder]->getMostRecentDecl()->getAttr<TargetAttr>();
    function->addAttr(richer ? richer
                             : static_cast<Attr *>(AlwaysInlineAttr::CreateImplicit(make.context)));
    function->setBody(make.block(body));
    made.push_back(function);
  }

private:
  Session &session;
  Maker make;
  /// What stands for each variable, member of `this` and, under null, `this` itself.
  llvm::DenseMap<Decl *, ParmVarDecl *> stand_ins;
  /// The instances of a template share the nodes that name only globals. So all the cuts have one
  /// parameter for each global, and the first to change such a node changes it rightly for all.
  llvm::DenseMap<Decl *, ParmVarDecl *> global_stand_ins;

  Expr *argument(const json::Object &wanted) {
    ASTContext &context = make.context;
    if (const json::Value *type = wanted.get("size_of"))
      return new (context) UnaryExprOrTypeTraitExpr(
          UETT_SizeOf, context.getTrivialTypeSourceInfo(session.types[*type]),
          context.getSizeType(), make.place, make.place);
    auto *use = cast<Expr>(session.node(*wanted.get("address_of")).stmt);
    // A lambda does not capture a constant that it only reads, but can make a copy of it.
    if (auto *name = dyn_cast<DeclRefExpr>(use); name && name->isNonOdrUse())
      if (auto *variable = dyn_cast<VarDecl>(name->getDecl());
          variable && variable->isUsableInConstantExpressions(context))
        use = make.name(variable, NOUR_Constant);
    return make.cast(use->isGLValue() ? make.address(use) : use, context.VoidPtrTy, CK_BitCast);
  }

  std::vector<ParmVarDecl *> redirect(const json::Array &variables, std::vector<Stmt *> &body) {
    ASTContext &context = make.context;
    std::vector<ParmVarDecl *> parameters;
    stand_ins.clear();
    for (const json::Value &each : variables) {
      Stmt *use = session.node(each).stmt;
      NamedDecl *declaration = named_by(use);
      QualType type = cast<Expr>(use)->getType();
      if (const VariableArrayType *array = context.getAsVariableArrayType(type))
        type =
            context.getIncompleteArrayType(array->getElementType(), ArraySizeModifier::Normal, 0);
      // Either is passed as an address, but a debugger shows a reference as the variable itself.
      type = declaration && context.getLangOpts().CPlusPlus
                 ? context.getLValueReferenceType(type)
                 : context.getPointerType(declaration ? type : type->getPointeeType());
      auto *variable = dyn_cast_or_null<VarDecl>(declaration);
      auto &table = variable && variable->hasGlobalStorage() ? global_stand_ins : stand_ins;
      ParmVarDecl *&parameter = table[declaration];
      if (!parameter)
        parameter = make.parameter(declaration ? declaration->getName() : "this", type);
      parameters.push_back(parameter);
      stand_ins[declaration] = parameters.back();
    }
    for (Stmt *&stmt : body)
      redirect(stmt);
    return parameters;
  }

  static NamedDecl *named_by(Stmt *use) {
    if (auto *name = dyn_cast<DeclRefExpr>(use))
      return cast<NamedDecl>(name->getDecl()->getCanonicalDecl());
    auto *member = dyn_cast<MemberExpr>(use);
    if (member && isa<VarDecl>(member->getMemberDecl()))
      return cast<NamedDecl>(member->getMemberDecl()->getCanonicalDecl());
    bool is_own = member && isa<CXXThisExpr>(member->getBase()->IgnoreParenImpCasts());
    return is_own ? member->getMemberDecl() : nullptr;
  }

  void redirect(Stmt *&stmt) {
    if (!stmt)
      return;
    NamedDecl *declaration = named_by(stmt);
    ParmVarDecl *stand_in =
        declaration || isa<CXXThisExpr>(stmt) ? stand_ins.lookup(declaration) : nullptr;
    auto *member = dyn_cast<MemberExpr>(stmt);
    if (stand_in && member && isa<VarDecl>(declaration)) {
      Stmt *object = member->getBase();
      redirect(object);
      Expr *variable = substitute(member, stand_in);
      stmt = BinaryOperator::Create(make.context, cast<Expr>(object), variable, BO_Comma,
                                    variable->getType(), VK_LValue, OK_Ordinary,
                                    member->getExprLoc(), {});
    } else if (stand_in) {
      stmt = substitute(cast<Expr>(stmt), stand_in);
    } else if (auto *lambda = dyn_cast<LambdaExpr>(stmt)) {
      for (Stmt *&child : lambda->children())
        if (child != lambda->getBody())
          redirect(child);
    } else if (auto *shared = dyn_cast<OpaqueValueExpr>(stmt); shared && shared->getSourceExpr()) {
      // Several nodes point at this one, so it must stay where it is.
      Stmt *source = shared->getSourceExpr();
      redirect(source);
      bool is_unique = shared->isUnique();
      ::new (shared)
          OpaqueValueExpr(shared->getLocation(), shared->getType(), shared->getValueKind(),
                          shared->getObjectKind(), cast<Expr>(source));
      shared->setIsUnique(is_unique);
    } else {
      for (Stmt *&child : stmt->children())
        redirect(child);
    }
  }

  Expr *substitute(Expr *use, ParmVarDecl *stand_in) const {
    Maker here{make.context, use->getBeginLoc()};
    QualType type = stand_in->getType();
    if (type->isReferenceType())
      return here.name(stand_in);
    Expr *pointer = here.cast(here.name(stand_in), type, CK_LValueToRValue);
    return use->isGLValue() ? here.unary(UO_Deref, pointer, type->getPointeeType(), VK_LValue)
                            : pointer;
  }

  /// Completes the body as the form asks, and returns the type of the function's result.
  QualType shape(StringRef form, std::vector<Stmt *> &body,
                 std::vector<ParmVarDecl *> &parameters) {
    ASTContext &context = make.context;
    auto *expr = dyn_cast<Expr>(body.front());
    if (form == "statements" || form == "effects") {
      if (form == "effects")
        body.front() = make.whole(expr);
      body.push_back(make.give_number(0));
      return context.IntTy;
    }
    if (form == "address")
      expr = make.address(expr);
    QualType type = expr->getType();
    const CXXRecordDecl *object = type->getAsCXXRecordDecl();
    // The calling convention has such a class made at the address in a first, hidden argument.
    if (form != "initialization" || (object && !object->canPassInRegisters())) {
      body.front() = make.give(make.whole(expr));
      return type;
    }
    parameters.insert(parameters.begin(), make.parameter("made", context.getPointerType(type)));
    Expr *pointer =
        make.cast(make.name(parameters.front()), parameters.front()->getType(), CK_LValueToRValue);
    Expr *target = make.unary(UO_Deref, pointer, type, VK_LValue);
    body.front() = make.whole(BinaryOperator::Create(context, target, expr, BO_Assign, type,
                                                     VK_PRValue, OK_Ordinary, make.place, {}));
    return context.VoidTy;
  }
};

} // namespace

std::vector<FunctionDecl *> apply_edits(Session &session, const json::Array &edits) {
  Editor editor(session);
  for (const json::Value &each : edits) {
    const json::Object &edit = *each.getAsObject();
    if (const json::Object *replacement = edit.getObject("replace"))
      editor.replace(*replacement);
    else if (const json::Object *cut = edit.getObject("cut"))
      editor.cut(*cut);
    else
      for (VarDecl *variable :
           cast<VarDecl>(session.declarations[*edit.get("threadprivate")])->redecls())
        variable->setTSCSpec(session.context().getLangOpts().CPlusPlus ? TSCS_thread_local
                                                                       : TSCS___thread);
  }
  return std::move(editor.made);
}

} // namespace ferry
