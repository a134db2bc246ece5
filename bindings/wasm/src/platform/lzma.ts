// Unpacks the module, as `surefoot-wasm-glue pack` wrote it. LZMA makes it a fifth smaller than
// deflate does. This reads only that build's own output: a `.lzma` file with a known length, four
// bits of literal context and no position bits.

// Where each table of probabilities begins.
const IS_MATCH = 0;
const IS_REPEAT = 12;
const IS_OLDER = 24;
const IS_THIRD_OR_FOURTH = 36;
const IS_FOURTH = 48;
const IS_LONG = 60;
const MATCH_LENGTH = 72;
const REPEAT_LENGTH = MATCH_LENGTH + 274;
const SLOT = REPEAT_LENGTH + 274;
const NEAR = SLOT + 256;
const ALIGN = NEAR + 128;
const LITERAL = ALIGN + 16;

export function unpack(input: Uint8Array): Uint8Array<ArrayBuffer> {
  const header = new DataView(input.buffer, input.byteOffset);
  const output = new Uint8Array(header.getUint32(5, true));
  const probabilities = new Uint16Array(LITERAL + (0x300 << 4)).fill(1024);
  // The coder's range and code. In a typed array, the engine need not box them.
  const coder = Uint32Array.of(0xffffffff, header.getUint32(14));
  let read = 18;

  function normalise(): void {
    if (coder[0]! >>> 24) return;
    coder[0]! <<= 8;
    coder[1] = (coder[1]! << 8) | input[read++]!;
  }

  function bit(at: number): number {
    normalise();
    const probability = probabilities[at]!;
    const bound = Math.imul(coder[0]! >>> 11, probability) >>> 0;
    if (coder[1]! < bound) {
      coder[0] = bound;
      probabilities[at] = probability + ((2048 - probability) >> 5);
      return 0;
    }
    coder[0]! -= bound;
    coder[1]! -= bound;
    probabilities[at] = probability - (probability >> 5);
    return 1;
  }

  function directBit(): number {
    normalise();
    coder[0]! >>>= 1;
    if (coder[1]! < coder[0]!) return 0;
    coder[1]! -= coder[0]!;
    return 1;
  }

  function bitTree(table: number, bits: number): number {
    let node = 1;
    while (node < 1 << bits) node = (node << 1) | bit(table + node);
    return node - (1 << bits);
  }

  function reverseBitTree(table: number, bits: number): number {
    let value = 0;
    for (let node = 1, place = 0; place < bits; place++) {
      node = (node << 1) | bit(table + node);
      value |= (node & 1) << place;
    }
    return value;
  }

  function length(table: number): number {
    if (!bit(table)) return 2 + bitTree(table + 2, 3);
    return bit(table + 1) ? 18 + bitTree(table + 18, 8) : 10 + bitTree(table + 10, 3);
  }

  /** One less than how far back a match of this length begins. */
  function distance(count: number): number {
    const slot = bitTree(SLOT + (Math.min(count - 2, 3) << 6), 6);
    if (slot < 4) return slot;
    let bits = (slot >> 1) - 1;
    let value = (2 | (slot & 1)) << bits;
    if (slot < 14) return value + reverseBitTree(NEAR + value - slot, bits);
    while (bits > 4) value += directBit() << --bits;
    return value + reverseBitTree(ALIGN, 4);
  }

  /** After a match, the byte that would have continued it picks the tables, until a bit differs. */
  function literal(previous: number, matchByte: number): number {
    const table = LITERAL + 0x300 * (previous >> 4);
    let node = 1;
    for (let place = 7; matchByte >= 0 && place >= 0; place--) {
      const expected = (matchByte >> place) & 1;
      node = (node << 1) | bit(table + ((1 + expected) << 8) + node);
      if ((node & 1) !== expected) break;
    }
    while (node < 256) node = (node << 1) | bit(table + node);
    return node;
  }

  // The last four distances, newest first. A state below 7 follows a literal.
  const recent = [0, 0, 0, 0];
  for (let at = 0, state = 0; at < output.length;) {
    if (!bit(IS_MATCH + state)) {
      output[at] = literal(at && output[at - 1]!, state < 7 ? -1 : output[at - recent[0]! - 1]!);
      at++;
      state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
      continue;
    }
    let count, back;
    let dropped = 3;
    if (bit(IS_REPEAT + state)) {
      dropped = bit(IS_OLDER + state);
      if (dropped && bit(IS_THIRD_OR_FOURTH + state)) dropped = 2 + bit(IS_FOURTH + state);
      back = recent[dropped]!;
      count = dropped || bit(IS_LONG + state) ? length(REPEAT_LENGTH) : 1;
      state = state >= 7 ? 11 : count > 1 ? 8 : 9;
    } else {
      count = length(MATCH_LENGTH);
      back = distance(count);
      state = state >= 7 ? 10 : 7;
    }
    for (; dropped; dropped--) recent[dropped] = recent[dropped - 1]!;
    recent[0] = back;
    for (; count; count--, at++) output[at] = output[at - back - 1]!;
  }
  return output;
}
