//! A lab as one person sees and handles it: the camera, the pointer and the selection. None of it is in the run's state.

use super::camera::{Camera, Orbit};
use super::design::Design;
use super::framing::Framing;
use super::source_text::Manuscript;
use super::walk::Walk;
use crate::base::error::{Error, Result, quoted};
use crate::base::math::Vec3;
use crate::look::Shape;
use crate::scene::Scene;
use crate::scene::experiment::Arrangement;
use crate::schema::Topic;
use crate::sim::World;
use crate::subsystems::soft::Blade;
use crate::timeline::Lab;
use crate::timeline::compared_run::Role;
use serde_json::Value;

/// A point that the pointer is down on.
struct Grip {
    name: String,
    depth: f64,
    /// From the place under the pointer to the point's centre, so that taking hold does not move it.
    offset: Vec3,
    /// The top left pixel of the picture that it is held in.
    corner: [f64; 2],
}

pub struct Viewer {
    pub lab: Lab,
    /// The scene as it was loaded.
    pub opened: Scene,
    pub manuscript: Manuscript,
    pub framing: Framing,
    pub orbit: Orbit,
    /// The canvas's width and height, in CSS pixels.
    pub canvas: [f64; 2],
    pub walk: Option<Walk>,
    /// The name of the point whose numbers are shown.
    pub selected: Option<String>,
    /// There is none in render mode.
    pub design: Option<Design>,
    grip: Option<Grip>,
}

impl Viewer {
    pub fn new(scene: &Scene, canvas: [f64; 2]) -> Result<Self> {
        let lab = Lab::new(scene)?;
        let framing = Framing::of(lab.world());
        Ok(Self {
            lab,
            opened: scene.clone(),
            manuscript: Manuscript::of(scene),
            framing,
            orbit: Orbit::default(),
            canvas,
            walk: None,
            selected: None,
            design: None,
            grip: None,
        })
    }

    /// Changes one value of the scene, as a slider would or else in the present state.
    pub fn set(&mut self, path: &str, value: Value, as_slider: bool) -> Result<()> {
        self.amend(|lab| if as_slider { lab.slide(path, value) } else { lab.set(path, value) })?;
        // The frame stays put while a value changes, so that runs can be compared. New parts may need a new one.
        let place = self.lab.world().scene().place(path)?;
        let needs_new_frame = match place.topic() {
            Some(Topic::Frame) => true,
            Some(Topic::Readout) => false,
            _ => place.kind.has_parts(),
        };
        if needs_new_frame {
            self.framing = Framing::of(&World::new(self.lab.world().scene())?);
        }
        Ok(())
    }

    /// How many pictures there are: one for each run that is compared side by side.
    pub fn panes(&self) -> usize {
        let is_split = self.lab.world().scene().spec.compare.layout == Arrangement::SideBySide;
        1 + self.lab.rivals.iter().filter(|rival| is_split && rival.role == Role::Compared).count()
    }

    /// The columns and the rows of them that show the scene largest.
    pub fn grid(&self) -> [usize; 2] {
        let (panes, sides) = (self.panes(), self.framing.bounds.size());
        let aspect = (sides.x.max(sides.z) / sides.y.max(0.3 * sides.z)).clamp(0.5, 2.5);
        let height =
            |[columns, rows]: [usize; 2]| (self.canvas[0] / columns as f64 / aspect).min(self.canvas[1] / rows as f64);
        let grids = (1..=panes).map(|columns| [columns, panes.div_ceil(columns)]);
        grids.fold([1, panes], |best, grid| if height(grid) > height(best) { grid } else { best })
    }

    /// One picture's width and height, in CSS pixels.
    pub fn size(&self) -> [f64; 2] {
        let grid = self.grid();
        [0, 1].map(|side| self.canvas[side] / grid[side] as f64)
    }

    pub fn camera(&self) -> Camera {
        let [width, height] = self.size();
        Camera::new(&self.lab.world().scene().spec.view, &self.framing, &self.orbit, width / height)
    }

    /// The step that is being walked through, unless the run has moved on.
    pub fn walk(&self) -> Option<&Walk> {
        self.walk.as_ref().filter(|walk| walk.is_current(&self.lab))
    }

    /// The usual distance between a member's particles, if it is a fluid or follows one.
    pub fn spacing(&self, index: usize) -> Option<f64> {
        let model = self.lab.world().model();
        let (water, member) = (model.water(index)?, &model.members[index]);
        let share = model.members[water.member].slots.len() as f64 / member.slots.len().max(1) as f64;
        Some(water.declared.spacing() * libm::cbrt(share.min(1.0)))
    }

    /// The shape and the radius that a member's points are drawn with.
    pub fn appearance(&self, index: usize) -> (Shape, f64) {
        const MANY: usize = 3000;
        let world = self.lab.world();
        let (member, look) = (&world.model().members[index], world.scene().spec.look(index));
        if let Some(spacing) = self.spacing(index) {
            let usual = if member.swarm.is_some() || look.sprite.is_some() { Shape::Sprite } else { Shape::Liquid };
            let shape = match look.shape.unwrap_or(usual) {
                _ if self.design.is_some() && member.swarm.is_some() => Shape::Point,
                _ if self.design.is_some() => Shape::Sphere,
                shape => shape,
            };
            // Simple particles lie at random, so it takes larger ones to leave no gaps.
            let overlap = if member.swarm.is_some() { 1.5 } else { 0.85 };
            return (
                shape,
                look.size
                    .unwrap_or(spacing * if matches!(shape, Shape::Liquid | Shape::Sprite) { overlap } else { 0.42 }),
            );
        }
        let is_dust = member.nursery.is_some() || (member.radius == 0.0 && member.slots.len() > MANY);
        let fraction = if member.fixed || member.is_group || world.model().members.len() > 20 { 0.007 } else { 0.02 };
        let most = world.model().piece(index).map_or(f64::INFINITY, |(_, piece)| 0.25 * piece.character.spacing);
        let radius = if member.radius > 0.0 {
            member.radius
        } else {
            look.size.unwrap_or((fraction * self.framing.size()).min(most))
        };
        let plain = if is_dust { Shape::Point } else { Shape::Sphere };
        match look.shape.unwrap_or(look.sprite.map_or(plain, |_| Shape::Sprite)) {
            Shape::Sprite if self.design.is_some() => (Shape::Point, radius),
            shape => (shape, radius),
        }
    }

    /// How near to one of them a press must be. Anywhere on a rope or a surface is near enough to one.
    pub(super) fn target_radius(&self, index: usize) -> f64 {
        let spacing = self.lab.world().model().piece(index).map(|(_, piece)| piece.character.spacing);
        spacing.or(self.spacing(index)).map_or(self.appearance(index).1, |spacing| 0.7 * spacing)
    }

    /// The top left pixel of the picture that a pixel is in.
    pub(super) fn corner(&self, pixel: [f64; 2]) -> [f64; 2] {
        let (size, grid) = (self.size(), self.grid());
        [0, 1].map(|side| (pixel[side] / size[side]).floor().clamp(0.0, grid[side] as f64 - 1.0) * size[side])
    }

    /// From pixels, counted from the top left, to the camera's screen.
    pub(super) fn to_screen(&self, pixel: [f64; 2], corner: [f64; 2]) -> [f64; 2] {
        let [x, y] = [0, 1].map(|side| pixel[side] - corner[side]);
        let [width, height] = self.size();
        [2.0 * x / width - 1.0, 1.0 - 2.0 * y / height]
    }

    /// Each of a member's free points that is within `slop` pixels of one: by how many it misses, its depth and its slot.
    fn under(&self, index: usize, pixel: [f64; 2], slop: f64) -> impl Iterator<Item = (f64, f64, usize)> {
        let (camera, world, lag) = (self.camera(), self.lab.world(), self.lab.track.lag(self.lab.shown_time()));
        let ([width, height], [x, y], radius) =
            (self.size(), self.to_screen(pixel, self.corner(pixel)), self.target_radius(index));
        world.living(index).filter(|&slot| !world.model().is_held(slot)).filter_map(move |slot| {
            let position = self.lab.track.interpolated_point(slot, lag).position;
            let ([own_x, own_y], depth) = (camera.project(position), camera.depth(position));
            let miss = libm::hypot((own_x - x) * width, (own_y - y) * height) / 2.0
                - radius / (depth * camera.spread[1]) * height / 2.0;
            (depth > 0.0 && miss <= slop).then_some((miss, depth, slot))
        })
    }

    /// The slot of the front free point under a pixel, or else of the nearest within `slop` pixels. Of a fluid, it is the
    /// particle that is nearest to the ray.
    pub fn pick(&self, pixel: [f64; 2], slop: f64) -> Option<usize> {
        let world = self.lab.world();
        let mut best: Option<((f64, f64), usize)> = None;
        let mut offer = |(miss, depth, slot): (f64, f64, usize)| {
            if best.is_none_or(|(best, _)| (miss.max(0.0), depth) < best) {
                best = Some(((miss.max(0.0), depth), slot));
            }
        };
        for (index, member) in world.model().members.iter().enumerate() {
            // In a cloud of dust every pixel is near a point, and a drag there is meant for the camera.
            let is_loose = member.is_group && !member.is_deformable;
            let is_dust = is_loose && matches!(self.appearance(index).0, Shape::Point | Shape::Sprite);
            if member.fluid.is_some() {
                // What is in the water comes before the water.
                let nearest = self.under(index, pixel, slop / 4.0).min_by(|a, b| a.0.total_cmp(&b.0));
                nearest.into_iter().for_each(|(miss, _, slot)| offer((miss, f64::MAX, slot)));
            } else if world.scene().spec.look(index).visible && member.nursery.or(member.swarm).is_none() && !is_dust {
                self.under(index, pixel, if is_loose { slop / 4.0 } else { slop }).for_each(&mut offer);
            }
        }
        best.map(|(_, slot)| slot)
    }

    /// Makes the front simple particle under a pixel special, or else the nearest within `slop` pixels, and selects that.
    pub fn promote(&mut self, pixel: [f64; 2], slop: f64) -> Result<()> {
        let model = self.lab.world().model();
        let swarms = (0..model.members.len()).filter(|&index| model.members[index].swarm.is_some());
        let rank = |&(_, (miss, depth, _)): &(usize, (f64, f64, usize))| (miss.max(0.0), depth);
        let found = swarms.flat_map(|index| self.under(index, pixel, slop).map(move |own| (index, own)));
        let Some((index, (.., slot))) = found.reduce(|best, own| if rank(&own) < rank(&best) { own } else { best })
        else {
            return Ok(());
        };
        let Some(fluid) = model.water(index).map(|water| water.member) else { return Ok(()) };
        let (own, next) = (&model.members[fluid], self.lab.world().living(fluid).end);
        if next == own.slots.end {
            return Err(Error::new(format!(
                "{} is full. Raise its \"capacity\" to make more particles special.",
                quoted(&own.name)
            )));
        }
        self.selected = Some(own.point_name(next.max(own.slots.start)));
        let point = model.members[index].point_name(slot);
        self.amend(|lab| lab.issue(crate::timeline::Command::Promote { point }))
    }

    /// Puts the pointer down, and says whether it is on a body.
    pub fn press(&mut self, pixel: [f64; 2], slop: f64) -> bool {
        let (camera, corner) = (self.camera(), self.corner(pixel));
        self.grip = self.pick(pixel, slop).filter(|_| self.design.is_none()).and_then(|slot| {
            let position = self.lab.interpolated_point(slot).position;
            let depth = camera.depth(position);
            Some(Grip {
                name: self.lab.world().body(slot)?.id,
                depth,
                offset: position - camera.unproject(self.to_screen(pixel, corner), depth),
                corner,
            })
        });
        self.grip.is_some()
    }

    /// Shows the numbers of the body that the pointer is down on, or of none.
    pub fn select(&mut self) {
        self.selected = self.grip.as_ref().map(|grip| grip.name.clone());
    }

    /// Selects the next or the previous free point, for those who have no pointer.
    pub fn select_next(&mut self, by: i32) {
        let (world, model) = (self.lab.world(), self.lab.world().model());
        let lasting =
            model.members.iter().enumerate().filter(|(_, own)| !own.fixed && own.nursery.or(own.swarm).is_none());
        let slots: Vec<usize> = lasting.flat_map(|(member, _)| world.living(member)).collect();
        let place = match self.selected_slot().and_then(|slot| slots.iter().position(|known| *known == slot)) {
            Some(place) => place.checked_add_signed(by as isize),
            None if by > 0 => Some(0),
            None => slots.len().checked_sub(1),
        };
        self.selected = place.and_then(|place| world.body(*slots.get(place)?)).map(|body| body.id);
    }

    pub fn selected_slot(&self) -> Option<usize> {
        self.lab.world().slot_of(self.selected.as_ref()?).ok().filter(|&slot| self.lab.world().is_real(slot))
    }

    /// Pulls the held body toward a pixel, in the plane of the view.
    pub fn drag(&mut self, pixel: [f64; 2]) {
        let Some(Grip { name, depth, offset, corner }) = &self.grip else { return };
        let mut target = (self.camera().unproject(self.to_screen(pixel, *corner), *depth) + *offset).to_array();
        // A flat problem seen face-on stays flat.
        if let (Some(axis), Ok(slot)) = (self.framing.flat_axis, self.lab.world().slot_of(name))
            && self.camera().forward.to_array()[axis].abs() > 0.95
        {
            target[axis] = self.lab.world().position(slot).to_array()[axis];
        }
        let target = self.shortened(target.into());
        // The body can be gone, if a slider made a new group meanwhile. There is then nothing to pull.
        let name = name.clone();
        _ = self.amend(|lab| lab.pull(&name, target));
    }

    /// Cuts the rope and cloth under a stroke from one pixel to another, at any depth.
    pub fn cut(&mut self, stroke: [[f64; 2]; 2]) {
        let (camera, corner) = (self.camera(), self.corner(stroke[0]));
        let through =
            stroke.map(|pixel| self.shortened(camera.unproject(self.to_screen(pixel, corner), camera.distance)));
        let blade = Blade { apex: self.shortened(camera.eye), through };
        _ = self.amend(|lab| lab.cut(blade));
    }

    /// Cuts a cross beside the selected point, for those who have no pointer.
    pub fn cut_at_selection(&mut self) {
        let Some(slot) = self.selected_slot() else { return };
        let (model, camera) = (self.lab.world().model(), self.camera());
        let Some((_, piece)) = model.member_at(slot).and_then(|member| model.piece(member)) else { return };
        let (reach, place) = (piece.character.spacing, self.lab.world().position(slot));
        let middle = place + (camera.right + camera.up) * (0.3 * reach);
        for arm in [camera.right * reach, camera.up * reach] {
            _ = self.amend(|lab| lab.cut(Blade { apex: camera.eye, through: [middle - arm, middle + arm] }));
        }
    }

    /// Rounding to well under a pixel makes the numbers short, which keeps a replay's link short.
    fn shortened(&self, place: Vec3) -> Vec3 {
        let decimals = (3.0 - libm::floor(libm::log10(self.framing.size()))).max(0.0) as usize;
        place.to_array().map(|x| format!("{x:.decimals$}").parse().unwrap_or(x)).into()
    }

    pub fn release(&mut self) {
        self.grip = None;
        self.lab.let_go();
    }

    pub fn turn(&mut self, yaw: f64, pitch: f64) {
        self.orbit.turn(&self.camera(), yaw, pitch);
    }

    /// Slides the picture by some pixels.
    pub fn pan(&mut self, [x, y]: [f64; 2]) {
        self.orbit.slide(&self.camera(), [2.0 * x / self.size()[0], -2.0 * y / self.size()[1]]);
    }
}
