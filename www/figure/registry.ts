// Lets the inline elements reach a figure's simulation, which is no part of the figure's public interface.

import type { Simulation } from "./simulation";

export const simulations = new WeakMap<Element, Simulation>();
