mod compare;
mod divergence;
mod run;
mod sharing;
mod soft_bodies;
