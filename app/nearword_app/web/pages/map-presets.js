// English lists for the map. They are model-written.

import { readPairs, readWords } from "../wordlists.js";

const pairs = (text) => readPairs(readWords(text).join("\n"));

export const MAP_PRESETS = {
  "Countries and capitals": {
    pairs: pairs(`France/Paris Germany/Berlin Italy/Rome Spain/Madrid Russia/Moscow Japan/Tokyo
      China/Beijing Greece/Athens Poland/Warsaw Egypt/Cairo Portugal/Lisbon Turkey/Ankara`),
  },
  Colours: {
    words: readWords(`red orange yellow green blue purple violet pink brown black white grey gold
      silver crimson scarlet turquoise olive maroon indigo beige amber`),
  },
  Comparatives: {
    pairs: pairs(`large/larger small/smaller long/longer short/shorter high/higher low/lower
      strong/stronger weak/weaker old/older young/younger fast/faster slow/slower`),
  },
  Family: {
    pairs: pairs(`father/mother son/daughter brother/sister uncle/aunt husband/wife nephew/niece
      grandfather/grandmother boy/girl man/woman king/queen`),
  },
};
