// One name for a key on every keyboard layout.

/** Such as "3", "A", "Shift+C", "Ctrl+Z" or "Enter". */
export function keyName({ key = "", code = "", shiftKey, ctrlKey, metaKey, altKey }) {
  if (key === "?" || key === "؟") return "?";
  const held = `${ctrlKey || metaKey ? "Ctrl+" : ""}${altKey ? "Alt+" : ""}`;
  // The top row gives digits whatever it prints, and AZERTY needs Shift for them.
  const digit = /^\d$/.test(key) ? key : /^Digit(\d)$/.exec(code)?.[1];
  if (digit) return held + digit;
  // A Latin letter counts as printed; a key of another script as the Latin one in its place.
  const isOtherScript = /^[^\0-\x7f]+$|^Process$/.test(key) && code.startsWith("Key");
  const name = isOtherScript ? code.slice(3) : /^[a-z]$/.test(key) ? key.toUpperCase() : key;
  return `${held}${shiftKey ? "Shift+" : ""}${name === " " ? "Space" : name}`;
}
