//! Statements that copy and clear memory.

use hir::*;

pub fn copy_bytes(to: Expr, from: Expr, bytes: Expr) -> Stmt {
    Expr::intrinsic(Intrinsic::CopyBytes, [to, from, bytes], Type::Void).eval()
}

pub fn clear_bytes(to: Expr, bytes: Expr) -> Stmt {
    Expr::intrinsic(Intrinsic::FillBytes, [to, Expr::zero(Type::U8), bytes], Type::Void).eval()
}
