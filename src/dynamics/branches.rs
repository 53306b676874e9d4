//! The branches that the switches of typed forces are on. A switch is an operation at which a formula jumps or has a
//! kink, such as a comparison. [`switching`](super::switching) changes the branches.

/// The fraction of the time within which two readings of the clock differ only by rounding.
const TIME_ROUNDING: f64 = 1e-14;

/// The branches of all of a scene's forces. Each force's switches follow those of the force before it.
#[derive(Clone, Default)]
pub struct Branches {
    /// The branch of each switch that depends on the time alone. It is empty until the first step.
    pub of_time: Vec<f64>,
    /// For each slot, the branch of each of the other switches. It is empty between steps, when a point is on the
    /// branches that its position and velocity give.
    pub of_points: Vec<f64>,
    /// The number of switches that each slot has.
    pub width: usize,
    /// For each slot, how it slides along each switch. It is empty until a point slides.
    pub slides: Vec<Option<Slide>>,
    /// The time in s at which the points were last put on the sides of the switches that their energies are for.
    pub settled_time: f64,
    /// The rate at which a sliding point's drift from its switch is made to decay in this step, in 1/s.
    pub drift_decay: f64,
}

/// A point's motion along a switch that it is pressed against (a sliding mode, in Filippov's sense).
#[derive(Clone, Copy)]
pub struct Slide {
    pub kind: SlideKind,
    /// The branch that the point counts as being on.
    pub near: f64,
    /// The branch on the switch's other side.
    pub far: f64,
    /// 1 if the switch's argument is greater on the far side, and −1 if it is less.
    pub direction: f64,
    /// The value of the argument at which the switch changes.
    pub level: f64,
    /// The distance of the argument from `level` at which the slide ends.
    pub band: f64,
}

/// What holds a sliding point on its switch.
#[derive(Clone, Copy, PartialEq)]
pub enum SlideKind {
    /// A step in the potential pushes back as a wall does.
    Wall,
    /// The force is whichever blend of those on the two sides keeps the point between them.
    Blend,
    /// The switch changes at the same place as the one with this index, whose slide holds the point.
    With(usize),
}

impl Branches {
    /// The time at which to evaluate a formula for a state whose clock reads `time`. The clock rounds differently from the
    /// sum of the steps, which must not carry a switch past a point.
    pub fn time_for(&self, time: f64) -> f64 {
        if (time - self.settled_time).abs() <= TIME_ROUNDING * time { self.settled_time } else { time }
    }

    /// The branches of the point in a slot, during a step.
    #[inline]
    pub fn of(&self, slot: usize) -> &[f64] {
        &self.of_points[slot * self.width..][..self.width]
    }

    pub fn of_mut(&mut self, slot: usize) -> &mut [f64] {
        &mut self.of_points[slot * self.width..][..self.width]
    }

    /// How the point in a slot slides along a switch, if it does.
    #[inline]
    pub fn slide(&self, slot: usize, switch: usize) -> Option<Slide> {
        self.slides.get(slot * self.width + switch).copied().flatten()
    }

    /// How the point in a slot slides along a switch, if that slide is what holds the point.
    #[inline]
    pub fn leading_slide(&self, slot: usize, switch: usize) -> Option<Slide> {
        self.slide(slot, switch).filter(|slide| !matches!(slide.kind, SlideKind::With(_)))
    }

    /// Whether the point in a slot slides along any switch in the present step.
    #[inline]
    pub fn is_sliding(&self, slot: usize) -> bool {
        !self.of_points.is_empty() && (0..self.width).any(|switch| self.slide(slot, switch).is_some())
    }

    /// Starts the slide of the point in a slot along a switch, and puts the point on the near branch.
    pub fn start_slide(&mut self, slot: usize, switch: usize, slide: Slide) {
        self.slides.resize(self.of_points.len(), None);
        self.slides[slot * self.width + switch] = Some(slide);
        self.of_mut(slot)[switch] = slide.near;
    }

    /// Ends the slide of the point in a slot along a switch, and along those that go with it.
    pub fn end_slide(&mut self, slot: usize, switch: usize) {
        for (index, slide) in self.slides[slot * self.width..][..self.width].iter_mut().enumerate() {
            slide.take_if(|slide| index == switch || slide.kind == SlideKind::With(switch));
        }
    }

    /// Gives the point in a slot the branches and the slides that it has in other branches of the same step.
    pub fn copy_point_from(&mut self, other: &Self, slot: usize) {
        if other.of_points.is_empty() {
            return;
        }
        self.of_mut(slot).copy_from_slice(other.of(slot));
        if other.is_sliding(slot) {
            self.slides.resize(self.of_points.len(), None);
        }
        for (switch, slide) in self.slides.iter_mut().skip(slot * self.width).take(self.width).enumerate() {
            *slide = other.slide(slot, switch);
        }
    }

    /// Becomes a copy of other branches, reusing these allocations.
    pub fn copy_from(&mut self, other: &Self) {
        self.of_time.clone_from(&other.of_time);
        self.of_points.clone_from(&other.of_points);
        self.width = other.width;
        self.slides.clone_from(&other.slides);
        self.settled_time = other.settled_time;
        self.drift_decay = other.drift_decay;
    }
}
