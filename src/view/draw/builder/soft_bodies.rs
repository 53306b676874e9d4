//! Ropes, strands, cloth and solids: their surfaces, and on request their springs and their points.

use super::particles::at_age;
use super::visible_runs::Actor;
use super::{Stage, rgba};
use crate::backend::gpu::InstanceKind;
use crate::base::math::Vec3;
use crate::look::Look;
use crate::schema::Color;
use crate::subsystems::soft::{SoftBodies, SoftBody};
use crate::view::draw::list::{Mesh, Solid, Vertex};

/// Past these counts, the segments of strands have flat sides and no joints, and pins are not marked.
const ROUND: usize = 400;
const MARKED: usize = 16;

/// One group, as it is drawn now.
struct Shown<'a> {
    structure: &'a SoftBodies,
    piece: &'a SoftBody,
    broken: &'a [bool],
    look: &'a Look,
    color: Color,
    is_tinted: bool,
    places: Vec<Vec3>,
}

impl Shown<'_> {
    #[inline]
    fn place(&self, row: u32) -> Vec3 {
        self.places[row as usize - self.piece.rows.start]
    }

    fn whole_links(&self) -> impl Iterator<Item = usize> {
        self.piece.links.clone().filter(|&link| !self.broken[self.structure.link_id(link)])
    }
}

impl Stage<'_> {
    pub(super) fn deformable(&mut self, actor: &Actor, structure: &SoftBodies, piece: &SoftBody) {
        let (world, look, color) =
            (&actor.track.world, self.spec.look(piece.member), self.tint_of(actor, piece.member));
        let places = piece.rows.clone().map(|row| actor.shown(structure.origin + row).position).collect();
        let shown = Shown {
            structure,
            piece,
            broken: &world.wear().broken,
            look,
            color,
            is_tinted: actor.tint.is_some(),
            places,
        };
        // Surfaces in one place would flicker through each other, so a ghost is a net.
        let is_ghost = actor.rank > 0;
        match look.surface && !is_ghost {
            true if piece.faces.is_empty() => self.strands(&shown),
            true => self.surface(actor, &shown),
            false => {}
        }
        for index in shown.whole_links().filter(|_| look.springs || is_ghost) {
            let link = &structure.links[index];
            let [from, to] = link.ends.map(|row| shown.place(row));
            let color = if is_ghost {
                rgba(color, 0.45)
            } else {
                rgba(self.strain_color((to - from).length(), link.rest_length), 0.9)
            };
            // Lifted toward the eye, a spring that lies in the surface shows on it.
            let lift = self.viewer.camera().forward * (-0.002 * self.unit);
            self.stroke(from + lift, to + lift, if piece.links.len() > 1500 || is_ghost { 1.0 } else { 1.5 }, color);
        }
        let pins = world.model().pins.iter().filter(|slot| piece.rows.contains(&slot.wrapping_sub(structure.origin)));
        if !is_ghost && pins.clone().count() <= MARKED {
            let scale = [self.length((0.007 * self.unit).max(1.5 * piece.character.clearance)); 3];
            for position in pins.map(|&slot| world.position(slot)) {
                self.picture.add(
                    Mesh::Sphere,
                    None,
                    true,
                    Solid { position: self.place(position), scale, ..super::plain(Color::NEUTRAL) },
                );
            }
        }
    }

    fn surface(&mut self, actor: &Actor, shown: &Shown) {
        let Shown { structure, piece, broken, look, color, .. } = *shown;
        let (mut solid, texture) = self.finish(color, &look.material);
        if look.material.is_none() && piece.character.air_density.is_some() {
            (solid.specular, solid.shininess) = ([45; 4], 8.0);
        }
        let woven = |nodes| self.herd(actor, piece.member, InstanceKind::Cloth(nodes), &[0; size_of::<Vertex>()]);
        if let Some(herd @ (_, count)) = piece.character.weave.and_then(woven) {
            return self.picture.add_herd(herd, Mesh::Triangles(0..count), texture, Some(solid));
        }
        let whole: Vec<_> = piece
            .faces
            .clone()
            .filter(|&face| !broken[structure.face_id(face)])
            .map(|face| &structure.faces[face])
            .collect();
        let mut normals = Vec::new();
        for side in whole.chunk_by(|a, b| a.side == b.side) {
            normals.clear();
            normals.resize(piece.rows.len(), Vec3::ZERO);
            for face in side {
                let [a, b, c] = face.corners.map(|row| shown.place(row));
                face.corners.iter().for_each(|&row| normals[row as usize - piece.rows.start] += (b - a).cross(c - a));
            }
            let vertex = |(&place, normal): (&Vec3, &Vec3)| {
                (self.place(place), normal.direction().unwrap_or(Vec3::Y).cast().to_array())
            };
            let vertices: Vec<_> = shown.places.iter().zip(&normals).map(vertex).collect();
            for face in side {
                let corner = |corner: usize| {
                    let (position, normal) = vertices[face.corners[corner] as usize - piece.rows.start];
                    Vertex { position, normal, uv: face.uv[corner] }
                };
                self.picture.add_triangle([corner(0), corner(1), corner(2)], texture.as_ref(), true, solid);
            }
        }
        if whole.len() < piece.faces.len() {
            // The threads that a tear leaves between no triangles still hold.
            let mut is_covered = vec![false; piece.links.len()];
            whole
                .iter()
                .flat_map(|face| face.needs)
                .for_each(|link| is_covered[link as usize - piece.links.start] = true);
            for link in shown.whole_links().filter(|link| !is_covered[link - piece.links.start]) {
                let [from, to] = structure.links[link].ends.map(|row| shown.place(row));
                self.stroke(from, to, 1.5, rgba(color.mix(self.ink, 0.3), 1.0));
            }
        }
    }

    /// A look's colours and sizes go from the start of each strand to its end.
    fn strands(&mut self, shown: &Shown) {
        let Shown { structure, piece, look, color, is_tinted, .. } = *shown;
        let (own, is_round, solid) =
            (piece.character, piece.links.len() <= ROUND, self.finish(color, &look.material).0);
        let radius = look.size.unwrap_or(if own.clearance > 0.0 {
            own.clearance
        } else {
            self.unit * if is_round { 0.004 } else { 0.0015 }
        });
        let stations: Vec<_> = (1..own.strand)
            .map(|end| at_age(look, (end as f64 - 0.5) / (own.strand - 1) as f64, color, is_tinted))
            .collect();
        let segment = |link: usize| {
            let (number, ends) = (link - piece.links.start, structure.links[link].ends.map(|row| shown.place(row)));
            // Each strand has a shade of its own, or a crowd of them would read as one mass.
            let (([r, g, b, _], size), chance) =
                (stations[number % stations.len()], (number / stations.len()) as f32 * 0.618_034 % 1.0);
            let [r, g, b] = [r, g, b].map(|channel| (f32::from(channel) * (1.0 - 0.3 * chance)) as u8);
            (
                ends,
                radius * f64::from(size),
                Solid { color: [r, g, b, 0], ambient: [r, g, b, 0], specular: [70; 4], ..solid },
            )
        };
        for ([from, to], radius, solid) in shown.whole_links().map(segment) {
            self.lay(if is_round { Mesh::Cylinder } else { Mesh::Prism }, from, to, radius, solid);
        }
        for (ends, radius, solid) in shown.whole_links().filter(|_| is_round).map(segment) {
            for position in ends.map(|end| self.place(end)) {
                self.picture.add(
                    Mesh::CoarseSphere,
                    None,
                    true,
                    Solid { position, scale: [self.length(radius); 3], ..solid },
                );
            }
        }
    }
}
