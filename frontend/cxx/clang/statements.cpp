// Describes statements and expressions as trees.

#include "glue.h"

using namespace clang;

namespace ferry {
namespace {

/// The value of an arithmetic expression that has no effects.
std::optional<std::string> constant_value(const ASTContext &context, const Expr *expr) {
  QualType type = expr->getType();
  Expr::EvalResult result;
  if (type.isNull() || !expr->isPRValue() ||
      !(type->isIntegralOrEnumerationType() || type->isRealFloatingType()) ||
      !expr->EvaluateAsRValue(result, context) || result.HasSideEffects ||
      result.HasUndefinedBehavior)
    return std::nullopt;
  if (result.Val.isInt())
    return llvm::toString(result.Val.getInt(), 10);
  if (!result.Val.isFloat())
    return std::nullopt;
  // The text of a NaN would lose its payload.
  const llvm::APFloat &number = result.Val.getFloat();
  if (number.isNaN() &&
      !number.bitwiseIsEqual(llvm::APFloat::getQNaN(number.getSemantics(), number.isNegative())))
    return std::nullopt;
  std::array<char, 64> text{};
  number.convertToHexString(text.data(), 0, false, llvm::APFloat::rmNearestTiesToEven);
  return text.data();
}

/// Whether an attribute, which the canonical type lacks, relaxes the rules for an access.
bool is_relaxed(const ASTContext &context, QualType type) {
  for (auto *alias = type->getAs<TypedefType>(); alias;
       alias = alias->desugar()->getAs<TypedefType>())
    if (const TypedefNameDecl *name = alias->getDecl();
        name->hasAttr<MayAliasAttr>() ||
        (name->hasAttr<AlignedAttr>() && !type->isIncompleteType() &&
         context.getTypeAlign(type) < context.getTypeAlign(type.getCanonicalType())))
      return true;
  const TagDecl *tag = type->getAsTagDecl();
  return tag && tag->hasAttr<MayAliasAttr>();
}

/// Those of a statement with optional parts have fixed positions.
std::vector<Stmt *> parts_of(Stmt *stmt) {
  if (auto *it = dyn_cast<IfStmt>(stmt))
    return {it->getInit(), it->getConditionVariableDeclStmt(), it->getCond(), it->getThen(),
            it->getElse()};
  if (auto *it = dyn_cast<SwitchStmt>(stmt))
    return {it->getInit(), it->getConditionVariableDeclStmt(), it->getCond(), it->getBody()};
  if (auto *it = dyn_cast<WhileStmt>(stmt))
    return {it->getConditionVariableDeclStmt(), it->getCond(), it->getBody()};
  if (auto *it = dyn_cast<LambdaExpr>(stmt))
    return {it->capture_init_begin(), it->capture_init_end()};
  if (auto *it = dyn_cast<OpaqueValueExpr>(stmt))
    return {it->getSourceExpr()};
  if (auto *it = dyn_cast<CXXDefaultArgExpr>(stmt))
    return {it->getExpr()};
  // C reads a variable that it discards, which would make a constant of a directive's item.
  if (auto *it = dyn_cast<CStyleCastExpr>(stmt); it && it->getCastKind() == CK_ToVoid)
    if (auto *read = dyn_cast<ImplicitCastExpr>(it->getSubExpr()))
      if (read->getCastKind() == CK_LValueToRValue &&
          read->getSubExpr()->getType().isConstQualified())
        return {read->getSubExpr()};
  return {stmt->child_begin(), stmt->child_end()};
}

Stmt **slot_of(Stmt *parent, Stmt *child) {
  for (Stmt *&slot : parent->children())
    if (slot == child)
      return &slot;
  return nullptr;
}

json::Value declared(Session &session, NamedDecl *declaration, StringRef detail, Expr *value) {
  return json::Object{{"kind", "Declared"},
                      {"decl", session.declaration(declaration)},
                      {"detail", detail},
                      {"at", describe_place(session, declaration->getLocation())},
                      {"children", json::Array{describe_node(session, value)}}};
}

json::Array describe_declared(Session &session, DeclStmt *stmt) {
  json::Array all;
  for (Decl *each : stmt->decls()) {
    if (auto *variable = dyn_cast<VarDecl>(each))
      all.push_back(declared(session, variable, "", variable->getInit()));
    if (auto *decomposed = dyn_cast<DecompositionDecl>(each))
      for (BindingDecl *binding : decomposed->flat_bindings()) {
        if (VarDecl *holder = binding->getHoldingVar())
          all.push_back(declared(session, holder, "", holder->getInit()));
        all.push_back(declared(session, binding, "binding", binding->getBinding()));
      }
  }
  return all;
}

NamedDecl *named_by(Stmt *stmt) {
  if (auto *it = dyn_cast<DeclRefExpr>(stmt))
    return it->getDecl();
  if (auto *it = dyn_cast<MemberExpr>(stmt))
    return it->getMemberDecl();
  if (auto *it = dyn_cast<CallExpr>(stmt))
    return it->getDirectCallee();
  if (auto *it = dyn_cast<CXXConstructExpr>(stmt))
    return it->getConstructor();
  if (auto *it = dyn_cast<CXXCatchStmt>(stmt))
    return it->getExceptionDecl();
  if (auto *it = dyn_cast<LabelStmt>(stmt))
    return it->getDecl();
  if (auto *it = dyn_cast<GotoStmt>(stmt))
    return it->getLabel();
  return nullptr;
}

/// The one further fact about a node, which depends on its kind.
std::string detail_of(const ASTContext &context, Stmt *stmt) {
  if (auto *it = dyn_cast<UnaryOperator>(stmt))
    return (it->isPostfix() ? "post" : "") + UnaryOperator::getOpcodeStr(it->getOpcode()).str();
  if (auto *it = dyn_cast<BinaryOperator>(stmt))
    return it->getOpcodeStr().str();
  if (auto *it = dyn_cast<CXXOperatorCallExpr>(stmt))
    return getOperatorSpelling(it->getOperator());
  if (auto *it = dyn_cast<CXXRewrittenBinaryOperator>(stmt))
    return it->getOpcodeStr().str();
  if (auto *it = dyn_cast<CastExpr>(stmt))
    return it->getCastKindName();
  if (auto *it = dyn_cast<MemberExpr>(stmt))
    return it->isArrow() ? "->" : ".";
  if (auto *it = dyn_cast<CXXConstructExpr>(stmt))
    return it->requiresZeroInitialization() ? "zeroed" : "";
  if (auto *it = dyn_cast<CXXNewExpr>(stmt))
    return it->getNumPlacementArgs() > 0 ? "placed" : "";
  if (auto *it = dyn_cast<MaterializeTemporaryExpr>(stmt))
    return it->getExtendingDecl() ? "extended" : "";
  if (auto *it = dyn_cast<UnaryExprOrTypeTraitExpr>(stmt))
    return it->isArgumentType() ? "type" : getTraitSpelling(it->getKind());
  if (auto *it = dyn_cast<InitListExpr>(stmt))
    return it->hasArrayFiller() && !isa<ImplicitValueInitExpr>(it->getArrayFiller()) ? "filled"
                                                                                     : "";
  if (auto *it = dyn_cast<StringLiteral>(stmt))
    return llvm::toHex(it->getBytes());
  std::string hints;
  if (auto *it = dyn_cast<AttributedStmt>(stmt))
    for (const auto *attribute : it->getAttrs())
      if (const auto *hint = dyn_cast<LoopHintAttr>(attribute))
        hints += LoopHintAttr::getOptionName(hint->getOption()) +
                 hint->getValueString(context.getPrintingPolicy());
  return hints;
}

/// The distance to a base class, unless it is virtual.
json::Value base_offset(const ASTContext &context, CastExpr *cast) {
  QualType from = cast->getSubExpr()->getType();
  const CXXRecordDecl *derived =
      from->isPointerType() ? from->getPointeeCXXRecordDecl() : from->getAsCXXRecordDecl();
  int64_t offset = 0;
  for (const CXXBaseSpecifier *step : cast->path()) {
    if (step->isVirtual())
      return nullptr;
    const CXXRecordDecl *base = step->getType()->getAsCXXRecordDecl();
    offset += context.getASTRecordLayout(derived).getBaseClassOffset(base).getQuantity();
    derived = base;
  }
  return offset;
}

} // namespace

json::Value describe_node(Session &session, Stmt *stmt, Stmt **slot) {
  if (!stmt)
    return json::Object{};
  const ASTContext &context = session.context();
  json::Object out{{"id", session.nodes.size()},
                   {"kind", stmt->getStmtClassName()},
                   {"at", describe_place(session, stmt->getSourceRange())}};
  session.nodes.push_back({stmt, slot});
  if (auto *expr = dyn_cast<Expr>(stmt); expr && !expr->getType().isNull()) {
    out["type"] = session.type(expr->getType());
    out["is_object"] = expr->isGLValue();
    QualType reached = expr->getType();
    if (auto *member = dyn_cast<MemberExpr>(expr); member && member->isArrow())
      reached = member->getBase()->getType()->getPointeeType();
    if (expr->isGLValue() && !isa<DeclRefExpr>(expr) && is_relaxed(context, reached))
      out["is_relaxed"] = true;
    if (auto value = constant_value(context, expr)) {
      out["kind"] = "Constant";
      out["detail"] = std::move(*value);
      return out;
    }
  }
  if (NamedDecl *declaration = named_by(stmt))
    out["decl"] = session.declaration(declaration);
  if (std::string detail = detail_of(context, stmt); !detail.empty())
    out["detail"] = std::move(detail);
  if (auto *cast = dyn_cast<CastExpr>(stmt);
      cast &&
      (cast->getCastKind() == CK_DerivedToBase || cast->getCastKind() == CK_UncheckedDerivedToBase))
    out["offset"] = base_offset(context, cast);
  if (auto *branch = dyn_cast<IfStmt>(stmt); branch && session.marks.contains(branch->getIfLoc()))
    out["mark"] = session.marks[branch->getIfLoc()];
  json::Array children;
  if (auto *declaration = dyn_cast<DeclStmt>(stmt))
    children = describe_declared(session, declaration);
  else
    for (Stmt *part : parts_of(stmt))
      children.push_back(describe_node(session, part, slot_of(stmt, part)));
  out["children"] = std::move(children);
  return out;
}

// That of a variable is its initialiser.
json::Value describe_body(Session &session, NamedDecl *owner) {
  if (auto *variable = dyn_cast<VarDecl>(owner))
    return json::Object{
        {"root", describe_node(session, const_cast<Expr *>(variable->getAnyInitializer()))}};
  FunctionDecl *function = cast<FunctionDecl>(owner)->getDefinition();
  if (!function)
    return json::Object{};
  json::Array parameters;
  for (ParmVarDecl *parameter : function->parameters())
    parameters.push_back(session.declaration(parameter));
  return json::Object{{"parameters", std::move(parameters)},
                      {"root", describe_node(session, function->getBody())}};
}

} // namespace ferry
