//! Fits an order of convergence to a ladder of runs, and says when that means nothing.

use crate::base::error::figure;

/// The order is the slope through this many of the finest runs that are clear of rounding.
const FITTED: usize = 4;
/// Two would lie on a line whatever they were.
const FEWEST: usize = 3;
/// A scene that magnifies a nudge by more than this is taken for chaotic. Orderly ones do so only in proportion to time.
const CHAOTIC: f64 = 1e5;

/// One run.
#[derive(Clone, Copy)]
pub struct Rung {
    pub dt: f64,
    pub steps: u64,
    pub error: f64,
    pub force_evaluations: u64,
}

/// What the reference has shown of the scene. Sizes are relative, as errors are.
pub struct Conditions {
    /// How much the reference changed when its step was last halved.
    pub doubt: f64,
    /// How much a nudge at the start grows.
    pub magnification: f64,
    /// The error of storing a position.
    pub rounding: f64,
    pub has_impacts: bool,
}

pub struct Fit {
    /// There is none where the errors do not fall on a line.
    pub order: Option<f64>,
    /// The runs that it was fitted to.
    pub used: std::ops::Range<usize>,
    pub caveat: Option<String>,
}

impl Conditions {
    /// Whether a run's error is its method's own, and not that of rounding or of the reference.
    fn is_clear(&self, rung: &Rung) -> bool {
        rung.error > 3.0 * self.doubt
            && rung.error > 5.0 * self.rounding * self.magnification * (rung.steps as f64).sqrt()
    }

    /// The last runs before the first that is not clear.
    fn usable(&self, rungs: &[Rung]) -> std::ops::Range<usize> {
        let end = rungs.iter().take_while(|rung| self.is_clear(rung)).count();
        end.saturating_sub(FITTED)..end
    }
}

/// The slope by least squares, and the most that the slope between two neighbours differs from it.
fn slope(rungs: &[Rung]) -> (f64, f64) {
    let points: Vec<[f64; 2]> = rungs.iter().map(|rung| [rung.dt, rung.error].map(libm::log)).collect();
    let [x, y] = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / points.len() as f64);
    let moment = |axis: usize| points.iter().map(|point| (point[0] - x) * (point[axis] - [x, y][axis])).sum::<f64>();
    let slope = moment(1) / moment(0);
    let local = points.windows(2).map(|pair| (pair[1][1] - pair[0][1]) / (pair[1][0] - pair[0][0]));
    (slope, local.map(|local| (local - slope).abs()).fold(0.0, f64::max))
}

/// Whether more halvings would tell no more.
pub fn is_enough(rungs: &[Rung], conditions: &Conditions) -> bool {
    let (used, Some(last)) = (conditions.usable(rungs), rungs.last()) else { return false };
    let has_settled = used.len() == FITTED && slope(&rungs[used.clone()]).1 < 0.03;
    (rungs.len() >= used.end + 2 && last.steps >= 16) || (has_settled && last.steps >= 2048 && last.error < 0.01)
}

impl Fit {
    /// `may_be_wrong` is for a typed method, in a study that is short enough for Euler's to converge.
    pub fn of(rungs: &[Rung], conditions: &Conditions, may_be_wrong: bool) -> Self {
        let mut used = conditions.usable(rungs);
        // The coarsest may be too coarse for the leading term of the error to lead.
        while used.len() > FEWEST && slope(&rungs[used.clone()]).1 > 0.15 {
            used.start += 1;
        }
        let line = (used.len() >= FEWEST).then(|| slope(&rungs[used.clone()]));
        let finest = rungs[..used.end].last().map_or(0.0, |rung| rung.error);
        let is_chaotic = conditions.magnification > CHAOTIC;
        // Impacts scatter the errors, and a few can then line up by chance.
        let is_straight = |slope: f64, wobble: f64| {
            if conditions.has_impacts {
                wobble <= 0.05 && used.len() == FITTED
            } else {
                wobble <= (0.06 * slope).max(0.15)
            }
        };
        let is_telling =
            |slope: f64| if slope < 0.1 { may_be_wrong && !is_chaotic && slope > -0.1 } else { finest < 0.1 };
        let order = line.filter(|(slope, wobble)| is_straight(*slope, *wobble) && is_telling(*slope));
        let order = order.map(|(slope, _)| slope);
        let caveat = if rungs.is_empty() {
            Some("It diverged at every step that there was time to try. Shorten the time.".into())
        } else if is_chaotic {
            let factor = figure(format!("{:.0e}", conditions.magnification).parse().unwrap_or(0.0));
            Some(format!(
                "Chaos: the scene magnifies a nudge {factor} times or more, and every error with it. Shorten the time."
            ))
        } else if conditions.doubt > 1e-3 && !conditions.has_impacts {
            Some("Not even the reference settled, so there is nothing to measure errors from. Shorten the time.".into())
        } else if order.is_none() && used.end < rungs.len() && conditions.doubt < 1e-9 {
            Some("Round-off: the error is down to it before a slope can show, as when a method is exact or the motion has died away.".into())
        } else if conditions.has_impacts {
            Some(
                "Impacts: each is placed within its step, and adds an error that need not follow the method's order."
                    .into(),
            )
        } else if order.is_some_and(|order| order < 0.1) {
            Some(
                "The error does not fall with the step, so this method follows some other motion than the scene's."
                    .into(),
            )
        } else if order.is_none() && finest >= 0.1 {
            Some("The error is still as large as the motion at the finest step that there was time to try. Shorten the time.".into())
        } else {
            order
                .is_none()
                .then(|| "The errors do not fall on a line. Shorten the time, or look for a force that jumps.".into())
        };
        Self { order, used: if order.is_some() { used } else { 0..0 }, caveat }
    }
}
