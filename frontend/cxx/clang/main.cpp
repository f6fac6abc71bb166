// Runs Clang on the command line, which is one for its own driver.

#include "glue.h"

using namespace clang;

namespace ferry {
namespace {

/// Holds back what the parser tells the code generator, until the edits have been made.
class Consumer : public ASTConsumer {
public:
  explicit Consumer(Session &session)
      : session(session), generator(CreateLLVMCodeGen(session.compiler, input(), context)) {
    session.generator = generator.get();
  }

  void Initialize(ASTContext &tree) override { generator->Initialize(tree); }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    later(&ASTConsumer::HandleTopLevelDecl, group);
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *it) override {
    later(&ASTConsumer::HandleInlineFunctionDefinition, it);
  }
  void HandleTagDeclDefinition(TagDecl *it) override {
    later(&ASTConsumer::HandleTagDeclDefinition, it);
  }
  void HandleTagDeclRequiredDefinition(const TagDecl *it) override {
    later(&ASTConsumer::HandleTagDeclRequiredDefinition, it);
  }
  void CompleteTentativeDefinition(VarDecl *it) override {
    later(&ASTConsumer::CompleteTentativeDefinition, it);
  }
  void CompleteExternalDeclaration(DeclaratorDecl *it) override {
    later(&ASTConsumer::CompleteExternalDeclaration, it);
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *it) override {
    later(&ASTConsumer::HandleCXXStaticMemberVarInstantiation, it);
  }
  void HandleVTable(CXXRecordDecl *it) override { later(&ASTConsumer::HandleVTable, it); }

  void HandleTranslationUnit(ASTContext &tree) override {
    if (has_failed())
      return;
    // What is instantiated from now on acts for the user's own code, wherever that stands.
    session.compiler.getLangOpts().AccessControl = false;
    Sema &sema = session.compiler.getSema();
    sema.TUScope = sema.getCurScope();
    json::Object request = converse(session, json::Object{{"parsed", outline(session)}});
    sema.TUScope = nullptr;
    const json::Object &finish = *request.getObject("finish");
    if (has_failed())
      return;
    std::vector<FunctionDecl *> cuts = apply_edits(session, *finish.getArray("edits"));
    for (FunctionDecl *function : cuts)
      HandleTopLevelDecl(DeclGroupRef(function));
    for (const std::function<void()> &step : steps)
      step();
    // One with a parameter of a private type is private too, and no code of Clang's calls it.
    for (FunctionDecl *function : cuts)
      require(function);
    for (const json::Value &wanted : *finish.getArray("wanted"))
      require(session.declarations[wanted]);
    generator->HandleTranslationUnit(tree);
    if (!has_failed() && write_bitcode())
      converse(session,
               json::Object{{"finished", describe_symbols(session, *finish.getArray("symbols"))}});
  }

private:
  Session &session;
  llvm::LLVMContext context;
  std::unique_ptr<CodeGenerator> generator;
  std::vector<std::function<void()>> steps;

  StringRef input() const { return session.compiler.getFrontendOpts().Inputs[0].getFile(); }

  bool has_failed() const { return session.compiler.getDiagnostics().hasErrorOccurred(); }

  template <class Method, class Argument> void later(Method method, Argument argument) {
    steps.emplace_back([=] { (generator.get()->*method)(argument); });
  }

  void require(NamedDecl *declaration) {
    if (auto *function = dyn_cast<FunctionDecl>(declaration))
      generator->GetAddrOfGlobal(function->getMostRecentDecl(), false);
    else if (auto *variable = cast<VarDecl>(declaration); !variable->isStaticLocal())
      generator->GetAddrOfGlobal(variable->getMostRecentDecl(), false);
  }

  bool write_bitcode() {
    // A device's image is a shared object, whatever the program is.
    generator->GetModule()->setModuleFlag(llvm::Module::Max, "PIE Level", 0U);
    auto file = session.compiler.createDefaultOutputFile();
    if (file)
      llvm::WriteBitcodeToFile(*generator->GetModule(), *file);
    file.reset();
    session.compiler.clearOutputFiles(/*EraseFiles=*/false);
    return !has_failed();
  }
};

class Compile : public ASTFrontendAction {
public:
  Compile(Session &session, const json::Object &start) : session(session), start(start) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef) override {
    Preprocessor &preprocessor = compiler.getPreprocessor();
    // The prelude comes before the user's macros, which could spoil it.
    std::string text = preprocessor.getPredefines();
    text.insert(std::min(text.find("# 1 \"<command line>\""), text.size()),
                start.getString("prelude")->str());
    preprocessor.setPredefines(std::move(text));
    std::vector<StringRef> standards;
    for (const json::Value &standard : *start.getArray("standards"))
      standards.push_back(*standard.getAsString());
    if (!standards.empty())
      watch_directives(session, standards);
    return std::make_unique<Consumer>(session);
  }

private:
  Session &session;
  const json::Object &start;
};

/// Writes each header to a file, after a letter that tells the system's from the user's.
class Headers : public DependencyCollector {
public:
  Headers(StringRef path, std::error_code &error) : list(path, error) { list.SetUnbuffered(); }

  bool sawDependency(StringRef name, bool, bool is_system, bool, bool) override {
    if (!name.starts_with("<") && seen.insert(name).second)
      list << (is_system ? "s" : "u") + name.str() + '\0';
    return false;
  }

private:
  llvm::raw_fd_ostream list;
  llvm::StringSet<> seen;
};

} // namespace
} // namespace ferry

int main(int count, const char **arguments) {
  using namespace ferry;
  noteBottomOfStack();
  // Inline assembly is checked by the target's own parser.
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmParser();
  std::string line;
  std::getline(std::cin, line);
  llvm::Expected<json::Value> parsed = json::parse(line);
  if (!parsed) {
    llvm::errs() << "`ferry` runs this program, and nothing else can: " << parsed.takeError()
                 << '\n';
    return 2;
  }
  const json::Object &start = *parsed->getAsObject()->getObject("start");
  std::shared_ptr<CompilerInvocation> invocation = createInvocation(ArrayRef(arguments, count));
  if (!invocation)
    return 1;
  invocation->getFrontendOpts().OutputFile = start.getString("product")->str();
  CompilerInstance compiler(invocation);
  compiler.createVirtualFileSystem();
  compiler.createDiagnostics();
  std::error_code error;
  compiler.addDependencyCollector(std::make_shared<Headers>(*start.getString("headers"), error));
  Session session(compiler);
  PrintPreprocessedAction list;
  Compile compile(session, start);
  bool is_listing = invocation->getFrontendOpts().ProgramAction == frontend::PrintPreprocessedInput;
  bool is_done =
      !error && (is_listing ? compiler.ExecuteAction(list) : compiler.ExecuteAction(compile));
  // The parser has freed nothing, and the process need not either.
  std::_Exit(is_done ? 0 : 1);
}
