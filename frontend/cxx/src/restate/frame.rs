//! One C function that is being written, and how it reaches each variable.

use std::rc::Rc;

use hir::Outside;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use source::Span;

use super::locals::Locals;
use super::surroundings::Surroundings;
use crate::clang::Argument;
use crate::code::{Code, Entity, c};
use crate::tree::{Capture, DeclId, Declarative, Kind, Node, NodeId, Type, TypeId, TypeKind};
use crate::types::{aligned, qualified};
use crate::unit::{Result, Stop, Unit};

/// A C++ function that has directives in it.
pub struct Holder<'h> {
    pub function: DeclId,
    pub root: Rc<Node>,
    pub scopes: &'h [DeclId],
    pub locals: Locals,
    /// The reductions and mappers of the whole file.
    pub declared: &'h [&'h Declarative],
}

#[derive(Clone, Copy)]
pub enum Purpose<'f> {
    Region(&'f Holder<'f>),
    /// A function that a kernel calls, with its captures if it is a lambda. It has no cuts.
    Callee(&'f [Capture]),
    /// The operands of a declarative directive, or the parts of a reduction.
    Declaration,
}

/// What a region takes from the function around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Variable(DeclId),
    This,
    /// A member of `*this`, for which a clause makes a variable.
    Member(DeclId),
}

pub struct Frame<'f, 'u, 's> {
    pub unit: &'f mut Unit<'u, 's>,
    pub purpose: Purpose<'f>,
    /// The variables that this function declares itself.
    pub declared: FxHashSet<DeclId>,
    /// Those of them that are pointers in C and references in C++.
    pub pointers: FxHashSet<DeclId>,
    /// References that are replaced by what they refer to.
    pub aliases: FxHashMap<DeclId, Rc<Node>>,
    pub around: Surroundings,
    /// What the loops in the current kernel's cuts reduce, unknown to its directive.
    pub reduced: Vec<Rc<Node>>,
    /// The holder's variables whose values end with the region.
    pub dead: FxHashSet<DeclId>,
    /// The variables of which the kernel has copies that only their names reach.
    pub copied: FxHashSet<DeclId>,
    free: IndexMap<Subject, Code>,
    /// The variable that holds each length of an array, by the expression that gave it.
    lengths: FxHashMap<NodeId, Code>,
    /// What the call of a region passes, and the parameters that receive it.
    pub arguments: Vec<(Argument, Code)>,
    /// What the function begins with.
    pub top: Code,
    /// What a `return` here gives.
    pub returns: Option<TypeId>,
    pub is_in_kernel: bool,
    /// A directive needs the form of these expressions, so only their operands may be cut.
    pub keeps_form: bool,
    /// The full expression that is being written.
    pub whole: Option<Rc<Node>>,
}

impl<'f, 'u, 's> Frame<'f, 'u, 's> {
    pub fn new(unit: &'f mut Unit<'u, 's>, purpose: Purpose<'f>) -> Self {
        let (declared, pointers, aliases, around, free, lengths) = Default::default();
        let (arguments, top, returns, is_in_kernel, keeps_form) = Default::default();
        Frame {
            unit,
            purpose,
            declared,
            pointers,
            aliases,
            around,
            free,
            lengths,
            arguments,
            top,
            returns,
            is_in_kernel,
            keeps_form,
            whole: None,
            reduced: Vec::new(),
            copied: FxHashSet::default(),
            dead: FxHashSet::default(),
        }
    }

    pub fn span(&self, node: &Node) -> Span {
        self.unit.clang.span(node.at)
    }

    /// A statement has a type that C does not know.
    pub fn type_of(&self, node: &Node) -> Rc<Type> {
        node.ty.map(|ty| self.unit.clang.ty(ty)).unwrap_or_default()
    }

    /// Runs `attempt`, and takes back its edits if it finds the code opaque.
    pub fn attempt<T>(
        &mut self,
        attempt: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let (edits, keeps_form) = (self.unit.edits.len(), self.keeps_form);
        match attempt(self) {
            Err(Stop::Opaque) => {
                self.unit.edits.truncate(edits);
                self.keeps_form = keeps_form;
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    /// A type specifier, whose arrays may have variable lengths.
    pub fn spell(&mut self, id: TypeId) -> Result<Code> {
        if !self.unit.clang.has_variable_length(id) {
            return self.unit.spell(id);
        }
        let ty = self.unit.clang.ty(id);
        let element = self.spell(ty.element)?;
        if ty.kind != TypeKind::Array {
            return Ok(qualified(c!("__typeof__ ( $ * )", element), &ty));
        }
        let length = match &ty.variable_length {
            Some(length) if let Some(known) = self.lengths.get(&length.id) => known.clone(),
            Some(length) => super::expressions::value(self, length)?,
            None => ty.length.map(Code::word).unwrap_or_default(),
        };
        Ok(c!("__typeof__ ( $ [ $ ] )", element, length))
    }

    /// Evaluates the lengths in the type of a new variable, once.
    pub fn fix_lengths(&mut self, ty: TypeId) -> Result<Code> {
        let mut code = Code::default();
        for (_, length) in self.unknown_lengths(ty) {
            let (name, value) = (self.unit.fresh(""), super::expressions::value(self, &length)?);
            code.push(c!("long $ = $ ;", name.clone(), value));
            self.lengths.insert(length.id, name);
        }
        Ok(code)
    }

    /// Innermost first.
    fn unknown_lengths(&self, ty: TypeId) -> Vec<(TypeId, Rc<Node>)> {
        let chain = self.unit.clang.chain(ty).into_iter().rev();
        let lengths =
            chain.filter_map(|it| Some((it, self.unit.clang.ty(it).variable_length.clone()?)));
        lengths.filter(|(_, length)| !self.lengths.contains_key(&length.id)).collect()
    }

    pub fn has_one_name(&self, variable: DeclId) -> bool {
        self.outside(variable).contains(Outside::LOCAL) || self.copied.contains(&variable)
    }

    /// What the function around a region does with a variable.
    fn outside(&self, variable: DeclId) -> Outside {
        let Purpose::Region(holder) = self.purpose else { return Outside::MAPPED };
        let mut known = holder.locals.get(variable);
        known.set(Outside::DEAD, self.dead.contains(&variable));
        let is_private =
            holder.locals.automatic.contains(&variable) && !self.around.hides_sharing(variable);
        known.set(Outside::PRIVATE, is_private);
        let ty = self.unit.clang.ty(self.unit.clang.decl(variable).ty);
        known.set(Outside::REFERRED, ty.is_reference());
        known
    }

    /// The variable that `node` names.
    pub fn variable(&mut self, node: &Node, id: DeclId) -> Result<Code> {
        let decl = self.unit.clang.decl(id);
        let name = self.unit.name(id);
        if let Some(alias) = self.aliases.get(&id).cloned() {
            return super::expressions::place(self, &alias);
        }
        if self.declared.contains(&id) {
            return Ok(if self.pointers.contains(&id) { c!("( * $ )", name) } else { name });
        }
        if let Purpose::Callee(captures) = self.purpose
            && let Some(capture) = captures.iter().find(|it| it.variable == Some(id))
        {
            return Ok(self.captured(capture));
        }
        if decl.symbol.is_some() && !self.around.hidden_copies.contains(&id) {
            let name = self.unit.global(id)?;
            return Ok(if self.unit.clang.ty(decl.ty).is_reference() {
                c!("( * $ )", name)
            } else {
                name
            });
        }
        let ty = self.unit.clang.referred(decl.ty);
        // A lambda's copy of a variable may be a constant.
        let ty = node.ty.filter(|&it| self.unit.clang.ty(it).is_const).unwrap_or(ty);
        self.bind(Subject::Variable(id), node, name.at(self.unit.clang.span(decl.at)), ty)
    }

    fn captured(&self, capture: &Capture) -> Code {
        let (this, field) =
            (Code::name(Entity::This, "this"), Code::name(Entity::Field(capture.field, 0), ""));
        let ty = self.unit.clang.ty(self.unit.clang.decl(capture.field).ty);
        let is_followed = ty.is_reference() || capture.is_this && ty.kind == TypeKind::Pointer;
        c!(if is_followed { "( * $ -> $ )" } else { "$ -> $" }, this, field)
    }

    /// `*this`, which in a region is a variable. So it is mapped as any other object is.
    pub fn this(&mut self, node: &Node) -> Result<Code> {
        match self.purpose {
            Purpose::Callee(captures) => Ok(match captures.iter().find(|it| it.is_this) {
                Some(capture) => self.captured(capture),
                None => c!("( * $ )", Code::name(Entity::This, "this")),
            }),
            _ => {
                let name = Code::name(Entity::Made(0), ::c::THIS).at(self.span(node));
                self.bind(Subject::This, node, name, self.type_of(node).element)
            }
        }
    }

    pub fn member(&mut self, node: &Node, id: DeclId) -> Result<Code> {
        let name = self.unit.name(id).at(self.span(node));
        self.bind(Subject::Member(id), node, name, node.ty.ok_or(Stop::Opaque)?)
    }

    /// Makes a variable of what the region's caller has at `node`.
    fn bind(&mut self, subject: Subject, node: &Node, name: Code, ty: TypeId) -> Result<Code> {
        if let Some(known) = self.free.get(&subject) {
            return Ok(known.clone());
        }
        if !matches!(self.purpose, Purpose::Region(_)) || node.kind == Kind::Declared {
            return Err(Stop::Opaque);
        }
        for (array, length) in self.unknown_lengths(ty) {
            let (bytes, count) = (self.unit.fresh(""), self.unit.fresh(""));
            self.arguments.push((Argument::SizeOf(array), c!("unsigned long $", bytes.clone())));
            let element = self.spell(self.unit.clang.ty(array).element)?;
            let size = c!("sizeof ( $ )", element);
            self.top.push(c!("long $ = $ ? $ / $ : 0 ;", count.clone(), size.clone(), bytes, size));
            self.lengths.insert(length.id, count);
        }
        let address = self.unit.fresh("");
        self.arguments.push((Argument::AddressOf(node.id), c!("void * $", address.clone())));
        let (outside, align) = match subject {
            Subject::Variable(id) => (self.outside(id), self.unit.clang.decl(id).align),
            Subject::This | Subject::Member(_) => (Outside::MAPPED | Outside::REFERRED, 0),
        };
        let declaration =
            bound_with(aligned(self.spell(ty)?, align), name.clone(), address, outside);
        self.top.push(declaration);
        let name = name.all_at(Span::NONE);
        self.free.insert(subject, name.clone());
        Ok(name)
    }
}

/// Declares `name` as the object at an address.
pub fn bound(ty: Code, name: Code, address: Code) -> Code {
    bound_with(ty, name, address, Outside::MAPPED)
}

fn bound_with(ty: Code, name: Code, address: Code, outside: Outside) -> Code {
    let facts =
        outside.iter_names().map(|(fact, _)| Code::word(format_args!("{}{fact}", ::c::OUTSIDE)));
    let attributes = Code::list(facts.chain([Code::word(::c::BOUND)]));
    c!("$ $ __attribute__ ( ( $ ) ) = $ ;", ty, name, attributes, address)
}
