//! Event location: finds the earliest instant within a step at which one of some guards crosses zero.
//!
//! A **guard** is a number whose sign ends a mode of motion, such as a gap or a normal force. Each trial instant is reached
//! by a real step of that length from the start, which is a **probe**. So an event is as accurate as the integrator is.
//!
//! Guards are given in units of their own tolerance, which is a little more than their rounding error. A guard has
//! **crossed** once it is below −1, and its root is **located** while it is between −3 and −1. An event so lies just past
//! its root, where rounding cannot hide which way the mode must change.

/// The value below which a guard has crossed, in units of its tolerance.
pub const CROSSED: f64 = -1.0;
/// The value that a search for a guard's root aims at, in units of the guard's tolerance.
pub const TARGET: f64 = -2.0;
/// The value below which a guard is too far past its root, in units of its tolerance.
const OVERSHOT: f64 = -3.0;

/// The tuning of the search.
struct LocatorSettings {
    /// The number of probes for which a crossed guard's own estimate is preferred to the secant method. An estimate that
    /// interpolates the motion is far better at first, but it converges slowly under an integrator of first order.
    estimated_probes: usize,
    /// The number of probes after which every second one bisects, so that a guard with a jump or a flat side is located too.
    secant_probes: usize,
    /// The most probes in one search. Bisecting to the last bit takes about 50.
    max_probes: usize,
}

const SETTINGS: LocatorSettings = LocatorSettings { estimated_probes: 3, secant_probes: 8, max_probes: 160 };

/// One end of the interval that is still being searched.
#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// The latest probe up to which no guard has crossed. At first it is the start of the step.
    Early,
    /// The earliest probe at which a guard has crossed, or else the end of the step.
    Late,
}

/// A search was given up, because a probe failed or because there were too many.
#[derive(Clone, Copy, Debug)]
pub struct Abandoned;

/// A step with guards, which can be taken again at any length.
pub trait GuardedStep {
    /// Takes a step of `time` seconds from the start, and returns the guards at its end.
    fn probe(&mut self, time: f64) -> Result<&[f64], Abandoned>;

    /// Makes the latest probe one end of the interval.
    fn keep(&mut self, end: End);

    /// The guards at one end of the interval. A guard that is NaN counts as not crossed.
    fn guards(&self, end: End) -> &[f64];

    /// A time within `interval` at which interpolation suggests that a guard has crossed. This is how a guard is found that
    /// crosses and comes back between two probes. For a guard that has crossed at the late end, it is a guess at the root.
    fn estimate(&self, _guard: usize, _interval: [f64; 2]) -> Option<f64> {
        None
    }
}

/// The working memory of event location.
#[derive(Default)]
pub struct EventLocator {
    /// The guards at the end of the interval that the latest probe replaced, which are the secant method's second point.
    replaced: Vec<f64>,
}

impl EventLocator {
    /// Takes a step of `length` seconds, or as much of it as comes before the first event. Returns the time that it got to,
    /// where [`End::Late`] then is. Two instants that are closer than `resolution` seconds are not told apart.
    pub fn locate(&mut self, step: &mut dyn GuardedStep, length: f64, resolution: f64) -> Result<f64, Abandoned> {
        step.probe(length)?;
        step.keep(End::Late);
        let mut interval = [0.0, length];
        let mut replaced: Option<(End, f64)> = None;
        for probes in 0..SETTINGS.max_probes {
            let [early, late] = interval;
            if late - early <= resolution {
                return Ok(late);
            }
            let is_inside = |time: &f64| early < *time && *time < late;
            let must_bisect = probes >= SETTINGS.secant_probes && probes % 2 == 0;
            let mut next = f64::INFINITY;
            for (guard, (&at_early, &at_late)) in step.guards(End::Early).iter().zip(step.guards(End::Late)).enumerate()
            {
                let estimate = || step.estimate(guard, interval).filter(is_inside);
                let time = if at_late < OVERSHOT {
                    let ends = [(early, at_early), (late, at_late)];
                    let secant = replaced.map(|(end, time)| secant(ends[end as usize], (time, self.replaced[guard])));
                    let guess = (probes < SETTINGS.estimated_probes).then(estimate).flatten();
                    let guess = guess.or(secant.filter(is_inside)).or(Some(self::secant(ends[0], ends[1])));
                    Some(guess.filter(|time| is_inside(time) && !must_bisect).unwrap_or((early + late) / 2.0))
                } else if at_late < CROSSED {
                    None
                } else {
                    estimate()
                };
                next = time.map_or(next, |time| time.min(next));
            }
            if !is_inside(&next) {
                return Ok(late);
            }
            let has_crossed = step.probe(next)?.iter().any(|&guard| guard < CROSSED);
            let end = if has_crossed { End::Late } else { End::Early };
            self.replaced.clear();
            self.replaced.extend_from_slice(step.guards(end));
            replaced = Some((end, std::mem::replace(&mut interval[end as usize], next)));
            step.keep(end);
        }
        Err(Abandoned)
    }
}

/// The time at which the line through two samples of a guard, each a time and a value, reaches [`TARGET`].
fn secant((time, value): (f64, f64), (other_time, other_value): (f64, f64)) -> f64 {
    time + (other_time - time) * ((TARGET - value) / (other_value - value))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOLERANCE: f64 = 1e-13;

    struct Functions {
        functions: Vec<fn(f64) -> f64>,
        dip: Option<f64>,
        values: [Vec<f64>; 3],
        probes: usize,
    }

    impl GuardedStep for Functions {
        fn probe(&mut self, time: f64) -> Result<&[f64], Abandoned> {
            self.probes += 1;
            self.values[2] = self.functions.iter().map(|function| function(time) / TOLERANCE).collect();
            Ok(&self.values[2])
        }

        fn keep(&mut self, end: End) {
            self.values.swap(end as usize, 2);
        }

        fn guards(&self, end: End) -> &[f64] {
            &self.values[end as usize]
        }

        fn estimate(&self, _: usize, _: [f64; 2]) -> Option<f64> {
            self.dip
        }
    }

    fn locate(functions: Vec<fn(f64) -> f64>, dip: Option<f64>) -> (f64, usize) {
        let mut step = Functions { functions, dip, values: Default::default(), probes: 0 };
        step.probe(0.0).unwrap();
        step.keep(End::Early);
        (EventLocator::default().locate(&mut step, 2.0, 1e-15).unwrap(), step.probes - 1)
    }

    #[test]
    fn the_earliest_of_several_roots_is_located_in_few_probes() {
        let (time, probes) = locate(vec![|t| 1.9 - t, f64::cos, |t| 3.0 - t * t], None);
        assert!((time - std::f64::consts::FRAC_PI_2).abs() < 1e-12 && probes <= 9, "{time} after {probes}");
    }

    #[test]
    fn a_step_with_no_event_takes_one_probe() {
        assert_eq!(locate(vec![|t| 3.0 - t, |_| f64::NAN], None), (2.0, 1));
    }

    #[test]
    fn a_jump_and_a_suspected_dip_are_located() {
        assert!((locate(vec![|t| if t < 0.7 { 1.0 } else { -1e-3 }], None).0 - 0.7).abs() < 1e-14);
        assert!((locate(vec![|t| (t - 1.0) * (t - 1.0) - 0.01], Some(1.0)).0 - 0.9).abs() < 1e-11);
    }
}
