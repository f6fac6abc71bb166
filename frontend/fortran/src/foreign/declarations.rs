//! The syntax of gfortran's variables, types and procedures.

use std::rc::Rc;

use gfortran::{
    Attributes as Theirs, Component, ComponentKind, GenericName, Interface, Length, Object,
    Procedure, Shape, SymbolId, SymbolKind, Type,
};

use super::obstacles::{HOLDER, Judge, is_constant, is_settled};
use super::references::References;
use super::values;
use crate::syntax::ast::{
    self, Attributes, Body, Declaration, Dimension, ExprKind, Facts, Ident, Name, TypeDefinition,
    Unit, UnitKind,
};

const SHARED_ATTRIBUTES: &[(Theirs, Attributes)] = &[
    (Theirs::IN, Attributes::IN),
    (Theirs::OUT, Attributes::OUT),
    (Theirs::ALLOCATABLE, Attributes::ALLOCATABLE),
    (Theirs::POINTER, Attributes::POINTER),
    (Theirs::PROC_POINTER, Attributes::POINTER),
    (Theirs::TARGET, Attributes::TARGET),
    (Theirs::OPTIONAL, Attributes::OPTIONAL),
    (Theirs::VALUE, Attributes::VALUE),
    (Theirs::CONTIGUOUS, Attributes::CONTIGUOUS),
    (Theirs::VOLATILE, Attributes::VOLATILE),
    (Theirs::PROTECTED, Attributes::PROTECTED),
    (Theirs::PRIVATE, Attributes::PRIVATE),
    (Theirs::NOPASS, Attributes::NOPASS),
    (Theirs::DEFERRED, Attributes::DEFERRED),
    (Theirs::NON_OVERRIDABLE, Attributes::NON_OVERRIDABLE),
    (Theirs::SEQUENCE, Attributes::SEQUENCE),
    (Theirs::NO_ARG_CHECK, Attributes::ANY_DATA),
];

const PREFIXES: &[(Theirs, Attributes)] = &[
    (Theirs::PURE, Attributes::PURE),
    (Theirs::ELEMENTAL, Attributes::ELEMENTAL),
    (Theirs::IS_BIND_C, Attributes::BIND),
];

fn translated(table: &[(Theirs, Attributes)], theirs: Theirs) -> Attributes {
    table.iter().filter(|(each, _)| theirs.contains(*each)).map(|&(_, ours)| ours).collect()
}

/// What an entity's syntax cannot say.
pub enum Note {
    Obstacle(Name),
    /// The position of a type's component, and its obstacle.
    Component(usize, Name),
    /// The symbol of a type's table.
    Table(Name),
}

pub fn generic_name(name: &GenericName) -> Name {
    match name {
        GenericName::Plain(name) => name.as_str().into(),
        GenericName::Operator(operator) => format!("operator({operator})").into(),
        GenericName::Assignment => "assignment(=)".into(),
        GenericName::Transfer(name) => (*name).into(),
    }
}

pub fn unit(kind: UnitKind, name: Ident, declarations: Vec<Declaration>) -> Unit {
    let body = Body { declarations, statements: Vec::new() };
    let (facts, arguments, result, contained) = Default::default();
    Unit { kind, name, facts, arguments, result, body, contained }
}

/// Stands for what cannot be declared, in so many words of storage.
pub fn placeholder(names: &mut References, words: usize) -> Facts {
    let upper = Some(values::integer(names, words as i128));
    Facts {
        ty: Some(values::type_spec(names, &Type::Integer(8), false)),
        dimensions: Some(vec![Dimension { lower: None, upper }]),
        ..Facts::default()
    }
}

pub fn object(names: &mut References, object: &Object, attributes: Theirs) -> Facts {
    let mut attributes = translated(SHARED_ATTRIBUTES, attributes);
    attributes.set(Attributes::ANY_RANK, matches!(object.shape, Shape::AssumedRank));
    let mut dimensions = match &object.shape {
        Shape::Explicit(all) | Shape::AssumedSize(all) | Shape::AssumedShape(all) => {
            let mut bound = |it: &Option<_>| it.as_ref().map(|it| values::expr(names, it));
            Vec::from_iter(
                all.iter().map(|it| Dimension { lower: bound(&it.lower), upper: bound(&it.upper) }),
            )
        }
        Shape::Deferred(rank) => vec![Dimension { lower: None, upper: None }; *rank],
        Shape::AssumedRank => Vec::new(),
    };
    if let (Shape::AssumedSize(_), Some(last)) = (&object.shape, dimensions.last_mut()) {
        last.upper = Some(names.at_use(ExprKind::Star));
    }
    Facts {
        attributes,
        ty: Some(values::type_spec(names, &object.ty, object.is_polymorphic)),
        dimensions: Some(dimensions).filter(|it| !it.is_empty()),
        ..Facts::default()
    }
}

/// A caller needs only the rank of a dummy argument whose bounds or length depend on the others.
fn loosened(object: &Object, is_assumed_length_valid: bool) -> Object {
    if is_settled(object) {
        return object.clone();
    }
    let one = gfortran::Expr { ty: Type::Integer(4), kind: gfortran::ExprKind::Integer(1) };
    let bounds =
        |upper| vec![gfortran::Bounds { lower: None, upper }; object.shape.rank().unwrap_or(0)];
    let shape = match &object.shape {
        Shape::Explicit(all) if all.is_empty() => object.shape.clone(),
        Shape::Explicit(_) | Shape::AssumedSize(_) => Shape::AssumedSize(bounds(Some(one.clone()))),
        Shape::AssumedShape(_) => Shape::AssumedShape(bounds(None)),
        other => other.clone(),
    };
    let ty = match &object.ty {
        Type::Character(kind, Length::Stated(length)) if !is_constant(length) => Type::Character(
            *kind,
            if is_assumed_length_valid { Length::Assumed } else { Length::Stated(one.into()) },
        ),
        other => other.clone(),
    };
    Object { ty, shape, ..*object }
}

/// A dummy procedure, a procedure pointer or an external procedure, with the interface that it names.
pub fn procedure_entity(
    names: &mut References,
    procedure: &Procedure,
    attributes: Theirs,
) -> Facts {
    let mut facts = Facts {
        attributes: translated(SHARED_ATTRIBUTES, attributes)
            | Attributes::EXTERNAL
            | Attributes::PROCEDURE,
        ..Facts::default()
    };
    let (model, _) = Judge::new(names.module).interface(procedure, attributes);
    match (&procedure.interface, &model.interface, &model.result) {
        (&Interface::Like(like), Interface::Dummies(_), _)
            if !names.module[like].module.is_empty() =>
        {
            facts.interface = Some(names.refer(like))
        }
        (.., Some(result)) => facts.ty = Some(values::type_spec(names, &result.object.ty, false)),
        _ => {}
    }
    facts
}

/// A procedure with no statements. If it `has_obstacle`, its result has no size.
pub fn procedure(
    names: &mut References,
    name: Ident,
    procedure: &Procedure,
    attributes: Theirs,
    has_obstacle: bool,
) -> Unit {
    let module = names.module;
    let (procedure, prefixes) = Judge::new(module).interface(procedure, attributes);
    let (mut arguments, mut entities, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    let dummies = if let Interface::Dummies(all) = &procedure.interface { &all[..] } else { &[] };
    for dummy in dummies {
        let Some(dummy) = dummy.map(|id| &module[id]) else {
            arguments.push(names.ident("*"));
            continue;
        };
        let name = names.ident(&dummy.name);
        arguments.push(name.clone());
        match &dummy.kind {
            SymbolKind::Variable(it) => {
                entities.push((name, object(names, &loosened(it, true), dummy.attributes)))
            }
            SymbolKind::Procedure(inner @ Procedure { interface: Interface::Dummies(_), .. }) => {
                bodies.push(Rc::new(self::procedure(
                    names,
                    name.clone(),
                    inner,
                    dummy.attributes,
                    true,
                )));
                let attributes = translated(SHARED_ATTRIBUTES, dummy.attributes);
                entities.extend(
                    (!attributes.is_empty())
                        .then(|| (name, Facts { attributes, ..Facts::default() })),
                );
            }
            SymbolKind::Procedure(inner) => {
                entities.push((name, procedure_entity(names, inner, dummy.attributes)))
            }
            _ => {}
        }
    }
    let result = procedure.result.as_ref().map(|returned| {
        let mut sized = returned.object.clone();
        if has_obstacle && !is_settled(&sized) {
            sized = loosened(&sized, false);
            if let Shape::AssumedSize(bounds) = sized.shape {
                sized.shape = Shape::Explicit(bounds);
            }
        }
        let name = names.ident("the result");
        entities.push((name.clone(), object(names, &sized, returned.attributes)));
        name
    });
    let mut attributes = translated(PREFIXES, prefixes);
    attributes.set(
        Attributes::IMPURE,
        prefixes & (Theirs::ELEMENTAL | Theirs::PURE) == Theirs::ELEMENTAL,
    );
    let kind = if result.is_some() { UnitKind::Function } else { UnitKind::Subroutine };
    let declarations = vec![
        Declaration::Interface(ast::Interface { bodies, ..ast::Interface::default() }),
        Declaration::Entities(entities),
    ];
    Unit {
        arguments,
        result,
        facts: Facts { attributes, ..Facts::default() },
        ..unit(kind, name, declarations)
    }
}

/// `Err` holds the room for a pointer that gfortran lays out, or calls through, in its own way.
fn component(names: &mut References, component: &Component) -> Result<Facts, usize> {
    let Component { attributes, initializer, .. } = component;
    match &component.kind {
        ComponentKind::Data(data) if attributes.intersects(HOLDER) => Err(data.pointer_words()),
        ComponentKind::Data(data) => {
            // A record that lacks a value for some component has only its type's defaults.
            let is_whole = |value: &&gfortran::Expr| !matches!(&value.kind, gfortran::ExprKind::Structure(values) if values.contains(&None));
            let initializer = initializer
                .as_ref()
                .filter(is_whole)
                .map(|it| values::initializer(names, it, data));
            Ok(Facts { initializer, ..object(names, data, *attributes) })
        }
        ComponentKind::Procedure(held, _)
            if Judge::new(names.module).of_held(held, *attributes).is_some() =>
        {
            Err(1)
        }
        ComponentKind::Procedure(held, pass) => {
            let mut facts = procedure_entity(names, held, *attributes);
            facts.pass = pass.as_ref().map(|name| names.ident(name));
            facts.initializer = initializer.as_ref().map(|_| values::apply(names, "null", []));
            facts.attributes.set(Attributes::POINTS, initializer.is_some());
            Ok(facts)
        }
    }
}

/// If it `has_obstacle`, the type has only its name.
pub fn derived(
    names: &mut References,
    id: SymbolId,
    derived: &gfortran::Derived,
    has_obstacle: bool,
) -> (TypeDefinition, Vec<Note>) {
    const POINTER: &str = "it is a pointer, which gfortran keeps in its own way";
    let theirs = names.module[id].attributes;
    let mut attributes =
        translated(PREFIXES, theirs) | translated(SHARED_ATTRIBUTES, theirs & Theirs::SEQUENCE);
    attributes.set(Attributes::ABSTRACT, theirs.contains(Theirs::ABSTRACT));
    let (parent, components, bindings, generics, finals) = Default::default();
    let mut definition = TypeDefinition {
        parameters: Vec::new(),
        lines: Vec::new(),
        name: names.local(id),
        attributes,
        parent,
        components,
        bindings,
        generics,
        finals,
    };
    let mut notes = Vec::from_iter(derived.table.as_deref().map(|table| Note::Table(table.into())));
    if has_obstacle {
        return (definition, notes);
    }
    for (position, each) in derived.components.iter().enumerate() {
        if let (0, true, &ComponentKind::Data(Object { ty: Type::Derived(parent), .. })) =
            (position, derived.is_extension, &each.kind)
        {
            definition.parent = Some(names.refer(parent));
            continue;
        }
        let facts = component(names, each).unwrap_or_else(|words| {
            notes.push(Note::Component(position, POINTER.into()));
            Facts { initializer: Some(values::integer(names, 0)), ..placeholder(names, words) }
        });
        definition.components.push((names.ident(&each.name), facts));
    }
    add_bindings(names, derived, &mut definition);
    (definition, notes)
}

/// A binding whose interface cannot be declared is left out.
fn add_bindings(
    names: &mut References,
    derived: &gfortran::Derived,
    definition: &mut TypeDefinition,
) {
    let module = names.module;
    let (kept, left_out): (Vec<_>, Vec<_>) = derived.bindings.iter().partition(|binding| {
        matches!(&module[binding.procedure].kind, SymbolKind::Procedure(it) if Judge::new(module).is_declarable(it))
    });
    for binding in kept {
        let mut facts = Facts {
            attributes: translated(SHARED_ATTRIBUTES, binding.attributes),
            pass: binding.pass.as_ref().map(|name| names.ident(name)),
            ..Facts::default()
        };
        match names.refer(binding.procedure) {
            target if binding.attributes.contains(Theirs::DEFERRED) => {
                facts.interface = Some(target)
            }
            target => facts.initializer = Some((&target).into()),
        }
        definition.bindings.push((names.ident(&binding.name), facts));
    }
    for generic in &derived.generics {
        let specifics =
            generic.specifics.iter().filter(|&name| left_out.iter().all(|it| it.name != *name));
        let specifics = specifics.map(|name| names.ident(name)).collect();
        definition.generics.push((
            names.ident(&generic_name(&generic.name)),
            Attributes::empty(),
            specifics,
        ));
    }
    definition.finals = derived.finals.iter().map(|&it| names.refer(it)).collect();
}
