// Describes the symbols of the finished module, and what each function calls.

#include "glue.h"

using namespace llvm;

namespace ferry {

// The answer covers the named symbols that the module has, and all that they call.
json::Value describe_symbols(Session &session, const json::Array &names) {
  const llvm::Module &module = *session.generator->GetModule();
  std::vector<const GlobalValue *> pending;
  for (const json::Value &name : names)
    pending.push_back(module.getNamedValue(*name.getAsString()));
  json::Object symbols;
  while (!pending.empty()) {
    const GlobalValue *symbol = pending.back();
    pending.pop_back();
    if (!symbol || symbols.get(symbol->getName()))
      continue;
    const clang::Decl *source = session.generator->GetDeclForMangledName(symbol->getName());
    bool is_library = !source || source->isImplicit() ||
                      session.compiler.getSourceManager().isInSystemHeader(source->getLocation());
    json::Object out{{"is_defined", !symbol->isDeclaration()},
                     {"is_local", symbol->hasLocalLinkage()},
                     {"is_shared", symbol->isWeakForLinker()},
                     {"is_library", is_library}};
    json::Array callees;
    if (const auto *function = dyn_cast_or_null<Function>(symbol->getAliaseeObject()))
      for (const Instruction &instruction : instructions(function)) {
        const auto *call = dyn_cast<CallBase>(&instruction);
        if (instruction.isAtomic())
          out["is_atomic"] = true;
        if (call && call->isIndirectCall())
          out["calls_pointers"] = true;
        const auto *callee = call ? dyn_cast<GlobalValue>(call->getCalledOperand()) : nullptr;
        if (callee && !callee->getName().starts_with("llvm.")) {
          callees.push_back(callee->getName());
          pending.push_back(callee);
        }
      }
    out["callees"] = std::move(callees);
    symbols[symbol->getName()] = std::move(out);
  }
  return symbols;
}

} // namespace ferry
