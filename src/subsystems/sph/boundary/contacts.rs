//! The contacts between SPH particles and nearby boundaries: their share of the density, their forces and their energy.

use super::geometry::{Boundaries, Boundary, BoundaryModel};
use super::settings::SETTINGS;
use super::table::BoundarySample;
use crate::base::math::{Number, Vec3};
use crate::collision::shapes::Nearest;
use crate::subsystems::sph::domain::{DomainFluid, FluidDomain};

/// A boundary that is within range of an SPH particle.
#[derive(Clone, Copy)]
pub struct BoundaryContact {
    /// The particle's row in the order of the neighbour search.
    pub row: u32,
    pub boundary: Boundary,
    /// The particle's distance from the boundary in m, and the boundary's normal.
    pub separation: Nearest,
    /// The weight of the boundary, from 1 down to 0 where nearer boundaries hide it from the particle.
    exposure: f64,
    /// The effect that the boundary has at full exposure.
    sample: BoundarySample,
}

impl BoundaryContact {
    /// The fraction of the particle's kernel that the exposed part of the boundary fills.
    #[inline(always)]
    fn volume_fraction(&self) -> f64 {
        self.exposure * self.sample.volume_fraction
    }

    /// The derivative of the particle's relative density by its distance from the boundary, in units of the support.
    #[inline(always)]
    pub fn volume_fraction_slope(&self) -> f64 {
        self.exposure * self.sample.volume_fraction_slope
    }

    /// The factor on the viscosity of a particle beside a free-slip boundary. Behind such a boundary is the flow's mirror image,
    /// whose share of the shear falls to the particles beside it.
    #[inline(always)]
    pub fn free_slip_viscosity_factor(&self) -> f64 {
        1.0 / (1.0 - self.volume_fraction().min(SETTINGS.max_free_slip_fraction))
    }
}

/// The action of one boundary on one particle.
pub struct BoundaryForce {
    /// The sum of the pressure, the penalty force and the drag on the particle, in N.
    pub force: Vec3,
    /// The power that the drag dissipates, in W.
    pub viscous_power: f64,
}

impl FluidDomain {
    /// Appends the contacts of the particle in a row, at a position in m, with the boundaries that were found near it. Returns
    /// the fraction of the particle's kernel that those boundaries fill.
    #[inline(never)]
    pub fn find_boundary_contacts(
        &self,
        row: u32,
        position: Vec3,
        model: BoundaryModel,
        boundaries: &Boundaries,
        contacts: &mut Vec<BoundaryContact>,
    ) -> f64 {
        let first = contacts.len();
        let inverse_support = 1.0 / self.support;
        for &boundary in &boundaries.nearby {
            let separation = boundaries.separation(model, boundary, position);
            if separation.distance * inverse_support < self.boundary_table.range {
                let mut sample = self.boundary_table.sample(separation.distance * inverse_support);
                if let Boundary::Sphere(index) = boundary {
                    // A sphere fills less of the kernel than a flat boundary does. The slope follows by the product rule.
                    let radius = boundaries.spheres[index as usize].ball.radius;
                    let inverse_distance = 1.0 / (radius + separation.distance.positive_part());
                    let scale =
                        (radius - SETTINGS.sphere_radius_offset * self.spacing).positive_part() * inverse_distance;
                    sample.volume_fraction_slope = (sample.volume_fraction_slope
                        - sample.volume_fraction * inverse_distance * self.support)
                        * scale;
                    sample.volume_fraction *= scale;
                    sample.viscous_drag.scale(scale);
                    sample.artificial_drag.scale(scale);
                }
                contacts.push(BoundaryContact { row, boundary, separation, exposure: 1.0, sample });
            }
        }
        match contacts.len() - first {
            0 => 0.0,
            1 => contacts[first].sample.volume_fraction,
            _ => combine_contacts(contacts, first, self.spacing),
        }
    }

    /// The depth of a contact's particle within the range of the penalty force, in spacings.
    #[inline(always)]
    fn penetration(&self, contact: &BoundaryContact) -> f64 {
        (SETTINGS.penalty_range - contact.separation.distance.positive_part() / self.spacing).positive_part()
    }

    /// The potential energy of a contact's penalty force, in J.
    pub fn penalty_energy(&self, contact: &BoundaryContact, fluid: &DomainFluid) -> f64 {
        let penetration = self.penetration(contact);
        0.5 * contact.exposure
            * fluid.mass
            * fluid.signal_speed_squared
            * SETTINGS.penalty_stiffness
            * penetration
            * penetration
    }

    /// The force of a contact's boundary on its particle. `energy_slope` is the derivative of the particle's energy by its
    /// relative density in J, and `relative_velocity` is the particle's velocity less the boundary's in m/s.
    #[inline(always)]
    pub fn boundary_force(
        &self,
        contact: &BoundaryContact,
        fluid: &DomainFluid,
        energy_slope: f64,
        relative_velocity: Vec3,
        is_no_slip: bool,
    ) -> BoundaryForce {
        let BoundaryContact { separation: Nearest { normal, .. }, sample, exposure, .. } = *contact;
        let penalty = fluid.mass * fluid.signal_speed_squared * SETTINGS.penalty_stiffness * self.penetration(contact)
            / self.spacing;
        let normal_force = exposure * (penalty - energy_slope * sample.volume_fraction_slope / self.support);
        let damping = |viscous: f64, artificial: f64| {
            (fluid.viscosity * viscous + self.artificial_viscosity * artificial) * exposure
        };
        let normal_damping = damping(sample.viscous_drag.normal, sample.artificial_drag.normal);
        let tangential_damping =
            if is_no_slip { damping(sample.viscous_drag.tangential, sample.artificial_drag.tangential) } else { 0.0 };
        let normal_velocity = normal * relative_velocity.dot(normal);
        let drag = normal_velocity * normal_damping + (relative_velocity - normal_velocity) * tangential_damping;
        BoundaryForce { force: normal * normal_force - drag, viscous_power: drag.dot(relative_velocity) }
    }

    /// Whether a contact's particle may reach its boundary within a sub-step, at a relative velocity in m/s. By the CFL
    /// condition, a sub-step is shorter than the time that a signal takes to go one spacing.
    #[inline(always)]
    pub fn may_reach_boundary(&self, contact: &BoundaryContact, fluid: &DomainFluid, relative_velocity: Vec3) -> bool {
        let clearance = (contact.separation.distance / self.spacing - SETTINGS.contact_margin).positive_part();
        clearance * clearance * fluid.signal_speed_squared <= relative_velocity.length_squared()
    }
}

/// Combines the contacts from `first` on, which are those of one particle, and returns the fraction of its kernel that they fill.
///
/// A nearer boundary hides another in so far as the other does not stand out from its tangent plane, as with the next triangle
/// of a flat mesh. Each boundary then fills its fraction of what the others leave open, which is right in a square corner.
fn combine_contacts(contacts: &mut Vec<BoundaryContact>, first: usize, spacing: f64) -> f64 {
    let min_distance = SETTINGS.min_boundary_distance * spacing;
    let mut kept_end = first;
    let mut open_fraction = 1.0;
    while kept_end < contacts.len() && kept_end < first + SETTINGS.max_boundary_contacts {
        let mut nearest = kept_end;
        for other in kept_end + 1..contacts.len() {
            let is_nearer = contacts[other].separation.distance < contacts[nearest].separation.distance;
            nearest = if is_nearer { other } else { nearest };
        }
        contacts.swap(kept_end, nearest);
        let nearer = contacts[kept_end].separation;
        open_fraction *= 1.0 - contacts[kept_end].volume_fraction();
        kept_end += 1;
        for other in (kept_end..contacts.len()).rev() {
            let contact = &mut contacts[other];
            let depth = contact.separation.distance.larger(min_distance) * contact.separation.normal.dot(nearer.normal);
            contact.exposure *= (1.0 - depth / nearer.distance.larger(min_distance)).clamp(0.0, 1.0);
            if contact.exposure < SETTINGS.min_exposure {
                contacts.swap_remove(other);
            }
        }
    }
    contacts.truncate(kept_end);
    for contact in &mut contacts[first..] {
        contact.sample.volume_fraction_slope *= open_fraction / (1.0 - contact.volume_fraction());
    }
    1.0 - open_fraction
}
