//! What design mode needs of the picture: where the things that cannot be seen are, and what is under the pointer.

use super::legend;
use super::viewer::Viewer;
use crate::base::math::{Quat, Vec3};
use crate::collision::Pose;
use crate::collision::geometry::{Convex, Form, Surface, Triangle};
use crate::collision::obstacles::Solid;
use crate::scene::decorations::Figure;
use crate::schema::{Color, choice};

choice! {
    /// The lists of a scene whose items can be in the picture.
    pub enum List {
        Bodies = "bodies",
        Springs = "springs",
        Rods = "rods",
        Groups = "groups",
        Forces = "forces",
        Obstacles = "obstacles",
        Decorations = "decorations",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    pub list: List,
    pub index: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Design {
    pub selected: Option<Item>,
}

/// The wireframe sphere of an emitter or a field.
pub struct Marker {
    pub item: Item,
    pub centre: Vec3,
    pub radius: f64,
    pub reach: Option<f64>,
    pub direction: Vec3,
    pub color: Color,
}

/// What is under a pixel.
#[derive(Clone, Copy)]
pub struct Hit {
    pub item: Item,
    /// Where it is, if a drag from here is to move it and not the camera.
    pub grip: Option<Vec3>,
}

impl Viewer {
    pub fn shows_fields(&self) -> bool {
        self.lab.world().scene().spec.view.field_spheres.unwrap_or(self.design.is_some())
    }

    /// Those that are showing.
    pub fn markers(&self) -> Vec<Marker> {
        let (spec, model) = (&self.lab.world().scene().spec, self.lab.world().model());
        let (mut markers, radius) = (Vec::<Marker>::new(), 0.018 * self.framing.size());
        for (own, nursery) in model.nurseries.iter().enumerate().filter(|_| self.design.is_some()) {
            let member = model.members.iter().position(|member| member.nursery == Some(own)).unwrap_or_default();
            // A child has no place of its own, so it is a shell about its parent.
            let (origin, radius) = nursery
                .parent
                .map_or((Vec3::ZERO, radius), |parent| (markers[parent].centre, markers[parent].radius + radius / 2.0));
            markers.push(Marker {
                item: Item { list: List::Groups, index: member - spec.bodies.len() },
                centre: origin + nursery.emitter.position,
                radius,
                reach: None,
                direction: nursery.emitter.direction,
                color: legend::member_color(spec, member),
            });
        }
        for (index, force) in spec.forces.iter().enumerate().filter(|_| self.shows_fields()) {
            markers.extend(force.law::<f64>().site().map(|site| Marker {
                item: Item { list: List::Forces, index },
                centre: site.centre,
                radius: 0.75 * radius,
                reach: site.reach,
                direction: site.direction,
                color: Color::named(match site.sign {
                    0.0 => "purple",
                    ..0.0 => "red",
                    _ => "green",
                }),
            }));
        }
        markers
    }

    /// Small things come before large ones, wherever they are, since they are harder to hit.
    pub fn hit(&self, pixel: [f64; 2], slop: f64) -> Option<Hit> {
        let (world, camera, screen) = (self.lab.world(), self.camera(), self.to_screen(pixel, self.corner(pixel)));
        let (spec, model) = (&world.scene().spec, world.model());
        let ray = camera.unproject(screen, 1.0) - camera.eye;
        // How many pixels the pointer is outside a ball, and how deep that lies.
        let outside = |centre: Vec3, radius: f64| {
            let depth = camera.depth(centre);
            (
                ((camera.eye + ray * depth - centre).length() - radius) / (depth * camera.spread[1]) * self.size()[1]
                    / 2.0,
                depth,
            )
        };
        let beside = |from: Vec3, to: Vec3, radius: f64| {
            let [start, span] = [from - camera.eye, to - from].map(|vector| vector.cross(ray));
            outside(from + (to - from) * (-start.dot(span) / span.length_squared().max(1e-300)).clamp(0.0, 1.0), radius)
        };
        let mut best: Option<([f64; 3], Hit)> = None;
        let mut offer = |tier: f64, (miss, depth): (f64, f64), list: List, index: usize, grip: Option<Vec3>| {
            let rank = [tier, miss.max(0.0), depth];
            if depth > 0.0 && miss <= slop && best.is_none_or(|(best, _)| rank < best) {
                best = Some((rank, Hit { item: Item { list, index }, grip }));
            }
        };

        for member in (0..model.members.len()).filter(|&member| spec.look(member).visible) {
            let radius = if model.members[member].nursery.is_some() { 0.0 } else { self.target_radius(member) };
            for position in world.living(member).map(|slot| world.position(slot)) {
                match member.checked_sub(spec.bodies.len()) {
                    Some(group) => offer(2.0, outside(position, radius), List::Groups, group, None),
                    None => offer(0.0, outside(position, radius), List::Bodies, member, Some(position)),
                }
            }
        }
        for Marker { item, centre, radius, reach, .. } in self.markers() {
            offer(0.0, outside(centre, radius), item.list, item.index, Some(centre));
            if let Some((miss, depth)) = reach.map(|reach| outside(centre, reach)) {
                offer(1.0, (miss.abs(), depth), item.list, item.index, None);
            }
        }
        for (index, spring) in model.springs.iter().enumerate() {
            let [from, to] = spring.ends.map(|end| end.on(&world.point(end.slot)));
            offer(1.0, beside(from, to, 0.008 * self.framing.size()), List::Springs, index, None);
        }
        for (index, rod) in model.rods.iter().enumerate() {
            let [from, to] = rod.ends.map(|end| world.position(end));
            offer(1.0, beside(from, to, 0.004 * self.framing.size()), List::Rods, index, None);
        }
        for (index, obstacle) in spec.obstacles.iter().enumerate().filter(|(_, own)| own.common.look.visible) {
            let pose = obstacle.common.motion.as_ref().map_or(Pose::STILL, |motion| motion.pose(world.time()));
            let (bounds, eye, ray) =
                (obstacle.solid().bounds(), pose.to_local(camera.eye), pose.turn.inverse().rotate(ray));
            for depth in obstacle.solid().surfaces().iter().flatten().filter_map(|surface| surface.meets(eye, ray)) {
                let at = eye + ray * depth;
                if bounds.is_none_or(|bounds| (at.max(bounds.min).min(bounds.max) - at).length() < 1e-3 * depth) {
                    offer(3.0, (0.0, depth), List::Obstacles, index, None);
                }
            }
        }
        for (index, decoration) in spec.decorations.iter().enumerate().filter(|(_, own)| own.common.look.visible) {
            let met = |surface: Surface| surface.meets(camera.eye, ray).map(|depth| (0.0, depth));
            let found = match &decoration.figure {
                Figure::Rod(rod) => {
                    Some(beside(rod.from, rod.to, rod.radius)).map(|(miss, depth)| (miss - slop / 2.0, depth))
                }
                Figure::Triangle(triangle) => Triangle::new(triangle.vertices).map(Surface::Triangle).and_then(met),
                Figure::Mesh(mesh) => mesh.surfaces().into_iter().flatten().find_map(met),
                Figure::Sphere(sphere) => met(Surface::Convex(Convex {
                    form: Form::Sphere,
                    centre: sphere.position,
                    orientation: Quat::IDENTITY,
                    half: Vec3::splat(sphere.radius),
                })),
            };
            found.into_iter().for_each(|found| offer(3.0, found, List::Decorations, index, None));
        }
        best.map(|(_, hit)| hit)
    }
}
