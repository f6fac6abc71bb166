//! Converts between Ferry's descriptors and gfortran's. No element is read, so an address on a device
//! passes as it is.
//!
//! gfortran's descriptor is a row of words:
//!
//! | Word | Holds |
//! |---|---|
//! | 0 | the address of the first element |
//! | 1 | minus the sum of each lower bound times its stride |
//! | 2, 3 | the bytes of an element; the rank in byte 4, and the type in byte 5 |
//! | 4 | the *span*: the bytes that a stride of 1 stands for |
//! | 5, 6, 7, ... | for each dimension: the stride, the lower bound and the upper bound |
//!
//! A `bind(c)` procedure takes C's descriptor instead.

use hir::{DescriptorWord, Expr, Place, Stmt};

use super::context::Lowering;
use super::memory;
use super::object::{has_data, word};
use crate::tree::Type;

const HEADER_WORDS: usize = 5;
const SPAN: usize = 4;

/// What a descriptor stands for.
#[derive(Clone)]
pub struct Described {
    pub ty: Type,
    pub rank: u8,
    /// Of an element.
    pub bytes: Expr,
    /// Only a pointer's span may differ from the bytes of its element.
    pub is_pointer: bool,
}

fn cell(descriptor: &Place, position: usize) -> Place {
    descriptor.clone().index(Expr::i64(position as i64))
}

/// The stride, the lower bound and the upper bound.
fn dimension(descriptor: &Place, index: u8) -> [Place; 3] {
    [0, 1, 2].map(|part| cell(descriptor, HEADER_WORDS + 3 * usize::from(index) + part))
}

fn type_code(ty: Type) -> i64 {
    match ty {
        Type::Integer(_) => 1,
        Type::Logical(_) => 2,
        Type::Real(_) => 3,
        Type::Complex(_) => 4,
        Type::Character => 6,
        _ => 5,
    }
}

/// A descriptor of gfortran's that has no data.
pub fn empty(cx: &mut Lowering, what: &Described) -> Place {
    let words = HEADER_WORDS + 3 * usize::from(what.rank);
    let theirs = cx.define(Expr::zero(hir::Type::I64.array(words as u64)));
    cx.emit(cell(&theirs, 2).assign(what.bytes.clone()));
    cx.emit(
        cell(&theirs, 3).assign(Expr::i64(i64::from(what.rank) << 32 | type_code(what.ty) << 40)),
    );
    theirs
}

/// Makes `theirs`, which is [`empty`], stand for the same data as `ours`.
pub fn export(cx: &mut Lowering, ours: &Place, theirs: &Place, what: &Described) {
    let fill = cx.block(|cx| {
        let stride = |index| word(ours, DescriptorWord::ByteStride(index)).load();
        let divides_all = |span: &Expr| {
            (0..what.rank).fold(Expr::bool(true), |all, index| {
                all.and((stride(index) % span.clone()).is_zero())
            })
        };
        let mut span = cx.keep(what.bytes.clone().max(Expr::i64(1)));
        if what.is_pointer && what.rank > 0 {
            let first = stride(0).max(Expr::i64(0) - stride(0)).max(Expr::i64(1));
            span = cx.keep(divides_all(&span).select(span, first));
            memory::fail_if(
                cx,
                !divides_all(&span),
                "gfortran's descriptor cannot hold this pointer's strides",
            );
        }
        cx.emit(
            cell(theirs, 0).assign(word(ours, DescriptorWord::Data).load().convert(hir::Type::I64)),
        );
        cx.emit(cell(theirs, SPAN).assign(span.clone()));
        for index in 0..what.rank {
            let [step, lower, upper] = dimension(theirs, index);
            cx.emit(step.clone().assign(stride(index) / span.clone()));
            cx.emit(lower.clone().assign(word(ours, DescriptorWord::Lower(index)).load()));
            cx.emit(upper.assign(
                lower.clone().load() + word(ours, DescriptorWord::Extent(index)).load() - 1,
            ));
            cx.emit(cell(theirs, 1).assign(cell(theirs, 1).load() - lower.load() * step.load()));
        }
    });
    cx.emit(Stmt::when(has_data(ours), fill));
}

/// Makes `ours` stand for the same data as `theirs`.
pub fn import(cx: &mut Lowering, theirs: &Place, ours: &Place, what: &Described) {
    let data = word(ours, DescriptorWord::Data);
    cx.emit(data.clone().assign(cell(theirs, 0).load().convert(data.ty)));
    cx.emit(word(ours, DescriptorWord::ElementBytes).assign(what.bytes.clone()));
    let span = if what.is_pointer { cell(theirs, SPAN).load() } else { what.bytes.clone() };
    for index in 0..what.rank {
        let [step, lower, upper] = dimension(theirs, index).map(Place::load);
        let extent = (upper - lower.clone() + 1).max(Expr::i64(0));
        cx.emit(word(ours, DescriptorWord::Lower(index)).assign(lower));
        cx.emit(word(ours, DescriptorWord::Extent(index)).assign(extent));
        cx.emit(word(ours, DescriptorWord::ByteStride(index)).assign(step * span.clone()));
    }
}

/// Gives a descriptor, made for an array of assumed rank, the `I64` rank that this has now.
pub fn set_rank(cx: &mut Lowering, theirs: &Place, what: &Described, rank: Expr) {
    cx.emit(cell(theirs, 3).assign(rank * (1 << 32) + (type_code(what.ty) << 40)));
}
