//! The parallel arrays that a construct hands to the runtime, with one slot for each map entry.

use abi::label::Label;
use abi::map::MapFlags;
use inkwell::types::BasicType;
use inkwell::values::{BasicValue, BasicValueEnum, IntValue, PointerValue};

use crate::constants::{constant, pointer_type, string, words};
use crate::{Emitter, Error};

const WORD_BYTES: u32 = 8;

#[derive(Clone, Debug)]
pub struct Slot<'ctx> {
    /// A pointer; or an `i64`, for a literal.
    pub base: BasicValueEnum<'ctx>,
    pub begin: BasicValueEnum<'ctx>,
    /// An `i64`.
    pub size: IntValue<'ctx>,
    pub flags: MapFlags,
    pub name: Label,
}

/// The arrays' addresses, all null if there is no slot.
#[derive(Clone, Debug)]
pub struct Arrays<'ctx> {
    pub(crate) bases: PointerValue<'ctx>,
    pub(crate) begins: PointerValue<'ctx>,
    pub(crate) sizes: PointerValue<'ctx>,
    pub(crate) types: PointerValue<'ctx>,
    pub(crate) names: PointerValue<'ctx>,
    pub(crate) mappers: PointerValue<'ctx>,
    pub(crate) flags: Vec<MapFlags>,
}

impl<'ctx> Arrays<'ctx> {
    /// In the order in which the runtime takes them.
    pub(crate) fn addresses(&self) -> [PointerValue<'ctx>; 6] {
        [self.bases, self.begins, self.sizes, self.types, self.names, self.mappers]
    }
}

impl<'ctx> Emitter<'_, 'ctx> {
    /// Fills the arrays. `mapper` gives the mapper function of the slot at an index, if it has one.
    pub fn arrays(
        &self,
        slots: &[Slot<'ctx>],
        mapper: impl FnMut(usize) -> Option<PointerValue<'ctx>>,
    ) -> Result<Arrays<'ctx>, Error> {
        let flags: Vec<MapFlags> = slots.iter().map(|slot| slot.flags).collect();
        if slots.is_empty() {
            let [bases, begins, sizes, types, names, mappers] =
                [pointer_type(self.module).const_null(); 6];
            return Ok(Arrays { bases, begins, sizes, types, names, mappers, flags });
        }
        Ok(Arrays {
            bases: self.pointers("offload.bases", slots.iter().map(|slot| slot.base))?,
            begins: self.pointers("offload.begins", slots.iter().map(|slot| slot.begin))?,
            sizes: self.sizes(slots)?,
            types: words(self.module, "offload.types", flags.iter().map(MapFlags::bits)),
            names: self.names(slots),
            mappers: self.mappers((0..slots.len()).map(mapper).collect()),
            flags,
        })
    }

    /// The same arrays for a region's exit, which must not check `present` again.
    pub(crate) fn without_present(&self, arrays: &Arrays<'ctx>) -> Arrays<'ctx> {
        let mut exit = arrays.clone();
        if exit.flags.iter().any(|flags| flags.contains(MapFlags::PRESENT)) {
            exit.flags.iter_mut().for_each(|flags| flags.remove(MapFlags::PRESENT));
            let types = exit.flags.iter().map(MapFlags::bits);
            exit.types = words(self.module, "offload.exit_types", types);
        }
        exit
    }

    fn pointers(
        &self,
        name: &str,
        values: impl ExactSizeIterator<Item = BasicValueEnum<'ctx>>,
    ) -> Result<PointerValue<'ctx>, Error> {
        let array = self.stack(name, pointer_type(self.module).array_type(values.len() as u32))?;
        for (index, value) in values.enumerate() {
            self.store_word(array, index, value)?;
        }
        Ok(array)
    }

    fn sizes(&self, slots: &[Slot<'ctx>]) -> Result<PointerValue<'ctx>, Error> {
        let known: Vec<Option<u64>> =
            slots.iter().map(|slot| slot.size.get_zero_extended_constant()).collect();
        let template =
            || words(self.module, "offload.sizes", known.iter().map(|size| size.unwrap_or(0)));
        if known.iter().all(Option::is_some) {
            return Ok(template());
        }
        let word = self.module.get_context().i64_type();
        let array = self.stack("offload.sizes", word.array_type(slots.len() as u32))?;
        if known.iter().any(Option::is_some) {
            let bytes = word.const_int(slots.len() as u64 * u64::from(WORD_BYTES), false);
            self.builder.build_memcpy(array, WORD_BYTES, template(), WORD_BYTES, bytes)?;
        }
        for (index, slot) in slots.iter().enumerate().filter(|&(index, _)| known[index].is_none()) {
            self.store_word(array, index, slot.size)?;
        }
        Ok(array)
    }

    fn names(&self, slots: &[Slot<'ctx>]) -> PointerValue<'ctx> {
        let name = |slot: &Slot| string(self.module, "offload.name", &slot.name.encode_item());
        self.constant_pointers("offload.names", slots.iter().map(name).collect())
    }

    fn mappers(&self, mappers: Vec<Option<PointerValue<'ctx>>>) -> PointerValue<'ctx> {
        let null = pointer_type(self.module).const_null();
        if mappers.iter().all(Option::is_none) {
            return null;
        }
        let mappers = mappers.into_iter().map(|mapper| mapper.unwrap_or(null));
        self.constant_pointers("offload.mappers", mappers.collect())
    }

    fn constant_pointers(&self, name: &str, values: Vec<PointerValue<'ctx>>) -> PointerValue<'ctx> {
        let array = pointer_type(self.module).const_array(&values);
        constant(self.module, name, array).as_pointer_value()
    }

    /// A stack slot made at the function's entry, so that a construct in a loop reuses it.
    pub(crate) fn stack(
        &self,
        name: &str,
        ty: impl BasicType<'ctx>,
    ) -> Result<PointerValue<'ctx>, Error> {
        let function = self.builder.get_insert_block().and_then(|block| block.get_parent());
        let entry = function.and_then(|f| f.get_first_basic_block()).ok_or(Error::UnsetPosition)?;
        let builder = self.module.get_context().create_builder();
        match entry.get_first_instruction() {
            Some(first) => builder.position_before(&first),
            None => builder.position_at_end(entry),
        }
        builder.build_alloca(ty, name)
    }

    pub(crate) fn word(
        &self,
        array: PointerValue<'ctx>,
        index: usize,
    ) -> Result<PointerValue<'ctx>, Error> {
        let word = self.module.get_context().i64_type();
        let index = word.const_int(index as u64, false);
        // SAFETY: one integer index suits any element type.
        unsafe { self.builder.build_in_bounds_gep(word, array, &[index], "") }
    }

    fn store_word(
        &self,
        array: PointerValue<'ctx>,
        index: usize,
        value: impl BasicValue<'ctx>,
    ) -> Result<(), Error> {
        self.builder.build_store(self.word(array, index)?, value).map(drop)
    }
}
