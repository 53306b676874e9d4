//! What the [event-driven solver](super::events) keeps from one step for the next.

use crate::dynamics::constraints::contact::ContactModes;
use crate::dynamics::constraints::weld::Carrier;
use crate::ode::History;

/// A contact that bore a load at the end of a step.
#[derive(Clone, Copy)]
pub struct ClosedContact {
    /// The slot of the contact's body. Of two free bodies, it is the lower.
    pub slot: usize,
    pub partner: Carrier,
    pub modes: ContactModes,
}

/// What a multistep method keeps for one island.
#[derive(Clone, Default)]
pub struct IslandHistory {
    /// A digest of the island's bodies and modes. The history is of no use once that has changed.
    pub digest: u64,
    /// The number of the step that may use the history.
    pub step: u64,
    pub history: History<f64>,
}

/// The event-driven solver's part of a run's state. Its lists of bodies are in the order of the model's event-driven slots.
#[derive(Clone, Default)]
pub struct EventState {
    /// The closed contacts, in order of their slots. They are only a first guess, since each step finds its own modes.
    pub contacts: Vec<ClosedContact>,
    /// The history of the island that each body is the first of. The list is empty until a multistep method needs it.
    pub histories: Vec<IslandHistory>,
    /// The step before which each body is left to the time-stepping solver. The list is empty until any body is.
    pub resumes_at: Vec<u64>,
}

impl EventState {
    /// The modes of a contact at the end of the last step, which are open if it bore no load.
    pub fn modes_of(&self, slot: usize, partner: Carrier) -> ContactModes {
        let first = self.contacts.partition_point(|contact| contact.slot < slot);
        let mut of_body = self.contacts[first..].iter().take_while(|contact| contact.slot == slot);
        of_body.find(|contact| contact.partner == partner).map_or_else(ContactModes::default, |contact| contact.modes)
    }

    /// Adds some closed contacts, each in its place in the order.
    pub fn add_contacts(&mut self, contacts: &[ClosedContact]) {
        for contact in contacts {
            self.contacts.insert(self.contacts.partition_point(|other| other.slot <= contact.slot), *contact);
        }
    }

    /// Becomes a copy of another state, reusing this one's allocations.
    pub fn copy_from(&mut self, other: &Self) {
        self.contacts.clone_from(&other.contacts);
        self.resumes_at.clone_from(&other.resumes_at);
        self.histories.resize_with(other.histories.len(), IslandHistory::default);
        for (kept, source) in self.histories.iter_mut().zip(&other.histories) {
            kept.digest = source.digest;
            kept.step = source.step;
            kept.history.copy_from(&source.history);
        }
    }
}
