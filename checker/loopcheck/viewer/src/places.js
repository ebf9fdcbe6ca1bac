// Places in the program: their names, and links that show them in the source.

import { html } from "./dom.js";

/** @param {Atlas} atlas @param {Place} place */
export function placeName({ files }, [file, line]) {
  return files.length === 1 ? `line ${line}` : `${files[file].label}:${line}`;
}

/** @param {Atlas} atlas @param {Place | null} place */
export function isUsers(atlas, place) {
  return place !== null && !atlas.files[place[0]].is_package;
}

/**
 * The viewer listens for the clicks on all of these.
 * @param {Atlas} atlas @param {Place | null} place
 */
export function placeLink(atlas, place) {
  if (!place) return null;
  const attributes = {
    class: "place",
    title: `${atlas.files[place[0]].name}:${place[1]}`,
    "data-place": String(place),
  };
  return html("button", attributes, placeName(atlas, place));
}

/** @param {EventTarget | null} target @returns {Place | null} */
export function linkedPlace(target) {
  const link = target instanceof Element ? target.closest("[data-place]") : null;
  const [file, line] = link?.getAttribute("data-place")?.split(",").map(Number) ?? [];
  return link && [file, line];
}
