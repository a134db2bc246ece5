// Writes a module as text for a script. It compresses nothing, but lets the server's gzip or Brotli
// do better than on the `.wasm` itself. src/embedded.ts reads it.

/** Printable ASCII that no minifier escapes, and that means the same in any charset. */
const LETTERS = Array.from({ length: 93 }, (_, n) => String.fromCharCode(34 + n)).filter(
  (letter) => !"\"'`\\$<".includes(letter),
);
const CODES = ["", " ", "!"].flatMap((prefix) => LETTERS.map((letter) => prefix + letter));

/** The lane after each has the later bytes of its numbers. */
const [OPCODES, OFFSETS, LOCALS, NUMBERS, CALLEES, LABELS, LONG_NUMBERS] = [0, 2, 4, 6, 8, 10, 12];
const LANES = 14;
const DATA_SECTION = 11;

/** The lane of each number that follows an opcode. Any other byte is taken for an opcode. */
function lanesOf(opcode) {
  if (opcode >= 0x28 && opcode <= 0x3e) return [OPCODES, OFFSETS];
  if (opcode >= 0x20 && opcode <= 0x22) return [LOCALS];
  const lane = { 0x0c: LABELS, 0x0d: LABELS, 0x10: CALLEES, 0x41: NUMBERS, 0x42: LONG_NUMBERS };
  return opcode in lane ? [lane[opcode]] : [];
}

/** The source of a script whose default export is an `Embedded`. */
export function embed(module) {
  // Instructions repeat far more often than their operands, so each kind has a lane of its own.
  const lanes = Array.from({ length: LANES }, () => []);
  const end = endOfCode(module);
  let at = 0;
  while (at < end) {
    lanes[OPCODES].push(module[at]);
    for (const lane of lanesOf(module[at++])) {
      lanes[lane].push(module[at] ?? 0);
      while (module[at++] > 127) lanes[lane + 1].push(module[at] ?? 0);
    }
  }
  lanes.push([...module.subarray(at)]);

  // A table comes first, with each opcode's two lanes counted from 1.
  const table = [...Array(256).keys()].flatMap((opcode) =>
    [0, 1].map((operand) => (lanesOf(opcode)[operand] ?? -1) + 1),
  );
  let start = table.length;
  const starts = lanes.map(({ length }) => (start += length) - length);
  const embedded = { length: module.length, starts, text: textOf(table.concat(...lanes)) };
  return `export default ${JSON.stringify(embedded)};\n`;
}

function endOfCode(module) {
  let at = 8;
  while (at < module.length && module[at] !== DATA_SECTION) {
    let [size, shift] = [0, 0];
    do size |= (module[++at] & 127) << (7 * shift++);
    while (module[at] > 127);
    at += size + 1;
  }
  return at;
}

/**
 * The code of each byte from 0 to 255, and then those of these bytes. The commonest get the codes of
 * one character. Base64 would not do, since it spells the same bytes in three ways.
 */
function textOf(bytes) {
  const counts = Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const codes = [];
  [...counts.keys()]
    .sort((one, other) => counts[other] - counts[one])
    .forEach((byte, rank) => (codes[byte] = CODES[rank]));
  return codes.join("") + bytes.map((byte) => codes[byte]).join("");
}
