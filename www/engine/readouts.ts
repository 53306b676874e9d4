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
  potential: { gravity: number; springs: number; fields: number };
  dissipated: { damping: number; drag: number; impacts: number };
  supplied: { hand: number; edits: number };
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
}

export type Control =
  | NumberControl
  | (AnyControl & { kind: "choice"; value: string | null; choices: string[] })
  | (AnyControl & { kind: "flag"; value: boolean });

/** What a colour stands for. */
export interface Key {
  label: string;
  color: string;
}

export interface Line extends Key {
  path: string;
  unit: string;
}

export interface PlotSpec {
  id: string | null;
  title: string;
  lines: Line[];
}

/** What changes only with the scene. */
export interface About {
  title: string;
  description: string;
  points: number;
  springs: number;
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
  /** The path of each number in a row of samples. */
  columns: string[];
  textures: { material: number; path: string }[];
  warnings: string[];
}

/** What changes from frame to frame. */
export interface Status {
  revision: number;
  playing: boolean;
  /** The fraction of the chosen speed that the machine keeps up. */
  pace: number;
  halt: string | null;
  time: number;
  steps: number;
  /** The latest time that the run has reached. */
  frontier: number;
  energy: Energy;
  ledger: Ledger;
  momentum: Vector;
  angularMomentum: Vector;
  selected: (BodyState & { mass: number; radius: number }) | null;
}
