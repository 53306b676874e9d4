//! Histograms of a quantity over the points of a group.

use crate::base::error::{Error, Result, quoted, suggestion};
use crate::dynamics::forces::typed::PointFormula;
use crate::formula::{Formula, Parameters, Program};
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;

record! {
    /// How many of a group's points have each value of a [formula](formulas.md#histograms), at the present instant.
    pub struct Histogram {
        /// A name for paths and figures to use.
        id: String;
        /// The histogram's heading.
        title: String = "";
        /// The id of the group whose points are counted. The default is all the points that move.
        group: Option<String>, names(&["groups"]);
        /// The quantity to count, as a formula with the same variables as a force's.
        value: PointFormula = "speed";
        /// A condition, as a formula like `value`. Only the points that meet it are counted.
        when: PointFormula = "1";
        /// The label of the horizontal axis.
        label: String = "";
        /// The unit to show. Nothing is converted.
        unit: String = "";
        /// The lower edge of the first bin.
        min: f64 = 0;
        /// The upper edge of the last bin.
        max: f64, example("5");
        /// How many bins there are.
        bins: u64 = 24, range(1.0, 500.0);
        /// Whether the axis of the counts is logarithmic.
        log_y: bool = false;
        /// A probability density to draw over the bars, as a formula of the value `u`, and of the `mean` and the `rms`
        /// of all the values.
        expected: Option<Density>;
        /// The name of the `expected` curve.
        expected_label: String = "Expected";
    }
}

/// A probability density, as a compiled formula of `u`, `mean` and `rms`.
#[derive(Clone, Debug)]
pub struct Density(Program);

impl Density {
    fn parse(text: &str, parameters: &Parameters) -> Result<Formula> {
        Formula::parse(text, &["u", "mean", "rms"], parameters)
    }
}

impl Param for Density {
    const KIND: Kind = Kind::Formula(Self::parse);
    fn read(value: &Value) -> Self {
        Self(read_formula(value, Self::parse).program())
    }
}

impl Histogram {
    pub fn check<'a>(&self, groups: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
        match &self.group {
            Some(name) if groups.clone().all(|id| id != name) => {
                Err(Error::at("group", format!("no group has the id {}. {}", quoted(name), suggestion(name, groups))))
            }
            _ if self.max <= self.min => Err(Error::at("max", "\"max\" must be above \"min\".")),
            _ => Ok(()),
        }
    }

    /// Bins the values. Each bin is `[centre, count, expected count]`, and the expected count is NaN if there is no
    /// `expected` density.
    pub fn count(&self, values: &[f64]) -> Vec<[f64; 3]> {
        let width = (self.max - self.min) / self.bins as f64;
        let total = values.len() as f64;
        let (mean, mean_square) =
            values.iter().fold((0.0, 0.0), |(a, b), value| (a + value / total, b + value * value / total));
        let bin = |index: u64| {
            let centre = self.min + (index as f64 + 0.5) * width;
            let density = |Density(program): &Density| {
                program.values::<1>(&|input| [centre, mean, f64::sqrt(mean_square)][input])[0]
            };
            [centre, 0.0, total * width * self.expected.as_ref().map_or(f64::NAN, density)]
        };
        let mut bins: Vec<_> = (0..self.bins).map(bin).collect();
        for value in values.iter().filter(|value| (self.min..=self.max).contains(value)) {
            bins[(((value - self.min) / width) as usize).min(self.bins as usize - 1)][1] += 1.0;
        }
        bins
    }
}
