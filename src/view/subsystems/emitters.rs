//! Emitters in the view: their markers, and their part in finding the frame.

use super::SubsystemView;
use crate::base::math::Vec3;
use crate::collision::shapes::Bounds;
use crate::scene::groups::Group;
use crate::subsystems::emitters::emitter::Emitter;
use crate::view::design::{Item, List, Marker};
use crate::view::legend;
use crate::world::World;
use serde_json::Value;

/// The most points that a stream has alive at once in the unseen run that finds the frame. With so few, that run can afford
/// their whole lives.
const PREVIEW_STREAM_POINTS: f64 = 24.0;
/// The most points in a burst in the unseen run that finds the frame.
const PREVIEW_BURST_POINTS: u64 = 8;

pub struct EmitterView;

impl SubsystemView for EmitterView {
    fn preview_change(&self, group: &Group) -> Option<(String, Value)> {
        let emitter = group.source().downcast::<Emitter>()?;
        let id = &group.common.id;
        Some(match emitter.is_stream() {
            true => {
                (format!("groups.{id}.rate"), emitter.frequency().min(PREVIEW_STREAM_POINTS / emitter.lifetime).into())
            }
            false => (format!("groups.{id}.count"), emitter.count.min(PREVIEW_BURST_POINTS).into()),
        })
    }

    fn extend_frame(&self, world: &World, frame: &mut Bounds) {
        for pool in world.model().emitter_pools().iter().filter(|pool| pool.parent.is_none()) {
            frame.include(pool.emitter.position, 0.0);
        }
    }

    fn markers(&self, world: &World, radius: f64) -> Vec<Marker> {
        let spec = &world.scene().spec;
        let model = world.model();
        let mut markers = Vec::<Marker>::new();
        for pool in model.emitter_pools() {
            let member = pool.member;
            // A child emitter has no place of its own, so its marker is a shell about its parent's.
            let parent = pool.parent.map(|parent| &markers[parent]);
            markers.push(Marker {
                item: Item { list: List::Groups, index: member - spec.bodies.len() },
                centre: parent.map_or(Vec3::ZERO, |parent| parent.centre) + pool.emitter.position,
                radius: parent.map_or(radius, |parent| parent.radius + radius / 2.0),
                reach: None,
                direction: pool.emitter.direction,
                color: legend::member_color(spec, member),
            });
        }
        markers
    }
}
