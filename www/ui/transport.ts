// Play, step, reset, the time slider and the speed.

import type { Simulation } from "../figure/simulation";
import { h, setChildren, setText } from "./dom";
import { icon, iconButton } from "./icons";
import { clock } from "./numbers";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];
const NOTCHES = 1000;

export function playButton(simulation: Simulation): HTMLElement {
  const play = iconButton("play", "Play", () => simulation.toggle());
  simulation.on("status", () => {
    const [name, label] = simulation.status?.playing ? (["pause", "Pause"] as const) : (["play", "Play"] as const);
    if (play.title === label) return;
    play.title = label;
    play.setAttribute("aria-label", label);
    play.replaceChildren(icon(name));
  });
  return play;
}

export function transport(simulation: Simulation): HTMLElement {
  const slider = h("input", { type: "range", min: 0, max: NOTCHES, value: NOTCHES, "aria-label": "Time" });
  const time = h("span", { class: "time", role: "timer" }, clock(0));
  const speed = h("select", { "aria-label": "Speed", title: "Speed" });
  // While it is in use, the slider leads and the run follows.
  let seeks = 0;
  slider.addEventListener("input", async () => {
    seeks++;
    await simulation.seek((slider.valueAsNumber / NOTCHES) * (simulation.status?.frontier ?? 0));
    seeks--;
  });
  speed.addEventListener("change", () => simulation.setSpeed(Number(speed.value)));

  const showSpeed = (): void => {
    if (speed.value === String(simulation.speed)) return;
    const speeds = [...new Set([...SPEEDS, simulation.speed])].sort((a, b) => a - b);
    setChildren(
      speed,
      speeds.map((value) => h("option", { value, selected: value === simulation.speed }, `${value}×`)),
    );
  };
  showSpeed();
  simulation.on("load", showSpeed);
  simulation.on("view", showSpeed);
  simulation.on("status", () => {
    const { status } = simulation;
    if (!status) return;
    setText(time, clock(status.time));
    if (seeks === 0)
      slider.value = String(status.frontier > 0 ? Math.round((NOTCHES * status.time) / status.frontier) : 0);
    if (!status.playing) slider.setAttribute("aria-valuetext", clock(status.time));
  });
  const buttons = [
    playButton(simulation),
    iconButton("step", "Step", () => simulation.step()),
    iconButton("reset", "Reset", () => simulation.reset()),
  ];
  return h("div", { class: "transport", role: "group", "aria-label": "Playback" }, ...buttons, slider, time, speed);
}
