//! What each point, edge, triangle and patch can reach before the next search. It is a span along each of eight axes, which
//! fits a tilted triangle far better than a box does. This only rules pairs out, so it is in f32.

use super::skin::{CollisionMesh, Feature, LARGEST_PATCH};
use super::{Outlook, SolverPoint};
use crate::base::math::{Number, Quad, Vec3, splat_quad, vec3_to_quad};
use crate::collision::shapes::Ball;
use wide::{f32x4, f32x8};

#[derive(Clone, Copy, Default)]
pub struct Reach {
    low: f32x8,
    high: f32x8,
    /// The mean of the unit normals around it, which is short at a crease. It is zero but on a sheet that can meet itself.
    facing: f32x4,
    /// Its middle in that sheet at rest, in lengths of an edge.
    home: f32x4,
}

#[derive(Default)]
pub struct Reaches {
    pub rows: Vec<Reach>,
    pub edges: Vec<Reach>,
    pub faces: Vec<Reach>,
    /// A patch faces along its mean normal if all the others are within about 50° of that, and else nowhere.
    pub patches: Vec<Reach>,
    /// Whether a patch's edges and faces have theirs.
    is_open: Vec<bool>,
}

#[inline(always)]
fn dot(a: f32x4, b: f32x4) -> f32 {
    let [x, y, z, _] = Quad::<f32>::lanes(a * b);
    x + y + z
}

/// Along x, y and z, one diagonal of the ground, and the four of a cube.
#[inline(always)]
fn project(vector: Vec3) -> f32x8 {
    const FLAT: f32 = std::f32::consts::FRAC_1_SQRT_2;
    const DEEP: f32 = 0.577_350_3;
    f32x8::splat(vector.x as f32) * f32x8::from_array([1.0, 0.0, 0.0, FLAT, DEEP, DEEP, -DEEP, -DEEP])
        + f32x8::splat(vector.y as f32) * f32x8::from_array([0.0, 1.0, 0.0, 0.0, DEEP, DEEP, DEEP, DEEP])
        + f32x8::splat(vector.z as f32) * f32x8::from_array([0.0, 0.0, 1.0, FLAT, DEEP, -DEEP, DEEP, -DEEP])
}

impl Reach {
    const NOTHING: Self = Self {
        low: f32x8::from_array([f32::MAX; 8]),
        high: f32x8::from_array([f32::MIN; 8]),
        facing: f32x4::ZERO,
        home: f32x4::ZERO,
    };

    #[inline(always)]
    fn around(rows: &[Self], corners: &[u32]) -> Self {
        let mut all = Self::NOTHING;
        for own in corners.iter().map(|&row| &rows[row as usize]) {
            (all.low, all.high) = (all.low.fast_min(own.low), all.high.fast_max(own.high));
            (all.facing, all.home) = (all.facing + own.facing, all.home + own.home);
        }
        let share = splat_quad(1.0 / corners.len() as f32);
        Self { facing: all.facing * share, home: all.home * share, ..all }
    }

    #[inline(always)]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.low.simd_le(other.high) & other.low.simd_le(self.high)).all()
    }

    #[inline(always)]
    pub fn agreement(&self, other: &Self) -> f32 {
        dot(self.facing, other.facing)
    }

    /// Whether two features of one sheet are neighbours that face the same way. A pleat between them would have turned them.
    #[inline(always)]
    pub fn lies_beside(&self, other: &Self) -> bool {
        self.agreement(other) > 0.7 && dot(self.home - other.home, self.home - other.home) < 4.0
    }

    pub fn ball(&self) -> Ball {
        let [low, high] =
            [self.low, self.high].map(f32x8::to_array).map(|[x, y, z, ..]| Vec3::new(x, y, z).cast::<f64>());
        Ball { centre: (low + high) / 2.0, radius: (high - low).length() / 2.0 }
    }
}

impl Reaches {
    /// They are as seen from something that starts among the specks, and moves by `drift` in each sub-step.
    pub fn survey(&mut self, skin: &CollisionMesh, specks: &[SolverPoint], outlook: Outlook, drift: Vec3) {
        let Self { rows, patches, is_open, .. } = self;
        let origin = specks[skin.things[skin.things.len() - 1].rows.start].from;
        rows.resize(specks.len(), Reach::NOTHING);
        for thing in &skin.things {
            let margin = f32x8::splat((thing.skin + outlook.slack) as f32);
            for own in thing.rows.clone() {
                let SolverPoint { from, to, .. } = specks[own];
                let start = project(from - origin);
                let end = start + project((to - from - drift) * outlook.sub_steps as f64);
                let (low, high) = (start.fast_min(end) - margin, start.fast_max(end) + margin);
                rows[own] =
                    Reach { low, high, facing: f32x4::ZERO, home: skin.homes.get(own).copied().unwrap_or_default() };
            }
        }
        patches.clear();
        for patch in &skin.patches {
            let faces = &skin.faces[patch.faces.clone()];
            let facing =
                if skin.things[patch.thing].collides_with_itself { face(rows, faces, specks) } else { f32x4::ZERO };
            let mut all = Reach { facing, ..Reach::NOTHING };
            for own in skin.corners[patch.corners.clone()].iter().map(|&row| &rows[row as usize]) {
                (all.low, all.high) = (all.low.fast_min(own.low), all.high.fast_max(own.high));
            }
            patches.push(all);
        }
        for own in rows.iter_mut() {
            own.facing /= splat_quad(Quad::<f32>::lanes(own.facing)[3].larger(1.0));
        }
        is_open.clear();
        is_open.resize(patches.len(), false);
        self.edges.resize(skin.edges.len(), Reach::NOTHING);
        self.faces.resize(skin.faces.len(), Reach::NOTHING);
    }

    /// Makes sure that a patch's edges and faces have theirs.
    pub fn open(&mut self, skin: &CollisionMesh, id: usize, broken: &[bool]) {
        if !std::mem::replace(&mut self.is_open[id], true) {
            let of = |corners: &[u32], element: usize| {
                if broken[element] { Reach::NOTHING } else { Reach::around(&self.rows, corners) }
            };
            for edge in skin.patches[id].edges.clone() {
                self.edges[edge] = of(&skin.edges[edge].rows, skin.edges[edge].element);
            }
            for face in skin.patches[id].faces.clone() {
                self.faces[face] = of(&skin.faces[face].rows, skin.faces[face].element);
            }
        }
    }
}

/// Adds each face's normal to its corners, whose last lane counts them. Returns the way that they all face.
fn face(rows: &mut [Reach], faces: &[Feature<3>], specks: &[SolverPoint]) -> f32x4 {
    let (mut normals, mut sum) = ([f32x4::ZERO; LARGEST_PATCH], f32x4::ZERO);
    for (normal, &Feature { rows: [a, b, c], .. }) in normals.iter_mut().zip(faces) {
        let at = |row: u32| specks[row as usize].to;
        let doubled = (at(b) - at(a)).cross(at(c) - at(a));
        *normal = vec3_to_quad::<f32>(doubled * (1.0 / doubled.length().larger(1e-300)))
            + f32x4::from_array([0.0, 0.0, 0.0, 1.0]);
        sum += *normal;
        rows[a as usize].facing += *normal;
        rows[b as usize].facing += *normal;
        rows[c as usize].facing += *normal;
    }
    let mean = sum / splat_quad(dot(sum, sum).sqrt().larger(1e-6));
    if normals[..faces.len()].iter().all(|&normal| dot(normal, mean) > 0.63) { mean } else { f32x4::ZERO }
}
