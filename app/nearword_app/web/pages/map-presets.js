// English lists for the map. They are model-written.

const words = (text) => text.split(/\s+/);
const pairs = (text) => words(text).map((pair) => pair.split("/"));

export const MAP_PRESETS = {
  "Countries and capitals": {
    pairs: pairs(`France/Paris Germany/Berlin Italy/Rome Spain/Madrid Russia/Moscow Japan/Tokyo
      China/Beijing Greece/Athens Poland/Warsaw Egypt/Cairo Portugal/Lisbon Turkey/Ankara`),
  },
  Colours: {
    words: words(`red orange yellow green blue purple violet pink brown black white grey gold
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
