//! Conversions between stored and working types, field by field and by name.

use bstr::BString;

use crate::model::{Digest, ObjectId, Time};

/// The working types, under the names that the stored ones share.
pub(super) mod working {
    pub use crate::model::{contract::*, help::*, *};
}

/// A stored type that is read as the working type `W`.
pub(super) trait Load<W> {
    fn load(self) -> W;
}

/// A stored type that the working type `W` is written as.
pub trait Save<W> {
    fn save(working: &W) -> Self;
}

/// Declares stored types that are only read. `with` gives the working fields that one lacks.
macro_rules! superseded {
    ($(
        $(struct $struct:ident { $($field:ident: $type:ty),* $(,)? } $(with { $($added:tt)* })?)?
        $(enum $enum:ident {
            $($variant:ident $(($inner:ty))? $({ $($part:ident: $part_type:ty),* })?),* $(,)?
        })?;
    )*) => {$(
        $(
            #[derive(serde::Serialize, serde::Deserialize)]
            pub struct $struct {
                $($field: $type),*
            }

            impl Load<working::$struct> for $struct {
                fn load(self) -> working::$struct {
                    working::$struct { $($field: self.$field.load(),)* $($($added)*)? }
                }
            }
        )?
        $(
            #[derive(serde::Serialize, serde::Deserialize)]
            pub enum $enum {
                $($variant $(($inner))? $({ $($part: $part_type),* })?),*
            }

            impl Load<working::$enum> for $enum {
                fn load(self) -> working::$enum {
                    match self {$(
                        Self::$variant $((binding!(inner: $inner)))? $({ $($part),* })? => {
                            working::$enum::$variant $((<$inner>::load(inner)))? $({ $($part: $part.load()),* })?
                        }
                    )*}
                }
            }
        )?
    )*};
}

/// Declares stored types that are read and written.
macro_rules! stored {
    ($(
        $(struct $struct:ident { $($field:ident: $type:ty),* $(,)? })?
        $(enum $enum:ident {
            $($variant:ident $(($inner:ty))? $({ $($part:ident: $part_type:ty),* })?),* $(,)?
        })?;
    )*) => {$(
        $(
            superseded! { struct $struct { $($field: $type),* }; }

            impl Save<working::$struct> for $struct {
                fn save(working: &working::$struct) -> Self {
                    Self { $($field: Save::save(&working.$field)),* }
                }
            }
        )?
        $(
            superseded! { enum $enum { $($variant $(($inner))? $({ $($part: $part_type),* })?),* }; }

            impl Save<working::$enum> for $enum {
                fn save(working: &working::$enum) -> Self {
                    match working {$(
                        working::$enum::$variant $((binding!(inner: $inner)))? $({ $($part),* })? => {
                            Self::$variant $((<$inner>::save(inner)))? $({ $($part: Save::save($part)),* })?
                        }
                    )*}
                }
            }
        )?
    )*};
}

/// A name in a pattern. The type is there so that a repetition knows whether to write it.
macro_rules! binding {
    ($name:ident: $type:ty) => {
        $name
    };
}

pub(super) use {binding, stored, superseded};

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl Load<$type> for $type {
            fn load(self) -> Self {
                self
            }
        }

        impl Save<$type> for $type {
            fn save(working: &Self) -> Self {
                working.clone()
            }
        }
    )*};
}

unchanged!(bool, u32, u64, i32, i64, [u8; 32], String, BString);

/// For a figure that was stored without a sign.
impl Load<i64> for u64 {
    fn load(self) -> i64 {
        self.try_into().unwrap_or(i64::MAX)
    }
}

macro_rules! wrapped {
    ($($newtype:ident($type:ty)),*) => {$(
        impl Load<$newtype> for $type {
            fn load(self) -> $newtype {
                $newtype(self)
            }
        }

        impl Save<$newtype> for $type {
            fn save(working: &$newtype) -> Self {
                working.0
            }
        }
    )*};
}

wrapped!(Digest([u8; 32]), ObjectId([u8; 32]), Time(u64));

impl<W, S: Load<W>> Load<Vec<W>> for Vec<S> {
    fn load(self) -> Vec<W> {
        // The items have one size on both sides, so this reuses the allocation.
        self.into_iter().map(S::load).collect()
    }
}

impl<W, S: Save<W>> Save<Vec<W>> for Vec<S> {
    fn save(working: &Vec<W>) -> Self {
        working.iter().map(S::save).collect()
    }
}

impl<W, S: Load<W>> Load<Option<W>> for Option<S> {
    fn load(self) -> Option<W> {
        self.map(S::load)
    }
}

impl<W, S: Save<W>> Save<Option<W>> for Option<S> {
    fn save(working: &Option<W>) -> Self {
        working.as_ref().map(S::save)
    }
}

impl<V, W, S: Load<V>, T: Load<W>> Load<(V, W)> for (S, T) {
    fn load(self) -> (V, W) {
        (self.0.load(), self.1.load())
    }
}

impl<V, W, S: Save<V>, T: Save<W>> Save<(V, W)> for (S, T) {
    fn save((first, second): &(V, W)) -> Self {
        (S::save(first), T::save(second))
    }
}
