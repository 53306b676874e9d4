//! The smoothing kernels. Each is a shape w of q = r/2h that ends at q = 1, and W = σ·w/(2h)³ has the integral 1.

use crate::base::math::Number;
use crate::schema::choice;
use std::f64::consts::PI;

choice! {
    pub enum Kernel {
        Wendland = "wendland",
        Cubic = "cubic",
        Spiky = "spiky",
        Gaussian = "gaussian",
    }
}

/// exp(−9), where the Gaussian is cut off.
const TAIL: f64 = 1.234_098_040_866_795_5e-4;

/// exp(−9·q²) up to q = 1, as the sixteenth power of a short series.
#[inline(always)]
fn bell<L: Number>(q: L) -> L {
    let (x, number) = (q * q * L::constant(-9.0 / 16.0), L::constant);
    let high = ((x * number(1.0 / 5040.0) + number(1.0 / 720.0)) * x + number(1.0 / 120.0)) * x + number(1.0 / 24.0);
    let root = (((high * x + number(1.0 / 6.0)) * x + number(0.5)) * x + number(1.0)) * x + number(1.0);
    let fourth = (root * root) * (root * root);
    (fourth * fourth) * (fourth * fourth)
}

impl Kernel {
    /// σ.
    pub fn scale(self) -> f64 {
        match self {
            Self::Wendland => 21.0 / (2.0 * PI),
            Self::Cubic => 8.0 / PI,
            Self::Spiky => 15.0 / PI,
            Self::Gaussian => {
                1.0 / (PI * PI.sqrt() / 27.0 * libm::erf(3.0)
                    - PI * TAIL * (2.0 / 9.0 + 4.0 * (10.0 / 3.0 - 9.0 / 5.0)))
            }
        }
    }

    /// w.
    #[inline(always)]
    pub fn value<L: Number>(self, q: L) -> L {
        let number = L::constant;
        let rest = (number(1.0) - q).positive_part();
        match self {
            Self::Wendland => (rest * rest) * (rest * rest) * (number(1.0) + number(4.0) * q),
            Self::Cubic => {
                let core = (number(0.5) - q).positive_part();
                number(2.0) * rest * rest * rest - number(8.0) * core * core * core
            }
            Self::Spiky => rest * rest * rest,
            // Less the parabola that brings it and its slope to zero at the cut.
            Self::Gaussian => {
                let q = number(1.0) - rest;
                (bell(q) - number(TAIL) * (number(10.0) - number(9.0) * q * q)).positive_part()
            }
        }
    }

    /// −w′/q, so that the gradient at an offset d is −d times this. The spiky kernel's is capped where two points all but meet.
    #[inline(always)]
    pub fn slope<L: Number>(self, q: L) -> L {
        let number = L::constant;
        let rest = (number(1.0) - q).positive_part();
        match self {
            Self::Wendland => number(20.0) * rest * rest * rest,
            Self::Cubic => {
                let core = (number(0.5) - q).positive_part();
                (number(6.0) * rest * rest - number(24.0) * core * core) / q.larger(number(0.01))
            }
            Self::Spiky => number(3.0) * rest * rest / q.larger(number(0.01)),
            Self::Gaussian => number(18.0) * (bell(number(1.0) - rest) - number(TAIL)).positive_part(),
        }
    }

    /// The longest stable step, over the time that sound takes to go h. A narrower core is stiffer.
    pub fn courant(self) -> f64 {
        match self {
            Self::Wendland | Self::Cubic => 0.65,
            Self::Gaussian => 0.55,
            Self::Spiky => 0.45,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kernel_integrates_to_one_and_has_the_gradient_that_it_says() {
        for &kernel in Kernel::ALL {
            let places = (0..10_000).map(|step| (f64::from(step) + 0.5) / 10_000.0);
            let integral: f64 = places.map(|q| 4.0 * PI * q * q * kernel.value(q) / 10_000.0).sum();
            assert!((kernel.scale() * integral - 1.0).abs() < 1e-6, "{kernel:?}");
            for q in (2..130).map(|step| f64::from(step) / 100.0 + 0.003) {
                let difference = (kernel.value(q + 1e-6) - kernel.value(q - 1e-6)) / 2e-6;
                assert!((difference + q * kernel.slope(q)).abs() < 1e-6, "{kernel:?} at {q}");
                assert!(q < 1.0 || kernel.value(q) + kernel.slope(q) == 0.0, "{kernel:?} at {q}");
            }
        }
    }

    #[test]
    fn spiky_kernel_is_desbrun_and_canis() {
        let (h, r) = (0.3_f64, 0.25);
        let own = Kernel::Spiky.scale() * Kernel::Spiky.value(r / (2.0 * h)) / (2.0 * h).powi(3);
        assert!((own - 15.0 / (64.0 * PI * h.powi(3)) * (2.0 - r / h).powi(3)).abs() < 1e-12);
    }
}
