// Puts an answer in words, much as the rest of the page does.
const raised = (power) => [...power].map((sign) => "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"["-0123456789".indexOf(sign)]).join("");

function significant(value, isChance, digits) {
  const size = Math.abs(value);
  const isExtreme = size > 0 && (size < 1e-6 || size >= 1e15);
  if (isChance && value < 1 && value > 0.99) {
    digits = Math.min(17, Math.max(digits, 1 - Math.floor(Math.log10(1 - value))));
  }
  const text = value.toLocaleString("en-US", {
    style: isChance && !isExtreme ? "percent" : "decimal",
    notation: isExtreme ? "scientific" : "standard",
    maximumSignificantDigits: isExtreme ? digits : Math.max(digits, size.toFixed(0).length),
  });
  return text.replace(/E(.*)/, (_, power) => ` × 10${raised(power)}`).replace("-", "−");
}

function exactText(answer, isChance) {
  const { exact, error, fraction, formula } = answer;
  if (exact === null) {
    return formula === null ? "none" : `${significant(formula, isChance, 4)} (by the formula)`;
  }
  const text = significant(exact, isChance, 4);
  if (error > 1e-4 * Math.abs(exact)) return `${text} ± ${significant(error, isChance, 2)}`;
  return fraction?.includes("/") && fraction.length <= 13 ? `${text} (${fraction})` : text;
}

function simulatedText(answer, isChance) {
  const { estimate, low, high, disagrees } = answer;
  if (estimate === null) return "–";
  const verdict = disagrees ? " disagrees" : "";
  if (isChance && estimate === 0) return `never seen${verdict}`;
  if (low === null || high === null || low === high) return significant(estimate, isChance, 4) + verdict;
  const scale = isChance ? 100 : 1;
  let places = Math.max(0, -Math.floor(Math.log10((scale * (high - low)) / 2)));
  const fixed = (value) =>
    places > 12 || Math.abs(value) >= 1e15
      ? significant(value * scale, false, 6)
      : (value * scale).toLocaleString("en-US", {
          minimumFractionDigits: places,
          maximumFractionDigits: places,
        }).replace("-", "−");
  const hides = () => [0, 100].includes(Number((100 * estimate).toFixed(places)));
  while (isChance && estimate < 1 && places <= 12 && hides()) places += 1;
  return `${fixed(estimate)}${isChance ? "%" : ""} (${fixed(low)} to ${fixed(high)})${verdict}`;
}
