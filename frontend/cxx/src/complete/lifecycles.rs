//! Gives each class that a construct copies the functions that its copies need, and no others: a
//! class that cannot be copied may still be `private`.

use std::sync::Arc;

use constructs::element_type;
use directives::{Leaf, Role};
use hir::*;
use source::Span;

use super::Classes;
use crate::clang::{Edit, Form};
use crate::tree::{Kind, TypeId};
use crate::unit::{Result, Stop, Unit};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    Construct,
    Copy,
    Assign,
    Destroy,
}

/// What the clauses in a function ask for.
#[derive(Default)]
pub struct Needs(Vec<(RecordId, Need, Span)>);

impl Needs {
    fn add(&mut self, ty: &Type, needs: &[Need], span: Span) {
        if let Type::Record(record) = *ty.innermost() {
            self.0.extend(needs.iter().map(|&need| (record, need, span)));
        }
    }

    /// `shared` are the variables that all the threads of the team around `block` see.
    pub fn find(&mut self, module: &Module, block: &[Stmt], shared: &[VarId]) {
        struct Finder<'a>(&'a mut Needs, &'a Module, &'a [VarId]);
        impl visit::Visitor for Finder<'_> {
            fn stmt(&mut self, stmt: &Stmt) {
                match &stmt.kind {
                    StmtKind::Construct(construct, body) => {
                        self.0.construct(self.1, construct, body, self.2)
                    }
                    _ => self.walk_stmt(stmt),
                }
            }
        }
        visit::Visitor::block(&mut Finder(self, module, shared), block);
    }

    fn construct(
        &mut self,
        module: &Module,
        construct: &Construct,
        body: &[Stmt],
        shared: &[VarId],
    ) {
        use Need::*;
        let (mut listed, mut private) = (Vec::new(), Vec::new());
        for kind in construct.kinds() {
            let needs: &[Need] = match kind {
                ClauseKind::Listed(Role::Private, _) => &[Construct, Destroy],
                ClauseKind::Listed(Role::FirstPrivate, _) => &[Copy, Destroy],
                ClauseKind::Listed(Role::LastPrivate, item) => {
                    let is_first = |kind: &ClauseKind| matches!(kind, ClauseKind::Listed(Role::FirstPrivate, it) if same_item(it, item));
                    if construct.kinds().any(is_first) {
                        &[Assign]
                    } else {
                        &[Construct, Assign, Destroy]
                    }
                }
                ClauseKind::Listed(Role::CopyIn | Role::CopyPrivate, _) => &[Assign],
                ClauseKind::Reduction(Reduction { operator: Operator::Declared(_), .. }) => {
                    &[Destroy]
                }
                _ => &[],
            };
            if let Some(item) = kind.item() {
                self.add(element_type(item), needs, item.span);
                let is_sharing = matches!(kind, ClauseKind::Listed(..) | ClauseKind::Reduction(_));
                listed.extend(item.place.as_variable().filter(|_| is_sharing));
                private.extend(item.place.as_variable().filter(|_| needs.contains(&Destroy)));
            }
        }
        let free = uses::free_variables(module, body).into_keys();
        let mut shared = shared.to_vec();
        match construct.leaf {
            Leaf::Parallel | Leaf::Teams => shared = free.collect(),
            Leaf::Task | Leaf::Taskloop => {
                let is_copied = |it: &VarId| {
                    !listed.contains(it) && !shared.contains(it) && module[*it].global.is_none()
                };
                for variable in free.filter(is_copied) {
                    self.add(&module[variable].ty, &[Copy, Destroy], construct.span);
                }
            }
            _ => {}
        }
        shared.retain(|it| !private.contains(it));
        self.find(module, body, &shared);
    }

    pub fn supply(self, unit: &mut Unit, classes: &Classes, module: &mut Module) -> Result<()> {
        let mut met = Vec::new();
        for (record, need, span) in self.0 {
            let Some(&class) = classes.get(&record).filter(|_| !met.contains(&(record, need)))
            else {
                continue;
            };
            met.push((record, need));
            let Some(symbol) = symbol(unit, class, need, span)? else { continue };
            let count = if matches!(need, Need::Copy | Need::Assign) { 2 } else { 1 };
            let parameters = vec![Type::byte_pointer(); count];
            let signature =
                Arc::new(Signature { parameters, result: Type::Void, is_variadic: false });
            let function =
                Function::declaration(Symbol::new(symbol, Linkage::External), signature, span);
            let function = Some(module.functions.alloc(function));
            let lifecycle = &mut module[record].lifecycle;
            lifecycle.is_pinned = true;
            match need {
                Need::Construct => lifecycle.initialize = function,
                Need::Copy => lifecycle.copy = function,
                Need::Assign => lifecycle.assign = function,
                Need::Destroy => lifecycle.destroy = function,
            }
        }
        Ok(())
    }
}

/// `None` if the bytes are all that matters.
fn symbol(unit: &mut Unit, class: TypeId, need: Need, span: Span) -> Result<Option<String>> {
    let ty = unit.clang.ty(class);
    let (is_needed, name, lack) = match need {
        Need::Construct => {
            (ty.has_constructor, "construct", "default constructor, which a private copy needs")
        }
        Need::Copy => (ty.has_copier, "copy", "copy constructor, which a first private copy needs"),
        Need::Assign => (ty.has_copier, "assign", "copy assignment, which this clause needs"),
        Need::Destroy => (ty.has_destructor, "destroy", "destructor"),
    };
    if !is_needed {
        return Ok(None);
    }
    let function = unit.instance(name, &[class], span, lack)?;
    if matches!(need, Need::Assign | Need::Destroy) {
        unit.wanted.insert(function);
        return Ok(unit.clang.decl(function).symbol.clone());
    }
    // The template declares an object, whose initialiser is made at a given address instead.
    let body = unit.clang.body(function)?;
    let declared = body.root.all().find(|node| node.kind == Kind::Declared).ok_or(Stop::Failed)?;
    let initializer = &declared.children[0];
    let is_original = |node: &&std::rc::Rc<crate::tree::Node>| {
        node.decl.is_some_and(|it| body.parameters.contains(&it))
    };
    let variables = initializer.all().filter(is_original).map(|node| node.id).collect();
    let (nodes, symbol) = (vec![initializer.id], unit.fresh_symbol(name, "cut"));
    let (form, exits) = (Form::Initialization, Default::default());
    unit.edits.push(Edit::Cut { nodes, symbol: symbol.clone(), form, variables, exits });
    Ok(Some(symbol))
}
