//! One source on its way to C: what has been written so far, and what Clang is yet to be asked.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use source::{Diagnostics, Reported, Span};

use crate::clang::{Clang, Edit, Gone};
use crate::code::{Code, Entity, c};
use crate::marks::Mark;
use crate::tree::{Decl, DeclId, TypeId, TypeKind};
use crate::types::{Types, aligned};
use crate::usage::Usage;

/// Why some C++ has not been restated.
#[derive(Debug)]
pub enum Stop {
    /// C has no way to say it, so Clang must compile it.
    Opaque,
    /// There is an error, or Clang has gone.
    Failed,
}

pub type Result<T> = std::result::Result<T, Stop>;

impl From<Gone> for Stop {
    fn from(_: Gone) -> Stop {
        Stop::Failed
    }
}

impl From<Reported> for Stop {
    fn from(_: Reported) -> Stop {
        Stop::Failed
    }
}

pub struct Unit<'u, 's> {
    pub clang: &'u mut Clang<'s>,
    pub diagnostics: &'u mut Diagnostics,
    pub marks: Vec<Rc<Mark>>,
    pub types: Types,
    pub usage: Usage,
    /// The parts of the C file after its types, in their order.
    pub declarations: Code,
    pub directives: Code,
    pub definitions: Code,
    pub edits: Vec<Edit>,
    /// Those for C that is written once and then used again, so that none can be taken back.
    pub lasting_edits: Vec<Edit>,
    /// The functions and globals of Clang's that the C names.
    pub wanted: IndexSet<DeclId>,
    /// The functions that have been restated, or are being, and whether that succeeded.
    pub restated: FxHashMap<DeclId, bool>,
    /// The functions of which a call may become one of another.
    pub bases: FxHashSet<DeclId>,
    /// The symbols of the variants that `begin declare variant` defines.
    pub namesakes: FxHashSet<String>,
    pub threadprivate: FxHashSet<DeclId>,
    /// For each such variable that its first use constructs, the cut that gives its address.
    pub makers: FxHashMap<String, String>,
    /// The clause that gives the level of each of OpenACC's routines.
    pub levels: FxHashMap<DeclId, Code>,
    made: usize,
}

impl<'u, 's> Unit<'u, 's> {
    pub fn new(
        clang: &'u mut Clang<'s>,
        diagnostics: &'u mut Diagnostics,
        marks: Vec<Rc<Mark>>,
    ) -> Self {
        let (types, usage, declarations, directives, definitions, edits) = Default::default();
        let (wanted, restated, bases, threadprivate, levels) = Default::default();
        Unit {
            clang,
            diagnostics,
            marks,
            types,
            usage,
            declarations,
            directives,
            definitions,
            edits,
            wanted,
            restated,
            bases,
            threadprivate,
            levels,
            lasting_edits: Vec::new(),
            namesakes: FxHashSet::default(),
            makers: FxHashMap::default(),
            made: 0,
        }
    }

    pub fn unsupported(&mut self, span: Span, what: impl std::fmt::Display) -> Stop {
        self.diagnostics.unsupported(span, what).reported().into()
    }

    pub fn has_unified_memory(&self) -> bool {
        self.marks.iter().any(|mark| mark.find("unified_shared_memory").is_some())
    }

    /// A name of the compiler's own. Passes know a variable for such by its empty spelling.
    pub fn fresh(&mut self, spelling: &str) -> Code {
        self.made += 1;
        Code::name(Entity::Made(self.made), spelling)
    }

    /// A symbol that this file's two modules share, and no other sees.
    pub fn fresh_symbol(&mut self, stem: &str, kind: &str) -> String {
        self.made += 1;
        // Clang's name for a lambda has a `$`.
        let stem = stem.replace(|it: char| !it.is_ascii_alphanumeric() && it != '$', "_");
        format!("{stem}.{kind}.{}", self.made)
    }

    pub fn spell(&mut self, ty: TypeId) -> Result<Code> {
        Ok(self.types.spell(self.clang, ty)?)
    }

    /// The name of a variable with static storage, which is declared if it is new.
    pub fn global(&mut self, id: DeclId) -> Result<Code> {
        let (decl, name) = (self.clang.decl(id), self.name(id));
        if self.wanted.insert(id) {
            let storage = c!(if decl.is_thread_local { "extern _Thread_local" } else { "extern" });
            let ty = aligned(self.spell(decl.ty)?, decl.align);
            let declaration = c!("$ $ $ $ ;", storage, ty, name.clone(), label(&decl)?);
            self.declarations.push(declaration.at(self.clang.span(decl.at)));
        }
        Ok(name)
    }

    /// The name of a function that Clang compiles, which is declared if it is new.
    pub fn function(&mut self, id: DeclId) -> Result<Code> {
        let decl = self.clang.decl(id);
        let symbol = label(&decl)?;
        if self.wanted.insert(id) {
            let declaration = c!("$ $ ;", self.prototype(id)?, symbol);
            self.declarations.push(declaration.at(self.clang.span(decl.at)));
        }
        Ok(self.name(id))
    }

    /// The C frontend knows the library's functions by their spelling.
    pub fn name(&self, id: DeclId) -> Code {
        let decl = self.clang.decl(id);
        if decl.is_c {
            Code::word(&decl.name)
        } else {
            Code::name(Entity::Declared(id), &decl.name)
        }
    }

    /// A function that C cannot call is declared as if it took nothing.
    pub fn prototype(&mut self, id: DeclId) -> Result<Code> {
        let (decl, name) = (self.clang.decl(id), self.name(id));
        let names = Vec::from_iter(
            decl.parameter_names
                .iter()
                .map(|it| if it.is_empty() { Code::default() } else { self.fresh(it) }),
        );
        match self.signature(decl.ty, decl.object, name.clone(), names) {
            Err(Stop::Opaque) => Ok(c!("void $ ( void )", name)),
            other if decl.never_returns => Ok(c!("_Noreturn $", other?)),
            other => other,
        }
    }

    /// Declares `declarator` with a function's type, if C passes its arguments as C++ does. A
    /// method's first parameter is `this`.
    pub fn signature(
        &mut self,
        function: TypeId,
        object: Option<TypeId>,
        declarator: Code,
        names: Vec<Code>,
    ) -> Result<Code> {
        let ty = self.clang.ty(function);
        if ty.kind != TypeKind::Function
            || !ty.parameters.iter().chain([&ty.element]).all(|&id| self.is_passed_as_in_c(id))
            || ty.parameters.is_empty() && ty.is_variadic
        {
            return Err(Stop::Opaque);
        }
        self.any_signature(function, object, declarator, names)
    }

    pub fn is_passed_as_in_c(&self, id: TypeId) -> bool {
        let ty = self.clang.ty(id);
        (ty.is_scalar() || ty.is_reference() || ty.kind == TypeKind::Void)
            && !self.clang.has_variable_length(id)
    }

    /// The same, for a function that only the C defines and calls.
    pub fn any_signature(
        &mut self,
        function: TypeId,
        object: Option<TypeId>,
        declarator: Code,
        names: Vec<Code>,
    ) -> Result<Code> {
        let (ty, mut parameters) = (self.clang.ty(function), Vec::new());
        if let Some(object) = object {
            parameters.push(c!("$ * $", self.spell(object)?, Code::name(Entity::This, "this")));
        }
        let names = names.into_iter().chain(std::iter::repeat_with(Code::default));
        for (&parameter, name) in ty.parameters.iter().zip(names) {
            parameters.push(c!("$ $", self.spell(parameter)?, name));
        }
        parameters.extend(ty.is_variadic.then(|| c!("...")));
        let parameters = if parameters.is_empty() { c!("void") } else { Code::list(parameters) };
        Ok(c!("$ $ ( $ )", self.spell(ty.element)?, declarator, parameters))
    }

    /// An instance of one of the prelude's templates. `lack` says what the types must be lacking.
    pub fn instance(
        &mut self,
        name: &str,
        types: &[TypeId],
        span: Span,
        lack: &str,
    ) -> Result<DeclId> {
        self.clang.instantiate(name, types)?.ok_or_else(|| {
            let message = format!("`{}` has no {lack}", self.clang.ty(types[0]).name);
            self.diagnostics.error(span, message).reported().into()
        })
    }
}

fn label(decl: &Decl) -> Result<Code> {
    let symbol = decl.symbol.as_ref().ok_or(Stop::Opaque)?;
    Ok(c!("__asm__ ( $ )", Code::string(symbol.bytes())))
}
