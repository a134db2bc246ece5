use std::fmt;
use std::ops::{Deref, DerefMut};

use super::Model;
use super::misfit::Read;
use super::object::Shape;
use super::reader::Reader;
use super::view::View;
use crate::platform::{MaybeSend, MaybeSync};

/// A model on the heap. It dereferences to the model.
///
/// In a large API, hundreds of types contain one another. The compiler follows every [`Box`] among
/// them to check drops and `Send`, and runs into its recursion limit in the application's own
/// crate. It cannot see through this one.
pub struct Boxed<T>(Box<dyn Held<T>>);

trait Held<T>: MaybeSend + MaybeSync {
    fn get(&self) -> &T;
    fn get_mut(&mut self) -> &mut T;
    fn take(self: Box<Self>) -> T;
    fn copy(&self) -> Boxed<T>;
    fn equals(&self, other: &T) -> bool;
}

impl<T: Clone + PartialEq + MaybeSend + MaybeSync + 'static> Held<T> for T {
    fn get(&self) -> &T {
        self
    }

    fn get_mut(&mut self) -> &mut T {
        self
    }

    fn take(self: Box<Self>) -> T {
        *self
    }

    fn copy(&self) -> Boxed<T> {
        Boxed::new(self.clone())
    }

    fn equals(&self, other: &T) -> bool {
        self == other
    }
}

impl<T: Clone + PartialEq + MaybeSend + MaybeSync + 'static> Boxed<T> {
    /// Moves a model to the heap.
    pub fn new(value: T) -> Self {
        Self(Box::new(value))
    }
}

impl<T> Boxed<T> {
    /// Moves the model out.
    pub fn into_inner(self) -> T {
        Held::<T>::take(self.0)
    }
}

impl<T: Clone + PartialEq + MaybeSend + MaybeSync + 'static> From<T> for Boxed<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T> Deref for Boxed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        Held::<T>::get(&*self.0)
    }
}

impl<T> DerefMut for Boxed<T> {
    fn deref_mut(&mut self) -> &mut T {
        Held::<T>::get_mut(&mut *self.0)
    }
}

impl<T> Clone for Boxed<T> {
    fn clone(&self) -> Self {
        Held::<T>::copy(&*self.0)
    }
}

impl<T> PartialEq for Boxed<T> {
    fn eq(&self, other: &Self) -> bool {
        Held::<T>::equals(&*self.0, other)
    }
}

impl<T: fmt::Debug> fmt::Debug for Boxed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: serde::Serialize> serde::Serialize for Boxed<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        T::serialize(self, serializer)
    }
}

impl<T: Model + Clone + PartialEq + MaybeSend + MaybeSync + 'static> Model for Boxed<T> {
    const SHAPE: Option<&'static Shape> = T::SHAPE;

    fn blank() -> Self {
        Self::new(T::blank())
    }

    fn read(&mut self, reader: &mut Reader<'_>) -> Read {
        T::read(self, reader)
    }

    fn view(&self) -> View<'_> {
        T::view(self)
    }
}
