//! Finds what may touch, if each point keeps near to its present course for some sub-steps.

use super::closest::blend;
use super::reach::{Reach, Reaches};
use super::skin::{Collider, CollisionMesh, LARGEST_PATCH};
use super::{Kind, SolverPoint, SurfaceSolver, Touch};
use crate::base::math::{Number, Vec3};
use crate::collision::ContactStep;
use crate::collision::NONE;
use crate::collision::broad_phase::Grid;
use crate::collision::material::PairMaterial;
use crate::collision::shapes::Ball;

/// How far a point may stray from its course, as a fraction of the spacing.
const SLACK: f64 = 0.15;
/// The most work, for each row and for any scene. Only a surface that is crushed into a knot needs more, and the rest of
/// it then goes unchecked, so that a step always ends.
const PATIENCE: (usize, usize) = (600, 200_000);

/// How long a search holds.
#[derive(Clone, Copy, Default)]
pub struct Outlook {
    pub sub_steps: usize,
    /// How far any point may be from where its present stride would take it.
    pub slack: f64,
}

#[derive(Default)]
pub(super) struct Room {
    reaches: Reaches,
    grid: Grid,
    near: Vec<[u32; 2]>,
    /// The points, edges and faces of each of two patches that reach the other.
    chosen: [[Chosen; 3]; 2],
    is_involved: Vec<bool>,
}

/// Some of a patch's points, edges or faces.
struct Chosen {
    items: [usize; 3 * LARGEST_PATCH],
    count: usize,
}

impl Default for Chosen {
    fn default() -> Self {
        Self { items: [0; 3 * LARGEST_PATCH], count: 0 }
    }
}

impl Chosen {
    #[inline(always)]
    fn all(&self) -> &[usize] {
        &self.items[..self.count]
    }
}

/// Lists those that reach `other`. There is no branch to guess wrong.
#[inline(always)]
fn choose(list: &mut Chosen, among: impl Iterator<Item = usize>, reaches: &[Reach], other: &Reach) {
    list.count = 0;
    for index in among {
        list.items[list.count] = index;
        list.count += usize::from(reaches[index].overlaps(other));
    }
}

/// One search under way.
struct Search<'a> {
    skin: &'a CollisionMesh,
    setting: &'a ContactStep<'a>,
    broken: &'a [bool],
    specks: &'a [SolverPoint],
    outlook: Outlook,
    touches: &'a mut Vec<Touch>,
    work: usize,
}

impl SurfaceSolver {
    /// `most` is how many sub-steps the step still has, with the one that the specks have just taken.
    pub fn search(&mut self, skin: &CollisionMesh, setting: &ContactStep, broken: &[bool], most: usize) -> Outlook {
        let Self { specks, touches, search: room, involved, .. } = self;
        let strides =
            || skin.things.iter().flat_map(|thing| &specks[thing.rows.clone()]).map(|speck| speck.to - speck.from);
        let (mut outlook, mut drift) = (Outlook { sub_steps: most, slack: SLACK * skin.spacing }, Vec3::ZERO);
        if skin.has_pairs() {
            drift = strides().fold(Vec3::ZERO, |sum, stride| sum + stride) / strides().count() as f64;
            let fastest = strides().map(|stride| (stride - drift).length_squared()).fold(0.0, f64::larger).sqrt();
            outlook.sub_steps = ((skin.spacing / fastest) as usize).clamp(1, most);
        }
        if outlook.sub_steps == 1 {
            // Only the response moves anything then.
            outlook.slack /= 4.0;
        }
        touches.clear();
        let mut search = Search { skin, setting, broken, specks, outlook, touches, work: 0 };
        if skin.has_pairs() {
            search.pairs(room, drift);
        }
        room.is_involved.clear();
        room.is_involved.resize(specks.len(), false);
        search.touches.iter().flat_map(|touch| touch.rows).for_each(|row| room.is_involved[row as usize] = true);
        for thing in skin.things.iter().filter(|_| !setting.scenery.walls.is_empty()) {
            // Spheres have a solver of their own, and are only kept from being pressed into what they rest on meanwhile.
            let is_wanted = |row: &usize| !thing.is_sphere || (most > 1 && room.is_involved[*row]);
            thing.rows.clone().filter(is_wanted).for_each(|row| search.walls(thing, row));
        }
        touches.iter().for_each(|touch| room.is_involved[touch.rows[0] as usize] = true);
        involved.clear();
        involved.extend((0..specks.len() as u32).filter(|&row| room.is_involved[row as usize]));
        outlook
    }
}

impl Search<'_> {
    #[inline(always)]
    fn course(&self, row: u32) -> Vec3 {
        let speck = &self.specks[row as usize];
        (speck.to - speck.from) * self.outlook.sub_steps as f64
    }

    fn walls(&mut self, thing: &Collider, row: usize) {
        let Self { setting, outlook, specks, .. } = *self;
        let (speck, course) = (&specks[row], self.course(row as u32));
        let ball =
            Ball { centre: speck.from + course / 2.0, radius: course.length() / 2.0 + outlook.slack + thing.clearance };
        if speck.weight == 0.0 || !ball.radius.is_finite() {
            return;
        }
        setting.touching(ball, |id| {
            let wall = &setting.scenery.walls[id as usize];
            let mut bond = setting.materials.bond(thing.finish, wall.finish);
            if thing.is_sphere {
                let (lie, near) = (wall.surface.nearest(speck.from), 0.01 * speck.radius);
                if wall.motion != NONE
                    || lie.distance > speck.radius + near
                    || speck.start_velocity.dot(lie.normal) * setting.dt < -near
                {
                    return;
                }
                bond.restitution = 0.0;
            }
            let rounding =
                if wall.surface.is_thin() { setting.skin() * (speck.from.l1_norm() + wall.scale + 1.0) } else { 0.0 };
            let (rows, thickness) = ([row as u32; 4], thing.clearance.max(rounding));
            self.touches.push(Touch {
                kind: Kind::Wall(id),
                rows,
                normal: Vec3::ZERO,
                thickness,
                level: 1.0,
                bond,
                blow: NONE,
            });
        });
    }

    fn pairs(&mut self, room: &mut Room, drift: Vec3) {
        let Self { skin, specks, outlook, .. } = *self;
        let Room { reaches, grid, near, .. } = room;
        reaches.survey(skin, specks, outlook, drift);
        let patches = &reaches.patches;

        // Strands pass through each other, so they stay out of the grid and only look into it.
        let is_solid =
            |id: u32| skin.patches[id as usize].edges.is_empty() || !skin.patches[id as usize].faces.is_empty();
        let (balls, patience) = ((0..).zip(patches.iter().map(Reach::ball)), PATIENCE.0 * specks.len() + PATIENCE.1);
        let balls = balls.filter(|(_, ball)| ball.radius.is_finite());
        grid.fill(balls.clone().filter(|&(id, _)| is_solid(id)));
        near.clear();
        let mut note = |first: u32, second: u32| {
            let (a, b) = (skin.patches[first as usize].thing, skin.patches[second as usize].thing);
            let (own, other) = (&patches[first as usize], &patches[second as usize]);
            let can_meet = if a == b {
                skin.things[a].collides_with_itself
            } else {
                !(skin.things[a].is_sphere && skin.things[b].is_sphere)
            };
            // A piece of surface that faces one way all over cannot be folded onto itself (Volino and Thalmann, 1994).
            let is_flat = || a == b && own.agreement(other) > 0.7 && skin.are_joined(first as usize, second as usize);
            if can_meet && own.overlaps(other) && !is_flat() {
                near.push([first, second]);
            }
            near.len() < patience / 32
        };
        grid.pairs((0, 1), &mut note);
        for (id, ball) in balls {
            if is_solid(id) {
                note(id, id);
            } else {
                grid.touching(ball, |solid| _ = note(id, solid));
            }
        }
        for index in 0..room.near.len() {
            if self.work < patience {
                self.patches(room.near[index].map(|id| id as usize), room);
            }
        }
    }

    /// Tries the features of two patches, or of one against its own.
    fn patches(&mut self, ids: [usize; 2], Room { reaches, chosen, .. }: &mut Room) {
        let skin = self.skin;
        ids.iter().for_each(|&id| reaches.open(skin, id, self.broken));
        let Reaches { rows, edges, faces, patches: reaches, .. } = &*reaches;
        let patches = [&skin.patches[ids[0]], &skin.patches[ids[1]]];
        for (side, patch) in patches.into_iter().enumerate() {
            let (other, [own_points, own_edges, own_faces]) = (&reaches[ids[1 - side]], &mut chosen[side]);
            let owned = skin.corners[patch.corners.start..][..patch.owned].iter().map(|&row| row as usize);
            choose(own_points, owned, rows, other);
            choose(own_edges, patch.edges.clone(), edges, other);
            choose(own_faces, patch.faces.clone(), faces, other);
        }
        let (is_alone, is_one_thing) = (ids[0] == ids[1], patches[0].thing == patches[1].thing);
        let can_meet = |own: &Reach, other: &Reach| own.overlaps(other) && !(is_one_thing && own.lies_beside(other));
        for (own, other) in [(0, 1), (1, 0)].into_iter().take(2 - usize::from(is_alone)) {
            let things = [own, other].map(|side| &skin.things[patches[side].thing]);
            let pairing = Pairing {
                thickness: things[0].skin + things[1].skin,
                bond: self.setting.materials.bond(things[0].finish, things[1].finish),
                patches: [&reaches[ids[own]], &reaches[ids[other]]],
                things,
            };
            let (points, own_edges) = (chosen[own][0].all(), chosen[own][1].all());
            let (other_edges, other_faces) = (chosen[other][1].all(), chosen[other][2].all());
            self.work += (points.len() * other_faces.len() + own_edges.len() * other_edges.len()) / 8;
            for &row in points {
                let point = row as u32;
                for &face in other_faces.iter().filter(|&&face| can_meet(&faces[face], &rows[row])) {
                    let [a, b, c] = skin.faces[face].rows;
                    self.features(Kind::Face, [point, a, b, c], &pairing);
                }
                for &edge in other_edges.iter().filter(|_| things[0].is_sphere && patches[other].faces.is_empty()) {
                    let [a, b] = skin.edges[edge].rows;
                    self.features(Kind::Edges, [point, point, a, b], &pairing);
                }
            }
            for (place, &edge) in own_edges.iter().enumerate().filter(|_| own == 0) {
                let others = &other_edges[if is_alone { place + 1 } else { 0 }..];
                for &second in others.iter().filter(|&&second| can_meet(&edges[second], &edges[edge])) {
                    let ([a, b], [c, d]) = (skin.edges[edge].rows, skin.edges[second].rows);
                    self.features(Kind::Edges, [a, b, c, d], &pairing);
                }
            }
        }
    }

    fn features(&mut self, kind: Kind, rows @ [a, b, c, d]: [u32; 4], pairing: &Pairing) {
        let are_joined = a == c || a == d || if kind == Kind::Face { a == b } else { b == c || b == d };
        let is_tied = || rows[1..].iter().any(|&row| self.skin.tied.binary_search(&[a, row]).is_ok());
        if are_joined || (pairing.things[0].is_sphere && is_tied()) {
            return;
        }
        self.work += 1;
        let from = |row: u32| self.specks[row as usize].from;
        let start = [from(a), from(b), from(c), from(d)];
        let way = blend(&kind.closest(&start).weights, &start);
        // Things that start exactly against each other part the way that their middles lie.
        let way =
            if way.length_squared() > 1e-8 * pairing.thickness.powi(2) { way } else { pairing.parting(self.specks) };
        let normal = way.direction().unwrap_or(Vec3::Y);
        let end = [
            start[0] + self.course(a),
            start[1] + self.course(b),
            start[2] + self.course(c),
            start[3] + self.course(d),
        ];
        let Pairing { thickness, bond, .. } = *pairing;
        if kind.separation(&start, normal).min(kind.separation(&end, normal)) < thickness + 2.0 * self.outlook.slack {
            self.touches.push(Touch { kind, rows, normal, thickness, level: 0.0, bond, blow: NONE });
        }
    }
}

/// What holds for all the features of two patches.
struct Pairing<'a> {
    things: [&'a Collider; 2],
    thickness: f64,
    bond: PairMaterial,
    patches: [&'a Reach; 2],
}

impl Pairing<'_> {
    #[cold]
    fn parting(&self, specks: &[SolverPoint]) -> Vec3 {
        let middle = |thing: &Collider| (specks[thing.rows.start].from + specks[thing.rows.end - 1].from) / 2.0;
        let way = middle(self.things[0]) - middle(self.things[1]);
        if way == Vec3::ZERO { self.patches[0].ball().centre - self.patches[1].ball().centre } else { way }
    }
}
