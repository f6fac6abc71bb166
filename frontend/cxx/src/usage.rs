//! What some C++ does with the variables that it names.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::clang::{Clang, Gone};
use crate::tree::{DeclId, Kind, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    Read,
    Written,
    /// Its address may be kept.
    Escapes,
}

pub type Uses = FxHashMap<DeclId, Use>;

/// What each function does with its parameters, if a reference that it returns is only read, or not.
#[derive(Default)]
pub struct Usage(FxHashMap<(DeclId, bool), Rc<Uses>>);

/// How many calls deep a reference is followed.
const DEEPEST: usize = 6;

struct Walk<'w, 's> {
    clang: &'w mut Clang<'s>,
    known: &'w mut Usage,
    uses: Uses,
    returned: Use,
    depth: usize,
}

impl Usage {
    /// `context` is what happens to the objects that the nodes themselves stand for.
    pub fn of(
        &mut self,
        clang: &mut Clang,
        nodes: &[Rc<Node>],
        context: Use,
    ) -> Result<Uses, Gone> {
        let uses = Uses::default();
        let mut walk = Walk { clang, known: self, uses, returned: Use::Escapes, depth: 0 };
        nodes.iter().try_for_each(|node| walk.visit(node, context))?;
        Ok(walk.uses)
    }
}

impl Walk<'_, '_> {
    fn visit(&mut self, node: &Rc<Node>, context: Use) -> Result<(), Gone> {
        let updated = context.max(Use::Written);
        let (first, others) = match (node.kind, &*node.detail) {
            (Kind::Name, _) => {
                let known = self.uses.entry(node.decl.expect("a name has one")).or_insert(context);
                *known = context.max(*known);
                return Ok(());
            }
            (Kind::Call | Kind::MethodCall | Kind::OperatorCall, _) => {
                return self.call(node, context);
            }
            (Kind::Conversion | Kind::Cast, "LValueToRValue" | "ToVoid") => (Use::Read, Use::Read),
            (Kind::Wrapper, _) | (Kind::Member, ".") | (Kind::Conversion, "NoOp") => {
                (context, context)
            }
            (Kind::Conversion, "DerivedToBase" | "UncheckedDerivedToBase") => (context, context),
            (Kind::Conditional, _) | (Kind::Binary, ",") => (Use::Read, context),
            (Kind::Subscript, _) if node.children[0].is_cast("ArrayToPointerDecay") => {
                self.visit(&node.children[0].children[0], context)?;
                return self.visit(&node.children[1], Use::Read);
            }
            (Kind::Unary, "++" | "--") => (updated, updated),
            (Kind::Unary, "post++" | "post--") => (Use::Written, Use::Written),
            (Kind::Binary, operator) if operator.ends_with('=') => (updated, Use::Read),
            (Kind::Construction, _)
                if node.decl.is_some_and(|it| self.clang.decl(it).is_trivial) =>
            {
                (Use::Read, Use::Read)
            }
            (Kind::Return, _) => (self.returned, self.returned),
            (
                Kind::Declaration
                | Kind::Block
                | Kind::If
                | Kind::Switch
                | Kind::Case
                | Kind::Label,
                _,
            ) => (Use::Read, Use::Read),
            _ if node.is_loop() || node.kind == Kind::Default => (Use::Read, Use::Read),
            _ => (Use::Escapes, Use::Escapes),
        };
        let contexts = std::iter::once(first).chain(std::iter::repeat(others));
        node.children
            .iter()
            .zip(contexts)
            .try_for_each(|(child, context)| self.visit(child, context))
    }

    fn call(&mut self, node: &Rc<Node>, context: Use) -> Result<(), Gone> {
        let callee = node.decl.map(|id| (id, self.clang.decl(id)));
        // An operator's object has no parameter, even if the operator is static.
        let has_object = callee.as_ref().is_some_and(|(_, it)| {
            it.object.is_some() || node.children.len() == it.parameter_names.len() + 2
        });
        let skipped = if node.kind == Kind::OperatorCall && has_object { 2 } else { 1 };
        for (position, child) in node.children.iter().enumerate() {
            let mut context_here = Use::Escapes;
            if let (Some((id, callee)), Some(position)) = (&callee, position.checked_sub(skipped))
                && child.is_object
                && child.bare().kind == Kind::Name
                && callee.has_fixed_body
                && !callee.is_virtual
                && self.depth < DEEPEST
            {
                let is_read = !node.is_object || context == Use::Read;
                let parameter = self.clang.body(*id)?.parameters.get(position).copied();
                let uses = self.parameters(*id, is_read)?;
                if parameter.is_some_and(|it| uses.get(&it).is_none_or(|&used| used == Use::Read)) {
                    context_here = Use::Read;
                }
            }
            self.visit(child, context_here)?;
        }
        Ok(())
    }

    fn parameters(&mut self, function: DeclId, is_read: bool) -> Result<Rc<Uses>, Gone> {
        if let Some(known) = self.known.0.get(&(function, is_read)) {
            return Ok(known.clone());
        }
        let body = self.clang.body(function)?;
        // This stands for a recursive call, and for a function in which other threads may write.
        let worst = Rc::new(Uses::from_iter(body.parameters.iter().map(|&it| (it, Use::Escapes))));
        self.known.0.insert((function, is_read), worst.clone());
        if body.root.all().any(|node| node.mark.is_some()) {
            return Ok(worst);
        }
        let (returned, depth) = (if is_read { Use::Read } else { Use::Escapes }, self.depth + 1);
        let mut walk =
            Walk { clang: self.clang, known: self.known, uses: Uses::default(), returned, depth };
        walk.visit(&body.root, Use::Read)?;
        let uses = Rc::new(walk.uses);
        self.known.0.insert((function, is_read), uses.clone());
        Ok(uses)
    }
}
