// Reads a module that is inside a script. scripts/embed.mjs writes it, and explains its form.

export interface Embedded {
  text: string;
  /** The module's length. */
  length: number;
  /** Where each lane starts. The first has the opcodes, and the last what follows the code. */
  starts: number[];
}

/** These start a code of two characters. Any other character is a code by itself. */
const LAST_PREFIX = "!".charCodeAt(0);

export function bytesOf({ text, length, starts }: Embedded): Uint8Array<ArrayBuffer> {
  const [lanes, next, bytes] = [decode(text), starts.slice(), new Uint8Array(length)];
  let at = 0;
  while (next[0]! < starts[1]!) {
    const opcode = (bytes[at++] = lanes[next[0]!++]!);
    for (let operand = 0, lane; operand < 2 && (lane = lanes[2 * opcode + operand]!); operand++) {
      // The high bit says that a number goes on, which it does in the next lane.
      for (let from = lane - 1; (bytes[at++] = lanes[next[from]!++]!) > 127; from = lane);
    }
  }
  bytes.set(lanes.subarray(starts.at(-1)), Math.min(at, length));
  return bytes;
}

function decode(text: string): Uint8Array {
  const [byCode, bytes] = [new Uint8Array((LAST_PREFIX + 1) << 7), new Uint8Array(text.length)];
  let count = 0;
  for (let at = 0; at < text.length; count++) {
    let code = text.charCodeAt(at++);
    if (code <= LAST_PREFIX) code = (code << 7) | text.charCodeAt(at++);
    if (count < 256) byCode[code] = count;
    bytes[count] = byCode[code]!;
  }
  return bytes.subarray(256, count);
}
