// The files that Share saves.

import { PNG } from "pngjs";

/** Presses one of Share's buttons, and gives the path of the file that it saved. */
export async function save(page, button, info) {
  const download = page.waitForEvent("download", { timeout: 120_000 });
  await page.getByRole("button", { name: button }).click();
  const path = info.outputPath((await download).suggestedFilename());
  await (await download).saveAs(path);
  return path;
}

/** Plays a clip in a page, and gives the first frame that is shown after each of some times in seconds. */
export async function framesOf(page, clip, times) {
  const frames = await page.evaluate(
    async ([data, times]) => {
      const video = Object.assign(document.createElement("video"), {
        muted: true,
        src: `data:video/webm;base64,${data}`,
      });
      await video.play();
      const { videoWidth: width, videoHeight: height } = video;
      const canvas = Object.assign(document.createElement("canvas"), { width, height });
      const frames = [];
      for (const time of times) {
        while (video.currentTime < time && !video.ended) await new Promise((resolve) => setTimeout(resolve, 10));
        if (video.currentTime < time) throw new Error(`The clip ends at ${video.currentTime} s.`);
        canvas.getContext("2d").drawImage(video, 0, 0);
        frames.push(canvas.toDataURL().split(",")[1]);
      }
      return frames;
    },
    [clip.toString("base64"), times],
  );
  return frames.map((frame) => PNG.sync.read(Buffer.from(frame, "base64")));
}
