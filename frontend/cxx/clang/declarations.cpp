// Describes places in the source, declarations, types and the layout of classes.

#include "glue.h"

using namespace clang;

namespace ferry {
namespace {

std::string symbol_of(Session &session, GlobalDecl declaration) {
  return session.generator->GetMangledName(declaration).ltrim('\1').str();
}

void describe_variable(Session &session, VarDecl *variable, json::Object &out) {
  ASTContext &context = session.context();
  if (VarDecl *definition = variable->getDefinition())
    variable = definition;
  out["kind"] = "variable";
  out["type"] = session.type(variable->getType());
  // A typedef's alignment is no part of the canonical type.
  unsigned align = context.getTypeAlignIfKnown(variable->getType());
  bool is_stated = align > context.getTypeAlignIfKnown(variable->getType().getCanonicalType());
  out["align"] = std::max(variable->getMaxAlignment(), is_stated ? align : 0) / 8;
  out["is_local"] = variable->isLocalVarDeclOrParm() && !variable->hasExternalStorage();
  out["is_thread_local"] = variable->getTLSKind() != VarDecl::TLS_None;
  out["has_cleanup"] = variable->hasAttr<CleanupAttr>();
  if (!variable->hasGlobalStorage())
    return;
  // C has no mangling that would name a function's static variable.
  if (variable->isStaticLocal() && !context.getLangOpts().CPlusPlus) {
    std::string name = variable->getNameAsString() + ".static." + std::to_string(variable->getID());
    variable->addAttr(AsmLabelAttr::CreateImplicit(context, name));
  }
  out["symbol"] = symbol_of(session, variable);
  out["may_be_set_elsewhere"] = context.getLangOpts().CPlusPlus && !variable->hasDefinition() &&
                                variable->getTLSKind() != VarDecl::TLS_Static &&
                                !variable->hasAttr<ConstInitAttr>();
  out["is_set_by_code"] =
      context.getLangOpts().CPlusPlus && variable->hasInit() &&
      !variable->getInit()->isConstantInitializer(context, variable->getType()->isReferenceType());
}

void describe_function(Session &session, FunctionDecl *function, json::Object &out) {
  function = function->getMostRecentDecl();
  auto *method = dyn_cast<CXXMethodDecl>(function);
  auto *constructor = dyn_cast<CXXConstructorDecl>(function);
  out["kind"] = "function";
  out["is_trivial"] = function->isTrivial();
  out["is_copy"] = constructor ? constructor->isCopyOrMoveConstructor()
                               : method && (method->isCopyAssignmentOperator() ||
                                            method->isMoveAssignmentOperator());
  out["is_virtual"] = method && method->isVirtual();
  out["is_c"] = function->isExternC();
  out["is_builtin"] = function->getBuiltinID() != 0 ||
                      (function->hasAttr<TargetAttr>() && function->hasAttr<AlwaysInlineAttr>());
  out["never_returns"] = function->isNoReturn();
  const auto *allocation = function->getAttr<RestrictAttr>();
  out["allocates"] = allocation && !allocation->getDeallocator();
  out["has_fixed_body"] = function->hasBody() && !function->isWeak() &&
                          !function->isMultiVersion() && !function->hasAttr<GNUInlineAttr>();
  json::Array names;
  for (ParmVarDecl *parameter : function->parameters())
    names.push_back(json::fixUTF8(parameter->getName()));
  out["parameter_names"] = std::move(names);
  if (method && method->isImplicitObjectMemberFunction())
    out["object"] = session.type(method->getFunctionObjectParameterType());
  if (!isa<CXXConstructorDecl, CXXDestructorDecl, CXXDeductionGuideDecl>(function) &&
      !function->getReturnType()->isUndeducedType())
    out["symbol"] = symbol_of(session, function);
}

void describe_record(Session &session, const RecordDecl *record, json::Object &out) {
  out["kind"] = "record";
  out["is_union"] = record->isUnion();
  const auto *object = dyn_cast_or_null<CXXRecordDecl>(record->getDefinition());
  out["is_closure"] = object && object->isLambda();
  out["has_constructor"] = object && !object->hasTrivialDefaultConstructor();
  out["has_copier"] = object && !object->isTriviallyCopyable();
  out["has_destructor"] = object && !object->hasTrivialDestructor();
  out["has_mutable_part"] = object && object->hasMutableFields();
  out["has_virtual_base"] = object && object->getNumVBases() > 0;
  if (object) {
    const ASTRecordLayout &layout = session.context().getASTRecordLayout(object);
    out["lends_padding"] = object->isEmpty() || layout.getDataSize() != layout.getSize();
  }
}

void describe_structure(Session &session, QualType type, json::Object &out) {
  auto with_element = [&](StringRef kind, QualType element) {
    out["kind"] = kind;
    out["element"] = session.type(element);
  };
  if (type->isVoidType()) {
    out["kind"] = "void";
  } else if (type->isIntegralOrEnumerationType() && !type->isBitIntType()) {
    const auto *enumeration = type->getAsEnumDecl();
    bool is_bool = (enumeration ? enumeration->getIntegerType() : type)->isBooleanType();
    out["kind"] = is_bool ? "bool" : "integer";
    // An enumeration that is stored as `unsigned` may yet take part in arithmetic as `int`.
    QualType promoted = enumeration ? enumeration->getPromotionType() : QualType();
    bool is_as_wide = !promoted.isNull() && session.context().getTypeSize(promoted) ==
                                                session.context().getTypeSize(type);
    out["is_signed"] = (is_as_wide ? promoted : type)->isSignedIntegerOrEnumerationType();
  } else if (type->isRealFloatingType() && !type->isBFloat16Type() && !type->isHalfType()) {
    out["kind"] = type->isFloat128Type() ? "quad" : "float";
  } else if (type->isComplexType()) {
    with_element("complex", type->castAs<ComplexType>()->getElementType());
  } else if (type->isNullPtrType()) {
    with_element("pointer", session.context().VoidTy);
  } else if (type->isPointerType() || type->isReferenceType()) {
    with_element(type->isPointerType() ? "pointer" : "reference", type->getPointeeType());
  } else if (const ArrayType *array = session.context().getAsArrayType(type)) {
    with_element("array", array->getElementType());
    if (const auto *fixed = dyn_cast<ConstantArrayType>(array))
      out["length"] = fixed->getZExtSize();
    if (const auto *variable = dyn_cast<VariableArrayType>(array))
      out["variable_length"] = describe_node(session, variable->getSizeExpr());
  } else if (const auto *function = type->getAs<FunctionProtoType>()) {
    with_element("function", function->getReturnType());
    json::Array parameters;
    for (QualType parameter : function->getParamTypes())
      parameters.push_back(session.type(parameter));
    out["parameters"] = std::move(parameters);
    out["is_variadic"] = function->isVariadic();
  } else if (const RecordDecl *record = type->getAsRecordDecl()) {
    describe_record(session, record, out);
  }
}

json::Array describe_captures(Session &session, const CXXRecordDecl *closure) {
  json::Array captures;
  for (auto [capture, field] : llvm::zip(closure->captures(), closure->fields())) {
    json::Object entry{{"field", session.declaration(field)}, {"is_this", capture.capturesThis()}};
    if (capture.capturesVariable())
      entry["variable"] = session.declaration(capture.getCapturedVar());
    captures.push_back(std::move(entry));
  }
  return captures;
}

} // namespace

json::Value describe_place(Session &session, SourceRange range) {
  if (range.isInvalid())
    return nullptr;
  const SourceManager &sources = session.compiler.getSourceManager();
  auto [file, start] = sources.getDecomposedLoc(sources.getFileLoc(range.getBegin()));
  SourceLocation last = sources.getFileLoc(range.getEnd());
  if (sources.getFileID(last) != file || sources.getFileOffset(last) < start)
    last = sources.getFileLoc(range.getBegin());
  unsigned length = Lexer::MeasureTokenLength(last, sources, session.compiler.getLangOpts());
  return json::Array{session.files.number(file), start, sources.getFileOffset(last) + length};
}

json::Value describe_declaration(Session &session, NamedDecl *declaration) {
  json::Object out{{"name", json::fixUTF8(declaration->getNameAsString())},
                   {"at", describe_place(session, declaration->getLocation())}};
  if (declaration->isTemplated())
    return out;
  if (auto *value = dyn_cast<ValueDecl>(declaration))
    out["type"] = session.type(value->getType());
  if (auto *variable = dyn_cast<VarDecl>(declaration)) {
    describe_variable(session, variable, out);
  } else if (auto *function = dyn_cast<FunctionDecl>(declaration)) {
    describe_function(session, function, out);
  } else if (isa<BindingDecl>(declaration)) {
    out["kind"] = "variable";
    out["is_local"] = true;
  } else if (auto *field = dyn_cast<FieldDecl>(declaration)) {
    out["kind"] = "field";
    out["is_bit_field"] = field->isBitField();
    ASTContext &context = session.context();
    if (field->isBitField() && !field->hasAttr<PackedAttr>() &&
        context.getASTRecordLayout(field->getParent()).getAlignment() >=
            context.getTypeAlignInChars(field->getType()))
      out["bits"] = json::Array{context.getFieldOffset(field), field->getBitWidthValue()};
  }
  return out;
}

json::Value describe_type(Session &session, QualType type) {
  ASTContext &context = session.context();
  Qualifiers qualifiers;
  QualType plain = context.getUnqualifiedArrayType(type, qualifiers);
  json::Object out{{"name", json::fixUTF8(plain.getAsString(context.getPrintingPolicy()))},
                   {"unqualified", session.type(plain)},
                   {"is_const", qualifiers.hasConst()},
                   {"is_volatile", qualifiers.hasVolatile()},
                   {"is_restrict", qualifiers.hasRestrict()}};
  if (type->isDependentType() || type->isUndeducedType() || type->isPlaceholderType())
    return out;
  if (!type->isIncompleteType() && !type->isFunctionType() && type->isConstantSizeType()) {
    out["size"] = type->isReferenceType() ? 8 : context.getTypeSizeInChars(type).getQuantity();
    out["align"] = context.getTypeAlignInChars(type).getQuantity();
  }
  describe_structure(session, type, out);
  return out;
}

json::Value describe_layout(Session &session, QualType type) {
  ASTContext &context = session.context();
  const RecordDecl *record = type->getAsRecordDecl()->getDefinition();
  const ASTRecordLayout &layout = context.getASTRecordLayout(record);
  json::Array fields;
  json::Array bases;
  json::Array operators;
  for (FieldDecl *field : record->fields())
    if (!field->isZeroSize(context))
      fields.push_back(json::Array{session.declaration(field),
                                   layout.getFieldOffset(field->getFieldIndex()) / 8});
  json::Object out{{"fields", std::move(fields)}};
  const auto *object = dyn_cast<CXXRecordDecl>(record);
  if (!object)
    return out;
  for (const CXXBaseSpecifier &base : object->bases())
    if (!base.isVirtual())
      bases.push_back(json::Array{
          session.type(base.getType()),
          layout.getBaseClassOffset(base.getType()->getAsCXXRecordDecl()).getQuantity()});
  out["bases"] = std::move(bases);
  if (object->isLambda()) {
    out["captures"] = describe_captures(session, object);
    out["is_mutable"] = !object->getLambdaCallOperator()->isConst();
    if (FunctionTemplateDecl *generic = object->getDependentLambdaCallOperator())
      for (FunctionDecl *instance : generic->specializations())
        operators.push_back(session.declaration(instance));
    else
      operators.push_back(session.declaration(object->getLambdaCallOperator()));
    out["operators"] = std::move(operators);
  }
  return out;
}

} // namespace ferry
