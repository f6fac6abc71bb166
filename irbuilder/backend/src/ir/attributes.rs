//! The attributes of functions and calls, by name: one of LLVM's keywords, or any other string.

use inkwell::attributes::{self as llvm, AttributeLoc};

use super::handle::{Type, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Attribute(llvm::Attribute);

impl Attribute {
    /// Of an attribute such as `byval`.
    pub fn ty(self) -> Type {
        Type::of(self.0.get_type_value())
    }

    /// Of an attribute such as `align`.
    pub fn number(self) -> u64 {
        self.0.get_enum_value()
    }
}

/// The part of a function or a call that an attribute describes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place {
    Whole,
    Result,
    Parameter(usize),
}

impl From<Place> for AttributeLoc {
    fn from(place: Place) -> AttributeLoc {
        match place {
            Place::Whole => AttributeLoc::Function,
            Place::Result => AttributeLoc::Return,
            Place::Parameter(index) => AttributeLoc::Param(index as u32),
        }
    }
}

fn keyword(name: &str) -> Option<u32> {
    Some(llvm::Attribute::get_named_enum_kind_id(name)).filter(|&kind| kind != 0)
}

/// Inkwell's functions and calls have the same methods for attributes, but no trait.
macro_rules! of_either {
    ($value:ident.$($call:tt)*) => {
        if $value.is_function() { $value.as_function().$($call)* } else { $value.as_call().$($call)* }
    };
}

impl Value {
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let found = match keyword(name) {
            Some(kind) => of_either!(self.get_enum_attribute(place.into(), kind)),
            None => of_either!(self.get_string_attribute(place.into(), name)),
        };
        found.map(Attribute)
    }

    pub fn has(self, name: &str) -> bool {
        self.attribute(Place::Whole, name).is_some()
    }

    /// The value of a function's string attribute.
    pub fn setting(self, name: &str) -> Option<String> {
        Some(self.attribute(Place::Whole, name)?.0.get_string_value().to_string_lossy().into())
    }

    /// Adds a keyword, or a string attribute with no value, to a whole function or call.
    pub fn add(self, name: &str) {
        self.add_to(Place::Whole, name);
    }

    pub fn add_to(self, place: Place, name: &str) {
        let attribute = match keyword(name) {
            Some(kind) => self.context().create_enum_attribute(kind, 0),
            None => self.context().create_string_attribute(name, ""),
        };
        self.attach(place, attribute);
    }

    /// Lets a debugger or a profiler walk through a function's frame.
    pub fn add_unwind_table(self) {
        const ASYNCHRONOUS: u64 = 2;
        let kind = keyword("uwtable").expect("LLVM has this keyword");
        self.attach(Place::Whole, self.context().create_enum_attribute(kind, ASYNCHRONOUS));
    }

    pub fn set(self, name: &str, value: &str) {
        self.attach(Place::Whole, self.context().create_string_attribute(name, value));
    }

    pub fn remove(self, place: Place, name: &str) {
        match keyword(name) {
            Some(kind) => of_either!(self.remove_enum_attribute(place.into(), kind)),
            None => of_either!(self.remove_string_attribute(place.into(), name)),
        }
    }

    /// Copies the attributes of one part of a function or call to a part of another.
    pub fn copy_attributes(self, from: Place, other: Value, to: Place) {
        for attribute in of_either!(self.attributes(from.into())) {
            other.attach(to, attribute);
        }
    }

    fn attach(self, place: Place, attribute: llvm::Attribute) {
        of_either!(self.add_attribute(place.into(), attribute))
    }
}
