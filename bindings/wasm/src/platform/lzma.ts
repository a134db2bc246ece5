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
  const odds = new Uint16Array(LITERAL + (0x300 << 4)).fill(1024);
  // The coder's range and code. In a typed array, the engine need not box them.
  const coder = Uint32Array.of(0xffffffff, header.getUint32(14));
  let read = 18;

  function refill(): void {
    if (coder[0]! >>> 24) return;
    coder[0]! <<= 8;
    coder[1] = (coder[1]! << 8) | input[read++]!;
  }

  function bit(at: number): number {
    refill();
    const chance = odds[at]!;
    const bound = Math.imul(coder[0]! >>> 11, chance) >>> 0;
    if (coder[1]! < bound) {
      coder[0] = bound;
      odds[at] = chance + ((2048 - chance) >> 5);
      return 0;
    }
    coder[0]! -= bound;
    coder[1]! -= bound;
    odds[at] = chance - (chance >> 5);
    return 1;
  }

  function evenBit(): number {
    refill();
    coder[0]! >>>= 1;
    if (coder[1]! < coder[0]!) return 0;
    coder[1]! -= coder[0]!;
    return 1;
  }

  function highFirst(table: number, bits: number): number {
    let node = 1;
    while (node < 1 << bits) node = (node << 1) | bit(table + node);
    return node - (1 << bits);
  }

  function lowFirst(table: number, bits: number): number {
    let value = 0;
    for (let node = 1, place = 0; place < bits; place++) {
      node = (node << 1) | bit(table + node);
      value |= (node & 1) << place;
    }
    return value;
  }

  function length(table: number): number {
    if (!bit(table)) return 2 + highFirst(table + 2, 3);
    return bit(table + 1) ? 18 + highFirst(table + 18, 8) : 10 + highFirst(table + 10, 3);
  }

  /** One less than how far back a match of this length begins. */
  function distance(count: number): number {
    const slot = highFirst(SLOT + (Math.min(count - 2, 3) << 6), 6);
    if (slot < 4) return slot;
    let bits = (slot >> 1) - 1;
    let value = (2 | (slot & 1)) << bits;
    if (slot < 14) return value + lowFirst(NEAR + value - slot, bits);
    while (bits > 4) value += evenBit() << --bits;
    return value + lowFirst(ALIGN, 4);
  }

  /** After a match, the byte that would have continued it is context, until they differ. */
  function literal(previous: number, rival: number): number {
    const table = LITERAL + 0x300 * (previous >> 4);
    let node = 1;
    for (let place = 7; rival >= 0 && place >= 0; place--) {
      const expected = (rival >> place) & 1;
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
