//! Eigenvalues and null vectors of small dense matrices, by plane rotations (Golub and Van Loan, chapter 7).

pub use num_complex::Complex64 as Complex;

/// A square matrix, as its rows.
pub type Matrix = Vec<Vec<Complex>>;

/// The rotation of two neighbouring rows that turns (a, b) into (r, 0).
#[derive(Clone, Copy)]
struct Rotation {
    row: usize,
    a: Complex,
    b: Complex,
}

impl Rotation {
    /// Clears the entry below `row` in `column`, where all entries left of that column are zero in both rows.
    fn clear(matrix: &mut [Vec<Complex>], row: usize, column: usize) -> Self {
        let (a, b) = (matrix[row][column], matrix[row + 1][column]);
        let length = libm::hypot(a.norm(), b.norm());
        let (a, b) = if length > 0.0 { (a / length, b / length) } else { (Complex::ONE, Complex::ZERO) };
        let (upper, lower) = matrix.split_at_mut(row + 1);
        for (p, q) in upper[row].iter_mut().zip(&mut lower[0]).skip(column) {
            (*p, *q) = (a.conj() * *p + b.conj() * *q, a * *q - b * *p);
        }
        Self { row, a, b }
    }

    /// Does its inverse to the columns, which together with the rows' turn keeps the eigenvalues.
    fn complete(self, matrix: &mut [Vec<Complex>]) {
        for entries in matrix {
            let (p, q) = (entries[self.row], entries[self.row + 1]);
            (entries[self.row], entries[self.row + 1]) =
                (p * self.a + q * self.b, q * self.a.conj() - p * self.b.conj());
        }
    }
}

fn largest(matrix: &Matrix) -> f64 {
    matrix.iter().flatten().map(|entry| entry.l1_norm()).fold(0.0, f64::max)
}

/// A matrix with the same eigenvalues, in which each row is about as large as its column (Osborne, 1960). Entries in
/// very different units would otherwise drown each other in rounding.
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

/// The QR algorithm, on the Hessenberg form and with Wilkinson's shift.
pub fn eigenvalues(mut matrix: Matrix) -> Vec<Complex> {
    let negligible = f64::EPSILON * largest(&matrix);
    for column in 0..matrix.len() {
        for row in (column + 1..matrix.len() - 1).rev() {
            Rotation::clear(&mut matrix, row, column).complete(&mut matrix);
        }
    }
    let (mut found, mut sweeps) = (Vec::new(), 0);
    while let Some(last) = matrix.len().checked_sub(1) {
        let corner = matrix[last][last];
        if last == 0 || matrix[last][last - 1].l1_norm() <= negligible || sweeps == 100 {
            found.push(corner);
            matrix.pop();
            sweeps = 0;
            continue;
        }
        sweeps += 1;
        let (half, product) =
            ((matrix[last - 1][last - 1] - corner) / 2.0, matrix[last - 1][last] * matrix[last][last - 1]);
        let root = (half * half + product).sqrt();
        let nearer = if (half + root).norm_sqr() < (half - root).norm_sqr() { half + root } else { half - root };
        // A symmetry can hold the sweeps in a cycle, which an odd shift now and then breaks.
        let shift = corner + if sweeps % 10 == 0 { matrix[last][last - 1] * Complex::new(0.7, 0.4) } else { nearer };
        (0..=last).for_each(|row| matrix[row][row] -= shift);
        let rotations: Vec<Rotation> = (0..last).map(|row| Rotation::clear(&mut matrix, row, row)).collect();
        rotations.into_iter().for_each(|rotation| rotation.complete(&mut matrix));
        (0..=last).for_each(|row| matrix[row][row] += shift);
    }
    found
}

/// The unit vector that a nearly singular matrix takes nearest to zero, by one step of inverse iteration.
pub fn null_vector(mut matrix: Matrix) -> Vec<Complex> {
    let (size, least) = (matrix.len(), (f64::EPSILON * largest(&matrix)).max(1e-100));
    for column in 0..size {
        (column..size - 1).rev().for_each(|row| _ = Rotation::clear(&mut matrix, row, column));
    }
    let mut vector = vec![Complex::ONE; size];
    for row in (0..size).rev() {
        let known: Complex = (row + 1..size).map(|column| matrix[row][column] * vector[column]).sum();
        let pivot = if matrix[row][row].l1_norm() > least { matrix[row][row] } else { least.into() };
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
