// Play, step, reset, the time slider and the speed.

import type { Simulation } from "../figure/simulation";
import { h, setChildren, setText } from "./dom";
import { icon, iconButton } from "./icons";
import { clock } from "./numbers";
import { rangeInput } from "./range";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];
/** The most notches along the time slider. A run with fewer steps has a notch for each step. */
const NOTCHES = 500;
/** The frames in a second of playing. */
const FRAME_RATE = 60;

export function playButton(simulation: Simulation): HTMLElement {
  const play = iconButton("play", "Play", () => simulation.playback.toggle());
  simulation.on("status", () => {
    const [name, label] = simulation.playback.isPlaying ? (["pause", "Pause"] as const) : (["play", "Play"] as const);
    if (play.title === label) return;
    play.title = label;
    play.setAttribute("aria-label", label);
    play.replaceChildren(icon(name));
  });
  return play;
}

function timeSlider(simulation: Simulation): HTMLElement {
  /** How many of the slider's seeks are under way. While there are any, the slider leads and the run follows. */
  let seeks = 0;
  /** The time that the thumb stands for. A seek ends on a whole step, which may be short of the notch that asked for it. */
  let shown: number | undefined;
  const slider = rangeInput("Time", 1, async (notch) => {
    seeks++;
    await simulation.playback.seek((notch / Number(slider.max)) * (simulation.status?.frontier ?? 0));
    seeks--;
    shown = simulation.status?.time;
  });
  const follow = (): void => {
    const { status, about } = simulation;
    if (!status) return;
    if (!simulation.playback.isPlaying) slider.setAttribute("aria-valuetext", clock(status.time));
    if (seeks > 0 || status.time === shown) return;
    shown = status.time;
    // An automatic run can be shown at any time, so it gets a notch for each frame.
    const notch = about?.isAutomatic ? about.speed / FRAME_RATE : about?.runs[0]?.dt;
    const steps = Math.round(status.frontier / (notch ?? 1));
    const notches = Math.min(Math.max(steps, 1), NOTCHES);
    slider.max = String(notches);
    slider.value = String(status.frontier > 0 ? Math.round((notches * status.time) / status.frontier) : 0);
  };
  slider.value = "0";
  simulation.on("status", follow);
  // A change to a run that was gone back in ends its future, so the same time is then at the slider's end.
  simulation.on("change", () => {
    shown = undefined;
  });
  return slider;
}

export function transport(simulation: Simulation): HTMLElement {
  const slider = timeSlider(simulation);
  const time = h("span", { class: "time", role: "timer" }, clock(0));
  const speed = h("select", { "aria-label": "Speed", title: "Speed" });
  speed.addEventListener("change", () => simulation.playback.setSpeed(Number(speed.value)));

  const showSpeed = (): void => {
    if (speed.value === String(simulation.playback.speed)) return;
    const speeds = [...new Set([...SPEEDS, simulation.playback.speed])].sort((a, b) => a - b);
    setChildren(
      speed,
      speeds.map((value) => h("option", { value, selected: value === simulation.playback.speed }, `${value}×`)),
    );
  };
  showSpeed();
  simulation.on("load", showSpeed);
  simulation.on("view", showSpeed);
  simulation.on("status", () => setText(time, clock(simulation.status?.time ?? 0)));
  const buttons = [
    playButton(simulation),
    iconButton("step", "Step", () => simulation.playback.step()),
    iconButton("reset", "Reset", () => simulation.playback.reset()),
  ];
  return h("div", { class: "transport", role: "group", "aria-label": "Playback" }, ...buttons, slider, time, speed);
}
