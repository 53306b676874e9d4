use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::f64::consts::PI;

fn parse(text: &str) -> Result<Formula> {
    Formula::parse(text, &["x", "y"], &Parameters(vec![("stiffness".into(), 3.0)]))
}

fn value(text: &str, at: [f64; 2]) -> f64 {
    parse(text).unwrap().program().values::<1>(&|input| at[input])[0]
}

#[test]
fn operators_bind_as_in_a_textbook() {
    for (text, expected) in [
        ("1 + x * y", 7.0),
        ("-x^2", -4.0),
        ("x^y^2", 512.0),
        ("x**-1", 0.5),
        ("12 / x / y", 2.0),
        ("1 - x - y", -4.0),
        ("−x × y² · stiffness", -54.0),
        ("1.5e1 + .5 + 2E-1 # a remark", 15.7),
        ("180° + 0 * π", PI),
        ("180º – 90˚ — 0", PI / 2.0),
        ("x⁻² + 10⁻¹ ⋅ y¹⁰ ÷ y⁺⁹ + 2e−1", 0.75),
        ("√x² * y + √(x + 7) ∕ y - √√16", 5.0),
        ("（ｘ ＋ １．５）＊２\u{200b}", 7.0),
        ("x # two\n - y // and three\r\n + 10", 9.0),
        ("arcsin(1) + arccos(0) + 4 * arctan(1) - 4 * arctan2(x, x)", PI),
        ("arsinh(sinh(x)) + arccosh(cosh(y)) + artanh(tanh(0.5))", 5.5),
        ("log10(1000) + log2(8) + round(2.5) + round(-2.5) + round(2.4) + ceil(0.2) + ceil(-0.2)", 9.0),
        ("x < y and not y <= x or 0", 1.0),
        ("if(x >= y, 10, 20)", 20.0),
        ("mod(-1, y) + floor(2.7) + sign(-x) + max(x, y)", 6.0),
        ("length(cross(vec(x, 0, 0), vec(0, y, 0))) + dot(vec(1, 1, 1), vec(x, y, 0)) + (2 * vec(x, y, 0)).y", 17.0),
    ] {
        assert!((value(text, [2.0, 3.0]) - expected).abs() < 1e-14, "{text}");
    }
}

#[test]
fn derivatives_match_finite_differences() {
    let unary =
        Unary::ALL.iter().map(|(name, _)| format!("{name}({})", if *name == "acosh" { "x + y" } else { "x * y" }));
    let binary = Binary::ALL.iter().filter(|(name, _)| !name.is_empty()).map(|(name, _)| format!("{name}(y, x * y)"));
    let others = ["x / y - y", "(-x)^3", "if(x < y, x * x, y)", "1 / hypot(x, y)"].map(String::from);
    for text in unary.chain(binary).chain(others) {
        for input in 0..2 {
            let at = [0.3, 1.7];
            let h = 1e-6;
            let mut formula = parse(&text).unwrap();
            let moved = |by: f64| value(&text, [0, 1].map(|index| at[index] + if index == input { by } else { 0.0 }));
            formula.root = formula.graph.derivative(formula.root, input);
            let [slope] = formula.program().values(&|index| at[index]);
            assert!((slope - (moved(h) - moved(-h)) / (2.0 * h)).abs() < 1e-7, "{text} by input {input}");
        }
    }
}

#[test]
fn square_of_a_distance_has_no_slope_at_its_centre() {
    let mut formula = parse("hypot(x, y)^2").unwrap();
    formula.root = formula.graph.derivative(formula.root, 0);
    assert_eq!(formula.program().values(&|_| 0.0), [0.0]);
}

#[test]
fn program_gives_each_row_of_an_array_its_own_value() {
    let mut results = Vec::<f64>::new();
    let read = |input: usize, first: usize, out: &mut [f64]| {
        out.iter_mut().zip(first..).for_each(|(out, row)| *out = (row * (input + 1)) as f64);
    };
    parse("x * y + 1").unwrap().program().run(5..200, &read, &mut |block| results.extend(block.result(0)));
    assert_eq!(results, (5..200).map(|row| f64::from(2 * row * row + 1)).collect::<Vec<f64>>());
}

#[test]
fn mistakes_point_at_their_column() {
    let deep = "(".repeat(40) + "1" + &")".repeat(40);
    let long = "1+".repeat(5000) + "1";
    for (text, column, words) in [
        ("2 * stifness", 5, "Did you mean \"stiffness\"?"),
        ("π·sinn(x)", 3, "Did you mean \"sin\"?"),
        ("log(x)", 1, "ln for the natural logarithm, or log10"),
        ("2x", 2, "needs a *"),
        ("x(1 + y)", 1, "needs a *"),
        ("1,5 * x", 2, "decimal sign"),
        ("1 000", 3, "no spaces"),
        ("(7 // 2)", 9, "// starts a comment"),
        ("sin⁻¹(x)", 1, "asin(x) for an inverse"),
        ("x⁻", 2, "not a number"),
        ("(x + 1", 7, "expected \")\""),
        ("x + ", 5, "found the end"),
        ("x = 1", 3, "=="),
        ("0 < x < 1", 7, "do not chain"),
        ("min(x)", 1, "takes 2"),
        ("sin", 1, "is a function"),
        ("x $ y", 3, "no meaning"),
        ("1e999", 1, "not a number"),
        ("vec(1, 2, 3) + 1", 14, "cannot be added"),
        (&deep, 34, "nested"),
        (&long, 10_001, "10000 characters"),
    ] {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.starts_with(&format!("column {column}: ")) && message.contains(words), "{text}: {message}");
    }
    assert!(parse("x + z").unwrap_err().to_string().ends_with("\n  x + z\n      ^"));
}

#[test]
fn hints_suggest_the_fix_for_a_typo_and_never_another_quantity() {
    let ids = ["m1", "omega", "v_max", "vmax", "radius_a", "theta", "angle", "g", "ball_mass"];
    let parameters = Parameters(ids.map(|id| (id.into(), 1.0)).into());
    let message = |text: &str| Formula::parse(text, &["x", "t", "m", "vx"], &parameters).unwrap_err().to_string();
    let names =
        "h T G M m2 m12 Omega omega0 v_min vxmax radius_b radius beta ax ball mass2 time_constant timestep position";
    let functions = "sinc cot sec cosec exp2 sqr log log3 lg step normalize cbrt trunc fabs erf minus arccot";
    for text in names.split(' ').map(String::from).chain(functions.split(' ').map(|name| format!("{name}(x)"))) {
        assert!(!message(&text).contains("Did you mean"), "{}", message(&text));
    }
    for (text, meant) in
        [("angel", "angle"), ("omga", "omega"), ("thetta", "theta"), ("time", "t"), ("mass", "m"), ("cso(x)", "cos")]
    {
        assert!(message(text).contains(&format!("Did you mean \"{meant}\"?")), "{}", message(text));
    }
    let hidden = Formula::parse("mass", &["m"], &Parameters(vec![("m".into(), 1.0)])).unwrap_err();
    assert!(!hidden.to_string().contains("Did you mean"), "{hidden}");
}

#[test]
fn longest_formula_needs_little_stack() {
    let sum = "x+".repeat(crate::base::limits::TEXT_LENGTH / 2 - 1) + "x";
    let thread = std::thread::Builder::new().stack_size(128 << 10).spawn(move || value(&sum, [2.0, 0.0]));
    assert_eq!(thread.unwrap().join().unwrap(), 10_000.0);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), cases: 3000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_is_read_or_refused(text in r"(x|y|1|0|\.|e|°|²|⁻|√|#|//|\n|−|é|vec\(|if\(|min\(|not | and |[-+*/^<=(),:; ]){0,14}") {
        _ = syntax::statement(&text).map(|statement| ambiguity::unused_names(&[statement], &[]));
        _ = (ambiguity::lone_e(&text), ambiguity::division_in_comment(&text, &|_| true));
        if let Ok(mut formula) = parse(&text) {
            formula.root = formula.graph.derivative(formula.root, 0);
            formula.program().values::<1>(&|_| 0.5);
        }
    }
}
