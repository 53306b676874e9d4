//! The samples of one step: what the measurements' sources read at some instants of it, and the polynomials between them.
//!
//! A time is in seconds from the start of the step. The last samples of the steps before it are kept, at negative times, so
//! that a step with nothing but its two ends can still be interpolated by a cubic.

use super::settings::SAMPLING;

/// The number of samples that a cubic goes through.
const CUBIC: usize = 4;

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

/// The weight of each of a [`Stencil`]'s samples in the value at one instant.
pub type Weights = [f64; CUBIC];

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
        self.values.extend_from_slice(recent);
        self.list.clear();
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

    /// The interpolated value of a source. A magnitude, such as a speed, has a kink at zero, so its square is interpolated.
    pub fn interpolate(&self, stencil: &Stencil, weights: &Weights, source: usize, is_magnitude: bool) -> f64 {
        let read = |sample: Sample| {
            let value = self.value(sample, source);
            if is_magnitude { value * value } else { value }
        };
        // Differences from the first sample keep a constant exact.
        let first = read(stencil.samples[0]);
        let changes = (1..stencil.count).map(|index| weights[index] * (read(stencil.samples[index]) - first));
        let value = first + changes.sum::<f64>();
        if is_magnitude { value.max(0.0).sqrt() } else { value }
    }
}

impl Stencil {
    pub fn is_full(&self) -> bool {
        self.count == CUBIC
    }

    /// Lagrange's weights at a time. With `is_rough`, the polynomial leaves out the farthest sample, so that its difference
    /// from the full one estimates the error.
    pub fn weights(&self, time: f64, is_rough: bool) -> Weights {
        let used = &self.samples[..(self.count - usize::from(is_rough)).max(2)];
        let mut weights = [0.0; CUBIC];
        for (index, own) in used.iter().enumerate() {
            let others = used.iter().filter(|other| other.time != own.time);
            weights[index] = others.map(|other| (time - other.time) / (own.time - other.time)).product();
        }
        weights
    }
}
