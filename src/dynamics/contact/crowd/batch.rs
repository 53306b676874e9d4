//! Four contacts that share no body, solved in one SIMD operation. Each vector of a body is one row of four numbers, so
//! a 4 × 4 transpose gathers it from four bodies, and another scatters the impulses.

use super::law::{Extra, Fit, Seed, Touch};
use crate::base::math::{Number, Quad, Real, Vec3, fourfold};

#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Body<R: Real> {
    pub velocity: R::Quad,
    /// The angular velocity times the radius.
    pub spin: R::Quad,
    /// How far it has moved since the step began.
    pub shift: R::Quad,
    /// The changes in those first two that a unit impulse at its surface gives.
    pub lightness: R,
    pub nimbleness: R,
    pub inverse_radius: R,
    pub is_touched: bool,
    /// The velocity and the spin when the sub-step began.
    pub before: [R::Quad; 2],
    /// How far its surface has turned, and how far it moved before any overlap was undone.
    pub turn: R::Quad,
    pub travel: R::Quad,
}

#[derive(Clone, Copy, Default)]
pub struct Batch<R: Real> {
    /// Each contact's first body, and each one's second.
    pub rows: [[u32; 4]; 2],
    pub touch: Touch<R::Quad>,
}

/// Some vector of each pair of bodies.
macro_rules! gather {
    ($rows:ident, $bodies:ident, |$a:ident, $b:ident| $row:expr) => {{
        let [x, y, z, _] = Quad::<R>::transposed([
            gather!(0, $rows, $bodies, $a, $b, $row),
            gather!(1, $rows, $bodies, $a, $b, $row),
            gather!(2, $rows, $bodies, $a, $b, $row),
            gather!(3, $rows, $bodies, $a, $b, $row),
        ]);
        Vec3::<R::Quad>::new(x, y, z)
    }};
    ($lane:literal, $rows:ident, $bodies:ident, $a:ident, $b:ident, $row:expr) => {{
        let ($a, $b) = (&$bodies[$rows[0][$lane] as usize], &$bodies[$rows[1][$lane] as usize]);
        $row
    }};
}

/// Does something to each of the eight bodies, with its contact's lane. The sign is `+` for a first body.
macro_rules! scatter {
    ($rows:ident, $bodies:ident, |$body:ident, $lane:ident, $sign:ident| $action:expr) => {
        scatter!($rows, $bodies, $body, $lane, $sign, $action; 0 1 2 3)
    };
    ($rows:ident, $bodies:ident, $body:ident, $lane:ident, $sign:ident, $action:expr; $($each:literal)+) => {{$(
        let ($body, $lane, $sign) = (&mut $bodies[$rows[0][$each] as usize], $each, <R::Quad as std::ops::Add>::add);
        $action;
        let ($body, $lane, $sign) = (&mut $bodies[$rows[1][$each] as usize], $each, <R::Quad as std::ops::Sub>::sub);
        $action;
    )+}};
}

#[inline(always)]
pub fn in_rows<R: Real>(Vec3 { x, y, z }: Vec3<R::Quad>) -> [R::Quad; 4] {
    Quad::transposed([x, y, z, Number::constant(0.0)])
}

#[inline(always)]
fn give<R: Real>(rows: [[u32; 4]; 2], bodies: &mut [Body<R>], impulse: Vec3<R::Quad>, normal: Vec3<R::Quad>) {
    let (impulses, turns) = (in_rows::<R>(impulse), in_rows::<R>(impulse.cross(normal)));
    scatter!(rows, bodies, |body, lane, signed| {
        body.velocity = signed(body.velocity, impulses[lane] * fourfold(body.lightness));
        body.spin = body.spin + turns[lane] * fourfold(body.nimbleness);
    });
}

#[inline(never)]
fn give_turn<R: Real>(rows: [[u32; 4]; 2], bodies: &mut [Body<R>], impulse: Vec3<R::Quad>) {
    let turns = in_rows::<R>(impulse);
    scatter!(rows, bodies, |body, lane, signed| {
        body.spin = signed(body.spin, turns[lane] * fourfold(body.nimbleness * body.inverse_radius))
    });
}

impl<R: Real> Batch<R> {
    /// Gives the bodies the impulses that it has to start with.
    #[inline(always)]
    pub fn warm(&self, extra: Option<&Extra<R::Quad>>, bodies: &mut [Body<R>]) {
        give(self.rows, bodies, self.touch.impulse(), self.touch.normal);
        if let Some(extra) = extra {
            give_turn(self.rows, bodies, extra.roll);
        }
    }

    /// Improves the impulses of some batches that share no body. Each stage is a loop of its own, short enough for the
    /// processor to work on several batches at once. `room` has a place for each.
    #[inline(always)]
    pub fn press(
        batches: &mut [Self],
        extras: &[Extra<R::Quad>],
        bodies: &mut [Body<R>],
        room: &mut [[Vec3<R::Quad>; 2]],
    ) {
        let room = &mut room[..batches.len()];
        for index in 0..room.len() {
            let rows = batches[index].rows;
            room[index][0] = gather!(rows, bodies, |a, b| a.velocity - b.velocity);
            room[index][1] = gather!(rows, bodies, |a, b| a.spin + b.spin);
        }
        for ([velocity, _], extra) in room.iter_mut().zip(extras) {
            *velocity = *velocity - extra.drift;
        }
        for index in 0..room.len() {
            room[index] = batches[index].touch.press(room[index][0], room[index][1]);
        }
        for index in 0..room.len() {
            room[index][0] = room[index][0] + batches[index].touch.rub(room[index][1]);
        }
        for index in 0..room.len() {
            give(batches[index].rows, bodies, room[index][0], batches[index].touch.normal);
        }
    }

    pub fn brake(&self, extra: &mut Extra<R::Quad>, bodies: &mut [Body<R>]) {
        let rows = self.rows;
        let twist =
            gather!(rows, bodies, |a, b| a.spin * fourfold(a.inverse_radius) - b.spin * fourfold(b.inverse_radius));
        give_turn(rows, bodies, self.touch.brake(extra, twist));
    }

    #[inline(always)]
    pub fn part(&mut self, fit: &Fit<R::Quad>, bodies: &mut [Body<R>]) {
        let rows = self.rows;
        let pushes = in_rows::<R>(self.touch.part(fit, gather!(rows, bodies, |a, b| a.shift - b.shift)));
        scatter!(rows, bodies, |body, lane, signed| body.shift =
            signed(body.shift, pushes[lane] * fourfold(body.lightness)));
    }
}

/// Four contacts' seeds, each in rows of four numbers that a transpose turns into a batch's.
#[derive(Clone, Copy, Default)]
pub struct Seeds<R: Real>([[R::Quad; 4]; 3]);

impl<R: Real> Seeds<R> {
    #[inline(always)]
    pub fn set(
        &mut self,
        lane: usize,
        Seed { offset, clearance, lightness, nimbleness, friction, push, grip }: Seed<R>,
    ) {
        self.0[0][lane] = Quad::from_lanes([offset.x, offset.y, offset.z, clearance]);
        self.0[1][lane] = Quad::from_lanes([lightness, nimbleness, friction, push]);
        self.0[2][lane] = Quad::from_lanes([grip.x, grip.y, grip.z, R::ZERO]);
    }

    #[inline(always)]
    pub fn batched(&self) -> Seed<R::Quad> {
        let ([x, y, z, clearance], [lightness, nimbleness, friction, push]) =
            (Quad::transposed(self.0[0]), Quad::transposed(self.0[1]));
        let [gx, gy, gz, _] = Quad::transposed(self.0[2]);
        let (offset, grip) = (Vec3::new(x, y, z), Vec3::new(gx, gy, gz));
        Seed { offset, clearance, lightness, nimbleness, friction, push, grip }
    }
}
