// A scene's cloth in Rapier and in Jolt: equal masses, stiff threads, soft diagonals, and no bending, damping or contact.

import RAPIER from "@dimforge/rapier3d-simd-compat";
import initJolt from "jolt-physics/wasm";

/** The stiffness of each diagonal, in N/m. */
const SHEAR = 30;

/** Rapier's edges are all springs. At this frequency, in Hz, a thread's stretch is the solver's error alone. */
const RIGID = 1e5;

/** A cloth's points, row by row, and the pairs of indices that its threads and diagonals join. */
function weave({ origin, u, v, nodes: [across, along] }) {
  const points = [];
  const threads = [];
  const diagonals = [];
  for (let index = 0; index < across * along; index++) {
    const [i, j] = [index % across, Math.floor(index / across)];
    points.push(origin.map((at, axis) => at + (u[axis] * i) / (across - 1) + (v[axis] * j) / (along - 1)));
    if (i > 0) threads.push([index - 1, index]);
    if (j > 0) threads.push([index - across, index]);
    if (i > 0 && j > 0) diagonals.push([index - across - 1, index], [index - across, index - 1]);
  }
  return { points, threads, diagonals };
}

/** A scene's cloth in Rapier. Each of the `substeps` makes `passes` over the edges. */
export async function rapierCloth({ gravity: [x, y, z], solver, groups: [cloth] }, { substeps, passes }) {
  await RAPIER.init();
  const { points, threads, diagonals } = weave(cloth);
  const world = new RAPIER.World({ x, y, z });
  world.timestep = solver.dt;
  Object.assign(world.integrationParameters, { numSolverIterations: substeps, softBodiesMaxExtraSubsteps: 0 });
  // Rapier gives a spring by its frequency, at the reduced mass of its two ends.
  const mass = cloth.mass / points.length;
  const shear = { naturalFrequency: Math.sqrt(SHEAR / (mass / 2)) / (2 * Math.PI), dampingRatio: 0 };
  const body = world.createSoftBody(
    new RAPIER.SoftBodyDesc(points.flat())
      .setEdges([...threads, ...diagonals].flat())
      .setSoftness(RIGID, 1)
      .setEdgeSoftness(
        diagonals.map((_, index) => threads.length + index),
        diagonals.map(() => shear),
      )
      .setParticleMass(mass)
      .setPinnedParticles(cloth.pinned)
      .setAdditionalPgsIterations(passes - 1)
      .setNoSurfaceCollider()
      .setLinearDamping(0)
      .setCanSleep(false),
  );
  return {
    run(steps) {
      for (let step = 0; step < steps; step++) world.step();
    },
    bodies() {
      const flat = body.particlePositions();
      return points.map((_, index) => ({ position: [...flat.subarray(3 * index, 3 * index + 3)] }));
    },
    free: () => world.free(),
  };
}

/**
 * A scene's cloth in Jolt, whose iterations are sub-steps. With `isTethered`, a long-range attachment keeps each point
 * within its starting distance of the nearest pin.
 */
export async function joltCloth({ gravity, solver, groups: [cloth] }, { substeps, isTethered = false }) {
  const Jolt = await initJolt();
  const pairs = new Jolt.ObjectLayerPairFilterTable(1);
  const layers = new Jolt.BroadPhaseLayerInterfaceTable(1, 1);
  layers.MapObjectToBroadPhaseLayer(0, new Jolt.BroadPhaseLayer(0));
  const engine = new Jolt.JoltInterface(
    Object.assign(new Jolt.JoltSettings(), {
      mObjectLayerPairFilter: pairs,
      mBroadPhaseLayerInterface: layers,
      mObjectVsBroadPhaseLayerFilter: new Jolt.ObjectVsBroadPhaseLayerFilterTable(layers, 1, pairs, 1),
    }),
  );
  const system = engine.GetPhysicsSystem();
  system.SetGravity(new Jolt.Vec3(...gravity));

  const { points, threads, diagonals } = weave(cloth);
  const shared = new Jolt.SoftBodySharedSettings();
  for (const [index, point] of points.entries()) {
    const isPinned = cloth.pinned.includes(index);
    shared.mVertices.push_back(
      Object.assign(new Jolt.SoftBodySharedSettingsVertex(), {
        mPosition: new Jolt.Float3(...point),
        mInvMass: isPinned ? 0 : points.length / cloth.mass,
      }),
    );
    if (isTethered && !isPinned) {
      const distances = cloth.pinned.map((pin) => Math.hypot(...point.map((at, axis) => at - points[pin][axis])));
      const nearest = Math.min(...distances);
      const pin = cloth.pinned[distances.indexOf(nearest)];
      shared.mLRAConstraints.push_back(new Jolt.SoftBodySharedSettingsLRA(pin, index, nearest));
    }
  }
  for (const ends of threads) shared.mEdgeConstraints.push_back(new Jolt.SoftBodySharedSettingsEdge(...ends, 0));
  for (const ends of diagonals)
    shared.mEdgeConstraints.push_back(new Jolt.SoftBodySharedSettingsEdge(...ends, 1 / SHEAR));
  shared.CalculateEdgeLengths();
  shared.Optimize();

  const made = new Jolt.SoftBodyCreationSettings(shared, new Jolt.RVec3(0, 0, 0), Jolt.Quat.prototype.sIdentity(), 0);
  // A body that stays at the origin keeps its vertices in the world's coordinates.
  Object.assign(made, { mNumIterations: substeps, mLinearDamping: 0, mAllowSleeping: false, mUpdatePosition: false });
  const body = system.GetBodyInterface().CreateSoftBody(made);
  system.GetBodyInterface().AddBody(body.GetID(), Jolt.EActivation_Activate);
  const motion = Jolt.castObject(body.GetMotionProperties(), Jolt.SoftBodyMotionProperties);
  const list = (vector) => [vector.GetX(), vector.GetY(), vector.GetZ()];
  return {
    run(steps) {
      for (let step = 0; step < steps; step++) engine.Step(solver.dt, 1);
    },
    bodies: () => points.map((_, index) => ({ position: list(motion.GetVertex(index).mPosition) })),
    free: () => Jolt.destroy(engine),
  };
}
