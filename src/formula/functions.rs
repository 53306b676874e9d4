//! The scalar operators and functions of formulas. A condition is 1 if it holds, and 0 if it does not.

macro_rules! operations {
    ($name:ident($($argument:ident),+) { $($variant:ident $text:literal => $value:expr,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($variant),+ }

        impl $name {
            /// Each operation with its name as a function, which is empty for an operator.
            pub const ALL: &[(&str, Self)] = &[$(($text, Self::$variant)),+];

            pub fn of(self, $($argument: f64),+) -> f64 {
                match self { $(Self::$variant => $value),+ }
            }
        }
    };
}

operations! {
    Unary(a) {
        Sqrt "sqrt" => a.sqrt(),
        Exp "exp" => libm::exp(a),
        Ln "ln" => libm::log(a),
        Log10 "log10" => libm::log10(a),
        Log2 "log2" => libm::log2(a),
        Sin "sin" => libm::sin(a),
        Cos "cos" => libm::cos(a),
        Tan "tan" => libm::tan(a),
        Asin "asin" => libm::asin(a),
        Acos "acos" => libm::acos(a),
        Atan "atan" => libm::atan(a),
        Sinh "sinh" => libm::sinh(a),
        Cosh "cosh" => libm::cosh(a),
        Tanh "tanh" => libm::tanh(a),
        Asinh "asinh" => libm::asinh(a),
        Acosh "acosh" => libm::acosh(a),
        Atanh "atanh" => libm::atanh(a),
        Abs "abs" => a.abs(),
        Sign "sign" => f64::from(a > 0.0) - f64::from(a < 0.0),
        Floor "floor" => libm::floor(a),
        Ceil "ceil" => libm::ceil(a),
        Round "round" => libm::round(a),
    }
}

operations! {
    Binary(a, b) {
        Add "" => a + b,
        Subtract "" => a - b,
        Multiply "" => a * b,
        Divide "" => a / b,
        Power "pow" => libm::pow(a, b),
        Less "" => f64::from(a < b),
        AtMost "" => f64::from(a <= b),
        Greater "" => f64::from(a > b),
        AtLeast "" => f64::from(a >= b),
        Equal "" => f64::from(a == b),
        Unequal "" => f64::from(a != b),
        And "" => f64::from(a != 0.0 && b != 0.0),
        Or "" => f64::from(a != 0.0 || b != 0.0),
        Min "min" => if b < a { b } else { a },
        Max "max" => if b > a { b } else { a },
        Atan2 "atan2" => libm::atan2(a, b),
        Mod "mod" => a - b * libm::floor(a / b),
        Choose "choose" => choose(libm::round(a), libm::round(b)),
    }
}

/// Maps an inverse function that is spelled with `arc` or `ar`, such as `arcsin` or `arsinh`, to its built-in name. Any
/// other name is returned unchanged.
pub fn usual_name(name: &str) -> &str {
    const INVERSES: [&str; 7] = ["asin", "acos", "atan", "atan2", "asinh", "acosh", "atanh"];
    let is_spelling = |usual: &&str| ["arc", "ar"].iter().any(|prefix| name.strip_prefix(prefix) == Some(&usual[1..]));
    INVERSES.into_iter().find(is_spelling).unwrap_or(name)
}

/// The binomial coefficient. The product is cut off at 1100 factors, by which point it has overflowed f64.
fn choose(n: f64, k: f64) -> f64 {
    let factors = (0..k.min(n - k).min(1100.0) as u32).map(f64::from);
    if (0.0..=n).contains(&k) { factors.fold(1.0, |product, taken| product * (n - taken) / (taken + 1.0)) } else { 0.0 }
}
