//! Holds the subsystems' models, states and scratch by their types, so that the pipeline need not know those types.

use std::any::{Any, TypeId};
use std::sync::Arc;

const MISSING: &str = "a subsystem adds its state when it is built";

/// The models of a scene's subsystems, with at most one value of each type.
#[derive(Clone, Default)]
pub struct SubsystemModels(Vec<(TypeId, Arc<dyn Any + Send + Sync>)>);

impl SubsystemModels {
    /// Adds a value, in place of any earlier one of its type.
    pub fn insert<T: Any + Send + Sync>(&mut self, value: Arc<T>) {
        self.0.retain(|(id, _)| *id != TypeId::of::<T>());
        self.0.push((TypeId::of::<T>(), value));
    }

    #[inline]
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.iter().find(|(id, _)| *id == TypeId::of::<T>())?.1.downcast_ref()
    }
}

/// What a subsystem changes in a step. It is saved and restored with the rest of the state.
pub trait SubsystemState: Any + Clone + Send + Sync {
    /// Becomes a copy of another state of the same model, without allocating.
    fn copy_from(&mut self, other: &Self);
}

/// A [`SubsystemState`] whose type has been erased.
trait ErasedState: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn ErasedState>;
    fn copy_from_erased(&mut self, other: &dyn Any);
}

impl<T: SubsystemState> ErasedState for T {
    fn boxed_clone(&self) -> Box<dyn ErasedState> {
        Box::new(self.clone())
    }

    fn copy_from_erased(&mut self, other: &dyn Any) {
        self.copy_from(other.downcast_ref().expect("two states of one model hold the same types"));
    }
}

/// The states of a scene's subsystems, with at most one value of each type.
#[derive(Default)]
pub struct SubsystemStates(Vec<(TypeId, Box<dyn ErasedState>)>);

impl Clone for SubsystemStates {
    fn clone(&self) -> Self {
        Self(self.0.iter().map(|(id, state)| (*id, state.boxed_clone())).collect())
    }
}

impl SubsystemStates {
    pub fn insert<T: SubsystemState>(&mut self, state: T) {
        self.0.push((TypeId::of::<T>(), Box::new(state)));
    }

    /// The state of one type, or `None` in a scene without its subsystem.
    #[inline]
    pub fn find<T: SubsystemState>(&self) -> Option<&T> {
        let state: &dyn Any = &*self.0.iter().find(|(id, _)| *id == TypeId::of::<T>())?.1;
        state.downcast_ref()
    }

    /// The state of one type, for changing, or `None` in a scene without its subsystem.
    #[inline]
    pub fn find_mut<T: SubsystemState>(&mut self) -> Option<&mut T> {
        let state: &mut dyn Any = &mut *self.0.iter_mut().find(|(id, _)| *id == TypeId::of::<T>())?.1;
        state.downcast_mut()
    }

    /// The state of one type, whose subsystem must be in the scene.
    #[inline]
    pub fn get<T: SubsystemState>(&self) -> &T {
        self.find().expect(MISSING)
    }

    /// The state of one type, for changing, whose subsystem must be in the scene.
    #[inline]
    pub fn get_mut<T: SubsystemState>(&mut self) -> &mut T {
        self.find_mut().expect(MISSING)
    }

    /// Becomes a copy of the states of another run of the same model, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        for ((_, state), (_, source)) in self.0.iter_mut().zip(&other.0) {
            state.copy_from_erased(&**source);
        }
    }
}

/// The working memory of a scene's subsystems. Nothing that it keeps from one step to the next changes a result.
#[derive(Default)]
pub struct SubsystemScratch(Vec<(TypeId, Box<dyn Any + Send + Sync>)>);

impl SubsystemScratch {
    /// The scratch of one type, which is made when it is first asked for.
    #[inline]
    pub fn get<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        self.find_or_make(TypeId::of::<T>(), || Box::new(T::default())).downcast_mut().expect("it is filed by its type")
    }

    fn find_or_make(&mut self, wanted: TypeId, make: fn() -> Box<dyn Any + Send + Sync>) -> &mut dyn Any {
        let index = self.0.iter().position(|(id, _)| *id == wanted).unwrap_or_else(|| {
            self.0.push((wanted, make()));
            self.0.len() - 1
        });
        &mut *self.0[index].1
    }
}
