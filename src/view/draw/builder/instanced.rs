//! Instanced draws of the groups of a run that is on the GPU, whose points are drawn without leaving the device.

use super::Builder;
use super::visible_runs::VisibleRun;
use crate::backend::gpu::{DeviceInstances, GpuRun, InstanceKind, InstanceStyle};
use crate::look::Blend;

impl Builder<'_> {
    /// Has the GPU back end write an instance for each of a group's points, or a vertex for each corner of a cloth's faces. Each
    /// starts as a copy of the bytes of `prototype`. Returns `None` if the points must be drawn from the CPU.
    pub(super) fn device_instances(
        &self,
        run: &VisibleRun,
        member: usize,
        kind: InstanceKind,
        prototype: &[u8],
    ) -> Option<DeviceInstances> {
        let world = run.world();
        let look = self.spec.look(member);
        // WebGL2 has no compute shaders, and this test leaves the kernels out of its module.
        let is_drawable = cfg!(not(feature = "webgl")) && world.model().members[member].is_group;
        let device_run = GpuRun::of(world.backend()).filter(|_| is_drawable)?;
        let ramp = self.ramp(run, member);
        let style = InstanceStyle {
            kind,
            origin: self.origin,
            unit: self.unit,
            forward: self.viewer.camera().forward,
            lag: run.lag * world.clock().dt,
            is_sorted: kind == InstanceKind::Sprites && look.blend == Blend::Alpha,
            look,
            color_scale: ramp.scale.map(|scale| (scale.quantity, scale.range)),
            slow_motion: 1.0 / self.spec.view.speed,
            prototype,
            ramp: &ramp.steps,
        };
        device_run.write_instances(member, &style)
    }
}
