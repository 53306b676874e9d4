//! Warnings about formulas that are valid, but that their writer may well have meant otherwise.

use super::spelling::is_same_name;
use super::syntax::{self, Expression, ExpressionKind, Statement, SyntaxError};
use super::tokens::{Located, Token, tokenize};

/// Finds a `//` comment whose text could be a divisor, as in Python's floor division. `is_known` says whether a name
/// has a value.
pub fn division_in_comment(text: &str, is_known: &dyn Fn(&str) -> bool) -> Option<SyntaxError> {
    let tokens = tokenize(text).ok()?;
    tokens.windows(2).find_map(|pair| {
        let [Located { token: before, .. }, Located { column, token: Token::Comment(words) }] = pair else {
            return None;
        };
        let follows_value =
            matches!(before, Token::Number(_) | Token::Name(_) | Token::Exponent(_) | Token::Symbol(")" | "°"));
        let divisor = syntax::expression(words.split(';').next()?).ok().filter(|_| follows_value)?;
        let message = "// starts a comment, so the rest of its line is ignored. To divide and round down, write \
                       floor(a / b). For a comment, write #.";
        names(&divisor).into_iter().all(is_known).then(|| SyntaxError { column: *column, message: message.into() })
    })
}

/// Finds an `e` that is not the base of a power, and so is more likely a charge or an eccentricity than Euler's number.
pub fn lone_e(text: &str) -> Option<SyntaxError> {
    let tokens = tokenize(text).ok()?;
    let is_name = |index: usize, name: &str| matches!(&tokens[index].token, Token::Name(found) if found == name);
    let is_base = |index: usize| {
        matches!(tokens[index + 1].token, Token::Symbol("^") | Token::Exponent(_))
            || (index >= 2 && is_name(index - 2, "pow"))
    };
    let index = (0..tokens.len()).find(|&index| is_name(index, "e") && !is_base(index))?;
    let message = "e is Euler's number, 2.718. For the elementary charge write 1.602176634e-19, or add a parameter \
                   named e. For Euler's number, write exp(1).";
    Some(SyntaxError { column: tokens[index].column, message: message.into() })
}

/// A variable that a statement sets and nothing reads.
pub struct UnusedVariable {
    /// The index of the statement.
    pub line: usize,
    /// The position of the name in the statement's text.
    pub column: usize,
    pub name: String,
}

/// Finds the variables that are set and never read afterwards, by liveness analysis. The names in `results` count as
/// read.
pub fn unused_names(statements: &[Statement], results: &[&str]) -> Vec<UnusedVariable> {
    let mut read: Vec<&str> = results.into();
    // A name in `previous` is read by the next step, wherever in this step it is set.
    for statement in statements {
        for tree in statement.condition.iter().chain(statement.assignments.iter().map(|assignment| &assignment.value)) {
            tree.visit(&mut |part| match &part.kind {
                ExpressionKind::Call(function, arguments) if function == "previous" => {
                    read.extend(arguments.first().into_iter().flat_map(names))
                }
                _ => {}
            });
        }
    }
    let mut unused = Vec::new();
    for (line, statement) in statements.iter().enumerate().rev() {
        for assignment in statement.assignments.iter().rev() {
            let target = without_axis(&assignment.target);
            if !read.iter().any(|name| is_same_name(without_axis(name), target)) {
                unused.push(UnusedVariable { line, column: assignment.column, name: target.to_owned() });
                // One warning for each name is enough.
                read.push(target);
            }
            read.extend(names(&assignment.value));
        }
        read.extend(statement.condition.iter().flat_map(names));
    }
    unused.reverse();
    unused
}

fn without_axis(name: &str) -> &str {
    name.split('.').next().unwrap_or_default()
}

/// The names that an expression reads, apart from those of functions.
fn names(tree: &Expression) -> Vec<&str> {
    let mut names = Vec::new();
    tree.visit(&mut |part| {
        if let ExpressionKind::Name(name) = &part.kind {
            names.push(name.as_str());
        }
    });
    names
}
