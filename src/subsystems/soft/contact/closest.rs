//! Where two features are nearest, as weights on their four points whose weighted sum is the way from the second to the first.

use super::Kind;
use crate::base::math::{Number, Vec3};

pub struct Closest {
    pub weights: [f64; 4],
    /// Whether that is inside the triangle, or inside both edges. Only then can one have gone through the other.
    pub is_inside: bool,
}

/// The fraction along an edge that is nearest to an offset from its start.
#[inline(always)]
fn along(edge: Vec3, offset: Vec3) -> f64 {
    (offset.dot(edge) / edge.length_squared().larger(1e-300)).clamp(0.0, 1.0)
}

fn point_and_triangle(&[point, a, b, c]: &[Vec3; 4]) -> Closest {
    let (u, v, offset) = (b - a, c - a, point - a);
    let (uu, uv, vv, pu, pv) = (u.dot(u), u.dot(v), v.dot(v), offset.dot(u), offset.dot(v));
    let (area, s, t) = (uu * vv - uv * uv, vv * pu - uv * pv, uu * pv - uv * pu);
    let is_inside = s >= 0.0 && t >= 0.0 && s + t <= area && area > 1e-12 * uu * vv;
    let (s, t) = if is_inside {
        (s / area, t / area)
    } else {
        let far = along(v - u, offset - u);
        let miss = |(s, t): (f64, f64)| (offset - u * s - v * t).length_squared();
        let nearer = |first, second| if miss(second) < miss(first) { second } else { first };
        nearer(nearer((along(u, offset), 0.0), (0.0, along(v, offset))), (1.0 - far, far))
    };
    Closest { weights: [1.0, s + t - 1.0, -s, -t], is_inside }
}

fn two_edges(&[a, b, c, d]: &[Vec3; 4]) -> Closest {
    let (u, v, offset) = (b - a, d - c, c - a);
    let (uu, uv, vv) = (u.dot(u), u.dot(v), v.dot(v));
    let (area, s) = (uu * vv - uv * uv, vv * offset.dot(u) - uv * offset.dot(v));
    let are_askew = area > 1e-10 * uu * vv;
    let t = along(v, u * if are_askew { (s / area).clamp(0.0, 1.0) } else { 0.5 } - offset);
    let s = along(u, offset + v * t);
    Closest { weights: [1.0 - s, s, t - 1.0, -t], is_inside: are_askew && s > 0.0 && s < 1.0 && t > 0.0 && t < 1.0 }
}

#[inline(always)]
pub fn blend(&[a, b, c, d]: &[f64; 4], values: &[Vec3; 4]) -> Vec3 {
    values[0] * a + values[1] * b + values[2] * c + values[3] * d
}

impl Kind {
    #[inline]
    pub(super) fn closest(self, places: &[Vec3; 4]) -> Closest {
        if self == Self::Face { point_and_triangle(places) } else { two_edges(places) }
    }

    /// How far the first feature is wholly beyond the second along a unit vector. Their distance is never less.
    #[inline(always)]
    pub(super) fn separation(self, places: &[Vec3; 4], normal: Vec3) -> f64 {
        let height = |index: usize| normal.dot(places[index] - places[0]);
        let (second, far) = (height(1), height(2).larger(height(3)));
        if self == Self::Face { -far.larger(second) } else { -(-second).positive_part() - far }
    }
}
