// Numbers, as they are shown. Downloads keep every digit.

const ABSENT = "–";

function formatter(options) {
  const { format } = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (value) => (value == null ? ABSENT : format(value).replace("-", "−"));
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = formatter({ maximumFractionDigits: 0 });
export const score = formatter(places(3));
export const rough = formatter(places(2));
export const signed = formatter({ ...places(3), signDisplay: "exceptZero" });
export const percent = formatter({ style: "percent" });
export const finePercent = formatter({ style: "percent", ...places(1) });
// Ties go as in the library's verdicts.
const twoDigits = formatter({ maximumSignificantDigits: 2, roundingMode: "halfEven" });
/** For a p-value, which may be too small to write out. */
export const significant = (p) => (p > 0 && p < 1e-5 ? p.toExponential(1) : twoDigits(p));
export const precise = formatter({ maximumSignificantDigits: 3 });
/** Keeps its digits however small it is, so that two unlikely things can be compared. */
export const probability = formatter({ style: "percent", maximumSignificantDigits: 3 });

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const span = (interval, show = score) =>
  interval ? `${show(interval.low)} to ${show(interval.high)}` : ABSENT;

export const describedSpan = (interval, show = score) =>
  interval && `${percent(interval.level)} interval ${span(interval, show)}`;

export const excludesZero = (interval) => interval.low > 0 || interval.high < 0;

/** An interval's columns in a download. */
export const bounds = (interval) => ({ low: interval?.low, high: interval?.high });
