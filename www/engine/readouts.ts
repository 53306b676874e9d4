// The shapes of what the wasm module reports. src/web/readouts.rs and src/world/snapshot.rs write them.

export type Vector = [number, number, number];
export type Renderer = "webgpu" | "webgl2" | "none";

/** In joules: total − (total at time 0) = supplied − dissipated + error. */
export interface Energy {
  kinetic: number;
  potential: number;
  total: number;
  dissipated: number;
  supplied: number;
  error: number;
}

/** The parts of each sum, in joules. */
export interface Ledger {
  kinetic: { translation: number; rotation: number };
  potential: { gravity: number; springs: number; fields: number; compression: number; surface: number };
  dissipated: { damping: number; drag: number; impacts: number; friction: number; tearing: number; viscosity: number };
  supplied: { driving: number; emitters: number; obstacles: number; hand: number; edits: number };
}

export interface BodyState {
  id: string;
  position: Vector;
  velocity: Vector;
  orientation: [number, number, number, number];
  angular_velocity: Vector;
}

/** The same object that `kinelab run` prints. */
export interface Snapshot {
  time: number;
  steps: number;
  force_evaluations: number;
  points: number;
  hash: string;
  energy: Energy;
  ledger: Ledger;
  momentum: Vector;
  angular_momentum: Vector;
  /** These two are there only in a scene that has `measurements`, or a `stop`. */
  measurements?: Record<string, number | null>;
  stopped?: boolean;
  bodies: BodyState[];
}

/** A control as a scene declares it. */
export interface ControlSpec {
  path: string;
  id?: string;
  label?: string;
  min?: number | string;
  max?: number | string;
  log?: boolean;
}

interface AnyControl {
  id: string | null;
  path: string;
  label: string;
  help: string;
  unit: string;
  restarts: boolean;
}

export interface NumberControl extends AnyControl {
  kind: "number" | "integer";
  value: number | null;
  min: number;
  max: number;
  log: boolean;
  /** Whether it is an angle that the scene writes in degrees. Its value and its range are still in radians. */
  isInDegrees: boolean;
}

export type Control =
  | NumberControl
  | (AnyControl & { kind: "choice"; value: string | { name?: string } | null; choices: string[] })
  | (AnyControl & { kind: "flag"; value: boolean });

/** What a colour stands for. */
export interface Key {
  label: string;
  color: string;
}

export interface Line extends Key {
  path: string;
  unit: string;
  /** Whether the true motion has a value for it. */
  isOfMotion: boolean;
}

export interface Run extends Key {
  /** Whether it is the exact solution or the reference. */
  isTruth: boolean;
  dt: number;
}

export interface Integrator extends Key {
  steps: string[];
  /** A typed one has none. */
  facts?: { order: number; symplectic: boolean; summary: string; equations: string[] };
}

export interface PlotSpec {
  id: string | null;
  title: string;
  x: Line;
  lines: Line[];
  logX: boolean;
  logY: boolean;
  wholeRun: boolean;
  /** Measurements from elsewhere, each with its x and y in turn. */
  data?: (Key & { points: number[] })[];
  /** Its place among the scene's histograms, if it is one. */
  histogram?: number;
}

interface ForceArrow extends Key {
  /** In newtons. */
  size: number;
  /** Its tail and its tip, in pixels. */
  ends: [[number, number], [number, number]];
}

/** The legend of points that are coloured by a quantity. */
export interface ColorScale {
  label: string;
  unit: string;
  range: [number, number];
  colors: string[];
}

/** What changes only with the scene. */
export interface About {
  title: string;
  description: string;
  answer: string;
  /** The tab that the full page shows. */
  tool: string;
  /** Simulated seconds for each second on the clock. */
  speed: number;
  integrator: Integrator;
  isAdaptive: boolean;
  hasVariableStep: boolean;
  /** The scene's own run, and then those that it is compared with. */
  runs: Run[];
  /** Paths that a plot can show. */
  quantities: string[];
  measurements: [label: string, unit: string][];
  /** Those that no emitter makes. */
  points: number;
  /** Those of them that only follow a fluid. */
  simplePoints: number;
  /** The control that sets how large the scene is, and whether a link chose its value. */
  size: { path: string; isShared: boolean } | null;
  scales: ColorScale[];
  emitters: number;
  obstacles: number;
  /** Whether the fields' spheres are drawn, in a scene that has fields. */
  showsFields: boolean | null;
  springs: number;
  canBeCut: boolean;
  isRandom: boolean;
  background: string;
  isDark: boolean;
  /** The side of a square of the grid, in metres. */
  grid: number | null;
  legend: Key[];
  /** Each integrator, by the name that scenes use. */
  methods: Record<string, Key>;
  /** Whether any body or group has an integrator of its own. */
  mixesMethods: boolean;
  controls: Control[];
  energies: Line[];
  plots: PlotSpec[];
  histograms: (Pick<PlotSpec, "title" | "x" | "lines" | "logY"> & { id: string })[];
  /** The switches that the scene has set on each built-in plot. The others are null. */
  switches: Record<"energy" | "error" | "step", Record<"logX" | "logY" | "wholeRun", boolean | null>>;
  /** The path of each number in a row of samples. */
  columns: string[];
  textures: { material: number; path: string }[];
  warnings: string[];
}

/** The times are in milliseconds, each after the name of its stage. */
export interface Performance {
  choice: "auto" | "cpu" | "gpu";
  whyCpu: string | null;
  device: string | null;
  isSoftware: boolean;
  step: [string, number][];
  frame: [string, number][];
}

/** What changes from frame to frame. */
export interface Status {
  revision: number;
  playing: boolean;
  /** The fraction of the chosen speed that the machine keeps up. */
  pace: number;
  isOnGpu: boolean;
  /** Why the scene's own run could not go on. */
  halt: string | null;
  /** Whether the scene's own run, and every run that it is compared with, has halted or stopped. */
  isOver: boolean;
  /** The present. It is later than the time of the scene's own run where compared runs have outlasted that. */
  time: number;
  steps: number;
  /** How many points are alive. */
  population: number;
  /** The latest time that the run has reached. */
  frontier: number;
  /** Whether the run has met its scene's `stop`. */
  stopped: boolean;
  selected: (BodyState & { mass: number; radius: number; forces: ForceArrow[] }) | null;
  runs: { halt: string | null; time: number; evaluations: number; measured: (number | null)[] }[];
  /** The columns and the rows, where runs are side by side. */
  panes: [number, number] | null;
  /** The statement of the next step that the picture shows. */
  walk: { index: number; count: number; line: number; magnification: number } | null;
}

export interface Readings {
  energy: Energy;
  ledger: Ledger;
  momentum: Vector;
  angularMomentum: Vector;
  /** The energy error of each run. */
  errors: number[];
}

export interface StabilityReport {
  /** The largest stable step. */
  limit: number | null;
  /** The fastest first, each with its two λ and the factor by which a step multiplies it. */
  modes: { rates: [number, number][]; growth: number }[];
  /** A sentence on how fast the worst mode grows. */
  growth: string;
  /** For a run that has halted, its whole message with the reason that the modes give. */
  explanation: string | null;
  remedies: Remedy[];
}

/** A way to run again that should go better. */
export interface Remedy {
  /** What the run gets, such as "Velocity Verlet". */
  label: string;
  /** What the run had. */
  replaces: string;
  /** The new value at each path. */
  changes: Record<string, unknown>;
}

export interface StudySeries {
  key: Key;
  order: number | null;
  caveat: string | null;
  runs: { dt: number; error: number; force_evaluations: number; fitted: boolean }[];
}

export interface StudyReport {
  isOver: boolean;
  progress: number;
  series: StudySeries[];
}
