//! Lists on each loop the variables that each iteration writes before it reads them, and that
//! nothing reads afterwards. The loop may then give its iterations copies of them, or not. A counter
//! that nothing reads afterwards is declared again.
//!
//! ```text
//! #loop unmarked {                  =>  #loop unmarked scratch(t) {
//!   for i { t = a[i]; b[i] = t }          let i;  for i { t = a[i]; b[i] = t }
//! }                                     }
//! ```
//!
//! The later passes thus need to know nothing of the code around a nest.

use dependence::liveness::{self, Questions};
use dependence::storage::Names;
use directives::Role;
use hir::*;

use super::places;
use crate::common::context::Context;
use crate::common::loops::Header;
use crate::common::loops::marked::{as_loop, as_loop_mut, first_loop, owns_counter};
use crate::common::rewrite;

pub fn run(cx: &mut Context) {
    cx.each_body(|cx, function, body| {
        if !visit::any_stmt(body, |it| places::kind_of(it).is_some()) {
            return;
        }
        let module = &*cx.module;
        let names = Names::of(module, &module[function].parameters, body);
        let mut dead = Questions::default();
        outermost_loops(body, false, &mut |looping| ask(module, &names, looping, &mut dead));
        liveness::keep_dead(module, &names, function, body, &mut dead);
        rewrite::each_stmt_mut(body, |stmt| {
            if let Some((construct, nest)) = as_loop_mut(stmt) {
                let counter = first_loop(nest).map(|it| it.0.variable);
                for &variable in dead.get(&construct.directive).into_iter().flatten() {
                    if Some(variable) != counter {
                        rewrite::list(module, construct, Role::Scratch, variable);
                    } else if !owns_counter(nest) {
                        nest.insert(0, Stmt::declare(variable));
                    }
                }
            }
            true
        });
    });
}

/// Visits the loop constructs of the regions that no other is around.
fn outermost_loops(block: &[Stmt], is_in_region: bool, found: &mut impl FnMut(&Stmt)) {
    struct Finder<'f, F>(bool, &'f mut F);
    impl<F: FnMut(&Stmt)> visit::Visitor for Finder<'_, F> {
        fn stmt(&mut self, stmt: &Stmt) {
            let was_in_region = self.0;
            self.0 |= places::kind_of(stmt).is_some();
            if self.0 && as_loop(stmt).is_some() {
                self.1(stmt)
            } else {
                self.walk_stmt(stmt)
            }
            self.0 = was_in_region;
        }
    }
    visit::Visitor::block(&mut Finder(is_in_region, found), block);
}

fn ask(module: &Module, names: &Names, outermost: &Stmt, questions: &mut Questions) {
    let Some(nest) = places::analyse(module, names, outermost, &[]) else { return };
    visit::each_stmt(std::slice::from_ref(outermost), |stmt| {
        let Some((construct, body)) = as_loop(stmt) else { return };
        let Some((counted, looping)) =
            first_loop(body).and_then(|(it, _)| Some((it, nest.find(it)?)))
        else {
            return;
        };
        let mut variables =
            nest.set_before_use(looping, |it| liveness::can_follow(module, names, it));
        let mentions_counter =
            |it| uses::free_variables_of(module, it).contains_key(&counted.variable);
        if construct.has_flag(directives::Flag::Unmarked)
            && !Header::of(counted).bounds().into_iter().any(mentions_counter)
        {
            variables.push(counted.variable);
        }
        // The alternatives of a directive may share its id.
        let known = questions.entry(construct.directive).or_insert_with(|| variables.clone());
        known.retain(|it| variables.contains(it));
    });
}
