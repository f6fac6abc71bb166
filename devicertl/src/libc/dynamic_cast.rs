//! `dynamic_cast`, over the descriptions of classes that the Itanium C++ ABI lays down.

use core::ptr::null;

use super::failure::__ferry_fail;
use super::support::Bases;

/// Turns the address of a virtual table, which may be the host's, into the device's.
type Translation = extern "C" fn(*const isize) -> *const isize;

/// What follows the name depends on `bases`.
#[repr(C)]
pub struct Class {
    bases: *const Bases,
    name: *const u8,
}

#[repr(C)]
struct WithList {
    class: Class,
    flags: u32,
    count: u32,
    list: [Base; 0],
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Base {
    class: *const Class,
    /// For a virtual base, the offset is that of the word in the table which holds the true one.
    offset_and_flags: isize,
}

const IS_VIRTUAL: isize = 1;
const IS_PUBLIC: isize = 2;
const FLAG_BITS: u32 = 8;

/// The subobjects of one class that have been found.
#[derive(Clone, Copy)]
struct Found {
    address: *const u8,
    is_ambiguous: bool,
    is_public: bool,
}

impl Found {
    const NOTHING: Found = Found { address: null(), is_ambiguous: false, is_public: false };

    fn add(&mut self, address: *const u8, is_public: bool) {
        self.is_ambiguous |= !self.address.is_null() && self.address != address;
        self.is_public |= is_public;
        self.address = address;
    }

    fn result(self) -> *const u8 {
        if self.is_public && !self.is_ambiguous { self.address } else { null() }
    }
}

struct Search {
    object: *const u8,
    from: *const Class,
    to: *const Class,
    translate: Translation,
    /// The wanted subobjects that the operand is a base of.
    derived: Found,
    /// All of the wanted ones.
    any: Found,
    is_operand_public: bool,
}

/// The way from the whole object to a subobject.
#[derive(Clone, Copy)]
struct Way {
    is_public: bool,
    /// The subobject of the wanted class on the way, or null.
    wanted: *const u8,
    is_public_since_wanted: bool,
}

impl Search {
    unsafe fn table_word(&self, object: *const u8, offset: isize) -> isize {
        // SAFETY: the object is polymorphic, and the caller knows its table to have this word.
        unsafe { *(self.translate)(*object.cast()).byte_offset(offset) }
    }

    /// `address` is that of a live object of the class.
    #[inline(never)]
    unsafe fn visit(&mut self, class: *const Class, address: *const u8, mut way: Way) {
        if class == self.to {
            self.any.add(address, way.is_public);
            (way.wanted, way.is_public_since_wanted) = (address, true);
        }
        if class == self.from && address == self.object {
            self.is_operand_public |= way.is_public;
            if !way.wanted.is_null() {
                self.derived.add(way.wanted, way.is_public_since_wanted);
            }
        }
        // SAFETY: `bases` says what the description holds, and that says where the bases are.
        unsafe {
            match *(*class).bases {
                Bases::None => {}
                Bases::One => self.visit(*class.add(1).cast(), address, way),
                Bases::Listed => {
                    let list = class.cast::<WithList>();
                    let mut next = (&raw const (*list).list).cast::<Base>();
                    let end = next.add((*list).count as usize);
                    while next != end {
                        self.visit_base(*next, address, way);
                        next = next.add(1);
                    }
                }
                Bases::Unknown => {
                    __ferry_fail(c"`dynamic_cast` met a class that has no device code".as_ptr())
                }
            }
        }
    }

    unsafe fn visit_base(&mut self, base: Base, derived: *const u8, mut way: Way) {
        let is_public = base.offset_and_flags & IS_PUBLIC != 0;
        way.is_public &= is_public;
        way.is_public_since_wanted &= is_public;
        let mut offset = base.offset_and_flags >> FLAG_BITS;
        // SAFETY: a class with a virtual base has a table, and the base lies at the offset.
        unsafe {
            if base.offset_and_flags & IS_VIRTUAL != 0 {
                offset = self.table_word(derived, offset);
            }
            self.visit(base.class, derived.offset(offset), way);
        }
    }
}

/// # Safety
/// `object` is a live, polymorphic object of the class `from`.
#[unsafe(no_mangle)]
#[inline(never)]
pub unsafe extern "C" fn __ferry_dynamic_cast(
    object: *const u8,
    from: *const Class,
    to: *const Class,
    translate: Translation,
) -> *const u8 {
    let (derived, any) = (Found::NOTHING, Found::NOTHING);
    let mut search = Search { object, from, to, translate, derived, any, is_operand_public: false };
    let way = Way { is_public: true, wanted: null(), is_public_since_wanted: false };
    // SAFETY: the two words before a table's functions lead to the whole object and to its class.
    unsafe {
        let whole = object.offset(search.table_word(object, -16));
        search.visit(search.table_word(object, -8) as *const Class, whole, way);
    }
    match search.derived.result() {
        found if found.is_null() && search.is_operand_public => search.any.result(),
        found => found,
    }
}
