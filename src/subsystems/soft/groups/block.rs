//! Points in rows along three directions, which cloth, cubes and solids are made from.

use crate::base::error::{Error, Result};
use crate::base::math::Vec3;
use crate::collision::shapes::Orientation;
use crate::schema::choice;
use crate::subsystems::soft::elements::NO_LINK;
use crate::subsystems::soft::{Face, SoftMesh, SoftProperties};

choice! {
    /// The lowest and the highest along the first direction, then the second, then the third.
    pub enum Side {
        Left = "left",
        Right = "right",
        Bottom = "bottom",
        Top = "top",
        Back = "back",
        Front = "front",
    }
}

/// How many points there are each way. They are numbered along the first direction, then the second, then the third.
#[derive(Clone, Copy)]
pub struct Block(pub [usize; 3]);

/// How a cube or a solid starts.
pub struct Start<'a> {
    pub center: Vec3,
    pub scale: Vec3,
    pub orientation: &'a Orientation,
    pub velocity: Vec3,
    pub angular_velocity: Vec3,
}

impl Start<'_> {
    /// Takes a draft's points there, from their places at rest about the origin.
    pub fn apply(&self, draft: &mut SoftMesh) -> Result<()> {
        let turn = self.orientation.rotation()?;
        for point in &mut draft.points {
            let arm = turn.rotate(point.position.zip(self.scale, |at, scale| at * scale));
            (point.position, point.velocity) = (self.center + arm, self.velocity + self.angular_velocity.cross(arm));
        }
        Ok(())
    }
}

impl Block {
    pub fn count(self) -> usize {
        self.0.iter().fold(1, |count, &side| count.saturating_mul(side))
    }

    pub fn number(self, [i, j, k]: [usize; 3]) -> usize {
        (k * self.0[1] + j) * self.0[0] + i
    }

    /// Each point's steps along the three directions, in order.
    pub fn nodes(self) -> impl Iterator<Item = [usize; 3]> {
        let [across, up, _] = self.0;
        (0..self.count()).map(move |number| [number % across, number / across % up, number / (across * up)])
    }

    /// The point at some steps from another, if there is one.
    pub fn beside(self, node: [usize; 3], steps: [isize; 3]) -> Option<usize> {
        let along = |axis: usize| node[axis].checked_add_signed(steps[axis]).filter(|&at| at < self.0[axis]);
        Some(self.number([along(0)?, along(1)?, along(2)?]))
    }

    /// From −1 to 1 along each direction.
    pub fn centred(self, node: [usize; 3]) -> Vec3 {
        [0, 1, 2].map(|axis| 2.0 * node[axis] as f64 / (self.0[axis] - 1) as f64 - 1.0).into()
    }

    pub fn pin(self, draft: &mut SoftMesh, pinned: &[u64], sides: &[Side]) -> Result<()> {
        for (index, &side) in sides.iter().enumerate() {
            let (axis, end) = (side as usize / 2, side as usize % 2);
            if self.0[axis] == 1 {
                let message = "a cloth's sides are \"left\" and \"right\" along u, and \"bottom\" and \"top\" along v.";
                return Err(Error::at(format!("pinned_sides.{index}"), message));
            }
            draft.pins.extend(
                self.nodes().filter(|node| node[axis] == end * (self.0[axis] - 1)).map(|node| self.number(node)),
            );
        }
        draft.pin(pinned)
    }

    /// Gives a draft the six sides as its surface, shaded as one if it `is_round`.
    pub fn wrap(self, draft: &mut SoftMesh, size: Vec3, is_round: bool) {
        for (side, axis, end) in (0..6).map(|side| (side, side / 2, side % 2)) {
            // In this order the normals point outward.
            let [u, v] = [(axis + 2 - end) % 3, (axis + 1 + end) % 3];
            let has_square = |node: &[usize; 3]| {
                node[axis] == end * (self.0[axis] - 1) && node[u] + 1 < self.0[u] && node[v] + 1 < self.0[v]
            };
            for node in self.nodes().filter(has_square) {
                let corner = |[right, up]: [usize; 2]| {
                    let mut own = node;
                    (own[u], own[v]) = (node[u] + right, node[v] + up);
                    (self.number(own) as u32, [u, v].map(|along| own[along] as f32 / (self.0[along] - 1) as f32))
                };
                let is_rising = (2 * node[u] + 2 < self.0[u]) == (2 * node[v] + 2 < self.0[v]);
                draft.faces.extend(halves(is_rising).map(|half| half.map(corner)).map(|corners| Face {
                    corners: corners.map(|(number, _)| number),
                    needs: [NO_LINK; 2],
                    uv: corners.map(|(_, uv)| uv),
                    side: if is_round { 0 } else { side as u8 },
                }));
            }
        }
        let spacing =
            (0..3).map(|axis| size.to_array()[axis] / (self.0[axis] - 1) as f64).fold(f64::INFINITY, f64::min);
        let bearers = self.count() as f64 / self.0.into_iter().fold(1, usize::max) as f64;
        draft.character =
            SoftProperties { spacing, size: size.length(), bearers, skin: 0.02 * spacing, ..draft.character };
    }
}

/// The two triangles of a square, cut along its rising diagonal or its falling one. Each begins at its right angle.
pub fn halves(is_rising: bool) -> [[[usize; 2]; 3]; 2] {
    if is_rising {
        [[[1, 0], [1, 1], [0, 0]], [[0, 1], [0, 0], [1, 1]]]
    } else {
        [[[0, 0], [1, 0], [0, 1]], [[1, 1], [0, 1], [1, 0]]]
    }
}
