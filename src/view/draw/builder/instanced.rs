//! Groups whose run is on the device, and which are drawn straight from its buffers.

use super::Stage;
use super::visible_runs::Actor;
use crate::backend::gpu::{GpuRun, InstanceKind, InstanceStyle};
use crate::look::Blend;
use std::any::Any;

impl Stage<'_> {
    /// A copy of `pattern` for each of a member's points, or for each corner of a cloth's faces, and how many there are.
    pub(super) fn herd(
        &self,
        actor: &Actor,
        member: usize,
        kind: InstanceKind,
        pattern: &[u8],
    ) -> Option<(wgpu::Buffer, u32)> {
        let (world, look) = (&actor.track.world, self.spec.look(member));
        // WebGL2 cannot compute, and this leaves the kernels out of its module.
        let twin: &dyn Any =
            world.twin().filter(|_| cfg!(not(feature = "webgl")) && world.model().members[member].is_group)?;
        let (ramp, scale) = self.life(actor, member);
        let style = InstanceStyle {
            kind,
            origin: self.origin,
            unit: self.unit,
            forward: self.viewer.camera().forward,
            lag: actor.lag * world.clock().dt,
            is_sorted: kind == InstanceKind::Sprites && look.blend == Blend::Alpha,
            look,
            color_scale: scale.map(|scale| (scale.by, scale.range)),
            slow_motion: 1.0 / self.spec.view.speed,
            prototype: pattern,
            ramp: &ramp,
        };
        twin.downcast_ref::<GpuRun>()?.write_instances(member, &style)
    }
}
