//! The bytes of constants, and the first values of static variables.

use std::iter::zip;

use hir::{DescriptorWord, Expr, Image, Linkage, Referent, VarId};
use indexmap::IndexMap;

use super::context::{Lowering, Value};
use super::{functions, globals, layout, presets, tables};
use crate::tree::{Attributes, Constant, Initial, Location, SymbolId, Type};
use hir::constant::Constant as Number;

/// The most bytes of one variable, up to its last that is not zero.
const MOST_IMAGE_BYTES: u64 = 1 << 30;

/// The words of a pointer that starts out with a target. `holder` is the pointer's type.
pub fn pointer_words(
    cx: &mut Lowering,
    target: &Location,
    holder: &hir::Type,
) -> Vec<(DescriptorWord, Number)> {
    use DescriptorWord::*;
    let hir::Type::Descriptor(descriptor) = holder else {
        let function = cx
            .made
            .wrappers
            .get(&target.symbol)
            .copied()
            .unwrap_or_else(|| functions::function_of(cx, target.symbol));
        return vec![(Data, Number::Address(Referent::Function(function), 0))];
    };
    let ((storage, offset), number) =
        (globals::static_location(cx, target.symbol), |it: i64| Number::Int(it.into()));
    let mut words = vec![
        (Data, Number::Address(Referent::Variable(storage), offset as i64 + target.offset)),
        (ElementBytes, number(target.element_bytes)),
    ];
    words.extend(descriptor.is_polymorphic.then(|| {
        (Table, Number::Address(Referent::Variable(tables::table_variable(cx, target.ty)), 0))
    }));
    for (dimension, axis) in (0..).zip(&target.axes) {
        words.extend([
            (Lower(dimension), number(axis.lower)),
            (Extent(dimension), number(axis.extent)),
            (ByteStride(dimension), number(axis.stride)),
        ]);
    }
    words
}

fn write_constant(
    cx: &mut Lowering,
    image: &mut Image,
    offset: u64,
    constant: &Constant,
    ty: &hir::Type,
) {
    let size = cx.module.size_of(ty).unwrap_or(0);
    match (constant, ty) {
        (Constant::Text(text), _) => image.put_bytes(offset, text),
        (Constant::Pointer(target), _) => pointer_words(cx, target, ty)
            .iter()
            .for_each(|(word, value)| image.put(offset + word.offset(), value, 8)),
        (Constant::List(fields), hir::Type::Record(record)) => {
            for (constant, field) in zip(fields.iter(), cx.module[*record].fields.clone()) {
                write_constant(cx, image, offset + field.offset, constant, &field.ty);
            }
        }
        (Constant::List(elements), _) => {
            for (position, element) in (0..).zip(elements.iter()) {
                write_constant(
                    cx,
                    image,
                    offset + position * (size / elements.len() as u64),
                    element,
                    ty.innermost(),
                );
            }
        }
        _ => constant.as_number().iter().for_each(|number| image.put(offset, number, size)),
    }
}

/// The address of a constant that has the type and shape of `model`.
pub fn stored_constant(cx: &mut Lowering, constant: &Constant, model: &Value) -> Expr {
    let list = if let Constant::List(list) = constant { Some(list) } else { None };
    if let Some((_, variable)) = list.and_then(|list| cx.made.stored_lists.get(&list.as_ptr())) {
        return cx.module.address(*variable);
    }
    let element = layout::lowered(cx, model.ty, model.length.as_ref());
    let ty = if model.rank() > 0 {
        element.array(model.size().as_int().unwrap_or(0) as u64)
    } else {
        element
    };
    let mut image = Image::default();
    write_constant(cx, &mut image, 0, constant, &ty);
    let key = (
        image.into_pieces(),
        cx.module.size_of(&ty).unwrap_or(0) * 16 + u64::from(cx.module.align_of(&ty)) - 1,
    );
    let variable = cx.made.constants.get(&key).copied().unwrap_or_else(|| {
        let variable = cx.module.constant(ty, key.0.clone());
        *cx.made.constants.entry(key).or_insert(variable)
    });
    cx.made.stored_lists.extend(list.map(|list| (list.as_ptr(), (list.clone(), variable))));
    cx.module.address(variable)
}

/// Writes what declarations and `data` statements give to this file's static variables.
pub fn finish_images(cx: &mut Lowering) {
    let (mut images, mut next) = (IndexMap::<VarId, Image>::new(), 0);
    let data = Vec::from_iter(cx.program().scopes.iter().flat_map(|it| it.data.clone()));
    data.iter().for_each(|it| _ = globals::static_variable(cx, it.at.symbol));
    while let Some((&id, _)) = cx.made.statics.get_index(next) {
        next += 1;
        if write_preset(cx, &mut images, id) {
            continue;
        }
        let symbol = &cx.program()[id];
        let first = if globals::overlay_of(cx, id).is_some() && !symbol.has(Attributes::EQUIVALENCE)
        {
            symbol.initial().cloned()
        } else {
            cx.program().first_value(id)
        };
        if let Some(first) = first.filter(|_| !cx.program()[symbol.scope].is_imported) {
            write_image(cx, &mut images, id, 0, &first, &layout::fixed_layout(cx, id).stored);
        }
    }
    for Initial { at, count, stride, value } in data {
        let ty = match &value {
            Constant::Pointer(target) if matches!(target.ty, Type::Procedure(_)) => {
                hir::Type::byte_pointer()
            }
            Constant::Pointer(target) => layout::descriptor_type(
                cx,
                at.ty,
                None,
                target.axes.len(),
                false,
                at.ty != target.ty,
            ),
            _ => layout::lowered(cx, at.ty, None),
        };
        (0..count).for_each(|position| {
            write_image(
                cx,
                &mut images,
                at.symbol,
                (at.offset + position * stride) as u64,
                &value,
                &ty,
            )
        });
    }
    for (variable, image) in images {
        let pieces = image.into_pieces();
        let Some(global) = cx.module[variable].global.as_mut().filter(|_| !pieces.is_empty())
        else {
            continue;
        };
        global.initializer = Some(pieces);
        if global.symbol.linkage == Linkage::Common {
            global.symbol.linkage = Linkage::External;
        }
    }
}

/// Whether `-finit-real=` or one of its kin has given the variable its first value.
fn write_preset(cx: &mut Lowering, images: &mut IndexMap<VarId, Image>, id: SymbolId) -> bool {
    // gfortran leaves a module's variables at zero, and programs count on that.
    let scope = &cx.program()[cx.program()[id].scope];
    let is_own = !scope.is_imported && !scope.is_module();
    let Some(element) = presets::of_element(cx, id).filter(|it| is_own && !it.is_zero()) else {
        return false;
    };
    let layout = layout::fixed_layout(cx, id);
    let ty = layout::lowered(cx, layout.ty, layout.length.as_ref());
    let [bytes, step] = [&layout.stored, &ty].map(|ty| cx.module.size_of(ty).unwrap_or(0));
    // Past the limit, one element is enough to get the error.
    let first = if bytes > MOST_IMAGE_BYTES { bytes - step } else { 0 };
    for offset in (first..bytes).step_by(step.max(1) as usize) {
        write_image(cx, images, id, offset, &element, &ty);
    }
    true
}

fn write_image(
    cx: &mut Lowering,
    images: &mut IndexMap<VarId, Image>,
    id: SymbolId,
    offset: u64,
    constant: &Constant,
    ty: &hir::Type,
) {
    let (storage, start) = globals::static_location(cx, id);
    if !constant.is_zero() && start + offset + cx.module.size_of(ty).unwrap_or(0) > MOST_IMAGE_BYTES
    {
        cx.error(
            cx.program()[id].name.span,
            "only the first GiB of a variable can have initial values",
        );
    } else {
        write_constant(cx, images.entry(storage).or_default(), start + offset, constant, ty);
    }
}
