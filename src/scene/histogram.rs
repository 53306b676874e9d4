//! How some number is spread over the points of a group.

use crate::base::error::{Error, Result, quoted, suggestion};
use crate::dynamics::forces::typed::OfMotion;
use crate::formula::{Formula, Parameters, Program};
use crate::schema::{Kind, Param, read_formula, record};
use serde_json::Value;

record! {
    /// How many of a group's points have each value of a [formula](formulas.md#histograms), at the present instant.
    pub struct Histogram {
        /// A name for paths and figures to use.
        id: String;
        /// Its heading.
        title: String = "";
        /// The id of the group. Without this it counts all the points that move.
        group: Option<String>, names(&["groups"]);
        /// What is counted, as a formula like a force's.
        value: OfMotion = "speed";
        /// A condition, likewise. Only the points that meet it count.
        when: OfMotion = "1";
        /// The name of the value, along the bottom.
        label: String = "";
        /// The unit to show. Nothing is converted.
        unit: String = "";
        /// Where the first bin begins.
        min: f64 = 0;
        /// Where the last ends.
        max: f64, example("5");
        /// How many bins there are.
        bins: u64 = 24, range(1.0, 500.0);
        /// Whether the axis of the counts is logarithmic.
        log_y: bool = false;
        /// A probability density to draw over it, as a formula of the value `u`, and of the `mean` and the `rms` of all the values.
        expected: Option<Density>;
        /// The name of that curve.
        expected_label: String = "Expected";
    }
}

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

    /// Each bin's middle, its count, and the count that is expected there, which is no number if none is.
    pub fn count(&self, values: &[f64]) -> Vec<[f64; 3]> {
        let (width, total) = ((self.max - self.min) / self.bins as f64, values.len() as f64);
        let (mean, square) =
            values.iter().fold((0.0, 0.0), |(a, b), value| (a + value / total, b + value * value / total));
        let bin = |index: u64| {
            let middle = self.min + (index as f64 + 0.5) * width;
            let density =
                |Density(program): &Density| program.values::<1>(&|input| [middle, mean, f64::sqrt(square)][input])[0];
            [middle, 0.0, total * width * self.expected.as_ref().map_or(f64::NAN, density)]
        };
        let mut bins: Vec<_> = (0..self.bins).map(bin).collect();
        for value in values.iter().filter(|value| (self.min..=self.max).contains(value)) {
            bins[(((value - self.min) / width) as usize).min(self.bins as usize - 1)][1] += 1.0;
        }
        bins
    }
}
