//! Eigenvalues and null vectors of small dense matrices, by Givens rotations (Golub and Van Loan, chapter 7).

pub use num_complex::Complex64 as Complex;

/// A square matrix, as its rows.
pub type Matrix = Vec<Vec<Complex>>;

/// The QR iterations after which an eigenvalue is accepted although it has not converged.
const MAX_ITERATIONS: usize = 100;
/// Every so many QR iterations take an exceptional shift, since a symmetry can trap Wilkinson's shift in a cycle.
const EXCEPTIONAL_SHIFT_PERIOD: usize = 10;

/// The Givens rotation of the rows `row` and `row + 1` that takes (a, b) to (r, 0).
#[derive(Clone, Copy)]
struct Rotation {
    row: usize,
    a: Complex,
    b: Complex,
}

impl Rotation {
    /// Rotates two rows so as to zero the entry below `row` in `column`. Both rows must be zero to the left of that
    /// column.
    fn eliminate(matrix: &mut [Vec<Complex>], row: usize, column: usize) -> Self {
        let (a, b) = (matrix[row][column], matrix[row + 1][column]);
        let length = libm::hypot(a.norm(), b.norm());
        let (a, b) = if length > 0.0 { (a / length, b / length) } else { (Complex::ONE, Complex::ZERO) };
        let (upper, lower) = matrix.split_at_mut(row + 1);
        for (p, q) in upper[row].iter_mut().zip(&mut lower[0]).skip(column) {
            (*p, *q) = (a.conj() * *p + b.conj() * *q, a * *q - b * *p);
        }
        Self { row, a, b }
    }

    /// Applies the inverse rotation to the columns. That completes a similarity transform, which preserves the
    /// eigenvalues.
    fn apply_to_columns(self, matrix: &mut [Vec<Complex>]) {
        for entries in matrix {
            let (p, q) = (entries[self.row], entries[self.row + 1]);
            (entries[self.row], entries[self.row + 1]) =
                (p * self.a + q * self.b, q * self.a.conj() - p * self.b.conj());
        }
    }
}

fn largest_entry(matrix: &Matrix) -> f64 {
    matrix.iter().flatten().map(|entry| entry.l1_norm()).fold(0.0, f64::max)
}

/// Balances a matrix (Osborne, 1960): a diagonal similarity transform makes each row about as large as its column.
/// Otherwise rounding in large entries would swamp entries that have much smaller units.
pub fn balanced(mut matrix: Matrix) -> Matrix {
    for index in (0..matrix.len()).cycle().take(4 * matrix.len()) {
        let others = || (0..matrix.len()).filter(|other| *other != index);
        let row: f64 = others().map(|other| matrix[index][other].l1_norm()).sum();
        let factor = (others().map(|other| matrix[other][index].l1_norm()).sum::<f64>() / row).sqrt();
        for other in 0..if factor.is_normal() { matrix.len() } else { 0 } {
            if other != index {
                matrix[index][other] *= factor;
                matrix[other][index] /= factor;
            }
        }
    }
    matrix
}

/// The eigenvalues of a matrix, by the QR algorithm on its Hessenberg form, with Wilkinson's shift.
pub fn eigenvalues(mut matrix: Matrix) -> Vec<Complex> {
    let negligible = f64::EPSILON * largest_entry(&matrix);
    for column in 0..matrix.len() {
        for row in (column + 1..matrix.len() - 1).rev() {
            Rotation::eliminate(&mut matrix, row, column).apply_to_columns(&mut matrix);
        }
    }
    let mut found = Vec::new();
    let mut iterations = 0;
    while let Some(last) = matrix.len().checked_sub(1) {
        let corner = matrix[last][last];
        if last == 0 || matrix[last][last - 1].l1_norm() <= negligible || iterations == MAX_ITERATIONS {
            found.push(corner);
            matrix.pop();
            iterations = 0;
            continue;
        }
        iterations += 1;
        let half = (matrix[last - 1][last - 1] - corner) / 2.0;
        let product = matrix[last - 1][last] * matrix[last][last - 1];
        let root = (half * half + product).sqrt();
        let nearer = if (half + root).norm_sqr() < (half - root).norm_sqr() { half + root } else { half - root };
        let is_exceptional = iterations % EXCEPTIONAL_SHIFT_PERIOD == 0;
        let shift = corner + if is_exceptional { matrix[last][last - 1] * Complex::new(0.7, 0.4) } else { nearer };
        (0..=last).for_each(|row| matrix[row][row] -= shift);
        let rotations: Vec<Rotation> = (0..last).map(|row| Rotation::eliminate(&mut matrix, row, row)).collect();
        rotations.into_iter().for_each(|rotation| rotation.apply_to_columns(&mut matrix));
        (0..=last).for_each(|row| matrix[row][row] += shift);
    }
    found
}

/// The unit vector that a nearly singular matrix takes nearest to zero, by one step of inverse iteration.
pub fn null_vector(mut matrix: Matrix) -> Vec<Complex> {
    let size = matrix.len();
    let min_pivot = (f64::EPSILON * largest_entry(&matrix)).max(1e-100);
    for column in 0..size {
        (column..size - 1).rev().for_each(|row| _ = Rotation::eliminate(&mut matrix, row, column));
    }
    let mut vector = vec![Complex::ONE; size];
    for row in (0..size).rev() {
        let known: Complex = (row + 1..size).map(|column| matrix[row][column] * vector[column]).sum();
        let pivot = if matrix[row][row].l1_norm() > min_pivot { matrix[row][row] } else { min_pivot.into() };
        vector[row] = (vector[row] - known) / pivot;
        let length = vector.iter().map(Complex::norm_sqr).sum::<f64>().sqrt();
        vector.iter_mut().for_each(|entry| *entry /= length);
    }
    vector
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cyclic_shift_has_the_roots_of_unity_and_their_waves() {
        let shift = |less: Complex| -> Matrix {
            let entry = |row: usize, column| {
                Complex::from(f64::from(column == (row + 1) % 7)) - less * f64::from(row == column)
            };
            (0..7).map(|row| (0..7).map(|column| entry(row, column)).collect()).collect()
        };
        let found = eigenvalues(shift(Complex::ZERO));
        for turn in 0..7 {
            let root = Complex::cis(std::f64::consts::TAU * f64::from(turn) / 7.0);
            assert!(found.iter().any(|value| (value - root).norm() < 1e-13), "{root} in {found:?}");
            let wave = null_vector(shift(root));
            assert!(wave.windows(2).all(|pair| (pair[1] - pair[0] * root).norm() < 1e-13));
        }
    }
}
