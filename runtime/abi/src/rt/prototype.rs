//! What a row of a table is, and the macro that reads one.

use core::ops::Deref;

/// The type of a parameter or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Void,
    Bool,
    I32,
    U32,
    I64,
    U64,
    U128,
    Real(Precision),
    Complex(Precision),
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
    Extended,
    Quad,
}

impl Scalar {
    /// A sign makes no difference to a call. A definition may also hold a pointer as an integer,
    /// since most of those that the runtime sees are not the host's.
    const fn is_met_by(self, defined: Scalar) -> bool {
        use Scalar::*;
        match (self, defined) {
            (Void, Void) | (Bool, Bool) | (U128, U128) | (Pointer, Pointer) => true,
            (I32 | U32, I32 | U32) | (I64 | U64 | Pointer, I64 | U64) => true,
            (Real(a), Real(b)) | (Complex(a), Complex(b)) => a as u8 == b as u8,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prototype {
    pub name: &'static str,
    pub parameters: &'static [Scalar],
    pub is_variadic: bool,
    pub result: Scalar,
}

impl Prototype {
    /// Whether a function that is defined with these types can be called as this says.
    pub const fn is_met_by(&self, parameters: &[Scalar], result: Scalar) -> bool {
        let mut agrees = parameters.len() == self.parameters.len() && self.result.is_met_by(result);
        let mut position = 0;
        while agrees && position < parameters.len() {
            agrees = self.parameters[position].is_met_by(parameters[position]);
            position += 1;
        }
        agrees
    }
}

/// A prototype with `N` parameters, so that rustc counts a call's arguments. Code that chooses among
/// functions of several lengths takes the plain prototype, by `*`.
#[derive(Clone, Copy, Debug)]
pub struct Function<const N: usize>(pub(super) Prototype);

impl<const N: usize> Function<N> {
    pub const fn prototype(self) -> Prototype {
        self.0
    }
}

impl<const N: usize> Deref for Function<N> {
    type Target = Prototype;

    fn deref(&self) -> &Prototype {
        &self.0
    }
}

/// A Rust type that a definition of a function takes or returns.
pub trait Passed {
    const AS: Scalar;
}

macro_rules! passed {
    ($($scalar:ident: $($({$generic:ident})? $ty:ty),+;)*) => {$($(
        impl$(<$generic>)? Passed for $ty {
            const AS: Scalar = Scalar::$scalar;
        }
    )+)*};
}

passed! {
    Void: ();
    I32: i32;
    U32: u32, crate::check::Event, crate::check::Step;
    I64: i64;
    U64: u64, usize, crate::map::MapFlags;
    Pointer: {T} *const T, {T} *mut T, {T} &T, {T} &mut T, {T} unsafe extern "C" fn(T),
        {T} unsafe extern "C" fn(i32, T) -> i32;
}

#[rustfmt::skip]
macro_rules! scalar {
    () => { super::Scalar::Void };
    (bool) => { super::Scalar::Bool };
    (i32) => { super::Scalar::I32 };
    (u32) => { super::Scalar::U32 };
    (i64) => { super::Scalar::I64 };
    (u64) => { super::Scalar::U64 };
    (u128) => { super::Scalar::U128 };
    (f32) => { super::Scalar::Real(super::Precision::Single) };
    (f64) => { super::Scalar::Real(super::Precision::Double) };
    (ptr) => { super::Scalar::Pointer };
}

/// Makes a [`Function`] of each row, and a list of them all. `; ...` ends a variadic one.
///
/// `TABLE, checked by NAME` also exports the macro `NAME!()`, which compiles only where a Rust
/// function that meets each row is in scope.
macro_rules! functions {
    ($table:ident, checked by $check:ident: $(
        $(#[$doc:meta])* fn $name:ident($($parameter:ident: $ty:ident),*) $(-> $result:ident)?;
    )*) => {
        functions! { $table: $($(#[$doc])* fn $name($($parameter: $ty),*) $(-> $result)?;)* }

        #[macro_export]
        macro_rules! $check {
            () => {$(
                const _: () = {
                    use abi::rt::Passed;

                    #[allow(non_camel_case_types, reason = "each type is named as its parameter")]
                    const fn meets<$($parameter: Passed,)* Yielded: Passed>(
                        _: unsafe extern "C" fn($($parameter),*) -> Yielded,
                    ) -> bool {
                        abi::rt::$name.prototype().is_met_by(&[$($parameter::AS),*], Yielded::AS)
                    }
                    assert!(
                        meets($name),
                        concat!("`", stringify!($name), "` differs from its row in `abi::rt`")
                    );
                };
            )*};
        }
    };
    ($table:ident: $(
        $(#[$doc:meta])*
        fn $name:ident($($parameter:ident: $ty:ident),* $(; $dots:tt)?) $(-> $result:ident)?;
    )*) => {
        $(
            $(#[$doc])*
            pub const $name: super::Function<{ <[&str]>::len(&[$(stringify!($parameter)),*]) }> =
                super::Function(super::Prototype {
                    name: stringify!($name),
                    parameters: &[$(scalar!($ty)),*],
                    is_variadic: matches!(stringify!($($dots)?).as_bytes(), b"..."),
                    result: scalar!($($result)?),
                });
        )*
        pub const $table: &[super::Prototype] = &[$($name.0),*];
    };
}
