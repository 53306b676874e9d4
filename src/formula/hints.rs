//! Hints for a name that a formula does not know.
//!
//! In mathematics, similar names mean different things: `h` and `t`, `m1` and `m2`, `sinc` and `sin`. Suggesting the
//! nearest name would turn an error into a wrong number, so a name is suggested only for an evident typo.

use crate::base::error::{choices, quoted};

/// Words that people try, each list with the built-in name that has the same meaning.
const SYNONYMS: [(&[&str], &str); 11] = [
    (&["pos", "position"], "x"),
    (&["vel", "velocity"], "v"),
    (&["acc", "accel", "acceleration"], "a"),
    (&["force"], "F"),
    (&["mass"], "m"),
    (&["time"], "t"),
    (&["h", "step", "timestep", "time_step", "Δt", "∆t"], "dt"),
    (&["norm", "magnitude"], "length"),
    (&["sgn"], "sign"),
    (&["power"], "pow"),
    (&["ceiling"], "ceil"),
];

/// A sentence of help for an unknown name. `built_in` holds the names that this kind of formula defines, and `declared`
/// holds the scene's parameters.
pub fn unknown_name(given: &str, built_in: &[&str], declared: &[&str]) -> String {
    let is_available = |name: &str| built_in.contains(&name) && !declared.contains(&name);
    let synonym = SYNONYMS.iter().find(|(words, _)| words.contains(&given)).map(|(_, name)| *name);
    // In a formula that has no vector `v`, `x` is one coordinate and not the position.
    match synonym.filter(|name| is_available(name) && (*name != "x" || is_available("v"))) {
        Some(name) => format!("Did you mean {}?", quoted(name)),
        None if given == "log" && is_available("ln") => {
            "Write ln for the natural logarithm, or log10 for base 10.".into()
        }
        None => misspelt(given, &[declared, built_in].concat()),
    }
}

/// A sentence that suggests the one known name of which `given` is a typo, or else lists the known names.
pub fn misspelt(given: &str, known: &[&str]) -> String {
    if let Some(name) = known.iter().find(|name| given.len() > 1 && name.eq_ignore_ascii_case(given)) {
        return format!("Capitals matter, so it is not the same as {}.", quoted(name));
    }
    let mut candidates = known.iter().filter(|name| is_typo(given, name));
    match candidates.next() {
        Some(name) if candidates.all(|other| other == name) => format!("Did you mean {}?", quoted(name)),
        _ => choices(known),
    }
}

/// Whether two dotted names differ in only one of their words, and by one typo.
fn is_typo(given: &str, known: &str) -> bool {
    let mut differing = given.split('.').zip(known.split('.')).filter(|(given, known)| given != known);
    given.split('.').count() == known.split('.').count()
        && differing.next().is_some_and(|(given, known)| is_typo_in_word(given, known))
        && differing.next().is_none()
}

/// Whether two letters were swapped, one was doubled, or one was added or dropped inside a long word.
fn is_typo_in_word(given: &str, known: &str) -> bool {
    let [given, known] = [given, known].map(|word| word.chars().collect::<Vec<_>>());
    let at = given.iter().zip(&known).take_while(|(a, b)| a == b).count();
    let (shorter, longer) = if given.len() < known.len() { (&given, &known) } else { (&known, &given) };
    if !longer.get(at).is_some_and(|c| c.is_alphabetic()) {
        return false;
    }
    match longer.len() - shorter.len() {
        0 => {
            let is_swap = |next: &char| next.is_alphabetic() && *next == known[at] && given[at] == known[at + 1];
            known.len() >= 3 && given.get(at + 1).is_some_and(is_swap) && given[at + 2..] == known[at + 2..]
        }
        1 if at > 0 && longer[at + 1..] == shorter[at..] => {
            let is_doubled = longer[at] == longer[at - 1];
            // An axis makes another quantity: `vmax` and `vxmax`.
            let is_inside = at + 1 < longer.len() && !matches!(longer[at], 'x' | 'y' | 'z');
            (is_doubled && shorter.len() >= 2) || (is_inside && longer.len() >= 5)
        }
        _ => false,
    }
}
