//! The scene format: what a person writes. Forces, obstacles, groups and springs declare their own parts of it.

use super::experiment::{Compare, Measurement};
use super::groups::Group;
use super::histogram::Histogram;
use super::view::View;
use crate::base::limits;
use crate::base::math::Vec3;
use crate::collision::Contact;
use crate::collision::geometry::Orientation;
use crate::collision::obstacles::{Mesh, Obstacle, SharedMesh};
use crate::dynamics::constraints::rods::RodSpec;
use crate::dynamics::forces::Force;
use crate::dynamics::forces::spring::SpringSpec;
use crate::formula::{Parameters, Timed};
use crate::look::{Look, Material};
use crate::ode::Integrator;
use crate::schema::{Effect, Field, Language, Param, Topic, choice, record};

use super::decorations::{Decoration, Figure};

/// The newest version of the format that this release reads.
pub const VERSION: u64 = 1;

/// A whole scene, as the field that paths start from.
pub const ROOT: &Field = &Field::new("scene", "", SceneSpec::KIND);

choice! {
    pub enum Precision {
        F64 = "f64",
        F32 = "f32",
    }
}

record! {
    /// A scene, in SI units with y up. The defaults are the textbook world: no gravity, and nothing dissipates.
    pub struct SceneSpec {
        /// The version of the format, which is 1.
        version: u64, range(1.0, VERSION as f64), effect(Effect::Looks);
        /// Its name, as plain text.
        title: String = "", effect(Effect::Looks);
        /// A line on what to look for, as plain text.
        description: String = "", effect(Effect::Looks);
        /// The answer to a question that the description asks. It stays hidden until the reader asks for it.
        answer: String = "", effect(Effect::Looks);
        /// Named numbers. Any number in the scene may be a [formula](formulas.md) of them, in quotes.
        parameters: Vec<Parameter> = [], items(256);
        /// All randomness comes from this.
        seed: u64 = 1, range(0.0, 9_007_199_254_740_991.0), effect(Effect::Restart);
        /// The acceleration of free fall. Its potential is zero at the origin.
        gravity: Vec3 = [0, 0, 0], unit("m/s²"), typical(10.0);
        /// How time is stepped.
        solver: Solver = {}, topic(Topic::Solver);
        /// What happens when things touch.
        contact: Contact = {};
        /// Points and solid spheres.
        bodies: Vec<Body> = [];
        /// Springs between them.
        springs: Vec<SpringSpec> = [];
        /// Rigid rods between them.
        rods: Vec<RodSpec> = [], items(limits::RODS);
        /// What they bounce off.
        obstacles: Vec<Obstacle> = [];
        /// Forces besides gravity and springs.
        forces: Vec<Force> = [], items(limits::GROUPS_OR_FORCES);
        /// Many points from a few numbers.
        groups: Vec<Group> = [], items(limits::GROUPS_OR_FORCES);
        /// Numbers that the run measures, such as a period or a range.
        measurements: Vec<Measurement> = [], items(limits::MEASUREMENTS), effect(Effect::Restart);
        /// A [condition](formulas.md#measurements), such as `ball.y < 0`. The run ends at the instant when it becomes true.
        stop: Option<String>, effect(Effect::Restart), language(Language::Quantities);
        /// Other runs of this scene, to show beside its own.
        compare: Compare = {}, topic(Topic::Readout);
        /// The sliders that readers get.
        controls: Vec<Control> = [], items(64), effect(Effect::Looks);
        /// The graphs that readers get, besides the energy's.
        plots: Vec<Plot> = [], items(16), effect(Effect::Looks), topic(Topic::Readout);
        /// The histograms that they get.
        histograms: Vec<Histogram> = [], items(16), effect(Effect::Looks);
        /// The camera, the lights and what else is shown.
        view: View = {}, effect(Effect::Looks);
        /// MaterialTable for looks to name.
        materials: Vec<Material> = [], items(1024), effect(Effect::Looks);
        /// Things that are drawn, and that nothing collides with.
        decorations: Vec<Decoration> = [], effect(Effect::Looks);
        /// The contents of each [OBJ file](scenes.md#meshes) that several meshes use. They are put here as the scene is opened.
        shared_meshes: Vec<SharedMesh> = [], effect(Effect::Restart);
    }

    /// A named number.
    pub struct Parameter {
        /// Its name in formulas.
        id: String, effect(Effect::Restart);
        /// A number, or a formula of the parameters before it.
        value: f64, example("1");
        /// The unit that its slider shows. Nothing is converted.
        unit: String = "", effect(Effect::Looks);
    }

    /// How time is stepped.
    pub struct Solver {
        /// The method of integration.
        integrator: Integrator = "velocity-verlet";
        /// The step. A method that chooses its own steps goes no further than this.
        dt: f64 = (1.0 / 240.0), unit("s"), positive();
        /// The error that `dormand-prince` allows in a step, relative to 1 + |value|, and how closely an implicit method solves its equations.
        tolerance: f64 = 1e-8, positive();
        /// A step is taken again in halves while its energy error is more than this fraction of the scene's energy scale.
        energy_tolerance: Option<f64>, positive();
        /// How many sub-steps `xpbd` takes in each step. The default is [enough](deformables.md#xpbd) for the scene.
        substeps: Option<u64>, range(1.0, limits::SUBSTEPS as f64), example("20");
        /// `f32` is quicker for large scenes, and keeps about 7 digits in place of 16.
        precision: Precision = "f64", effect(Effect::Restart);
    }

    /// A point, or a solid sphere if it has a radius.
    pub struct Body {
        /// The name that springs, forces and paths use for it.
        id: Option<String>, effect(Effect::Restart);
        /// Its mass.
        mass: f64 = 1, unit("kg"), positive();
        /// With a radius it is a sphere. Points do not collide with each other.
        radius: f64 = 0, unit("m"), min(0.0), example("0.15");
        /// Where its centre is.
        position: Vec3 = [0, 0, 0], unit("m"), effect(Effect::State), place();
        /// How its centre moves.
        velocity: Vec3 = [0, 0, 0], unit("m/s"), typical(5.0), effect(Effect::State);
        /// How it is turned: by an axis and an angle, or by a quaternion `[x, y, z, w]` of any length.
        orientation: Orientation = [0, 0, 0, 1], effect(Effect::State);
        /// A sphere's spin, in the world's frame.
        angular_velocity: Vec3 = [0, 0, 0], unit("rad/s"), typical(10.0), effect(Effect::State);
        /// Its electric charge.
        charge: f64 = 0, unit("C");
        /// A fixed body never moves, and has no energy or momentum of its own.
        fixed: bool = false;
        /// An integrator in place of the scene's, allowed where no force couples the body to the rest.
        integrator: Option<Integrator>;
        /// A restitution in place of the scene's.
        restitution: Option<f64>, range(0.0, 1.0);
        /// A friction in place of the scene's.
        friction: Option<f64>, min(0.0);
        /// A rolling resistance in place of the scene's.
        rolling_resistance: Option<f64>, range(0.0, 1.0);
        /// A sphere's moment of inertia over m·r². It is 2/5 for a solid one, and 2/3 for a hollow one.
        inertia_factor: f64 = 0.4, range(0.01, 1.0);
        /// Its x, y and z as formulas of `t`, where the motion is known. Plots can show this beside the run.
        exact: Option<[Timed; 3]>, unit("m"), effect(Effect::Looks), topic(Topic::TrueMotion);
        /// How it is drawn.
        look: Look = {}, effect(Effect::Looks), heading("Rendering");
    }

    /// A slider on a number of the scene, a menu on a choice, or a tick box.
    pub struct Control {
        /// A name for paths and figures to use.
        id: Option<String>;
        /// The value that it sets, such as `springs.0.stiffness`, `gravity.y` or `solver.integrator`.
        path: String, example(r#""gravity.y""#), language(Language::Path);
        /// Its name. The default is the key.
        label: Option<String>;
        /// The value at a slider's left end. The default is chosen from the present value.
        min: Option<f64>;
        /// The value at its right end.
        max: Option<f64>;
        /// Whether it is logarithmic. The default is yes where the ends are positive and two decades or more apart.
        log: Option<bool>;
        /// Makes it the scene's [size](gpu.md#sizes), and is the value that it starts at where there is a real GPU.
        size_on_gpu: Option<f64>, positive();
    }

    /// A graph of some [quantities](scenes.md#quantities), against time or against another.
    pub struct Plot {
        /// A name for paths and figures to use.
        id: Option<String>;
        /// Its heading.
        title: String = "";
        /// The quantity of each line, such as `bodies.bob.position.y`, or a formula of quantities.
        y: Vec<String>, items(8), example(r#"["energy.kinetic"]"#), language(Language::Quantities);
        /// The quantity along the bottom.
        x: String = "time", language(Language::Quantities);
        /// Whether the bottom axis is logarithmic.
        log_x: bool = false;
        /// Whether the side axis is. It then shows the size of each value.
        log_y: bool = false;
        /// Whether it shows the whole run, and not only the last 15 seconds or so on the clock.
        whole_run: bool = false;
        /// Measurements to draw over it, as dots.
        data: Vec<Dataset> = [], items(4);
    }

    /// Measurements from elsewhere.
    pub struct Dataset {
        /// Whose they are.
        label: String, example(r#""Measured""#);
        /// Each as `[x, y]`, in the plot's own quantities.
        points: Vec<[f64; 2]>, items(limits::DATASET_POINTS), example("[[0, 0], [1, 1]]");
    }
}

impl SceneSpec {
    /// The look of a member, by its index among the bodies and then the groups.
    pub fn look(&self, member: usize) -> &Look {
        self.bodies.get(member).map_or_else(|| &self.groups[member - self.bodies.len()].common.look, |body| &body.look)
    }

    /// Each with its path.
    pub fn meshes(&self) -> impl Iterator<Item = (String, &Mesh)> {
        let solid = self
            .obstacles
            .iter()
            .zip(0..)
            .filter_map(|(own, index): (_, usize)| Some((format!("obstacles.{index}"), own.solid().mesh()?)));
        solid.chain(self.decorations.iter().enumerate().filter_map(|(index, own)| match &own.figure {
            Figure::Mesh(mesh) => Some((format!("decorations.{index}"), mesh)),
            _ => None,
        }))
    }

    pub fn parameter_values(&self) -> Parameters {
        Parameters(self.parameters.iter().map(|parameter| (parameter.id.clone(), parameter.value)).collect())
    }
}

impl Body {
    /// Its id, or else its path.
    pub fn name(&self, index: usize) -> String {
        self.id.clone().unwrap_or_else(|| format!("bodies.{index}"))
    }
}
