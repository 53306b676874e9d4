//! The state, from the store to the device's rows and back.

use super::births::Ring;
use super::plan::Plan;
use crate::base::math::Vec3;
use crate::dynamics::points::Points;
use crate::pipeline::model::Model;
use crate::pipeline::state::State;

pub type Row = [f32; 4];

/// The `places` and the `motions` of state.wgsl.
pub fn pack(model: &Model, plan: &Plan, rings: &[Ring], State { points, broods, .. }: &State<f32>) -> [Vec<Row>; 2] {
    let [mut places, mut motions] = [(); 2].map(|()| vec![[0.0; 4]; plan.points]);
    for (member, place) in model.members.iter().zip(&plan.places) {
        for (index, slot) in points.living(member.slots.clone()).flatten().enumerate() {
            let (row, note) = match member.nursery {
                Some(own) => (rings[own].row_of(broods[own].number(index)), broods[own].born[index].max(-1e30)),
                None => (index, points.wet.density.get(slot).copied().unwrap_or(0.0)),
            };
            let ([x, y, z], [u, v, w]) = (points.position.get(slot).to_array(), points.velocity.get(slot).to_array());
            places[place.start + row] =
                [x, y, z, if model.is_held(slot) { -points.mass[slot] } else { points.mass[slot] }];
            motions[place.start + row] = [u, v, w, note];
        }
    }
    [places, motions]
}

pub fn unpack(model: &Model, plan: &Plan, rings: &[Ring], [places, motions]: [&[Row]; 2], state: &mut State<f32>) {
    let State { points, broods, .. } = state;
    for (member, place) in model.members.iter().zip(&plan.places) {
        let rows = places[place.clone()].iter().zip(&motions[place.clone()]).enumerate();
        let Some(nursery) = member.nursery else {
            for (slot, (_, (place, motion))) in member.slots.clone().zip(rows) {
                set_motion(points, slot, place, motion);
                points.wet.density.get_mut(slot).into_iter().for_each(|density| *density = motion[3]);
            }
            continue;
        };
        let (brood, mut living) = (&mut broods[nursery], 0);
        for (slot, (row, (place, motion))) in member.slots.clone().zip(rows.filter(|(_, (place, _))| place[3] > 0.0)) {
            set_motion(points, slot, place, motion);
            (points.mass[slot], brood.born[living]) = (place[3], motion[3]);
            brood.numbers[living] = rings[nursery].number_in(row) as u32;
            living += 1;
        }
        brood.tally = rings[nursery].tally;
        points.vacant[model.nurseries[nursery].vacancy].start = member.slots.start + living;
    }
}

#[inline(always)]
fn set_motion(points: &mut Points<f32>, slot: usize, &[x, y, z, _]: &Row, &[u, v, w, _]: &Row) {
    points.position.set(slot, Vec3::new(x, y, z));
    points.velocity.set(slot, Vec3::new(u, v, w));
}
