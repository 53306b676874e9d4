//! The tuning of the GPU back end.

/// The limits and the estimates by which work is sent to the device. A cost is in units of one pair of particles.
pub struct GpuSettings {
    /// The largest cost of one submission. A driver's watchdog resets a device that is busy for about two seconds.
    pub submission_cost: usize,
    /// The cost of a dispatch, however few its threads.
    pub dispatch_cost: usize,
    /// The cost of stepping one point or one element, without external forces or colliders.
    pub point_cost: usize,
    /// The cost that each force, wave of turbulence or collider adds to the step of one point.
    pub interaction_cost: usize,
    /// The size of the buffer that holds the uniforms of one submission, in bytes.
    pub uniform_bytes: usize,
    /// The most threads in a dispatch of a step. Each thread needs its own ledger sums in memory.
    pub max_threads: usize,
    /// The most threads in a dispatch that writes instances. WebGPU guarantees only 65,535 workgroups.
    pub max_instance_threads: usize,
    /// The most points under gravitation. Every pair is summed, and one evaluation of more takes a laptop seconds.
    pub max_gravitating_points: usize,
    /// The number of points for each bucket of the counting sort, before the count of buckets is rounded and clamped.
    pub points_per_bucket: usize,
    /// The fewest buckets of the counting sort, which is one whole block of its prefix sum.
    pub min_buckets: usize,
    /// The most buckets of the counting sort. The prefix sum adds up its blocks serially, and this makes 256 of those.
    pub max_buckets: usize,
    /// The most contacts that one point resolves in a step, which bounds the time that a wedged point takes.
    pub max_contacts: u32,
    /// The force evaluations in each kick of Yoshida's method where a force depends on velocity, as on the CPU.
    pub kick_iterations: u32,
    /// The number of steps after which the phases of turbulence are computed afresh in f64, so that f32 keeps their digits.
    pub steps_per_wave_epoch: f64,
    /// The fewest steps that may be in flight, so that the device has one to take while the next is prepared.
    pub min_steps_in_flight: u64,
    /// The most steps that may be in flight, which bounds how far the ledger is behind the clock.
    pub max_steps_in_flight: u64,
    /// The latency of a report, in ms, below which twice as many steps may be in flight.
    pub short_latency: f64,
    /// The latency of a report, in ms, above which half as many steps may be in flight. It is twice the short latency,
    /// so that one doubling does not lead straight to a halving.
    pub long_latency: f64,
    /// The most compute passes that are timed between two reports. Each takes two timestamp queries.
    pub max_timed_passes: usize,
}

pub const SETTINGS: GpuSettings = GpuSettings {
    submission_cost: 400_000_000,
    dispatch_cost: 100_000,
    point_cost: 50,
    interaction_cost: 4,
    uniform_bytes: 1 << 20,
    max_threads: 1 << 18,
    max_instance_threads: 1 << 20,
    max_gravitating_points: 1 << 18,
    points_per_bucket: 4,
    min_buckets: 1 << 12,
    max_buckets: 1 << 20,
    max_contacts: 8,
    kick_iterations: 4,
    steps_per_wave_epoch: 1024.0,
    min_steps_in_flight: 2,
    max_steps_in_flight: 256,
    short_latency: 80.0,
    long_latency: 160.0,
    max_timed_passes: 1024,
};
