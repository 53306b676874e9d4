//! The samples of one step: what the measurements' sources read at some instants of it, and the polynomials between them.
//!
//! A time is in seconds from the start of the step. The last samples of the steps before it are kept, at negative times, so
//! that a step with nothing but its two ends can still be interpolated by a cubic.

use super::settings::SAMPLING;

/// The number of samples that a cubic goes through.
const CUBIC: usize = 4;
/// The number of samples that there is always room for, so that a search which is a little longer than usual allocates nothing.
const RESERVED_SAMPLES: usize = 64;

/// The sources' values at one instant.
#[derive(Clone, Copy)]
pub struct Sample {
    pub time: f64,
    /// The index of the first of the values in [`Samples::values`].
    first: usize,
}

/// The samples that interpolate one interval. The first two are the interval's ends.
pub struct Stencil {
    samples: [Sample; CUBIC],
    count: usize,
}

#[derive(Default)]
pub struct Samples {
    /// The samples, in order of time.
    list: Vec<Sample>,
    pub values: Vec<f64>,
    /// The number of sources.
    width: usize,
    /// For each jump, the times of the samples just before and just after it.
    pub jumps: Vec<[f64; 2]>,
}

impl Samples {
    /// Begins a step, with the samples that [`Self::save`] kept from the step before.
    pub fn begin(&mut self, width: usize, recent: &[f64]) {
        self.width = width;
        self.jumps.clear();
        self.values.clear();
        self.values.reserve(RESERVED_SAMPLES * (width + 1));
        self.values.extend_from_slice(recent);
        self.list.clear();
        self.list.reserve(RESERVED_SAMPLES);
        let rows = recent.chunks_exact(width + 1).enumerate().rev();
        self.list.extend(rows.map(|(row, values)| Sample { time: values[0], first: row * (width + 1) + 1 }));
    }

    /// Writes the samples that the next step needs, latest first, each as its time and then its values.
    pub fn save(&self, end: f64, recent: &mut Vec<f64>) {
        recent.clear();
        let last = self.index_at(end);
        let earlier = self.spaced(self.list[last], self.list[..last].iter().rev(), 0.25 * end);
        for sample in [self.list[last]].into_iter().chain(earlier).take(CUBIC - 1) {
            recent.push(sample.time - end);
            recent.extend_from_slice(&self.values[sample.first..][..self.width]);
        }
    }

    /// Makes a sample of the values that were last added to [`Self::values`], unless there is one at that time.
    pub fn insert(&mut self, time: f64) -> Sample {
        let index = self.index_at(time);
        if self.find(time).is_none() {
            self.list.insert(index, Sample { time, first: self.values.len() - self.width });
        }
        self.list[index]
    }

    pub fn all(&self) -> &[Sample] {
        &self.list
    }

    /// The index of the first sample from a time on.
    fn index_at(&self, time: f64) -> usize {
        self.list.partition_point(|sample| sample.time < time)
    }

    pub fn find(&self, time: f64) -> Option<Sample> {
        self.list.get(self.index_at(time)).copied().filter(|sample| sample.time == time)
    }

    /// The sample that follows one, unless that is the last.
    pub fn after(&self, sample: Sample) -> Option<Sample> {
        self.list.get(self.index_at(sample.time) + 1).copied()
    }

    pub fn value(&self, sample: Sample, source: usize) -> f64 {
        self.values[sample.first + source]
    }

    /// Whether the motion is known to jump between two samples, which may be in either order.
    pub fn has_jump(&self, first: Sample, second: Sample) -> bool {
        let [early, late] = [first.time.min(second.time), first.time.max(second.time)];
        self.jumps.iter().any(|&[before, after]| early < after && before < late)
    }

    /// Those of some samples that lead away from `origin` up to the first jump, and are at least `spacing` seconds apart.
    fn spaced<'a>(
        &'a self,
        origin: Sample,
        samples: impl Iterator<Item = &'a Sample>,
        spacing: f64,
    ) -> impl Iterator<Item = Sample> {
        let mut last = origin.time;
        samples.copied().take_while(move |&sample| !self.has_jump(origin, sample)).filter(move |sample| {
            let is_apart = (sample.time - last).abs() >= spacing;
            last = if is_apart { sample.time } else { last };
            is_apart
        })
    }

    /// The stencil of the interval between two neighbouring samples: they, and the nearest others with no jump between.
    pub fn stencil(&self, from: Sample, to: Sample) -> Stencil {
        let index = self.index_at(from.time);
        let spacing = SAMPLING.least_spacing * (to.time - from.time);
        let mut earlier = self.spaced(from, self.list[..index].iter().rev(), spacing).peekable();
        let mut later = self.spaced(to, self.list[index + 2..].iter(), spacing).peekable();
        let mut stencil = Stencil { samples: [from, to, to, to], count: 2 };
        while !stencil.is_full() {
            let is_earlier_nearer = match (earlier.peek(), later.peek()) {
                (Some(earlier), Some(later)) => from.time - earlier.time <= later.time - to.time,
                (earlier, _) => earlier.is_some(),
            };
            let Some(next) = (if is_earlier_nearer { earlier.next() } else { later.next() }) else { break };
            stencil.samples[stencil.count] = next;
            stencil.count += 1;
        }
        stencil
    }

    /// Interpolates a source at some times, in Newton's form. `full` gets the values of the whole polynomial, and `rough` those
    /// of one that leaves out the farthest sample, so that their difference estimates the error.
    ///
    /// A magnitude, such as a speed, has a kink at zero, so its square is interpolated.
    pub fn interpolate(
        &self,
        stencil: &Stencil,
        source: usize,
        is_magnitude: bool,
        times: &[f64],
        [full, rough]: [&mut [f64]; 2],
    ) {
        let nodes = stencil.samples.map(|sample| sample.time);
        let mut differences = stencil.samples.map(|sample| self.value(sample, source));
        if is_magnitude {
            differences = differences.map(|value| value * value);
        }
        for order in 1..stencil.count {
            for index in (order..stencil.count).rev() {
                differences[index] =
                    (differences[index] - differences[index - 1]) / (nodes[index] - nodes[index - order]);
            }
        }
        for (row, &time) in times.iter().enumerate() {
            let mut product = time - nodes[0];
            let mut sums = [differences[0] + differences[1] * product; 2];
            for order in 2..stencil.count {
                product *= time - nodes[order - 1];
                sums = [sums[0] + differences[order] * product, sums[0]];
            }
            [full[row], rough[row]] = if is_magnitude { sums.map(|sum| sum.max(0.0).sqrt()) } else { sums };
        }
    }
}

impl Stencil {
    pub fn is_full(&self) -> bool {
        self.count == CUBIC
    }
}
