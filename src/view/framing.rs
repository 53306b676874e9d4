//! How large a scene is, found by running its first seconds unseen. The camera, the grid and the arrows go by this.

use crate::base::math::Vec3;
use crate::collision::geometry::{Bounds, Surface};
use crate::collision::obstacles::Solid;
use crate::scene::decorations::Figure;
use crate::sim::World;

/// How far to look ahead, in seconds on the clock, and the most steps times points to spend on it.
const LOOK_AHEAD: f64 = 4.0;
const EFFORT: usize = 60_000;

#[derive(Clone)]
pub struct Framing {
    pub bounds: Bounds,
    /// The axis along which nothing moves, in a flat scene.
    pub flat_axis: Option<usize>,
    /// Whether something is drawn under the scene, and whether that is a closed box.
    pub has_floor: bool,
    pub is_enclosed: bool,
    pub top_speed: f64,
    pub top_force: f64,
}

/// A scene with emitters, where each has so few points that their whole lives can be afforded.
fn thinned(world: &World) -> Option<World> {
    let groups =
        world.scene().spec.groups.iter().filter_map(|group| Some((&group.common.id, group.source().emitter()?)));
    let thin = groups.map(|(id, emitter)| match emitter.is_stream() {
        true => (format!("groups.{id}.rate"), emitter.frequency().min(24.0 / emitter.lifetime).into()),
        false => (format!("groups.{id}.count"), emitter.count.min(8).into()),
    });
    let changes: Vec<_> = thin.collect();
    (!changes.is_empty()).then(|| World::new(&world.scene().with_all(&changes).ok()?).ok())?
}

impl Framing {
    pub fn of(world: &World) -> Self {
        let (spec, model) = (&world.scene().spec, world.model());
        let mut framing = Self {
            bounds: Bounds::EMPTY,
            flat_axis: None,
            has_floor: false,
            is_enclosed: false,
            top_speed: 0.0,
            top_force: 0.0,
        };
        let mut centres = Bounds::EMPTY;
        let mut trial = thinned(world).unwrap_or_else(|| world.fork());
        let effort = if model.nurseries.is_empty() { EFFORT } else { 8 * EFFORT } / trial.model().effort.max(8);
        let steps = ((LOOK_AHEAD * spec.view.speed / model.dt) as usize).min(effort);
        for step in 0..=steps {
            // A run that is going wrong must not decide the picture.
            if step > 0 && (trial.step().is_err() || trial.ledger().0.error.abs() > trial.energy_scale()) {
                break;
            }
            for index in 0..model.members.len() {
                let size = spec.look(index).size.unwrap_or(0.0);
                for point in trial.living(index).map(|slot| trial.point(slot)) {
                    centres.include(point.position, 0.0);
                    framing.bounds.include(point.position, point.radius.max(size));
                    framing.top_speed = framing.top_speed.max(point.velocity.length());
                }
            }
            if step % 16 == 0 {
                trial.forces(|_, force| framing.top_force = framing.top_force.max(force.length()));
            }
            // What crosses the scene this often in a step is shut in. It shows nothing new, and its impacts take long.
            if step > 0 && framing.top_speed * model.dt > 100.0 * framing.bounds.size().length() {
                break;
            }
        }
        // There is time to run only the first moments of a large group, so one that hangs is given room to fall.
        for (structure, down) in model.structures().zip(std::iter::from_fn(|| model.gravity.direction())) {
            for piece in structure.pieces.iter().filter(|piece| piece.character.can_be_cut) {
                let pins = model.pins.iter().filter(|slot| piece.rows.contains(&slot.wrapping_sub(structure.origin)));
                pins.for_each(|&pin| framing.bounds.include(world.position(pin) + down * piece.character.size, 0.0));
            }
        }
        let sites = spec.forces.iter().filter_map(|force| force.law::<f64>().site()).map(|site| site.centre);
        let sources = model.nurseries.iter().filter(|own| own.parent.is_none()).map(|own| own.emitter.position);
        sites.chain(sources).for_each(|centre| framing.bounds.include(centre, 0.0));
        framing.include_scenery(world);

        let (spread, size) = (centres.size().to_array(), framing.bounds.size().to_array());
        let largest = size.into_iter().fold(0.0, f64::max);
        framing.flat_axis =
            [2, 0].into_iter().find(|&axis| spread[axis] <= 1e-6 * largest && size[axis] <= 0.6 * largest);
        // A scene that chooses to be seen at an angle is staged in three dimensions.
        let is_oblique = |axis: usize| {
            spec.view.direction.and_then(Vec3::direction).is_some_and(|back| back.to_array()[axis] < 0.98)
        };
        framing.flat_axis = framing.flat_axis.filter(|&axis| !is_oblique(axis));
        if largest == 0.0 {
            framing.bounds.include(framing.bounds.centre(), 1.0);
        }
        framing.bounds = spec.view.frame.filter(|frame| frame.size() != Vec3::ZERO).unwrap_or(framing.bounds);
        framing
    }

    fn include_scenery(&mut self, world: &World) {
        let spec = &world.scene().spec;
        let visible =
            || spec.obstacles.iter().filter(|obstacle| obstacle.common.look.visible).map(|obstacle| obstacle.solid());
        let is_box = |solid: &dyn Solid| {
            solid.bounds().is_some()
                && solid.surfaces().is_ok_and(|all| !all.iter().any(|surface| surface.bounds().is_some()))
        };
        self.is_enclosed = visible().any(is_box);
        for bounds in visible().filter_map(|solid| solid.bounds()) {
            self.bounds.include(bounds.min, 0.0);
            self.bounds.include(bounds.max, 0.0);
        }
        for decoration in &spec.decorations {
            match &decoration.figure {
                Figure::Rod(rod) => [rod.from, rod.to].into_iter().for_each(|end| self.bounds.include(end, rod.radius)),
                Figure::Mesh(mesh) => self.bounds = mesh.bounds().map_or(self.bounds, |own| self.bounds.union(&own)),
                Figure::Sphere(sphere) => self.bounds.include(sphere.position, sphere.radius),
                Figure::Triangle(triangle) => {
                    triangle.vertices.iter().for_each(|&vertex| self.bounds.include(vertex, 0.0))
                }
            }
        }
        for surface in visible().flat_map(|solid| solid.surfaces().unwrap_or_default()) {
            if let Surface::HalfSpace(plane) | Surface::Sheet(plane) = surface
                && plane.normal.y > 0.7
            {
                let centre = self.bounds.centre();
                self.has_floor = true;
                self.bounds.include(centre - plane.normal * plane.height(centre), 0.0);
            }
        }
    }

    /// The length of the frame's diagonal.
    pub fn size(&self) -> f64 {
        self.bounds.size().length()
    }

    /// The side of a square of the grid: 1, 2 or 5 times a power of ten, with a dozen or so across the frame.
    pub fn grid_spacing(&self) -> f64 {
        let wanted = self.size() / 20.0;
        let decade = libm::pow(10.0, libm::floor(libm::log10(wanted)));
        decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= wanted).unwrap_or(10.0)
    }
}
