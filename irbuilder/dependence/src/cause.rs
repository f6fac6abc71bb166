//! Why a loop must run in order, in the words of its language.

use std::rc::Rc;

use hir::{Attributes, Module, SourceLanguage};
use source::Span;

use crate::model::Obstacle;

#[derive(Clone, Debug)]
pub struct Dependence {
    pub cause: Cause,
    /// The statement that shows it, if there is one.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    Obstacle(Obstacle),
    /// A scalar that is read before it is set, and is no reduction.
    Carried(Rc<str>),
    /// A scalar that only some iterations set.
    Outlives(Rc<str>),
    /// The subscripts of one array can be the same.
    Subscripts(Rc<str>),
    /// They depend on what the analysis cannot follow, such as another array.
    Indirect(Rc<str>),
    /// The first, which is written, may be another name for the second.
    Overlap(Rc<str>, Rc<str>),
    TooManyTests,
    /// A pointer or a call may change a variable that a subscript or a bound depends on.
    Unfollowed,
}

impl Dependence {
    pub fn describe(&self, module: &Module) -> String {
        let is_fortran = module.language == SourceLanguage::Fortran;
        let quoted =
            |name: &str| if name.is_empty() { "a temporary".into() } else { format!("`{name}`") };
        match &self.cause {
            _ if self.is_internal() => "it makes a temporary result in order".into(),
            Cause::Obstacle(Obstacle::Calls(Some(callee)))
                if is_fortran && module[*callee].attributes.contains(Attributes::LIBRARY) =>
            {
                "it needs the runtime, as `print`, `stop` and `allocate` do".into()
            }
            Cause::Obstacle(Obstacle::EndsEarly) => "it may end early".into(),
            Cause::Obstacle(Obstacle::JumpsBack) => "it jumps backwards".into(),
            Cause::Obstacle(Obstacle::ChangesBounds) => {
                "it may write what its bounds are made of".into()
            }
            Cause::Obstacle(Obstacle::ChangesCounter) => "its variable does not just count".into(),
            Cause::Obstacle(Obstacle::Calls(Some(callee)))
                if module[*callee].symbol.name.contains(".cut.") =>
            {
                "it has C++ whose effects are unknown".into()
            }
            Cause::Obstacle(Obstacle::Calls(Some(callee))) => {
                let name = module.language.name_of(&module[*callee].symbol.name);
                format!("`{name}` may have side effects")
            }
            Cause::Obstacle(Obstacle::Calls(None)) => {
                "it makes a call whose effects are unknown".into()
            }
            Cause::Obstacle(Obstacle::Synchronizes) => {
                "the order of its atomic operations matters".into()
            }
            Cause::Obstacle(Obstacle::Opaque) if is_fortran => {
                "it uses a volatile variable, or allocates storage".into()
            }
            Cause::Obstacle(Obstacle::Opaque) => {
                "it has a volatile access, assembly or a cleanup".into()
            }
            Cause::Carried(name) => {
                format!("{} carries a value from one iteration to a later one", quoted(name))
            }
            Cause::Outlives(name) => {
                format!(
                    "only some iterations set {}, which may be used after the loop",
                    quoted(name)
                )
            }
            Cause::Subscripts(name) => {
                format!("an iteration may write a part of {} that another uses", quoted(name))
            }
            Cause::Indirect(name) => {
                format!("it is not known which part of {} each iteration uses", quoted(name))
            }
            Cause::Overlap(one, other) if one == other => {
                format!("the pointers in {} may lead to the same data", quoted(one))
            }
            Cause::Overlap(one, other) => {
                let why = if is_fortran {
                    "through a pointer, a target or an associated name"
                } else {
                    "and no test can tell"
                };
                format!("{} may overlap {}, {why}", quoted(one), quoted(other))
            }
            Cause::TooManyTests => "it has too many accesses that may overlap".into(),
            Cause::Unfollowed => {
                "a pointer or a call may change what its subscripts depend on".into()
            }
        }
    }

    /// Whether it lies in the compiler's own variables, which the program cannot name.
    pub fn is_internal(&self) -> bool {
        use Cause::*;
        matches!(&self.cause, Carried(it) | Outlives(it) | Subscripts(it) | Indirect(it) | Overlap(it, _) if it.is_empty())
    }

    /// What would let the loop run in parallel, if the programmer knows better.
    pub fn advice(&self, module: &Module) -> &'static str {
        match (&self.cause, module.language) {
            (Cause::Overlap(..) | Cause::TooManyTests, SourceLanguage::C | SourceLanguage::Cxx) => {
                "declare the pointers `restrict`, or mark the loop `#pragma acc loop independent`"
            }
            (Cause::Carried(_) | Cause::Outlives(_), _) => {
                "if it is a reduction or private, say so on an `acc loop` directive; if the order matters, say `seq`"
            }
            (_, SourceLanguage::C | SourceLanguage::Cxx) => {
                "mark it `#pragma acc loop independent` if it is, or else `seq`"
            }
            (_, SourceLanguage::Fortran) => {
                "mark it `!$acc loop independent` if it is, or else `seq`"
            }
        }
    }
}
