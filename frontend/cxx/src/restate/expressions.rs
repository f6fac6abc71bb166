//! Expressions. C converts among numbers as C++ does, so those conversions stay implicit, and each
//! expression keeps the form that a directive may ask of it.

use std::rc::Rc;

use super::frame::{Frame, Purpose};
use super::{calls, cuts, declarations, extremes};
use crate::clang::Form;
use crate::code::{Code, Entity, c};
use crate::tree::{DeclKind, Kind, Node, TypeKind};
use crate::unit::{Result, Stop};

/// A full expression, which is either plain or cut as a whole: its temporaries last as long as it.
pub fn full(frame: &mut Frame, node: &Rc<Node>, form: Form) -> Result<Code> {
    let outer = frame.whole.replace(node.clone());
    let plain = frame.attempt(|frame| match form {
        Form::Value => value(frame, node),
        Form::Address => address(frame, node),
        _ => effects(frame, node),
    })?;
    frame.whole = outer;
    plain.map_or_else(|| cuts::expression(frame, node, form), Ok)
}

/// The value of an expression, or of the object that it stands for.
pub fn value(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let restate = |frame: &mut Frame| {
        if node.is_object { loaded(frame, node) } else { computed(frame, node) }
    };
    if !frame.keeps_form || node.is_object || !frame.type_of(node).is_number() {
        return Ok(restate(frame)?.at(frame.span(node)));
    }
    let plain = frame.attempt(restate)?;
    Ok(plain.map_or_else(|| cuts::expression(frame, node, Form::Value), Ok)?.at(frame.span(node)))
}

pub fn address(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    Ok(c!("( & $ )", place(frame, node)?).at(frame.span(node)))
}

/// An expression whose value is not used.
pub fn effects(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let node = node.bare();
    let code = match (node.kind, &*node.detail, &node.children[..]) {
        (Kind::Call | Kind::MethodCall | Kind::OperatorCall, ..) => calls::call(frame, node)?,
        (Kind::Binary, ",", [left, right]) => {
            c!("( $ , $ )", effects(frame, left)?, effects(frame, right)?)
        }
        (Kind::Conditional, _, [test, then, otherwise]) => {
            let (test, then) = (value(frame, test)?, effects(frame, then)?);
            c!("( $ ? ( void ) $ : ( void ) $ )", test, then, effects(frame, otherwise)?)
        }
        (Kind::Name, ..) if !frame.type_of(node).is_volatile => c!("0"),
        // C would read it.
        (Kind::Member | Kind::Subscript, ..) | (Kind::Unary, "*", _)
            if node.is_object && !frame.type_of(node).is_volatile =>
        {
            c!("( ( void ) $ )", address(frame, node)?)
        }
        _ => value(frame, node)?,
    };
    Ok(code.at(frame.span(node)))
}

/// C++ has objects where C has only values: the results of `=`, `++`, `,` and `?:`.
fn loaded(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let node = node.bare();
    match node.kind {
        Kind::Call if let Some(choice) = extremes::choice(frame, node)? => Ok(choice),
        Kind::Temporary if frame.type_of(node).is_plain_record() => value(frame, &node.children[0]),
        Kind::Binary | Kind::Conditional => operation(frame, node),
        Kind::Unary if node.detail == "++" || node.detail == "--" => operation(frame, node),
        Kind::Temporary if frame.type_of(node).is_scalar() => {
            converted(frame, node, &node.children[0])
        }
        _ if frame.type_of(node).kind == TypeKind::Other => Err(Stop::Opaque),
        _ => place(frame, node),
    }
}

fn converted(frame: &mut Frame, node: &Node, operand: &Rc<Node>) -> Result<Code> {
    let ty = frame.spell(frame.type_of(node).unqualified)?;
    Ok(c!("( ( $ ) $ )", ty, value(frame, operand)?))
}

fn computed(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let (node, ty) = (node.bare(), frame.type_of(node));
    frame.unit.types.complete(frame.unit.clang, node.ty.ok_or(Stop::Opaque)?)?;
    if node.is_object {
        return loaded(frame, node);
    }
    match (node.kind, &node.children[..]) {
        (Kind::Construction, [original]) if calls::copies_bytes(frame, node) => {
            value(frame, original)
        }
        (Kind::Conversion, [object]) if node.detail == "LValueToRValue" => value(frame, object),
        (Kind::Binary, _) if node.detail == "=" => operation(frame, node),
        _ if ty.is_plain_record() => record(frame, node),
        _ if !ty.is_scalar() && ty.kind != TypeKind::Void => Err(Stop::Opaque),
        (Kind::Constant, _) => constant(frame, node),
        (Kind::Zero | Kind::List, []) => Ok(c!("( ( $ ) 0 )", frame.spell(ty.unqualified)?)),
        (Kind::List, [only]) => converted(frame, node, only),
        (Kind::This, _) => Ok(c!("( & $ )", frame.this(node)?)),
        (Kind::Conversion | Kind::Cast, [operand]) => cast(frame, node, operand),
        (Kind::Unary | Kind::Binary | Kind::Conditional, _) => operation(frame, node),
        (Kind::Call | Kind::MethodCall | Kind::OperatorCall, _) => calls::call(frame, node),
        (Kind::Size, [array]) if node.detail == "sizeof" => {
            Ok(c!("( sizeof $ )", place(frame, array)?))
        }
        _ => Err(Stop::Opaque),
    }
}

/// The value of a class that is only bytes.
fn record(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    match (node.kind, &node.children[..]) {
        (Kind::Cast, [made]) if matches!(&*node.detail, "NoOp" | "ConstructorConversion") => {
            value(frame, made)
        }
        (Kind::List, [only])
            if frame.type_of(only).unqualified == frame.type_of(node).unqualified =>
        {
            value(frame, only)
        }
        (Kind::List, _) => {
            let ty = frame.spell(frame.type_of(node).unqualified)?;
            Ok(c!("( ( $ ) $ )", ty, declarations::members(frame, node)?))
        }
        (Kind::Conditional, _) => operation(frame, node),
        (Kind::Call | Kind::MethodCall | Kind::OperatorCall, _) => calls::call(frame, node),
        _ => Err(Stop::Opaque),
    }
}

fn constant(frame: &mut Frame, node: &Node) -> Result<Code> {
    let ty = frame.type_of(node);
    let (sign, digits) = node.detail.strip_prefix('-').map_or(("", &*node.detail), |it| ("-", it));
    let magnitude = match (ty.kind, ty.size) {
        (TypeKind::Bool | TypeKind::Integer, _) if digits.parse::<u64>().is_err() => {
            return Err(Stop::Opaque);
        }
        (TypeKind::Integer, Some(4)) if ty.is_signed && sign.is_empty() => {
            return Ok(Code::word(digits));
        }
        (TypeKind::Bool | TypeKind::Integer, _) => {
            c!("( $ ) $", frame.spell(ty.unqualified)?, Code::word(format_args!("{digits}ul")))
        }
        _ if digits == "infinity" => c!("__builtin_inf ( )"),
        _ if digits == "nan" => c!("__builtin_nan ( \"\" )"),
        (TypeKind::Quad, _) => Code::word(format_args!("{digits}q")),
        (_, Some(4)) => Code::word(format_args!("{digits}f")),
        (_, Some(16)) => Code::word(format_args!("{digits}l")),
        _ => Code::word(digits),
    };
    // The least integer of a type has no positive twin, so the negation wraps.
    let magnitude = match ty.kind {
        TypeKind::Integer if !sign.is_empty() && ty.size < Some(16) => {
            Code::word(format_args!("{digits}ul"))
        }
        _ => magnitude,
    };
    Ok(c!("( ( $ ) $ $ )", frame.spell(ty.unqualified)?, c!(sign), magnitude))
}

fn operation(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let operator = Code::word(node.detail.trim_start_matches("post"));
    let is_plain = |frame: &Frame, operand: &Node| {
        let ty = frame.type_of(operand);
        // Only C itself assigns a struct without a call.
        ty.is_scalar() || ty.kind == TypeKind::Void || ty.kind == TypeKind::Record && !ty.has_copier
    };
    match (&*node.detail, &node.children[..]) {
        ("&", [function]) if frame.type_of(function).kind == TypeKind::Function => {
            calls::function_address(frame, function)
        }
        ("&", [object]) => address(frame, object),
        (",", [left, right]) => Ok(c!("( $ , $ )", effects(frame, left)?, value(frame, right)?)),
        _ if !node.children.iter().all(|operand| is_plain(frame, operand)) => Err(Stop::Opaque),
        ("++" | "--", [object]) => Ok(c!("( $ $ )", operator, place(frame, object)?)),
        ("post++" | "post--", [object]) => Ok(c!("( $ $ )", place(frame, object)?, operator)),
        ("+" | "-" | "~" | "!", [operand]) => Ok(c!("( $ $ )", operator, value(frame, operand)?)),
        (_, [_]) | (".*" | "->*" | "<=>", _) => Err(Stop::Opaque),
        (_, [left, right]) if node.is_assignment() => {
            Ok(c!("( $ $ $ )", place(frame, left)?, operator, value(frame, right)?))
        }
        (_, [left, right]) => {
            Ok(c!("( $ $ $ )", value(frame, left)?, operator, value(frame, right)?))
        }
        (_, [test, then, otherwise]) => Ok(c!(
            "( $ ? $ : $ )",
            value(frame, test)?,
            value(frame, then)?,
            value(frame, otherwise)?
        )),
        _ => Err(Stop::Opaque),
    }
}

fn cast(frame: &mut Frame, node: &Rc<Node>, operand: &Rc<Node>) -> Result<Code> {
    let is_among_numbers = frame.type_of(node).is_number() && frame.type_of(operand).is_number();
    match &*node.detail {
        "ToVoid" => Ok(c!("( ( void ) $ )", effects(frame, operand)?)),
        "ArrayToPointerDecay" => place(frame, operand),
        "FunctionToPointerDecay" => calls::function_address(frame, operand),
        "LValueToRValueBitCast" | "Dynamic" | "BooleanToSignedIntegral" => Err(Stop::Opaque),
        "NullToPointer" if operand.children.is_empty() => {
            Ok(c!("( ( $ ) 0 )", frame.spell(frame.type_of(node).unqualified)?))
        }
        _ if !frame.type_of(operand).is_scalar() => Err(Stop::Opaque),
        _ if is_among_numbers && node.kind == Kind::Conversion => value(frame, operand),
        "DerivedToBase" if node.offset != Some(0) => Err(Stop::Opaque),
        "UncheckedDerivedToBase" => {
            let (ty, offset) =
                (frame.spell(frame.type_of(node).unqualified)?, node.offset.ok_or(Stop::Opaque)?);
            Ok(c!("( ( $ ) ( ( char * ) $ + $ ) )", ty, value(frame, operand)?, Code::word(offset)))
        }
        "BaseToDerived" => Err(Stop::Opaque),
        _ => converted(frame, node, operand),
    }
}

/// The object that an expression stands for.
pub fn place(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    if frame.keeps_form && node.bare().decl.is_some_and(|it| frame.unit.clang.decl(it).is_bit_field)
    {
        return Ok(bit_field(frame, node.bare())?.at(frame.span(node)));
    }
    // A temporary would end with the cut.
    let may_be_cut = frame.keeps_form
        && frame.type_of(node).is_number()
        && node.all().all(|it| it.kind != Kind::Temporary);
    let code = match may_be_cut {
        false => plain_place(frame, node)?,
        true => match frame.attempt(|frame| plain_place(frame, node))? {
            Some(plain) => plain,
            None => c!("( * $ )", cuts::expression(frame, node, Form::Address)?),
        },
    };
    Ok(code.at(frame.span(node)))
}

fn plain_place(frame: &mut Frame, node: &Rc<Node>) -> Result<Code> {
    let node = node.bare();
    let id = node.ty.filter(|_| node.is_object).ok_or(Stop::Opaque)?;
    let ty = frame.type_of(node);
    frame.unit.types.complete(frame.unit.clang, id)?;
    match (node.kind, &*node.detail, &node.children[..]) {
        _ if ty.kind == TypeKind::Function || node.is_relaxed => Err(Stop::Opaque),
        (Kind::Name, ..) => named(frame, node),
        (Kind::Member, _, [base]) => member(frame, node, base),
        (Kind::Subscript, _, [left, right]) if !left.is_object => {
            Ok(c!("$ [ $ ]", value(frame, left)?, value(frame, right)?))
        }
        (Kind::Unary, "*", [pointer]) if pointer.bare().kind == Kind::This => {
            frame.this(pointer.bare())
        }
        (Kind::Unary, "*", [pointer]) => Ok(c!("( * $ )", value(frame, pointer)?)),
        (Kind::String, hex, _) if frame.unit.clang.ty(ty.element).name == "char" => {
            let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap_or_default();
            Ok(Code::string((0..hex.len()).step_by(2).map(byte)))
        }
        (Kind::Call | Kind::MethodCall | Kind::OperatorCall, ..)
            if !calls::copies_bytes(frame, node) =>
        {
            Ok(c!("( * $ )", calls::call(frame, node)?))
        }
        (Kind::Conditional, _, [test, then, otherwise]) => Ok(c!(
            "( * ( $ ? $ : $ ) )",
            value(frame, test)?,
            address(frame, then)?,
            address(frame, otherwise)?
        )),
        (Kind::Temporary, "", [made]) if ty.is_scalar() => {
            Ok(c!("( ( $ ) { $ } )", frame.spell(ty.unqualified)?, value(frame, made)?))
        }
        // A struct's value can initialise an element, but not a whole literal.
        (Kind::Temporary, "", [made]) if ty.is_plain_record() && frame.is_in_kernel => {
            Ok(c!("( ( $ [ 1 ] ) { $ } ) [ 0 ]", frame.spell(ty.unqualified)?, value(frame, made)?))
        }
        (Kind::Cast, "NoOp" | "LValueBitCast", [object]) => {
            Ok(c!("( * ( $ * ) $ )", frame.spell(id)?, address(frame, object)?))
        }
        (Kind::Conversion | Kind::Cast, _, [object]) if let Some(offset) = node.offset => {
            let (ty, offset) = (frame.spell(id)?, Code::word(offset));
            Ok(c!("( * ( $ * ) ( ( char * ) $ + $ ) )", ty, address(frame, object)?, offset))
        }
        _ => Err(Stop::Opaque),
    }
}

/// A class has no bit-fields in C, and a cut cannot give the address of one. So this lays a struct
/// over its word, for a directive that must see the object itself.
fn bit_field(frame: &mut Frame, node: &Node) -> Result<Code> {
    let (id, base) = (node.decl.ok_or(Stop::Opaque)?, &node.children[0]);
    let Some((tag, offset)) = frame.unit.types.word_of(frame.unit.clang, id)? else {
        return Err(frame.unit.unsupported(frame.span(node), "a packed bit-field in this place"));
    };
    let object = full(frame, base, if node.detail == "->" { Form::Value } else { Form::Address })?;
    Ok(c!("( ( $ * ) ( ( char * ) $ + $ ) ) -> bits", tag, object, Code::word(offset)))
}

fn named(frame: &mut Frame, node: &Node) -> Result<Code> {
    let id = node.decl.ok_or(Stop::Opaque)?;
    let is_callees_own =
        matches!(frame.purpose, Purpose::Callee(_)) && frame.unit.clang.decl(id).is_local;
    let decl = frame.unit.clang.decl(id);
    if decl.kind != DeclKind::Variable
        || is_made_on_first_use(frame, id)
        || is_callees_own && decl.symbol.is_some()
    {
        return Err(Stop::Opaque);
    }
    frame.variable(node, id)
}

/// Only Clang's code for a use of such a variable constructs the thread's own.
pub fn is_made_on_first_use(frame: &Frame, id: crate::tree::DeclId) -> bool {
    let (decl, clang) = (frame.unit.clang.decl(id), &frame.unit.clang);
    (decl.is_thread_local || frame.unit.threadprivate.contains(&id))
        && (decl.is_set_by_code
            || decl.may_be_set_elsewhere
            || clang.ty(clang.innermost(decl.ty)).has_destructor)
}

fn member(frame: &mut Frame, node: &Node, mut base: &Rc<Node>) -> Result<Code> {
    let id = node.decl.ok_or(Stop::Opaque)?;
    if node.own_member().is_some_and(|it| frame.around.members.contains(&it)) {
        return frame.member(node, id);
    }
    let (field, mut offset) = (frame.unit.clang.decl(id), 0);
    if field.kind == DeclKind::Variable && !base.all().any(|it| it.may_have_effects()) {
        return named(frame, node);
    }
    base = base.bare();
    while let (Kind::Conversion, Some(step)) = (base.kind, base.offset) {
        (base, offset) = (base.children[0].bare(), offset + step);
    }
    let is_arrow = node.detail == "->";
    let record =
        if is_arrow { frame.type_of(base).element } else { base.ty.ok_or(Stop::Opaque)? };
    frame.unit.types.complete(frame.unit.clang, record)?;
    if !frame.unit.types.has_field(frame.unit.clang.ty(record).unqualified, id, offset) {
        return Err(Stop::Opaque);
    }
    let name = Code::name(Entity::Field(id, offset), &field.name);
    let code = match is_arrow {
        true if base.kind == Kind::This => c!("$ . $", frame.this(base)?, name),
        true => c!("$ -> $", value(frame, base)?, name),
        false => c!("$ . $", place(frame, base)?, name),
    };
    Ok(if frame.unit.clang.ty(field.ty).is_reference() { c!("( * $ )", code) } else { code })
}
