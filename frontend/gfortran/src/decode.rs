//! Decodes a file's tables and declarations. Each function shows the lists that it takes.

use crate::error::Result;
use crate::expressions::{Entry, OPERATORS, Table, TypeSpec};
use crate::lists::{CUT_SHORT, Cursor, Item, UNEXPECTED};
use crate::model::*;

/// Among the bits of `!GCC$ ATTRIBUTES`.
const NO_ARG_CHECK_BIT: u32 = 32;
/// Its number among a type's operators. The module's table lacks the place before it.
const BOUND_ASSIGNMENT: usize = 26;

/// `(intrinsic operators) (defined operators) (generics) (commons) (equivalences) (reductions)
/// (symbols) (names)`.
pub fn module(version: u32, items: &[Item]) -> Result<Module> {
    let tables = Cursor(items).all(Cursor::list)?;
    let &[intrinsic, defined, generics, commons, equivalences, _, symbols, names] = &tables[..]
    else {
        return Err(if tables.len() < 8 { CUT_SHORT } else { UNEXPECTED });
    };
    let entries = symbols.all(|list| {
        let (id, name, module, label) = (list.number()?, list.name()?, list.name()?, list.name()?);
        list.skip(1)?;
        Ok((SymbolId(id), Entry { name, module, label, body: list.list()? }))
    })?;
    let table = Table::new(entries)?;

    let mut module = Module { version, ..Module::default() };
    for (&id, &entry) in &table.entries {
        module.symbols.insert(id, symbol(&table, id, entry)?);
    }
    for &entry in table.entries.values() {
        if let Some(owner) = owner_of_table(&table, entry)?
            && let Some(Symbol { kind: SymbolKind::Type(derived), module, .. }) =
                module.symbols.get_mut(&owner)
            && module == entry.module
        {
            derived.table = Some(format!("__{module}_MOD_{}", entry.name));
        }
    }
    module.names = names.all(|list| {
        let name = list.name()?.to_ascii_lowercase();
        list.skip(1)?;
        Ok((name, table.id(list)?))
    })?;
    module.names.retain(|(_, id)| !matches!(module.symbols[id].kind, SymbolKind::Other));

    let ids = |list: Cursor| list.all(|list| table.id(list));
    for (position, list) in intrinsic.all(Cursor::list)?.into_iter().enumerate() {
        let position = position + usize::from(position >= OPERATORS.len());
        if let Some(name) = operator(position) {
            module.generics.push(Generic { name, specifics: ids(list)? });
        }
    }
    for (lists, name) in [(defined, defined_operator as fn(&str) -> _), (generics, generic_name)] {
        for mut list in lists.all(Cursor::list)? {
            let name = name(list.name()?);
            list.skip(1)?;
            module.generics.push(Generic { name, specifics: ids(list)? });
        }
    }
    // Each type is listed as a specific of its own name.
    for Generic { specifics, .. } in &mut module.generics {
        specifics.retain(|id| matches!(module.symbols[id].kind, SymbolKind::Procedure(_)));
    }
    // The operators of types are listed here too, where they would hide an overriding binding.
    let types = module
        .symbols
        .values()
        .filter_map(|it| if let SymbolKind::Type(it) = &it.kind { Some(it) } else { None });
    for (derived, bound) in
        types.flat_map(|derived| derived.generics.iter().map(move |it| (derived, it)))
    {
        let is_bound = |id: &SymbolId| {
            derived
                .bindings
                .iter()
                .any(|it| it.procedure == *id && bound.specifics.contains(&it.name))
        };
        let is_operator = !matches!(bound.name, GenericName::Plain(_));
        for generic in module.generics.iter_mut().filter(|it| is_operator && it.name == bound.name)
        {
            generic.specifics.retain(|id| !is_bound(id));
        }
    }
    module.generics.retain(|generic| !generic.specifics.is_empty());

    module.commons = commons.all(|list| common(&table, list.list()?))?;
    // `('storage' part 'storage' part ...)`
    for list in equivalences.all(Cursor::list)? {
        for part in list.all(|list| list.skip(1).and_then(|()| table.expr(list)))? {
            if let ExprKind::Designator(id, _) = part.kind
                && let Some(Symbol { attributes, .. }) = module.symbols.get_mut(&id)
            {
                attributes
                    .set(Attributes::EQUIVALENCED, !attributes.contains(Attributes::IN_COMMON));
            }
        }
    }
    Ok(module)
}

fn operator(number: usize) -> Option<GenericName> {
    match OPERATORS.get(number) {
        Some(&(_, spelling)) => Some(GenericName::Operator(spelling.to_owned())),
        None => (number == BOUND_ASSIGNMENT).then_some(GenericName::Assignment),
    }
}

fn defined_operator(name: &str) -> GenericName {
    GenericName::Operator(format!(".{name}."))
}

fn generic_name(name: &str) -> GenericName {
    GenericName::Transfer(match name {
        "_dtio_formatted_read" => "read(formatted)",
        "_dtio_formatted_write" => "write(formatted)",
        "_dtio_unformatted_read" => "read(unformatted)",
        "_dtio_unformatted_write" => "write(unformatted)",
        _ => return GenericName::Plain(name.to_owned()),
    })
}

/// `('name' first flags is_bind_c 'label')`. Each member names the next.
fn common(table: &Table, mut list: Cursor) -> Result<Common> {
    let (name, mut next) = (list.name()?, table.optional_id(&mut list)?);
    list.skip(2)?;
    let (name, link_name) = match (name, list.name()?) {
        ("__BLNK__", _) => ("", name.to_owned()),
        (_, "") => (name, format!("{name}_")),
        (_, label) => (name, label.to_owned()),
    };
    let mut members = Vec::new();
    while let Some(member) = next {
        if members.len() > table.entries.len() {
            return Err(UNEXPECTED);
        }
        members.push(member);
        let mut body = table.entries[&member].body;
        body.skip(4)?;
        next = table.optional_id(&mut body)?;
    }
    Ok(Common { name: name.to_owned(), link_name, members })
}

struct Head<'l> {
    flavor: &'l str,
    has_interface: bool,
    is_intrinsic: bool,
    is_extension: bool,
    attributes: Attributes,
}

/// `(VARIABLE intent procedure interface save directives depth OPTIONAL DUMMY ...)`.
fn head<'l>(cursor: &mut Cursor<'l>) -> Result<Head<'l>> {
    let mut list = cursor.list()?;
    let (flavor, intent, procedure, interface) =
        (list.word()?, list.word()?, list.word()?, list.word()?);
    list.skip(1)?;
    let (directives, depth) = (list.number::<u32>()?, list.number::<u32>()?);
    let mut attributes = attributes([intent].into_iter().chain(list.all(Cursor::word)?));
    attributes.set(Attributes::NO_ARG_CHECK, directives & NO_ARG_CHECK_BIT != 0);
    let is_intrinsic = procedure == "INTRINSIC-PROC" || attributes.contains(Attributes::INTRINSIC);
    Ok(Head {
        flavor,
        has_interface: interface != "UNKNOWN",
        is_intrinsic,
        is_extension: depth > 0,
        attributes,
    })
}

fn attributes<'w>(words: impl IntoIterator<Item = &'w str>) -> Attributes {
    words.into_iter().filter_map(Attributes::from_name).collect()
}

/// The start of every symbol: `head (components) [access] type namespace next (dummies) [value] shape
/// result`.
struct Start<'l> {
    head: Head<'l>,
    components: Cursor<'l>,
    spec: TypeSpec,
    dummies: Cursor<'l>,
    value: Option<Expr>,
    shape: Shape,
    result: Option<SymbolId>,
    rest: Cursor<'l>,
}

fn start<'l>(table: &Table, mut body: Cursor<'l>) -> Result<Start<'l>> {
    let (head, components) = (head(&mut body)?, body.list()?);
    body.skip(usize::from(!components.is_empty()))?;
    let spec = table.type_spec(&mut body)?;
    body.skip(2)?;
    let dummies = body.list()?;
    let value = (head.flavor == "PARAMETER").then(|| table.expr(&mut body)).transpose()?;
    let (shape, result) = (table.shape(&mut body)?, table.optional_id(&mut body)?);
    Ok(Start { head, components, spec, dummies, value, shape, result, rest: body })
}

fn symbol(table: &Table, id: SymbolId, entry: Entry) -> Result<Symbol> {
    let Start { head, components, spec, dummies, value, shape, result, mut rest } =
        start(table, entry.body)?;
    let mut attributes = head.attributes;
    let has = |wanted| head.attributes.intersects(wanted);
    let is_internal = has(Attributes::IS_CLASS
        | Attributes::VTYPE
        | Attributes::VTAB
        | Attributes::UNLIMITED_POLY)
        || entry.name.starts_with('_');
    // A generic that shares no specific's name has no module procedure's or body's interface.
    let is_only_generic = has(Attributes::GENERIC) && !is_specific(entry.body)?;
    let kind = match (head.flavor, value) {
        ("MODULE", _) => SymbolKind::Other,
        _ if is_internal || is_only_generic => SymbolKind::Other,
        _ if head.is_intrinsic || is_from_intrinsic_module(entry.module) => SymbolKind::Intrinsic,
        ("VARIABLE", _) => SymbolKind::Variable(object(table, &spec, shape, &mut attributes)?),
        (_, Some(value)) => {
            SymbolKind::Parameter(object(table, &spec, shape, &mut attributes)?, value)
        }
        ("PROCEDURE", _) => {
            let interface = match spec.interface {
                Some(like) => Interface::Like(like),
                None if head.has_interface => {
                    Interface::Dummies(dummies.all(|list| table.optional_id(list))?)
                }
                None => Interface::Implicit,
            };
            let result = match result.filter(|&result| result != id) {
                _ if !has(Attributes::FUNCTION) || spec.interface.is_some() => None,
                Some(result) => {
                    let Start { head, spec, shape, .. } =
                        start(table, table.entries[&result].body)?;
                    Some(returned(table, &spec, shape, head.attributes)?)
                }
                None => Some(returned(table, &spec, shape, attributes)?),
            };
            attributes -= Attributes::POINTER | Attributes::ALLOCATABLE;
            SymbolKind::Procedure(Procedure { interface, result })
        }
        ("DERIVED", _) => SymbolKind::Type(derived(table, &head, components, rest.list()?)?),
        ("NAMELIST", _) => {
            rest.skip(2)?;
            SymbolKind::Namelist(rest.list()?.all(|list| table.id(list))?)
        }
        _ => SymbolKind::Other,
    };
    let is_linked = matches!(kind, SymbolKind::Variable(_) | SymbolKind::Procedure(_))
        && !entry.module.is_empty()
        && !has(Attributes::DUMMY | Attributes::ABSTRACT | Attributes::IN_COMMON);
    let is_external =
        has(Attributes::EXTERNAL) && !has(Attributes::MODULE_PROCEDURE | Attributes::PROC_POINTER);
    let Entry { name, module, label, .. } = entry;
    let link_name = match label {
        _ if !is_linked => String::new(),
        "" if is_external => format!("{name}_"),
        "" => format!("__{module}_MOD_{name}"),
        _ => label.to_owned(),
    };
    let module = module.trim_start_matches('_').to_owned();
    Ok(Symbol { name: name.to_ascii_lowercase(), module, link_name, attributes, kind })
}

/// If this is a type's table, the type. The table's fourth component points at a default value.
fn owner_of_table(table: &Table, entry: Entry) -> Result<Option<SymbolId>> {
    if !entry.name.starts_with("__vtab_") {
        return Ok(None);
    }
    let Type::Derived(record) = start(table, entry.body)?.spec.ty else { return Ok(None) };
    let mut components = start(table, table.entries[&record].body)?.components;
    components.skip(3)?;
    let mut default = components.list()?;
    default.skip(2)?;
    Ok(if let Type::Derived(owner) = table.type_spec(&mut default)?.ty {
        Some(owner)
    } else {
        None
    })
}

fn is_specific(mut body: Cursor) -> Result<bool> {
    let mut head = body.list()?;
    head.skip(2)?;
    Ok(head.word()? != "UNKNOWN-PROC" || head.word()? == "BODY")
}

fn is_from_intrinsic_module(module: &str) -> bool {
    let known =
        ["iso_c_binding", "iso_fortran_env", "ieee_arithmetic", "ieee_exceptions", "ieee_features"];
    known.contains(&module.trim_start_matches('_'))
}

fn returned(
    table: &Table,
    spec: &TypeSpec,
    shape: Shape,
    mut attributes: Attributes,
) -> Result<Returned> {
    attributes &= Attributes::POINTER
        | Attributes::ALLOCATABLE
        | Attributes::PROC_POINTER
        | Attributes::CONTIGUOUS;
    Ok(Returned { object: object(table, spec, shape, &mut attributes)?, attributes })
}

/// A polymorphic object has its type, its shape and `allocatable` in the first component of a record,
/// whose name ends in `p` for a pointer.
fn object(
    table: &Table,
    spec: &TypeSpec,
    shape: Shape,
    attributes: &mut Attributes,
) -> Result<Object> {
    let (true, Type::Derived(wrapper)) = (spec.is_class, &spec.ty) else {
        return Ok(Object { ty: spec.ty.clone(), is_polymorphic: false, shape });
    };
    let Entry { name, mut body, .. } = table.entries[wrapper];
    if !head(&mut body)?.attributes.contains(Attributes::IS_CLASS) {
        return Ok(Object { ty: spec.ty.clone(), is_polymorphic: true, shape });
    }
    let mut data = body.list()?.list()?;
    data.skip(2)?;
    let (mut ty, shape) = (table.type_spec(&mut data)?.ty, table.shape(&mut data)?);
    data.skip(2)?;
    *attributes |= head(&mut data)?.attributes & Attributes::ALLOCATABLE;
    attributes.set(Attributes::POINTER, name.ends_with('p'));
    if let Type::Derived(declared) = ty
        && head(&mut { table.entries[&declared].body })?
            .attributes
            .contains(Attributes::UNLIMITED_POLY)
    {
        ty = Type::Unlimited;
    }
    Ok(Object { ty, is_polymorphic: true, shape })
}

/// `bound` is `()`, or `((finals) (bindings) (defined operators) (intrinsic operators))`.
fn derived(table: &Table, head: &Head, components: Cursor, mut bound: Cursor) -> Result<Derived> {
    let components = components.all(|list| component(table, list.list()?))?;
    let (bindings, generics, finals) = Default::default();
    let mut derived = Derived {
        is_extension: head.is_extension,
        components,
        bindings,
        generics,
        finals,
        table: None,
    };
    if bound.is_empty() {
        return Ok(derived);
    }
    derived.finals = bound.list()?.all(|list| table.id(list))?;
    for (position, lists) in bound.all(Cursor::list)?.into_iter().enumerate() {
        for mut list in lists.all(Cursor::list)? {
            let name = match position {
                0 => generic_name(list.name()?),
                1 => defined_operator(list.name()?),
                _ => operator(list.number()?).ok_or(UNEXPECTED)?,
            };
            let (attributes, pass, mut target) = binding(list.list()?)?;
            if attributes.contains(Attributes::GENERIC) {
                let specifics =
                    target.list()?.all(|list| list.skip(1).and_then(|()| list.name()))?;
                let specifics = specifics.into_iter().map(str::to_owned).collect();
                derived.generics.push(Generic { name, specifics });
            } else if let GenericName::Plain(name) = name {
                derived.bindings.push(Binding {
                    name,
                    attributes,
                    pass,
                    procedure: table.id(&mut target)?,
                });
            }
        }
    }
    Ok(derived)
}

/// `PUBLIC OVERRIDABLE PASS SPECIFIC NO_PPC 'dummy' position target`.
fn binding(mut list: Cursor) -> Result<(Attributes, Option<String>, Cursor)> {
    let words = (0..5).map(|_| list.word()).collect::<Result<Vec<_>>>()?;
    let pass = Some(list.name()?.to_owned()).filter(|name| !name.is_empty());
    list.skip(1)?;
    Ok((attributes(words), pass, list))
}

/// `number 'name' type shape kind parameters head access initializer [binding]`.
fn component(table: &Table, mut list: Cursor) -> Result<Component> {
    list.skip(1)?;
    let name = list.name()?.to_owned();
    let (spec, shape) = (table.type_spec(&mut list)?, table.shape(&mut list)?);
    list.skip(2)?;
    let mut attributes = head(&mut list)?.attributes | self::attributes([list.word()?]);
    let initializer = table.optional_expr(&mut list)?;
    let kind = if attributes.contains(Attributes::PROC_POINTER) {
        let (bound, pass, _) = binding(list.list()?)?;
        attributes |= bound & Attributes::NOPASS;
        let is_typed = attributes.contains(Attributes::FUNCTION) && spec.interface.is_none();
        let result =
            is_typed.then(|| returned(table, &spec, shape, Attributes::empty())).transpose()?;
        let interface = spec.interface.map_or(Interface::Implicit, Interface::Like);
        ComponentKind::Procedure(Procedure { interface, result }, pass)
    } else {
        ComponentKind::Data(object(table, &spec, shape, &mut attributes)?)
    };
    Ok(Component { name, attributes, kind, initializer })
}
