//! DWARF debug information: lines, functions, scopes and variables.
//!
//! inkwell cannot describe bit-fields, vectors or pointers to functions, so this uses LLVM's C
//! interface. Each node belongs to the context, which outlives the translation, and LLVM copies
//! each string that it is given.

mod arrays;
mod types;

use std::ptr::null_mut;

use hir::{Function, Linkage, RecordId, SourceLanguage, VarId};
use inkwell::debug_info::{
    DWARFEmissionKind, DWARFSourceLanguage, DebugInfoBuilder, debug_metadata_version,
};
use inkwell::module::FlagBehavior;
use inkwell::values::{AsValueRef, FunctionValue, GlobalValue};
use llvm_sys::core::{LLVMGlobalSetMetadata, LLVMSetCurrentDebugLocation2};
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMDIBuilderRef, LLVMMetadataRef};
use rustc_hash::FxHashMap;
use source::{Sources, Span};

use crate::DebugInfo;
use crate::generator::Generator;
use crate::scopes::Storage;

type Node = LLVMMetadataRef;

/// Version 5 comes with a table of names that gdb 13 misreads.
const DWARF_VERSION: u32 = 4;
const DW_OP_DEREF: u64 = 6;

pub struct Debugger<'a, 'ctx> {
    hir: &'a hir::Module,
    sources: &'a Sources,
    directory: String,
    prefixes: &'a source::PrefixMap,
    /// Finishes the information when it is dropped.
    builder: DebugInfoBuilder<'ctx>,
    context: LLVMContextRef,
    unit: Node,
    has_variables: bool,
    files: FxHashMap<&'a str, Node>,
    records: FxHashMap<RecordId, Node>,
    /// The function's variables that hold the bounds of arrays.
    bounds: FxHashMap<VarId, Node>,
    /// The function, and the blocks inside it that have declared something.
    scopes: Vec<Scope<'a>>,
}

struct Scope<'a> {
    node: Node,
    file: Node,
    /// How many of hir's blocks were open around it.
    nesting: usize,
    names: Vec<&'a str>,
}

#[derive(Clone, Copy)]
struct Position {
    file: Node,
    line: u32,
    column: u32,
}

impl<'a> Debugger<'a, '_> {
    fn raw(&self) -> LLVMDIBuilderRef {
        self.builder.as_mut_ptr()
    }

    /// Generated code is at line 0.
    fn position(&mut self, span: Span) -> Position {
        let location = self.sources.locate(span);
        let (name, line, column) =
            location.map_or((&*self.hir.name, 0, 0), |at| (at.file, at.line, at.column));
        let (raw, directory) = (self.raw(), &self.directory);
        // SAFETY: the builder is live, and each string comes with its length.
        let create = || unsafe {
            let name = self.prefixes.apply(name);
            LLVMDIBuilderCreateFile(
                raw,
                name.as_ptr().cast(),
                name.len(),
                directory.as_ptr().cast(),
                directory.len(),
            )
        };
        Position { file: *self.files.entry(name).or_insert_with(create), line, column }
    }

    fn expression(&self, operations: &mut [u64]) -> Node {
        // SAFETY: the builder is live, and the slice comes with its length.
        unsafe {
            LLVMDIBuilderCreateExpression(self.raw(), operations.as_mut_ptr(), operations.len())
        }
    }

    /// The scope for a declaration. A name that repeats, as a private copy's does, opens a new one.
    fn scope_for(&mut self, name: &'a str, nesting: usize, at: Position) -> Option<Node> {
        let raw = self.raw();
        let outer = self.scopes.last()?;
        // Past this many, a search for the name would cost more than a new scope.
        const MOST_NAMES: usize = 256;
        if nesting > outer.nesting
            || outer.names.len() >= MOST_NAMES
            || !name.is_empty() && outer.names.contains(&name)
        {
            // SAFETY: the builder is live, and the nodes are a scope and a file.
            let node = unsafe {
                LLVMDIBuilderCreateLexicalBlock(raw, outer.node, at.file, at.line, at.column)
            };
            self.scopes.push(Scope {
                node,
                file: at.file,
                nesting: nesting.max(1),
                names: Vec::new(),
            });
        }
        let scope = self.scopes.last_mut()?;
        scope.names.push(name);
        Some(scope.node)
    }
}

impl<'a, 'ctx> Generator<'a, 'ctx> {
    pub fn begin_debug_info(&mut self) {
        let kind = match self.options.debug_info {
            DebugInfo::None => return,
            DebugInfo::Lines => DWARFEmissionKind::LineTablesOnly,
            DebugInfo::Full => DWARFEmissionKind::Full,
        };
        let versions =
            [("Dwarf Version", DWARF_VERSION), ("Debug Info Version", debug_metadata_version())];
        for (flag, version) in versions {
            self.module.add_basic_value_flag(flag, FlagBehavior::Warning, self.ir.i32(version));
        }
        let prefixes = &self.options.prefixes;
        let directory = prefixes.apply(&self.options.directory);
        let (builder, unit) = self.module.create_debug_info_builder(
            true,
            match self.hir.language {
                SourceLanguage::C => DWARFSourceLanguage::C11,
                SourceLanguage::Cxx => DWARFSourceLanguage::CPlusPlus14,
                SourceLanguage::Fortran => DWARFSourceLanguage::Fortran95,
            },
            &prefixes.apply(&self.hir.name),
            &directory,
            concat!("Ferry ", env!("CARGO_PKG_VERSION")),
            self.options.optimize,
            "",
            0,
            "",
            kind,
            0,
            false,
            false,
            "",
            "",
        );
        self.debugger = Some(Debugger {
            hir: self.hir,
            sources: self.sources,
            directory,
            prefixes,
            builder,
            context: self.ir.context.raw(),
            unit: unit.as_mut_ptr(),
            has_variables: self.options.debug_info == DebugInfo::Full,
            files: FxHashMap::default(),
            records: FxHashMap::default(),
            bounds: FxHashMap::default(),
            scopes: Vec::new(),
        });
    }

    pub fn describe_function(&mut self, llvm: FunctionValue<'ctx>, function: &Function) {
        let Some(debugger) = &mut self.debugger else { return };
        let Position { file, line, .. } = debugger.position(function.span);
        let ty = debugger.signature(debugger.has_variables.then_some(&*function.signature));
        let symbol = llvm.get_name().to_string_lossy();
        let as_written = abi::label::source_name(&symbol);
        let name: &str = match self.hir.language {
            SourceLanguage::C | SourceLanguage::Cxx => &as_written,
            SourceLanguage::Fortran => abi::label::module_and_name(&symbol)
                .map_or(symbol.strip_suffix('_').unwrap_or(&symbol), |(_, name)| name),
        };
        let is_local = function.symbol.linkage == Linkage::Internal;
        let flags = if line == 0 { LLVMDIFlagArtificial } else { LLVMDIFlagPrototyped };
        // SAFETY: the builder, the function and the nodes are live, and the name comes with its length.
        let node = unsafe {
            let node = LLVMDIBuilderCreateFunction(
                debugger.raw(),
                file,
                name.as_ptr().cast(),
                name.len(),
                c"".as_ptr(),
                0,
                file,
                line,
                ty,
                is_local.into(),
                1,
                line,
                flags,
                self.options.optimize.into(),
            );
            LLVMSetSubprogram(llvm.as_value_ref(), node);
            node
        };
        debugger.bounds.clear();
        debugger.scopes = vec![Scope { node, file, nesting: 1, names: Vec::new() }];
    }

    /// Gives the instructions that follow the position of the statement at hand.
    pub fn mark_position(&mut self) {
        let Some(debugger) = &mut self.debugger else { return };
        let at = debugger.position(self.frame.span);
        let Some(scope) = debugger.scopes.last() else { return };
        // SAFETY: the builders are live, and the nodes are a scope and a file.
        unsafe {
            let scope = match scope.file == at.file {
                true => scope.node,
                false => {
                    LLVMDIBuilderCreateLexicalBlockFile(debugger.raw(), scope.node, at.file, 0)
                }
            };
            let context = self.ir.context.raw();
            let location =
                LLVMDIBuilderCreateDebugLocation(context, at.line, at.column, scope, null_mut());
            LLVMSetCurrentDebugLocation2(self.ir.builder.as_mut_ptr(), location);
        }
    }

    /// Ends the scopes of the blocks that have been left.
    pub fn close_debug_scopes(&mut self) {
        let Some(debugger) = &mut self.debugger else { return };
        let (nesting, open) = (self.frame.scopes.nesting.max(1), debugger.scopes.len());
        while debugger.scopes.pop_if(|scope| scope.nesting > nesting).is_some() {}
        if debugger.scopes.len() < open {
            self.mark_position();
        }
    }

    /// Describes a variable that has just got its storage. Parameters are numbered from 1.
    pub fn describe_variable(&mut self, id: VarId, parameter: Option<u32>) {
        let variable = &self.hir[id];
        // The compiler's own variables have no name, or a phrase for one.
        let is_users = !variable.name.is_empty() && !variable.name.contains(' ');
        if !is_users || !self.debugger.as_ref().is_some_and(|it| it.has_variables) {
            return;
        }
        if self.hir.language == SourceLanguage::Fortran {
            let lowers = variable.lower_bounds.iter().filter_map(|bound| match *bound {
                hir::Bound::Variable(variable) => Some(variable),
                hir::Bound::Fixed(_) => None,
            });
            for bound in variable.ty.length_variables().chain(lowers) {
                let node = self.declare_to_debugger(bound, "", None);
                self.debugger
                    .iter_mut()
                    .for_each(|it| it.bounds.extend(node.map(|it| (bound, it))));
            }
        }
        self.declare_to_debugger(id, &variable.name, parameter);
    }

    /// A variable with no name is hidden from the user.
    fn declare_to_debugger(
        &mut self,
        id: VarId,
        name: &'a str,
        parameter: Option<u32>,
    ) -> Option<Node> {
        let (variable, debugger) = (&self.hir[id], self.debugger.as_mut()?);
        let (slot, expression) = match self.frame.scopes.storage(id)? {
            Storage::At(slot) => (slot, debugger.expression(&mut [])),
            Storage::Behind { slot, .. } => (slot, debugger.expression(&mut [DW_OP_DEREF])),
        };
        let flags = if name.is_empty() { LLVMDIFlagArtificial } else { 0 };
        let at = debugger.position(if variable.span == Span::NONE {
            self.frame.span
        } else {
            variable.span
        });
        let ty = debugger.type_of(variable);
        let scope = match parameter {
            Some(_) => debugger.scopes.first().map(|function| function.node),
            None => debugger.scope_for(name, self.frame.scopes.nesting, at),
        };
        let scope = scope?;
        // A dead block may be deleted, and a declaration holds for its whole scope wherever it is.
        let block = if self.ir.is_dead() { self.ir.entry() } else { self.ir.current() };
        let (raw, text, Position { file, line, column }) =
            (debugger.raw(), name.as_ptr().cast(), at);
        // SAFETY: the builder, the slot, the block and the nodes are live, and the name comes with
        // its length.
        let node = unsafe {
            let node = match parameter {
                Some(number) => LLVMDIBuilderCreateParameterVariable(
                    raw,
                    scope,
                    text,
                    name.len(),
                    number,
                    file,
                    line,
                    ty,
                    1,
                    0,
                ),
                None => LLVMDIBuilderCreateAutoVariable(
                    raw,
                    scope,
                    text,
                    name.len(),
                    file,
                    line,
                    ty,
                    1,
                    flags,
                    0,
                ),
            };
            let location = LLVMDIBuilderCreateDebugLocation(
                self.ir.context.raw(),
                line,
                column,
                scope,
                null_mut(),
            );
            let slot = slot.pointer.as_value_ref();
            match block.get_terminator() {
                Some(last) => LLVMDIBuilderInsertDeclareRecordBefore(
                    raw,
                    slot,
                    node,
                    expression,
                    location,
                    last.as_value_ref(),
                ),
                None => LLVMDIBuilderInsertDeclareRecordAtEnd(
                    raw,
                    slot,
                    node,
                    expression,
                    location,
                    block.as_mut_ptr(),
                ),
            };
            node
        };
        if parameter.is_none() {
            self.mark_position();
        }
        Some(node)
    }

    /// Describes a global that this module defines. A function's own is first met in that function.
    pub fn describe_global(&mut self, llvm: GlobalValue<'ctx>, id: VarId) {
        let variable = &self.hir[id];
        let (Some(debugger), Some(global)) = (&mut self.debugger, &variable.global) else { return };
        if !debugger.has_variables || variable.name.is_empty() || variable.span == Span::NONE {
            return;
        }
        let function = debugger.scopes.first().filter(|_| global.is_local);
        let scope = function.map_or(debugger.unit, |function| function.node);
        let (at, ty) = (debugger.position(variable.span), debugger.type_of(variable));
        // SAFETY: the builder, the global and the nodes are live, and the name comes with its length.
        unsafe {
            let node = LLVMDIBuilderCreateGlobalVariableExpression(
                debugger.raw(),
                scope,
                variable.name.as_ptr().cast(),
                variable.name.len(),
                c"".as_ptr(),
                0,
                at.file,
                at.line,
                ty,
                (global.symbol.linkage == Linkage::Internal).into(),
                debugger.expression(&mut []),
                null_mut(),
                0,
            );
            LLVMGlobalSetMetadata(llvm.as_value_ref(), self.ir.context.get_kind_id("dbg"), node);
        }
    }
}
