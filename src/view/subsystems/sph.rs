//! Fluids and their tracers in the view: how they look, and their colour scales.

use super::{SlotValues, SubsystemView};
use crate::base::math::Real;
use crate::look::{ColorBy, Shape};
use crate::pipeline::group::Representation;
use crate::pipeline::model::Model;
use crate::scene::groups::Group;
use crate::schema::Color;
use crate::sim::run::with_run;
use crate::subsystems::sph::groups::fluid::Fluid;
use crate::view::appearance::Appearance;
use crate::view::color_scale::to_one_digit;
use crate::view::viewer::Viewer;
use crate::world::World;

/// The density, in kg/m³, by which a fluid is known to be water.
const WATER_DENSITY: f64 = 1000.0;
const WATER_COLOR: u32 = 0x5cb4e8;
/// The radius of an SPH particle's droplet or sprite, as a fraction of the spacing. Neighbours overlap, and so leave no gaps.
const PARTICLE_COVER_RADIUS: f64 = 0.85;
/// The radius of a tracer's droplet or sprite, as a fraction of the spacing. Tracers lie at random, so they must overlap more.
const TRACER_COVER_RADIUS: f64 = 1.5;
/// The radius of a particle that is drawn as a separate solid, as a fraction of the spacing.
const SOLID_RADIUS: f64 = 0.42;
/// The top of a scale of speed, as a fraction of the fluid's reference speed.
const TOP_SPEED_FRACTION: f64 = 0.7;
/// The ends of a scale of density, as fractions of the rest density. A weakly compressible fluid stays within about 1% of that.
const DENSITY_RANGE: [f64; 2] = [0.99, 1.01];

pub struct FluidView;

impl SubsystemView for FluidView {
    fn default_color(&self, group: &Group) -> Option<Color> {
        let source = group.source();
        let is_water = source.representation() == Representation::Passive
            || source.downcast::<Fluid>().is_some_and(|fluid| fluid.density == WATER_DENSITY);
        is_water.then(|| Color::hex(WATER_COLOR))
    }

    /// Tracers that outnumber their fluid's particles lie closer together, by the cube root of the ratio of the two counts.
    fn point_spacing(&self, model: &Model, member: usize) -> Option<f64> {
        let fluid = model.fluid_of(member)?;
        let ratio = model.members[fluid.member].slots.len() as f64 / model.members[member].slots.len().max(1) as f64;
        Some(fluid.declared.spacing() * libm::cbrt(ratio.min(1.0)))
    }

    fn appearance(&self, viewer: &Viewer, member: usize) -> Option<Appearance> {
        let world = viewer.lab.world();
        let spacing = self.point_spacing(world.model(), member)?;
        let look = world.scene().spec.look(member);
        let is_tracer = world.model().members[member].is_passive();
        let shape = match viewer.design {
            Some(_) if is_tracer => Shape::Point,
            Some(_) => Shape::Sphere,
            None => {
                look.shape.unwrap_or(if is_tracer || look.sprite.is_some() { Shape::Sprite } else { Shape::Liquid })
            }
        };
        let radius_per_spacing = match shape {
            Shape::Liquid | Shape::Sprite if is_tracer => TRACER_COVER_RADIUS,
            Shape::Liquid | Shape::Sprite => PARTICLE_COVER_RADIUS,
            _ => SOLID_RADIUS,
        };
        Some(Appearance { shape, radius: look.size.unwrap_or(spacing * radius_per_spacing), cell_size: spacing })
    }

    /// A scale of pressure reaches the dynamic pressure ½·ρ₀·v² at the fluid's reference speed v.
    fn color_range(&self, model: &Model, member: usize, quantity: ColorBy) -> Option<[f64; 2]> {
        let fluid = model.fluid_of(member)?;
        let rest_density = fluid.equation_of_state.rest_density;
        match quantity {
            ColorBy::Speed => Some([0.0, to_one_digit(TOP_SPEED_FRACTION * fluid.reference_speed)]),
            ColorBy::Pressure => {
                Some([0.0, to_one_digit(0.5 * rest_density * fluid.reference_speed * fluid.reference_speed)])
            }
            ColorBy::Density => Some(DENSITY_RANGE.map(|fraction| fraction * rest_density)),
            ColorBy::None => None,
        }
    }

    fn color_values<'a>(&self, world: &'a World, member: usize, quantity: ColorBy) -> Option<SlotValues<'a>> {
        let fluid = world.model().fluid_of(member)?;
        let density: SlotValues = with_run!(world.run(), run => {
            let densities = run.state.densities();
            Box::new(move |slot| densities[slot].to_f64())
        });
        match quantity {
            ColorBy::Density => Some(density),
            ColorBy::Pressure => Some(Box::new(move |slot| fluid.equation_of_state.pressure(density(slot)))),
            ColorBy::Speed | ColorBy::None => None,
        }
    }

    fn carrier(&self, model: &Model, tracers: usize) -> Option<usize> {
        model.fluid_of(tracers).map(|fluid| fluid.member)
    }
}
