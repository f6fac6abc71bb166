//! Gives each class that a construct copies the functions that its copies need, and no others: a
//! class that cannot be copied may still be `private`.

use std::sync::Arc;

use constructs::element_type;
use directives::{Leaf, ReductionKind, Role};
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Urgency {
    Required,
    /// Only for a class that is pinned.
    IfPinned,
    /// Only a GPU would use it, and no standard demands it of the class.
    IfPossible,
}

/// What the clauses in a function ask for.
#[derive(Default)]
pub struct Needs(Vec<(RecordId, Need, Urgency, Span)>);

/// What tells whether a task shares a variable or copies it.
#[derive(Clone, Default)]
pub struct Team {
    /// All its threads see these.
    shared: Vec<VarId>,
    /// A construct has made copies of these.
    private: Vec<VarId>,
}

fn needs_of(construct: &Construct, kind: &ClauseKind) -> &'static [Need] {
    use Need::*;
    match kind {
        ClauseKind::Listed(Role::Private, _) => &[Construct, Destroy],
        ClauseKind::Listed(Role::FirstPrivate, _) => &[Copy, Destroy],
        ClauseKind::Listed(Role::LastPrivate, item) => {
            let is_first = |kind: &ClauseKind| matches!(kind, ClauseKind::Listed(Role::FirstPrivate, it) if same_item(it, item));
            if construct.kinds().any(is_first) { &[Assign] } else { &[Construct, Assign, Destroy] }
        }
        ClauseKind::Listed(Role::CopyIn | Role::CopyPrivate, _) => &[Assign],
        ClauseKind::Reduction(it) if it.kind == ReductionKind::Inscan => &[Copy, Assign, Destroy],
        ClauseKind::Reduction(_) => &[Destroy],
        _ => &[],
    }
}

impl Needs {
    fn add(&mut self, ty: &Type, needs: &[Need], urgency: Urgency, span: Span) {
        if let Type::Record(record) = *ty.innermost() {
            self.0.extend(needs.iter().map(|&need| (record, need, urgency, span)));
        }
    }

    /// `team` is the one around `block`.
    pub fn find(&mut self, module: &Module, block: &[Stmt], team: &Team) {
        struct Finder<'a>(&'a mut Needs, &'a Module, &'a Team);
        impl visit::Visitor for Finder<'_> {
            fn stmt(&mut self, stmt: &Stmt) {
                match &stmt.kind {
                    StmtKind::Construct(construct, body) => {
                        self.0.construct(self.1, construct, body, self.2.clone())
                    }
                    _ => self.walk_stmt(stmt),
                }
            }
        }
        visit::Visitor::block(&mut Finder(self, module, team), block);
    }

    fn construct(&mut self, module: &Module, construct: &Construct, body: &[Stmt], mut team: Team) {
        use Need::*;
        let (mut listed, mut private) = (Vec::new(), Vec::new());
        for kind in construct.kinds() {
            let Some(item) = kind.item() else { continue };
            let (ty, needs) = (element_type(item), needs_of(construct, kind));
            self.add(ty, needs, Urgency::Required, item.span);
            match kind {
                ClauseKind::Listed(Role::CopyPrivate, _) => {
                    self.add(ty, &[Copy, Destroy], Urgency::IfPossible, item.span)
                }
                ClauseKind::Reduction(it) if !matches!(it.operator, Operator::Declared(_)) => {
                    self.add(ty, &[Construct], Urgency::IfPinned, item.span)
                }
                _ => {}
            }
            let is_sharing = matches!(kind, ClauseKind::Listed(..) | ClauseKind::Reduction(_));
            listed.extend(item.place.as_variable().filter(|_| is_sharing));
            let has_copy = needs.contains(&Destroy) && construct.leaf != Leaf::Taskgroup;
            private.extend(item.place.as_variable().filter(|_| has_copy));
        }
        let free = || uses::free_variables(module, body).into_keys();
        match construct.leaf {
            Leaf::Parallel | Leaf::Teams => {
                team = Team { shared: free().collect(), private: Vec::new() }
            }
            Leaf::Task | Leaf::Taskloop => {
                let is_shared =
                    |it: &VarId| team.shared.contains(it) || module[*it].global.is_some();
                let is_copied = |it: &VarId| {
                    !listed.contains(it) && (team.private.contains(it) || !is_shared(it))
                };
                for variable in free().filter(is_copied) {
                    let ty = &module[variable].ty;
                    self.add(ty, &[Copy, Destroy], Urgency::Required, construct.span);
                }
            }
            _ => {}
        }
        team.private.extend(private);
        self.find(module, body, &team);
    }

    pub fn supply(self, unit: &mut Unit, classes: &Classes, module: &mut Module) -> Result<()> {
        let (mut met, mut outcome) = (Vec::new(), Ok(()));
        for (record, need, urgency, span) in self.0 {
            let Some(&class) = classes.get(&record).filter(|_| !met.contains(&(record, need)))
            else {
                continue;
            };
            let is_pinned = unit.clang.ty(class).has_copier;
            module[record].lifecycle.is_pinned = is_pinned;
            let is_wanted = match urgency {
                Urgency::Required => true,
                Urgency::IfPinned => is_pinned,
                Urgency::IfPossible => {
                    is_pinned && unit.clang.instantiate("copy", &[class])?.is_some()
                }
            };
            if !is_wanted {
                continue;
            }
            met.push((record, need));
            let symbol = symbol(unit, class, need, span).map_err(|stop| outcome = Err(stop));
            let Ok(Some(symbol)) = symbol else { continue };
            let count = if matches!(need, Need::Copy | Need::Assign) { 2 } else { 1 };
            let parameters = vec![Type::byte_pointer(); count];
            let signature =
                Arc::new(Signature { parameters, result: Type::Void, is_variadic: false });
            let function =
                Function::declaration(Symbol::new(symbol, Linkage::External), signature, span);
            let function = Some(module.functions.alloc(function));
            let lifecycle = &mut module[record].lifecycle;
            match need {
                Need::Construct => lifecycle.initialize = function,
                Need::Copy => lifecycle.copy = function,
                Need::Assign => lifecycle.assign = function,
                Need::Destroy => lifecycle.destroy = function,
            }
        }
        outcome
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
        // A deleted function counts as trivial. Before C++11 there is none, and no prelude either.
        let may_be_deleted = matches!(need, Need::Copy | Need::Assign);
        if may_be_deleted && unit.clang.instantiate("destroy", &[class])?.is_some() {
            unit.instance(name, &[class], span, lack)?;
        }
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
    unit.edits.push(Edit::Cut {
        nodes,
        symbol: symbol.clone(),
        form,
        variables,
        exits,
        holder: None,
    });
    Ok(Some(symbol))
}
