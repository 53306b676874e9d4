//! Pressure that is solved for, so that a step need not follow sound.
//!
//! Each particle takes the pressure of the fullness that it will have at the end of the step, which all the pressures change.
//! With the pairs frozen that is linear, but for the floor at zero. It is implicit incompressible SPH (Ihmsen and others, 2014)
//! with the fluid's own compliance on the diagonal. Jacobi sweeps with momentum solve it, from the last step's pressures.
//!
//! In the units of the [`sums`], with g = f·d for a pair, b for a wall, and u a particle's move in the step,
//!
//! ```text
//! force      Fᵢ = Σ (Pᵢ + Pⱼ)·g + Pᵢ·b
//! fullness   φᵢ′ = φᵢ − Σ g·(uᵢ − uⱼ) − b·(uᵢ − u of the wall)
//! pressure   Pᵢ = (φᵢ′ − φ at rest) / compliance
//! ```

use super::barriers::{Barrier, Surroundings};
use super::evaluation::Room;
use super::neighbours::{Neighbours, gather, spread};
use super::sums::react;
use super::{FluidDomain, Kernel};
use crate::base::math::{Number, Quad, Real, Vec3, fourfold, row, total, unrow};
use crate::dynamics::forces::{Response, Stage};

/// How much of the last step's pressure a solve starts from. All of it would feed the ringing that is left by stopping early.
pub const WARMTH: f64 = 0.9;
/// How much of a sweep's change the next carries on, unless it went too far.
const MOMENTUM: f64 = 0.5;
/// The sweeps end when the mean error of the fullness is this part of signal²/k, which is the compression to be expected.
const TOLERANCE: f64 = 0.04;
const MOST_SWEEPS: usize = 40;

#[derive(Default)]
pub struct Solver<R: Real> {
    /// g, for each batch of neighbours.
    gradients: Vec<Vec3<R::Quad>>,
    /// By row: Σg + b, and then Σg².
    exposure: Vec<R::Quad>,
    particles: Vec<Particle<R>>,
    moves: Vec<R::Quad>,
    /// By row: how far φ′ will be over its rest, and the change of P and of F in a sweep.
    excess: Vec<R>,
    changes: Vec<R>,
    pushes: Vec<R::Quad>,
    leans: Vec<Lean<R>>,
    /// The last stands for all that does not yield.
    spheres: Vec<Yielding<R>>,
}

#[derive(Clone, Copy)]
struct Particle<R> {
    /// Its move for each unit of force.
    ease: R,
    compliance: R,
    /// What a sweep adds to P for each unit of error in the fullness, and the least P.
    gain: R,
    floor: R,
    /// φ′ less its rest, if only the walls moved.
    excess: R,
}

/// A particle against a barrier.
struct Lean<R: Real> {
    row: usize,
    sphere: usize,
    gradient: R::Quad,
}

/// A sphere's move, beyond that of its present velocity.
#[derive(Clone, Copy, Default)]
struct Yielding<R: Real> {
    moved: R::Quad,
    push: R::Quad,
    ease: R,
    /// Σ|b| over the particles that lean on it.
    borne: f64,
}

struct Proposal {
    /// The mean over the particles of how far their fullness is from that of their pressure.
    error: f64,
    /// How fast the energy falls along it.
    descent: f64,
}

impl FluidDomain {
    /// Corrects the room's pressures, and the forces of its pairs. The `response` has the other accelerations so far.
    pub(super) fn settle<R: Real>(
        &self,
        around: Surroundings,
        stage: &Stage<R>,
        step: f64,
        response: &Response<R>,
        room: &mut Room<R>,
    ) {
        self.pose(around, stage, step, response, room);
        let Room { neighbours, forces, solver, .. } = room;
        let expected =
            self.liquids.iter().fold(1.0 / 64.0, |least, own| (own.signal / own.pressure.stiffness).min(least));
        let mut momentum = 0.0;
        for _ in 0..MOST_SWEEPS {
            solver.foresee(neighbours);
            let Proposal { error, descent } = solver.propose(&neighbours.rows, R::of(momentum));
            let curvature = solver.push(neighbours);
            // The pressures minimise a convex energy. Going no further than lowers it, the sweeps cannot diverge.
            let share = if curvature > 0.0 { (descent / curvature).clamp(0.0, 1.0) } else { 0.0 };
            solver.adopt(R::of(share), &mut neighbours.rows, forces);
            momentum = if share < 0.5 { 0.0 } else { MOMENTUM };
            if error < TOLERANCE * expected {
                break;
            }
        }
        // The walls add their own, since they keep books of it.
        solver
            .leans
            .iter()
            .for_each(|lean| forces[lean.row] = forces[lean.row] - lean.force(neighbours.rows[lean.row].lanes()[3]));
    }

    fn pose<R: Real>(
        &self,
        around: Surroundings,
        stage: &Stage<R>,
        step: f64,
        response: &Response<R>,
        room: &mut Room<R>,
    ) {
        let Room { names, neighbours, fullness, motion, forces, barriers, touches, solver, .. } = room;
        link(self.kernel, neighbours, &mut solver.gradients, &mut solver.exposure);
        let Solver { exposure, particles, moves, changes, leans, spheres, .. } = solver;
        let unit = self.liquids[0].mass;
        let per_speed = step / (self.full_weight * self.support);
        let ease = |mass: f64| per_speed * step * unit / mass;
        let gained = |slot: usize| {
            let [x, y, z] = response.acceleration.each_ref().map(|column| column[slot - stage.slots.start]);
            R::Quad::from_lanes([x, y, z, R::ZERO]) * R::Quad::constant(step * per_speed)
        };

        particles.clear();
        moves.clear();
        for (index, &(slot, liquid)) in names.iter().enumerate() {
            let (liquid, fullness) = (&self.liquids[liquid as usize], fullness[index].to_f64());
            let (rest, ease) = (liquid.pressure.rest_density / liquid.density, R::of(ease(liquid.mass)));
            particles.push(Particle {
                ease,
                compliance: R::of(1.0 / (liquid.firmness(fullness) * self.per_load())),
                gain: R::ZERO,
                floor: R::of(if liquid.pressure.may_be_negative { f64::NEG_INFINITY } else { 0.0 }),
                excess: R::of(fullness - rest),
            });
            moves.push(
                motion[index] * R::Quad::constant(per_speed) + gained(slot as usize) + forces[index] * fourfold(ease),
            );
        }
        moves.push(Default::default());
        changes.clear();
        changes.resize(moves.len(), R::ZERO);

        spheres.clear();
        spheres.extend(barriers.spheres.iter().map(|sphere| match sphere.slot {
            slot if stage.slots.contains(&slot) => Yielding {
                moved: gained(slot),
                ease: R::of(ease(stage.points.mass[slot].to_f64())),
                ..Yielding::default()
            },
            _ => Yielding::default(),
        }));
        spheres.push(Yielding::default());
        leans.clear();
        for touch in touches.iter() {
            let (index, steepness) = (touch.row as usize, -touch.slope() * self.full_weight);
            let sphere = if let Barrier::Sphere(sphere) = touch.barrier { sphere as usize } else { spheres.len() - 1 };
            let carried = barriers.velocity(around, touch.barrier, unrow::<R>(neighbours.rows[index]) * self.support);
            let lean = Lean { row: index, sphere, gradient: row::<R>(touch.lie.normal * steepness) };
            particles[index].excess += R::of(steepness * touch.lie.normal.dot(carried) * per_speed);
            exposure[index] = exposure[index] + lean.gradient;
            spheres[sphere].borne += steepness.abs();
            let (force, own) = (lean.force(neighbours.rows[index].lanes()[3]), &mut spheres[sphere]);
            (forces[index], moves[index]) =
                (forces[index] + force, moves[index] + force * fourfold(particles[index].ease));
            own.moved = own.moved - force * fourfold(own.ease);
            leans.push(lean);
        }

        // Each particle reckons that a sphere yields to all those around it at once.
        for Lean { row, sphere, gradient } in leans.iter() {
            let Yielding { ease, borne, .. } = spheres[*sphere];
            if ease > R::ZERO {
                particles[*row].gain += ease * R::of(borne * unrow::<R>(*gradient).length());
            }
        }
        let easiest = R::of(self.liquids.iter().map(|liquid| ease(liquid.mass)).fold(0.0, f64::max));
        for (own, exposure) in particles.iter_mut().zip(exposure.iter()) {
            let [x, y, z, squares] = exposure.lanes();
            let diagonal = own.gain + own.ease * (x * x + y * y + z * z) + easiest * squares;
            own.gain = R::ONE / (diagonal + own.compliance);
        }
    }
}

impl<R: Real> Lean<R> {
    #[inline(always)]
    fn force(&self, pressure: R) -> R::Quad {
        self.gradient * fourfold(pressure)
    }
}

#[inline(never)]
fn link<R: Real>(
    kernel: Kernel,
    neighbours: &Neighbours<R>,
    gradients: &mut Vec<Vec3<R::Quad>>,
    exposure: &mut Vec<R::Quad>,
) {
    let (rows, flip) = (&neighbours.rows[..], R::Quad::from_lanes([R::ONE, R::ONE, R::ONE, -R::ONE]));
    gradients.clear();
    exposure.clear();
    exposure.resize(rows.len(), Default::default());
    for row in 0..rows.len() - 1 {
        let (place, mut sum) = (spread::<R>(rows[row]).0, R::Quad::default());
        for four in neighbours.of(row) {
            let offset = place - gather::<R>(rows, four).0;
            let gradient = offset * kernel.slope(offset.length_squared().square_root());
            sum = sum + react::<R>(exposure, four, gradient, R::Quad::default() - gradient.length_squared());
            gradients.push(gradient);
        }
        exposure[row] = exposure[row] + sum * flip;
    }
}

impl<R: Real> Solver<R> {
    /// Finds the `excess` that the moves would leave.
    #[inline(never)]
    fn foresee(&mut self, neighbours: &Neighbours<R>) {
        let Self { gradients, particles, moves, excess, leans, spheres, .. } = self;
        excess.clear();
        excess.extend(particles.iter().map(|own| own.excess));
        excess.push(R::ZERO);
        let (excess, mut gradients) = (&mut excess[..moves.len()], gradients.iter());
        for row in 0..particles.len() {
            let (own, mut sum) = (spread::<R>(moves[row]).0, R::Quad::default());
            for (four @ &[a, b, c, d], &gradient) in neighbours.of(row).iter().zip(&mut gradients) {
                let parting = (own - gather::<R>(moves, four).0).dot(gradient);
                let [first, second, third, fourth] = parting.lanes();
                excess[a as usize] -= first;
                excess[b as usize] -= second;
                excess[c as usize] -= third;
                excess[d as usize] -= fourth;
                sum = sum + parting;
            }
            excess[row] -= R::of(total::<R>(sum));
        }
        for lean in leans {
            excess[lean.row] -= R::of(total::<R>((moves[lean.row] - spheres[lean.sphere].moved) * lean.gradient));
        }
    }

    /// Finds the `changes` of a Jacobi sweep, with some of the last sweep's carried on.
    #[inline(never)]
    fn propose(&mut self, rows: &[R::Quad], momentum: R) -> Proposal {
        let (mut error, mut descent) = (R::ZERO, R::ZERO);
        for (((own, &excess), row), change) in self.particles.iter().zip(&self.excess).zip(rows).zip(&mut self.changes)
        {
            let pressure = row.lanes()[3];
            let residual = excess - own.compliance * pressure;
            *change = (own.gain * residual + momentum * *change).larger(own.floor - pressure);
            // One that is thin and has no pressure left to lose is as it should be.
            let open = residual.larger((own.floor - pressure) / own.gain);
            error += open.larger(-open);
            descent += residual * *change;
        }
        Proposal { error: error.to_f64() / self.particles.len().max(1) as f64, descent: descent.to_f64() }
    }

    /// Finds the forces of those changes. Returns the energy's second derivative along them.
    #[inline(never)]
    fn push(&mut self, neighbours: &Neighbours<R>) -> f64 {
        let Self { gradients, particles, changes, pushes, leans, spheres, .. } = self;
        pushes.clear();
        pushes.resize(changes.len(), Default::default());
        let (pushes, mut gradients) = (&mut pushes[..changes.len()], gradients.iter());
        for row in 0..particles.len() {
            let (own, mut sum) = (fourfold(changes[row]), R::Quad::default());
            for (four @ &[a, b, c, d], &gradient) in neighbours.of(row).iter().zip(&mut gradients) {
                let others = [changes[a as usize], changes[b as usize], changes[c as usize], changes[d as usize]];
                sum =
                    sum + react::<R>(pushes, four, gradient * (own + R::Quad::from_lanes(others)), Default::default());
            }
            pushes[row] = pushes[row] + sum;
        }
        spheres.iter_mut().for_each(|sphere| sphere.push = Default::default());
        for lean in leans {
            let (force, sphere) = (lean.force(changes[lean.row]), &mut spheres[lean.sphere]);
            (pushes[lean.row], sphere.push) = (pushes[lean.row] + force, sphere.push - force);
        }
        let (mut moving, mut yielding) = (R::Quad::default(), R::ZERO);
        for ((own, &push), &change) in particles.iter().zip(pushes.iter()).zip(changes.iter()) {
            moving = moving + push * fourfold(own.ease) * push;
            yielding += change * own.compliance * change;
        }
        moving = spheres.iter().fold(moving, |sum, own| sum + own.push * fourfold(own.ease) * own.push);
        total::<R>(moving) + yielding.to_f64()
    }

    /// Makes a share of the changes.
    #[inline(never)]
    fn adopt(&mut self, share: R, rows: &mut [R::Quad], forces: &mut [R::Quad]) {
        for (index, own) in self.particles.iter().enumerate() {
            let (push, [x, y, z, pressure]) = (self.pushes[index] * fourfold(share), rows[index].lanes());
            self.changes[index] = self.changes[index] * share;
            rows[index] = Quad::from_lanes([x, y, z, pressure + self.changes[index]]);
            (self.moves[index], forces[index]) = (self.moves[index] + push * fourfold(own.ease), forces[index] + push);
        }
        self.spheres.iter_mut().for_each(|own| own.moved = own.moved + own.push * fourfold(own.ease * share));
    }
}
